//! The calls of the ready list.

use std::rc::Rc;
use std::time::Instant;

use redisson_queue::BlockingQueue;
use redisson_queue::codec::{BytesCodec, Codec, CodecError};
use test_support::*;

#[tokio::test]
async fn both_ends_can_be_read_and_written() {
    let Site { queue, server: _server, .. } = Site::start().await;
    assert_eq!((queue.poll().await.unwrap(), queue.peek_last().await.unwrap()), (None, None));
    queue.put_many(["b", "c", "b", "d", "e", "f", ""].map(s)).await.unwrap();
    queue.put_first(&s("a")).await.unwrap();
    assert_eq!(queue.peek().await.unwrap().unwrap(), "a");
    assert_eq!(queue.peek_last().await.unwrap().unwrap(), "");
    assert_eq!(queue.index_of(&s("d")).await.unwrap(), Some(4));
    assert_eq!(queue.poll_last().await.unwrap().unwrap(), "");
    assert_eq!(queue.poll_last_many(2, NOW).await.unwrap(), ["f", "e"]);
    assert_eq!(queue.remove_all([s("b"), s("z")]).await.unwrap(), 2);
    assert_eq!(queue.poll_many(0, HOUR).await.unwrap(), [""; 0]);
    let taken = queue.poll_many(2, NOW).await.unwrap();
    queue.restore(&taken).await.unwrap();
    assert_eq!(queue.to_vec().await.unwrap(), ["a", "c", "d"]);
    queue.clear().await.unwrap();
    assert!(queue.is_empty().await.unwrap());
}

#[tokio::test]
async fn a_drain_takes_everything_in_order_whatever_the_sizes() {
    let site = Site::start().await;
    let queue = site.open("q", BytesCodec);
    let values: Vec<_> =
        (0..5000).map(|n| vec![n as u8; if n % 1000 == 7 { 3 << 20 } else { n % 50 }]).collect();
    queue.put_many(&values).await.unwrap();
    assert_eq!(queue.index_of(&values[4007]).await.unwrap(), Some(4007));
    assert!(queue.poll_many(usize::MAX, NOW).await.unwrap() == values);
}

#[tokio::test]
async fn a_timeout_is_waited_out_and_leaves_nothing_blocked() {
    let site = Site::start().await;
    let started = Instant::now();
    assert_eq!(soon(site.queue.poll_timeout(ms(150))).await.unwrap(), None);
    assert!(started.elapsed() >= ms(150));
    assert_eq!(site.count("blocked_clients"), 0);
    until(async || site.lasting_keys().is_empty()).await;
}

/// The `redis` crate would by default give up after 500 ms, and throw the value away.
#[tokio::test]
async fn a_wait_outlasts_the_response_timeout() {
    let site =
        Site::with("", |builder| builder.fallback_interval(HOUR).response_timeout(ms(1000))).await;
    site.queue.delayed().offer(&s("a"), ms(1500)).await.unwrap();
    assert_eq!(soon(site.queue.take()).await.unwrap(), "a");
    assert!((1..=2).contains(&site.calls("blmove")));
}

#[tokio::test]
async fn waiters_are_served_in_turn_and_nothing_is_prefetched() {
    let site = Site::start().await;
    let queue = &site.queue;
    let fill = async {
        until(async || site.count("blocked_clients") == 1).await;
        assert_eq!(queue.poll().await.unwrap(), None);
        site.exec("RPUSH q a b c d e f");
    };
    let (first, second, third, ()) =
        tokio::join!(biased; queue.take(), queue.poll_many(2, HOUR), queue.take(), fill);
    assert_eq!(
        [vec![first.unwrap()], second.unwrap(), vec![third.unwrap()]].concat(),
        ["a", "b", "c", "d"]
    );
    assert_eq!(site.get::<Vec<String>>("LRANGE q 0 -1"), ["e", "f"]);
}

