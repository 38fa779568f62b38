//! A second process, which kills the running commands if the worker dies without doing so.
//!
//! The worker writes `+GROUP` to the guard's stdin when a command starts, and `-GROUP` when it has
//! ended. However the worker dies, the kernel closes that pipe.

use std::collections::HashSet;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::Once;

use anyhow::Result;
use rustix::process::{Pid, Signal, kill_process_group};

use crate::signal::Stop;

/// The only argument of a process that is to be a guard.
pub const ARGUMENT: &str = "--internal-work-guard";

/// The worker's end.
pub struct Guard {
    process: Option<Child>,
    warning: Once,
}

/// A process group that the guard knows of, until this is dropped.
pub struct Guarded<'a> {
    guard: &'a Guard,
    group: Pid,
}

impl Guard {
    /// The worker can do its job without a guard, so a failure is only a warning.
    pub fn start() -> Self {
        let mut guard = Self { process: None, warning: Once::new() };
        let started = std::env::current_exe().and_then(|program| {
            let mut command = Command::new(program);
            // A group of its own spares it a SIGKILL that is sent to the worker's group.
            command.arg(ARGUMENT).process_group(0);
            command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()
        });
        guard.process = started.inspect_err(|error| guard.warn(error)).ok();
        guard
    }

    pub fn watch(&self, group: Pid) -> Guarded<'_> {
        self.send('+', group);
        Guarded { guard: self, group }
    }

    fn send(&self, sign: char, group: Pid) {
        let Some(mut pipe) = self.process.as_ref().and_then(|it| it.stdin.as_ref()) else { return };
        // In one write, so that our death cannot cut the number short.
        let line = format!("{sign}{}\n", group.as_raw_nonzero());
        if let Err(error) = pipe.write_all(line.as_bytes()) {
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
        self.guard.send('-', self.group);
    }
}

/// The whole life of the guard process.
pub async fn run() -> Result<()> {
    // A signal that asks the worker to stop may be sent to all of its processes.
    let _ignored = Stop::listen()?;
    let mut groups = HashSet::new();
    for line in io::stdin().lines().map_while(Result::ok) {
        match line.parse::<i32>() {
            // Signalling group 1 would signal every process.
            Ok(started @ 2..) => groups.insert(started),
            Ok(ended @ ..0) => groups.remove(&ended.saturating_neg()),
            _ => continue,
        };
    }
    // With no grace, since nothing renews the leases any more.
    for group in groups.into_iter().filter_map(Pid::from_raw) {
        let _ = kill_process_group(group, Signal::KILL);
    }
    Ok(())
}
