//! Workers and receivers where Redis is slow, cut off or misconfigured, or the codec is wrong.

use std::time::Instant;

use redisson_queue::ShardedQueue;
use redisson_queue::worker::{Failure, Job};
use test_support::*;
use tokio::sync::mpsc;

const JOBS: &str = "redisson_delay_queue_rs1:jobs:{q}";

/// Closes when its handler is dropped.
type Life = mpsc::Receiver<()>;
type Handling = futures::future::BoxFuture<'static, Result<(), Failure>>;

/// A handler that never ends, and the life of each call of it.
fn endless() -> (impl Fn(Job<String>) -> Handling, mpsc::UnboundedReceiver<Life>) {
    let (started, starts) = mpsc::unbounded_channel();
    let handler = move |_| {
        let (alive, life) = mpsc::channel(1);
        started.send(life).unwrap();
        futures::FutureExt::boxed(async move {
            let _alive = alive;
            std::future::pending().await
        })
    };
    (handler, starts)
}

#[tokio::test]
async fn a_claim_whose_reply_is_lost_says_that_it_may_have_applied() {
    let site = Site::passive().await;
    site.exec("RPUSH q a");
    let (relay, _client, queue) = site.relayed(|it| it.transfer(false)).await;
    relay.drop_replies_to("rs1:jobs", 1);
    let error = queue.receiver().receive_many(1, NOW).await.unwrap_err();
    assert_eq!(site.stats().await.in_flight, 1);
    assert!(error.may_have_applied(), "{error:?}");
}

#[tokio::test]
async fn a_settlement_whose_reply_is_lost_says_whether_it_worked_even_on_a_full_redis() {
    let site = Site::with_ready(numbered(5)).await;
    let (relay, _client, queue) = site.relayed(|it| it.transfer(false)).await;
    let mut held = queue.receiver().lease(HOUR).receive_many(5, NOW).await.unwrap();
    site.exec("CONFIG SET maxmemory 1");
    for verdict in ["ack", "retry", "bury", "release"] {
        relay.drop_replies_to("rs1:jobs", 1);
        let delivery = held.pop().unwrap();
        let outcome = match verdict {
            "ack" => delivery.ack().await,
            "retry" => delivery.retry(HOUR, "later").await,
            "bury" => delivery.bury("never").await,
            _ => delivery.release().await,
        };
        assert!(outcome.is_ok() && relay.replies_left_to_drop() == 0, "{verdict}: {outcome:?}");
    }
    let after = site.stats().await;
    assert_eq!((after.ready, after.in_flight, after.dead), (1, 2, 1));

    site.client.inspector().force_release("q").await.unwrap();
    relay.drop_replies_to("rs1:jobs", 1);
    let error = held.pop().unwrap().ack().await.unwrap_err();
    assert_eq!((error.kind(), error.may_have_applied()), (ErrorKind::LeaseLost, false));
    assert!(site.lasting_keys().iter().all(|key| !key.contains("receipt")));
}

#[tokio::test]
async fn short_lived_receivers_do_not_leave_a_receipt_each() {
    let site = Site::with_ready(numbered(300)).await;
    for _ in 0..300 {
        site.queue.receiver().receive().await.unwrap().ack().await.unwrap();
    }
    assert!(site.get::<usize>("DBSIZE") < 100);
}

#[tokio::test]
async fn many_shards_on_a_slow_link_are_asked_at_once() {
    let site = Site::passive().await;
    let (relay, client, _) = site.relayed(|it| it.transfer(false)).await;
    let topic = client.sharded_queue("topic", 64, StringCodec).unwrap();
    let receiver = topic.receiver();
    assert!(receiver.receive_many(1, NOW).await.unwrap().is_empty());
    relay.set_latency(ms(100));

    // One shard after another would take at least 6.4 s.
    let started = Instant::now();
    assert!(receiver.receive_many(1, NOW).await.unwrap().is_empty());
    assert!(started.elapsed() < ms(3000), "{:?}", started.elapsed());

    (0..64).for_each(|shard| site.exec(&format!("RPUSH topic-{shard} a")));
    let (handler, handled) = recording(drop);
    let all_handled = async {
        let started = Instant::now();
        until(async || handled.lock().unwrap().len() == 64).await;
        assert!(started.elapsed() < ms(4000), "{:?}", started.elapsed());
    };
    topic.worker().concurrency(32).run_until(all_handled, handler).await.unwrap();
}

#[tokio::test]
async fn a_worker_on_many_busy_shards_claims_no_more_than_its_concurrency() {
    let site = Site::passive().await;
    (0..20).for_each(|shard| site.run(&format!("RPUSH topic-{shard}"), numbered(10)));
    let topic = site.client.sharded_queue("topic", 20, StringCodec).unwrap();
    let (handler, mut starts) = endless();
    let all_busy = async {
        for _ in 0..5 {
            soon(starts.recv()).await;
        }
        assert_eq!(topic.ready_len().await.unwrap(), 195);
        assert_eq!(site.calls("lpush"), 0, "nothing was claimed only to be given back");
    };
    topic.worker().concurrency(5).shutdown_timeout(NOW).run_until(all_busy, handler).await.unwrap();
}

