//! Handlers that block, and what a handler's span and log lines carry.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use redisson_queue::inspect::State;
use redisson_queue::worker::Failure;
use test_support::*;
use tokio::sync::{Notify, RwLock};

const DUE: &str = "redisson_delay_queue_rs1:due:{q}";

#[tokio::test]
async fn blocking_handlers_keep_their_leases_and_run_once() {
    let site = Site::start().await;
    site.queue.put_many(numbered(16)).await.unwrap();
    // The handlers block for as long as the test holds this lock.
    let gate = Arc::new(RwLock::new(()));
    let shut = gate.write().await;
    let started = Arc::new(Mutex::new(Vec::new()));
    for _ in 0..2 {
        let (gate, started) = (Arc::clone(&gate), Arc::clone(&started));
        let worker = site.queue.worker().lease(ms(1500));
        tokio::spawn(worker.serve_blocking(std::future::pending::<()>(), move |job| {
            started.lock().unwrap().push(job.value);
            drop(gate.blocking_read());
            anyhow::Ok(())
        }));
    }
    until(async || started.lock().unwrap().len() == 16).await;
    let two_leases_later = now_ms() + 3000;
    until(async || site.query::<usize>("ZCOUNT", (DUE, two_leases_later, "+inf")) == 16).await;
    drop(shut);
    until(async || site.stats().await.in_flight == 0).await;
    assert_each_once(&started.lock().unwrap(), &numbered(16));
}

#[tokio::test]
async fn a_blocking_handler_that_times_out_is_told_and_its_retry_waits_for_it() {
    let site = Site::start().await;
    site.queue.put(&s("a")).await.unwrap();
    let running = AtomicUsize::new(0);
    let worker = site.queue.worker().handler_timeout(ms(20)).retry_ladder([NOW]);
    tokio::spawn(worker.serve_blocking(std::future::pending::<()>(), move |job| {
        assert_eq!(running.fetch_add(1, SeqCst), 0);
        tokio::runtime::Handle::current().block_on(job.cancellation.cancelled());
        running.fetch_sub(1, SeqCst);
        Err("stopped")
    }));
    until(async || site.stats().await.dead == 1).await;
    let dead = site.listed(State::Dead).await.remove(0);
    assert!(dead.attempts == 2 && dead.last_error.unwrap().contains("timed out"));
}

#[tokio::test]
async fn a_blocking_handler_that_outlasts_the_shutdown_keeps_its_value() {
    let site = Site::start().await;
    site.queue.put(&s("a")).await.unwrap();
    let gate = Arc::new(RwLock::new(()));
    let _shut = gate.write().await;
    let (gate, started) = (Arc::clone(&gate), Arc::new(Notify::new()));
    let on_start = Arc::clone(&started);
    let working =
        site.queue.worker().shutdown_timeout(NOW).serve_blocking(started.notified(), move |_| {
            on_start.notify_one();
            drop(gate.blocking_read());
            anyhow::Ok(())
        });
    within(ms(1000), working).await.unwrap();
    site.client.close().await;
    assert_eq!((site.get::<usize>("LLEN q"), site.query::<usize>("ZCARD", DUE)), (0, 1));
}

#[tokio::test]
async fn the_span_and_the_workers_log_lines_carry_the_id() {
    let log = Log::capture_from(tracing::Level::INFO);
    let site = Site::start().await;
    site.queue.put_many(["traced", "hook panics"].map(s)).await.unwrap();
    let seen_by_hook = Arc::new(Mutex::new(None));
    let hook_saw = Arc::clone(&seen_by_hook);
    let worker = site.queue.worker().max_attempts(1).on_span(move |value, span| {
        assert_eq!(value, "traced");
        *hook_saw.lock().unwrap() = span.id();
    });
    let both_dead = until(async || site.stats().await.dead == 2);
    let handler = async move |_| {
        tokio::task::yield_now().await;
        assert!(tracing::Span::current().id().is_some());
        assert_eq!(tracing::Span::current().id(), *seen_by_hook.lock().unwrap());
        tracing::info!("from the handler");
        anyhow::bail!(Failure::permanent("no such order").into_error())
    };
    worker.serve(both_dead, handler).await.unwrap();

    let dead = site.listed(State::Dead).await;
    let id = dead.iter().find(|it| it.payload == b"traced").unwrap().id.as_ref().unwrap();
    let attributes = ["messaging.destination.name=\"q\"", "messaging.operation.type=\"process\""];
    log.assert_line_with(&["from the handler", &format!("messaging.message.id={id}")]);
    log.assert_line_with(&attributes);
    log.assert_line_with(&["burying", "no such order", &format!("id={id}")]);
}
