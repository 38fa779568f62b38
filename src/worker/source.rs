//! Claims jobs from one queue, and blocks on it while it has none.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use futures::future::join_all;
use parking_lot::Mutex;
use tokio::sync::{Notify, oneshot};
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::receipt::Receipt;
use super::settler::{Fence, Lease, Settlement, Verdict};
use crate::connection::{Fault, Link, Trouble, parse};
use crate::layout::scripts;
use crate::queue::{Core, Line};
use crate::telemetry::Counter;
use crate::{Error, ErrorKind, Result, clock};

/// The pause after a failure, and so the polling interval on a full Redis, which refuses `BLMOVE`.
const PAUSE: Duration = Duration::from_millis(200);
/// While no socket can be had to block on, the wait between dials doubles up to this.
const LONGEST_REDIAL: Duration = Duration::from_secs(5);
/// How long a moved value may wait in the inbox for one of our slots, before others get a chance.
const INBOX_PATIENCE: Duration = Duration::from_millis(50);

#[derive(Clone, Copy, Debug)]
pub(super) struct Terms {
    pub lease: Duration,
    pub max_attempts: u32,
    pub dead_retention: Duration,
    pub bury_at_full_speed: bool,
}

impl Default for Terms {
    fn default() -> Self {
        Self {
            lease: Duration::from_secs(30),
            max_attempts: 10,
            dead_retention: Duration::from_secs(30 * 24 * 3600),
            bury_at_full_speed: false,
        }
    }
}

/// What the sources of one receiver share.
#[derive(Default)]
pub(super) struct Hub {
    /// Some source has answered, or is worth a look sooner than was thought.
    pub changed: Notify,
    pub stop: CancellationToken,
    pub tasks: TaskTracker,
    /// Redis has shown that it can serve this receiver.
    pub proven: AtomicBool,
}

pub(super) struct Source {
    pub core: Arc<Core>,
    pub settlements: Line<Settlement, ()>,
    pub receipt: Receipt,
    hub: Arc<Hub>,
    state: Mutex<State>,
    wanted: Notify,
}

/// What is known of a queue without asking Redis.
#[derive(Clone, Copy)]
pub(super) struct Outlook {
    pub next_look: Instant,
    /// It had a value to claim when we last heard, and no look has been sent since.
    pub stocked: bool,
    /// How many looks are under way.
    pub unanswered: usize,
    /// How many values were claimed since it was last seen empty.
    pub streak: usize,
    /// How long the last look that worked took.
    pub round_trip: Duration,
}

struct State {
    outlook: Outlook,
    /// Why the last look failed, if it did.
    trouble: Option<Trouble>,
    parker_started: bool,
    parked: bool,
    /// Our `BLMOVE` has moved a value that no claim of ours has been after yet.
    unclaimed: bool,
    refusal: Option<Error>,
}

pub(super) type Claimed = Vec<(Lease, Vec<u8>)>;

impl Source {
    pub(super) fn new(core: Arc<Core>, hub: Arc<Hub>) -> Arc<Self> {
        let outlook = Outlook {
            next_look: Instant::now(),
            stocked: false,
            unanswered: 0,
            streak: 0,
            round_trip: Duration::ZERO,
        };
        let state = State {
            outlook,
            trouble: None,
            parker_started: false,
            parked: false,
            unclaimed: false,
            refusal: None,
        };
        Arc::new(Self {
            core,
            settlements: Line::default(),
            receipt: Receipt::new(),
            hub,
            state: Mutex::new(state),
            wanted: Notify::new(),
        })
    }

