//! Redisson's order list stays exact under Keep, and comes back after Drop.

use futures::future::try_join_all;
use proptest::prelude::*;
use proptest::test_runner::TestRunner;
use redisson_queue::{IfPending, OrderList, Ticket};
use test_support::*;

#[derive(Clone, Debug)]
enum Step {
    /// How many, the share in ten that is due, whether deadlines follow offer order, and a seed.
    Offer(usize, u8, bool, u64),
    Cancel(usize),
    Remove(usize),
    MakeDue(usize),
    Transfer,
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let count = prop_oneof![1..4usize, 1..80usize, 900..2200usize];
    let step = prop_oneof![
        4 => (count, 0..=10u8, any::<bool>(), any::<u64>()).prop_map(|(a, b, c, d)| Step::Offer(a, b, c, d)),
        1 => (0..9999usize).prop_map(Step::Cancel),
        1 => (0..9999usize).prop_map(Step::Remove),
        1 => (0..9999usize).prop_map(Step::MakeDue),
        3 => Just(Step::Transfer),
    ];
    prop::collection::vec(step, 1..14)
}

/// The model is Redisson's rule: append on offer, and take out exactly the entry that goes.
async fn follow_the_model(site: &Site, steps: Vec<Step>) {
    site.exec("FLUSHALL");
    let delayed = site.queue.delayed();
    let mut listed: Vec<(Ticket, String)> = Vec::new();
    for step in steps {
        let pick = |number: usize| number.checked_rem(listed.len());
        match step {
            Step::Offer(count, due, in_order, seed) => {
                let mut random = fastrand::Rng::with_seed(seed);
                let mut offer = |step| {
                    let base = if random.u8(..10) < due { 0 } else { 1 << 50 };
                    (
                        s(random.u16(..3000)),
                        at(base + if in_order { step as u64 } else { random.u64(..500) }),
                    )
                };
                let offers: Vec<_> = (0..count).map(&mut offer).collect();
                let tickets = delayed.offer_many_at(offers.clone()).await.unwrap();
                listed.extend(tickets.into_iter().zip(offers.into_iter().map(|(value, _)| value)));
            }
            Step::Cancel(number) => {
                let Some(position) = pick(number) else { continue };
                assert!(delayed.cancel(&listed.remove(position).0).await.unwrap());
            }
            Step::Remove(number) => {
                let Some(value) = pick(number).map(|position| listed[position].1.clone()) else {
                    continue;
                };
                listed.remove(listed.iter().position(|(_, other)| *other == value).unwrap());
                assert!(delayed.remove(&value).await.unwrap());
            }
            Step::MakeDue(number) => {
                let Some(position) = pick(number) else { continue };
                listed[position].0 =
                    delayed.reschedule_at(&listed[position].0, at(250)).await.unwrap().unwrap();
            }
            Step::Transfer => {
                let mut due: Vec<_> =
                    listed.extract_if(.., |(ticket, _)| ticket.deadline() < at(1 << 50)).collect();
                due.sort_by_key(|(ticket, _)| ticket.deadline());
                assert_eq!(delayed.transfer_due().await.unwrap(), due.len());
                let arrived = site.queue.poll_many(usize::MAX, NOW).await.unwrap();
                assert!(
                    arrived.iter().eq(due.iter().map(|(_, value)| value)),
                    "not in deadline order"
                );
            }
        }
        let ids = site.members("LRANGE", ORDER).into_iter().map(|member| hex::encode(&member[..8]));
        assert!(
            ids.eq(listed.iter().map(|(ticket, _)| s(ticket).rsplit('.').next().map(s).unwrap()))
        );
    }
}

#[test]
fn any_mix_of_calls_leaves_the_order_list_that_redisson_would_have() {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let site = runtime.block_on(Site::passive());
    let check = |steps| {
        runtime.block_on(follow_the_model(&site, steps));
        Ok(())
    };
    TestRunner::new(ProptestConfig { cases: 60, ..seeded() }).run(&steps(), check).unwrap();
}

#[tokio::test]
async fn a_member_that_the_list_lacks_is_still_found_and_delivered() {
    let site = Site::passive().await;
    let delayed = site.queue.delayed();
    offer_numbered(&delayed, 300, NOW).await;
    delayed.offer(&s("later"), HOUR).await.unwrap();
    site.run("LTRIM", (ORDER, 200, -1));
    assert!(delayed.remove(&s(5)).await.unwrap());
    assert_eq!(delayed.transfer_due().await.unwrap(), 299);
    assert_eq!(delayed.to_vec().await.unwrap(), ["later"]);
}

