//! `adopt`: moves the members of a plain sorted set into a queue.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use redisson_queue::inspect::ScoreUnit;
use redisson_queue::{Client, ErrorKind};

use crate::output::terminal;
use crate::signal::Stop;
use crate::time;

/// A plain sorted set announces nothing, so following it means polling.
const POLL: Duration = Duration::from_millis(100);

const EXAMPLES: &str = "\
Examples:
  redisson-queue adopt order-timeouts orders --dry-run
  redisson-queue adopt order-timeouts orders --unit seconds --follow

Each member of the sorted set is taken as an encoded value, and its score as that value's deadline.
At every moment a value is in either the sorted set or the queue, never in both. Producers can go on
adding to the sorted set, but can no longer change or remove a member that has moved.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The key of the sorted set; --prefix does not apply to it
    zset: String,
    /// The queue to move the values into
    queue: String,
    /// The unit of the scores, which count from 1970 [default: milliseconds, if they look like it]
    #[arg(long, ignore_case = true)]
    unit: Option<Unit>,
    /// Say what would move, and change nothing
    #[arg(long, conflicts_with = "follow")]
    dry_run: bool,
    /// Keep moving what producers add to the sorted set, until SIGTERM or Ctrl-C
    #[arg(long)]
    follow: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Unit {
    #[value(alias = "ms")]
    Milliseconds,
    #[value(alias = "s")]
    Seconds,
}

impl Args {
    pub async fn run(self, client: &Client) -> Result<()> {
        let mut adoption = client.inspector().adopt(&self.zset, &self.queue)?;
        adoption = match self.unit {
            Some(Unit::Milliseconds) => adoption.unit(ScoreUnit::Milliseconds),
            Some(Unit::Seconds) => adoption.unit(ScoreUnit::Seconds),
            None => adoption,
        };
        let plan = adoption.plan().await.map_err(|error| match error.kind() {
            ErrorKind::InvalidInput => anyhow::anyhow!("{error} (see --unit); nothing was moved"),
            _ => error.into(),
        })?;
        if plan.values == 0 && !self.follow {
            terminal::note(&format!("{:?} is empty, or does not exist", self.zset));
        }
        if self.dry_run {
            let span = plan.deadlines.map(|(first, last)| {
                format!(", due from {} to {}", time::show(first), time::show(last))
            });
            return terminal::print(format_args!(
                "would move {}{}",
                plan.values,
                span.unwrap_or_default()
            ));
        }

        let (mut stop, progress, mut moved) =
            (Stop::listen()?, terminal::counter("moving", false), 0);
        while self.follow || moved < plan.values {
            let count = match adoption.step().await {
                Err(error) if self.follow && error.kind() == ErrorKind::Unavailable => {
                    tracing::warn!(%error, "a step failed; trying again");
                    0
                }
                outcome => outcome.with_context(|| format!("stopped after moving {moved}"))?,
            };
            moved += count;
            progress.inc(count as u64);
            if count == 0 && !self.follow {
                break;
            }
            let pause = if count == 0 { POLL } else { Duration::ZERO };
            if tokio::time::timeout(pause, stop.requested()).await.is_ok() {
                ensure!(self.follow, "interrupted after moving {moved}");
                break;
            }
        }
        drop(progress);
        terminal::print(format_args!("moved {moved}"))
    }
}
