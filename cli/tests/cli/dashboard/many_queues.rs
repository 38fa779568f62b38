//! Patterns, schedules, and values that wait for their key.

use redisson_queue::Schedule;
use test_support::*;

use super::{Dashboard, text_of};

#[tokio::test]
async fn a_pattern_lists_queues_that_have_only_ready_values_and_keeps_them_when_empty() {
    let site = Site::passive().await;
    site.exec("RPUSH t:acme:eu x");
    site.exec("RPUSH t:zeta x");
    site.open("other", StringCodec).delayed().offer(&s("x"), HOUR).await.unwrap();
    let dashboard = Dashboard::start(&site, "--match t:*").await;
    let listed = text_of(&dashboard.until("/", "queues", "t:zeta").await, "queues");
    assert!(listed.contains("t:acme:eu") && !listed.contains("other"), "{listed}");
    let filtered = text_of(&dashboard.get("/?q=t:*:eu").await, "queues");
    assert!(filtered.contains("t:acme:eu") && !filtered.contains("t:zeta"), "{filtered}");

    site.exec("DEL t:zeta");
    dashboard.until("/?q=zeta", "queues", "Empty").await;
}

#[tokio::test]
async fn a_queues_page_shows_its_next_runs_and_what_waits_for_its_key() {
    let site = Site::with_ready(["a 1", "a 2"].map(s)).await;
    let receiver = site.queue.receiver().order_by(|value: &String| s(&value[..1]));
    let _running = receiver.receive_many(2, NOW).await.unwrap();
    let yearly = Schedule::cron("0 8 1 1 *", "Asia/Shanghai").unwrap();
    site.queue.delayed().schedule("<b>year</b>", &yearly, &s("greeting")).await.unwrap();

    let dashboard = Dashboard::start(&site, "--allow-changes --codec string").await;
    let page = dashboard.until("/queue?name=q&state=in-flight", "counts", "1 more waiting").await;
    let shown = text_of(&page, "schedules");
    assert_has(&shown, &["0 8 1 1 * in Asia/Shanghai", "greeting"]);
    assert_eq!(shown.matches("-01-01 00:00:00 UTC").count(), 3, "{shown}");
    assert!(page.body.contains("&lt;b&gt;year") && !page.body.contains("<b>year"));
    let rows = text_of(&page, "rows");
    assert!(rows.trim_end().ends_with("waits for its key Cancel"), "{rows}");
}
