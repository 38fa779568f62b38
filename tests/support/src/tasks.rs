//! Other programs, runtimes, tasks and handlers.

use std::future::{Ready, ready};
use std::process::Command;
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

/// Runs `command` to its end, and returns its stdout. The command must succeed.
#[track_caller]
pub fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let [out, err] = [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    assert!(output.status.success(), "{command:?}\n{out}\n{err}");
    out.into_owned()
}

/// `name` is as `kill` takes it, such as `TERM`.
pub fn signal(process: u32, name: &str) {
    output_of(Command::new("sh").args(["-c", &format!("kill -{name} {process}")]));
}
