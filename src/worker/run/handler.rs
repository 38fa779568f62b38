//! The two kinds of handler, and how each is run.

use std::convert::Infallible;
use std::pin::pin;
use std::sync::Arc;

use futures::future::poll_immediate;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use tracing::{Instrument, Span};

use super::span::HandlerSpan;
use crate::worker::{Failure, Job};

pub(super) type Outcome = Result<(), Failure>;
pub(crate) type SpanHook<T> = Arc<dyn Fn(&T, &Span) + Send + Sync>;

/// One call of a handler, before it starts.
pub(crate) struct Call<T> {
    pub job: Job<T>,
    /// The size of the encoded value, in bytes.
    pub size: usize,
    pub hook: Option<SpanHook<T>>,
    /// Dropped once the handler has ended or has to wait, which tells the runner that it has started.
    pub starting: mpsc::Sender<Infallible>,
}

impl<T> Call<T> {
    /// Runs in the handler's task, so that a hook which panics fails only this attempt.
    fn start_span(&self) -> HandlerSpan {
        let handler_span = HandlerSpan::start(&self.job, self.size);
        if let Some(hook) = &self.hook {
            hook(&self.job.value, &handler_span.span);
        }
        handler_span
    }
}

pub(crate) trait Handler<T>: Send + Sync + 'static {
    /// Whether aborting the handler's task stops the handler.
    const CAN_BE_DROPPED: bool;

    /// Each call gets a task of its own, so that its panic stops nothing else.
    fn start(self: Arc<Self>, call: Call<T>) -> JoinHandle<Outcome>;
}

pub(crate) struct Async<H>(pub H);

impl<T, H, F> Handler<T> for Async<H>
where
    T: Send + 'static,
    H: Fn(Job<T>) -> F + Send + Sync + 'static,
    F: Future<Output = Outcome> + Send + 'static,
{
    const CAN_BE_DROPPED: bool = true;

    fn start(self: Arc<Self>, call: Call<T>) -> JoinHandle<Outcome> {
        tokio::spawn(async move {
            let handler_span = call.start_span();
            let span = handler_span.span.clone();
            let mut handling = pin!(span.in_scope(|| (self.0)(call.job)).instrument(span));
            if let Some(outcome) = poll_immediate(&mut handling).await {
                return handler_span.end(outcome);
            }
            drop(call.starting);
            handler_span.end(handling.await)
        })
    }
}

pub(crate) struct Blocking<H>(pub H);

impl<T, H> Handler<T> for Blocking<H>
where
    T: Send + 'static,
    H: Fn(Job<T>) -> Outcome + Send + Sync + 'static,
{
    const CAN_BE_DROPPED: bool = false;

    fn start(self: Arc<Self>, call: Call<T>) -> JoinHandle<Outcome> {
        tokio::task::spawn_blocking(move || {
            let handler_span = call.start_span();
            drop(call.starting);
            let outcome = handler_span.span.in_scope(|| (self.0)(call.job));
            handler_span.end(outcome)
        })
    }
}
