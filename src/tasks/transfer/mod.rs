//! The transfer task: moves what is due to the ready list, then sleeps until the next deadline.
//!
//! `standby` lets it sleep longer while another process does the work on time. Four other loops
//! run for as long as it does: the [`Sorter`], `expired_leases`, `name_check` and `scheduled_runs`.
//!
//! In Sort mode, a transfer searches the order list only within a budget, so that it never holds
//! Redis for long. Due entries that it does not find stay pending until the sorter has moved them.
//! In Keep mode it has a budget too, and a [`PositionFinder`] tells it where the entries stand.
//! `look_ahead` starts that finder before it is needed.

mod expired_leases;
mod look_ahead;
pub(super) mod name_check;
pub(super) mod scheduled_runs;
mod standby;

use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::{Instant, sleep};

use self::expired_leases::{keep_reclaiming, reclaim};
use self::look_ahead::LookAhead;
use self::name_check::{TRIAL_INTERVAL, keep_name_stored};
use self::scheduled_runs::{keep_offering, offer_due_runs};
use self::standby::{Standby, Trigger};
use super::alarm::Alarm;
use super::format::format_notes::FormatNotes;
use super::sort::sort_loop::Sorter;
use crate::connection::Listener;
use crate::lifecycle::Trouble;
use crate::store::{PositionFinder, Proof, SearchLimit, Store, TransferTerms, Transferred};
use crate::telemetry::{Counter, Gauge};
use crate::{Error, ErrorKind, Result, clock};

/// Entries in one call while the order list is cheap to keep: a script of a few milliseconds.
const SMALL_BATCH: usize = 1000;
/// Entries in one call where the order list is costly to search, and the finder pauses. A
/// pass over the list costs about the same for any batch, so a large one needs fewer passes.
const LARGE_BATCH: usize = 8000;
/// In a long, scattered order list, a call costs one pass however few entries it moves. So once it has caught up,
/// the task rests for as long as a call has taken, up to this, which leaves half of Redis's time to others.
const LONGEST_REST: Duration = Duration::from_millis(50);
/// The longest sleep while no wake-up can reach us, and the longest pause after an error or a call.
const POLL_INTERVAL: Duration = Duration::from_secs(1);
/// How long a transfer that has left due entries waits for the sorter's next promotion. The wait
/// needs a limit, since the sorter that is at work may be another process's, which we do not hear.
const WAIT_FOR_PROMOTION: Duration = Duration::from_millis(20);
/// The same during a re-sort. It is longer, since each vain search holds the re-sort up.
const WAIT_FOR_RESORT: Duration = Duration::from_millis(200);
/// After finding no due entry for this long, a transfer passes over the whole order list for one.
/// Otherwise a sorter that is slow or stuck would stop all deliveries.
const LONGEST_STANDSTILL: Duration = Duration::from_secs(5);
/// A lag of more milliseconds than this is logged.
const REPORTED_LAG: i64 = 5000;

pub(crate) struct Transfer {
    store: Arc<Store>,
    format: Arc<FormatNotes>,
    /// False if the client runs no transfer tasks.
    pub is_enabled: bool,
    /// When any transfer of this client last worked, in epoch milliseconds.
    last_success: Arc<AtomicI64>,
    wake_ups: Arc<WakeUps>,
    /// Set to the next run of the queue's schedules.
    next_run: Alarm,
    /// Each [`KeepRunning`] holds a clone.
    handles: Arc<()>,
    ready_listeners: Mutex<Vec<Weak<dyn ReadyListener>>>,
}

/// A consumer that does not block on the ready list, and so has to be told.
pub(crate) trait ReadyListener: Send + Sync {
    /// A deadline has come, and this task or another has moved its values.
    fn values_are_ready(&self);
}

/// While one exists, the task goes on even if nothing is pending.
pub(super) struct KeepRunning {
    _handle: Arc<()>,
}

/// One call of the transfer script.
struct Pass {
    found: Transferred,
    /// By how many milliseconds this host's clock was seen to be ahead of Redis's.
    ahead: i64,
    /// By how many milliseconds the first entry was overdue.
    lag: i64,
    /// How many entries the next call should ask for.
    next_batch: usize,
    /// How long to pause before the next call. Without a pause, a consumer would get only one
    /// command in between two long scripts.
    rest: Duration,
}

