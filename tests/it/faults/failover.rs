//! The master changes under load.

use std::cell::Cell;
use std::time::Instant;

use test_support::deployments::{follow, joined, pair, until_in_sync};
use test_support::*;

/// No timeout or timer can come to the rescue, so a recovery shows that the change was noticed.
pub fn untimed(url: String) -> ClientBuilder {
    Client::builder().url(url).response_timeout(HOUR).connect_timeout(HOUR).fallback_interval(HOUR)
}

/// Keeps the master under a fault until the load flows through another, and says how long that took
/// after the promotion.
pub async fn fail_over(
    sentinel: &Sentinel,
    load: &Load,
    strike: impl FnOnce(),
    lift: impl FnOnce(),
) -> std::time::Duration {
    let old = sentinel.master();
    strike();
    until(async || sentinel.master() != old).await;
    let promoted = Instant::now();
    load.until_flowing().await;
    let recovery = promoted.elapsed();

    lift();
    // The Sentinel would do this too, but only some seconds later.
    sentinel.servers[old].run("REPLICAOF 127.0.0.1", sentinel.port(sentinel.master()));
    until_in_sync(&sentinel.servers[old], &sentinel.servers[sentinel.master()]).await;
    sentinel.until_ready_to_fail_over().await;
    recovery
}

#[tokio::test(flavor = "multi_thread")]
async fn a_frozen_master_is_left_again_and_again_with_tasks_and_sockets_flat() {
    let sentinel = Sentinel::start().await;
    let load = Load::start(untimed(sentinel.url()).min_replicas(1)).await;
    // A failover can undo a claim, so values that stay pending show whether offers double.
    let waiting = load.clients[0].blocking_queue("waiting", StringCodec).unwrap().delayed();
    let mut offered = vec![s(0)];
    waiting.offer(&offered[0], HOUR).await.unwrap();
    let (tasks, done) = (alive_tasks(), Cell::new(false));
    let faults = async {
        for _ in 0..3 {
            let master = &sentinel.servers[sentinel.master()];
            fail_over(&sentinel, &load, || master.signal("STOP"), || master.signal("CONT")).await;
        }
        done.set(true);
    };
    let offers = async {
        while !done.get() {
            let value = s(offered.len());
            waiting.offer(&value, HOUR).await.unwrap();
            offered.push(value);
            tokio::time::sleep(ms(1)).await;
        }
    };
    tokio::join!(faults, offers);
    assert_each_once(&waiting.to_vec().await.unwrap(), &offered);
    until(async || alive_tasks() <= tasks + 4).await;
    until(async || {
        sentinel.servers.iter().map(|server| server.count("connected_clients")).sum::<usize>() <= 20
    })
    .await;
    load.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_parked_take_follows_a_sentinel_failover() {
    let sentinel = Sentinel::start().await;
    let (client, queue) = open(untimed(sentinel.url()).min_replicas(2)).await;
    let delayed = queue.delayed();
    let ticket = delayed.offer(&s("replicated"), HOUR).await.unwrap();
    let take = tokio::spawn(async move { queue.take().await });
    until(async || sentinel.servers[0].count("blocked_clients") == 1).await;

    sentinel.servers[0].signal("STOP");
    until(async || sentinel.master() != 0).await;
    until(async || {
        sentinel.servers[sentinel.master()].subscribers() == 1 && client.health().await.subscribed
    })
    .await;
    delayed.reschedule(&ticket, ms(10)).await.unwrap().unwrap();
    assert_eq!(soon(take).await.unwrap().unwrap(), "replicated");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_slot_migrates_under_load_and_under_a_parked_take() {
    let cluster = Cluster::start().await;
    let (_client, queue) = open(untimed(cluster.url())).await;
    let delayed = queue.delayed();
    let ticket = delayed.offer(&s("moved along"), HOUR).await.unwrap();
    let take = tokio::spawn(async move { queue.take().await });
    until(async || cluster.nodes[2].count("blocked_clients") == 1).await;
    cluster.migrate("q", 0);
    delayed.reschedule(&ticket, ms(10)).await.unwrap().unwrap();
    assert_eq!(soon(take).await.unwrap().unwrap(), "moved along");

    let load = Load::start(untimed(cluster.url())).await;
    for node in [1, 2, 0] {
        cluster.migrate("q", node);
        load.until_flowing().await;
    }
    assert_eq!(load.finish().await.doubled, 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_owner_of_the_slot_dies_and_nothing_replicated_is_lost() {
    let mut cluster = Cluster::start().await;
    let replica = cluster.add_replica(2).await;
    // The only address that the client is given is the one that dies.
    let (_client, queue) = open(untimed(cluster.nodes[2].url()).min_replicas(1)).await;
    let delayed = queue.delayed();
    let values = numbered(500);
    let tickets = delayed.offer_many(values.iter().map(|value| (value, HOUR))).await.unwrap();
    let take = tokio::spawn(async move { take_exactly(&queue, 500).await });
    until(async || cluster.nodes[2].count("blocked_clients") == 1).await;

    cluster.nodes[2].kill();
    until(async || cluster.nodes[replica].info("role") == "master").await;
    for ticket in &tickets {
        delayed.reschedule(ticket, ms(5)).await.unwrap().unwrap();
    }
    assert_each_once(&take.await.unwrap(), &values);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_demoted_server_is_left_whether_one_address_or_several_were_given() {
    let servers = pair().await;
    let relay = Relay::to(servers[0].port()).await;
    for (old, url) in [relay.url(), format!("redis://{}", joined(&servers))].into_iter().enumerate()
    {
        let load = Load::start(untimed(url).min_replicas(1)).await;
        servers[1 - old].exec("REPLICAOF NO ONE");
        relay.retarget(servers[1 - old].port());
        follow(&servers[old], &servers[1 - old]).await;
        load.until_flowing().await;
        load.finish().await;
    }
}

#[tokio::test]
async fn an_offer_that_too_few_replicas_confirm_says_so() {
    let servers = pair().await;
    let (_client, queue) =
        open(Client::builder().url(servers[0].url()).min_replicas(1).retry_timeout(ms(1500))).await;
    queue.delayed().offer(&s("a"), HOUR).await.unwrap();
    assert_eq!(servers[1].query::<usize>("ZCARD", PENDING), 1);

    servers[1].signal("STOP");
    let error = queue.delayed().offer(&s("b"), HOUR).await.unwrap_err();
    assert_eq!(
        (error.kind(), error.may_have_applied(), error.tickets().len()),
        (ErrorKind::NotReplicated, true, 1)
    );
    assert_eq!(queue.delayed().len().await.unwrap(), 2);
}
