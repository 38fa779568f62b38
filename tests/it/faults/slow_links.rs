//! A link that is slow, or open in one direction only, loses nothing.
//!
//! Values and timeouts are scaled down together: each transfer outlasts the response timeout.

use test_support::*;

const MBIT: u64 = 1_000_000;

fn padded(count: usize, size: usize) -> Vec<String> {
    (0..count).map(|number| format!("{number}:{}", "x".repeat(size))).collect()
}

fn scaled_down(builder: ClientBuilder) -> ClientBuilder {
    builder.transfer(false).response_timeout(ms(700)).fallback_interval(ms(1000))
}

async fn all_arrive(values: Vec<String>, bandwidth: u64) {
    let site = Site::with_ready(&values).await;
    let (relay, _client, queue) = site.relayed(scaled_down).await;
    relay.set_bandwidth(bandwidth);

    let mut taken = vec![soon(queue.take()).await.unwrap()];
    taken.extend(take_exactly(&queue, values.len() - 1).await);
    assert!(taken == values, "a second pop overtook the first");
    assert_eq!(site.calls("lpush"), 0, "a reply that was arriving was given up");
}

#[tokio::test]
async fn large_values_all_arrive_over_a_slow_link() {
    all_arrive(padded(4, 2 << 20), 10 * MBIT).await;
}

#[tokio::test]
async fn many_small_values_all_arrive_over_a_slow_link() {
    all_arrive(padded(2000, 1000), 3 * MBIT).await;
}

#[tokio::test]
async fn a_worker_handles_each_large_value_once_over_a_slow_link() {
    let values = padded(3, 2 << 20);
    let site = Site::with_ready(&values).await;
    let (relay, _client, queue) = site.relayed(scaled_down).await;
    relay.set_bandwidth(10 * MBIT);

    let (handler, handled) = recording(|job| job.value);
    // Each value also takes longer than its lease to arrive.
    let worker = queue.worker().max_attempts(1).lease(ms(1500));
    worker.run_until(until(async || site.lasting_keys().is_empty()), handler).await.unwrap();
    assert!(*handled.lock().unwrap() == values);
}

#[tokio::test]
async fn a_large_offer_outlasts_every_timeout_while_its_bytes_flow() {
    let (site, value) = (Site::passive().await, "x".repeat(1_500_000));
    let (relay, _client, queue) =
        site.relayed(|it| scaled_down(it).response_timeout(ms(2500)).retry_timeout(ms(3000))).await;
    queue.delayed().offer(&s("loads the script"), HOUR).await.unwrap();
    relay.set_bandwidth(2 * MBIT);
    soon(queue.delayed().offer(&value, HOUR)).await.unwrap();
    assert_eq!(site.queue.delayed().len().await.unwrap(), 2);
}

#[tokio::test]
async fn a_poll_keeps_its_timeout_while_a_reply_arrives_and_a_later_one_gets_the_value() {
    let (site, values) = (Site::passive().await, padded(1, 5 << 20));
    site.queue.put_many(&values).await.unwrap();
    let (relay, _client, queue) = site.relayed(scaled_down).await;
    relay.set_bandwidth(10 * MBIT);
    until(async || {
        let polled = within(ms(800), queue.poll_timeout(ms(300))).await.unwrap();
        polled.inspect(|value| assert!(*value == values[0])).is_some()
    })
    .await;
}

#[tokio::test]
async fn a_reply_that_is_still_arriving_survives_the_move_of_its_slot() {
    let (cluster, values) = (Cluster::behind_relays().await, padded(1, 2 << 20));
    let (_client, queue) = open(Client::builder().url(cluster.url()).transfer(false)).await;
    queue.put_many(&values).await.unwrap();
    cluster.wires[2].data.set_bandwidth(8 * MBIT);
    let take = tokio::spawn(async move { queue.take().await });
    until(async || cluster.nodes[2].get::<usize>("LLEN q") == 0).await;
    cluster.migrate("q", 0);
    assert!(soon(take).await.unwrap().unwrap() == values[0]);
}

#[tokio::test]
async fn a_one_way_partition_that_heals_loses_and_doubles_nothing() {
    for direction in [Direction::ToServer, Direction::ToClient] {
        let site = Site::with_ready(numbered(3)).await;
        let (relay, client, queue) =
            site.relayed(|it| scaled_down(it).connect_timeout(ms(700))).await;
        assert_eq!(queue.poll().await.unwrap().unwrap(), "0");

        relay.partition(direction);
        let (value, other) = (s("put"), client.blocking_queue("other", StringCodec).unwrap());
        let poll_then_heal = async {
            assert_eq!(soon(queue.poll()).await.unwrap_err().kind(), ErrorKind::Unavailable);
            relay.heal();
        };
        tokio::join!(other.put(&value), poll_then_heal).0.unwrap();
        assert_each_once(&take_exactly(&queue, 2).await, &[s(1), s(2)]);
        assert_eq!(other.to_vec().await.unwrap(), ["put"]);
    }
}
