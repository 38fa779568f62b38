//! What is under way when a program ends is finished, or reported.

use redisson_queue::codec::LongCodec;
use test_support::*;

/// Its takes keep no copy in Redis, so what they have popped has to be put back.
async fn at_most_once(adjust: impl FnOnce(ClientBuilder) -> ClientBuilder) -> Site {
    Site::with("", |builder| adjust(builder.at_most_once(true).transfer(false))).await
}

#[test]
fn a_program_that_ends_at_a_value_that_does_not_decode_loses_no_other() {
    let server = redisson_queue::testing::RedisServer::start().unwrap();
    server.exec("RPUSH q 1 bad 2 3");
    let poll_and_exit = || {
        single_threaded_runtime().block_on(async {
            let client = Client::connect(server.url()).await?;
            client.blocking_queue("q", LongCodec)?.poll_many(10, NOW).await
        })
    };
    assert_eq!(poll_and_exit().unwrap(), [1]);
    assert_eq!(server.get::<Vec<String>>("LRANGE q 0 -1"), ["bad", "2", "3"]);

    let error = poll_and_exit().unwrap_err();
    assert_eq!((error.kind(), error.may_have_applied()), (ErrorKind::Decode, true));
    assert_eq!(server.get::<Vec<String>>("LRANGE q 0 -1"), ["2", "3"]);
}

/// Has the queue pop `value` for a take that never collects it, and drops that take.
async fn drop_a_served_take(site: &Site, value: &str, before_the_drop: impl FnOnce()) {
    let (mut neglected, witness) = (Box::pin(site.queue.take()), s("witness"));
    assert!(futures::future::poll_immediate(&mut neglected).await.is_none());
    site.run("RPUSH q", (value, &witness));
    assert_eq!(soon(site.queue.take()).await.unwrap(), witness);
    before_the_drop();
}

#[test]
fn values_that_die_with_their_runtime_are_logged() {
    let (log, runtime) = (Log::capture(), single_threaded_runtime());
    let site = runtime.block_on(at_most_once(|builder| builder));
    runtime.block_on(async {
        drop_a_served_take(&site, "popped", || ()).await;
        futures::future::poll_immediate(site.queue.put(&s("unsent"))).await;
    });
    drop(runtime);
    let log = log.text();
    assert!(log.contains("size=6") && log.contains("may not be stored"), "{log}");
    assert!(!log.contains(&hex::encode("popped")), "{log}");
}

#[tokio::test]
async fn a_poll_that_is_dropped_while_it_puts_back_the_rest_loses_nothing() {
    let site = Site::passive().await;
    let numbers = site.open("q", LongCodec);
    for turns in 0..300 {
        site.exec("DEL q");
        site.exec("RPUSH q 1 2 bad 3");
        let taken = tokio::select! {
            biased;
            () = async { for _ in 0..turns { tokio::task::yield_now().await } } => Vec::new(),
            taken = numbers.poll_many(10, NOW) => taken.unwrap(),
        };
        let taken: Vec<_> = taken.iter().map(s).collect();
        let left = take_exactly(&site.queue, 4 - taken.len()).await;
        assert_eq!([taken, left].concat(), ["1", "2", "bad", "3"]);
    }
}

#[tokio::test]
async fn a_close_in_an_outage_keeps_its_timeout_and_reports_all_that_it_leaves() {
    let mut site = at_most_once(|builder| builder.retry_timeout(HOUR)).await;
    site.exec("RPUSH jobs a");
    let jobs = site.open("jobs", StringCodec);
    let delivery = jobs.receiver().receive().await.unwrap();
    let mut neglected = Box::pin(site.queue.take());
    assert!(futures::future::poll_immediate(&mut neglected).await.is_none());
    site.exec("RPUSH q popped witness");
    assert_eq!(soon(site.queue.take()).await.unwrap(), "witness");
    site.server.kill();
    until(async || !site.client.health().await.connected).await;

    let close = within(ms(300 + 250), site.client.close_timeout(ms(300)));
    let (put, ack, closed) =
        tokio::join!(biased; site.queue.put_many(numbered(3)), delivery.ack(), close);
    assert_eq!([put.unwrap_err().kind(), ack.unwrap_err().kind()], [ErrorKind::Closed; 2]);
    let left = closed.unwrap_err();
    assert_eq!((left.not_stored, left.in_doubt, left.unsettled, left.running_tasks), (3, 0, 1, 0));
    let [value] = &left.not_put_back[..] else { panic!("{left:?}") };
    assert_eq!((&*value.queue, &value.bytes[..], value.may_be_back), ("q", &b"popped"[..], false));
}

