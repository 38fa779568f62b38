//! The duties of process 1 in a container, which inherits every orphan and has to reap it.
//!
//! The worker runs as a child. If it reaped orphans itself, it could take the exit status of a
//! process that another part of the program is waiting for.

use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};
use rustix::process::{Pid, Signal, WaitOptions, getpid, kill_process, wait};
use tokio::signal::unix::{SignalKind, signal};

use crate::signal::Stop;

pub fn is_needed() -> bool {
    getpid().is_init()
}

/// Runs this program again with the same arguments, the hidden ones too, and exits as it does.
pub async fn run() -> Result<ExitCode> {
    let mut stop = Stop::listen()?;
    let mut child_ended = signal(SignalKind::child())?;
    let mut arguments = std::env::args_os();
    let name = arguments.next().unwrap_or_default();
    let program = std::env::current_exe().unwrap_or_else(|_| name.into());
    // In a group of its own, the worker gets a terminal's Ctrl-C only through us, and so only once.
    let worker = Command::new(program).args(arguments).process_group(0).spawn();
    let worker = Pid::from_child(&worker.context("cannot start the worker")?);
    loop {
        while let Some((process, status)) = wait(WaitOptions::NOHANG)? {
            if process == worker {
                let code = status.exit_status().or(status.terminating_signal().map(|it| 128 + it));
                return Ok(code.and_then(|it| u8::try_from(it).ok()).unwrap_or(1).into());
            }
        }
        tokio::select! {
            _ = child_ended.recv() => {}
            () = stop.requested() => kill_process(worker, Signal::TERM)?,
        }
    }
}
