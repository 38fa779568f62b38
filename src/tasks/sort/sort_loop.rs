//! The loop that promotes a Sort queue's entries, and starts its re-sorts. It runs beside the
//! transfer task, and sleeps in the other modes and while nothing is due soon.
//!
//! A lease in Redis picks one process to do the work. The lease only saves effort: the scripts are
//! safe from any number of processes at once.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep, timeout};

use super::resort::resort;
use super::resort_policy::{Advice, ResortPolicy, is_scattered};
use crate::lifecycle::Trouble;
use crate::store::{Promotion, PromotionOutcome, SearchLimit, Store, Transferred};
use crate::tasks::alarm::Alarm;
use crate::{Error, ErrorKind, Result, clock};

/// An entry is promoted up to this many milliseconds before its deadline. That is three ticks, so
/// it is at the head when Java's transfer looks for it, even if one promotion comes late.
const LEAD: i64 = 120;
/// The time between two promotions while entries keep coming due. Only the earliest deadline is
/// published, so the sorter finds other offers only by asking. An offer with a shorter delay than
/// this may be transferred before it is promoted, which only costs a longer search.
const TICK: Duration = Duration::from_millis(40);
/// The least time between two promotions. Without it, each published deadline would run a script.
const SHORTEST_PAUSE: Duration = Duration::from_millis(5);
/// How long other processes leave the work to the one that has last promoted, and so how long
/// nobody promotes after that one dies. While that one has work, it promotes again after half of this.
const LEASE: Duration = Duration::from_millis(250);
/// How often to try again while there is work that this process cannot do now, as when another has
/// the lease or a repair rebuilds the list.
const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// A queue whose first entry is overdue by this many milliseconds is working off a backlog. It gets
/// fewer promotions, which would only take Redis's time from the transfers.
const DRAINING_LAG: i64 = 1000;
const PAUSE_AFTER_ERROR: Duration = Duration::from_secs(1);
/// The pause after Redis has refused a re-sort, as for lack of memory or of a right. That does not
/// pass quickly, and each try may fill the memory with a new copy.
const PAUSE_AFTER_REFUSAL: Duration = Duration::from_secs(30);

pub(crate) struct Sorter {
    store: Arc<Store>,
    alarm: Alarm,
    /// Whether the queue was in Sort mode at the last transfer.
    is_on: AtomicBool,
    policy: Mutex<ResortPolicy>,
    /// Notified after a promotion or a re-sort, which may have brought entries into a transfer's reach.
    progressed: Notify,
    /// The reports to `Client::health`, while the last promotion or the last re-sort has failed.
    cannot_promote: Mutex<Option<Trouble>>,
    cannot_resort: Mutex<Option<Trouble>>,
}

/// When to promote next.
struct Plan {
    pause: Duration,
    /// After the pause, sleep until [`LEAD`] before this deadline, or before an earlier one that is
    /// announced. `None` waits for an announcement.
    deadline: Option<i64>,
    /// `Far` costs a pass over the whole list, so it only follows a search that was cut short.
    limit: SearchLimit,
}

impl Plan {
    fn again_in(pause: Duration) -> Self {
        Self::at(Some(0), pause)
    }

    fn at(deadline: Option<i64>, pause: Duration) -> Self {
        Self { pause, deadline, limit: SearchLimit::Near }
    }
}

impl Sorter {
    pub(crate) fn new(store: Arc<Store>) -> Self {
        Self {
            store,
            alarm: Alarm::default(),
            is_on: AtomicBool::new(false),
            policy: Mutex::default(),
            progressed: Notify::new(),
            cannot_promote: Mutex::default(),
            cannot_resort: Mutex::default(),
        }
    }

    /// Whether a transfer may leave to the sorter the entries that it cannot find cheaply.
    pub(crate) fn can_resort(&self) -> bool {
        self.policy.lock().can_resort()
    }

    /// Waits up to `longest` for this process's next promotion or re-sort. Another process's is not
    /// seen.
    pub(crate) async fn progress(&self, longest: Duration) {
        let _ = timeout(longest, self.progressed.notified()).await;
    }