/// Two shards on different masters, neither of which is failed over.
async fn two_masters() -> (Cluster, [Queue; 2]) {
    let cluster = Cluster::start().await;
    let builder = Client::builder().url(cluster.url()).transfer(false).response_timeout(ms(20_000));
    let client = builder.connect().await.unwrap();
    for node in &cluster.nodes {
        node.exec("CONFIG SET cluster-node-timeout 600000");
    }
    assert_ne!(cluster.owner("a"), cluster.owner("b"));
    (cluster, ["a", "b"].map(|name| client.blocking_queue(name, StringCodec).unwrap()))
}

#[tokio::test]
async fn an_ack_that_waits_for_a_frozen_master_holds_up_no_other_shard() {
    let (cluster, shards) = two_masters().await;
    let frozen = cluster.nodes[cluster.owner("a")].id();
    shards[0].put(&s("freeze")).await.unwrap();
    let (handled, mut values) = mpsc::unbounded_channel();
    let handler = move |job: Job<String>| {
        if job.value == "freeze" {
            signal(frozen, "STOP");
        }
        std::future::ready(handled.send(job.value).map_err(Failure::from))
    };
    let watch = async {
        assert_eq!(soon(values.recv()).await.unwrap(), "freeze");
        shards[1].put(&s("other")).await.unwrap();
        assert_eq!(tokio::time::timeout(ms(10_000), values.recv()).await, Ok(Some(s("other"))));
        signal(frozen, "CONT");
    };
    let topic = ShardedQueue::new(shards.clone()).unwrap();
    topic.worker().concurrency(1).run_until(watch, handler).await.unwrap();
}

#[tokio::test]
async fn a_shard_on_a_frozen_master_holds_up_no_other_and_its_late_claim_costs_no_attempt() {
    let (cluster, shards) = two_masters().await;
    let frozen = &cluster.nodes[cluster.owner("a")];
    let topic = ShardedQueue::new(shards.clone()).unwrap();
    let receiver = topic.receiver().lease(HOUR);
    shards[0].put_many(vec![s("frozen"); 3]).await.unwrap();
    // The receiver now knows that this shard has more.
    receiver.receive_many(1, NOW).await.unwrap().remove(0).ack().await.unwrap();
    shards[1].put_many(numbered(40)).await.unwrap();
    frozen.signal("STOP");

    let started = Instant::now();
    for value in numbered(20) {
        let delivery = receiver.receive_many(1, PATIENCE).await.unwrap().remove(0);
        assert_eq!(delivery.value(), &value);
        delivery.ack().await.unwrap();
    }
    let drained = until(async || shards[1].is_empty().await.unwrap());
    topic.worker().concurrency(2).run_until(drained, async |_| Ok(())).await.unwrap();
    let error = receiver.receive_many(1, ms(100)).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unavailable);
    assert!(started.elapsed() < ms(10_000), "{:?}", started.elapsed());

    frozen.signal("CONT");
    let late = [soon(receiver.receive()).await.unwrap(), soon(receiver.receive()).await.unwrap()];
    assert!(late.iter().all(|it| it.value() == "frozen" && it.attempt() == 1), "{late:?}");
}

#[tokio::test]
async fn a_timed_receive_from_a_frozen_server_fails_soon_after_its_timeout() {
    let site = Site::with("", |builder| builder.response_timeout(ms(20_000)).transfer(false)).await;
    site.queue.put(&s("a")).await.unwrap();
    let receiver = site.queue.receiver().lease(HOUR);
    site.signal("STOP");
    let started = Instant::now();
    let error = receiver.receive_many(1, ms(100)).await.unwrap_err();
    assert!((ms(600)..ms(5000)).contains(&started.elapsed()), "{:?}", started.elapsed());
    assert_eq!(error.kind(), ErrorKind::Unavailable);
    site.signal("CONT");
    assert_eq!(soon(receiver.receive()).await.unwrap().attempt(), 1);
}

#[tokio::test]
async fn at_maxclients_a_worker_polls_and_dials_less_and_less() {
    let site = Site::passive().await;
    site.queue.len().await.unwrap();
    let mut admin = connect(&site.url());
    redis::cmd("CONFIG").arg(&["SET", "maxclients", "1"]).exec(&mut admin).unwrap();
    let mut refused = || count_on(&mut admin, "rejected_connections");
    let (handled, mut values) = mpsc::unbounded_channel();
    let handler =
        move |job: Job<String>| std::future::ready(handled.send(job.value).map_err(Failure::from));
    let watch = async {
        let started = Instant::now();
        let mut at_half_time = None;
        while started.elapsed() < ms(4000) {
            site.queue.put(&s("a")).await.unwrap();
            assert_eq!(soon(values.recv()).await.unwrap(), "a");
            if started.elapsed() > ms(2000) {
                at_half_time.get_or_insert_with(&mut refused);
            }
        }
        let before = at_half_time.unwrap();
        let lately = refused() - before;
        assert!(before > 0 && lately <= 5, "{before} dials, then {lately}");
    };
    site.queue.worker().run_until(watch, handler).await.unwrap();
}