/// A run of failed transfers.
struct Failing {
    wrong_type_since: Option<Instant>,
    _trouble: Trouble,
}

impl Transfer {
    pub(super) fn new(
        store: Arc<Store>,
        format: Arc<FormatNotes>,
        is_enabled: bool,
        last_success: Arc<AtomicI64>,
    ) -> Self {
        let wake_ups =
            Arc::new(WakeUps { alarm: Alarm::default(), sorter: Sorter::new(Arc::clone(&store)) });
        let (next_run, handles, ready_listeners) = Default::default();
        Self {
            store,
            format,
            is_enabled,
            last_success,
            wake_ups,
            next_run,
            handles,
            ready_listeners,
        }
    }

    pub(crate) fn add_ready_listener(&self, listener: Weak<dyn ReadyListener>) {
        let mut listeners = self.ready_listeners.lock();
        listeners.retain(|known| known.strong_count() > 0);
        listeners.push(listener);
    }

    pub(super) fn keep_running(&self) -> KeepRunning {
        KeepRunning { _handle: Arc::clone(&self.handles) }
    }

    /// Starts the task, unless it runs already.
    pub(crate) fn start(self: &Arc<Self>) {
        if self.is_enabled && self.wake_ups.alarm.mark_started() {
            self.store.lifecycle().spawn_until_closing(Arc::clone(self).run());
        }
    }

    /// Tells our own task directly, so that it needs no pub/sub for what this client offers.
    pub(crate) fn expect_deadline(self: &Arc<Self>, deadline: i64) {
        self.wake_ups.expect_deadline(deadline);
        self.start();
    }

    /// Moves all that is due at the time of the call, and counts it. It also offers the runs that
    /// are due, and returns to the ready list what dead consumers have held.
    ///
    /// In Sort mode there may be no sorter to wait for. So this sorts the order list once if that
    /// is needed, when a search is cut short or else at the end, and then searches without a limit.
    pub(crate) async fn move_all_due(&self) -> Result<usize> {
        let now = clock::now();
        reclaim(&self.store).await?;
        let mut terms = TransferTerms {
            most: SMALL_BATCH,
            is_on_duty: false,
            search_limit: SearchLimit::Near,
            checks_redis_clock: true,
        };
        let (mut moved, mut finder) = (0, self.store.order.position_finder());
        // A failure to sort must not keep values from being moved.
        let mut sorted = Ok(());
        let mut scheduled = None;
        loop {
            let pass = self.pass(now, terms, &mut finder).await;
            let pass = pass.map_err(|error| error.after_changing(moved))?;
            terms.most = pass.next_batch;
            moved += pass.found.moved;
            if scheduled.is_none() && pass.found.next_run.is_some_and(|run| run <= now) {
                let offered = offer_due_runs(&self.store, now, true).await;
                scheduled = Some(offered.and_then(|it| it.failure.map_or(Ok(()), Err)));
                continue;
            }
            let is_done = pass.found.next.is_none_or(|next| next > pass.found.now);
            let wants_sorting =
                pass.found.sort.as_ref().is_some_and(|it| is_done || it.is_cut_short);
            if wants_sorting && terms.search_limit == SearchLimit::Near {
                terms.search_limit = SearchLimit::Whole;
                sorted = self.wake_ups.sorter.resort_if_needed().await;
            }
            if is_done {
                let explain = |error: Error| error.explained("all that was due has been moved");
                return sorted
                    .and(scheduled.unwrap_or(Ok(())))
                    .map(|()| moved)
                    .map_err(|error| explain(error).after_changing(moved));
            }
            pass.rest().await;
        }
    }

    async fn run(self: Arc<Self>) {
        let sorter = &self.wake_ups.sorter;
        tokio::select! {
            () = self.keep_transferring() => sorter.forget(),
            never = sorter.run() => match never {},
            never = keep_reclaiming(&self.store) => match never {},
            never = keep_name_stored(&self.store) => match never {},
            never = keep_offering(&self.store, &self.next_run, &self.wake_ups.alarm) => match never {},
        }
    }