    pub(crate) fn expect_deadline(&self, deadline: i64) {
        if self.is_on.load(Ordering::Relaxed) {
            self.alarm.wake_at(deadline);
        }
    }

    /// Learns the queue's mode and size from a transfer's reply, so that the sorter need not ask
    /// Redis while it is idle. Wakes the sorter at once if there may be work for it.
    pub(crate) fn observe(&self, transferred: &Transferred) {
        let Some(sort) = &transferred.sort else {
            if self.is_on.swap(false, Ordering::Relaxed) {
                self.forget();
            }
            return;
        };
        self.is_on.store(true, Ordering::Relaxed);
        self.policy.lock().note_size(sort.pending);
        if sort.is_cut_short || sort.is_resorting || self.policy.lock().has_grown(sort.pending) {
            self.alarm.wake_at(0);
        } else if let Some(next) = transferred.next {
            self.alarm.wake_at(not_before(next, LEASE / 2));
        }
    }

    pub(crate) async fn run(&self) -> Infallible {
        let mut deadline = None;
        let mut limit = SearchLimit::Near;
        loop {
            self.alarm.sleep(deadline, -LEAD, Duration::MAX).await;
            self.alarm.reset();
            let plan = Box::pin(self.promote_and_plan(limit)).await.unwrap_or_else(|error| {
                // The policy's pause outlasts ours, so transfers do not count on us between tries.
                self.report(&self.cannot_promote, &error);
                self.policy.lock().note_failure(2 * PAUSE_AFTER_ERROR);
                Plan::again_in(PAUSE_AFTER_ERROR)
            });
            if !plan.pause.is_zero() {
                sleep(plan.pause).await;
            }
            limit = plan.limit;
            deadline = plan.deadline.filter(|_| self.is_on.load(Ordering::Relaxed));
        }
    }

    /// Sorts once, for a caller that will not stay to promote. The re-sort is skipped if the list
    /// is not scattered, the next entries can be promoted at once, and no re-sort is under way.
    pub(crate) async fn resort_if_needed(&self) -> Result<()> {
        let sorting = &self.store.sorting;
        if !is_scattered(&sorting.disorder().await?) {
            let promotion = sorting.promote_once(clock::MAX_DEADLINE, SearchLimit::Near).await?;
            let is_cut_short =
                matches!(promotion.outcome, PromotionOutcome::Done(it) if it.is_cut_short);
            if !is_cut_short && !promotion.is_resorting {
                return Ok(());
            }
        }
        resort(&self.store, false).await.map(drop)
    }

    async fn promote(&self, limit: SearchLimit) -> Result<Promotion> {
        self.store.sorting.promote(clock::now().saturating_add(LEAD), limit, LEASE).await
    }

    /// Promotes once, re-sorts if that is called for, and says when to promote next.
    async fn promote_and_plan(&self, limit: SearchLimit) -> Result<Plan> {
        let Promotion { outcome, next, pending, is_resorting } = self.promote(limit).await?;
        *self.cannot_promote.lock() = None;
        let effort = match outcome {
            PromotionOutcome::Done(effort) => effort,
            PromotionOutcome::Off => return Ok(Plan::at(None, TICK)),
            PromotionOutcome::Paused => {
                self.policy.lock().note_failure(2 * POLL_INTERVAL);
                return Ok(Plan::again_in(POLL_INTERVAL));
            }
            // Keep asking: the lease's holder may die in a re-sort, or before it measures the list.
            PromotionOutcome::Taken if is_resorting || self.policy.lock().has_grown(pending) => {
                return Ok(Plan::again_in(POLL_INTERVAL));
            }
            PromotionOutcome::Taken => return Ok(Plan::at(next, POLL_INTERVAL)),
        };
        self.policy.lock().note_search(effort);
        let advice = self.policy.lock().advise(pending);
        if is_resorting || (advice == Advice::Measure && self.measure(pending).await?) {
            // Promotions stay near meanwhile: in a scattered list, a pass over all of it for one
            // entry would help none of the many behind that one.
            self.resort_and_promote(pending, SearchLimit::Near, is_resorting).await;
        } else if advice == Advice::Resort {
            self.resort_and_promote(pending, SearchLimit::Far, false).await;
        } else if effort.is_cut_short {
            let pause = if self.can_resort() { Duration::ZERO } else { POLL_INTERVAL };
            return Ok(Plan { limit: SearchLimit::Far, ..Plan::again_in(pause) });
        } else {
            self.progressed.notify_waiters();
            let is_draining = next.is_some_and(|next| next < clock::now() - DRAINING_LAG);
            let tick = if is_draining { LEASE / 2 } else { TICK };
            return Ok(Plan::at(next.map(|next| not_before(next, tick)), SHORTEST_PAUSE));
        }
        self.progressed.notify_waiters();
        Ok(Plan::again_in(SHORTEST_PAUSE))
    }