#[tokio::test]
async fn under_drop_java_still_delivers_and_keep_gives_it_its_list_back() {
    let site = Site::start().await;
    let mut java = Peer::start(&site.url()).await;
    let delayed = site.queue.delayed();
    java.call("offer third 3000000").await;
    delayed.set_order_list(OrderList::Drop).await.unwrap();
    assert_eq!(site.producer().await.delayed().order_list().await.unwrap(), OrderList::Drop);

    delayed.offer_many([(s("second"), ms(2_000_000)), (s("gone"), HOUR)]).await.unwrap();
    assert_eq!(java.call("delayed remove second").await, "false");
    assert!(delayed.remove(&s("gone")).await.unwrap());
    java.call("offer first 1000000").await;
    java.call("offer now 10").await;
    assert_eq!(java.call("take").await, "now");
    delayed.transfer_due().await.unwrap();
    assert_eq!(java.call("delayed size").await, "0");
    assert_eq!(delayed.peek().await.unwrap().unwrap().value, "first");

    delayed.set_order_list(OrderList::Keep).await.unwrap();
    assert_eq!(java.list("delayed all").await, ["first", "second", "third"]);
    assert_eq!(java.call("delayed remove second").await, "true");
    assert_eq!(site.lasting_keys(), [ORDER, PENDING]);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_way_back_to_keep_is_exact_under_live_traffic() {
    let site = Site::start().await;
    let (delayed, other) = (site.queue.delayed(), site.producer().await.delayed());
    delayed.set_order_list(OrderList::Drop).await.unwrap();
    let mut random = fastrand::Rng::with_seed(4);
    let backlog: Vec<_> =
        numbered(30_000).into_iter().map(|value| (value, HOUR + ms(random.u64(..9999)))).collect();
    let tickets = delayed.offer_many(backlog).await.unwrap();

    let traffic = async {
        for ticket in &tickets {
            other
                .offer_many([(s("long"), HOUR + ms(random.u64(..9999))), (s("short"), NOW)])
                .await
                .unwrap();
            other.cancel(ticket).await.unwrap();
        }
    };
    tokio::select! {
        // Two processes ask at once.
        outcome = try_join_all([&delayed, &other].map(|it| it.set_order_list(OrderList::Keep))) => drop(outcome.unwrap()),
        () = traffic => panic!("the rebuild never ended"),
    }
    site.assert_order_list_is_exact();
}

#[tokio::test]
async fn entries_that_are_put_off_during_a_rebuild_are_listed() {
    let site = Site::passive().await;
    let delayed = site.queue.delayed();
    delayed.set_order_list(OrderList::Drop).await.unwrap();
    offer_numbered(&delayed, 10_000, 2 * HOUR).await;
    let mut early = Vec::new();
    for key in numbered(300) {
        delayed.offer_keyed(&key, &key, HOUR, IfPending::Keep).await.unwrap();
        early.push((key, delayed.offer(&s("plain"), HOUR).await.unwrap()));
    }

    // One client has one socket, so these calls fall between the steps of the rebuild.
    let put_off = async {
        for (key, ticket) in &early {
            delayed.reschedule(ticket, 3 * HOUR).await.unwrap().unwrap();
            delayed.offer_keyed(key, key, 3 * HOUR, IfPending::Replace).await.unwrap();
        }
    };
    tokio::join!(delayed.set_order_list(OrderList::Keep), put_off).0.unwrap();
    site.assert_order_list_is_exact();
}

#[tokio::test]
async fn keyed_entries_that_come_back_during_a_rebuild_get_no_entry_listed_twice() {
    let site = Site::passive().await;
    let delayed = site.queue.delayed();
    delayed.set_order_list(OrderList::Drop).await.unwrap();
    offer_numbered(&delayed, 10_000, 2 * HOUR).await;

    let (keys, values) = (numbered(60), ["a", "b"].map(s));
    let come_back = async {
        for round in 0..30 {
            // A new entry, and behind it in the same batch many that the rebuild has seen before.
            let fresh = format!("fresh{round}");
            let offers = [&fresh].into_iter().chain(&keys);
            let value = &values[round % 2];
            try_join_all(
                offers.map(|key| delayed.offer_keyed(key, value, HOUR, IfPending::Replace)),
            )
            .await
            .unwrap();
        }
    };
    tokio::join!(delayed.set_order_list(OrderList::Keep), come_back).0.unwrap();
    site.assert_order_list_is_exact();
}
