//! Every stated timeout is a bound, and one stuck call holds up no other.

use futures::FutureExt;
use redisson_queue::codec::BytesCodec;
use test_support::deployments::pair;
use test_support::*;

/// What a call gets beyond its timeout, for an answer that is on its way.
const GRACE: std::time::Duration = std::time::Duration::from_millis(500);

#[tokio::test]
async fn timed_calls_on_a_frozen_server_fail_by_their_timeout_and_lose_nothing() {
    let site = Site::with("", |builder| builder.response_timeout(HOUR).transfer(false)).await;
    let other = site.open("other", StringCodec);
    site.queue.put(&s("a")).await.unwrap();
    site.signal("STOP");
    let polled = within(ms(100) + GRACE, site.queue.poll_timeout(ms(100))).await;
    assert_eq!(polled.unwrap_err().kind(), ErrorKind::Unavailable);
    let moved = within(ms(1000) + GRACE, other.move_last_to(&site.queue, ms(1000))).await;
    assert_eq!(moved.unwrap_err().kind(), ErrorKind::Unavailable);
    site.signal("CONT");
    assert_eq!(take_exactly(&site.queue, 1).await, ["a"]);
}

#[tokio::test]
async fn a_poll_that_found_the_list_empty_is_not_failed_by_a_stall() {
    let site = Site::with("", |builder| builder.response_timeout(HOUR).transfer(false)).await;
    let stall = async {
        until(async || site.count("blocked_clients") == 1).await;
        site.signal("STOP");
    };
    let poll = within(ms(2000) + GRACE, site.queue.poll_timeout(ms(2000)));
    assert_eq!(tokio::join!(poll, stall).0.unwrap(), None);
}

#[tokio::test]
async fn the_retry_timeout_bounds_a_call_that_waits_behind_another() {
    let limit = ms(4000);
    let mut site = Site::with("", |builder| builder.retry_timeout(limit).transfer(false)).await;
    site.server.kill();
    until(async || !site.client.health().await.connected).await;
    let value = s("a");
    let second = async {
        tokio::time::sleep(limit / 4).await;
        let started = std::time::Instant::now();
        let error = within(limit, site.queue.put(&value)).await.unwrap_err();
        assert!(started.elapsed() > limit * 9 / 10 && !error.may_have_applied(), "{error}");
    };
    tokio::join!(site.queue.put(&value), second).0.unwrap_err();
}

#[tokio::test]
async fn the_retry_timeout_bounds_a_call_to_a_frozen_server() {
    let site = Site::with("", |builder| {
        builder.retry_timeout(ms(1000)).response_timeout(HOUR).connect_timeout(HOUR).min_replicas(0)
    })
    .await;
    site.queue.put(&s("first")).await.unwrap();
    site.signal("STOP");
    assert!(within(ms(1000), site.queue.put(&s("a"))).await.unwrap_err().may_have_applied());
    // That socket is given up, so this call waits for a new one.
    assert!(!within(ms(1000), site.queue.len()).await.unwrap_err().may_have_applied());
}

#[tokio::test]
async fn a_shard_on_a_frozen_master_holds_up_no_other() {
    let cluster = Cluster::start().await;
    cluster.nodes.iter().for_each(|node| node.exec("CONFIG SET cluster-node-timeout 600000"));
    let builder = Client::builder().url(cluster.url()).transfer(false).response_timeout(HOUR);
    let topic = builder.connect().await.unwrap().sharded_queue("topic", 6, StringCodec).unwrap();
    let frozen = cluster.owner("topic-0");
    let mut reachable = 0;
    for shard in topic.shards().iter().map(|shard| shard.ready()) {
        shard.put_many(numbered(50)).await.unwrap();
        reachable += if cluster.owner(shard.name()) == frozen { 0 } else { 50 };
    }
    assert!(reachable > 0);

    cluster.nodes[frozen].signal("STOP");
    let drain = async {
        for _ in 0..reachable {
            assert_eq!(topic.poll_many(1, ms(1000)).await.unwrap().len(), 1);
        }
    };
    within(ms(2000), drain).await;
    let error = within(ms(100) + GRACE, topic.poll_many(1, ms(100))).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unavailable, "the frozen shards are not known to be empty");
}

