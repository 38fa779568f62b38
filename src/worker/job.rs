//! A handler's argument.

use super::cancellation::Cancellation;

/// What a handler is given.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Job<T> {
    /// The decoded value.
    pub value: T,
    /// 1 the first time that this value is delivered.
    pub attempt: u32,
    /// Tells the handler when it has to stop.
    pub cancellation: Cancellation,
}

impl<T> Job<T> {
    /// Makes one, for testing a handler.
    pub fn new(value: T, attempt: u32) -> Self {
        Self { value, attempt, cancellation: Cancellation::default() }
    }
}
