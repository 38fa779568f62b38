//! How long a failed value waits for its next attempt.

use std::sync::Arc;
use std::time::Duration;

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
    /// `attempt` counts from 1.
    pub(super) fn wait_after(&self, attempt: u32) -> Duration {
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
