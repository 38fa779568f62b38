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
use tokio::time::timeout;

use super::pop_loop::{PopLoop, PopOwner};
use super::pop_state::{Locked, PopState, Runner, SuspendedLoop};
use super::returner::Returner;
use super::transfer::Transfer;
use super::waiters::Waiters;
use crate::Result;
use crate::connection::GRACE;
use crate::store::{End, Payloads, Store};

/// Pops from one end of one ready list.
pub(crate) struct Popper {
    store: Arc<Store>,
    end: End,
    transfer: Arc<Transfer>,
    returner: Arc<Returner>,
    state: PopState,
}

impl Popper {
    pub(super) fn new(
        store: Arc<Store>,
        end: End,
        transfer: Arc<Transfer>,
        returner: Arc<Returner>,
    ) -> Self {
        Self { store, end, transfer, returner, state: PopState::default() }
    }

    /// Waits for at least one value. The result is empty only if `limit` has passed.
    ///
    /// A limit of zero waits for one look at the list. Any other is overrun by [`GRACE`] at most.
    pub(crate) async fn pop(
        self: &Arc<Self>,
        most: usize,
        limit: Option<Duration>,
    ) -> Result<Payloads> {
        if most == 0 {
            return Ok(Vec::new());
        }
        self.transfer.start();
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

    /// Hands values to the next waiters, or back to the list.
    pub(crate) fn give_back(self: &Arc<Self>, values: Payloads) {
        self.change(|waiters| waiters.give_back(values));
    }

    /// Like [`give_back`](Self::give_back), but waits until the values have got there.
    pub(crate) async fn give_back_now(self: &Arc<Self>, values: Payloads) -> Result<()> {
        let failure = self.change(|waiters| {
            waiters.give_back(values);
            waiters.flush()
        });
        failure.await.map_or(Ok(()), Err)
    }

    /// Ends every wait, because the client closes.
    pub(super) fn dismiss_waiters(self: &Arc<Self>) {
        self.change(Waiters::dismiss_all);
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

    pub(super) fn usual_patience(&self) -> Duration {
        self.state.with_waiters(|waiters| waiters.usual_patience())
    }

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
        let (id, served) = locked.waiters.join(most, limit.is_some());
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

    /// Sees to it that a task takes note of a change.
    fn react(self: &Arc<Self>, mut locked: MutexGuard<'_, Locked>) {
        let has_work = locked.waiters.has_work();
        let to_spawn = match &mut locked.runner {
            Runner::Nobody if !has_work => return,
            Runner::Nobody => Some(self.new_loop()),
            Runner::Task => None,
            // If the loop is out, its caller will find that it is no longer the runner, and spawn it.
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

    /// `close` waits for the loop whoever polls it.
    fn new_loop(self: &Arc<Self>) -> SuspendedLoop {
        let future = self.store.lifecycle().track(PopLoop::new(Arc::clone(self)).run());
        SuspendedLoop { future: Box::pin(future), caller: Waker::noop().clone() }
    }
}

impl PopOwner for Popper {
    fn store(&self) -> &Arc<Store> {
        &self.store
    }

    fn end(&self) -> End {
        self.end
    }

    fn state(&self) -> &PopState {
        &self.state
    }

    fn returner(&self) -> &Returner {
        &self.returner
    }

    fn receive_late(self: &Arc<Self>, values: Payloads) {
        self.give_back(values);
    }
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
                    // While the loop is ours, only this call can serve us. Whoever takes it wakes us.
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
