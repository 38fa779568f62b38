//! A change acts on what was confirmed, and its notice and the log say what happened.

use redisson_queue::IfPending;
use redisson_queue::inspect::Selector;
use test_support::*;

use super::{Dashboard, Form, link, location, text_of};

async fn changing() -> (Site, Dashboard) {
    let site = Site::passive().await;
    let dashboard = Dashboard::start(&site, "--allow-changes q").await;
    (site, dashboard)
}

#[tokio::test]
async fn a_value_that_replaced_a_counted_one_stays() {
    let (site, dashboard) = changing().await;
    let (delayed, deadline) = (site.queue.delayed(), at(now_ms() + 3_600_000));
    for scope in ["bulk", "<tbody"] {
        delayed.offer_keyed_at("k", &s("unpaid"), deadline, IfPending::Replace).await.unwrap();
        let found = dashboard.until("/queue?name=q&q=unpaid", "rows", "1 found").await;
        let form = Form::of(&dashboard.confirmation(&found, scope, "Cancel").await);
        delayed.offer_keyed_at("k", &s("shipped"), deadline, IfPending::Replace).await.unwrap();
        let notice = text_of(&dashboard.send(&form, "").await, "notice");
        assert_eq!(delayed.to_vec().await.unwrap(), ["shipped"], "{notice}");
    }
}

#[tokio::test]
async fn a_change_follows_its_values_through_a_reschedule_and_a_repair_and_is_made_once() {
    let (site, dashboard) = changing().await;
    let mut java = Peer::start(&site.url()).await;
    java.call("offer rewritten 3600000").await;
    let offer = async |value| site.queue.delayed().offer(&s(value), HOUR).await.unwrap();
    let (moved, delivered) = (offer("moved").await, offer("delivered").await);
    let page = dashboard.until("/queue?name=q", "rows", "Pending 3").await;
    let form = Form::of(&dashboard.confirmation(&page, "bulk", "Cancel").await);

    let inspector = site.client.inspector();
    assert_eq!(inspector.repair("q").await.unwrap().rewritten, 1);
    inspector.reschedule("q", &Selector::Ticket(moved), at(now_ms() + 60_000)).await.unwrap();
    inspector.deliver("q", &[Selector::Ticket(delivered)]).await.unwrap();
    let (first, second) = tokio::join!(dashboard.send(&form, ""), dashboard.send(&form, ""));
    for notice in [text_of(&first, "notice"), text_of(&second, "notice")] {
        assert!(notice.contains("Cancelled 2 of 3") && notice.contains("may still"), "{notice}");
    }
    assert_eq!(site.lasting_keys(), ["q"]);
}

#[tokio::test]
async fn a_reschedule_shows_its_deadline_refuses_the_past_and_keeps_the_order() {
    let (site, dashboard) = changing().await;
    scatter(&site.queue, 200, 1 << 42).await;
    let values = async || {
        let listed = crate::run::cli(&site, "list q").await.ok();
        listed.lines().map(|line| s(line.rsplit('\t').next().unwrap())).collect::<Vec<_>>()
    };
    let (order, before) = (values().await, site.dump());
    let page = dashboard.until("/queue?name=q", "rows", "Pending 200").await;
    let form = Form::of(&dashboard.confirmation(&page, "bulk", "Reschedule").await);
    for (input, cause) in [
        ("2020-01-01T00:00:00Z", "in the past"),
        ("-1h", "in the past"),
        ("1798761600000ms", "without ms"),
        ("1798761600000000", "too far ahead"),
        ("30", "with a unit"),
    ] {
        let answer = dashboard.send(&form, input).await;
        assert!(text_of(&answer, "main").contains(cause), "{input}: {}", text_of(&answer, "main"));
    }
    let input = "2100-01-01T08:00:00+08:00";
    let shown = dashboard.send(&form, input).await;
    assert!(text_of(&shown, "subject").contains("2100-01-01 00:00:00 UTC"));
    assert_eq!(site.dump(), before);

    let done = dashboard.send(&Form::of(&shown), input).await;
    assert!(text_of(&done, "notice").contains("Rescheduled 200"));
    assert_eq!(site.stats().await.next_deadline, Some(at(4_102_444_800_000)));
    assert_eq!(values().await, order);
}

#[tokio::test]
async fn chosen_ready_values_are_cancelled() {
    let (site, dashboard) = changing().await;
    let flood = (0..3000).map(|number| if number % 1000 == 7 { s(number) } else { s("flood") });
    site.queue.put_many(flood).await.unwrap();
    let found = dashboard.until("/queue?name=q&q=flood", "rows", "2,997 found").await;
    assert!(dashboard.press(&found, "<tbody", "Cancel").await.contains("Cancelled 1."));
    assert_eq!(site.stats().await.ready, 2999);
    assert!(dashboard.press(&found, "bulk", "Cancel").await.contains("Cancelled 2,996."));
    assert_eq!(site.queue.to_vec().await.unwrap(), ["7", "1007", "2007"]);
}

