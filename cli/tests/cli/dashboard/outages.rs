//! What is not known is shown as unknown, and what is wrong as wrong.

use test_support::*;

use super::{Dashboard, link, text_of};

#[tokio::test]
async fn counts_are_unknown_while_redis_is_frozen_and_a_search_recovers() {
    let site = Site::passive().await;
    scatter(&site.queue, 77, 1 << 42).await;
    let dashboard = Dashboard::start(&site, "").await;
    dashboard.until("/", "totals", "Pending 77").await;

    site.signal("STOP");
    let overview = dashboard.until("/", "totals", "Pending Unknown").await;
    assert!(!text_of(&overview, "totals").contains(" 0 "), "{}", text_of(&overview, "totals"));
    let queue = dashboard.until("/queue?name=q", "counts", "Pending Unknown was 77").await;
    assert!(!text_of(&queue, "rows").contains(" 0"), "{}", text_of(&queue, "rows"));
    let search = "/queue?name=q&q=76";
    assert!(!text_of(&dashboard.open(search).await, "rows").contains("Pending 0"));
    site.signal("CONT");
    dashboard.until(search, "rows", "1 found among 77 values,").await;
    dashboard.until("/", "totals", "Pending 77").await;
}

#[tokio::test]
async fn a_servers_fault_shows_on_its_queues() {
    let site = Site::passive().await;
    scatter(&site.queue, 3, 1 << 42).await;
    let dashboard = Dashboard::start(&site, "").await;
    dashboard.until("/", "queues", "Healthy").await;
    site.exec("CONFIG SET maxmemory 1");
    dashboard.until("/", "queues", "Fault").await;
    dashboard.until("/queue?name=q", "findings", "maxmemory").await;
    site.exec("CONFIG SET maxmemory 0");
    dashboard.until("/", "queues", "Healthy").await;
}

#[tokio::test]
async fn a_cure_names_its_queue_and_its_fault_goes_with_the_count() {
    let site = Site::passive().await;
    let queue = site.open("it's", StringCodec);
    queue.put(&s("a")).await.unwrap();
    queue.receiver().receive().await.unwrap().bury("failed").await.unwrap();
    queue.delayed().offer(&s("b"), NOW).await.unwrap();
    let dashboard = Dashboard::start(&site, "").await;
    let overview = dashboard.until("/", "findings", "nobody transfers").await;
    let findings = text_of(&overview, "findings");
    assert!(findings.contains("redisson-queue transfer \"it's\""), "{findings}");
    assert!(
        findings.contains("1 dead letter ")
            && !findings.contains('`')
            && !findings.contains("QUEUE"),
        "{findings}"
    );
    let path = link(&overview, "<tbody", "");
    assert!(link(&overview, "health", "").ends_with("#findings"));

    queue.delayed().clear().await.unwrap();
    let page = dashboard.until(&path, "counts", "Pending 0").await;
    assert!(!text_of(&page, "main").contains("Fault"), "{}", text_of(&page, "main"));
}