#[tokio::test]
async fn a_worker_waits_while_redis_cannot_save() {
    let site = Site::passive().await;
    site.exec("RPUSH q a");
    site.queue.len().await.unwrap();
    site.fail_a_snapshot();

    let (handler, mut starts) = endless();
    let worker = tokio::spawn(site.queue.worker().run(handler));
    until(async || worker.is_finished() || site.calls("evalsha") >= 3).await;
    assert!(!worker.is_finished(), "{:?}", worker.await);
    site.exec("CONFIG SET stop-writes-on-bgsave-error no");
    soon(starts.recv()).await.unwrap();
}

#[tokio::test]
async fn the_shutdown_timeout_holds_while_redis_is_down_and_the_log_counts_what_is_unsettled() {
    let (mut site, log) = (Site::passive().await, Log::capture());
    site.queue.put_many(numbered(3)).await.unwrap();
    let (handler, mut starts) = endless();
    let (worker, mut stopped) = (site.queue.worker().shutdown_timeout(ms(200)), None);
    let outage = async {
        for _ in 0..3 {
            soon(starts.recv()).await;
        }
        site.server.kill();
        stopped = Some(Instant::now());
    };
    soon(worker.run_until(outage, handler)).await.unwrap();
    assert!(stopped.unwrap().elapsed() < ms(8000), "{:?}", stopped.unwrap().elapsed());
    log.assert_line_with(&["not settled", "queue=\"q\"", "count=3"]);
}

#[test]
fn settling_after_the_runtime_has_ended_fails_as_closed() {
    let (_site, deliveries) = single_threaded_runtime().block_on(async {
        let site = Site::with_ready(numbered(2)).await;
        let deliveries = site.queue.receiver().receive_many(2, NOW).await.unwrap();
        (site, deliveries)
    });
    assert_eq!(deliveries.len(), 2);
    for delivery in deliveries {
        let ack = async { tokio::time::timeout(ms(10_000), delivery.ack()).await };
        let error = single_threaded_runtime().block_on(ack).unwrap().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Closed);
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Layer(&'static str, #[source] Option<Box<dyn std::error::Error + Send + Sync>>);

#[tokio::test]
async fn every_cause_of_a_handlers_error_is_logged_and_stored_once() {
    const WHOLE: &str = "cannot cancel the order: cannot call the shop: connection refused";
    let (site, log) = (Site::passive().await, Log::capture());
    site.exec("RPUSH q plain boxed repeating");
    let handler = async |job: Job<String>| {
        let middle = match &*job.value {
            "repeating" => "cannot call the shop: connection refused",
            _ => "cannot call the shop",
        };
        let middle = Layer(middle, Some("connection refused".into()));
        let error = Layer("cannot cancel the order", Some(middle.into()));
        if job.value == "boxed" {
            return Err(Box::<dyn std::error::Error + Send + Sync>::from(error).into());
        }
        Err(error.into())
    };
    let buried = until(async || site.stats().await.dead == 3);
    site.queue.worker().max_attempts(1).run_until(buried, handler).await.unwrap();
    for letter in site.listed(redisson_queue::inspect::State::Dead).await {
        assert_eq!(letter.last_error.unwrap(), WHOLE);
    }
    log.assert_line_with(&[WHOLE]);
}

#[tokio::test]
async fn a_lost_lease_cancels_its_handler() {
    let (site, log) = (Site::passive().await, Log::capture());
    site.exec("RPUSH q a");
    let (handler, mut starts) = endless();
    let lose_it = async {
        let mut life = soon(starts.recv()).await.unwrap();
        site.run("DEL", JOBS);
        assert_eq!(soon(life.recv()).await, None);
    };
    site.queue.worker().lease(ms(1500)).run_until(lose_it, handler).await.unwrap();
    log.assert_line_with(&["a lease was lost"]);
}

#[tokio::test]
async fn a_worker_that_is_cut_off_for_a_whole_lease_cancels_its_handler() {
    let site = Site::passive().await;
    site.exec("RPUSH q a");
    let (relay, _client, queue) = site.relayed(|it| it.transfer(false)).await;
    let (handler, mut starts) = endless();
    let cut_off = async {
        let mut life = soon(starts.recv()).await.unwrap();
        drop(relay);
        let taken_over = soon(site.queue.receiver().receive()).await.unwrap();
        assert_eq!(taken_over.attempt(), 2);
        assert_eq!(tokio::time::timeout(ms(10_000), life.recv()).await, Ok(None));
    };
    queue.worker().lease(ms(1000)).shutdown_timeout(NOW).run_until(cut_off, handler).await.unwrap();
}