#[tokio::test]
async fn many_distant_shards_are_asked_at_once() {
    let site = Site::passive().await;
    let (relay, client, _) = site.relayed(|it| it.transfer(false)).await;
    let topic = client.sharded_queue("topic", 64, StringCodec).unwrap();
    assert!(topic.poll_many(1, NOW).await.unwrap().is_empty());
    relay.set_latency(ms(100));
    assert!(within(ms(100) + GRACE, topic.poll_many(1, ms(100))).await.unwrap().is_empty());
    site.exec("RPUSH topic-40 a");
    assert_eq!(within(GRACE, topic.poll_many(1, NOW)).await.unwrap(), ["a"]);
    assert_eq!(site.calls("lpush"), 0, "nothing was popped in vain");
}

#[tokio::test]
async fn offers_that_are_abandoned_in_an_outage_are_kept_only_up_to_the_cap() {
    let mut site = Site::passive().await;
    let queue = site.open("q", BytesCodec);
    site.server.kill();
    let value = vec![0; 1 << 20];
    for _ in 0..200 {
        assert!(tokio::task::unconstrained(queue.put(&value)).now_or_never().is_none());
    }
    site.server.restart().unwrap();
    soon(queue.put(&value)).await.unwrap();
    // 64 MiB hold 63 of them, with their overhead. The last waited for room.
    assert_eq!(queue.len().await.unwrap(), 63 + 1);
}

#[tokio::test]
async fn takes_go_on_while_writes_wait_for_a_replica() {
    let servers = pair().await;
    let builder = Client::builder().url(servers[0].url()).min_replicas(1).retry_timeout(HOUR);
    let (client, queue) = open(builder.transfer(false)).await;
    servers[1].signal("STOP");
    assert!(queue.delayed().offer(&s("unconfirmed"), HOUR).now_or_never().is_none());

    let mut dropped = Box::pin(queue.take());
    until(async || {
        assert!((&mut dropped).now_or_never().is_none());
        servers[0].count("blocked_clients") == 2
    })
    .await;
    // A second waiter has a task run the pop, which the first then never collects.
    assert_eq!(queue.poll().await.unwrap(), None);
    servers[0].exec("RPUSH q a");
    until(async || servers[0].get::<usize>("LLEN q") == 0 && client.health().await.connected).await;
    drop(dropped);
    until(async || servers[0].get::<usize>("LLEN q") == 1).await;
    assert_eq!(soon(queue.take()).await.unwrap(), "a");
}

#[tokio::test]
async fn a_timed_poll_does_not_take_a_stream_of_refusals_for_an_empty_list() {
    let site = Site::passive().await;
    let topic = site.client.sharded_queue("topic", 1, StringCodec).unwrap();
    site.exec("RPUSH topic-0 a");
    site.refuse_writes();
    for outcome in
        [topic.shards()[0].ready().poll_many(1, ms(100)).await, topic.poll_many(1, ms(100)).await]
    {
        assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Unavailable);
    }
}

#[tokio::test]
async fn writes_for_a_dead_master_hold_up_none_for_a_live_one() {
    let cluster = Cluster::behind_relays().await;
    let builder = Client::builder().url(cluster.url()).transfer(false).retry_timeout(HOUR);
    let (client, stuck) = open(builder.write_buffer(1000)).await;
    cluster.wires[cluster.owner("q")].data.partition(Direction::ToServer);
    assert!(stuck.put(&"x".repeat(1000)).now_or_never().is_none());
    soon(client.blocking_queue("b", StringCodec).unwrap().put(&s("a"))).await.unwrap();
}

#[tokio::test]
async fn a_distant_shard_gets_its_turns_beside_a_near_one_with_a_backlog() {
    let cluster = Cluster::behind_relays().await;
    let client = Client::builder().url(cluster.url()).transfer(false).connect().await.unwrap();
    let shards = ["q", "b"].map(|name| client.blocking_queue(name, StringCodec).unwrap());
    for shard in &shards {
        shard.put_many(vec![s(shard.name()); 500]).await.unwrap();
    }
    cluster.wires[cluster.owner("q")].data.set_latency(ms(400));
    let topic = redisson_queue::ShardedQueue::new(shards).unwrap();
    until(async || topic.take().await.unwrap() == "q").await;
    assert!(cluster.nodes[cluster.owner("b")].get::<usize>("LLEN b") > 0);
}
