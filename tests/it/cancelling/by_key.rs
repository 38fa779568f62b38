//! A key function reaches every value of an order, in every state.

use redisson_queue::codec::*;
use redisson_queue::{ByKey, Changed, OrderList};
use test_support::*;

use super::cheaply;
use crate::codecs::producer::*;

/// A value is `ORDER STATE`.
fn by_order(queue: &Queue) -> ByKey<String, String> {
    queue.delayed().by_key(|value| s(value.split(' ').next().unwrap()))
}

fn counts(changed: Changed) -> [usize; 4] {
    [changed.pending, changed.ready, changed.retrying, changed.too_late]
}

/// Gives the orders 7 and 70 a value in every state, beside `backlog` others. Returns those that are running.
async fn fill(site: &Site, backlog: usize) -> Vec<redisson_queue::worker::Delivery<String>> {
    let (queue, receiver) = (&site.queue, site.queue.receiver().lease(HOUR));
    let others = || (0..backlog).map(|number| format!("other-{number}"));
    queue.put_many([s("7 retrying"), s("70 retrying")].into_iter().chain(others())).await.unwrap();
    while !queue.is_empty().await.unwrap() {
        let deliveries = receiver.receive_many(500, HOUR).await.unwrap();
        futures::future::try_join_all(deliveries.into_iter().map(|it| it.retry(HOUR, "no")))
            .await
            .unwrap();
    }
    queue.put_many(["7 running", "70 running"].map(s)).await.unwrap();
    let running = vec![receiver.receive().await.unwrap(), receiver.receive().await.unwrap()];
    queue
        .put_many(["7 ready", "70 ready", "7 ready"].map(s).into_iter().chain(others()))
        .await
        .unwrap();
    queue.delayed().offer_many(others().map(|value| (value, HOUR))).await.unwrap();
    for (value, hours) in [("7 close", 2), ("70 close", 2), ("7 remind", 1)] {
        queue.delayed().offer(&s(value), hours * HOUR).await.unwrap();
    }
    running
}

#[tokio::test]
async fn a_key_finds_and_cancels_its_values_in_every_state_and_mode() {
    for (mode, backlog) in [
        (OrderList::Keep, 0),
        (OrderList::Keep, 2500),
        (OrderList::Sort, 2500),
        (OrderList::Drop, 2500),
    ] {
        let site = Site::passive().await;
        site.queue.delayed().set_order_list(mode).await.unwrap();
        let (_running, by_order) = (fill(&site, backlog).await, by_order(&site.queue));

        let found = by_order.find("7").await.unwrap();
        let pending: Vec<_> = found.pending.iter().map(|entry| entry.value.as_str()).collect();
        assert_eq!(pending, ["7 remind", "7 close"]);
        assert_eq!(found.ready, ["7 ready", "7 ready"]);
        assert_eq!((found.retrying, found.running), (vec![s("7 retrying")], vec![s("7 running")]));

        assert_eq!(counts(by_order.cancel("7").await.unwrap()), [2, 2, 1, 1]);
        assert_eq!(counts(by_order.cancel("7").await.unwrap()), [0, 0, 0, 1]);
        let stats = site.stats().await;
        assert_eq!([stats.pending, stats.ready, stats.retrying], [backlog + 1; 3]);
        assert!(by_order.find("8").await.unwrap().is_empty());
    }
}

#[tokio::test]
async fn a_key_reschedules_and_delivers_pending_values_and_retries() {
    let site = Site::passive().await;
    let (_running, by_order) = (fill(&site, 300).await, by_order(&site.queue));
    let later = at(now_ms() + 36_000_000);
    assert_eq!(counts(by_order.reschedule_at("7", later).await.unwrap()), [2, 0, 1, 3]);
    assert!(
        by_order.find("7").await.unwrap().pending.iter().all(|it| it.ticket.deadline() == later)
    );
    assert!(site.score("redisson_delay_queue_rs1:due:{q}", -1) >= epoch_ms(later));

    site.queue.clear().await.unwrap();
    assert_eq!(counts(by_order.deliver_now("7").await.unwrap()), [2, 0, 1, 1]);
    let receiver = site.queue.receiver();
    let deliveries = soon(receiver.receive_many(10, HOUR)).await.unwrap();
    let values: Vec<_> = deliveries.iter().map(|it| it.value().clone()).collect();
    assert_each_once(&values, &["7 close", "7 remind", "7 retrying"].map(s));
    site.assert_order_list_is_exact();
    assert_rejected(
        by_order.reschedule("70", std::time::Duration::MAX).await,
        ErrorKind::InvalidInput,
        "",
    );
}

