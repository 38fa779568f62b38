//! The future that reads and writes one socket.
//!
//! A task runs it. But a caller can also give it a turn, so that a command is written before the
//! caller goes on: to code that blocks, or to the end of its process.

use std::future::poll_fn;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use futures::FutureExt;
use futures::future::BoxFuture;
use parking_lot::Mutex;
use tokio::task::unconstrained;
use tokio_util::task::AbortOnDropHandle;

pub(super) struct Driver {
    /// This outlives the task, so that the socket can still be written while a runtime shuts down.
    state: Arc<Mutex<State>>,
    task: AbortOnDropHandle<()>,
}

struct State {
    /// `None` once the socket has closed.
    future: Option<BoxFuture<'static, ()>>,
    /// Wakes the task.
    waker: Waker,
}

impl Driver {
    pub(super) fn start(future: impl Future<Output = ()> + Send + 'static) -> Self {
        let state = State { future: Some(future.boxed()), waker: Waker::noop().clone() };
        let state = Arc::new(Mutex::new(state));
        let shared = Arc::clone(&state);
        let task = tokio::spawn(poll_fn(move |cx| {
            let mut state = shared.lock();
            state.waker.clone_from(cx.waker());
            if state.future.as_mut().is_some_and(|future| future.poll_unpin(cx).is_pending()) {
                return Poll::Pending;
            }
            state.future = None;
            Poll::Ready(())
        }));
        Self { state, task: AbortOnDropHandle::new(task) }
    }

    pub(super) fn is_running(&self) -> bool {
        !self.task.is_finished()
    }

    /// Writes the commands that wait, as far as the socket takes them at once.
    pub(super) fn write_now(&self) {
        let State { future: slot, waker } = &mut *self.state.lock();
        let Some(future) = slot else { return };
        if unconstrained(future).poll_unpin(&mut Context::from_waker(waker)).is_ready() {
            *slot = None;
            self.task.abort();
        }
    }

    pub(super) fn close(&self) {
        self.task.abort();
        self.state.lock().future = None;
    }
}
