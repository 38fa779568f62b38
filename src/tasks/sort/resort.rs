//! Drives one re-sort of an order list. Each step is one script, which copies some of the pending
//! set to a new list. The last step puts that copy in the order list's place.

use std::time::Duration;

use tokio::time::Instant;

use super::resort_policy::is_scattered;
use crate::Result;
use crate::store::{ResortStep, Store};
use crate::telemetry::Counter;

/// A step copies a thousand entries for each such span that the last steps took. Redis copies a
/// thousand in about an eighth of this, so a larger step adds little to a wait that is long anyway.
const WAIT_PER_THOUSAND: Duration = Duration::from_millis(12);
/// Bounds how long one step holds Redis, however slow the replies are.
const MOST_THOUSANDS: usize = 100;
/// A step catches up with the queue's changes before it copies more. After this many in a row that
/// left no fewer entries to copy, the re-sort is given up, or it might never end.
const STEPS_WITHOUT_PROGRESS: usize = 1000;

/// Re-sorts the list, and returns false if that had to be given up. The order list has the right
/// members either way, and also if this future is dropped: another process can then go on with the
/// copy, or else the copy expires.
///
/// `is_under_way` says that the caller has just seen a re-sort in Redis, and wants to join it. If
/// that one has ended since, a new one starts only if the list is still scattered.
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
            // If Redis has refused a step, the copy may be what has filled it.
            if !error.is_outage() {
                let _ = store.sorting.discard_resort().await;
            }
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
        // Until the list is sorted, each of Java's transfers can hold Redis for seconds, and we get
        // only one step between two of them. Steps of a fixed size would then take very long in
        // all, so they grow with the wait. It takes two slow replies in a row to enlarge one.
        let wait = round_trips[0].min(round_trips[1]);
        let thousands =
            (wait.div_duration_f64(WAIT_PER_THOUSAND) as usize).clamp(1, MOST_THOUSANDS);
        let sent = Instant::now();
        step = store.sorting.continue_resort(thousands).await?;
        round_trips = [round_trips[1], sent.elapsed()];
    }
    Ok(step)
}
