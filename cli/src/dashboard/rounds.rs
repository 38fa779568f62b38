//! The dashboard's own reading of Redis, which is the same however many look.
//!
//! Each round is followed by a rest of several times its length, so a large Redis is read less often.

use std::time::{Duration, Instant};

use futures::{StreamExt, stream};
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};

use super::app::App;

const SCAN_INTERVAL: Duration = Duration::from_secs(5);
const COUNT_INTERVAL: Duration = Duration::from_secs(2);
const EXAM_INTERVAL: Duration = Duration::from_secs(30);
const LONGEST_REST: Duration = Duration::from_secs(600);
const QUEUES_AT_ONCE: usize = 32;

pub async fn run(app: &App) {
    let has_found_more = Notify::new();
    tokio::join!(scan(app, &has_found_more), count(app, &has_found_more), examine(app));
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
    loop {
        app.board.viewed.notified().await;
        let names = app.board.due_for_exam(interval);
        if names.is_empty() || !app.may_be_connected() {
            continue;
        }
        let started = Instant::now();
        let outcome = app.inspector.diagnose(&names).await;
        let has_failed = outcome.is_err();
        app.board.note_exam(&names, started, interval, outcome);
        if has_failed {
            sleep(SCAN_INTERVAL).await;
        } else if 2 * names.len() > app.board.known().queues.len() {
            interval = (started.elapsed() * 15).clamp(EXAM_INTERVAL, LONGEST_REST);
        }
    }
}