#[tokio::test]
async fn a_count_that_has_been_acted_on_cannot_be_confirmed_again() {
    let (site, dashboard) = changing().await;
    site.queue.put(&s("ping")).await.unwrap();
    let counting = dashboard.get("/confirm?name=q&action=cancel&state=ready").await;
    let asked = dashboard.until(location(&counting), "subject", "Cancel: 1 value").await;
    dashboard.send(&Form::of(&asked), "").await;
    site.queue.put(&s("ping")).await.unwrap();
    assert_eq!(dashboard.get(location(&counting)).await.status, 404);
    dashboard.send(&Form::of(&asked), "").await;
    assert_eq!(site.stats().await.ready, 1);
}

#[tokio::test]
async fn a_retry_is_not_called_delivered_and_a_repair_says_what_it_did_not_do() {
    let (site, dashboard) = changing().await;
    site.queue.put(&s("a")).await.unwrap();
    site.queue.receiver().receive().await.unwrap().retry(HOUR, "later").await.unwrap();
    Peer::start(&site.url()).await.call("offer healthy 3600000").await;
    let before = site.dump();
    let page = dashboard.open("/queue?name=q&state=in-flight").await;
    let notice = dashboard.press(&page, "controls", "Repair").await;
    assert!(notice.contains("nothing to repair") && site.dump() == before, "{notice}");

    let notice = dashboard.press(&page, "<tbody", "Deliver now").await;
    assert!(notice.contains("worker") && !notice.contains("Delivered"), "{notice}");
    assert!(dashboard.log().contains("id="), "{}", dashboard.log());

    site.exec("SET q text");
    let notice = dashboard.press(&page, "controls", "Repair").await;
    assert!(notice.contains("holds a string") && !notice.contains("nothing to"), "{notice}");
}

#[tokio::test]
async fn a_bulk_change_is_finished_and_logged_before_the_dashboard_stops() {
    let site = Site::passive().await;
    site.queue.delayed().offer_many((0..6000).map(|it| (format!("x {it}"), HOUR))).await.unwrap();
    let relay = Relay::to(site.server.port()).await;
    let mut dashboard = Dashboard::at(&relay.url(), &site, "--allow-changes").await;
    let found = dashboard.until("/queue?name=q&q=x", "rows", "6,000 found").await;
    let form = Form::of(&dashboard.confirmation(&found, "bulk", "Cancel").await);
    relay.set_latency(ms(100));
    let body = serde_urlencoded::to_string(&form.hidden).unwrap();
    tokio::select! {
        _ = dashboard.post(&form.action, "Host: localhost", &body) => {}
        () = until(async || site.stats().await.pending < 6000) => {}
    }
    signal(dashboard.process.id().unwrap(), "TERM");
    assert!(soon(dashboard.process.wait()).await.unwrap().success());
    assert_eq!(site.stats().await.pending, 0);
    until(async || dashboard.log().contains("changed=6000")).await;
    assert!(dashboard.log().contains("search=\"x\""), "{}", dashboard.log());
}

#[tokio::test]
async fn no_limit_is_lifted_unseen_and_no_queue_is_made_by_a_mistyped_name() {
    let (site, dashboard) = changing().await;
    let (inspector, limit) = (site.client.inspector(), "5/s".parse().ok());
    let page = dashboard.open("/queue?name=q").await;
    let opened_before = Form::of(&dashboard.confirmation(&page, "controls", "Rate limit").await);
    inspector.set_rate_limit("q", limit).await.unwrap();
    dashboard.send(&opened_before, "").await;
    assert_eq!(site.stats().await.rate_limit, limit);

    site.exec("SET q text");
    let unreadable = dashboard.open(&link(&page, "controls", "Rate limit")).await;
    assert!(!unreadable.body.contains("id=\"confirm\""));
    site.exec("DEL q");
    dashboard.press(&page, "controls", "Rate limit").await;
    assert_eq!(site.stats().await.rate_limit, None);

    for action in ["pause", "limit", "mode"] {
        let path = format!("/change?name=ordres&action={action}");
        let input = if action == "mode" { "input=sort" } else { "input=5%2Fs" };
        let answer = dashboard.post(&path, "Host: localhost", input).await;
        assert!(answer.status == 404 && answer.body.contains("Check its name"), "{answer:?}");
    }
    assert_eq!(site.lasting_keys(), [""; 0]);
}
