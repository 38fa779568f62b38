//! Runs the command of `work` once for each value, and leaves none of its processes behind.
//!
//! | File | Job |
//! |---|---|
//! | `group` | signals a command together with its children |
//! | `guard` | a second process, which kills the commands if the worker is killed |
//! | `init` | reaps orphans, if the worker is process 1 of a container |
//! | `startup` | explains why a command cannot start |

mod group;
#[cfg(unix)]
pub mod guard;
#[cfg(target_os = "linux")]
pub mod init;
mod startup;

use std::ffi::OsString;
use std::process::{ExitStatus, Stdio};
use std::sync::OnceLock;
use std::time::Duration;

use anyhow::{Result, anyhow};
use redisson_queue::worker::{Failure, Job};
use tokio::io::AsyncWriteExt;
use tokio::process::Command;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout};

use self::group::{Group, KILL_WAIT};
use super::queues::Line;
use crate::connect::hide_passwords::child_command;

/// How long the worker claims nothing after its command could not start.
const PAUSE: Duration = Duration::from_secs(1);
/// How long a signal to the whole service may take from its first process to its last.
const SIGNAL_SPREAD: Duration = Duration::from_secs(1);
/// How long a failure waits, so that a signal which has already reached the worker is noticed
/// first.
const SIGNAL_NOTICE: Duration = Duration::from_millis(5);
/// The longest that a success waits for a signal which may have reached the command first.
#[cfg(unix)]
const SUCCESS_DELAY: Duration = Duration::from_millis(200);

/// How far a shutdown has come.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    Working,
    /// Running commands may finish.
    Stopping,
    /// Running commands get SIGKILL at once.
    Killing,
}

pub struct Supervisor {
    program: OsString,
    arguments: Vec<OsString>,
    kill_after: Duration,
    /// Each running command holds a receiver, by which [`idle`](Self::idle) knows when none runs.
    phase: watch::Sender<Phase>,
    stopping_since: OnceLock<Instant>,
    #[cfg(unix)]
    guard: guard::Guard,
}

impl Supervisor {
    /// Fails if there is no such program, which is most likely a typing mistake.
    pub fn new(command: &[OsString], kill_after: Duration) -> Result<Self> {
        let (program, arguments) = command.split_first().ok_or(anyhow!("no command was given"))?;
        which::which(program)
            .map_err(|_| anyhow!("cannot run {program:?}: {}", startup::NOT_FOUND))?;
        Ok(Self {
            program: program.clone(),
            arguments: arguments.to_vec(),
            kill_after,
            phase: watch::Sender::new(Phase::Working),
            stopping_since: OnceLock::new(),
            #[cfg(unix)]
            guard: guard::Guard::start(),
        })
    }

    /// Long enough for a cancelled [`run`](Self::run) to end by itself.
    pub fn cancel_grace(&self) -> Duration {
        self.kill_after.max(SIGNAL_SPREAD).saturating_add(2 * KILL_WAIT)
    }

    pub fn enter(&self, phase: Phase) {
        if phase >= Phase::Stopping {
            self.stopping_since.get_or_init(Instant::now);
        }
        self.phase.send_replace(phase);
    }

    /// Ends when no command is running.
    pub async fn idle(&self) {
        self.phase.closed().await;
    }

