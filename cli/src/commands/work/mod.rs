//! `work`: runs a program on each value, as a worker. `queues` opens what it serves, and `supervisor` looks
//! after the processes.

mod queues;
pub mod supervisor;

use std::ffi::OsString;
use std::num::{NonZeroU32, NonZeroUsize};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use redisson_queue::Client;

use self::queues::GroupArgs;
use self::supervisor::{Phase, Supervisor};
use crate::codec::FormatArgs;
use crate::connect::Target;
use crate::http::metrics::MetricsArgs;
use crate::signal::Stop;
use crate::time;

/// Signals that come this close together are one request. `timeout` signals its child and then its
/// whole group, and systemd can follow SIGTERM with SIGHUP.
const SAME_REQUEST: Duration = Duration::from_millis(200);

const EXAMPLES: &str = "\
Examples:
  redisson-queue work orders --concurrency 8 -- ./cancel-order
  redisson-queue work --match 'orders:*' --order-by orderId -- ./apply-event
  redisson-queue work --priority resets,newsletters -- ./send-mail
  redisson-queue work orders --max-attempts 3 -- sh -c 'read id; echo \"$id, try $REDISSON_QUEUE_ATTEMPT\"'

CMD is run once for each value, with no shell. It gets the value as one line on stdin, and
REDISSON_QUEUE_NAME, REDISSON_QUEUE_ATTEMPT, REDISSON_QUEUE_JOB_ID and REDISSON_QUEUE_DEADLINE_MS in its
environment. The deadline is in epoch milliseconds, and empty if it is not known. The id
stays through all retries, but a first attempt that is given back at shutdown comes again with another.
Exit code 0 marks the value as done.
Any other is a failed attempt: the value is tried again, and after --max-attempts it is kept as a dead
letter (see `dead`). If CMD cannot start, no attempt is used, and the worker tries again each second.

A lone value that does not decode becomes a dead letter. If three in a row do not decode, the codec or
schema is probably wrong: they stay in the ready list, and the exit code is 1. The same goes for values that
lack the field of --order-by. While another queue works, and always with --match, it goes on.

SIGTERM, SIGHUP, SIGQUIT or Ctrl-C lets running commands finish; a second signal kills them and gives
their values back to the queue. A command that fails after the first signal uses no attempt. If the
commands are signalled too, as systemd does unless KillMode=mixed is set, their values go back to the
queue whatever the exit code.

At --timeout, at --shutdown-timeout and when its value's lease is lost, a command's process group gets
SIGTERM, then SIGKILL after --kill-after. So does whatever a failed command leaves running.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    queues: GroupArgs,
    /// How many commands may run at once
    #[arg(long, value_name = "N", default_value = "1")]
    concurrency: NonZeroUsize,
    /// How long a value stays reserved for this worker, which renews the lease while CMD runs. If
    /// this process dies, the value is delivered again when its lease runs out
    #[arg(long, default_value = "30s", value_parser = time::duration)]
    lease: Duration,
    /// How many failed attempts turn a value into a dead letter [default: 10, or one more than the
    /// steps of --ladder]
    #[arg(long, value_name = "N")]
    max_attempts: Option<NonZeroU32>,
    /// The wait before the second attempt; it doubles with each attempt, up to 10 minutes
    #[arg(long, default_value = "1s", value_parser = time::duration)]
    backoff: Duration,
    /// The exact wait after each failure in turn, as in 15s,15s,30s,3m, in place of --backoff
    #[arg(long, value_name = "TIME,...", value_delimiter = ',', conflicts_with = "backoff", value_parser = time::duration)]
    ladder: Vec<Duration>,
    /// Stop a command that runs longer than this, and count that as a failed attempt
    #[arg(long, value_parser = time::duration)]
    timeout: Option<Duration>,
    /// How long a command that is being stopped gets between SIGTERM and SIGKILL
    #[arg(long, default_value = "2s", value_parser = time::duration)]
    kill_after: Duration,
    /// How long running commands get to finish after a signal
    #[arg(long, default_value = "25s", value_parser = time::duration)]
    shutdown_timeout: Duration,
    /// Delete dead letters that are older than this [default: keep them until they are purged]
    #[arg(long, value_parser = time::duration)]
    dead_retention: Option<Duration>,
    #[command(flatten)]
    format: FormatArgs,
    #[command(flatten)]
    pub metrics: MetricsArgs,
    /// The command and its arguments
    #[arg(last = true, required = true, value_name = "CMD")]
    command: Vec<OsString>,
}

impl Args {
    pub async fn run(self, client: &Client, target: &Target) -> Result<()> {
        let supervisor = Arc::new(Supervisor::new(&self.command, self.kill_after)?);
        let (mut first_stop, any_stop) = (Stop::listen()?, Stop::listen()?);

        let group = self.queues.open(client, self.format.consumer(target)?).await?;
        let mut worker = (group.worker())
            .concurrency(self.concurrency.get())
            .lease(self.lease)
            .backoff(self.backoff, Duration::from_secs(600))
            .handler_timeout(self.timeout.unwrap_or(Duration::MAX))
            .cancel_grace(supervisor.cancel_grace())
            .stop_if_undecodable(true)
            .shutdown_timeout(self.shutdown_timeout);
        if self.queues.order_by.is_some() {
            worker = worker.order_by(|line| line.key.clone());
        }
        if let Some(retention) = self.dead_retention {
            worker = worker.dead_retention(retention);
        }
        if !self.ladder.is_empty() {
            worker = worker.retry_ladder(self.ladder);
        }
        if let Some(attempts) = self.max_attempts {
            worker = worker.max_attempts(attempts.get());
        }
        let shutdown = async {
            first_stop.requested().await;
            self.metrics.note_stopping();
        };
        let second_stop = follow_signals(any_stop, &supervisor);
        let supervisor = Arc::clone(&supervisor);
        let working = worker.serve(shutdown, async move |job| supervisor.run(job).await);
        tracing::info!(queue = self.queues.describe(&group), "working");
        tokio::select! {
            outcome = working => Ok(outcome?),
            () = second_stop => Ok(()),
        }
    }
}

/// Ends when a second request to stop has killed every command.
async fn follow_signals(mut stop: Stop, supervisor: &Supervisor) {
    stop.requested().await;
    supervisor.enter(Phase::Stopping);
    let repeats = async {
        loop {
            stop.requested().await;
        }
    };
    let _ = tokio::time::timeout(SAME_REQUEST, repeats).await;
    tracing::info!("shutting down; signal again to stop running commands");
    stop.requested().await;
    supervisor.enter(Phase::Killing);
    supervisor.idle().await;
}
