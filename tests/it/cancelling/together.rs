//! Cancels that run at the same time, and whose replies are lost.

use std::collections::BTreeSet;

use futures::future::{join_all, try_join_all};
use futures::{FutureExt, StreamExt, stream};
use redisson_queue::{IfPending, OrderList};
use test_support::*;

use super::cost_of;

#[tokio::test]
async fn concurrent_cancels_share_their_scripts_and_their_pass_over_the_list() {
    let site = Site::passive().await;
    let tickets = scatter(&site.queue, 20_000, now_ms() + 3_600_000).await;
    let delayed = site.queue.delayed();
    assert!(delayed.contains(&s(0)).await.unwrap());

    // Each value twice, so that only one of two calls can cancel it.
    let values: Vec<_> = (0..400).map(|turn| s(turn / 2 * 97)).collect();
    let (_, scripts, outcomes) =
        cost_of(&site, try_join_all(values.iter().map(|it| delayed.remove(it)))).await;
    assert!(outcomes.unwrap().chunks(2).all(|pair| pair[0] != pair[1]));
    assert!(
        scripts < 250 && site.calls("lrem") <= 4,
        "{scripts} scripts, {} passes",
        site.calls("lrem")
    );

    let (_, scripts, outcomes) =
        cost_of(&site, try_join_all(tickets[..500].iter().map(|it| delayed.cancel(it)))).await;
    assert!(
        outcomes
            .unwrap()
            .iter()
            .enumerate()
            .all(|(at, was_pending)| *was_pending == (at % 97 != 0))
    );
    assert!(scripts <= 3, "{scripts} scripts");
    site.assert_order_list_is_exact();
}

#[tokio::test]
async fn a_cancel_whose_reply_is_lost_still_tells_what_it_did() {
    let site = Site::passive().await;
    let (relay, _client, queue) = site.relayed(|it| it.transfer(false)).await;
    let delayed = queue.delayed();
    let tickets = delayed
        .offer_many(["a", "b", "twice", "twice", "c"].map(|it| (s(it), HOUR)))
        .await
        .unwrap();
    delayed.offer_keyed("key", &s("keyed"), HOUR, IfPending::Keep).await.unwrap();
    let despite_loss = |verb| {
        assert_eq!(relay.replies_left_to_drop(), 0);
        relay.drop_replies_to(verb, 2);
    };

    despite_loss("cancel");
    assert!(delayed.cancel(&tickets[0]).await.unwrap());
    despite_loss("cancel");
    assert!(!delayed.cancel(&tickets[0]).await.unwrap());
    despite_loss("cancel");
    assert!(delayed.cancel_key("key").await.unwrap());
    despite_loss("cancel");
    assert!(delayed.remove(&s("twice")).await.unwrap());
    despite_loss("deliver");
    assert!(delayed.deliver_now(&tickets[1]).await.unwrap());
    despite_loss("cancel");
    assert_eq!(delayed.by_key(String::clone).cancel("c").await.unwrap().pending, 1);
    assert_eq!(
        (delayed.to_vec().await.unwrap(), queue.to_vec().await.unwrap()),
        (vec![s("twice")], vec![s("b")])
    );
}

#[tokio::test]
async fn a_cancel_whose_caller_has_left_is_finished_by_close() {
    let site = Site::passive().await;
    let (client, queue) = open(site.builder().transfer(false)).await;
    let ticket = queue.delayed().offer(&s("a"), HOUR).await.unwrap();
    assert!(queue.delayed().cancel(&ticket).now_or_never().is_none());
    client.close().await;
    assert!(site.queue.delayed().is_empty().await.unwrap());
    assert_rejected(queue.delayed().cancel(&ticket).await, ErrorKind::Closed, "closed");
}

/// Two services try to cancel the same orders, while both and Java transfer, and Java offers.
#[tokio::test(flavor = "multi_thread")]
async fn on_a_busy_queue_each_value_is_cancelled_or_delivered_once_and_no_pending_one_is_missed() {
    const COUNT: usize = 4000;
    for mode in [OrderList::Keep, OrderList::Sort] {
        let site = Site::start().await;
        let mut java = Peer::start(&site.url()).await;
        site.queue.delayed().set_order_list(mode).await.unwrap();
        // Even orders fall due during the test. Odd ones do not, so one of the services has to cancel them.
        let mut random = fastrand::Rng::with_seed(1);
        let delay = |number| if number % 2 == 0 { ms(random.u64(..3000)) } else { HOUR };
        site.queue
            .delayed()
            .offer_many(numbered(COUNT).into_iter().zip((0..COUNT).map(delay)))
            .await
            .unwrap();

        let service = async |seed: u64| {
            let (_client, queue) = open(site.builder()).await;
            let (delayed, mut values) = (queue.delayed(), numbered(COUNT));
            let by_value = delayed.by_key(String::clone);
            fastrand::Rng::with_seed(seed).shuffle(&mut values);
            let cancel = async |value: String| match seed {
                1 => delayed.remove(&value).await.unwrap().then_some(value),
                _ => (by_value.cancel(&value).await.unwrap().count() == 1).then_some(value),
            };
            stream::iter(values).map(cancel).buffer_unordered(16).collect::<Vec<_>>().await
        };
        let offering = async {
            for number in COUNT..COUNT + 300 {
                java.call(&format!("offer {number} 7200000")).await;
            }
        };
        let (cancelled, ()) = tokio::join!(join_all([service(1), service(2)]), offering);
        let mut outcomes: Vec<String> = cancelled.concat().into_iter().flatten().collect();

        let left: BTreeSet<_> = site.queue.delayed().to_vec().await.unwrap().into_iter().collect();
        assert_eq!(left, (COUNT..COUNT + 300).map(s).collect(), "{mode:?}");
        outcomes.extend(site.queue.to_vec().await.unwrap());
        assert_each_once(&outcomes, &numbered(COUNT));
        site.assert_order_list_is_exact();
    }
}
