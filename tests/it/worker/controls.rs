//! The pause and the rate limit of a queue's workers.

use std::sync::{Arc, Mutex};
use std::time::Instant;

use redisson_queue::Rate;
use redisson_queue::inspect::{Problem, Severity};
use test_support::*;

const CONTROLS: &str = "redisson_delay_queue_rs1:workers:controls:{q}";

/// The value and attempt of each job that has started, and when it did.
type Starts = Arc<Mutex<Vec<(String, u32, Instant)>>>;

async fn start_replica(site: &Site, starts: &Starts) {
    let (_client, queue) = open(site.builder()).await;
    let starts = Arc::clone(starts);
    tokio::spawn(queue.worker().serve(std::future::pending::<()>(), async move |job| {
        starts.lock().unwrap().push((job.value, job.attempt, Instant::now()));
        anyhow::Ok(())
    }));
}

#[tokio::test]
async fn a_blocked_worker_slips_nothing_through_a_pause_and_nor_does_a_take() {
    let site = Site::start().await;
    let starts = Starts::default();
    start_replica(&site, &starts).await;
    start_replica(&site, &starts).await;
    until(async || site.count("blocked_clients") == 2).await;

    site.client.inspector().pause("q").await.unwrap();
    site.queue.delayed().offer_many([(s("a"), NOW), (s("b"), NOW), (s("c"), NOW)]).await.unwrap();
    until(async || site.count("blocked_clients") == 0 && site.stats().await.ready == 3).await;
    assert_eq!(site.problems().await, [(Problem::Paused, Severity::Warning)]);
    assert!(site.stats().await.paused && starts.lock().unwrap().is_empty());
    assert_eq!(site.queue.poll_timeout(ms(300)).await.unwrap(), None);

    site.client.inspector().resume("q").await.unwrap();
    within(ms(250), until(async || starts.lock().unwrap().len() == 3)).await;
    assert!(starts.lock().unwrap().iter().all(|(_, attempt, _)| *attempt == 1));
    until(async || site.lasting_keys().is_empty()).await;
}

#[tokio::test]
async fn a_pause_holds_retries_and_expired_leases_but_not_renewals_and_acks() {
    let site = Site::with_ready(numbered(3)).await;
    let receiver = site.queue.receiver().max_attempts(2);
    let mut held = receiver.receive_many(3, NOW).await.unwrap();
    site.client.inspector().pause("q").await.unwrap();

    held[0].extend(HOUR).await.unwrap();
    held.remove(0).ack().await.unwrap();
    held.remove(0).retry(NOW, "again").await.unwrap();
    held[0].extend(NOW).await.unwrap();
    assert!(receiver.receive_many(3, ms(300)).await.unwrap().is_empty());
    assert_eq!(site.problems().await, [(Problem::Paused, Severity::Warning)]);

    site.client.inspector().resume("q").await.unwrap();
    let again = receiver.receive_many(3, PATIENCE).await.unwrap();
    assert_eq!(again.iter().map(|it| it.attempt()).collect::<Vec<_>>(), [2, 2]);
}

#[tokio::test]
async fn two_replicas_share_one_rate_and_follow_a_change() {
    let site = Site::start().await;
    let inspector = site.client.inspector();
    inspector.set_rate_limit("q", Some(Rate::per_second(50).unwrap())).await.unwrap();
    site.queue.put_many(numbered(5000)).await.unwrap();
    let starts = Starts::default();
    let began = Instant::now();
    start_replica(&site, &starts).await;
    start_replica(&site, &starts).await;

    within(ms(2000), until(async || starts.lock().unwrap().len() >= 100)).await;
    for (earlier, (_, _, start)) in starts.lock().unwrap().iter().enumerate() {
        assert!(*start - began + ms(52) >= ms(20 * earlier as u64), "start {earlier} was early");
    }
    assert_eq!(site.problems().await, [(Problem::RateLimited, Severity::Warning)]);

    inspector.set_rate_limit("q", Some("1/h".parse().unwrap())).await.unwrap();
    let ready = site.stats().await.ready;
    assert_eq!(site.problems().await, [(Problem::RateLimited, Severity::Warning)]);
    assert_eq!(site.stats().await.ready, ready);

    inspector.set_rate_limit("q", None).await.unwrap();
    until(async || site.lasting_keys().is_empty()).await;
    let values: Vec<_> = starts.lock().unwrap().iter().map(|start| start.0.clone()).collect();
    assert_each_once(&values, &numbered(5000));
}

#[tokio::test]
async fn a_limit_does_not_hide_that_nobody_works() {
    let site = Site::passive().await;
    site.client.inspector().set_rate_limit("q", Some("50/s".parse().unwrap())).await.unwrap();
    site.queue.put(&s("a")).await.unwrap();
    assert!(site.problems().await.contains(&(Problem::NotTaken, Severity::Fault)));
    assert_eq!(site.stats().await.rate_limit.unwrap().to_string(), "50/s");
}

#[tokio::test]
async fn controls_of_the_wrong_type_are_named_and_change_nothing() {
    let site = Site::with_ready([s("a")]).await;
    site.run("SET", (CONTROLS, "text"));
    let before = site.dump();
    let errors = [
        site.client.inspector().pause("q").await.unwrap_err(),
        site.client.inspector().set_rate_limit("q", None).await.unwrap_err(),
        site.queue.receiver().receive().await.unwrap_err(),
    ];
    for error in errors {
        assert_eq!(error.kind(), ErrorKind::WrongType, "{error}");
        assert_has(error, &[CONTROLS]);
    }
    assert_eq!(site.dump(), before);
}

#[tokio::test]
async fn a_clock_that_has_gone_back_does_not_stop_limited_workers() {
    let site = Site::passive().await;
    site.client.inspector().set_rate_limit("q", Some("50/s".parse().unwrap())).await.unwrap();
    site.run("HSET", (CONTROLS, "last", now_ms() + 3_600_000));
    site.queue.put(&s("a")).await.unwrap();
    assert_eq!(site.queue.receiver().receive_many(1, NOW).await.unwrap().len(), 1);
}

#[tokio::test]
async fn a_take_that_was_already_waiting_is_held_by_a_pause() {
    for at_most_once in [false, true] {
        let site = Site::with("", |builder| builder.at_most_once(at_most_once)).await;
        let queue = site.queue.clone();
        let take = tokio::spawn(async move { queue.take().await });
        until(async || site.count("blocked_clients") == 1).await;

        site.client.inspector().pause("q").await.unwrap();
        site.exec("RPUSH q a");
        until(async || site.count("blocked_clients") == 0 && site.stats().await.ready == 1).await;
        assert!(!take.is_finished());
        site.client.inspector().resume("q").await.unwrap();
        assert_eq!(within(ms(250), take).await.unwrap().unwrap(), "a");
    }
}
