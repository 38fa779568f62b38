//! What an operator does in a browser.

use fantoccini::Locator;
use fantoccini::actions::{InputSource, KeyAction, KeyActions};
use redisson_queue::OrderList;
use serde_json::json;
use test_support::*;

use super::Dashboard;
use super::browser::Browser;
use crate::run::ORDER_SCHEMA;

const MARKUP: &str = "<img src=x onerror=\"document.title='run'\"></td><b>&amp;#?/..";

#[tokio::test]
async fn an_order_that_java_offered_is_found_and_delivered_and_java_takes_it() {
    let mut site = Site::passive().await;
    let mut java = Peer::with(LATEST, &site.url(), "default").await;
    for id in [9_007_199_254_740_991_u64, 9_007_199_254_740_995, 7] {
        java.call(&format!("offerOrder {id} <b>note</b> 1800000")).await;
    }
    let options = format!("--allow-changes --base-path /ops/queues/ {ORDER_SCHEMA}");
    let dashboard = Dashboard::start(&site, &options).await;
    let browser = Browser::open(json!({})).await;

    browser.go(&dashboard.url("/ops/queues")).await;
    browser.until_shown("#queues", "Healthy").await;
    browser.until_shown("#findings", "set appendonly to yes").await;
    browser.click("#queues", "q").await;
    browser.until_shown("#deadlines", "3 due within 1 h").await;
    browser.submit("input[type=search]", "9007199254740995").await;
    browser.until_shown("#rows", "1 found among 3 values,").await;
    browser.click("#rows tbody", "9007199254740995").await;
    let fields = browser.text("#fields").await;
    for exact in ["9007199254740995", "9007199254740993", "<b>note</b>", "UNPAID", "fragile"] {
        assert!(fields.contains(exact), "{fields}");
    }
    assert!(browser.text(".facts").await.contains("com.shop.Order"));
    assert!(browser.text("#bytes").await.contains("63 6f 6d 2e"));

    browser.click("main", "Deliver now").await;
    assert_eq!(site.stats().await.ready, 0);
    browser.click("form", "Deliver now").await;
    browser.until_shown("#notice", "Delivered 1.").await;
    assert_eq!(java.call("takeOrder").await, "9007199254740995");
    assert!(browser.page.current_url().await.unwrap().path().starts_with("/ops/queues/"));

    site.server.kill();
    browser.until_shown("#outage", "Redis is away").await;
    browser.until_shown("#title", "Unknown").await;
    site.server.restart().unwrap();
    browser.until_shown("#rows", "0 found among 0 values,").await;
    assert_eq!(browser.text("#outage").await, "");
    drop(dashboard);
    until(async || browser.run("return document.getElementById('offline').hidden").await == false)
        .await;
}

#[tokio::test]
async fn every_change_works_and_a_bulk_action_covers_what_it_counted() {
    let site = Site::passive().await;
    let delayed = site.queue.delayed();
    let offers =
        (0..2600).map(|number| (format!("{}-{number}", ["even", "odd"][number % 2]), HOUR));
    delayed.offer_many(offers).await.unwrap();
    for error in ["timeout", "timeout", "refused"] {
        site.queue.put(&s("job")).await.unwrap();
        site.queue.receiver().receive().await.unwrap().bury(error).await.unwrap();
    }
    site.run("RPUSH", (ORDER, "ghost"));
    let dashboard = Dashboard::start(&site, "--allow-changes").await;
    let browser = Browser::open(json!({})).await;
    let confirm = async |scope, label, notice| {
        browser.click(scope, label).await;
        browser.click("form", label).await;
        browser.until_shown("#notice", notice).await;
    };
    browser.go(&dashboard.url("/queue?name=q")).await;
    browser.click(".pager", "Last").await;
    browser.until_shown(".pager", "2,551–2,600 of 2,600").await;

    browser.submit("input[type=search]", "ODD").await;
    browser.until_shown("#rows", "1,300 found among 2,603 values,").await;
    browser.click(".bulk", "Cancel").await;
    browser.until_shown("#count", "1,300 values").await;
    delayed.offer(&s("odd-latecomer"), HOUR).await.unwrap();
    browser.click("form", "Cancel: 1,300 values").await;
    browser.until_shown("#notice", "Cancelled 1,300.").await;
    assert!(
        delayed.len().await.unwrap() == 1301
            && delayed.contains(&s("odd-latecomer")).await.unwrap()
    );

    browser.click(".status", "Clear the search").await;
    browser.click(".bulk", "Reschedule").await;
    browser.until_shown("#count", "1,301 values").await;
    browser.submit(".field input", "30").await;
    browser.until_shown(".notice", "with a unit").await;
    browser.submit(".field input", "3h").await;
    browser.until_shown("#subject", "GMT+8").await;
    browser.click("form", "Reschedule: 1,301 values").await;
    browser.until_shown("#notice", "Rescheduled 1,301").await;
    assert!(epoch_ms(site.stats().await.next_deadline.unwrap()) > now_ms() + 10_000_000);

    browser.click(".tabs", "Dead").await;
    browser.submit("input[type=search]", "timeout").await;
    browser.until_shown("#rows", "2 found among 1,304 values,").await;
    confirm(".bulk", "Retry", "Retried 2.").await;
    browser.click(".status", "Clear the search").await;
    confirm("tbody", "Purge", "Purged 1.").await;
    confirm("#controls", "Pause", "paused").await;
    browser.click("#controls", "Rate limit").await;
    browser.submit(".field input", "50/s").await;
    browser.until_shown("#findings", "out of step").await;
    confirm("#controls", "Repair", "1 entry dropped from the order list").await;
    browser.click("#controls", "Order list").await;
    browser.page.find(Locator::Css("[value=sort]")).await.unwrap().click().await.unwrap();
    browser.click("form", "Save").await;
    browser.until_shown("#title", "order list: sort").await;

    let stats = site.stats().await;
    assert_eq!((stats.ready, stats.dead, stats.order_list), (2, 0, OrderList::Sort));
    assert_eq!((stats.paused, stats.rate_limit), (true, "50/s".parse().ok()));
    confirm("#controls", "Resume", "go on").await;
    assert!(!site.stats().await.paused);
}

