//! A second process, which kills the running commands if the worker dies without doing so.
//!
//! The worker writes `+GROUP` to the guard's stdin when a command starts, and `-GROUP` when it has
//! ended. However the worker dies, the kernel closes that pipe.
//!
//! Like a command, the guard is a child in a process group of its own. So it gets a signal that is
//! sent to the whole service, and not one that is sent to the worker or the worker's group. The worker
//! asks with `?`, and the guard answers with one byte: 1 if a stop signal has come since the last time.

use std::collections::HashSet;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Once};
use std::time::Duration;

use anyhow::Result;
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::AsyncReadExt;
use tokio::process::ChildStdout;
use tokio::sync::Mutex;

use crate::connect::hide_passwords::child_command;
use crate::signal;

const QUESTION: &str = "?";
/// Only a guard that is frozen takes this long.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(5);

/// The only argument of a process that is to be a guard.
pub const ARGUMENT: &str = "--internal-work-guard";

/// The worker's connection to the guard process.
pub struct Guard {
    process: Option<Child>,
    answers: Option<Mutex<Answers>>,
    /// How many answers have reported a signal.
    signals: AtomicU64,
    warning: Once,
}

struct Answers {
    pipe: ChildStdout,
    /// How many answers are still to come. A question that has timed out still gets its answer.
    awaited: usize,
}

/// A process group that the guard knows of, until this is dropped.
pub struct Guarded<'a> {
    guard: &'a Guard,
    group: Pid,
}

impl Guard {
    /// The worker can do its job without a guard, so a failure is only a warning.
    pub fn start() -> Self {
        let mut guard =
            Self { process: None, answers: None, signals: AtomicU64::new(0), warning: Once::new() };
        if let Err(error) = guard.spawn() {
            guard.warn(&error);
        }
        guard
    }

    fn spawn(&mut self) -> io::Result<()> {
        let mut command = child_command(std::env::current_exe()?);
        // A group of its own spares it a SIGKILL that is sent to the worker's group.
        command.arg(ARGUMENT).process_group(0);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let pipe = self.process.insert(command.spawn()?).stdout.take();
        let pipe = pipe.map(ChildStdout::from_std).transpose()?;
        self.answers = pipe.map(|pipe| Mutex::new(Answers { pipe, awaited: 0 }));
        Ok(())
    }

    pub fn watch(&self, group: Pid) -> Guarded<'_> {
        self.send(&format!("+{}", group.as_raw_nonzero()));
        Guarded { guard: self, group }
    }

    /// What [`count_signals`](Self::count_signals) has counted so far.
    pub fn known_signals(&self) -> u64 {
        self.signals.load(Ordering::Relaxed)
    }

    /// Asks the guard, and returns how many of its answers have reported a stop signal. The count
    /// has grown if the guard got one since the last question. `None` if the guard does not answer.
    pub async fn count_signals(&self) -> Option<u64> {
        let ask = async {
            let mut answers = self.answers.as_ref()?.lock().await;
            self.send(QUESTION);
            answers.awaited += 1;
            while answers.awaited > 0 {
                let answer = answers.pipe.read_u8().await.ok()?;
                answers.awaited -= 1;
                self.signals.fetch_add(answer.into(), Ordering::Relaxed);
            }
            Some(self.known_signals())
        };
        tokio::time::timeout(ANSWER_TIMEOUT, ask).await.ok()?
    }

    fn send(&self, line: &str) {
        let Some(mut pipe) = self.process.as_ref().and_then(|it| it.stdin.as_ref()) else { return };
        // In one write, so that our death cannot cut a number short.
        if let Err(error) = pipe.write_all(format!("{line}\n").as_bytes()) {
            self.warn(&error);
        }
    }

    fn warn(&self, error: &io::Error) {
        self.warning.call_once(|| {
            tracing::warn!(%error, "no guard process runs, so commands would outlive a SIGKILL of this one");
        });
    }
}

impl Drop for Guarded<'_> {
    fn drop(&mut self) {
        self.guard.send(&format!("-{}", self.group.as_raw_nonzero()));
    }
}

/// The whole life of the guard process.
pub fn run() -> Result<()> {
    // This process has one thread, so a signal's handler has run before the next line is read.
    let is_signalled = Arc::new(AtomicBool::new(false));
    for kind in signal::heeded() {
        signal_hook::flag::register(kind.as_raw_value(), Arc::clone(&is_signalled))?;
    }
    let mut groups = HashSet::new();
    for line in io::stdin().lines().map_while(Result::ok) {
        if line == QUESTION {
            let answer = [is_signalled.swap(false, Ordering::SeqCst).into()];
            // If the worker has died, its commands are still to be killed.
            let _ = io::stdout().write_all(&answer).and_then(|()| io::stdout().flush());
        }
        match line.parse::<i32>() {
            // Signalling group 1 would signal every process.
            Ok(started @ 2..) => groups.insert(started),
            Ok(ended @ ..0) => groups.remove(&ended.saturating_neg()),
            _ => continue,
        };
    }
    // The worker is gone. Kill at once, since nothing renews the leases of the commands' values any
    // more.
    for group in groups.into_iter().filter_map(Pid::from_raw) {
        let _ = kill_process_group(group, Signal::KILL);
    }
    Ok(())
}
