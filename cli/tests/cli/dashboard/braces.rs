//! Java's queue `{orders}` has the delayed keys that one named `orders` would have.

use test_support::*;

use super::Dashboard;
use crate::run::*;

/// Java has offered `count` values, and runs no transfer.
async fn java_with_braces(site: &Site, count: usize, delay: u64) -> Peer {
    let mut java = Peer::start(&site.url()).await;
    java.call_on("{orders}", "mute").await;
    for value in numbered(count) {
        java.call_on("{orders}", &format!("offer {value} {delay}")).await;
    }
    java
}

#[tokio::test]
async fn a_transfer_of_all_queues_delivers_to_javas_list() {
    let site = Site::passive().await;
    let mut java = java_with_braces(&site, 10, 0).await;
    let take = async {
        let mut taken = Vec::new();
        for _ in 0..10 {
            taken.push(java.call_on("{orders}", "take").await);
        }
        taken
    };
    // Java is not yet waiting when the values fall due.
    let _transfer = start(&site, "transfer --all");
    until(async || !site.get::<bool>("EXISTS redisson_delay_queue_timeout:{orders}")).await;
    assert_eq!(take.await, numbered(10));
    assert!(!site.get::<bool>("EXISTS orders"));
}

#[tokio::test]
async fn a_transfer_by_a_pattern_with_or_without_braces_delivers_to_javas_list() {
    for pattern in ["ord*", "{ord*}"] {
        let site = Site::passive().await;
        let mut java = java_with_braces(&site, 1, 0).await;
        let _transfer = start(&site, &format!("transfer --match {pattern}"));
        assert_eq!(java.call_on("{orders}", "take").await, "0");
    }
}

#[tokio::test]
async fn deliver_now_reaches_java() {
    let site = Site::passive().await;
    let mut java = java_with_braces(&site, 1, 3_600_000).await;
    let listed = objects(&cli(&site, "list orders --codec string --json").await.ok());
    let change = format!(
        "/change?name=orders&action=deliver&ticket={}",
        listed[0]["ticket"].as_str().unwrap()
    );
    let dashboard = Dashboard::start(&site, "--allow-changes").await;
    assert_eq!(dashboard.post(&change, "Host: localhost", "").await.status, 303);
    assert_eq!(java.call_on("{orders}", "take").await, "0");
}

#[tokio::test]
async fn a_queue_without_braces_keeps_its_values_and_the_doctor_sees_both_lists_in_use() {
    let site = Site::passive().await;
    let mut java = Peer::start(&site.url()).await;
    java.call("mute").await;
    for value in numbered(3) {
        java.call(&format!("offer {value} 0")).await;
    }
    cli(&site, "transfer --all --once").await.ok();
    assert_eq!(site.queue.to_vec().await.unwrap(), numbered(3));

    site.exec("RPUSH {q} astray");
    let doctor = cli(&site, "doctor q").await;
    assert!(doctor.out.contains("{q}") && doctor.out.contains("RPOPLPUSH"), "{doctor:?}");
}
