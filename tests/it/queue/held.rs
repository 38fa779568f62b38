//! Values that a take has popped, and that their caller does not have yet.

use redisson_queue::HeldValues;
use redisson_queue::inspect::{Problem, Severity};
use test_support::*;

use crate::backup::export_import::{export, import};

/// The shortest lease of a take, which a response timeout of 500 ms gives.
const LEASE: std::time::Duration = std::time::Duration::from_secs(3);

/// A consumer that holds the first 3 of 5 values, behind a relay.
async fn hold_three(site: &Site) -> (Relay, HeldValues<String>) {
    site.queue.put_many(numbered(5)).await.unwrap();
    let (relay, _, queue) = site.relayed(|it| it.response_timeout(LEASE / 6).transfer(false)).await;
    let held = queue.poll_held(3, PATIENCE).await.unwrap();
    assert_eq!(held.values(), numbered(3));
    (relay, held)
}

async fn has_abandoned_values(site: &Site) -> bool {
    site.problems().await.contains(&(Problem::AbandonedTake, Severity::Fault))
}

#[tokio::test]
async fn a_live_consumer_keeps_its_values_past_a_lease_and_a_lost_ones_come_back_first() {
    let site = Site::with("", |builder| builder.fallback_interval(ms(100))).await;
    let _transfer = site.queue.delayed();
    let (relay, _held) = hold_three(&site).await;
    let began = std::time::Instant::now();
    until(async || {
        let stats = site.stats().await;
        assert_eq!((stats.held, stats.ready), (3, 2));
        began.elapsed() > 2 * LEASE
    })
    .await;
    assert_eq!(site.client.inspector().release("q").await.unwrap(), 0);

    relay.partition(Direction::ToServer);
    within(LEASE + ms(1100), until(async || site.stats().await.ready == 5)).await;
    assert_eq!(take_exactly(&site.queue, 5).await, numbered(5));
    until(async || site.lasting_keys().is_empty()).await;
}

#[tokio::test]
async fn with_no_transfer_task_the_doctor_finds_abandoned_values_and_release_returns_them() {
    let site = Site::passive().await;
    let (relay, _held) = hold_three(&site).await;
    assert!(!has_abandoned_values(&site).await);
    relay.partition(Direction::ToServer);
    until(async || has_abandoned_values(&site).await).await;

    assert_eq!(site.client.inspector().release("q").await.unwrap(), 3);
    assert_eq!(site.queue.to_vec().await.unwrap(), numbered(5));
    assert_eq!(site.lasting_keys(), ["q"]);
}

#[tokio::test]
async fn an_export_and_a_move_take_abandoned_values_along() {
    let (site, copy) = (Site::passive().await, Site::passive().await);
    let (relay, _held) = hold_three(&site).await;
    assert_eq!(import(&copy, &export(&site).await).await.unwrap(), 5);
    assert_each_once(&copy.queue.to_vec().await.unwrap(), &numbered(5));

    relay.partition(Direction::ToServer);
    until(async || has_abandoned_values(&site).await).await;
    let inspector = site.client.inspector();
    let mut mover = inspector.move_to("q", &inspector, "other").await.unwrap();
    until(async || {
        mover.step().await.unwrap();
        inspector.stats("other").await.unwrap().ready == 5
    })
    .await;
    assert_eq!(site.stats().await.held, 0);
}

#[tokio::test]
async fn values_that_are_not_confirmed_go_back_in_their_order() {
    let site = Site::passive().await;
    let (_relay, held) = hold_three(&site).await;
    held.confirm(1);
    until(async || site.queue.to_vec().await.unwrap() == numbered(5)[1..]).await;
    drop(site.queue.poll_held(2, NOW).await.unwrap());
    assert_eq!(take_exactly(&site.queue, 4).await, numbered(5)[1..]);
}

async fn assert_waits_in_blpop(site: &Site, queue: Queue) {
    let take = tokio::spawn(async move { take_exactly(&queue, 3).await });
    until(async || site.get::<String>("CLIENT LIST").contains("cmd=blpop")).await;
    site.queue.put_many(numbered(3)).await.unwrap();
    assert_eq!(take.await.unwrap(), numbered(3));
    until(async || site.lasting_keys().is_empty()).await;
}

#[tokio::test]
async fn a_take_waits_in_blpop_if_told_to_or_if_it_may_not_use_blmove() {
    let site = Site::passive().await;
    assert_waits_in_blpop(&site, open(site.builder().at_most_once(true)).await.1).await;
    // The put has noted its time, and no take has leased a held list.
    assert_eq!((site.calls("blmove"), site.calls("zadd")), (0, 1));

    let log = Log::capture();
    let site = Site::with("rename-command BLMOVE \"\"", |builder| builder).await;
    assert_waits_in_blpop(&site, site.queue.clone()).await;
    log.assert_line_with(&["WARN", "BLPOP instead"]);

    let site = Site::passive().await;
    site.exec("ACL SETUSER limited on >secret ~* &* +@all -blmove");
    let (_client, queue) = open(site.builder().username("limited").password("secret")).await;
    assert_waits_in_blpop(&site, queue).await;
}

#[tokio::test]
async fn without_blmove_a_value_that_is_already_there_is_still_held() {
    let site = Site::with("rename-command BLMOVE \"\"", |builder| builder).await;
    assert_waits_in_blpop(&site, site.queue.clone()).await;
    site.queue.put_many(numbered(20)).await.unwrap();
    site.exec("CONFIG RESETSTAT");
    for value in numbered(20) {
        assert_eq!(site.queue.take().await.unwrap(), value);
    }
    assert_eq!(site.calls("blpop"), 0);
}

/// A take that closely follows another sends its pop along with that one's clearing.
#[tokio::test]
async fn a_reply_that_is_lost_amid_a_backlog_costs_and_doubles_nothing() {
    let site = Site::with_ready(numbered(500)).await;
    let (relay, client, queue) = site.relayed(|it| it).await;
    for (number, value) in numbered(500).into_iter().enumerate() {
        if number % 100 == 10 {
            relay.drop_replies_to("\nLMOVE", 1);
        }
        assert_eq!(soon(queue.take()).await.unwrap(), value);
    }
    assert_eq!(relay.replies_left_to_drop(), 0);
    client.close().await;
    assert!(site.lasting_keys().is_empty());
}

#[tokio::test]
async fn a_user_who_may_not_use_lmove_is_refused_once() {
    let site = Site::with_ready(numbered(200)).await;
    site.exec("ACL SETUSER limited on >secret ~* &* +@all -lmove");
    let (_client, queue) = open(site.builder().username("limited").password("secret")).await;
    for value in numbered(200) {
        assert_eq!(queue.take().await.unwrap(), value);
    }
    assert!(site.get::<String>("INFO errorstats").contains("NOPERM:count=1\r"));
}
