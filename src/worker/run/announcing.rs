//! Tells Redis that a worker is running, so that a queue's counts can show its workers.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures::{StreamExt, stream};
use tokio::sync::watch;
use tokio::time::{Instant, sleep_until, timeout};
use tokio_util::sync::CancellationToken;

use crate::group::Members;
use crate::store::Store;

const INTERVAL: Duration = Duration::from_secs(5);
/// A worker of very many queues announces itself less often, so that idle queues cost Redis little.
const INTERVAL_FOR_EACH_QUEUE: Duration = Duration::from_millis(60);
/// A worker that has died still counts for so many intervals.
const INTERVALS_COUNTED: u32 = 3;
/// Nothing depends on a withdrawal, so it must not hold up a shutdown.
const LONGEST_WITHDRAWAL: Duration = Duration::from_millis(200);
const QUEUES_AT_ONCE: usize = 16;

/// By the queue's name: its store, and when to announce the worker there again.
type Announced = HashMap<String, (Arc<Store>, Instant)>;

/// Announces one worker in each of its queues until `stop`, and then withdraws it. Failures are
/// left to the worker's claims to report.
pub(super) async fn run<T>(members: watch::Receiver<Members<T>>, stop: CancellationToken) {
    let worker = &uuid::Uuid::new_v4().simple().to_string();
    let mut announced = Announced::new();
    stop.run_until_cancelled(keep_announcing(worker, members, &mut announced)).await;
    let withdraw = |(store, _): (Arc<Store>, Instant)| async move {
        drop(store.jobs.withdraw_worker(worker).await)
    };
    let withdrawals = stream::iter(announced.into_values()).for_each_concurrent(None, withdraw);
    let _ = timeout(LONGEST_WITHDRAWAL, withdrawals).await;
}

async fn keep_announcing<T>(
    worker: &str,
    mut members: watch::Receiver<Members<T>>,
    announced: &mut Announced,
) {
    loop {
        let (now, mut due) = (Instant::now(), Vec::new());
        let interval = {
            let queues = &members.borrow_and_update().queues;
            let interval = INTERVAL.max(INTERVAL_FOR_EACH_QUEUE * queues.len() as u32);
            let mut former = std::mem::take(announced);
            for queue in queues {
                let known = former.remove_entry(queue.name()).filter(|(_, (_, next))| *next > now);
                announced.extend(known.or_else(|| {
                    let store = Arc::clone(&queue.tasks.store);
                    due.push(Arc::clone(&store));
                    Some((queue.name().to_owned(), (store, now + interval)))
                }));
            }
            interval
        };
        let next_round = announced.values().map(|(_, next)| *next).min().unwrap_or(now + interval);
        let announce = |store: Arc<Store>| async move {
            drop(store.jobs.announce_worker(worker, interval * INTERVALS_COUNTED).await);
        };
        stream::iter(due).for_each_concurrent(QUEUES_AT_ONCE, announce).await;
        tokio::select! {
            () = sleep_until(next_round) => {}
            Ok(()) = members.changed() => {}
        }
    }
}
