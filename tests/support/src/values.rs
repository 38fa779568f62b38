//! Making, offering, taking and comparing a test's strings, and assertions on what a text says.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::time::Duration;

use proptest::test_runner::{Config, RngSeed};
use redisson_queue::{DelayedQueue, Error, ErrorKind, Ticket};

use crate::{PATIENCE, Queue, at};

pub fn s(text: impl ToString) -> String {
    text.to_string()
}

pub fn numbered(count: usize) -> Vec<String> {
    (0..count).map(s).collect()
}

pub async fn take_exactly(queue: &Queue, count: usize) -> Vec<String> {
    let mut taken = Vec::new();
    while taken.len() < count {
        let batch = queue.poll_many(count - taken.len(), PATIENCE).await.unwrap();
        assert!(!batch.is_empty(), "only {} of {count} values came", taken.len());
        taken.extend(batch);
    }
    taken
}

/// Offers [`numbered`] values, all with one delay.
pub async fn offer_numbered(delayed: &DelayedQueue<String>, count: usize, delay: Duration) {
    delayed.offer_many(numbered(count).into_iter().map(|value| (value, delay))).await.unwrap();
}

/// Offers [`numbered`] values, with random deadlines in the quarter of an hour after `from`.
pub async fn scatter(queue: &Queue, count: usize, from: u64) -> Vec<Ticket> {
    let mut random = fastrand::Rng::with_seed(9);
    let offers = numbered(count).into_iter().map(|value| (value, at(from + random.u64(..900_000))));
    queue.delayed().offer_many_at(offers).await.unwrap()
}

#[track_caller]
pub fn assert_each_once(got: &[String], expected: &[String]) {
    let (got_set, expected_set): (BTreeSet<_>, BTreeSet<_>) =
        (got.iter().collect(), expected.iter().collect());
    let odd: Vec<_> = got_set.symmetric_difference(&expected_set).take(10).collect();
    assert!(odd.is_empty(), "missing or unexpected: {odd:?}");
    assert_eq!(got.len(), expected.len(), "some came twice");
}

/// For a property test that tries the same cases in every run.
pub fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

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
