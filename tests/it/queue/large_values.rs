//! A script handles one value at a time when one fills its budget of bytes.

use futures::TryStreamExt;
use redisson_queue::inspect::{Selector, State};
use redisson_queue::{IfPending, OrderList};
use test_support::*;

/// Above the budget of every script.
const LARGE: usize = 3 << 20;

fn large(count: usize) -> Vec<String> {
    (0..count).map(|number| s(number) + &"x".repeat(LARGE)).collect()
}

/// How often `work` makes Redis run `command`.
async fn calls_of<T>(site: &Site, command: &str, work: impl Future<Output = T>) -> (usize, T) {
    let before = site.calls(command);
    let outcome = work.await;
    (site.calls(command) - before, outcome)
}

#[tokio::test]
async fn large_values_are_transferred_popped_and_claimed_one_a_script() {
    let site = Site::passive().await;
    let (delayed, values) = (site.queue.delayed(), large(4));
    delayed.offer_many_at(values.iter().map(|value| (value, at(1000)))).await.unwrap();
    let (pushes, moved) = calls_of(&site, "rpush", delayed.transfer_due()).await;
    assert_eq!((pushes, moved.unwrap()), (4, 4));

    let (pops, taken) = calls_of(&site, "rpush", take_exactly(&site.queue, 4)).await;
    assert!(pops == 4 && taken == values, "{pops} pops");

    site.queue.put_many(&values).await.unwrap();
    let receiver = site.queue.receiver();
    let claim_all = async {
        let mut held = Vec::new();
        while held.len() < 4 {
            held.extend(soon(receiver.receive_many(4, HOUR)).await.unwrap());
        }
    };
    assert_eq!(calls_of(&site, "hset", claim_all).await.0, 4);
}

#[tokio::test]
async fn a_large_value_ends_a_batch_of_small_ones() {
    let site = Site::passive().await;
    let (delayed, values) = (site.queue.delayed(), [numbered(5), large(3)].concat());
    delayed.offer_many_at(values.iter().map(|value| (value, at(1000)))).await.unwrap();
    assert_eq!(calls_of(&site, "rpush", delayed.transfer_due()).await.0, 3);
}

#[tokio::test]
async fn no_walk_reads_many_large_values_at_once() {
    let site = Site::passive().await;
    let (delayed, inspector) = (site.queue.delayed(), site.client.inspector());
    // Small values are due behind large ones in the order list.
    let waiting = large(16).into_iter().zip(1..).map(|(value, hours)| (value, hours * HOUR));
    delayed.offer_many(waiting).await.unwrap();
    offer_numbered(&delayed, 200, NOW).await;
    let before = site.count("used_memory_peak");
    let assert_modest = |what: &str| {
        let growth = site.count("used_memory_peak") - before;
        assert!(growth < 6 * LARGE, "{what} took {} MiB", growth >> 20);
    };

    assert_eq!(delayed.transfer_due().await.unwrap(), 200);
    assert_modest("a transfer");
    assert!(!delayed.contains(&s("absent")).await.unwrap());
    assert_modest("a search");
    assert_eq!(count_listed(&site, State::Pending).await, 16);
    assert_modest("a listing");
    let check = inspector.check("q", redisson_queue::codec::StringCodec, 16).await.unwrap();
    assert_eq!(check.layouts.universal, 16);
    assert_modest("a check");
    site.run("LPOP", ORDER);
    delayed.set_order_list(OrderList::Keep).await.unwrap();
    assert_modest("a rebuild");
}

const MEGABYTE: usize = 1 << 20;

/// So many small values that a walk has reached its longest steps, and then large ones.
fn small_then_large() -> Vec<String> {
    let large = (0..48).map(|number| s(number) + &"x".repeat(MEGABYTE));
    numbered(1100).into_iter().chain(large).collect()
}