#[tokio::test]
async fn a_close_on_a_frozen_server_reports_what_it_cannot_know() {
    let site = at_most_once(|builder| builder.response_timeout(HOUR).min_replicas(0)).await;
    site.queue.put(&s("first")).await.unwrap();
    site.queue.take().await.unwrap();
    let queue = site.queue.clone();
    let take = tokio::spawn(async move { queue.take().await });
    until(async || site.count("blocked_clients") == 1).await;
    site.signal("STOP");

    let (value, close) = (s("a"), within(ms(300 + 250), site.client.close_timeout(ms(300))));
    let (put, closed) = tokio::join!(biased; site.queue.put(&value), close);
    assert!(put.unwrap_err().may_have_applied());
    assert_eq!(take.await.unwrap().unwrap_err().kind(), ErrorKind::Closed);
    let left = closed.unwrap_err();
    assert_eq!((left.in_doubt, left.unanswered_pops, left.running_tasks), (1, 1, 0), "{left}");
}

#[tokio::test]
async fn a_plain_close_in_an_outage_ends_with_the_retry_timeout_and_logs_what_failed() {
    let log = Log::capture();
    let mut site = Site::with("", |builder| builder.retry_timeout(ms(500))).await;
    site.server.kill();
    futures::future::poll_immediate(site.queue.put(&s("abandoned"))).await;
    within(ms(500), site.client.close()).await;
    assert!(log.text().contains("a write failed after its caller had left"), "{}", log.text());
}

#[tokio::test]
async fn a_put_back_that_fails_keeps_the_value_until_it_works() {
    let (log, site) = (Log::capture(), at_most_once(|builder| builder).await);
    let forbid = || site.exec("ACL SETUSER default -lpush");
    drop_a_served_take(&site, "kept", forbid).await;
    until(async || log.text().contains("cannot put popped values back yet")).await;
    site.exec("ACL SETUSER default +lpush");
    until(async || site.queue.to_vec().await.unwrap() == ["kept"]).await;
}

#[tokio::test]
async fn a_normal_close_logs_nothing() {
    let (log, site) = (Log::capture(), Site::passive().await);
    for offers in 0..10 {
        let (client, queue) = open(site.builder()).await;
        let delayed = queue.delayed();
        delayed.offer_many(vec![(s("a"), NOW); offers]).await.unwrap();
        client.close_timeout(PATIENCE).await.unwrap();
    }
    assert_eq!(log.text(), "");
}

#[tokio::test]
async fn a_poll_whose_reply_was_destroyed_never_says_that_nothing_happened() {
    let (log, site) = (Log::capture(), Site::passive().await);
    site.exec("RPUSH q a");
    let (relay, _client, queue) =
        site.relayed(|it| it.transfer(false).response_timeout(ms(1000)).at_most_once(true)).await;
    // The pop runs, and later attempts find no server.
    let mut gone = redisson_queue::testing::RedisServer::start().unwrap();
    gone.kill();
    relay.retarget(gone.port());
    relay.drop_replies_to("front", 1);
    assert!(soon(queue.poll()).await.unwrap_err().may_have_applied());
    assert!(log.text().contains("never got its reply"), "{}", log.text());
}

#[tokio::test]
async fn the_transfer_task_of_a_dropped_queue_gives_up_on_a_lasting_refusal() {
    let site = Site::with("", |builder| builder.retry_timeout(ms(100))).await;
    site.run("SET", (PENDING, "text"));
    let delayed = site.open("q", StringCodec).delayed();
    until(async || site.subscribers() == 1).await;
    let Site { client: _client, queue, server } = site;
    drop((queue, delayed));
    until(async || server.subscribers() == 0).await;
}

#[tokio::test]
async fn a_restore_that_fails_after_its_caller_has_left_is_reported() {
    let mut site = Site::passive().await;
    site.server.kill();
    until(async || !site.client.health().await.connected).await;
    futures::future::poll_immediate(site.queue.restore([s("only copy")])).await;
    let left = site.client.close_timeout(ms(50)).await.unwrap_err();
    assert_eq!(left.not_put_back[0].bytes, b"only copy");
}

#[tokio::test]
async fn a_close_in_an_outage_counts_the_values_that_stay_held() {
    let mut site = Site::with_ready(numbered(3)).await;
    let held = site.queue.poll_held(3, NOW).await.unwrap();
    site.server.kill();
    drop(held);
    let left = within(ms(300 + 250), site.client.close_timeout(ms(300))).await.unwrap_err();
    assert_eq!((left.unsettled, left.not_put_back.len()), (3, 0), "{left}");
}
