//! Calls that wait to go out in batches. One batch is in flight, and those that arrive meanwhile
//! share the next. The task that sends them exists only while there are some.

use std::collections::VecDeque;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::oneshot;
use tokio::time::Instant;

use crate::{Error, ErrorKind, Result};

pub(crate) struct Caller<R> {
    reply: oneshot::Sender<Result<R>>,
    since: Instant,
}

impl<R> Caller<R> {
    pub(crate) fn answer(self, outcome: Result<R>) {
        let _ = self.reply.send(outcome);
    }
}

type Calls<C, R> = VecDeque<(C, Caller<R>)>;

/// `None` while no task runs.
pub(crate) struct Line<C, R>(Mutex<Option<Calls<C, R>>>);

impl<C, R> Default for Line<C, R> {
    fn default() -> Self {
        Self(Mutex::new(None))
    }
}

impl<C, R> Line<C, R> {
    /// The call goes ahead even if the returned future is dropped.
    pub(crate) fn join(
        &self,
        call: C,
        start_task: &dyn Fn(),
    ) -> impl Future<Output = Result<R>> + use<C, R> {
        let (reply, outcome) = oneshot::channel();
        let mut calls = self.0.lock();
        let was_idle = calls.is_none();
        calls.get_or_insert_default().push_back((call, Caller { reply, since: Instant::now() }));
        drop(calls);
        if was_idle {
            start_task();
        }
        async { outcome.await.unwrap_or_else(|_| Err(Error::closed().uncertain())) }
    }

    /// The first call, and those after it for as long as `fits(first, call)`, which sees the first
    /// too. `None` tells the task to end.
    pub(crate) fn next_batch(
        &self,
        mut fits: impl FnMut(&C, &C) -> bool,
    ) -> Option<Vec<(C, Caller<R>)>> {
        let mut calls = self.0.lock();
        calls.take_if(|calls| calls.is_empty());
        let calls = calls.as_mut()?;
        let (first, _) = calls.front()?;
        let count = calls.iter().take_while(|(call, _)| fits(first, call)).count();
        Some(calls.drain(..count.max(1)).collect())
    }

    /// After a batch has run out of time, fails the calls that have waited as long. Otherwise each
    /// batch would start the retry timeout afresh.
    pub(crate) fn turn_away(&self, error: &Error, retry_timeout: Duration) {
        if !matches!(error.kind(), ErrorKind::Unavailable | ErrorKind::NotReplicated) {
            return;
        }
        if let Some(calls) = self.0.lock().as_mut() {
            let (late, unsent) = (
                calls.partition_point(|(_, it)| it.since.elapsed() >= retry_timeout),
                error.unsent(),
            );
            calls.drain(..late).for_each(|(_, caller)| caller.answer(Err(unsent.clone())));
        }
    }
}
