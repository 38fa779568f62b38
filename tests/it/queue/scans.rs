//! Calls that walk the pending set see every entry once, while a repair rewrites and rescores them.

use futures::{StreamExt, TryStreamExt};
use redisson_queue::OrderList;
use test_support::*;

const FAR: f64 = 4e12;

/// Stores numbered values as Redisson does, one in three in its old layout.
fn offer_as_java(site: &Site, count: usize, score: impl Fn(usize) -> f64) {
    let mut random = fastrand::Rng::with_seed(3);
    let entry = |number: usize| {
        let (id, payload) = (random.u64(..).to_le_bytes(), s(number));
        let id_length: &[u8] = if number.is_multiple_of(3) { &[] } else { &[8] };
        let length = (payload.len() as u64).to_le_bytes();
        (score(number), [id_length, &id, &length, payload.as_bytes()].concat())
    };
    let entries: Vec<_> = (0..count).map(entry).collect();
    site.run("ZADD", (PENDING, &entries));
    site.run("RPUSH", (ORDER, entries.into_iter().map(|(_, entry)| entry).collect::<Vec<_>>()));
}

/// Scores that are distinct, tied in small groups, all tied, and of the three kinds that a repair moves.
const SCORES: [fn(usize) -> f64; 6] = [
    |number| FAR + number as f64,
    |number| FAR + (number / 70) as f64,
    |_| FAR,
    |number| FAR + number as f64 / 4096.0,
    |number| -1.0 - number as f64,
    |number| 1e18 + 1024.0 * number as f64,
];

#[tokio::test]
async fn a_listing_that_a_repair_interrupts_has_each_entry_once() {
    let site = Site::passive().await;
    for score in SCORES {
        site.exec("FLUSHALL");
        offer_as_java(&site, 3000, score);
        let mut entries = site.queue.delayed().entries().map_ok(|entry| entry.value);
        let mut values: Vec<_> = entries.by_ref().take(1).try_collect().await.unwrap();
        assert!(site.client.inspector().repair("q").await.unwrap().rewritten > 2900);
        values.extend(entries.try_collect::<Vec<_>>().await.unwrap());
        assert_each_once(&values, &numbered(3000));
    }
}

#[tokio::test]
async fn removals_during_a_repair_leave_nothing_behind() {
    let site = Site::passive().await;
    let (delayed, inspector) = (site.queue.delayed(), site.client.inspector());
    for (count, score, mode) in [
        (30_000, SCORES[0], OrderList::Drop),
        (6000, SCORES[2], OrderList::Drop),
        (6000, SCORES[2], OrderList::Keep),
        (6000, SCORES[3], OrderList::Keep),
    ] {
        offer_as_java(&site, count, score);
        delayed.set_order_list(mode).await.unwrap();
        // One client has one socket, so the steps of these calls take turns.
        let (repairs, removed) = tokio::join!(inspector.repair("q"), async {
            // A repair starts by reading the mode. This lets it reach each entry just before we do.
            delayed.len().await?;
            match mode {
                OrderList::Drop => delayed.remove_all(numbered(count)).await,
                _ => delayed.retain_all([s("no such value")]).await,
            }
        });
        repairs.unwrap();
        assert_eq!((removed.unwrap(), delayed.len().await.unwrap()), (count, 0));
        site.exec("FLUSHALL");
    }
}

#[tokio::test]
async fn a_search_during_a_repair_finds_its_value() {
    let site = Site::passive().await;
    let (delayed, inspector) = (site.queue.delayed(), site.client.inspector());
    offer_as_java(&site, 8000, |_| FAR);
    delayed.set_order_list(OrderList::Drop).await.unwrap();
    let repair = async { inspector.repair("q").await.unwrap() };
    // Each search starts a step after the one before, so that some cross the repair's path.
    let search = async |number: usize| {
        for _ in 0..number % 12 {
            delayed.len().await?;
        }
        if number.is_multiple_of(2) {
            delayed.contains(&s(number)).await
        } else {
            delayed.remove(&s(number)).await
        }
    };
    let found = tokio::join!(repair, futures::future::try_join_all((0..48).map(search))).1;
    assert_eq!(found.unwrap(), [true; 48]);
}