    /// Runs the command on one value. Unless the command succeeds, this returns only once its whole
    /// process group has ended.
    pub async fn run(&self, mut job: Job<Line>) -> Result<(), Failure> {
        let mut phase = self.phase.subscribe();
        #[cfg(unix)]
        let (started, signals_before) = (Instant::now(), self.guard.known_signals());
        let mut command = Command::from(child_command(&self.program));
        command.args(&self.arguments).stdin(Stdio::piped());
        command.env("REDISSON_QUEUE_NAME", &job.queue);
        command.env("REDISSON_QUEUE_ATTEMPT", job.attempt.to_string());
        command.env("REDISSON_QUEUE_JOB_ID", job.id.to_string());
        let deadline = job.deadline.map(|at| crate::time::epoch_millis(at).to_string());
        command.env("REDISSON_QUEUE_DEADLINE_MS", deadline.unwrap_or_default());
        let mut group = Group::spawn(command).map_err(|error| {
            self.cannot_start(&startup::explain_failed_spawn(&self.program, &error))
        })?;
        #[cfg(unix)]
        let _guarded = self.guard.watch(group.id());

        job.value.text.push(b'\n');
        let stdin = group.take_stdin();
        let feed = async {
            // A command need not read its input.
            if let Some(mut stdin) = stdin {
                let _ = stdin.write_all(&job.value.text).await;
            }
            std::future::pending().await
        };
        let ended = tokio::select! {
            biased;
            status = group.wait() => Some(status),
            () = job.cancellation.cancelled() => None,
            () = reached(&mut phase, Phase::Killing) => None,
            never = feed => never,
        };
        let has_succeeded = matches!(ended, Some(Ok(status)) if status.success());
        #[cfg(unix)]
        let has_succeeded =
            has_succeeded && !self.may_be_signalled(started.elapsed(), signals_before).await;
        if has_succeeded {
            group.disown();
            return Ok(());
        }

        let grace = async {
            let _ = timeout(self.kill_after, reached(&mut phase, Phase::Killing)).await;
        };
        group.terminate(grace).await;
        match ended.transpose()? {
            Some(status) if !status.success() => {
                Err(self.classify_failure(status, &mut phase).await)
            }
            // Its exit code does not count: many programs exit with 0 on SIGTERM, work undone.
            _ => Err(Failure::release(PAUSE, "the command was stopped")),
        }
    }

    /// Whether a command that has just exited with 0 may have got a signal that was sent to the
    /// whole service, and so may have left its work undone. The guard process gets such a signal
    /// too, and can be asked.
    #[cfg(unix)]
    async fn may_be_signalled(&self, run_time: Duration, signals_before: u64) -> bool {
        // Give the signal time to reach the guard, in proportion to the run, so that short commands
        // stay fast. A sleep takes at least a millisecond.
        let delay = (run_time / 10).min(SUCCESS_DELAY);
        if delay >= Duration::from_millis(1) {
            sleep(delay).await;
        }
        let mut signals = self.guard.count_signals().await;
        let Some(since) = self.stopping_since.get() else {
            return signals.is_some_and(|count| count > signals_before);
        };
        if signals == Some(0) {
            // The worker has its signal, and the guard's may still be on its way.
            tokio::time::sleep_until(*since + SIGNAL_SPREAD).await;
            signals = self.guard.count_signals().await;
        }
        // With no answer, running the value again is the safe choice.
        signals != Some(0)
    }

    /// Decides whether a failed command uses up an attempt of its value. It does not if the command
    /// could not start, or ended during a shutdown.
    async fn classify_failure(
        &self,
        status: ExitStatus,
        phase: &mut watch::Receiver<Phase>,
    ) -> Failure {
        if let Some(cause) = startup::explain_exit(&self.program, status) {
            return self.cannot_start(&cause);
        }
        // systemd signals the worker and its commands together, and either may be noticed first.
        let wait_for_signal =
            if died_of_stop_signal(status) { SIGNAL_SPREAD } else { SIGNAL_NOTICE };
        tokio::select! {
            biased;
            () = reached(phase, Phase::Stopping) => {
                Failure::release(PAUSE, format_args!("the command ended at shutdown with {status}"))
            }
            () = sleep(wait_for_signal) => Failure::retry(format_args!("the command failed with {status}")),
        }
    }

    fn cannot_start(&self, cause: &str) -> Failure {
        Failure::release(PAUSE, format_args!("cannot start {}: {cause}", self.program.display()))
    }
}

async fn reached(phase: &mut watch::Receiver<Phase>, wanted: Phase) {
    let _ = phase.wait_for(|phase| *phase >= wanted).await;
}

#[cfg(unix)]
fn died_of_stop_signal(status: ExitStatus) -> bool {
    use std::os::unix::process::ExitStatusExt;

    // Shells and the JVM report a signal as 128 plus its number.
    let number = status.signal().or(status.code().map(|code| code - 128));
    crate::signal::STOP_SIGNALS.iter().any(|kind| Some(kind.as_raw_value()) == number)
}

#[cfg(not(unix))]
fn died_of_stop_signal(_: ExitStatus) -> bool {
    false
}
