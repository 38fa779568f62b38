//! What the callers at one end of a ready list share with the loop that pops for them.

use std::sync::atomic::AtomicBool;
use std::task::Waker;

use futures::future::BoxFuture;
use parking_lot::Mutex;
use tokio::sync::Notify;

use super::held_lists::Taken;
use crate::connection::Link;

pub(super) type Waiters = super::waiters::Waiters<Taken>;

#[derive(Default)]
pub(super) struct PopState {
    pub locked: Mutex<Locked>,
    /// Notified when the waiters need more of the loop than to go on blocking.
    pub changed: Notify,
    /// The socket of the blocking pop that is under way.
    pub blocked_on: Mutex<Option<Link>>,
    /// The queue was bounded, paused or limited when the pop script last ran.
    pub needs_script: AtomicBool,
    /// Redis has refused `BLMOVE`, so waits are in `BLPOP`.
    pub lacks_blmove: AtomicBool,
    /// Redis has refused `LMOVE`, so each clearing is written by itself.
    pub lacks_lmove: AtomicBool,
}

/// Under one lock, so that no waiter can join just as the loop ends.
#[derive(Default)]
pub(super) struct Locked {
    pub waiters: Waiters,
    pub runner: Runner,
}

/// Who polls the pop loop.
#[derive(Default)]
pub(super) enum Runner {
    #[default]
    Nobody,
    Task,
    /// The waiter with this id. The loop is `None` while that waiter is polling it.
    Caller(u64, Option<SuspendedLoop>),
}

pub(super) struct SuspendedLoop {
    pub future: BoxFuture<'static, ()>,
    /// Wakes the caller that polled it last.
    pub caller: Waker,
}

impl PopState {
    pub(super) fn with_waiters<R>(&self, act: impl FnOnce(&mut Waiters) -> R) -> R {
        act(&mut self.locked.lock().waiters)
    }

    /// Ends when the waiters need more than to go on waiting.
    pub(super) async fn wake_up_wanted(&self) {
        loop {
            self.changed.notified().await;
            if self.with_waiters(|waiters| waiters.wants_wake_up()) {
                return;
            }
        }
    }
}
