//! How a handler says that it failed.

use std::fmt;
use std::time::Duration;

/// A failed attempt. Any error converts into one that is retried with the worker's backoff, so `?`
/// works in a handler.
///
/// ```
/// use std::time::Duration;
/// use redisson_queue::worker::Failure;
///
/// fn judge(status: &str) -> Result<(), Failure> {
///     match status.parse::<u16>()? {
///         429 => Err(Failure::retry_after(Duration::from_secs(60), "rate limited")),
///         404 => Err(Failure::permanent("no such order")),
///         _ => Ok(()),
///     }
/// }
/// assert!(judge("404").is_err());
/// ```
#[derive(Clone, Debug)]
pub struct Failure {
    pub(super) message: String,
    pub(super) next: Next,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Next {
    Backoff,
    After(Duration),
    Never,
}

impl Failure {
    /// Try again after the worker's backoff.
    pub fn retry(error: impl fmt::Display) -> Self {
        Self { message: format!("{error:#}"), next: Next::Backoff }
    }

    /// Try again after `delay`. This still uses up an attempt.
    pub fn retry_after(delay: Duration, error: impl fmt::Display) -> Self {
        Self { next: Next::After(delay), ..Self::retry(error) }
    }

    /// Do not try again: the value becomes a dead letter.
    pub fn permanent(error: impl fmt::Display) -> Self {
        Self { next: Next::Never, ..Self::retry(error) }
    }
}

impl<E: Into<Box<dyn std::error::Error + Send + Sync>>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::retry(error.into())
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}
