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

type Stores = HashMap<String, Arc<Store>>;

/// Announces one worker in each of its queues until `stop`, and then withdraws it. Failures are
/// left to the worker's claims to report.
pub(super) async fn run<T>(members: watch::Receiver<Members<T>>, stop: CancellationToken) {
    let worker = &uuid::Uuid::new_v4().simple().to_string();
    let mut announced = Stores::new();
    stop.run_until_cancelled(keep_announcing(worker, members, &mut announced)).await;
    let withdraw =
        |store: Arc<Store>| async move { drop(store.jobs.withdraw_worker(worker).await) };
    let withdrawals = stream::iter(announced.into_values()).for_each_concurrent(None, withdraw);
    let _ = timeout(LONGEST_WITHDRAWAL, withdrawals).await;
}

async fn keep_announcing<T>(
    worker: &str,
    mut members: watch::Receiver<Members<T>>,
    announced: &mut Stores,
) {
    let mut next_round = Instant::now();
    loop {
        let current: Stores = (members.borrow_and_update().queues.iter())
            .map(|queue| (queue.name().to_owned(), Arc::clone(&queue.tasks.store)))
            .collect();
        let interval = INTERVAL.max(INTERVAL_FOR_EACH_QUEUE * current.len() as u32);
        let is_round = Instant::now() >= next_round;
        if is_round {
            next_round = Instant::now() + interval;
        }
        let due = current.iter().filter(|(name, _)| is_round || !announced.contains_key(*name));
        let due: Vec<_> = due.map(|(_, store)| Arc::clone(store)).collect();
        *announced = current;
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
