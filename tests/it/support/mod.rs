//! Helpers that only the library's tests need. The crate `test-support` has the shared ones.

pub mod load;
pub mod log;

use std::future::{Ready, ready};
use std::sync::{Arc, Mutex};

use proptest::test_runner::{Config, RngSeed};
use redisson_queue::testing::RedisServer;
use redisson_queue::worker::{Failure, Job};
use test_support::{Raw, until};

pub fn alive_tasks() -> usize {
    tokio::runtime::Handle::current().metrics().num_alive_tasks()
}

pub fn single_threaded_runtime() -> tokio::runtime::Runtime {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap()
}

type Success = Ready<Result<(), Failure>>;
type Handled<R> = Arc<Mutex<Vec<R>>>;

/// A handler that succeeds, and the list of what `note` makes of each of its jobs.
pub fn recording<T, R>(note: fn(Job<T>) -> R) -> (impl Fn(Job<T>) -> Success, Handled<R>) {
    let handled = Handled::default();
    let seen = Arc::clone(&handled);
    let handler = move |job| {
        seen.lock().unwrap().push(note(job));
        ready(Ok(()))
    };
    (handler, handled)
}

/// For a property test that tries the same cases in every run.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Waits until the servers together have `count` listeners on `channel`.
pub async fn until_listeners(servers: &[RedisServer], channel: &str, count: usize) {
    until(async || servers.iter().map(|it| it.listeners(channel)).sum::<usize>() == count).await;
}
