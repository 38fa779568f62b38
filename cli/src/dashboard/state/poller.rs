//! The dashboard's own polling of Redis, which costs the same however many viewers there are.
//!
//! Each loop rests for several times as long as its last pass took, so a large Redis is read less
//! often.

use std::time::{Duration, Instant};

use futures::{StreamExt, stream};
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};

use super::app::App;
use super::snapshot::Diagnosis;

const SCAN_INTERVAL: Duration = Duration::from_secs(5);
const COUNT_INTERVAL: Duration = Duration::from_secs(2);
const DIAGNOSIS_INTERVAL: Duration = Duration::from_secs(30);
const SERVER_DIAGNOSIS_INTERVAL: Duration = Duration::from_secs(3);
/// The rest after a diagnosis, for each queue in it. Without it, many queues with findings and
/// changing counts would keep the doctor busy.
const REST_PER_QUEUE: Duration = Duration::from_millis(5);
const LONGEST_REST: Duration = Duration::from_secs(600);
const QUEUES_AT_ONCE: usize = 32;

/// With a `pattern`, it looks only for the queues that match.
pub async fn run(app: &App, pattern: Option<&str>) {
    let has_found_more = Notify::new();
    tokio::join!(
        scan(app, pattern, &has_found_more),
        count(app, &has_found_more),
        examine(app),
        examine_servers(app)
    );
}

async fn scan(app: &App, pattern: Option<&str>, has_found_more: &Notify) {
    loop {
        let started = Instant::now();
        let found = match pattern {
            Some(pattern) => app.inspector.queues_matching(pattern).await,
            None => app.inspector.queues().await,
        };
        let rest = if found.is_ok() { started.elapsed() * 20 } else { Duration::ZERO };
        let before = app.snapshot.lock().queues.len();
        app.snapshot.note_scan(found);
        if app.snapshot.lock().queues.len() > before {
            has_found_more.notify_one();
        }
        app.searches.forget_old();
        sleep(rest.clamp(SCAN_INTERVAL, LONGEST_REST)).await;
    }
}

async fn count(app: &App, has_found_more: &Notify) {
    loop {
        let started = Instant::now();
        let names: Vec<_> = app.snapshot.lock().queues.keys().cloned().collect();
        // In an outage each count would take the whole retry timeout.
        let names = stream::iter(names).take_while(|_| std::future::ready(app.may_be_connected()));
        names.for_each_concurrent(QUEUES_AT_ONCE, async |name| app.count(&name).await).await;
        let rest = (started.elapsed() * 5).clamp(COUNT_INTERVAL, 5 * COUNT_INTERVAL);
        let _ = timeout(rest, has_found_more.notified()).await;
    }
}

/// The doctor reads every entry, so it works only while somebody looks.
async fn examine(app: &App) {
    let mut interval = DIAGNOSIS_INTERVAL;
    let mut views = app.snapshot.page_views.subscribe();
    while views.changed().await.is_ok() {
        if !app.may_be_connected() {
            continue;
        }
        let names = app.snapshot.start_diagnoses(interval);
        if names.is_empty() {
            continue;
        }
        let started = Instant::now();
        let outcome = app.inspector.diagnose(&names).await;
        let has_failed = outcome.is_err();
        app.snapshot.note_diagnoses(&names, started, interval, outcome);
        if has_failed {
            sleep(SCAN_INTERVAL).await;
        } else if 2 * names.len() > app.snapshot.lock().queues.len() {
            // This diagnosis covered most queues, so it shows what one of all would take.
            interval = (started.elapsed() * 15).clamp(DIAGNOSIS_INTERVAL, LONGEST_REST);
        }
        sleep(REST_PER_QUEUE * names.len() as u32).await;
    }
}

/// Diagnoses the servers alone. That costs little, and a server's fault stops all its queues, so it
/// is done more often.
async fn examine_servers(app: &App) {
    let mut views = app.snapshot.page_views.subscribe();
    while views.changed().await.is_ok() {
        let started = Instant::now();
        let findings = app.inspector.diagnose(&[""; 0]).await;
        let lasts = DIAGNOSIS_INTERVAL + started.elapsed();
        app.snapshot.lock().servers = Some(Diagnosis::new(started, lasts, findings));
        sleep(SERVER_DIAGNOSIS_INTERVAL).await;
    }
}
