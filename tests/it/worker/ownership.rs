//! Who holds a job, which workers run, and an operator's cancel of a running job.

use redisson_queue::ErrorKind;
use redisson_queue::codec::StringCodec;
use redisson_queue::inspect::State;
use redisson_queue::worker::{Failure, Job};
use test_support::*;
use tokio::sync::{mpsc, oneshot};

use crate::backup::export_import::{export, import};

#[tokio::test]
async fn running_jobs_and_dead_letters_name_their_host_also_in_a_backup() {
    let site = Site::with_ready(["retried", "dead", "running"].map(s)).await;
    let receiver = site.queue.receiver();
    receiver.receive().await.unwrap().retry(HOUR, "later").await.unwrap();
    receiver.receive().await.unwrap().bury("a@b").await.unwrap();
    let running = receiver.receive().await.unwrap();
    let name = output_of(std::process::Command::new("uname").arg("-n"));
    let host = Some(format!("{}:{}", name.trim(), std::process::id()));

    let jobs = [site.listed(State::InFlight).await, site.listed(State::Dead).await].concat();
    let told: Vec<_> = jobs.iter().map(|it| (&it.host, it.last_error.as_deref())).collect();
    assert_eq!(told, [(&host, None), (&None, Some("later")), (&host, Some("a@b"))]);
    running.ack().await.unwrap();
    let stats = site.stats().await;
    assert_eq!((stats.jobs_done, stats.jobs_failed), (1, 2));

    let copy = Site::passive().await;
    import(&copy, &export(&site).await).await.unwrap();
    assert_eq!(copy.listed(State::Dead).await[0].host, host);
}

#[tokio::test]
async fn workers_count_while_they_run_also_in_a_queue_that_a_pattern_finds_later() {
    let site = Site::start().await;
    let (stop, stopped) = oneshot::channel::<()>();
    let lone = tokio::spawn(site.queue.worker().run_until(stopped, async |_| Ok(())));
    let group = site.client.queues_matching::<String>("q*", StringCodec).unwrap();
    let of_group = tokio::spawn(group.worker().run(async |_| Ok(())));
    site.queue.delayed().offer(&s("a"), HOUR).await.unwrap();
    until(async || site.stats().await.workers == 2).await;
    drop(stop);
    lone.await.unwrap().unwrap();
    until(async || site.stats().await.workers == 1).await;
    of_group.abort();
    until(async || site.stats().await.workers == 0).await;
}

#[tokio::test]
async fn a_cancelled_job_stops_its_handler_long_before_a_renewal_and_never_comes_again() {
    let site = Site::start().await;
    let (report, mut reports) = mpsc::unbounded_channel();
    let handler = async move |job: Job<String>| {
        report.send((job.value.clone(), Some(job.id))).unwrap();
        job.cancellation.cancelled().await;
        report.send((job.value, None)).unwrap();
        Err(Failure::retry("stopped"))
    };
    let worker =
        site.queue.worker().concurrency(2).lease(HOUR).cancel_grace(HOUR).order_by(String::len);
    let worker = tokio::spawn(worker.serve(std::future::pending::<()>(), handler));
    site.queue.put_many(["a", "other", "b"].map(s)).await.unwrap();
    let mut next = async || soon(reports.recv()).await.unwrap();
    let mut running = [next().await, next().await];
    running.sort_by_key(|it| it.0.clone());

    let (inspector, id) = (site.client.inspector(), running[0].1.clone().unwrap());
    assert!(!inspector.cancel_retry("q", &id).await.unwrap());
    assert!(inspector.cancel_running("q", &id).await.unwrap());
    assert_eq!((next().await, next().await.0), ((s("a"), None), s("b")));
    assert!(!inspector.cancel_running("q", &id).await.unwrap());
    let stats = site.stats().await;
    assert_eq!((stats.running, stats.in_flight, stats.ready, stats.dead), (2, 2, 0, 0));
    worker.abort();
}

#[tokio::test]
async fn only_a_running_job_is_cancelled_as_one_and_its_holder_cannot_bring_it_back() {
    let site = Site::with_ready(["retried", "running"].map(s)).await;
    let (inspector, receiver) = (site.client.inspector(), site.queue.receiver());
    let retried = receiver.receive().await.unwrap();
    let id = retried.id();
    retried.retry(HOUR, "later").await.unwrap();
    assert!(!inspector.cancel_running("q", &id).await.unwrap());
    let running = receiver.receive().await.unwrap();
    assert!(inspector.cancel_running("q", &running.id()).await.unwrap());
    assert_rejected(running.release().await, ErrorKind::LeaseLost, "");
    assert_eq!((site.stats().await.in_flight, site.queue.len().await.unwrap()), (1, 0));
}
