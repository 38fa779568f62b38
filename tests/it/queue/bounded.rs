//! Bounded queues, shared with Java.

use futures::future::join_all;
use redisson_queue::BoundedQueue;
use redisson_queue::codec::LongCodec;
use redisson_queue::inspect::{Problem, Severity};
use test_support::*;

const ROOM: &str = "redisson_bqs:{q}";
const ROOM_CHANNEL: &str = "redisson_sc:redisson_bqs:{q}";

async fn bounded(site: &Site, capacity: usize) -> BoundedQueue<String> {
    let queue = site.client.bounded_queue("q", StringCodec).unwrap();
    assert!(queue.try_set_capacity(capacity).await.unwrap());
    queue
}

/// Java's `put` has no timer, and nor has ours outside a Cluster, so each wait here needs its wake-up.
async fn share_with_java(version: &str, url: &str, java_url: &str, servers: &[RedisServer]) {
    let (client, _) = open(Client::builder().url(url).fallback_interval(HOUR)).await;
    let queue = client.bounded_queue("q", StringCodec).unwrap();
    let mut java = Peer::with(version, java_url, "string").await;
    let listeners = |count| until_listeners(servers, ROOM_CHANNEL, count);

    assert_eq!(java.call("bounded trySetCapacity 2").await, "true");
    assert!(!queue.try_set_capacity(2).await.unwrap());
    assert!(queue.offer(&s("a")).await.unwrap());
    assert_eq!(java.call("bounded offer b").await, "true");
    assert_eq!(java.call("bounded offer full").await, "false");
    assert!(!queue.offer(&s("full")).await.unwrap());

    let take = async {
        listeners(1).await;
        queue.take().await.unwrap()
    };
    assert_eq!(tokio::join!(java.call("bounded put c"), take).1, "a");
    listeners(0).await;
    let take = async {
        listeners(1).await;
        java.call("bounded take").await
    };
    let (put, taken) = tokio::join!(soon(async { queue.put(&s("d")).await }), take);
    assert_eq!((put.unwrap(), taken), ((), s("b")));
    queue.clear().await.unwrap();

    let values = numbered(60);
    let consume = async {
        let receiver = queue.receiver();
        let mut got = Vec::new();
        while got.len() < values.len() {
            got.push(soon(queue.take()).await.unwrap());
            let delivery = soon(receiver.receive()).await.unwrap();
            got.push(delivery.value().clone());
            delivery.ack().await.unwrap();
        }
        got
    };
    let put_all = format!("bounded put {}", values.join(" "));
    assert_each_once(&tokio::join!(java.call(&put_all), consume).1, &values);
    assert_eq!(java.call("bounded remainingCapacity").await, "2");
}

#[tokio::test]
async fn every_redisson_shares_room_and_wake_ups_with_us() {
    for version in VERSIONS {
        let server = RedisServer::start().unwrap();
        let url = server.url();
        share_with_java(version, &url, &url, &[server]).await;
    }
}

#[tokio::test]
async fn a_cluster_shares_room_and_wake_ups_with_every_redisson() {
    let cluster = Cluster::start().await;
    for version in VERSIONS {
        share_with_java(version, &cluster.url(), &cluster.java_url(), &cluster.nodes).await;
        cluster.nodes.iter().for_each(|node| node.exec("FLUSHALL"));
    }
}

#[tokio::test]
async fn many_producers_and_dropped_takes_keep_the_count_exact() {
    let site = Site::start().await;
    let queue = bounded(&site, 3).await;
    let values = numbered(300);
    let consume = async {
        let mut random = fastrand::Rng::with_seed(1);
        let mut got = Vec::new();
        while got.len() < values.len() {
            let patience = std::time::Duration::from_micros(random.u64(..3000));
            got.extend(tokio::time::timeout(patience, queue.take()).await.map(Result::unwrap));
        }
        got
    };
    let (puts, got) =
        soon(async { tokio::join!(join_all(values.iter().map(|it| queue.put(it))), consume) })
            .await;
    assert!(puts.iter().all(Result::is_ok));
    assert_each_once(&got, &values);
    assert_eq!(queue.remaining_capacity().await.unwrap(), Some(3));
}

