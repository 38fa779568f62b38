//! `work`

use std::ffi::OsString;
use std::num::{NonZeroU32, NonZeroUsize};
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow};
use redisson_queue::Client;
use redisson_queue::codec::{Codec, CodecError};
use redisson_queue::worker::{Failure, Job};
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use crate::format::{Format, FormatArgs};
use crate::metrics::MetricsArgs;
use crate::signal::Stop;
use crate::time;

const EXAMPLES: &str = "\
Examples:
  redisson-queue work orders --concurrency 8 -- ./cancel-order
  redisson-queue work orders --max-attempts 3 -- sh -c 'read id; echo \"$id, try $REDISSON_QUEUE_ATTEMPT\"'

The command is run with no shell. It gets the value as one line on stdin, and REDISSON_QUEUE_NAME and
REDISSON_QUEUE_ATTEMPT in its environment. Exit code 0 acks; any other is a failed attempt.
A value that does not decode becomes a dead letter at once, so run `check` first.
SIGTERM or Ctrl-C lets running commands finish; a second one kills them and releases their values.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The queue's name
    queue: String,
    /// How many commands may run at once
    #[arg(long, value_name = "N", default_value = "1")]
    concurrency: NonZeroUsize,
    /// How soon a value is delivered again if this process dies
    #[arg(long, default_value = "30s", value_parser = time::duration)]
    lease: Duration,
    /// How many failures make a dead letter
    #[arg(long, value_name = "N", default_value = "10")]
    max_attempts: NonZeroU32,
    /// The wait before the second attempt; it doubles up to 10 minutes
    #[arg(long, default_value = "1s", value_parser = time::duration)]
    backoff: Duration,
    /// Kill a command that runs longer than this
    #[arg(long, value_parser = time::duration)]
    timeout: Option<Duration>,
    /// How long running commands get to finish after a signal
    #[arg(long, default_value = "25s", value_parser = time::duration)]
    shutdown_timeout: Duration,
    /// Delete dead letters that are older than this
    #[arg(long, default_value = "30d", value_parser = time::duration)]
    dead_retention: Duration,
    #[command(flatten)]
    format: FormatArgs,
    #[command(flatten)]
    metrics: MetricsArgs,
    /// The command and its arguments
    #[arg(last = true, required = true, value_name = "CMD")]
    command: Vec<OsString>,
}

/// Decodes a payload to its line, so that the worker buries what has none.
struct Line(Format);

impl Codec<Vec<u8>> for Line {
    fn encode(&self, line: &Vec<u8>) -> Result<Vec<u8>, CodecError> {
        self.0.parse(line).map_err(|error| CodecError::new(format_args!("{error:#}")))
    }

    fn decode(&self, payload: &[u8]) -> Result<Vec<u8>, CodecError> {
        self.0.render(payload).map_err(|error| CodecError::new(format_args!("{error:#}")))
    }
}

impl Args {
    pub async fn run(self, client: &Client) -> Result<()> {
        // A typing mistake must not turn the whole queue into dead letters.
        let program = &self.command[0];
        which::which(program)
            .map_err(|_| anyhow!("cannot run {program:?}: no such executable was found"))?;
        let (mut first_stop, mut any_stop) = (Stop::listen()?, Stop::listen()?);
        self.metrics.serve()?;

        let worker = client
            .blocking_queue(&self.queue, Line(self.format.reader()?))?
            .worker()
            .concurrency(self.concurrency.get())
            .lease(self.lease)
            .max_attempts(self.max_attempts.get())
            .backoff(self.backoff, Duration::from_secs(600))
            .handler_timeout(self.timeout.unwrap_or(Duration::MAX))
            .shutdown_timeout(self.shutdown_timeout)
            .dead_retention(self.dead_retention);
        let this = Arc::new(self);
        let for_handler = Arc::clone(&this);
        let working = worker
            .run_until(first_stop.requested(), move |job| Arc::clone(&for_handler).handle(job));
        let second_stop = async {
            any_stop.requested().await;
            tracing::info!("shutting down; signal again to stop running commands");
            any_stop.requested().await;
        };
        tracing::info!(queue = this.queue, "working");
        tokio::select! {
            outcome = working => Ok(outcome?),
            () = second_stop => Ok(()),
            () = this.metrics.refresh(client, || vec![this.queue.clone()]) => Ok(()),
        }
    }

    async fn handle(self: Arc<Self>, mut job: Job<Vec<u8>>) -> Result<(), Failure> {
        let mut command = Command::new(&self.command[0]);
        command.args(&self.command[1..]).stdin(Stdio::piped()).kill_on_drop(true);
        command
            .env("REDISSON_QUEUE_NAME", &self.queue)
            .env("REDISSON_QUEUE_ATTEMPT", job.attempt.to_string());
        // Keeps the terminal's Ctrl-C from the command, and lets us kill its children with it.
        #[cfg(unix)]
        command.process_group(0);
        let mut child = command.spawn()?;
        let mut group = Group(child.id());

        job.value.push(b'\n');
        let stdin = child.stdin.take();
        let feed = async {
            // A command need not read its input.
            if let Some(mut stdin) = stdin {
                let _ = stdin.write_all(&job.value).await;
            }
            std::future::pending().await
        };
        let status = tokio::select! {
            status = child.wait() => status?,
            status = feed => status,
        };
        group.0 = None;
        if status.success() {
            Ok(())
        } else {
            Err(Failure::retry(format_args!("the command failed with {status}")))
        }
    }
}

/// Kills the process group of a command that was cancelled.
struct Group(Option<u32>);

impl Drop for Group {
    fn drop(&mut self) {
        #[cfg(unix)]
        if let Some(id) = self.0.and_then(|id| rustix::process::Pid::from_raw(id.try_into().ok()?))
        {
            let _ = rustix::process::kill_process_group(id, rustix::process::Signal::KILL);
        }
    }
}
