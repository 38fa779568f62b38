//! Objects on a live queue, with real Redisson at the other end.

use std::time::Duration;

use redisson_queue::Client;
use redisson_queue::codec::Codec;
use redisson_queue::testing::RedisServer;
use test_support::java::{JavaProcess, VERSIONS};
use tokio::task::block_in_place;

use crate::codecs::{WITH_KRYO, jackson, kryo, peer, sample_order, zoo};

/// Each side takes, and removes, an order of the other. `name` is that of Java's codec, and of the queue.
pub async fn exchange(
    java: &mut JavaProcess,
    url: &str,
    name: &str,
    codec: impl Codec<zoo::Order> + Clone,
) {
    let mut ask =
        |command, id| block_in_place(|| java.ask(&format!("{command} {name} {url} {name} {id}")));
    let client = Client::connect(url).await.unwrap();
    let ready = client.blocking_queue(name, codec.clone()).unwrap();
    let delayed = ready.delayed();

    ask("offer", 1);
    assert_eq!(ready.poll_timeout(Duration::from_secs(20)).await.unwrap(), Some(sample_order(1)));
    delayed.offer(&sample_order(2), Duration::from_millis(10)).await.unwrap();
    assert_eq!(ask("take", 0), hex::encode(codec.encode(&sample_order(2)).unwrap()));

    ask("offer-late", 3);
    delayed.offer(&sample_order(4), Duration::from_secs(3600)).await.unwrap();
    assert!(delayed.remove(&sample_order(3)).await.unwrap());
    assert_eq!([ask("remove", 4), ask("remove", 4), ask("remove", 3)], ["true", "false", "false"]);
    client.close().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn orders_cross_a_queue_both_ways_and_each_side_removes_the_others() {
    for version in VERSIONS {
        let server = RedisServer::start().unwrap();
        let mut java = peer::start(version);
        if WITH_KRYO.contains(&version) {
            exchange(&mut java, &server.url(), "Kryo5Codec", kryo()).await;
        }
        exchange(&mut java, &server.url(), "JsonJacksonCodec", jackson(version)).await;
    }
}
