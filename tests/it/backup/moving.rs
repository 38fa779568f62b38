//! Moving a queue to another Redis or name.

use futures::future::try_join_all;
use redisson_queue::inspect::{Move, Problem, Severity};
use redisson_queue::{IfPending, OrderList};
use test_support::*;

use super::export_import::{contents, evict, fill};

async fn start(source: &Client, target: &Client) -> Move {
    source.inspector().move_to("q", &target.inspector(), "q").await.unwrap()
}

async fn drain(mut mover: Move) -> usize {
    let mut moved = 0;
    loop {
        let step = mover.step().await.unwrap();
        moved += step.moved;
        if step.is_drained {
            return moved;
        }
    }
}

#[tokio::test]
async fn every_state_moves_to_a_cluster_and_on_to_another_name() {
    let (source, cluster) = tokio::join!(Site::passive(), Cluster::start());
    let ticket = fill(&source).await;
    scatter(&source.queue, 3000, 1 << 49).await;
    let (whole, order) = (contents(&source.client, "q").await, source.members("LRANGE", ORDER));
    let (target, _) = open(Client::builder().url(cluster.url()).transfer(false)).await;

    assert_eq!(drain(start(&source.client, &target).await).await, 3009);
    assert_eq!(source.lasting_keys(), [""; 0]);
    assert_eq!(drain(start(&source.client, &target).await).await, 0);
    assert!(cluster.nodes[cluster.owner("q")].members("LRANGE", ORDER) == order);

    let inspector = target.inspector();
    drain(inspector.move_to("q", &inspector, "other").await.unwrap()).await;
    assert!(contents(&target, "other").await == whole);
    let other = target.blocking_queue("other", StringCodec).unwrap().delayed();
    assert!(other.cancel(&ticket).await.unwrap() && other.cancel_key("键").await.unwrap());
    assert_eq!(inspector.stats("other").await.unwrap().retrying, 1);
}

#[tokio::test]
async fn a_faulty_or_dropped_order_list_hides_nothing_from_a_move() {
    for mode in [OrderList::Keep, OrderList::Sort, OrderList::Drop] {
        let (source, target) = (Site::passive().await, Site::passive().await);
        source.client.inspector().set_order_list("q", mode).await.unwrap();
        scatter(&source.queue, 2000, 1 << 49).await;
        let members = source.members("ZRANGE", PENDING);
        source.exec(&format!("LTRIM {ORDER} 100 -1"));
        source.run("LPUSH", (ORDER, numbered(1500), &members[..3], &members[..3]));
        assert_eq!(drain(start(&source.client, &target.client).await).await, 2000);
        assert!(target.members("ZRANGE", PENDING) == members);
        // Java's `remove` fails on a Drop queue, so only its operator may make it one.
        let expected = if mode == OrderList::Drop { OrderList::Keep } else { mode };
        assert_eq!(target.stats().await.order_list, expected);
        target.assert_order_list_is_exact();
    }
}

#[tokio::test]
async fn a_held_value_stays_with_its_worker_until_its_lease_ends() {
    let (source, target) = (Site::passive().await, Site::passive().await);
    source.queue.put_many(numbered(1201)).await.unwrap();
    let receiver = source.queue.receiver().lease(HOUR);
    let mut held = receiver.receive_many(1000, NOW).await.unwrap();
    held.extend(receiver.receive_many(200, NOW).await.unwrap());
    receiver.receive().await.unwrap().retry(2 * HOUR, "later").await.unwrap();
    assert_eq!(drain(start(&source.client, &target.client).await).await, 1);

    held.pop().unwrap().ack().await.unwrap();
    held[0].extend(NOW).await.unwrap();
    until(async || drain(start(&source.client, &target.client).await).await == 1).await;
    assert_eq!(held.remove(0).ack().await.unwrap_err().kind(), ErrorKind::LeaseLost);
    let again = soon(target.queue.receiver().receive()).await.unwrap();
    assert_eq!((again.value().as_str(), again.attempt()), ("0", 2));
}