#[tokio::test]
async fn whatever_returns_to_the_queue_takes_its_room_again() {
    let site = Site::passive().await;
    let queue = bounded(&site, 3).await;
    let (inspector, receiver) = (site.client.inspector(), queue.receiver());
    let room = || site.query::<i64>("GET", ROOM);
    for value in ["not a number", "1", "2"] {
        queue.put(&s(value)).await.unwrap();
    }
    let numbers = site.client.bounded_queue("q", LongCodec).unwrap();
    assert_eq!(numbers.poll_many(3, NOW).await.unwrap_err().kind(), ErrorKind::Decode);
    assert_eq!((room(), inspector.purge_all_dead("q").await.unwrap()), (1, 1));

    let mut held = receiver.receive_many(2, NOW).await.unwrap();
    assert_eq!(room(), 3);
    held.remove(0).bury("for now").await.unwrap();
    held.remove(0).release().await.unwrap();
    assert_eq!(room(), 2);
    soon(receiver.receive()).await.unwrap().retry(HOUR, "later").await.unwrap();
    assert_eq!(
        inspector.retry_all_dead("q").await.unwrap() + inspector.release("q").await.unwrap(),
        2
    );
    assert_eq!(room(), 1);

    queue.restore(["x", "y"].map(s)).await.unwrap();
    assert_eq!((room(), queue.remaining_capacity().await.unwrap()), (-1, Some(0)));
    assert!(queue.remove(&s("x")).await.unwrap() && !queue.offer(&s("z")).await.unwrap());
    assert_eq!(room(), 0);
}

#[tokio::test]
async fn a_lost_reply_neither_doubles_an_offer_nor_loses_room() {
    let site = Site::passive().await;
    bounded(&site, 2).await.put(&s("first")).await.unwrap();
    let (relay, client, _) = site.relayed(|it| it.transfer(false)).await;
    let queue = client.bounded_queue("q", StringCodec).unwrap();
    relay.drop_replies_to("marked", 2);
    assert!(queue.offer(&s("marked")).await.unwrap());
    assert_eq!(site.queue.to_vec().await.unwrap(), ["first", "marked"]);
    assert_eq!(site.query::<i64>("GET", ROOM), 0);
}

#[tokio::test]
async fn polls_that_time_out_share_one_blocked_socket() {
    let site = Site::start().await;
    let queue = bounded(&site, 1).await;
    assert_eq!(queue.poll_timeout(ms(5)).await.unwrap(), None);
    site.settle().await;
    site.exec("CONFIG RESETSTAT");
    for _ in 0..20 {
        assert_eq!(queue.poll_timeout(ms(5)).await.unwrap(), None);
    }
    // A socket whose reply is late, as on a busy machine, is replaced.
    assert!(site.count("total_connections_received") < 10);
    let put = async { queue.put(&s("a")).await.unwrap() };
    assert_eq!(tokio::join!(soon(queue.take()), put).0.unwrap(), "a");
}

#[tokio::test]
async fn the_doctor_finds_the_room_that_a_plain_take_in_java_loses() {
    let site = Site::passive().await;
    let mut java = Peer::start(&site.url()).await;
    java.call("bounded trySetCapacity 2").await;
    let about_room = async || {
        let is_about_room =
            |it: &(Problem, _)| matches!(it.0, Problem::LostRoom | Problem::ExcessRoom);
        site.problems().await.into_iter().find(is_about_room)
    };
    assert_eq!(site.client.inspector().queues().await.unwrap(), ["q"]);
    assert_eq!(about_room().await, Some((Problem::LostRoom, Severity::Unknown)));

    java.call("bounded put a b").await;
    java.call("take").await;
    java.call("take").await;
    assert_eq!(java.call("bounded offer c").await, "false");
    assert_eq!(about_room().await, Some((Problem::LostRoom, Severity::Fault)));

    let cure = async {
        until(async || site.listeners(ROOM_CHANNEL) == 1).await;
        site.client.inspector().set_capacity("q", 2).await.unwrap();
    };
    tokio::join!(java.call("bounded put c"), cure);
    assert_eq!(java.call("bounded take").await, "c");
    assert_eq!(about_room().await, None);

    java.call("bounded put d").await;
    java.call("take").await;
    assert_eq!(about_room().await, Some((Problem::LostRoom, Severity::Fault)));
    site.run("SET", (ROOM, 3));
    assert_eq!(about_room().await, Some((Problem::ExcessRoom, Severity::Warning)));
}

