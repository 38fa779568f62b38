//! The callers' side of popping: waiting in line, and seeing to it that someone runs the pop loop.
//!
//! A lone caller polls the loop itself, which saves two task switches and so about a third of a
//! round trip. As soon as anyone else needs the loop, or the caller leaves, it becomes a task.

use std::future::poll_fn;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use parking_lot::MutexGuard;
use tokio::sync::oneshot;
use tokio::time::{Instant, timeout};

use super::held_lists::{HeldLists, Taken};
use super::pop_loop::PopLoop;
use super::pop_state::{Locked, PopState, Runner, SuspendedLoop, Waiters};
use super::put_back::PutBackWriter;
use crate::connection::GRACE;
use crate::job_id::JobId;
use crate::store::{End, Store};
use crate::tasks::transfer::Transfer;
use crate::{Error, Result};

/// Pops from one end of one ready list.
pub(crate) struct Popper {
    pub(super) store: Arc<Store>,
    pub(super) end: End,
    transfer: Arc<Transfer>,
    pub(super) put_backs: Arc<PutBackWriter>,
    /// `None` if popped values are not to be held in Redis.
    pub(super) held_lists: Option<Arc<HeldLists>>,
    pub(super) state: PopState,
}

impl Popper {
    pub(in crate::tasks) fn new(
        store: Arc<Store>,
        end: End,
        transfer: Arc<Transfer>,
        put_backs: Arc<PutBackWriter>,
        at_most_once: bool,
    ) -> Self {
        let held_lists = (!at_most_once).then(|| Arc::new(HeldLists::new(Arc::clone(&store), end)));
        Self { store, end, transfer, put_backs, held_lists, state: PopState::default() }
    }

    /// Waits for at least one value. The result is empty only if `limit` has passed. The caller has
    /// to [hand the values over](Taken::hand_over), or give them back.
    ///
    /// A limit of zero waits for Redis to answer one pop. Any other is overrun by [`GRACE`] at most.
    pub(crate) async fn pop(
        self: &Arc<Self>,
        most: usize,
        limit: Option<Duration>,
    ) -> Result<Vec<Taken>> {
        if most == 0 {
            return Ok(Vec::new());
        }
        self.transfer.start();
        let started = Instant::now();
        let mut left = limit;
        loop {
            let mut values = self.wait_in_line(most, left).await?;
            let Some(lists) = self.held_lists.as_ref().filter(|_| !values.is_empty()) else {
                return Ok(values);
            };
            lists.drop_expired(&mut values).await;
            if !values.is_empty() {
                return Ok(values);
            }
            left = limit.map(|limit| limit.saturating_sub(started.elapsed()));
        }
    }

    async fn wait_in_line(
        self: &Arc<Self>,
        most: usize,
        limit: Option<Duration>,
    ) -> Result<Vec<Taken>> {
        let mut waiter = self.join(most, limit)?;
        match limit.filter(|limit| !limit.is_zero()) {
            None => waiter.served().await,
            Some(limit) if timeout(limit, waiter.served()).await.is_ok() => {}
            Some(_) => {
                self.change(|waiters| waiters.expire(waiter.id));
                if timeout(GRACE, waiter.served()).await.is_err() {
                    let is_arriving = self.reply_is_arriving();
                    self.change(|waiters| waiters.overrun(waiter.id, is_arriving));
                }
            }
        }
        self.state.with_waiters(|waiters| waiters.collect(waiter.id))
    }

    pub(crate) fn queue(&self) -> &str {
        self.store.name()
    }

    /// Hands values to the next waiters, or back to the list.
    pub(crate) fn give_back(self: &Arc<Self>, values: Vec<Taken>) {
        self.change(|waiters| waiters.give_back(values));
    }

    /// Like [`give_back`](Self::give_back), but waits until the values have got there.
    pub(crate) async fn give_back_now(self: &Arc<Self>, values: Vec<Taken>) -> Result<()> {
        let failure = self.change(|waiters| {
            waiters.give_back(values);
            waiters.flush()
        });
        failure.await.map_or(Ok(()), Err)
    }

    /// Makes a dead letter of `value`, even if the future is dropped. `None` if the value has gone back
    /// to the list meanwhile, where it also goes after a failure.
    pub(crate) async fn bury(
        self: &Arc<Self>,
        value: Taken,
        error: String,
    ) -> Result<Option<JobId>> {
        let this = Arc::clone(self);
        let task = self.store.lifecycle().spawn(async move {
            let outcome = value.bury(&this.store, &error).await;
            match &outcome {
                // A held one goes back by being dropped, unless it has been buried after all.
                Err(_) if value.is_held() => {}
                Err(error) if error.may_have_applied() => {
                    this.put_backs.record_loss(vec![value.payload], error)
                }
                Err(_) => this.give_back(vec![value]),
                Ok(_) => {}
            }
            outcome
        });
        task.await.unwrap_or_else(|_| Err(Error::closed()))
    }

