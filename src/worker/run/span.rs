//! The span of one run of a handler, and the record of how long it took.

use std::time::Instant;

use tracing::Span;
use tracing::field::Empty;

use crate::telemetry::Histogram;
use crate::worker::{Failure, Job};

/// Records the outcome when it is dropped, which is also how a cancelled handler ends.
pub(super) struct HandlerSpan {
    pub span: Span,
    queue: String,
    started: Instant,
    outcome: Option<&'static str>,
}

impl HandlerSpan {
    /// The fields are named as OpenTelemetry's conventions for messaging have them.
    pub(super) fn start<T>(job: &Job<T>, size: usize) -> Self {
        let span = tracing::info_span!(
            parent: None,
            "process",
            otel.name = %format_args!("process {}", job.queue),
            otel.kind = "consumer",
            otel.status_code = Empty,
            messaging.system = "redisson",
            messaging.operation.name = "process",
            "messaging.operation.type" = "process",
            messaging.destination.name = job.queue,
            messaging.message.id = %job.id,
            messaging.message.body.size = size,
            messaging.redisson.attempt = job.attempt,
            "error.type" = Empty,
        );
        Self { span, queue: job.queue.clone(), started: Instant::now(), outcome: None }
    }

    pub(super) fn end(mut self, outcome: Result<(), Failure>) -> Result<(), Failure> {
        self.outcome = Some(if outcome.is_ok() { "ok" } else { "failed" });
        outcome
    }
}

impl Drop for HandlerSpan {
    fn drop(&mut self) {
        let cut_short = if std::thread::panicking() { "panicked" } else { "cancelled" };
        let outcome = self.outcome.unwrap_or(cut_short);
        if outcome != "ok" {
            self.span.record("error.type", outcome).record("otel.status_code", "error");
        }
        let seconds = self.started.elapsed().as_secs_f64();
        Histogram::HandlerDuration.record(&self.queue, outcome, seconds);
    }
}