#[tokio::test]
async fn a_batch_that_has_arrived_unconfirmed_is_not_sent_twice_or_elsewhere() {
    let (source, target, other) = tokio::join!(Site::passive(), Site::passive(), Site::passive());
    leave_an_arrived_batch(&source, &target).await;
    assert_eq!(take_exactly(&target.queue, 2).await, ["marked", "b"]);

    assert_eq!((source.stats().await.moving, source.queue.poll().await.unwrap()), (2, None));
    assert_eq!(source.problems().await, [(Problem::UnfinishedMove, Severity::Fault)]);
    assert!(source.client.inspector().export("q").await.is_err());
    let error = start(&source.client, &other.client).await.step().await.unwrap_err();
    assert!(error.kind() == ErrorKind::InvalidInput && s(&error).contains("unfinished"), "{error}");

    drain(start(&source.client, &target.client).await).await;
    assert_eq!((source.stats().await.moving, target.stats().await.ready), (0, 0));
}

#[tokio::test]
async fn a_full_source_moves_and_a_batch_for_a_full_target_can_go_elsewhere() {
    let (source, full, other) = tokio::join!(Site::passive(), Site::passive(), Site::passive());
    source.client.inspector().set_capacity("q", 5).await.unwrap();
    let bounded = source.client.bounded_queue("q", StringCodec).unwrap();
    bounded.put(&s("a")).await.unwrap();
    let mut mover = start(&source.client, &full.client).await;
    for site in [&source, &full] {
        site.exec("CONFIG SET maxmemory 1");
    }
    assert_eq!(mover.step().await.unwrap_err().kind(), ErrorKind::OutOfMemory);
    assert_eq!(source.client.inspector().abandon_move("q").await.unwrap(), 1);
    drain(start(&source.client, &other.client).await).await;
    assert_eq!(other.queue.to_vec().await.unwrap(), ["a"]);
    assert_eq!([&source, &other].map(|it| it.get::<i64>("GET redisson_bqs:{q}")), [5, 4]);
}

#[tokio::test]
async fn movers_that_run_at_once_and_lose_replies_move_each_value_once() {
    let (source, target) = (Site::passive().await, Site::passive().await);
    source.queue.put_many(numbered(20_000)).await.unwrap();
    let (relay, flaky, _) = source.relayed(|it| it).await;
    relay.drop_replies_to("move:outbox", 5);
    let movers = [start(&source.client, &target.client).await, start(&flaky, &target.client).await];
    futures::future::join_all(movers.map(drain)).await;
    assert!(target.queue.to_vec().await.unwrap() == numbered(20_000));
}

#[tokio::test]
async fn a_move_to_the_same_queue_or_onto_a_wrong_key_is_refused() {
    let site = Site::with_ready([s("a")]).await;
    site.exec("SET text 1");
    let alias =
        Client::connect(site.url().replace("127.0.0.1", "localhost")).await.unwrap().inspector();
    let before = site.dump();
    for (name, cause) in [("q", "same queue"), ("{q}", "same queue"), ("text", "holds a string")] {
        assert_fails(site.client.inspector().move_to("q", &alias, name).await, cause);
    }
    assert_eq!(site.dump(), before);
}

#[tokio::test]
async fn a_later_offer_under_a_key_replaces_the_one_that_has_moved() {
    let (source, target) = (Site::passive().await, Site::passive().await);
    for (value, deadline) in [("a", 1 << 49), ("a", 1 << 50), ("b", 1 << 48)] {
        let delayed = source.queue.delayed();
        let offer =
            delayed.offer_keyed_at("k", &s(value), at(deadline), IfPending::Replace).await.unwrap();
        drain(start(&source.client, &target.client).await).await;
        let entry = target.queue.delayed().get_key("k").await.unwrap().unwrap();
        assert_eq!(
            (entry.value, entry.ticket, target.stats().await.pending),
            (s(value), offer.ticket, 1)
        );
        target.assert_order_list_is_exact();
    }
}