#[tokio::test]
async fn markup_stays_text_on_a_phone_and_the_keyboard_reaches_a_value() {
    let site = Site::passive().await;
    let queue = site.open(MARKUP, StringCodec);
    queue.put_many([MARKUP, MARKUP].map(s)).await.unwrap();
    queue.receiver().receive().await.unwrap().bury(MARKUP).await.unwrap();
    queue.delayed().offer(&"wide".repeat(500), HOUR).await.unwrap();
    let dashboard = Dashboard::start(&site, "").await;
    let browser = Browser::open(phone()).await;
    let assert_sound = async |selector| {
        browser.until_shown(selector, MARKUP).await;
        assert_eq!(
            browser.run("return document.querySelectorAll('main img, main b').length").await,
            0
        );
        assert_eq!(browser.run("return document.documentElement.scrollWidth").await, 375);
        assert_eq!(
            browser.run("return document.querySelectorAll('a[href*=confirm]').length").await,
            0
        );
    };
    let press = async |keys: &str| {
        let strokes =
            keys.chars().flat_map(|value| [KeyAction::Down { value }, KeyAction::Up { value }]);
        let strokes = strokes.fold(KeyActions::new(s("keyboard")), KeyActions::then);
        browser.page.perform_actions(strokes).await.unwrap();
    };

    browser.go(&dashboard.url("/")).await;
    assert_sound("#queues").await;
    assert_sound("#findings").await;
    browser.click("#queues", "onerror").await;
    assert_sound("h1").await;
    press("/onerror\u{e007}").await;
    assert_sound("#rows tbody").await;
    until(async || {
        press("\u{e004}").await;
        browser.run("return document.activeElement.matches('tbody a')").await == true
    })
    .await;
    press("\u{e007}").await;
    assert_sound("#fields").await;

    browser.click(".top", "onerror").await;
    browser.click(".tabs", "Dead").await;
    browser.click("tbody", "onerror").await;
    assert_sound("#last-error").await;
}

#[tokio::test]
async fn on_a_phone_names_stay_whole_times_are_local_and_a_page_opened_in_an_outage_recovers() {
    let site = Site::passive().await;
    let name = "shop:tenant-42:unpaid-order-timeouts";
    let queue = site.open(name, StringCodec);
    let order =
        s(r#"{"id":9007199254740993,"customer":"cust-12","cents":42104,"note":"by the gate"}"#);
    queue.delayed().offer_at(&order, at(4_102_444_800_000)).await.unwrap();
    let dashboard =
        Dashboard::start(&site, "--allow-changes --response-timeout 500ms --retry-timeout 500ms")
            .await;
    let browser = Browser::open(phone()).await;
    let lines_of = async |selector: &str| {
        assert_eq!(browser.run("return document.documentElement.scrollWidth").await, 375);
        let script = format!(
            "const range = document.createRange();
             range.selectNodeContents(document.querySelector('{selector}'));
             return range.getClientRects().length"
        );
        browser.run(&script).await.as_u64().unwrap()
    };

    browser.go(&dashboard.url("/")).await;
    browser.until_shown("#queues", name).await;
    assert!(lines_of("#queues th bdi").await <= 2);
    assert_eq!(browser.page.current_url().await.unwrap().query(), None);
    browser.click("#queues", name).await;
    browser.until_shown("#rows time", "2100-01-01 08:00:00 GMT+8").await;
    assert!(lines_of(".top nav bdi").await <= 2 && lines_of("#rows td bdi").await == 1);

    let value = browser.run("return document.querySelector('#rows tbody a').href").await;
    site.signal("STOP");
    browser.go(value.as_str().unwrap()).await;
    assert!(!browser.text("main").await.contains("by the gate"));
    site.signal("CONT");
    browser.until_shown("#fields", "by the gate").await;
    assert_eq!(lines_of("#fields dt bdi").await, 1);
}

fn phone() -> serde_json::Value {
    json!({ "mobileEmulation": { "deviceMetrics": { "width": 375, "height": 700, "touch": false } } })
}
