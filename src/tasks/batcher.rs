//! Calls that wait to go out in batches. One batch is in flight, and those that arrive meanwhile
//! share the next. The task that sends them exists only while there are some.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::oneshot;
use tokio::time::Instant;

use crate::{Error, ErrorKind, Result};

/// In an outage, a call may fail this much before its retry timeout. So calls whose time is nearly
/// up fail together, and do not each get a batch of their own.
const MOST_EARLY: Duration = Duration::from_millis(250);

/// Whoever waits for the result of one call.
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

/// A call that has failed, and has not been answered yet.
pub(crate) struct Failed<C, R> {
    pub call: C,
    pub caller: Caller<R>,
    pub error: Error,
}

/// `C` is a call, and `R` its result.
pub(crate) struct Batcher<C, R>(Arc<Mutex<State<C, R>>>);

struct State<C, R> {
    calls: VecDeque<(C, Caller<R>)>,
    has_task: bool,
    /// Waiting behind batches that worked does not count against a call's retry timeout.
    last_success: Instant,
}

impl<C, R> Default for Batcher<C, R> {
    fn default() -> Self {
        let state = State { calls: VecDeque::new(), has_task: false, last_success: Instant::now() };
        Self(Arc::new(Mutex::new(state)))
    }
}

impl<C, R> Batcher<C, R> {
    pub(crate) fn is_idle(&self) -> bool {
        !self.0.lock().has_task
    }

    /// Adds `call`, which was made at `since`, to the line. It goes ahead even if the returned
    /// future is dropped. `start_task` is called if no task is sending batches now.
    pub(crate) fn join(
        &self,
        call: C,
        since: Instant,
        start_task: &dyn Fn(Dispatcher<C, R>),
    ) -> impl Future<Output = Result<R>> + use<C, R> {
        let (reply, outcome) = oneshot::channel();
        let mut state = self.0.lock();
        state.calls.push_back((call, Caller { reply, since }));
        let had_task = std::mem::replace(&mut state.has_task, true);
        drop(state);
        if !had_task {
            let state = Arc::clone(&self.0);
            start_task(Dispatcher { state, in_flight: 0, is_over: false, writes: true });
        }
        async { outcome.await.unwrap_or_else(|_| Err(Error::closed().uncertain())) }
    }
}

/// The sending task's side of a [`Batcher`]. If its runtime drops it, the calls fail instead of waiting for ever.
pub(crate) struct Dispatcher<C, R> {
    state: Arc<Mutex<State<C, R>>>,
    in_flight: usize,
    is_over: bool,
    writes: bool,
}

impl<C, R> Dispatcher<C, R> {
    /// Marks that the calls change nothing, so that no error is logged if the runtime drops them.
    pub(crate) fn only_reads(mut self) -> Self {
        self.writes = false;
        self
    }

    /// Takes the first call, and those after it for as long as `fits(first, call)` is true. `fits`
    /// is also called for the first, so that it can add up sizes. `None` tells the task to end.
    pub(crate) fn next_batch(
        &mut self,
        mut fits: impl FnMut(&C, &C) -> bool,
    ) -> Option<Batch<C, R>> {
        let mut state = self.state.lock();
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
        oldest.unwrap_or_else(Instant::now).max(self.state.lock().last_success)
    }

    /// Gives the calls that fail because `batch` has, each with its error.
    ///
    /// If the batch ran out of time, so have the unsent calls that have waited as long. Younger
    /// calls in the batch go back in line for the rest of their own time, if it certainly did not
    /// apply.
    pub(crate) fn fail(
        &mut self,
        mut batch: Batch<C, R>,
        error: &Error,
        retry_timeout: Duration,
    ) -> Vec<Failed<C, R>> {
        self.in_flight = 0;
        let is_closed = error.kind() == ErrorKind::Closed;
        let is_outage = error.is_outage() || error.kind() == ErrorKind::NotReplicated;
        let mut unsent = VecDeque::new();
        if is_closed || (is_outage && self.start_of(&batch).elapsed() >= retry_timeout) {
            let nearly = retry_timeout - (retry_timeout / 20).min(MOST_EARLY);
            let is_late = |(_, it): &(C, Caller<R>)| is_closed || it.since.elapsed() >= nearly;
            let calls = &mut self.state.lock().calls;
            (unsent, *calls) = std::mem::take(calls).into_iter().partition(is_late);
            if !error.may_have_applied() {
                let younger: Vec<_> = batch.extract_if(.., |call| !is_late(call)).collect();
                for call in younger.into_iter().rev() {
                    calls.push_front(call);
                }
            }
        }
        let not_sent = error.unsent();
        let sent = batch.into_iter().map(|it| (it, error.clone()));
        let unsent = unsent.into_iter().map(|it| (it, not_sent.clone()));
        sent.chain(unsent).map(|((call, caller), error)| Failed { call, caller, error }).collect()
    }
}