#[tokio::test]
async fn acks_during_a_move_leave_no_retry_behind_and_the_targets_workers_wake() {
    let (source, target) = (Site::passive().await, Site::start().await);
    source.queue.put_many(numbered(2050)).await.unwrap();
    let receiver = source.queue.receiver();
    let mut held = receiver.receive_many(50, NOW).await.unwrap();
    for _ in 0..2 {
        let failed = receiver.receive_many(1000, NOW).await.unwrap();
        try_join_all(failed.into_iter().map(|it| it.retry(HOUR, "later"))).await.unwrap();
    }
    held.pop().unwrap().retry(NOW, "now").await.unwrap();

    let mut mover = start(&source.client, &target.client).await;
    let first_step = async {
        target.settle().await;
        until(async || target.count("blocked_clients") == 1).await;
        mover.step().await.unwrap()
    };
    let idle = target.queue.receiver().lease(HOUR);
    assert_eq!(tokio::join!(soon(idle.receive()), first_step).0.unwrap().attempt(), 2);
    try_join_all(held.into_iter().map(|it| it.ack())).await.unwrap();
    drain(mover).await;
    assert_eq!((source.stats().await.in_flight, target.stats().await.retrying), (0, 2000));
}

#[tokio::test]
async fn an_abandoned_move_gives_its_batch_back() {
    let (source, full) = (Site::passive().await, Site::passive().await);
    fill(&source).await;
    let whole = contents(&source.client, "q").await;
    let mut mover = start(&source.client, &full.client).await;
    full.exec("CONFIG SET maxmemory 1");
    mover.step().await.unwrap_err();
    for returned in [9, 0] {
        assert_eq!(source.client.inspector().abandon_move("q").await.unwrap(), returned);
        assert_eq!(contents(&source.client, "q").await, whole);
    }
}

#[tokio::test]
async fn a_move_stops_when_its_target_has_lost_a_part_and_a_repeat_fills_the_gap() {
    for has_snapshot in [true, false] {
        let (source, mut target) = (Site::passive().await, Site::passive().await);
        source.queue.put_many(numbered(5000)).await.unwrap();
        let mut mover = start(&source.client, &target.client).await;
        mover.step().await.unwrap();
        if has_snapshot {
            target.exec("SAVE");
        }
        mover.step().await.unwrap();
        mover.step().await.unwrap();
        target.server.restart().unwrap();
        assert_fails(mover.step().await, "the target has lost");
        assert_eq!(source.stats().await.ready, 2300);

        drain(start(&source.client, &target.client).await).await;
        assert!(target.queue.to_vec().await.unwrap() == numbered(5000));
        assert_eq!((source.lasting_keys(), target.lasting_keys()), (vec![], vec![s("q")]));
    }
}

#[tokio::test]
async fn a_move_stops_when_its_source_has_gone_back_and_a_repeat_loses_nothing() {
    for steps_saved in [0, 1] {
        let (mut source, target) = (Site::passive().await, Site::passive().await);
        scatter(&source.queue, 3000, 1 << 49).await;
        let mut mover = start(&source.client, &target.client).await;
        for step in 0..2 {
            if step == steps_saved {
                source.exec("SAVE");
            }
            mover.step().await.unwrap();
        }
        source.server.restart().unwrap();
        source.queue.put(&s("new")).await.unwrap();
        assert_fails(mover.step().await, "the source has lost");

        drain(start(&source.client, &target.client).await).await;
        let stats = target.stats().await;
        assert_eq!((stats.pending, stats.ready), (3000, 1));
    }
}

/// Leaves a batch in the outbox which the target has stored, as a kill can.
async fn leave_an_arrived_batch(source: &Site, target: &Site) {
    source.queue.put_many(["marked", "b"].map(s)).await.unwrap();
    let (relay, flaky, _) = target.relayed(|it| it.retry_timeout(ms(300))).await;
    relay.drop_replies_to("marked", usize::MAX);
    let error = start(&source.client, &flaky).await.step().await.unwrap_err();
    assert!(error.may_have_applied() && s(&error).contains("outbox"), "{error}");
}

#[tokio::test]
async fn a_move_is_repeated_without_a_copy_after_an_eviction() {
    let (source, target) = (Site::passive().await, Site::passive().await);
    leave_an_arrived_batch(&source, &target).await;
    evict(&source);
    evict(&target);
    drain(start(&source.client, &target.client).await).await;
    assert_eq!(target.queue.to_vec().await.unwrap(), ["marked", "b"]);
}