    pub(super) fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        self.core.connection().spawn(self.hub.tasks.track_future(task));
    }

    pub(super) fn outlook(&self) -> Outlook {
        self.state.lock().outlook
    }

    /// Brings the next look forward, never back.
    pub(super) fn look_in(&self, wait: Duration) {
        if let Some(at) = Instant::now().checked_add(wait) {
            let outlook = &mut self.state.lock().outlook;
            outlook.next_look = outlook.next_look.min(at);
        }
        self.hub.changed.notify_waiters();
    }

    /// Claims up to `most` values. With zero, it only learns whether there are any. The hub is
    /// notified of the answer.
    ///
    /// Runs in a task, so that what it claims for a caller who has left is released.
    pub(super) fn look(
        self: &Arc<Self>,
        most: usize,
        terms: Terms,
    ) -> Result<oneshot::Receiver<Result<Claimed>>> {
        self.core.start_transfers();
        let fence = uuid::Uuid::now_v7().into_bytes();
        let retention = clock::millis(terms.dead_retention).unwrap_or(clock::MAX_DEADLINE);
        let request = self.core.keys.job_script(&scripts::CLAIM).arg(&fence[..]).arg(most);
        let request =
            request.arg(clock::millis(terms.lease)?).arg(terms.max_attempts).arg(retention);
        {
            // Nothing tells us of other workers' leases, so we look about once a lease.
            let idle = self.core.connection().settings().fallback_interval.min(terms.lease);
            let mut state = self.state.lock();
            state.outlook.next_look = Instant::now() + idle;
            state.outlook.stocked = false;
            state.outlook.unanswered += 1;
            state.unclaimed &= most == 0;
        }

        // What a late reply brings is dropped, and so released.
        let late = Arc::clone(self);
        let request =
            request.salvage(move |reply| drop(reply.map(|it| late.read_claim(it, fence))));
        let (this, (reply, outcome)) = (Arc::clone(self), oneshot::channel());
        self.spawn(async move {
            let sent = Instant::now();
            let answer = this.core.connection().attempt(&request).await;
            let answer = answer.map_err(|fault| match fault {
                Fault::Lost(error) if most > 0 => error.uncertain(),
                fault => fault.into(),
            });
            let claimed =
                this.core.explain(answer).await.and_then(|reply| this.read_claim(reply, fence));
            let claimed = match claimed {
                Ok(claimed) if sent.elapsed() > terms.lease / 3 => Ok(renew(claimed, terms).await),
                claimed => claimed,
            };
            this.note_answer(&claimed, sent.elapsed());
            let _ = reply.send(claimed);
            this.hub.changed.notify_waiters();
        });
        Ok(outcome)
    }

    fn note_answer(&self, answer: &Result<Claimed>, round_trip: Duration) {
        let outage = answer.as_ref().err().filter(|it| it.is_outage());
        let mut state = self.state.lock();
        let report = |error| {
            self.core
                .connection()
                .report(format_args!("cannot claim from {:?}: {error}", self.core.name))
                .fading()
        };
        let was_failing =
            std::mem::replace(&mut state.trouble, answer.as_ref().err().map(report)).is_some();
        state.outlook.unanswered -= 1;
        if let Ok(claimed) = answer {
            state.outlook.round_trip = round_trip;
            let streak = state.outlook.streak.saturating_add(claimed.len());
            state.outlook.streak = if state.outlook.stocked { streak } else { 0 };
        }
        drop(state);
        if let Some(error) = outage.filter(|_| !was_failing) {
            tracing::warn!(queue = self.core.name, %error, "cannot claim; trying again");
        }
        if answer.is_err() {
            self.look_in(PAUSE);
        }
    }

    fn read_claim(self: &Arc<Self>, reply: redis::Value, fence: Fence) -> Result<Claimed> {
        type Job = (Vec<u8>, u32, Vec<u8>);
        let (wait, buried, jobs): (i64, usize, Vec<Job>) = parse(reply)?;
        if let Ok(wait) = u64::try_from(wait) {
            self.state.lock().outlook.stocked |= wait == 0;
            self.look_in(Duration::from_millis(wait));
        }
        if buried > 0 {
            tracing::error!(queue = self.core.name, buried, "the last lease ran out; buried");
            Counter::Buried.add(&self.core.name, buried);
        }
        self.hub.proven.fetch_or(!jobs.is_empty(), Ordering::Relaxed);
        let hold = |(id, attempt, payload): Job| {
            let (source, size) = (Arc::clone(self), payload.len());
            (Lease { source, id, fence, attempt, size, release_on_drop: true }, payload)
        };
        Ok(jobs.into_iter().map(hold).collect())
    }

    /// Sees to it that a `BLMOVE` is waiting. Fails if Redis refused the last one.
    pub(super) fn park(self: &Arc<Self>) -> Result<()> {
        let mut state = self.state.lock();
        state.refusal.take().map_or(Ok(()), Err)?;
        if !std::mem::replace(&mut state.parked, true) {
            self.wanted.notify_one();
        }
        if !std::mem::replace(&mut state.parker_started, true) {
            drop(state);
            self.spawn(Arc::clone(self).run_parker());
        }
        Ok(())
    }

    async fn run_parker(self: Arc<Self>) {
        let mut blocked_on = None;
        tokio::select! {
            () = self.keep_parking(&mut blocked_on) => {}
            () = self.hub.stop.cancelled() => {}
            () = self.core.connection().closing.cancelled() => {}
        }
        // Only hanging up ends a BLMOVE. Redis may notice that a moment after our next command.
        if let Some(link) = blocked_on {
            link.hang_up().await;
        }
        if self.empty_inbox().await {
            self.empty_inbox().await;
        }
    }

    async fn keep_parking(&self, blocked_on: &mut Option<Link>) {
        let mut redial = Redial::default();
        loop {
            if timeout(INBOX_PATIENCE, self.wanted.notified()).await.is_err() {
                if std::mem::take(&mut self.state.lock().unclaimed) {
                    self.empty_inbox().await;
                }
                self.wanted.notified().await;
            }
            let outcome = match redial.too_soon() {
                Some(fault) => Err(fault),
                None => {
                    let outcome = self.block(blocked_on).await;
                    redial.note(&outcome, &self.core.name);
                    outcome
                }
            };
            if outcome.is_err() {
                sleep(PAUSE).await;
            }
            let mut state = self.state.lock();
            state.parked = false;
            if !matches!(outcome, Ok(false)) {
                state.outlook.next_look = Instant::now();
                state.outlook.stocked |= outcome.is_ok();
                state.unclaimed = true;
            }
            match outcome {
                Ok(_) => self.hub.proven.store(true, Ordering::Relaxed),
                Err(Fault::Refused(error)) if error.kind() != ErrorKind::OutOfMemory => {
                    state.refusal = Some(error.explained("workers need the BLMOVE of Redis 6.2"));
                }
                Err(_) => {}
            }
            self.hub.changed.notify_waiters();
        }
    }

    /// Says whether it moved a value. That is then safe in the inbox, even if the reply is lost.
    async fn block(&self, blocked_on: &mut Option<Link>) -> Result<bool, Fault> {
        let (keys, connection) = (&self.core.keys, self.core.connection());
        let link = blocked_on.insert(connection.check_out(keys.slot, None).await?);
        let wait = link.longest_block(connection.settings().fallback_interval);
        let request = keys.command("BLMOVE", &keys.ready).arg(&keys.inbox).arg("LEFT").arg("RIGHT");
        let request = request.arg(wait.as_secs()).blocking(wait);
        let reply = connection.exchange(link, &request, None).await;
        blocked_on.take().into_iter().for_each(|link| connection.check_in(link));
        Ok(reply? != redis::Value::Nil)
    }

    /// One attempt is enough: any worker's next claim empties the inbox too.
    async fn empty_inbox(&self) -> bool {
        let request = self.core.keys.job_script(&scripts::RELEASE).arg("inbox");
        self.core.connection().attempt(&request).await.is_ok()
    }
}