#[tokio::test]
async fn bad_capacities_and_counters_are_named_and_change_nothing() {
    let site = Site::passive().await;
    let queue = site.client.bounded_queue("q", StringCodec).unwrap();
    for capacity in [0, usize::MAX] {
        assert_eq!(
            queue.try_set_capacity(capacity).await.unwrap_err().kind(),
            ErrorKind::InvalidInput
        );
    }
    assert!(queue.offer(&s("a")).await.unwrap_err().to_string().contains("capacity"));
    assert_eq!((queue.remaining_capacity().await.unwrap(), site.dump()), (None, vec![]));

    site.queue.put(&s("a")).await.unwrap();
    for (command, value) in [("SET", "many"), ("SET", "007"), ("SADD", "1")] {
        site.run("DEL", ROOM);
        site.run(command, (ROOM, value));
        let before = site.dump();
        let errors = [
            queue.take().await.unwrap_err(),
            queue.offer(&s("b")).await.unwrap_err(),
            queue.clear().await.unwrap_err(),
            queue.receiver().receive().await.unwrap_err(),
        ];
        for error in errors {
            assert_eq!(error.kind(), ErrorKind::WrongType, "{error}");
            assert_has(error, &[ROOM]);
        }
        assert_eq!(site.dump(), before);
    }
    assert!(site.problems().await.contains(&(Problem::WrongType, Severity::Fault)));
}

#[tokio::test]
async fn under_a_prefix_any_handle_finds_the_room_where_each_redisson_keeps_it() {
    for version in VERSIONS {
        let site = Site::passive().await;
        let mut java = Peer::with(version, &format!("{}?app:", site.url()), "string").await;
        let (client, plain) = open(site.builder().prefix("app:")).await;
        // This take waits from before the queue has a capacity.
        let mut first = Box::pin(plain.take());
        tokio::select! {
            _ = &mut first => panic!("the queue is empty"),
            () = until(async || site.count("blocked_clients") == 1) => {}
        }
        java.call("bounded trySetCapacity 1").await;
        let queue = client.bounded_queue("q", StringCodec).unwrap();
        let take_three = async {
            let taken = [soon(first).await.unwrap(), soon(queue.take()).await.unwrap()];
            let claimed = soon(plain.receiver().receive()).await.unwrap();
            [&taken[..], std::slice::from_ref(claimed.value())].concat()
        };
        assert_eq!(tokio::join!(java.call("bounded put a b c"), take_three).1, ["a", "b", "c"]);
        assert_eq!(java.call("bounded remainingCapacity").await, "1");

        queue.put(&s("d")).await.unwrap();
        let make_room = async {
            until(async || site.get::<Vec<String>>("PUBSUB CHANNELS redisson_sc*").len() == 1)
                .await;
            java.call("bounded take").await
        };
        let (put, taken) = tokio::join!(soon(async { queue.put(&s("e")).await }), make_room);
        assert_eq!((put.unwrap(), taken), ((), s("d")), "{version}");
    }
}

#[tokio::test]
async fn under_a_prefix_the_puts_of_several_clients_all_arrive() {
    let site = Site::passive().await;
    for value in ["a", "b", "c"] {
        let (client, _) = open(site.builder().prefix("app:")).await;
        let queue = client.bounded_queue("q", StringCodec).unwrap();
        queue.try_set_capacity(3).await.unwrap();
        queue.put(&s(value)).await.unwrap();
    }
    assert_eq!(site.get::<Vec<String>>("LRANGE app:q 0 -1"), ["a", "b", "c"]);
}

#[tokio::test]
async fn every_call_of_a_plain_handle_keeps_the_count_of_a_bounded_queue() {
    let site = Site::passive().await;
    bounded(&site, 10).await;
    let (queue, other) = (&site.queue, site.open("r", StringCodec));
    let room = || site.query::<i64>("GET", ROOM);
    queue.put_many(numbered(8)).await.unwrap();
    assert_eq!(room(), 2);
    queue.take().await.unwrap();
    queue.poll_last().await.unwrap();
    queue.move_last_to(&other, NOW).await.unwrap();
    assert!(queue.remove(&s(1)).await.unwrap());
    assert_eq!(queue.remove_all([s(2)]).await.unwrap(), 1);
    assert_eq!(queue.retain_all([3, 4].map(s)).await.unwrap(), 1);
    assert_eq!(room(), 8);
    queue.clear().await.unwrap();
    assert_eq!(room(), 10);
}

#[tokio::test]
async fn a_capacity_that_java_has_set_anew_replaces_the_one_on_record() {
    let site = Site::passive().await;
    let queue = bounded(&site, 100).await;
    site.run("SET", (ROOM, 10));
    assert!(!queue.try_set_capacity(10).await.unwrap());
    assert_eq!(site.problems().await, [(Problem::Empty, Severity::Warning)]);
}

#[tokio::test]
async fn room_that_javas_takes_are_just_giving_back_is_no_fault() {
    let site = Site::passive().await;
    bounded(&site, 100).await;
    let mut java = Peer::start(&site.url()).await;
    java.call("bounded churn").await;
    until(async || site.calls("blpop") > 100).await;
    for problems in join_all((0..20).map(|_| site.problems())).await {
        assert!(!problems.contains(&(Problem::LostRoom, Severity::Fault)));
    }
}
