//! A script handles one value at a time when one fills its budget of bytes.

use futures::TryStreamExt;
use redisson_queue::OrderList;
use redisson_queue::inspect::State;

use crate::support::*;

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
    delayed.offer_many(numbered(200).into_iter().map(|value| (value, NOW))).await.unwrap();
    let before = site.count("used_memory_peak");
    let assert_modest = |what: &str| {
        let growth = site.count("used_memory_peak") - before;
        assert!(growth < 6 * LARGE, "{what} took {} MiB", growth >> 20);
    };

    assert_eq!(delayed.transfer_due().await.unwrap(), 200);
    assert_modest("a transfer");
    assert!(!delayed.contains(&s("absent")).await.unwrap());
    assert_modest("a search");
    let listing = inspector.list("q", State::Pending).unwrap();
    assert_eq!(listing.try_fold(0, async |count, _| Ok(count + 1)).await.unwrap(), 16);
    assert_modest("a listing");
    let check = inspector.check("q", redisson_queue::codec::StringCodec, 16).await.unwrap();
    assert_eq!(check.layouts.universal, 16);
    assert_modest("a check");
    site.run("LPOP", ORDER);
    delayed.set_order_list(OrderList::Keep).await.unwrap();
    assert_modest("a rebuild");
}