/// Leases run from when Redis granted them, so a slow reply uses them up on its way. Unless they are
/// renewed before the next claim, that one would take the same values again, and so for ever.
async fn renew(claimed: Claimed, terms: Terms) -> Claimed {
    let millis = clock::millis(terms.lease).unwrap_or(clock::MAX_DEADLINE);
    let renewals = claimed.iter().map(|(lease, _)| lease.submit(Verdict::Extend(millis)));
    let outcomes = join_all(renewals).await;
    let is_held =
        |outcome: &Result<()>| !outcome.as_ref().is_err_and(|it| it.kind() == ErrorKind::LeaseLost);
    let still_held = |((mut lease, payload), outcome): ((Lease, _), _)| {
        lease.release_on_drop = is_held(&outcome);
        lease.release_on_drop.then_some((lease, payload))
    };
    claimed.into_iter().zip(outcomes).filter_map(still_held).collect()
}

/// Spaces out `BLMOVE`s that cannot run, as at `maxclients`. The queue is polled in between.
#[derive(Default)]
struct Redial {
    last_failure: Option<(Instant, Error)>,
    wait: Duration,
}

impl Redial {
    /// The last failure again, until it is time for another try.
    fn too_soon(&self) -> Option<Fault> {
        let (when, error) = self.last_failure.as_ref()?;
        (when.elapsed() < self.wait).then(|| Fault::NotRun(error.clone()))
    }

    fn note(&mut self, outcome: &Result<bool, Fault>, queue: &str) {
        let Err(Fault::NotRun(error) | Fault::Lost(error)) = outcome else {
            *self = Self::default();
            return;
        };
        if self.last_failure.replace((Instant::now(), error.clone())).is_none() {
            tracing::warn!(queue, %error, "cannot block on the queue; polling it instead");
        }
        self.wait = (2 * self.wait).clamp(PAUSE, LONGEST_REDIAL);
    }
}