    async fn keep_transferring(&self) {
        let sorter = &self.wake_ups.sorter;
        let queue = self.store.name();
        let subscription = self.store.transfers.listen(self.wake_ups.clone());
        let fallback = self.store.settings().fallback_interval;
        let mut standby = Standby::default();
        let (mut finder, mut look_ahead) =
            (self.store.order.position_finder(), LookAhead::default());
        let mut trigger = Trigger::Other;
        let mut batch = SMALL_BATCH;
        let mut failing = None;
        let mut is_behind = false;
        // Since when searches have been cut short without finding anything.
        let mut standstill = None;
        loop {
            self.wake_ups.alarm.reset();
            // In Sort mode: how far to search the order list.
            let search_limit = match standstill {
                _ if !sorter.can_resort() => SearchLimit::Whole,
                Some(since) if Instant::now() >= since + LONGEST_STANDSTILL => SearchLimit::Far,
                _ => SearchLimit::Near,
            };
            let is_on_duty = trigger != Trigger::Covering;
            let terms =
                TransferTerms { most: batch, is_on_duty, search_limit, checks_redis_clock: true };
            // The calls are boxed, so that the task of an idle queue takes little memory.
            let pass = match Box::pin(self.pass(clock::now(), terms, &mut finder)).await {
                Ok(pass)
                    if pass.found.next.or(pass.found.next_run).is_none()
                        && self.end_if_unwanted() =>
                {
                    return;
                }
                Ok(pass) => pass,
                Err(error) if self.gives_up_at(&error, &mut failing) => return,
                Err(_) => {
                    sleep(fallback.min(POLL_INTERVAL)).await;
                    continue;
                }
            };
            if failing.take().is_some() {
                tracing::info!(queue, "transfers work again");
            }
            if pass.found.moved > 0 || trigger == Trigger::OnTime {
                let listeners = self.ready_listeners.lock();
                listeners.iter().filter_map(Weak::upgrade).for_each(|it| it.values_are_ready());
            }
            if pass.lag > REPORTED_LAG && !is_behind {
                tracing::warn!(queue, lag_ms = pass.lag, "values are overdue; catching up");
            }
            is_behind = pass.lag > REPORTED_LAG;
            batch = pass.next_batch;
            pass.found.next_run.into_iter().for_each(|time| self.next_run.wake_at(time));
            sorter.observe(&pass.found);
            if pass.found.moved > 0 {
                standby.note_work(trigger, pass.lag);
            } else if pass.found.has_punctual_peer {
                standby.note_peer(trigger);
            }
            look_ahead.prepare_if_needed(&self.store, &pass.found, &mut finder).await;
            pass.rest().await;
            let left_entries = pass.found.sort.as_ref().filter(|sort| sort.is_cut_short);
            if left_entries.is_none() || pass.found.moved > 0 {
                standstill = None;
            } else {
                standstill.get_or_insert_with(Instant::now);
            }
            if let Some(sort) = left_entries {
                sorter
                    .progress(if sort.is_resorting { WAIT_FOR_RESORT } else { WAIT_FOR_PROMOTION })
                    .await;
            }

            let lateness = standby.lateness();
            let longest = match self.store.braces.proof() {
                Proof::Stranded => TRIAL_INTERVAL,
                _ if subscription.is_confirmed() => fallback,
                _ => fallback.min(POLL_INTERVAL),
            };
            // A deadline has to pass by Redis's clock too, so a host that is ahead sleeps longer.
            let sleeping =
                self.wake_ups.alarm.sleep(pass.found.next, lateness + pass.ahead, longest);
            trigger = match sleeping.await {
                _ if lateness > 0 => Trigger::Covering,
                Some(deadline) if deadline > pass.found.now => Trigger::OnTime,
                _ => Trigger::Other,
            };
        }
    }