    /// Ends every wait, because the client closes.
    pub(in crate::tasks) fn end_waits(self: &Arc<Self>) {
        self.change(Waiters::end_all);
    }

    /// The length of the list, or `None` if one attempt to read it fails.
    pub(super) async fn count_ready(&self) -> Result<Option<usize>> {
        self.store.lifecycle().ensure_open()?;
        self.transfer.start();
        Ok(self.store.ready.len_if_reachable().await)
    }

    pub(super) fn is_stalled(&self) -> bool {
        self.state.with_waiters(|waiters| waiters.is_stalled())
    }

    pub(super) fn late_after(&self) -> Duration {
        self.state.with_waiters(|waiters| waiters.late_after())
    }

    /// Whether bytes are moving on the pop's socket, so that Redis is slow and not away.
    pub(super) fn reply_is_arriving(&self) -> bool {
        // A server that refuses again and again keeps its socket busy too.
        if self.state.with_waiters(|waiters| waiters.has_just_failed()) {
            return false;
        }
        let blocked_on = self.state.blocked_on.lock().clone();
        blocked_on.map_or_else(|| self.store.is_busy(), |link| link.is_busy())
    }

    fn join(self: &Arc<Self>, most: usize, limit: Option<Duration>) -> Result<WaiterGuard<'_>> {
        let mut locked = self.state.locked.lock();
        // Checked under the lock, so that `close` cannot pass this waiter by.
        self.store.lifecycle().ensure_open()?;
        let (id, served) = locked.waiters.join(most, limit.map(deadline_after));
        if limit == Some(Duration::ZERO) {
            locked.waiters.expire(id);
        }
        match locked.runner {
            Runner::Nobody => locked.runner = Runner::Caller(id, Some(self.new_loop())),
            _ => self.react(locked),
        }
        Ok(WaiterGuard { popper: self, id, served })
    }

    fn change<R>(self: &Arc<Self>, edit: impl FnOnce(&mut Waiters) -> R) -> R {
        let mut locked = self.state.locked.lock();
        let result = edit(&mut locked.waiters);
        self.react(locked);
        result
    }

    /// After a change to the waiters, makes the loop run as a task, and wakes it if it has to act.
    fn react(self: &Arc<Self>, mut locked: MutexGuard<'_, Locked>) {
        let has_work = locked.waiters.has_work();
        let to_spawn = match &mut locked.runner {
            Runner::Nobody if !has_work => return,
            Runner::Nobody => Some(self.new_loop()),
            Runner::Task => None,
            // If the caller is polling the loop right now, it will see this change and spawn the loop.
            Runner::Caller(_, suspended) => suspended.take(),
        };
        locked.runner = Runner::Task;
        if locked.waiters.wants_wake_up() {
            self.state.changed.notify_one();
        }
        drop(locked);
        if let Some(SuspendedLoop { future, caller }) = to_spawn {
            self.store.lifecycle().spawn(future);
            caller.wake();
        }
    }

    /// Makes a loop that `close` waits for, whether a task or a caller polls it.
    fn new_loop(self: &Arc<Self>) -> SuspendedLoop {
        let future = self.store.lifecycle().track(PopLoop::new(Arc::clone(self)).run());
        SuspendedLoop { future: Box::pin(future), caller: Waker::noop().clone() }
    }
}

/// A limit that is too long to add is as good as a year.
fn deadline_after(limit: Duration) -> Instant {
    Instant::now() + limit.min(Duration::from_secs(365 * 24 * 3600))
}

/// One caller among the waiters. Dropping it gives back what the caller did not collect.
struct WaiterGuard<'a> {
    popper: &'a Arc<Popper>,
    id: u64,
    served: oneshot::Receiver<()>,
}

impl WaiterGuard<'_> {
    async fn served(&mut self) {
        poll_fn(|cx| self.poll_served(cx)).await;
    }

    fn poll_served(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        let lifecycle = self.popper.store.lifecycle();
        let ours = match &mut self.popper.state.locked.lock().runner {
            Runner::Caller(id, suspended) if *id == self.id => suspended.take(),
            _ => None,
        };
        if let Some(SuspendedLoop { mut future, .. }) = ours {
            let _runtime = lifecycle.enter();
            if future.as_mut().poll(cx).is_pending() {
                let mut locked = self.popper.state.locked.lock();
                if let Runner::Caller(_, suspended) = &mut locked.runner {
                    // Only the loop can serve us, and it has our waker. Whoever takes it over wakes us.
                    *suspended = Some(SuspendedLoop { future, caller: cx.waker().clone() });
                    if locked.waiters.is_waiting(self.id) {
                        return Poll::Pending;
                    }
                } else {
                    drop(locked);
                    lifecycle.spawn(future);
                }
            }
        }
        Pin::new(&mut self.served).poll(cx).map(drop)
    }
}

impl Drop for WaiterGuard<'_> {
    fn drop(&mut self) {
        self.popper.change(|waiters| waiters.leave(self.id));
    }
}
