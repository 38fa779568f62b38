//! Calls that wait to go out in batches. One batch is in flight, and those that arrive meanwhile
//! share the next. The task that sends them exists only while there are some.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::oneshot;
use tokio::time::Instant;

use crate::{Error, ErrorKind, Result};

/// In an outage, calls whose time is nearly up fail together, and not in a batch each.
const MOST_EARLY: Duration = Duration::from_millis(250);

pub(crate) struct Caller<R> {
    reply: oneshot::Sender<Result<R>>,
    since: Instant,
}

impl<R> Caller<R> {
    /// False if the caller has left.
    pub(crate) fn answer(self, outcome: Result<R>) -> bool {
        self.reply.send(outcome).is_ok()
    }
}

pub(crate) type Batch<C, R> = Vec<(C, Caller<R>)>;

pub(crate) struct Line<C, R>(Arc<Mutex<State<C, R>>>);

struct State<C, R> {
    calls: VecDeque<(C, Caller<R>)>,
    has_task: bool,
    /// Waiting behind batches that worked does not count against a call's retry timeout.
    last_success: Instant,
}

impl<C, R> Default for Line<C, R> {
    fn default() -> Self {
        let state = State { calls: VecDeque::new(), has_task: false, last_success: Instant::now() };
        Self(Arc::new(Mutex::new(state)))
    }
}

impl<C, R> Line<C, R> {
    pub(crate) fn is_idle(&self) -> bool {
        !self.0.lock().has_task
    }

    /// `since` is when the call was made. It goes ahead even if the returned future is dropped.
    pub(crate) fn join(
        &self,
        call: C,
        since: Instant,
        start_task: &dyn Fn(Duty<C, R>),
    ) -> impl Future<Output = Result<R>> + use<C, R> {
        let (reply, outcome) = oneshot::channel();
        let mut state = self.0.lock();
        state.calls.push_back((call, Caller { reply, since }));
        let had_task = std::mem::replace(&mut state.has_task, true);
        drop(state);
        if !had_task {
            start_task(Duty { line: Arc::clone(&self.0), in_flight: 0, is_over: false });
        }
        async { outcome.await.unwrap_or_else(|_| Err(Error::closed().uncertain())) }
    }
}

/// The task's side of a line. If its runtime drops it, the calls fail instead of waiting for ever.
pub(crate) struct Duty<C, R> {
    line: Arc<Mutex<State<C, R>>>,
    in_flight: usize,
    is_over: bool,
}

impl<C, R> Duty<C, R> {
    /// The first call, and those after it for as long as `fits(first, call)`, which sees the first
    /// too. `None` tells the task to end.
    pub(crate) fn next_batch(
        &mut self,
        mut fits: impl FnMut(&C, &C) -> bool,
    ) -> Option<Batch<C, R>> {
        let mut state = self.line.lock();
        // The last batch worked, unless `fail` has taken it.
        if self.in_flight > 0 {
            state.last_success = Instant::now();
        }
        let Some((first, _)) = state.calls.front() else {
            state.has_task = false;
            self.is_over = true;
            return None;
        };
        self.in_flight =
            state.calls.iter().take_while(|(call, _)| fits(first, call)).count().max(1);
        Some(state.calls.drain(..self.in_flight).collect())
    }

    /// When the retry timeout of a batch starts: with the call that has waited longest.
    pub(crate) fn start_of(&self, batch: &Batch<C, R>) -> Instant {
        let oldest = batch.iter().map(|(_, caller)| caller.since).min();
        oldest.unwrap_or_else(Instant::now).max(self.line.lock().last_success)
    }

    /// Gives the calls that fail with `batch`, each with its error.
    ///
    /// If the batch ran out of time, those are all the calls that have waited as long. Its younger
    /// calls get the rest of their own time, if it certainly did not apply.
    pub(crate) fn fail(
        &mut self,
        mut batch: Batch<C, R>,
        error: &Error,
        retry_timeout: Duration,
    ) -> Vec<(C, Caller<R>, Error)> {
        self.in_flight = 0;
        let is_closed = error.kind() == ErrorKind::Closed;
        let is_outage = error.is_outage() || error.kind() == ErrorKind::NotReplicated;
        let mut unsent = VecDeque::new();
        if is_closed || (is_outage && self.start_of(&batch).elapsed() >= retry_timeout) {
            let nearly = retry_timeout - (retry_timeout / 20).min(MOST_EARLY);
            let is_late = |(_, it): &(C, Caller<R>)| is_closed || it.since.elapsed() >= nearly;
            let calls = &mut self.line.lock().calls;
            (unsent, *calls) = std::mem::take(calls).into_iter().partition(is_late);
            if !error.may_have_applied() {
                let younger: Vec<_> = batch.extract_if(.., |call| !is_late(call)).collect();
                younger.into_iter().rev().for_each(|call| calls.push_front(call));
            }
        }
        let not_sent = error.unsent();
        let sent = batch.into_iter().map(|(call, caller)| (call, caller, error.clone()));
        let unsent = unsent.into_iter().map(|(call, caller)| (call, caller, not_sent.clone()));
        sent.chain(unsent).collect()
    }
}

impl<C, R> Drop for Duty<C, R> {
    fn drop(&mut self) {
        if self.is_over {
            return;
        }
        let mut state = self.line.lock();
        state.has_task = false;
        let waiting = std::mem::take(&mut state.calls);
        drop(state);
        tracing::error!(
            calls = self.in_flight + waiting.len(),
            "the runtime has ended, so these writes may not be stored; call Client::close first"
        );
    }
}
