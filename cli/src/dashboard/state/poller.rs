//! The dashboard's own reading of Redis, which is the same however many look.
//!
//! Each round is followed by a rest of several times its length, so a large Redis is read less often.

use std::time::{Duration, Instant};

use futures::{StreamExt, stream};
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};

use super::app::App;
use super::snapshot::Exam;

const SCAN_INTERVAL: Duration = Duration::from_secs(5);
const COUNT_INTERVAL: Duration = Duration::from_secs(2);
const EXAM_INTERVAL: Duration = Duration::from_secs(30);
const SERVER_EXAM_INTERVAL: Duration = Duration::from_secs(3);
/// Many queues with findings and changing counts must not keep the doctor busy.
const REST_PER_QUEUE: Duration = Duration::from_millis(5);
const LONGEST_REST: Duration = Duration::from_secs(600);
const QUEUES_AT_ONCE: usize = 32;

pub async fn run(app: &App) {
    let has_found_more = Notify::new();
    tokio::join!(
        scan(app, &has_found_more),
        count(app, &has_found_more),
        examine(app),
        examine_servers(app)
    );
}

async fn scan(app: &App, has_found_more: &Notify) {
    loop {
        let started = Instant::now();
        let found = app.inspector.queues().await;
        let rest = if found.is_ok() { started.elapsed() * 20 } else { Duration::ZERO };
        let before = app.board.known().queues.len();
        app.board.note_scan(found);
        if app.board.known().queues.len() > before {
            has_found_more.notify_one();
        }
        app.searches.forget_old();
        sleep(rest.clamp(SCAN_INTERVAL, LONGEST_REST)).await;
    }
}

async fn count(app: &App, has_found_more: &Notify) {
    loop {
        let started = Instant::now();
        let names: Vec<_> = app.board.known().queues.keys().cloned().collect();
        // In an outage each count would take the whole retry timeout.
        let names = stream::iter(names).take_while(|_| std::future::ready(app.may_be_connected()));
        names.for_each_concurrent(QUEUES_AT_ONCE, async |name| app.count(&name).await).await;
        let rest = (started.elapsed() * 5).clamp(COUNT_INTERVAL, 5 * COUNT_INTERVAL);
        let _ = timeout(rest, has_found_more.notified()).await;
    }
}

/// The doctor reads every entry, so it works only while somebody looks.
async fn examine(app: &App) {
    let mut interval = EXAM_INTERVAL;
    let mut views = app.board.views.subscribe();
    while views.changed().await.is_ok() {
        let names =
            if app.may_be_connected() { app.board.start_exams(interval) } else { Vec::new() };
        if names.is_empty() {
            continue;
        }
        let started = Instant::now();
        let outcome = app.inspector.diagnose(&names).await;
        let has_failed = outcome.is_err();
        app.board.note_exams(&names, started, interval, outcome);
        if has_failed {
            sleep(SCAN_INTERVAL).await;
        } else if 2 * names.len() > app.board.known().queues.len() {
            interval = (started.elapsed() * 15).clamp(EXAM_INTERVAL, LONGEST_REST);
        }
        sleep(REST_PER_QUEUE * names.len() as u32).await;
    }
}

/// This costs little, and a fault of a server stops all its queues, so it is done more often.
async fn examine_servers(app: &App) {
    let mut views = app.board.views.subscribe();
    while views.changed().await.is_ok() {
        let started = Instant::now();
        let findings = app.inspector.diagnose(&[""; 0]).await;
        let lasts = EXAM_INTERVAL + started.elapsed();
        app.board.known().servers = Some(Exam::new(started, lasts, findings));
        sleep(SERVER_EXAM_INTERVAL).await;
    }
}