#[tokio::test]
async fn a_take_that_nobody_polls_holds_up_no_other() {
    let site = Site::start().await;
    let mut neglected = Box::pin(site.queue.take());
    assert!(futures::future::poll_immediate(&mut neglected).await.is_none());
    site.exec("RPUSH q a b");
    assert_eq!(soon(site.queue.take()).await.unwrap(), "b");
    assert_eq!(soon(neglected).await.unwrap(), "a");

    // Here the first is in a task of its own, which only a wake-up polls again.
    let queue = site.queue.clone();
    let first = tokio::spawn(async move { queue.take().await });
    until(async || site.count("blocked_clients") == 1).await;
    assert_eq!(site.queue.poll().await.unwrap(), None);
    site.exec("RPUSH q c");
    assert_eq!(soon(first).await.unwrap().unwrap(), "c");
}

#[tokio::test]
async fn taking_from_several_queues_prefers_the_first_and_loses_nothing() {
    let site = Site::start().await;
    let (a, b) = (&site.queue, &site.open("r", StringCodec));
    assert_eq!(BlockingQueue::poll_any(&[a, b], 1, ms(20)).await.unwrap(), None);
    site.exec("RPUSH r 1 2 3");
    site.exec("RPUSH q 4");
    assert_eq!(BlockingQueue::take_any(&[a, b]).await.unwrap(), (0, s(4)));
    assert_eq!(
        BlockingQueue::poll_last_any(&[a, b], 5, NOW).await.unwrap().unwrap(),
        (1, vec![s(3), s(2), s(1)])
    );

    let both_at_once = async {
        until(async || site.count("blocked_clients") == 2).await;
        site.run("EVAL", ("redis.call('RPUSH', 'q', 'x') redis.call('RPUSH', 'r', 'y')", 0));
    };
    let both = [a, b];
    let mut all = vec![tokio::join!(BlockingQueue::take_any(&both), both_at_once).0.unwrap().1];
    site.client.close().await;
    all.extend(["q", "r"].iter().flat_map(|key| site.query::<Vec<String>>("LRANGE", (key, 0, -1))));
    assert_each_once(&all, &[s("x"), s("y")]);
}

#[tokio::test]
async fn the_last_value_moves_to_the_head_of_another_queue() {
    let site = Site::start().await;
    let target = site.open("r", StringCodec);
    target.put(&s("old")).await.unwrap();
    assert_eq!(site.queue.move_last_to(&target, NOW).await.unwrap(), None);
    let fill = async {
        until(async || site.count("blocked_clients") == 1).await;
        site.exec("RPUSH q a b");
    };
    assert_eq!(tokio::join!(site.queue.move_last_to(&target, HOUR), fill).0.unwrap().unwrap(), "b");
    assert_eq!(target.to_vec().await.unwrap(), ["b", "old"]);
}

/// Its values cannot cross threads.
struct Local;

impl Codec<Rc<[u8]>> for Local {
    fn encode(&self, value: &Rc<[u8]>) -> Result<Vec<u8>, CodecError> {
        Ok(value.to_vec())
    }

    fn decode(&self, bytes: &[u8]) -> Result<Rc<[u8]>, CodecError> {
        Ok(bytes.into())
    }
}

#[tokio::test]
async fn handles_and_their_futures_can_cross_threads() {
    fn send(_: impl Send) {}
    fn share(_: impl Send + Sync + Clone) {}
    let Site { client, queue, server: _server } = Site::start().await;
    let (delayed, inspector, value) = (queue.delayed(), client.inspector(), s("a"));
    let sharded = client.sharded_queue("s", 2, StringCodec).unwrap();
    send((queue.take(), queue.put_many([&value]), queue.stream(), queue.move_last_to(&queue, NOW)));
    send((
        delayed.offer_many([(&value, NOW)]),
        delayed.remove(&value),
        delayed.remove_all([&value]),
    ));
    send((delayed.entries(), sharded.take(), sharded.pending_len(), queue.receiver().receive()));
    send((
        queue.worker().run(async |_| Ok(())),
        client.health(),
        client.close(),
        redisson_queue::Client::connect(""),
    ));
    send((
        inspector.queues(),
        inspector.diagnose(&["q"]),
        inspector.repair("q"),
        inspector.check("q", StringCodec, 1),
    ));
    send(inspector.adopt("z", "q").unwrap().run());
    let local = client.blocking_queue("local", Local).unwrap();
    send((local.take(), local.poll_many(2, NOW), BlockingQueue::take_any(&[&local])));
    share((client, queue.receiver(), delayed, sharded, inspector));
    assert_eq!(tokio::spawn(async move { queue.len().await }).await.unwrap().unwrap(), 0);
}
