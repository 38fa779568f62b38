//! One server that misbehaves. Recovery is unaided, and every value is accounted for.

use redisson_queue::IfPending;
use test_support::*;

pub const DURABLE: &str = "appendonly yes\nappendfsync no\nlua-time-limit 20";

pub fn impatient(url: String) -> ClientBuilder {
    Client::builder().url(url).response_timeout(ms(1000)).fallback_interval(ms(1000))
}

/// Runs a script that makes Redis answer BUSY, until some client has been told so.
pub async fn make_busy(server: &RedisServer) {
    let url = server.url();
    let script = std::thread::spawn(move || {
        let mut connection = connect(&url);
        redis::cmd("EVAL").arg("while true do end").arg(0).exec(&mut connection).unwrap_err();
    });
    let mut refusals = 0;
    until(async || {
        refusals += usize::from(server.try_query::<usize>("DBSIZE", None::<u8>).is_err());
        refusals > 10
    })
    .await;
    server.exec("SCRIPT KILL");
    script.join().unwrap();
}

#[tokio::test(flavor = "multi_thread")]
async fn flushed_scripts_busy_loading_kills_and_restarts_fail_and_double_no_offer() {
    let mut server = RedisServer::start_with(&format!("{DURABLE}\nenable-debug-command yes"))
        .or_else(|_| RedisServer::start_with(DURABLE))
        .unwrap();
    let load = Load::start(Client::builder().url(server.url())).await;
    for _ in 0..2 {
        server.exec("SCRIPT FLUSH");
        load.until_flowing().await;
        make_busy(&server).await;
        load.until_flowing().await;
        server.exec("CLIENT KILL TYPE normal");
        load.until_flowing().await;
        // A reload that is slow enough for Redis to answer LOADING meanwhile.
        server.exec("DEBUG POPULATE 400 filler 50000");
        server.exec("CONFIG SET key-load-delay 1000");
        server.exec("CONFIG SET rdbcompression no");
        server.exec("DEBUG RELOAD");
        assert!(server.info("errorstat_LOADING").starts_with("count="));
        load.until_flowing().await;
        server.restart().unwrap();
        load.until_flowing().await;
    }
    assert_eq!(load.finish().await.doubled, 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn silently_discarded_flows_are_replaced_and_a_worker_loses_nothing() {
    let server = RedisServer::start().unwrap();
    let relay = Relay::to(server.port()).await;
    let load = Load::start(impatient(relay.url())).await;
    for _ in 0..2 {
        relay.silence_open_flows();
        load.until_flowing().await;
    }
    assert_eq!(load.finish().await.doubled, 0);
}

#[tokio::test]
async fn a_parked_take_and_the_subscriber_notice_silence_and_reconnect() {
    let site = Site::passive().await;
    let relay = Relay::to(site.server.port()).await;
    let (client, queue) = open(impatient(relay.url())).await;
    let take = tokio::spawn(async move { queue.take().await });
    until(async || site.count("blocked_clients") == 1 && client.health().await.subscribed).await;
    site.exec("CONFIG RESETSTAT");
    relay.silence_open_flows();

    until(async || site.calls("subscribe") > 0 && site.calls("blmove") > 1).await;
    site.queue.delayed().offer(&s("a"), ms(10)).await.unwrap();
    assert_eq!(soon(take).await.unwrap().unwrap(), "a");
    until(async || client.health().await.connected && client.health().await.subscribed).await;
}

#[tokio::test]
async fn a_frozen_server_is_sent_one_pop_and_its_late_reply_is_not_lost() {
    let site = Site::with("", |builder| {
        builder
            .response_timeout(ms(500))
            .connect_timeout(ms(500))
            .transfer(false)
            .at_most_once(true)
    })
    .await;
    site.queue.put_many(numbered(9)).await.unwrap();
    assert_eq!(site.queue.poll().await.unwrap().unwrap(), "0");
    site.exec("CONFIG RESETSTAT");
    site.signal("STOP");
    for _ in 0..3 {
        assert_eq!(soon(site.queue.poll()).await.unwrap_err().kind(), ErrorKind::Unavailable);
    }
    assert!(!site.client.health().await.connected);
    site.signal("CONT");
    until(async || site.calls("lpush") > 0).await;
    // Each pop reads the pause.
    assert_eq!(site.calls("hmget"), 1);
    assert_eq!(take_exactly(&site.queue, 8).await, numbered(9)[1..]);
}

#[tokio::test]
async fn a_claim_that_a_frozen_server_answers_too_late_costs_no_attempt() {
    let site = Site::with("", |builder| builder.response_timeout(ms(500)).transfer(false)).await;
    let receiver = site.queue.receiver().lease(HOUR);
    assert!(receiver.receive_many(1, NOW).await.unwrap().is_empty());
    site.queue.put(&s("a")).await.unwrap();
    site.signal("STOP");
    receiver.receive_many(1, NOW).await.unwrap_err();
    site.signal("CONT");
    assert_eq!(soon(receiver.receive()).await.unwrap().attempt(), 1);
}

#[tokio::test]
async fn calls_that_queue_up_in_an_outage_share_one_retry_timeout() {
    let mut site = Site::with("", |builder| builder.retry_timeout(ms(1000)).transfer(false)).await;
    site.server.kill();
    until(async || !site.client.health().await.connected).await;
    // Offers and puts cannot share a batch, so these would take 1,000 timeouts.
    let (delayed, value) = (site.queue.delayed(), s("a"));
    let calls =
        (0..500).map(async |_| tokio::join!(delayed.offer(&value, NOW), site.queue.put(&value)));
    for (offer, put) in soon(futures::future::join_all(calls)).await {
        assert!(!offer.unwrap_err().may_have_applied() && !put.unwrap_err().may_have_applied());
    }
}

#[tokio::test]
async fn a_write_of_many_that_fails_halfway_says_how_far_it_got() {
    let site = Site::passive().await;
    let (relay, _, queue) = site.relayed(|it| it.transfer(false).retry_timeout(NOW)).await;
    relay.drop_replies_to("marked", 1);
    let values = (0..2500).map(|number| if number / 1000 == 1 { s("marked") } else { s(number) });
    let error = queue.put_many(values).await.unwrap_err();
    assert_eq!((error.stored(), error.in_doubt()), (1000, 1000));
    assert_eq!(site.queue.len().await.unwrap(), 2000);
}

#[test]
fn a_client_whose_runtime_has_ended_fails_and_does_not_hang() {
    let runtime = || tokio::runtime::Runtime::new().unwrap();
    let site = runtime().block_on(Site::start());
    let (put, take) = runtime()
        .block_on(async { tokio::join!(site.queue.put_many([s("a")]), site.queue.take()) });
    assert_eq!([put.unwrap_err().kind(), take.unwrap_err().kind()], [ErrorKind::Closed; 2]);
}

#[tokio::test]
async fn while_redis_is_down_calls_fail_cleanly_and_a_take_waits() {
    let mut site =
        Site::with("", |builder| builder.retry_timeout(ms(100)).response_timeout(ms(1000))).await;
    let queue = site.queue.clone();
    let take = tokio::spawn(async move { queue.take().await });
    until(async || site.count("blocked_clients") == 1).await;
    site.server.kill();
    until(async || !site.client.health().await.connected).await;

    let error = site.queue.delayed().offer(&s("a"), NOW).await.unwrap_err();
    assert_eq!((error.kind(), error.may_have_applied()), (ErrorKind::Unavailable, false));
    assert_eq!(
        soon(site.queue.poll_timeout(ms(10))).await.unwrap_err().kind(),
        ErrorKind::Unavailable
    );
    site.server.restart().unwrap();
    site.queue.delayed().offer(&s("b"), NOW).await.unwrap();
    assert_eq!(soon(take).await.unwrap().unwrap(), "b");
}

#[tokio::test]
async fn a_user_without_channels_offers_once_and_is_served_by_the_timer() {
    let site = Site::passive().await;
    site.exec("ACL SETUSER deaf on >pw ~* resetchannels +@all");
    let builder = Client::builder().url(site.url()).username("deaf").password("pw");
    let ((client, consumer), (_, producer)) =
        (open(builder.clone()).await, open(builder.transfer(false)).await);
    let offer = async {
        until(async || client.health().await.last_transfer.is_some()).await;
        producer.delayed().offer_many([(s("a"), ms(10)), (s("b"), ms(300))]).await.unwrap();
    };
    assert_eq!(tokio::join!(take_exactly(&consumer, 2), offer).0, ["a", "b"]);
    assert!(!client.health().await.subscribed);
    until(async || site.lasting_keys().is_empty()).await;
}

#[tokio::test]
async fn a_user_who_lacks_one_command_loses_and_doubles_nothing() {
    let site = Site::passive().await;
    for command in ["rpush", "zremrangebyrank", "ltrim", "hset", "zadd"] {
        site.exec("FLUSHALL");
        site.exec(&format!("ACL SETUSER lacking on >pw ~* allchannels +@all -{command}"));
        let (_, lacking) =
            open(site.builder().transfer(false).username("lacking").password("pw")).await;
        site.queue.delayed().offer(&s("a"), NOW).await.unwrap();
        let outcome = async {
            lacking
                .delayed()
                .transfer_due()
                .await
                .and(lacking.receiver().receive_many(1, NOW).await)
        };
        assert_eq!(outcome.await.unwrap_err().kind(), ErrorKind::Denied, "{command}");

        site.queue.delayed().transfer_due().await.unwrap();
        site.client.inspector().release("q").await.unwrap();
        assert_eq!(site.queue.to_vec().await.unwrap(), ["a"], "{command}");
    }
}

#[tokio::test]
async fn a_full_redis_refuses_offers_cleanly_and_can_still_be_drained() {
    let site = Site::passive().await;
    let delayed = site.queue.delayed();
    offer_numbered(&delayed, 3000, NOW).await;
    let ticket = delayed.offer(&s("cancelled"), HOUR).await.unwrap();
    let before = site.dump();
    site.exec("CONFIG SET maxmemory 1");

    let refusals = [
        delayed.offer(&s("x"), NOW).await.map(drop),
        delayed.offer_keyed("k", &s("x"), NOW, IfPending::Keep).await.map(drop),
        site.queue.put(&s("x")).await,
    ];
    for error in refusals.map(Result::unwrap_err) {
        assert_eq!((error.kind(), error.may_have_applied()), (ErrorKind::OutOfMemory, false));
    }
    assert!(site.dump() == before);

    assert!(delayed.cancel(&ticket).await.unwrap());
    assert_eq!(soon(site.queue.poll_timeout(ms(10))).await.unwrap(), None);
    let receiver = site.queue.receiver();
    let (first, moved) = tokio::join!(soon(receiver.receive()), delayed.transfer_due());
    assert_eq!(moved.unwrap(), 3000);
    first.unwrap().retry(NOW, "again").await.unwrap();
    let mut taken = take_exactly(&site.queue, 1500).await;
    site.queue.restore(taken.split_off(1000)).await.unwrap();
    while taken.len() < 3000 {
        for delivery in receiver.receive_many(500, PATIENCE).await.unwrap() {
            taken.push(delivery.value().clone());
            delivery.ack().await.unwrap();
        }
    }
    assert_each_once(&taken, &numbered(3000));
    until(async || site.lasting_keys().is_empty()).await;
}

#[tokio::test]
async fn twin_queues_that_share_their_keys_do_not_share_a_receipt() {
    let site = Site::passive().await;
    let twin = site.open("{q}", StringCodec);
    site.queue.put(&s("a")).await.unwrap();
    twin.put(&s("b")).await.unwrap();
    assert_eq!(site.get::<Vec<String>>("KEYS *receipt*").len(), 2);
}

#[tokio::test]
async fn health_reports_transfers_and_clock_skew() {
    let server = RedisServer::start().unwrap();
    let relay = Relay::to(server.port()).await;
    let (client, queue) = open(Client::builder().url(relay.url())).await;
    let health = client.health().await;
    assert_eq!(
        (health.connected, health.last_transfer, health.clock_skew_millis),
        (true, None, Some(0))
    );

    relay.shift_clock(-100);
    assert!((99_000..=100_000).contains(&client.health().await.clock_skew_millis.unwrap()));
    let findings = client.inspector().diagnose(&["q"]).await.unwrap();
    assert!(findings.iter().any(|finding| finding.summary.contains("ahead of")), "{findings:?}");
    let _delayed = queue.delayed();
    until(async || client.health().await.last_transfer.is_some()).await;
}