#[tokio::test]
async fn a_key_that_was_offered_on_the_target_keeps_its_value() {
    let (source, target) = (Site::passive().await, Site::passive().await);
    let offer = async |site: &Site, key, value| {
        let delayed = site.queue.delayed();
        delayed.offer_keyed_at(key, &s(value), at(1 << 49), IfPending::Replace).await.unwrap();
    };
    offer(&source, "moved before", "first").await;
    drain(start(&source.client, &target.client).await).await;
    for (site, value) in [(&source, "older"), (&target, "newer")] {
        offer(site, "moved before", value).await;
        offer(site, "not moved yet", value).await;
    }
    let step = start(&source.client, &target.client).await.step().await.unwrap();
    assert_eq!(target.queue.delayed().to_vec().await.unwrap(), ["newer", "newer"]);
    assert_eq!((step.conflicts, step.is_drained), (2, true));
}

#[tokio::test]
async fn a_batch_is_given_back_in_one_step_even_to_a_full_redis() {
    let (source, full) = (Site::passive().await, Site::passive().await);
    source.queue.put_many(numbered(900)).await.unwrap();
    let mut mover = start(&source.client, &full.client).await;
    full.exec("CONFIG SET maxmemory 1");
    mover.step().await.unwrap_err();
    source.exec("CONFIG SET maxmemory 1");
    assert_eq!(source.client.inspector().abandon_move("q").await.unwrap(), 900);
    assert!(source.queue.to_vec().await.unwrap() == numbered(900));
    assert_eq!(source.lasting_keys(), ["q"]);
}

#[tokio::test]
async fn a_follower_lets_old_copies_go_and_says_what_it_cannot_send_again() {
    const COPIES: &str = "EXISTS redisson_delay_queue_rs1:move:copies:{q}";
    let (source, mut target) = (Site::passive().await, Site::passive().await);
    source.queue.put_many(numbered(10)).await.unwrap();
    let mut follower = start(&source.client, &target.client).await.follow(true);
    assert!(follower.step().await.unwrap().is_drained && source.get::<bool>(COPIES));
    assert!(source.problems().await.contains(&(Problem::UnfinishedMove, Severity::Warning)));

    tokio::time::pause();
    tokio::time::advance(ms(61_000)).await;
    tokio::time::resume();
    for _ in 0..2 {
        follower.step().await.unwrap();
    }
    assert!(!source.get::<bool>(COPIES));

    source.queue.put(&s("late")).await.unwrap();
    follower.step().await.unwrap();
    target.server.restart().unwrap();
    assert!(s(follower.finish().await.unwrap_err()).contains("has lost 11 values"));
    let error = s(follower.step().await.unwrap_err());
    assert!(error.contains("10 values of this move, of which the source has no copy"), "{error}");
    drain(start(&source.client, &target.client).await).await;
    assert_eq!(target.queue.to_vec().await.unwrap(), ["late"]);
}

#[tokio::test]
async fn the_next_move_says_that_the_target_has_lost_a_part_of_the_last_one() {
    for has_snapshot in [true, false] {
        let (source, mut target) = (Site::passive().await, Site::passive().await);
        source.queue.put_many(numbered(2000)).await.unwrap();
        let mut mover = start(&source.client, &target.client).await;
        mover.step().await.unwrap();
        if has_snapshot {
            target.exec("SAVE");
        }
        drain(mover).await;
        target.server.restart().unwrap();
        let step = start(&source.client, &target.client).await.step().await;
        assert_fails(step, if has_snapshot { "1100 values" } else { "2000 values" });
        assert_eq!(drain(start(&source.client, &target.client).await).await, 0);
    }
}

#[tokio::test]
async fn only_its_own_source_replaces_a_keyed_value_even_after_an_eviction() {
    let site = Site::passive().await;
    let inspector = site.client.inspector();
    for (source, value, kept, conflicts) in
        [("a", "1", "1", 0), ("a", "2", "2", 0), ("b", "3", "2", 1)]
    {
        let delayed = site.open(source, StringCodec).delayed();
        delayed.offer_keyed("k", &s(value), HOUR, IfPending::Replace).await.unwrap();
        let step = inspector.move_to(source, &inspector, "q").await.unwrap().step().await.unwrap();
        assert_eq!(site.queue.delayed().to_vec().await.unwrap(), [kept]);
        assert_eq!(step.conflicts, conflicts);
        if value == "1" {
            evict(&site);
        }
    }
}
