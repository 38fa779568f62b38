//! Claims jobs from one queue, and blocks on it while it has none.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::{Notify, oneshot};
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::settler::{Fence, Lease, Settlement};
use crate::connection::{Fault, Link, parse};
use crate::layout::scripts;
use crate::queue::{Core, Line};
use crate::telemetry::Counter;
use crate::{Error, ErrorKind, Result, clock};

/// The pause after a failure, and so the polling interval on a full Redis, which refuses `BLMOVE`.
const PAUSE: Duration = Duration::from_millis(200);
/// How long a moved value may wait in the inbox for one of our slots, before others get a chance.
const INBOX_PATIENCE: Duration = Duration::from_millis(50);

#[derive(Clone, Copy, Debug)]
pub(super) struct Terms {
    pub lease: Duration,
    pub max_attempts: u32,
    pub dead_retention: Duration,
}

impl Default for Terms {
    fn default() -> Self {
        Self {
            lease: Duration::from_secs(30),
            max_attempts: 10,
            dead_retention: Duration::from_secs(30 * 24 * 3600),
        }
    }
}

/// What the sources of one receiver share.
#[derive(Default)]
pub(super) struct Hub {
    /// Some source is worth a look sooner than was thought.
    pub changed: Notify,
    pub stop: CancellationToken,
    pub tasks: TaskTracker,
    /// Redis has shown that it can serve this receiver.
    pub proven: AtomicBool,
}

pub(super) struct Source {
    pub core: Arc<Core>,
    pub settlements: Line<Settlement, ()>,
    hub: Arc<Hub>,
    state: Mutex<State>,
    wanted: Notify,
}

struct State {
    next_look: Instant,
    parker_started: bool,
    parked: bool,
    /// Our `BLMOVE` has moved a value that no claim of ours has been after yet.
    unclaimed: bool,
    refusal: Option<Error>,
}

pub(super) type Claimed = Vec<(Lease, Vec<u8>)>;

impl Source {
    pub(super) fn new(core: Arc<Core>, hub: Arc<Hub>) -> Arc<Self> {
        let state = State {
            next_look: Instant::now(),
            parker_started: false,
            parked: false,
            unclaimed: false,
            refusal: None,
        };
        Arc::new(Self {
            core,
            settlements: Line::default(),
            hub,
            state: Mutex::new(state),
            wanted: Notify::new(),
        })
    }

    pub(super) fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        self.core.connection().spawn(self.hub.tasks.track_future(task));
    }

    pub(super) fn next_look(&self) -> Instant {
        self.state.lock().next_look
    }

    /// Brings the next claim forward, never back.
    pub(super) fn look_in(&self, wait: Duration) {
        let mut state = self.state.lock();
        state.next_look =
            Instant::now().checked_add(wait).map_or(state.next_look, |at| at.min(state.next_look));
        self.hub.changed.notify_waiters();
    }

    /// Runs in a task, so that what it claims for a caller who has left is released.
    pub(super) async fn claim(self: &Arc<Self>, most: usize, terms: Terms) -> Result<Claimed> {
        self.core.connection().ensure_open()?;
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
            (state.next_look, state.unclaimed) = (Instant::now() + idle, false);
        }

        // What a late reply brings is dropped, and so released.
        let late = Arc::clone(self);
        let request =
            request.salvage(move |reply| drop(reply.map(|it| late.read_claim(it, fence))));
        let (this, (reply, outcome)) = (Arc::clone(self), oneshot::channel());
        self.spawn(async move {
            let answer = this.core.connection().attempt(&request).await.map_err(Error::from);
            let claimed =
                this.core.explain(answer).await.and_then(|reply| this.read_claim(reply, fence));
            let _ = reply.send(claimed.inspect_err(|_| this.look_in(PAUSE)));
        });
        outcome.await.unwrap_or_else(|_| Err(Error::closed()))
    }

    fn read_claim(self: &Arc<Self>, reply: redis::Value, fence: Fence) -> Result<Claimed> {
        type Job = (Vec<u8>, u32, Vec<u8>);
        let (wait, buried, jobs): (i64, usize, Vec<Job>) = parse(reply)?;
        if let Ok(wait) = u64::try_from(wait) {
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
        loop {
            if timeout(INBOX_PATIENCE, self.wanted.notified()).await.is_err() {
                if std::mem::take(&mut self.state.lock().unclaimed) {
                    self.empty_inbox().await;
                }
                self.wanted.notified().await;
            }
            let outcome = self.block(blocked_on).await;
            if outcome.is_err() {
                sleep(PAUSE).await;
            }
            let mut state = self.state.lock();
            state.parked = false;
            if !matches!(outcome, Ok(false)) {
                (state.next_look, state.unclaimed) = (Instant::now(), true);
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
