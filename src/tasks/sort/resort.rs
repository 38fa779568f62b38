//! Drives one re-sort of an order list from its first step to its last.

use std::time::Duration;

use tokio::time::Instant;

use super::resort_policy::is_scattered;
use crate::store::{ResortStep, Store};
use crate::telemetry::Counter;
use crate::{Error, Result};

/// About how long Redis takes to copy a thousand entries, times eight.
const WAIT_PER_THOUSAND: Duration = Duration::from_millis(12);
const MOST_THOUSANDS: usize = 100;
/// After so many steps that only caught up with changes, those come too fast.
const STEPS_WITHOUT_PROGRESS: usize = 1000;

/// False if the re-sort had to be given up. The order list is exact either way, and also if this
/// future is dropped: another process can then go on, or else the copy expires.
///
/// `is_under_way` says that one was just seen. It may have ended since, and must not then start anew.
pub(super) async fn resort(store: &Store, is_under_way: bool) -> Result<bool> {
    let queue = store.name();
    let started = Instant::now();
    match take_steps(store, is_under_way).await {
        Ok(ResortStep::Sorted) => {
            tracing::debug!(queue, took = ?started.elapsed(), "sorted the order list");
            Counter::Resorts.add(queue, 1);
            Ok(true)
        }
        Ok(ResortStep::Absent) => Ok(true),
        Ok(step @ (ResortStep::Left(_) | ResortStep::Abandoned)) => {
            tracing::warn!(
                queue,
                "the queue changed too much while it was sorted; giving up for now"
            );
            Counter::ResortFailures.add(queue, 1);
            // A script that abandons the copy has deleted it.
            if step != ResortStep::Abandoned {
                store.sorting.discard_resort().await?;
            }
            Ok(false)
        }
        Err(error) => {
            Counter::ResortFailures.add(queue, 1);
            discard_after(store, &error).await;
            Err(error)
        }
    }
}

async fn first_step(store: &Store, is_under_way: bool) -> Result<ResortStep> {
    if is_under_way {
        let step = store.sorting.continue_resort(1).await?;
        if step != ResortStep::Absent || !is_scattered(&store.sorting.disorder().await?) {
            return Ok(step);
        }
    }
    store.sorting.start_resort().await
}

async fn take_steps(store: &Store, is_under_way: bool) -> Result<ResortStep> {
    let mut step = first_step(store, is_under_way).await?;
    let mut fewest_left = usize::MAX;
    let mut without_progress = 0;
    let mut round_trips = [Duration::ZERO; 2];
    while let ResortStep::Left(left) = step {
        without_progress = if left < fewest_left { 0 } else { without_progress + 1 };
        fewest_left = fewest_left.min(left);
        if without_progress >= STEPS_WITHOUT_PROGRESS {
            break;
        }
        // Java's transfer can hold Redis for seconds at a time until the list is sorted, and we get
        // one step in between. So steps grow with the wait, to an eighth of it.
        let wait = round_trips[0].min(round_trips[1]);
        let thousands =
            (wait.div_duration_f64(WAIT_PER_THOUSAND) as usize).clamp(1, MOST_THOUSANDS);
        let sent = Instant::now();
        step = store.sorting.continue_resort(thousands).await?;
        round_trips = [round_trips[1], sent.elapsed()];
    }
    Ok(step)
}

/// The copy may be what has filled Redis.
async fn discard_after(store: &Store, error: &Error) {
    if !error.is_outage() {
        let _ = store.sorting.discard_resort().await;
    }
}
