//! Decides whether a failed job is retried or becomes a dead letter, and how long its retry waits.

use std::sync::Arc;
use std::time::Duration;

use crate::clock;
use crate::store::Verdict;
use crate::worker::failure::{Failure, FailureKind};
use crate::worker::settle::lease::Lease;

#[derive(Clone)]
pub(crate) enum RetryPlan {
    Backoff {
        first: Duration,
        longest: Duration,
    },
    /// The wait after each attempt in turn. The last is repeated.
    Ladder(Arc<[Duration]>),
}

impl RetryPlan {
    /// Decides and logs what becomes of the job of `lease`, whose handler has failed.
    pub(super) fn verdict(&self, failure: Failure, lease: &Lease, max_attempts: u32) -> Verdict {
        let Failure { message, kind } = failure;
        let id = &lease.id;
        let queue = lease.queue();
        let attempt = lease.attempt;
        let delay = match kind {
            FailureKind::Release(pause) => {
                tracing::warn!(
                    queue,
                    %id,
                    error = message,
                    ?pause,
                    "a value goes back; no attempt is used"
                );
                return Verdict::Release;
            }
            _ if attempt >= max_attempts => None,
            FailureKind::Permanent => None,
            FailureKind::RetryAfter(delay) => Some(delay),
            FailureKind::Retry => Some(self.wait_after(attempt)),
        };
        let Some(delay) = delay else {
            tracing::error!(queue, %id, attempt, error = message, "a value failed for good; burying it");
            return Verdict::Bury { error: message };
        };
        tracing::warn!(
            queue,
            %id,
            attempt,
            error = message,
            ?delay,
            "a value failed; it will be retried"
        );
        let millis = clock::millis(delay).unwrap_or(clock::MAX_DEADLINE);
        Verdict::Retry { millis, error: message }
    }

    /// The wait after `attempt`, which counts from 1. A backoff gets up to a quarter more at random.
    fn wait_after(&self, attempt: u32) -> Duration {
        let earlier = attempt.saturating_sub(1);
        match self {
            Self::Backoff { first, longest } => {
                let wait = first.saturating_mul(2u32.saturating_pow(earlier)).min(*longest);
                wait.saturating_add((wait / 4).mul_f64(fastrand::f64()))
            }
            Self::Ladder(steps) => {
                steps.get(earlier as usize).or(steps.last()).copied().unwrap_or_default()
            }
        }
    }
}