impl<C, R> Drop for Dispatcher<C, R> {
    fn drop(&mut self) {
        if self.is_over {
            return;
        }
        let mut state = self.state.lock();
        state.has_task = false;
        let waiting = std::mem::take(&mut state.calls);
        drop(state);
        if !self.writes {
            return;
        }
        tracing::error!(
            calls = self.in_flight + waiting.len(),
            "the runtime has ended, so these writes may not be stored; call Client::close first"
        );
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use futures::FutureExt;

    use super::*;

    const TIMEOUT: Duration = Duration::from_secs(30);

    /// Calls are numbers, and a batch holds only those with the same tens.
    #[derive(Default)]
    struct Fixture {
        batcher: Batcher<u32, ()>,
        started: RefCell<Vec<Dispatcher<u32, ()>>>,
    }

    impl Fixture {
        fn call(&self, call: u32) -> impl Future<Output = Result<()>> + use<> {
            self.batcher.join(call, Instant::now(), &|it| self.started.borrow_mut().push(it))
        }

        fn dispatcher(&self) -> Dispatcher<u32, ()> {
            assert_eq!(self.started.borrow().len(), 1, "exactly one task is started");
            self.started.borrow_mut().remove(0)
        }
    }

    fn next(dispatcher: &mut Dispatcher<u32, ()>) -> Batch<u32, ()> {
        dispatcher.next_batch(|first, call| first / 10 == call / 10).unwrap_or_default()
    }

    fn calls(batch: &Batch<u32, ()>) -> Vec<u32> {
        batch.iter().map(|(call, _)| *call).collect()
    }

    fn outage() -> Error {
        Error::new(ErrorKind::Unavailable, "away")
    }

    fn doubts(failed: &[Failed<u32, ()>]) -> Vec<(u32, bool)> {
        failed.iter().map(|it| (it.call, it.error.may_have_applied())).collect()
    }

    #[test]
    fn calls_go_out_in_order_and_a_new_task_starts_once_the_last_has_ended() {
        let fixture = Fixture::default();
        for call in [1, 2, 11, 3] {
            drop(fixture.call(call));
        }
        let mut dispatcher = fixture.dispatcher();
        let batches: Vec<_> = (0..4).map(|_| calls(&next(&mut dispatcher))).collect();
        assert_eq!(batches, [vec![1, 2], vec![11], vec![3], vec![]]);
        assert!(fixture.batcher.is_idle());

        drop(fixture.call(4));
        drop(dispatcher);
        assert_eq!(calls(&next(&mut fixture.dispatcher())), [4]);
    }

    #[tokio::test(start_paused = true)]
    async fn an_outage_fails_all_old_calls_together_and_only_the_sent_ones_are_in_doubt() {
        let fixture = Fixture::default();
        drop((fixture.call(1), fixture.call(11)));
        let mut dispatcher = fixture.dispatcher();
        let batch = next(&mut dispatcher);
        tokio::time::advance(TIMEOUT).await;
        drop(fixture.call(21));

        let failed = dispatcher.fail(batch, &outage().uncertain(), TIMEOUT);
        assert_eq!(doubts(&failed), [(1, true), (11, false)]);
        assert_eq!(calls(&next(&mut dispatcher)), [21]);
    }

    #[tokio::test(start_paused = true)]
    async fn a_young_call_is_sent_again_only_if_its_batch_certainly_did_not_apply() {
        for (error, sent_again) in [(outage(), vec![2]), (outage().uncertain(), vec![])] {
            let fixture = Fixture::default();
            drop(fixture.call(1));
            tokio::time::advance(TIMEOUT).await;
            drop(fixture.call(2));
            let mut dispatcher = fixture.dispatcher();
            let batch = next(&mut dispatcher);

            assert_eq!(dispatcher.fail(batch, &error, TIMEOUT).len(), 2 - sent_again.len());
            assert_eq!(calls(&next(&mut dispatcher)), sent_again);
        }
    }

    #[tokio::test(start_paused = true)]
    async fn waiting_behind_a_batch_that_works_does_not_use_up_the_timeout() {
        let fixture = Fixture::default();
        drop((fixture.call(1), fixture.call(11)));
        let mut dispatcher = fixture.dispatcher();
        next(&mut dispatcher);
        tokio::time::advance(TIMEOUT).await;
        let second = next(&mut dispatcher);
        assert_eq!(dispatcher.start_of(&second), Instant::now());
    }

    #[test]
    fn calls_fail_when_the_runtime_drops_their_task() {
        let fixture = Fixture::default();
        let outcome = fixture.call(1);
        drop(fixture.dispatcher());
        assert_eq!(outcome.now_or_never().unwrap().unwrap_err().kind(), ErrorKind::Closed);
    }
}
