//! Offers the runs of a queue's schedules. Every transfer task tries, and Redis lets one of them.

use std::convert::Infallible;
use std::time::Duration;

use futures::future::join_all;
use tokio::time::sleep;

use crate::lifecycle::Trouble;
use crate::store::entry::Ids;
use crate::store::{DueRun, DueRuns, Store};
use crate::tasks::alarm::Alarm;
use crate::telemetry::Counter;
use crate::{Error, Result, Schedule, clock};

const PAUSE_AFTER_ERROR: Duration = Duration::from_secs(1);

/// What [`offer_due_runs`] did.
pub(crate) struct Offered {
    /// The time that it went by.
    now: i64,
    /// Some runs are pending now, whoever has offered them.
    has_pending: bool,
    next_run: Option<i64>,
    /// Why one of the schedules cannot run. The others have.
    pub failure: Option<Error>,
}

/// Runs beside the transfer task, which sets `alarm` to the next run, and is woken by `transfer_alarm`.
pub(super) async fn keep_offering(
    store: &Store,
    alarm: &Alarm,
    transfer_alarm: &Alarm,
) -> Infallible {
    let mut trouble: Option<Trouble> = None;
    // A run has to be due by Redis's clock too, so a host that is ahead sleeps longer.
    let mut ahead = 0;
    loop {
        // A failure is looked at again, in case its schedule has been removed.
        let longest = if trouble.is_some() { PAUSE_AFTER_ERROR } else { Duration::MAX };
        alarm.sleep(None, ahead, longest).await;
        alarm.reset();
        let now = clock::now();
        let failure = match Box::pin(offer_due_runs(store, now, true)).await {
            Ok(offered) => {
                ahead = now.saturating_sub(offered.now);
                offered.next_run.into_iter().for_each(|time| alarm.wake_at(time));
                if offered.has_pending {
                    transfer_alarm.wake_at(0);
                }
                offered.failure
            }
            Err(error) => Some(error),
        };
        let queue = store.name();
        if let Some(error) = failure.as_ref().filter(|_| trouble.is_none()) {
            tracing::error!(queue, %error, "cannot run a schedule; trying again");
        }
        let report =
            |it| store.lifecycle().report(format_args!("cannot run a schedule of {queue:?}: {it}"));
        trouble = failure.map(report);
        if trouble.is_some() {
            // Each transfer would set the alarm for the run that has failed.
            sleep(PAUSE_AFTER_ERROR / 4).await;
        }
    }
}

/// Offers one run of each schedule that is due at `now`.
pub(crate) async fn offer_due_runs(
    store: &Store,
    now: i64,
    checks_redis_clock: bool,
) -> Result<Offered> {
    let DueRuns { now, due, next } = store.schedules.due_runs(now, checks_redis_clock).await?;
    let ids = Ids::new();
    let offer = async |run: &DueRun| {
        let schedule = Schedule::from_stored(&run.rule)?;
        // `now` is ahead only in a test that skips time, and must not skip runs.
        let next =
            schedule.next(run.row.deadline(), now.min(clock::now())).unwrap_or(clock::MAX_DEADLINE);
        let is_ours = store.schedules.offer_run(run, next, ids.next()).await?;
        Counter::Offered.add(store.name(), is_ours.into());
        Ok::<_, Error>(next)
    };
    let mut offered = Offered { now, has_pending: false, next_run: next, failure: None };
    for (run, outcome) in due.iter().zip(join_all(due.iter().map(offer)).await) {
        match outcome {
            Ok(next) => {
                offered.has_pending = true;
                offered.next_run = Some(offered.next_run.map_or(next, |other| other.min(next)));
            }
            Err(error) => {
                let name = String::from_utf8_lossy(&run.row.member);
                offered.failure = Some(error.explained(format_args!("the schedule is {name:?}")));
            }
        }
    }
    Ok(offered)
}
