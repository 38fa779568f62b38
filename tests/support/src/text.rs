//! Assertions on what an output or an error says.

use std::fmt::Display;

use redisson_queue::{Error, ErrorKind};

#[track_caller]
pub fn assert_has(text: impl Display, parts: &[&str]) {
    let text = text.to_string();
    assert!(parts.iter().all(|part| text.contains(part)), "{parts:?} in: {text}");
}

/// `outcome` must be an error whose message has `cause`.
#[track_caller]
pub fn assert_fails<T>(outcome: Result<T, impl Display>, cause: &str) {
    assert_has(outcome.err().expect(cause), &[cause]);
}

/// The call must have failed with this kind and cause, and must say that it changed nothing.
#[track_caller]
pub fn assert_rejected<T>(outcome: Result<T, Error>, kind: ErrorKind, cause: &str) {
    let error = outcome.err().expect(cause);
    assert_eq!(error.kind(), kind, "{error}");
    assert!(error.to_string().contains(cause) && !error.may_have_applied(), "{error}");
}
