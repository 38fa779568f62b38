//! Several queues as one.

use redisson_queue::ShardedQueue;
use test_support::*;

#[tokio::test]
async fn shards_spread_over_a_cluster_and_java_picks_the_same_one_for_a_key() {
    let cluster = Cluster::start().await;
    let mut java = Peer::start(&cluster.java_url()).await;
    let client =
        Client::builder().url(cluster.url()).fallback_interval(HOUR).connect().await.unwrap();
    let topic = client.sharded_queue("topic", 5, StringCodec).unwrap();
    for key in ["a", "order-123456789", "订单😀", "polygenelubricants", "zzzzzzzzzz"] {
        let shard = java.call_on(key, "shard 5").await;
        assert_eq!(topic.shard_for(key).ready().name(), format!("topic-{shard}"));
        java.call_on(&format!("topic-{shard}"), &format!("offer {key} 20")).await;
        assert_eq!(soon(topic.take()).await.unwrap(), key);
    }

    let mut tickets = Vec::new();
    for value in numbered(10) {
        tickets.push(topic.offer(&value, HOUR).await.unwrap());
    }
    for shard in topic.shards() {
        assert_eq!(shard.len().await.unwrap(), 2);
    }
    assert!(cluster.nodes.iter().all(|node| !node.lasting_keys().is_empty()));
    assert!(topic.cancel(&tickets[3]).await.unwrap() && !topic.cancel(&tickets[3]).await.unwrap());
    assert!(topic.remove(&s(4)).await.unwrap());
    assert_eq!((topic.pending_len().await.unwrap(), topic.ready_len().await.unwrap()), (8, 0));
}

#[tokio::test]
async fn takes_and_workers_serve_busy_shards_in_turn() {
    let site = Site::start().await;
    let shards = ["a", "idle", "also-idle", "b"].map(|name| site.open(name, StringCodec));
    let topic = ShardedQueue::new(shards.clone()).unwrap();
    for busy in [&shards[0], &shards[3]] {
        busy.put_many(vec![s(busy.name()); 30]).await.unwrap();
    }
    let mut taken = Vec::new();
    for _ in 0..20 {
        taken.push(topic.take().await.unwrap());
    }
    assert!(taken.windows(2).all(|pair| pair[0] != pair[1]), "{taken:?}");

    let (handler, handled) = recording(|job| job.value);
    let finish = async {
        until(async || handled.lock().unwrap().len() == 40 && site.count("blocked_clients") == 4)
            .await;
        topic.shards()[1].offer(&s("late"), ms(10)).await.unwrap();
        until(async || handled.lock().unwrap().len() == 41).await;
    };
    topic.worker().concurrency(1).run_until(finish, handler).await.unwrap();
    assert!(handled.lock().unwrap().windows(2).all(|pair| pair[0] != pair[1]));
    until(async || site.lasting_keys().is_empty()).await;
    assert!(ShardedQueue::new([shards[0].clone(), shards[0].clone()]).is_err());
}

#[tokio::test]
async fn one_broken_shard_does_not_stop_the_others() {
    let site = Site::passive().await;
    let receiver = site.client.sharded_queue("topic", 2, StringCodec).unwrap().receiver();
    site.exec("SET topic-0 text");
    site.exec("RPUSH topic-1 a b");
    for value in ["a", "b"] {
        assert_eq!(receiver.receive_many(1, NOW).await.unwrap()[0].value(), value);
    }
    assert!(receiver.receive_many(1, NOW).await.is_err());
}

#[tokio::test]
async fn takes_from_many_shards_reuse_their_sockets_and_then_let_them_go() {
    let site = Site::start().await;
    let topic = site.client.sharded_queue("topic", 30, StringCodec).unwrap();
    let mut redis = connect(&site.url());
    let mut dialled = || count_on(&mut redis, "total_connections_received");
    let before = dialled();
    for _ in 0..10 {
        assert!(topic.poll_many(1, ms(30)).await.unwrap().is_empty());
    }
    assert!(dialled() - before < 100);
    until(async || site.count("connected_clients") <= 12).await;
}