/// Fails if Redis builds a large reply during `work`, be that for a script or for the client.
async fn reads_little<T>(site: &Site, what: &str, work: impl Future<Output = T>) -> T {
    let before = site.count("used_memory_peak");
    let outcome = work.await;
    let growth = site.count("used_memory_peak") - before;
    assert!(growth < 20 * MEGABYTE, "{what} took {} MiB", growth / MEGABYTE);
    outcome
}

async fn count_listed(site: &Site, state: State) -> usize {
    let listing = site.client.inspector().list("q", state).unwrap();
    listing.try_fold(0, async |count, _| Ok(count + 1)).await.unwrap()
}

#[tokio::test]
async fn large_pending_values_behind_small_ones_are_read_a_few_at_a_time() {
    let (site, values) = (Site::passive().await, small_then_large());
    let delayed = site.queue.delayed();
    delayed.offer_many_at(values.iter().map(|value| (value, at(1000)))).await.unwrap();
    assert_eq!(reads_little(&site, "a listing", count_listed(&site, State::Pending)).await, 1148);
    assert!(!reads_little(&site, "a search", delayed.contains(&s("absent"))).await.unwrap());
    assert_eq!(reads_little(&site, "a transfer", delayed.transfer_due()).await.unwrap(), 1148);
}

#[tokio::test]
async fn large_values_between_small_ones_make_no_long_pass_over_the_order_list() {
    let site = Site::passive().await;
    let delayed = site.queue.delayed();
    let mut values = small_then_large();
    values.extend(numbered(1100));
    let is_due = |place: usize, value: &String| place % 2 == 1 && value.len() < MEGABYTE;
    let offers = values.iter().enumerate();
    let offers = offers.map(|(place, it)| (it, at(if is_due(place, it) { 1000 } else { 1 << 49 })));
    delayed.offer_many_at(offers).await.unwrap();
    reads_little(&site, "the doctor", site.problems()).await;
    assert_eq!(reads_little(&site, "a transfer", delayed.transfer_due()).await.unwrap(), 1100);
}

#[tokio::test]
async fn large_ready_values_and_jobs_behind_small_ones_are_read_a_few_at_a_time() {
    let site = Site::with_ready(small_then_large()).await;
    assert_eq!(reads_little(&site, "a listing", count_listed(&site, State::Ready)).await, 1148);

    let (receiver, mut held) = (site.queue.receiver().lease(HOUR), Vec::new());
    while held.len() < 1148 {
        held.extend(receiver.receive_many(1000, NOW).await.unwrap());
    }
    assert_eq!(reads_little(&site, "jobs", count_listed(&site, State::InFlight)).await, 1148);
}

#[tokio::test]
async fn a_bulk_cancel_takes_large_values_one_a_script() {
    let site = Site::passive().await;
    let offers = numbered(100).into_iter().chain(large(6)).zip(1..).map(|(it, n)| (it, n * HOUR));
    let tickets = site.queue.delayed().offer_many(offers).await.unwrap();
    let selectors: Vec<_> = tickets.into_iter().map(Selector::Ticket).collect();
    let (scripts, cancelled) =
        calls_of(&site, "zrem", site.client.inspector().cancel("q", &selectors)).await;
    assert_eq!((cancelled.unwrap(), site.lasting_keys()), (106, vec![]));
    assert!(scripts >= 6, "{scripts} scripts");
}

#[tokio::test]
async fn small_keyed_offers_replace_large_values_one_a_script() {
    let site = Site::passive().await;
    let (delayed, keys) = (site.queue.delayed(), numbered(6));
    let offer = async |key: &String, value: &String| {
        delayed.offer_keyed(key, value, HOUR, IfPending::Replace).await.unwrap()
    };
    for (key, value) in keys.iter().zip(large(6)) {
        offer(key, &value).await;
    }
    let replace = futures::future::join_all(keys.iter().map(|key| offer(key, key)));
    let (scripts, _) = calls_of(&site, "evalsha", replace).await;
    assert!(scripts >= 6, "{scripts} scripts");
    assert_each_once(&delayed.to_vec().await.unwrap(), &keys);
    site.assert_order_list_is_exact();
}
