//! How a handler says that it failed.

use std::fmt;
use std::time::Duration;

/// Ends a chain of causes that runs in a circle.
const MAX_CAUSES: usize = 100;

/// A failed attempt. Any error converts into one that is retried with the worker's backoff, so `?`
/// works in a handler. The conversion keeps the error's whole chain of causes. The constructors
/// here see only what an error displays, so convert first to keep the causes of a plain
/// [`std::error::Error`]: `Failure::permanent(Failure::from(error))`.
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
    Release(Duration),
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

    /// The fault lies with this worker and not with the value, as when its disk is full. The value
    /// goes back at once for any consumer, and uses no attempt. This worker claims nothing for
    /// `pause`.
    pub fn release(pause: Duration, error: impl fmt::Display) -> Self {
        Self { next: Next::Release(pause), ..Self::retry(error) }
    }
}

impl<E: Into<Box<dyn std::error::Error + Send + Sync>>> From<E> for Failure {
    fn from(error: E) -> Self {
        let error = error.into();
        let mut failure = Self::retry(&error);
        for cause in std::iter::successors(error.source(), |it| it.source()).take(MAX_CAUSES) {
            let cause = cause.to_string();
            // Many errors display their cause themselves.
            if !failure.message.contains(&cause) {
                failure.message = format!("{}: {cause}", failure.message);
            }
        }
        failure
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}
