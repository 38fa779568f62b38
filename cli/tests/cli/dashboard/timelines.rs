//! The search of all queues, timelines, the chart of jobs, and running jobs.

use redisson_queue::codec::StringCodec;

use super::*;

#[tokio::test]
async fn the_first_page_finds_an_id_in_all_queues_and_shows_its_timeline() {
    let site = Site::passive().await;
    cli(&site, "history q --keep 100").await.ok();
    site.queue.put_many(["order-123", "order-1234"].map(s)).await.unwrap();
    let receiver = site.queue.receiver();
    receiver.receive().await.unwrap().retry(NOW, "<b>down</b>").await.unwrap();
    receiver.receive().await.unwrap().ack().await.unwrap();
    for (queue, value) in [("reminders", "remind 123"), ("other", "9")] {
        site.open(queue, StringCodec).delayed().offer(&s(value), HOUR).await.unwrap();
    }
    let dashboard = Dashboard::start(&site, "").await;
    let first = dashboard.until("/", "queues", "reminders").await;
    assert!(first.body.contains("action=\"/find\""));

    let page = dashboard.until("/find?q=123", "traces", "Found in 2 of 3 queues").await;
    let text = text_of(&page, "traces");
    let in_order =
        ["No such value", "ready", "started", "failed attempt 1", "<b>down</b>", "done attempt 2"];
    let in_order =
        in_order.into_iter().chain(["reminders Now pending", "keeps no history", "Java's"]);
    in_order.fold(&text[..], |rest, part| rest.split_once(part).expect(part).1);
    assert!(!text.contains("order-1234") && !page.body.contains("<b>"), "{text}");
    dashboard.until("/find?q=77", "traces", "2 queues keep no history").await;

    site.exec("SET redisson_delay_queue_rs1:dead:{other} text");
    dashboard.until("/find?q=9", "traces", "1 queue could not be searched").await;
}

#[tokio::test]
async fn a_queue_has_a_chart_of_jobs_handled_and_failed() {
    let site = Site::with_ready(numbered(3)).await;
    let dashboard = Dashboard::start(&site, "q").await;
    dashboard.until("/queue?name=q", "counts", "Ready 3 oldest:").await;
    let has_risen = async |class: &str| {
        let page = dashboard.open("/queue?name=q").await;
        let line = inside(&page, "jobs").split_once(&format!("<path class=\"{class}\"")).unwrap().1;
        let path = attribute(line, "d");
        path.split(' ').skip(1).any(|point| !point.starts_with("100.0"))
    };
    let receiver = site.queue.receiver();
    receiver.receive().await.unwrap().ack().await.unwrap();
    until(async || has_risen("second").await).await;
    assert!(!has_risen("failed").await);
    receiver.receive().await.unwrap().bury("no").await.unwrap();
    until(async || has_risen("failed").await).await;
}

#[tokio::test]
async fn a_running_job_shows_its_host_and_can_be_cancelled() {
    let site = Site::with_ready([s("slow")]).await;
    let running = site.queue.receiver().lease(HOUR).receive().await.unwrap();
    let dashboard = Dashboard::start(&site, "--allow-changes q").await;
    let host = format!(":{}", std::process::id());
    let page = dashboard.until("/queue?name=q&state=in-flight", "rows", &host).await;
    assert_has(dashboard.press(&page, "<tbody>", "Cancel running job").await, &["told to stop"]);
    assert_fails(running.ack().await, "no longer held");
}

#[tokio::test]
async fn a_queue_whose_consumers_are_behind_is_not_called_healthy() {
    let site = Site::passive().await;
    site.queue.delayed().offer_at(&s("a"), at(now_ms() - 600_000)).await.unwrap();
    cli(&site, "transfer q --once").await.ok();
    // With a job running, the doctor finds no fault.
    site.exec("LPUSH q first");
    let _running = site.queue.receiver().lease(HOUR).receive().await.unwrap();
    let dashboard = Dashboard::start(&site, "q").await;
    assert_has(text_of(&dashboard.until("/", "queues", "Behind").await, "queues"), &["10 min"]);
}

#[tokio::test]
async fn a_backlog_of_unknown_age_is_not_called_healthy() {
    let site = Site::passive().await;
    site.exec("RPUSH q first second");
    let _running = site.queue.receiver().lease(HOUR).receive().await.unwrap();
    let dashboard = Dashboard::start(&site, "q").await;
    dashboard.until("/", "queues", "unknown").await;
    until(async || !text_of(&dashboard.open("/").await, "queues").contains("Not examined")).await;
    assert!(!text_of(&dashboard.open("/").await, "queues").contains("Healthy"));
}
