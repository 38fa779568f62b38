//! A take loses nothing that it has not returned.

use std::sync::{Arc, Mutex};

use test_support::*;

use super::server::impatient;

#[tokio::test]
async fn a_value_that_is_popped_into_a_silent_link_arrives_once() {
    let site = Site::passive().await;
    let relay = Relay::to(site.server.port()).await;
    let (client, queue) = open(impatient(relay.url())).await;
    let take = tokio::spawn(async move { take_exactly(&queue, 3).await });
    until(async || site.count("blocked_clients") == 1).await;

    relay.silence_open_flows();
    site.queue.put_many(numbered(3)).await.unwrap();
    assert_eq!(take.await.unwrap(), numbered(3));
    client.close().await;
    assert_eq!(site.lasting_keys(), [""; 0]);
}

#[tokio::test]
async fn a_batch_whose_reply_is_dropped_arrives_once_and_in_order() {
    let site = Site::with_ready(numbered(2000)).await;
    let relay = Relay::to(site.server.port()).await;
    let (client, queue) = open(impatient(relay.url())).await;

    relay.drop_replies_to("front", 1);
    assert_eq!(take_exactly(&queue, 2000).await, numbered(2000));
    assert_eq!(relay.replies_left_to_drop(), 0);
    client.close().await;
    assert_eq!(site.lasting_keys(), [""; 0]);
}

#[tokio::test]
async fn busy_consumers_that_end_without_close_lose_and_double_nothing() {
    let site = Site::with_ready(numbered(20_000)).await;
    let taken = Arc::new(Mutex::new(Vec::new()));
    for run in 0..20 {
        let (url, taken) = (site.url(), Arc::clone(&taken));
        let main = async move {
            let (_client, queue) = open(Client::builder().url(url)).await;
            let consume = async {
                loop {
                    let value = queue.take().await.unwrap();
                    taken.lock().unwrap().push(value);
                }
            };
            let _: Result<(), _> = tokio::time::timeout(ms(10 + run), consume).await;
        };
        let mut runtime = match run % 2 {
            0 => tokio::runtime::Builder::new_multi_thread(),
            _ => tokio::runtime::Builder::new_current_thread(),
        };
        std::thread::spawn(move || runtime.enable_all().build().unwrap().block_on(main))
            .join()
            .unwrap();
    }

    let mut all = taken.lock().unwrap().clone();
    assert!(!all.is_empty());
    // A list whose closing did not get out in time comes back with its lease.
    let (_client, queue) = open(Client::builder().url(site.url())).await;
    let _transfer = queue.delayed();
    all.extend(take_exactly(&queue, 20_000 - all.len()).await);
    assert_each_once(&all, &numbered(20_000));
    assert_eq!(site.stats().await.ready, 0);
}

#[test]
fn takes_that_share_a_pop_double_nothing_when_the_program_ends_at_once() {
    let server = redisson_queue::testing::RedisServer::start().unwrap();
    server.run("RPUSH q", numbered(4));
    let runtime = single_threaded_runtime();
    let taken = runtime.block_on(async {
        let (_client, queue) = open(Client::builder().url(server.url())).await;
        futures::future::try_join_all([(); 3].map(|()| queue.take())).await.unwrap()
    });
    drop(runtime);
    tokio::runtime::Runtime::new()
        .unwrap()
        .block_on(until(async || server.lasting_keys() == ["q"]));
    assert_each_once(&[taken, server.get("LRANGE q 0 -1")].concat(), &numbered(4));
}
