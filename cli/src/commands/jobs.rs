//! `dead` and `release`

use std::io::{self, IsTerminal};
use std::time::SystemTime;

use anyhow::{Result, ensure};
use redisson_queue::Client;
use redisson_queue::inspect::{DeadFilter, JobId, Stats};

use crate::{terminal, time};

const DEAD_EXAMPLES: &str = "\
Examples:
  redisson-queue list orders --state dead
  redisson-queue dead orders retry --error 'timed out' --since -2h
  redisson-queue dead orders purge --until -7d

On a terminal, purge says how many it would delete, and asks first.";

#[derive(clap::Args)]
#[command(after_help = DEAD_EXAMPLES)]
pub struct DeadArgs {
    /// The queue's name
    queue: String,
    /// What to do with the dead letters
    action: Action,
    /// Only the dead letter with this id, from `list --state dead` [default: all of them]
    #[arg(long, conflicts_with_all = ["error", "since", "until"])]
    id: Option<JobId>,
    /// Only those whose last error has this text, with ASCII letters in either case
    #[arg(long, value_name = "TEXT", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    error: Option<String>,
    /// Only those that became dead letters at this time or later: a time, or an offset such as -1h
    #[arg(long, value_name = "TIME", allow_hyphen_values = true, value_parser = time::past)]
    since: Option<SystemTime>,
    /// Only those that became dead letters at this time or earlier, given as for --since
    #[arg(long, value_name = "TIME", allow_hyphen_values = true, value_parser = time::past)]
    until: Option<SystemTime>,
    /// Do not ask before purging
    #[arg(long, short)]
    yes: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Action {
    /// Put the dead letters at the tail of the ready list, with their attempts reset
    Retry,
    /// Delete the dead letters
    Purge,
}

impl DeadArgs {
    pub async fn run(self, client: &Client) -> Result<()> {
        let inspector = client.inspector();
        let asks = matches!(self.action, Action::Purge) && !self.yes && io::stdin().is_terminal();
        let filter = self.filter();
        // Once a number has been agreed to, letters that die meanwhile are left alone.
        let ids = match &self.id {
            Some(id) => Some(vec![id.clone()]),
            None if asks || filter != DeadFilter::default() => {
                let _progress = terminal::spinner("selecting dead letters");
                Some(inspector.select_dead(&self.queue, &filter).await?)
            }
            None => None,
        };
        if let Some(ids) = ids.as_ref().filter(|ids| asks && !ids.is_empty()) {
            terminal::confirm(&format!(
                "Delete {} dead letters of {:?} for good?",
                ids.len(),
                self.queue
            ))?;
        }

        let progress = terminal::spinner("settling dead letters");
        let (done, count) = match (self.action, &ids) {
            (Action::Retry, Some(ids)) => {
                ("retried", inspector.retry_dead_many(&self.queue, ids).await?)
            }
            (Action::Retry, None) => ("retried", inspector.retry_all_dead(&self.queue).await?),
            (Action::Purge, Some(ids)) => {
                ("purged", inspector.purge_dead_many(&self.queue, ids).await?)
            }
            (Action::Purge, None) => ("purged", inspector.purge_all_dead(&self.queue).await?),
        };
        drop(progress);
        ensure!(count > 0 || self.id.is_none(), "there is no dead letter with this id");
        terminal::print(format_args!("{done} {count}"))
    }

    fn filter(&self) -> DeadFilter {
        let filter = self.error.iter().fold(DeadFilter::default(), DeadFilter::error_containing);
        let filter = self.since.into_iter().fold(filter, DeadFilter::since);
        self.until.into_iter().fold(filter, DeadFilter::until)
    }
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  redisson-queue release orders\n\n\
    Values whose lease has not run out may be being handled, so they stay, and are counted.\n\
    Values that wait for a retry become ready at once. Dead letters stay where they are.")]
pub struct ReleaseArgs {
    /// The queue's name
    queue: String,
    /// Also end the leases that have not run out. The values of a consumer that lives are then
    /// handled twice
    #[arg(long)]
    force: bool,
}

impl ReleaseArgs {
    pub async fn run(self, client: &Client) -> Result<()> {
        let (inspector, progress) = (client.inspector(), terminal::spinner("releasing"));
        let count = match self.force {
            true => inspector.force_release(&self.queue).await?,
            false => inspector.release(&self.queue).await?,
        };
        let Stats { dead, running, held, .. } = inspector.stats(&self.queue).await?;
        drop(progress);
        if running + held > 0 {
            terminal::note(&format!(
                "{} values are left under leases that have not run out; stop their consumers and \
                 run this again, with --force if they were killed",
                running + held
            ));
        }
        if dead > 0 {
            terminal::note(&format!(
                "{dead} dead letters stay; `dead QUEUE retry` makes them ready too"
            ));
        }
        terminal::print(format_args!("released {count}"))
    }
}
