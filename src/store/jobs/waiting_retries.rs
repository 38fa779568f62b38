//! Cancels, delivers or reschedules the values that have failed and wait for a worker's next attempt.

use crate::Result;
use crate::job_id::JobId;
use crate::store::Store;

/// What is done to a value that waits: for its deadline, or for a retry.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Change {
    Cancel,
    Deliver,
    /// To this deadline, in epoch milliseconds.
    Reschedule(i64),
}

/// Changes those of the jobs `ids` that wait for a retry, one at a time. Each is added to `changed` at
/// once, so that the count is right after an error too.
pub(crate) async fn change_retries(
    store: &Store,
    ids: &[JobId],
    change: Change,
    changed: &mut usize,
) -> Result<()> {
    let mut delay = 0;
    if let (Change::Reschedule(deadline), [_, ..]) = (change, ids) {
        delay = store.clock.delay_until(deadline).await?;
    }
    let mut ids: Vec<_> = ids.iter().collect();
    // A cancel gives the next job with its key its turn, and that may be one of these.
    if change == Change::Cancel {
        ids.reverse();
    }
    for JobId(id) in ids {
        let was_waiting = match change {
            Change::Cancel => store.jobs.cancel_retry(id).await?,
            Change::Deliver | Change::Reschedule(_) => store.jobs.move_retry(id, delay).await?,
        };
        *changed += usize::from(was_waiting);
        // Each rescheduled retry is due after the one before it, which keeps their order.
        delay += i64::from(matches!(change, Change::Reschedule(_)));
    }
    Ok(())
}