#[tokio::test]
async fn a_service_cancels_javas_timeouts_by_their_id_without_a_scan() {
    let java = Producer::on(LATEST).await;
    let codec = Kryo5::default().schema(schema());
    java.open("q", codec.clone())
        .delayed()
        .offer_many((0..3000).map(|id| (timeout(id), HOUR)))
        .await
        .unwrap();
    let by_id = java.open::<OnlyId>("q", codec).delayed().by_key(|timeout| timeout.id);
    assert_eq!(by_id.cancel(&5000).await.unwrap().count(), 0);

    java.offer("Kryo5Codec", "q", &["timeout-5000", "timeout-5001", "timeout-5000"]);
    java.put("Kryo5Codec", "q", &["timeout-5000"]);
    assert_eq!(counts(cheaply(&java, by_id.cancel(&5000)).await.unwrap()), [2, 1, 0, 0]);
    assert_eq!(counts(cheaply(&java, by_id.cancel(&5000)).await.unwrap()), [0; 4]);
    assert_eq!(java.stats().await.pending, 3001);
    java.assert_order_list_is_exact();
}

#[tokio::test]
async fn a_key_that_thousands_of_values_share_cancels_them_all() {
    let site = Site::passive().await;
    let delayed = site.queue.delayed();
    offer_numbered(&delayed, 6000, HOUR).await;
    let by_remainder = delayed.by_key(|value| value.parse::<usize>().unwrap() % 12 / 11);
    assert_eq!(by_remainder.cancel(&1).await.unwrap().pending, 500);
    assert_eq!(by_remainder.cancel(&0).await.unwrap().pending, 5500);
    assert_eq!(site.lasting_keys(), [""; 0]);
}

#[tokio::test]
async fn a_value_whose_key_is_unknown_fails_the_call_after_it_has_done_its_work() {
    for backlog in [5, 1000] {
        let site = Site::passive().await;
        let delayed = site.queue.delayed();
        offer_numbered(&delayed, backlog, HOUR).await;
        let by_number =
            delayed.by_key(|value| value.parse::<usize>().expect("a test's key function"));
        let ticket = delayed.offer(&s("no number"), HOUR).await.unwrap();
        let error = by_number.cancel(&1).await.unwrap_err();
        assert!(error.kind() == ErrorKind::Decode && error.may_have_applied(), "{error}");
        assert_has(error, &["the key function panicked"]);
        assert_eq!(delayed.len().await.unwrap(), backlog);

        delayed.deliver_now(&ticket).await.unwrap();
        assert_rejected(by_number.find(&2).await, ErrorKind::Decode, "the key function panicked");
        site.queue.clear().await.unwrap();
        assert_eq!(by_number.cancel(&2).await.unwrap().count(), 1);
    }
}

#[tokio::test]
async fn a_cancelled_ready_value_gives_its_room_back() {
    let site = Site::passive().await;
    let bounded = site.client.bounded_queue::<String>("q", StringCodec).unwrap();
    bounded.try_set_capacity(2).await.unwrap();
    bounded.put(&s("7 ready")).await.unwrap();
    assert_eq!(by_order(&site.queue).cancel("7").await.unwrap().ready, 1);
    assert_eq!(bounded.remaining_capacity().await.unwrap(), Some(2));
}

#[tokio::test]
async fn values_that_are_put_back_during_the_search_hide_no_ready_value() {
    let site = Site::with_ready(numbered(5000)).await;
    // The key function runs between two steps of the search, as a consumer might.
    let (url, calls) = (site.url(), std::sync::atomic::AtomicUsize::new(0));
    let by_remainder = site.queue.delayed().by_key(move |value| {
        if calls.fetch_add(1, std::sync::atomic::Ordering::Relaxed) == 1500 {
            redis::cmd("LPUSH").arg("q").arg(&["1"; 200]).exec(&mut connect(&url)).unwrap();
        }
        value.parse::<usize>().unwrap() % 50
    });
    assert_eq!(counts(by_remainder.cancel(&0).await.unwrap()), [0, 100, 0, 0]);
}