    /// Calls the transfer script once, records what it did, and works out the next call's size.
    async fn pass(
        &self,
        now: i64,
        terms: TransferTerms,
        finder: &mut PositionFinder,
    ) -> Result<Pass> {
        let queue = self.store.name();
        let started = Instant::now();
        let braces = &self.store.braces;
        braces.look().await?;
        let found = self.store.transfers.transfer(now, terms, finder).await?;
        if !braces.proof().is_settled() {
            let has_pushed = found.moved > 0 || braces.proof() == Proof::Stranded;
            Box::pin(braces.prove(has_pushed))
                .await
                .map_err(|it| it.after_changing(found.moved))?;
        }
        self.format.note_moved(&found.sample);
        let Transferred { moved, junk, first, .. } = found;

        if moved > 0 || found.next.is_some() {
            self.store.presence.mark_seen();
        }
        let lag = first.map_or(0, |first| found.now.saturating_sub(first));
        if junk > 0 {
            let key = self.store.junk_key();
            tracing::warn!(queue, junk, key, "set aside entries that are in neither layout");
        }
        if moved > 0 {
            tracing::debug!(queue, moved, lag_ms = lag, "transferred");
        }
        Counter::Transferred.add(queue, moved);
        Gauge::TransferLag.set(queue, lag as f64 / 1000.0);
        self.last_success.store(clock::now(), Ordering::Relaxed);

        let ahead = now.saturating_sub(found.now);
        let mut pass = Pass { found, ahead, lag, next_batch: SMALL_BATCH, rest: Duration::ZERO };
        let has_caught_up = pass.found.next.is_none_or(|next| next > pass.found.now);
        if moved > 0 && has_caught_up && finder.is_in_use() {
            pass.rest = started.elapsed().min(LONGEST_REST);
        } else if moved > 0 && (pass.found.was_costly() || finder.is_in_use()) {
            pass.rest = (started.elapsed() / 16).min(POLL_INTERVAL);
        }
        if pass.found.was_costly() && !finder.can_help() {
            pass.next_batch = LARGE_BATCH;
        }
        Ok(pass)
    }

    /// Reports a failed transfer, and says whether the task is to end.
    fn gives_up_at(&self, error: &Error, failing: &mut Option<Failing>) -> bool {
        if error.kind() == ErrorKind::Closed {
            return true;
        }
        let queue = self.store.name();
        Counter::TransferErrors.add(queue, 1);
        let failing = failing.get_or_insert_with(|| {
            tracing::error!(queue, %error, "cannot transfer; trying again");
            let report = format_args!("cannot transfer {queue:?}: {error}");
            Failing { wrong_type_since: None, _trouble: self.store.lifecycle().report(report) }
        });
        if error.kind() != ErrorKind::WrongType {
            failing.wrong_type_since = None;
            return false;
        }
        // A key of the wrong type does not mend itself, so it ends a task that no handle is left for.
        let since = failing.wrong_type_since.get_or_insert_with(Instant::now);
        let gives_up =
            since.elapsed() >= self.store.settings().retry_timeout && self.end_if_unwanted();
        if gives_up {
            tracing::error!(queue, %error, "ending the transfers of a dropped queue");
        }
        gives_up
    }

    /// True if the task has to end now, since no handle is left and no deadline has been announced.
    fn end_if_unwanted(&self) -> bool {
        self.wake_ups.alarm.try_to_end(|| Arc::strong_count(&self.handles) > 1)
    }
}

impl Pass {
    async fn rest(&self) {
        if self.rest >= Duration::from_millis(1) {
            sleep(self.rest).await;
        }
    }
}

/// Passes deadlines on to the two tasks that sleep until them.
struct WakeUps {
    /// Wakes the transfer task. The sorter has an alarm of its own.
    alarm: Alarm,
    sorter: Sorter,
}

impl WakeUps {
    fn expect_deadline(&self, deadline: i64) {
        self.alarm.wake_at(deadline);
        self.sorter.expect_deadline(deadline);
    }
}

impl Listener for WakeUps {
    fn subscribed(&self) {
        self.alarm.wake_at(0);
    }

    fn message(&self, payload: &[u8]) {
        match str::from_utf8(payload).ok().and_then(|text| text.parse().ok()) {
            Some(deadline) => self.expect_deadline(deadline),
            None => tracing::debug!("ignoring a wake-up message that is no deadline"),
        }
    }
}
