//! Runtimes, tasks and handlers.

use std::future::{Ready, ready};
use std::sync::{Arc, Mutex};

use redisson_queue::worker::{Failure, Job};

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
