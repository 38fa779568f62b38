//! A caller's side of a pop: its place among the waiters, and who runs the popper for it.
//!
//! A lone caller polls the popper itself, which saves two task switches and so about a third of a
//! round trip. As soon as anyone else needs the popper, or the caller leaves, it becomes a task.

use std::future::poll_fn;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use futures::future::BoxFuture;
use parking_lot::MutexGuard;
use tokio::sync::oneshot;
use tokio::time::timeout;

use super::Core;
use super::popper::{Popper, Run};
use super::waiters::{Payloads, Waiters};
use crate::Result;
use crate::connection::GRACE;
use crate::layout::End;

/// A running popper, and the caller that polled it last.
type Popping = (BoxFuture<'static, ()>, Waker);

/// Who polls the popper.
#[derive(Default)]
pub(super) enum Runner {
    #[default]
    Nobody,
    Task,
    /// The waiter with this id. The popper is taken out while it is being polled.
    Caller(u64, Option<Popping>),
}

/// Dropping it returns what the caller did not collect.
struct Place<'a> {
    core: &'a Arc<Core>,
    end: End,
    id: u64,
    served: oneshot::Receiver<()>,
}

impl Place<'_> {
    async fn served(&mut self) {
        poll_fn(|cx| self.poll_served(cx)).await;
    }

    fn poll_served(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        let waiters = &self.core.popper(self.end).waiters;
        let ours = match &mut waiters.lock().runner {
            Runner::Caller(id, popper) if *id == self.id => popper.take(),
            _ => None,
        };
        if let Some((mut popper, _)) = ours {
            let _runtime = self.core.connection().enter();
            if popper.as_mut().poll(cx).is_pending() {
                let mut waiters = waiters.lock();
                if let Runner::Caller(_, slot) = &mut waiters.runner {
                    // While it is ours, only this call can serve us. Whoever takes it wakes us.
                    *slot = Some((popper, cx.waker().clone()));
                    if waiters.is_waiting(self.id) {
                        return Poll::Pending;
                    }
                } else {
                    drop(waiters);
                    self.core.connection().spawn(popper);
                }
            }
        }
        Pin::new(&mut self.served).poll(cx).map(drop)
    }
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        self.core.change(self.end, |waiters| waiters.leave(self.id));
    }
}

impl Core {
    pub(super) fn popper(&self, end: End) -> &Popper {
        &self.poppers[end as usize]
    }

    /// Waits for at least one value. The result is empty only if `limit` has passed.
    ///
    /// A limit of zero waits for one look at the list. Any other is overrun by [`GRACE`] at most.
    pub(super) async fn pop(
        self: &Arc<Self>,
        end: End,
        most: usize,
        limit: Option<Duration>,
    ) -> Result<Payloads> {
        if most == 0 {
            return Ok(Vec::new());
        }
        self.start_transfers();
        let mut place = self.join(end, most, limit)?;
        match limit.filter(|limit| !limit.is_zero()) {
            None => place.served().await,
            Some(limit) if timeout(limit, place.served()).await.is_ok() => {}
            Some(_) => {
                self.change(end, |waiters| waiters.expire(place.id));
                if timeout(GRACE, place.served()).await.is_err() {
                    let is_arriving = self.reply_is_arriving(end);
                    self.change(end, |waiters| waiters.overrun(place.id, is_arriving));
                }
            }
        }
        self.popper(end).waiters.lock().collect(place.id)
    }

    pub(super) fn reply_is_arriving(&self, end: End) -> bool {
        // A server that refuses again and again keeps its socket busy too.
        if self.popper(end).waiters.lock().has_just_failed() {
            return false;
        }
        let parked_on = self.popper(end).parked_on.lock().clone();
        parked_on.map_or_else(|| self.connection().is_busy(self.keys.slot), |link| link.is_busy())
    }

    /// Like [`give_back`](Self::give_back), but waits until the values have got there.
    pub(super) async fn give_back_now(self: &Arc<Self>, end: End, values: Payloads) -> Result<()> {
        let failure = {
            let mut waiters = self.popper(end).waiters.lock();
            waiters.give_back(values);
            let failure = waiters.flush();
            self.react(end, waiters);
            failure
        };
        failure.await.map_or(Ok(()), Err)
    }

    /// Hands values to the next waiters, or back to the list.
    pub(super) fn give_back(self: &Arc<Self>, end: End, values: Payloads) {
        self.change(end, |waiters| waiters.give_back(values));
    }

    pub(super) fn dismiss_waiters(self: &Arc<Self>) {
        for end in [End::Front, End::Back] {
            self.change(end, Waiters::dismiss_all);
        }
    }

    fn join(self: &Arc<Self>, end: End, most: usize, limit: Option<Duration>) -> Result<Place<'_>> {
        let mut waiters = self.popper(end).waiters.lock();
        // Checked under the lock, so that `close` cannot pass this waiter by.
        self.connection().ensure_open()?;
        let (id, served) = waiters.join(most, limit.is_some());
        if limit == Some(Duration::ZERO) {
            waiters.expire(id);
        }
        match waiters.runner {
            Runner::Nobody => {
                waiters.runner = Runner::Caller(id, Some(self.new_popper(end)));
            }
            _ => self.react(end, waiters),
        }
        Ok(Place { core: self, end, id, served })
    }

    fn change(self: &Arc<Self>, end: End, edit: impl FnOnce(&mut Waiters)) {
        let mut waiters = self.popper(end).waiters.lock();
        edit(&mut waiters);
        self.react(end, waiters);
    }

    /// Sees to it that a task takes note of a change.
    fn react(self: &Arc<Self>, end: End, mut waiters: MutexGuard<'_, Waiters>) {
        let has_work = waiters.has_work();
        let popper = match &mut waiters.runner {
            Runner::Nobody if !has_work => return,
            Runner::Nobody => Some(self.new_popper(end)),
            Runner::Task => None,
            // If it is out, its caller will find that it is no longer the runner, and spawn it.
            Runner::Caller(_, popper) => popper.take(),
        };
        waiters.runner = Runner::Task;
        if waiters.wants_wake_up() {
            self.popper(end).changed.notify_one();
        }
        drop(waiters);
        if let Some((popper, caller)) = popper {
            self.connection().spawn(popper);
            caller.wake();
        }
    }

    /// `close` waits for it whoever polls it.
    fn new_popper(self: &Arc<Self>, end: End) -> Popping {
        (
            Box::pin(self.connection().track(Run::new(Arc::clone(self), end).serve())),
            Waker::noop().clone(),
        )
    }
}
