//! Asks the user's function for credentials, and shares its answer among sockets.

use std::fmt;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use futures::FutureExt;
use futures::future::{BoxFuture, Shared};
use parking_lot::Mutex;
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;

use super::credentials::Credentials;
use crate::{Error, ErrorKind, Result};

/// How long a socket waits for new credentials while the old ones still work.
const SHORT_WAIT: Duration = Duration::from_millis(250);

/// The user's function. Its error is already text.
type Function = dyn Fn() -> BoxFuture<'static, Result<Credentials, String>> + Send + Sync;
type Call = Shared<BoxFuture<'static, Result<Arc<Answer>>>>;

/// The user's source of credentials. Its clones share their answers.
#[derive(Clone)]
pub(crate) struct Provider {
    function: Arc<Function>,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    last_answer: Option<Arc<Answer>>,
    /// Set while the latest call is one that failed.
    last_failure: Option<Error>,
    /// The call that is under way. It runs in a task, so it outlasts a socket that gives up.
    call: Option<Call>,
}

pub(crate) struct Answer {
    pub credentials: Credentials,
    /// The last third of the credentials' life, in which they are replaced.
    margin: Duration,
    is_refused: AtomicBool,
}

impl Answer {
    fn new(credentials: Credentials) -> Self {
        let margin = credentials.time_left().unwrap_or_default() / 3;
        Self { credentials, margin, is_refused: AtomicBool::new(false) }
    }

    pub(in crate::connection) fn mark_refused(&self) {
        self.is_refused.store(true, Ordering::Relaxed);
    }

    pub(super) fn mark_accepted(&self) {
        self.is_refused.store(false, Ordering::Relaxed);
    }

    /// How long a socket that logs in now may be used. `None` is for ever.
    pub(super) fn lifetime(&self) -> Option<Duration> {
        let left = self.credentials.time_left()?;
        Some(left.checked_sub(self.margin).unwrap_or(left / 3 * 2))
    }

    fn is_refused(&self) -> bool {
        self.is_refused.load(Ordering::Relaxed)
    }

    fn lasts_over(&self, span: Duration) -> bool {
        self.credentials.time_left().is_none_or(|left| left > span)
    }
}

impl Provider {
    pub(crate) fn new<F, E>(provide: impl Fn() -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<Credentials, E>> + Send + 'static,
        E: fmt::Display,
    {
        let as_text = |outcome: Result<_, E>| outcome.map_err(|error| format!("{error:#}"));
        Self { function: Arc::new(move || provide().map(as_text).boxed()), state: Arc::default() }
    }

    /// The last answer, unless it was refused, is due to be replaced, or a later call has failed.
    pub(in crate::connection) fn current(&self) -> Option<Arc<Answer>> {
        let state = self.state.lock();
        let last = state.last_answer.clone().filter(|_| state.last_failure.is_none());
        last.filter(|last| !last.is_refused() && last.lasts_over(last.margin))
    }

    /// Asks for a new answer, within `limit`. While the function fails or is slow, the last answer
    /// serves until it expires.
    pub(super) async fn renew(&self, limit: Duration) -> Result<Arc<Answer>> {
        let last = self.state.lock().last_answer.clone();
        let call = self.call(limit);
        let Some(last) = last else { return call.await };
        let outcome = if !last.is_refused() && last.lasts_over(2 * SHORT_WAIT) {
            timeout(SHORT_WAIT, call).await.unwrap_or_else(|_| Ok(Arc::clone(&last)))
        } else {
            call.await
        };
        outcome.or_else(|error| if last.lasts_over(Duration::ZERO) { Ok(last) } else { Err(error) })
    }

    pub(super) fn last_failure(&self) -> Option<Error> {
        self.state.lock().last_failure.clone()
    }

    /// Joins the call that is under way, or starts one.
    fn call(&self, limit: Duration) -> Call {
        let mut state = self.state.lock();
        // A call that has ended is still here if its runtime was shut down.
        if let Some(call) = state.call.clone().filter(|call| call.clone().now_or_never().is_none())
        {
            return call;
        }
        let (function, shared) = (Arc::clone(&self.function), Arc::downgrade(&self.state));
        let task = AbortOnDropHandle::new(tokio::spawn(async move {
            let outcome = ask(&*function, limit).await.map(Answer::new).map(Arc::new);
            if let Some(shared) = shared.upgrade() {
                let mut state = shared.lock();
                state.last_answer = outcome.clone().ok().or(state.last_answer.take());
                state.last_failure = outcome.clone().err();
                state.call = None;
            }
            outcome
        }));
        let call = task.map(|ended| ended.unwrap_or_else(|_| Err(failed("its runtime has ended"))));
        state.call.insert(call.boxed().shared()).clone()
    }
}

async fn ask(function: &Function, limit: Duration) -> Result<Credentials> {
    let asking = AssertUnwindSafe(async { function().await }).catch_unwind();
    match timeout(limit, asking).await {
        Ok(Ok(outcome)) => outcome.map_err(failed),
        Ok(Err(_)) => Err(failed("it panicked")),
        Err(_) => Err(failed(format_args!("no answer within {limit:?}"))),
    }
}

fn failed(why: impl fmt::Display) -> Error {
    Error::new(ErrorKind::Denied, format_args!("cannot get credentials: {why}"))
}

impl PartialEq for Provider {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.state, &other.state)
    }
}

impl fmt::Debug for Provider {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Provider").finish_non_exhaustive()
    }
}