    /// Measures the disorder, and says whether the list is scattered.
    async fn measure(&self, pending: usize) -> Result<bool> {
        let is_scattered = is_scattered(&self.store.sorting.disorder().await?);
        self.policy.lock().note_measured(pending);
        if !is_scattered {
            *self.cannot_resort.lock() = None;
        }
        Ok(is_scattered)
    }

    /// Re-sorts, and goes on promoting within `limit` meanwhile, since a re-sort can take seconds.
    async fn resort_and_promote(&self, pending: usize, limit: SearchLimit, is_under_way: bool) {
        let started = Instant::now();
        let outcome = tokio::select! {
            outcome = resort(&self.store, is_under_way) => outcome,
            never = self.keep_promoting(limit) => match never {},
        };
        let took = started.elapsed();
        match outcome {
            Ok(true) => {
                *self.cannot_resort.lock() = None;
                self.policy.lock().note_sorted(pending, took);
            }
            // The queue changes too fast. The long pause keeps vain tries to a fifth of the time.
            Ok(false) => self.policy.lock().note_failure((4 * took).max(PAUSE_AFTER_ERROR)),
            Err(error) => {
                self.report(&self.cannot_resort, &error);
                let pause = if error.is_outage() { PAUSE_AFTER_ERROR } else { PAUSE_AFTER_REFUSAL };
                self.policy.lock().note_failure(pause);
            }
        }
    }

    /// Promotes during a re-sort, which also renews the lease. After a search that is cut short it
    /// slows down, since searches hold up the re-sort that will make them needless.
    async fn keep_promoting(&self, limit: SearchLimit) -> Infallible {
        let mut pause = TICK;
        loop {
            sleep(pause).await;
            pause = match self.promote(limit).await.map(|promotion| promotion.outcome) {
                Ok(PromotionOutcome::Done(effort)) if !effort.is_cut_short => {
                    self.progressed.notify_waiters();
                    TICK
                }
                _ => LEASE / 2,
            };
        }
    }

    /// Logs and reports the first of a run of failures.
    fn report(&self, trouble: &Mutex<Option<Trouble>>, error: &Error) {
        if error.kind() == ErrorKind::Closed {
            return;
        }
        trouble.lock().get_or_insert_with(|| {
            let queue = self.store.name();
            tracing::error!(queue, %error, "cannot sort the order list; transfers go on more slowly");
            self.store.lifecycle().report(format_args!("cannot sort {queue:?}: {error}"))
        });
    }

    /// Drops the costs and the reports, when the queue leaves Sort mode or the transfer task ends.
    pub(crate) fn forget(&self) {
        *self.policy.lock() = ResortPolicy::default();
        *self.cannot_promote.lock() = None;
        *self.cannot_resort.lock() = None;
    }
}

/// The deadline to sleep for, so that the sorter wakes [`LEAD`] before `deadline`, but no sooner
/// than `pause` from now.
fn not_before(deadline: i64, pause: Duration) -> i64 {
    deadline.max(clock::now().saturating_add(LEAD + pause.as_millis() as i64))
}
