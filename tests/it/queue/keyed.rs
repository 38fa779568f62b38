//! Offers by key.

use futures::future::join_all;
use redisson_queue::IfPending::{Keep, Replace};
use test_support::*;

const INDEX: &str = "redisson_delay_queue_rs1:keys:{q}";

#[tokio::test]
async fn one_order_offered_twice_at_once_is_stored_twice_plainly_and_once_by_key() {
    let site = Site::passive().await;
    let (one, two, order) = (site.queue.delayed(), site.producer().await.delayed(), s("order-1"));
    tokio::try_join!(one.offer(&order, HOUR), two.offer(&order, HOUR)).unwrap();
    assert_eq!(one.len().await.unwrap(), 2);

    let offers =
        join_all([&one, &one, &two].map(|queue| queue.offer_keyed("k", &order, HOUR, Keep))).await;
    let offers: Vec<_> = offers.into_iter().map(Result::unwrap).collect();
    assert_eq!(offers.iter().filter(|offer| !offer.was_pending).count(), 1);
    assert!(offers.iter().all(|offer| offer.ticket == offers[0].ticket));
    assert_eq!(one.len().await.unwrap(), 3);
}

#[tokio::test]
async fn replacing_leaves_one_entry_in_both_keys_even_within_one_batch() {
    let site = Site::passive().await;
    let delayed = site.queue.delayed();
    let values = ["a", "b", "a", "a", "b", "c", "b"].map(s);
    let offers = values
        .iter()
        .zip(1..)
        .map(|(value, step)| delayed.offer_keyed_at("k", value, at(step), Replace));
    let last = join_all(offers).await.pop().unwrap().unwrap();

    let entry = delayed.get_key("k").await.unwrap().unwrap();
    assert_eq!(
        (entry.value.as_str(), &entry.ticket, last.ticket.deadline()),
        ("b", &last.ticket, at(7))
    );
    assert_eq!(site.members("LRANGE", ORDER), site.members("ZRANGE", PENDING));
    assert_eq!(delayed.transfer_due().await.unwrap(), 1);
    assert_eq!(site.lasting_keys(), ["q"]);
}

#[tokio::test]
async fn a_key_follows_its_entry_through_every_change() {
    let site = Site::passive().await;
    let delayed = site.queue.delayed();
    let offer = async || delayed.offer_keyed("订单 1", &s("a"), HOUR, Keep).await.unwrap();
    let moved = delayed.reschedule(&offer().await.ticket, 2 * HOUR).await.unwrap().unwrap();
    assert_eq!(offer().await.ticket, moved);
    let moved = delayed.reschedule_key("订单 1", 3 * HOUR).await.unwrap().unwrap();
    assert!(delayed.cancel(&moved).await.unwrap());
    assert_eq!(site.lasting_keys(), [""; 0]);

    assert_eq!(delayed.reschedule_key_at("订单 1", at(1)).await.unwrap(), None);
    assert!(!offer().await.was_pending);
    assert!(
        delayed.cancel_key("订单 1").await.unwrap() && !delayed.cancel_key("订单 1").await.unwrap()
    );
    offer().await;
    assert!(delayed.deliver_key_now("订单 1").await.unwrap());
    assert_eq!(site.lasting_keys(), ["q"]);
}

#[tokio::test]
async fn keys_stay_right_and_the_index_bounded_when_java_transfers_and_removes() {
    let site = Site::passive().await;
    let mut java = Peer::start(&site.url()).await;
    let delayed = site.queue.delayed();
    java.call("offer keeps-the-queue-from-emptying 1800000").await;
    for key in numbered(300) {
        delayed.offer_keyed(&key, &key, NOW, Keep).await.unwrap();
    }
    assert_each_once(&take_exactly(&site.queue, 300).await, &numbered(300));
    assert_eq!(delayed.get_key("299").await.unwrap(), None);
    assert!(!delayed.cancel_key("299").await.unwrap());

    for key in numbered(300).iter().rev() {
        assert!(!delayed.offer_keyed(key, key, HOUR, Keep).await.unwrap().was_pending);
        assert_eq!(java.call(&format!("delayed remove {key}")).await, "true");
        assert_eq!(delayed.reschedule_key(key, NOW).await.unwrap(), None);
    }
    assert!(site.query::<usize>("ZCARD", INDEX) < 10);
}
