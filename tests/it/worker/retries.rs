//! Ladders, single waiting retries, and making values due in a test.

use std::time::SystemTime;

use redisson_queue::inspect::State;
use redisson_queue::worker::{Failure, Worker};
use test_support::*;
use tokio::sync::mpsc;

/// Fails every attempt, and gives the wait that followed each, in whole minutes.
async fn waits(adjust: impl FnOnce(Worker<String>) -> Worker<String>) -> Vec<u64> {
    let site = Site::start().await;
    site.queue.put(&s("a")).await.unwrap();
    let (sender, mut jobs) = mpsc::unbounded_channel();
    let worker = adjust(site.queue.worker().lease(HOUR));
    tokio::spawn(worker.serve(std::future::pending::<()>(), async move |job| {
        let attempt = job.attempt;
        sender.send(job).unwrap();
        Err(Failure::retry(format_args!("failure {attempt}")))
    }));

    let mut waits = Vec::new();
    let mut job = soon(jobs.recv()).await.unwrap();
    assert_eq!((job.queue.as_str(), &job.last_error), ("q", &None));
    loop {
        until(async || site.stats().await.running == 0).await;
        let Some(retry) = site.listed(State::InFlight).await.pop() else { break };
        assert!(!retry.is_held && retry.id.as_ref() == Some(&job.id));
        let wait = retry.time.unwrap().duration_since(SystemTime::now()).unwrap();
        waits.push((wait.as_secs() + 30) / 60);

        assert!(site.client.inspector().hurry_retry("q", &job.id).await.unwrap());
        let next = soon(jobs.recv()).await.unwrap();
        assert_eq!(next.id, job.id);
        assert_eq!(next.last_error, Some(format!("failure {}", job.attempt)));
        job = next;
    }
    assert_eq!(site.listed(State::Dead).await[0].id, Some(job.id));
    waits
}

#[tokio::test]
async fn a_ladder_sets_each_wait_and_the_number_of_attempts() {
    let minutes = |steps: &[u64]| steps.iter().map(|step| ms(step * 60_000)).collect::<Vec<_>>();
    let long = [1, 1, 2, 3, 10, 20, 30, 30, 30, 60, 180, 360];
    assert_eq!(waits(|it| it.retry_ladder(minutes(&long))).await, long);
    assert_eq!(waits(|it| it.max_attempts(5).retry_ladder(minutes(&[1, 7]))).await, [1, 7, 7, 7]);
    assert_eq!(waits(|it| it.retry_ladder(minutes(&long)).max_attempts(2)).await, [1]);

    let site = Site::passive().await;
    let error = site.queue.worker().retry_ladder([]).run(async |_| Ok(())).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidInput);
}

#[tokio::test]
async fn only_a_waiting_retry_is_cancelled_and_it_is_counted_apart() {
    let site = Site::passive().await;
    let inspector = site.client.inspector();
    site.queue.put_many(numbered(4)).await.unwrap();
    let mut held = site.queue.receiver().receive_many(4, NOW).await.unwrap();
    let ids: Vec<_> = held.iter().map(|delivery| delivery.id()).collect();
    held.remove(0).retry(HOUR, "later").await.unwrap();
    held.remove(0).retry(HOUR, "later").await.unwrap();
    held.remove(0).bury("never").await.unwrap();
    let counts = async || {
        let stats = site.stats().await;
        [stats.in_flight, stats.running, stats.retrying, stats.dead]
    };
    assert_eq!(counts().await, [3, 1, 2, 1]);

    for dead_or_running in &ids[2..] {
        assert!(!inspector.cancel_retry("q", dead_or_running).await.unwrap());
        assert!(!inspector.hurry_retry("q", dead_or_running).await.unwrap());
    }
    assert!(inspector.cancel_retry("q", &ids[0]).await.unwrap());
    assert!(!inspector.cancel_retry("q", &ids[0]).await.unwrap());
    assert_eq!(counts().await, [2, 1, 1, 1]);

    assert!(inspector.hurry_retry("q", &ids[1]).await.unwrap());
    assert_eq!(counts().await, [2, 1, 1, 1]);
    let again = soon(site.queue.receiver().receive()).await.unwrap();
    assert_eq!((again.attempt(), again.last_error()), (2, Some("later")));
    assert_eq!(counts().await, [2, 2, 0, 1]);

    again.retry(HOUR, "later").await.unwrap();
    assert_eq!(inspector.force_release("q").await.unwrap(), 2);
    let _running = soon(site.queue.receiver().receive()).await.unwrap();
    assert_eq!(counts().await, [1, 1, 0, 1]);
}

#[tokio::test]
async fn a_test_makes_delays_and_retries_due_without_waiting() {
    let site = Site::passive().await;
    let (inspector, delayed) = (site.client.inspector(), site.queue.delayed());
    site.queue.put_many(["retried", "held"].map(s)).await.unwrap();
    let receiver = site.queue.receiver();
    soon(receiver.receive()).await.unwrap().retry(HOUR / 2, "later").await.unwrap();
    let held = soon(receiver.receive()).await.unwrap();
    offer_numbered(&delayed, 2500, HOUR / 2).await;
    let later = delayed.offer(&s("later"), HOUR).await.unwrap();

    assert_eq!(inspector.make_due("q", HOUR / 4).await.unwrap(), 0);
    assert_eq!(inspector.make_due("q", HOUR / 2).await.unwrap(), 2501);
    assert_eq!(site.queue.to_vec().await.unwrap(), numbered(2500));
    assert_eq!(receiver.receive_many(1, NOW).await.unwrap()[0].value(), "retried");
    held.ack().await.unwrap();
    assert!(delayed.cancel(&later).await.unwrap());
}
