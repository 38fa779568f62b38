//! `dead`: retries or purges dead letters.

use std::io::{self, IsTerminal};
use std::time::SystemTime;

use anyhow::{Result, ensure};
use redisson_queue::Client;
use redisson_queue::inspect::{Action, DeadFilter, JobId, Selector, State};

use crate::codec::FormatArgs;
use crate::commands::queues::{NotHere, Queue, Queues};
use crate::commands::search::{self, Where};
use crate::connect::Target;
use crate::output::terminal;
use crate::output::wording::counted;
use crate::time;

const EXAMPLES: &str = "\
Examples:
  redisson-queue list orders --state dead
  redisson-queue dead orders retry --error 'timed out' --since -2h
  redisson-queue dead orders purge --where customerId=4210 --until -7d

What matches is shown first. On a terminal, purge then asks.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    queues: Queues,
    /// What to do with the dead letters
    action: Verb,
    /// Only the dead letter with this id, from `list --state dead` [default: all of them]
    #[arg(long, conflicts_with_all = ["error", "fields", "since", "until"])]
    id: Option<JobId>,
    /// Only those whose last error has these whole words, in which * stands for any characters
    #[arg(long, value_name = "TEXT", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    error: Option<String>,
    #[command(flatten)]
    conditions: Where,
    /// Only those that became dead letters at this time or later: a time, or an offset such as -1h
    #[arg(long, value_name = "TIME", allow_hyphen_values = true, value_parser = time::past)]
    since: Option<SystemTime>,
    /// Only those that became dead letters at this time or earlier, given as for --since
    #[arg(long, value_name = "TIME", allow_hyphen_values = true, value_parser = time::past)]
    until: Option<SystemTime>,
    /// Do not ask before purging
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    format: FormatArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Verb {
    /// Put the dead letters at the tail of the ready list, with their attempts reset
    Retry,
    /// Delete the dead letters
    Purge,
}

impl Args {
    pub async fn run(self, client: &Client, target: &Target) -> Result<()> {
        self.queues.for_each(client, async |queue| self.run_on(queue, client, target).await).await
    }

    async fn run_on(&self, queue: &Queue, client: &Client, target: &Target) -> Result<()> {
        let (inspector, name) = (client.inspector(), &queue.name);
        let purges = matches!(self.action, Verb::Purge);
        let (done, action) =
            if purges { ("purged", Action::Purge) } else { ("retried", Action::Retry) };
        let asks = purges && !self.yes && io::stdin().is_terminal();
        let question =
            |count| format!("Delete {} of {name:?} for good?", counted(count, "dead letter"));
        let filter = self.filter();
        let mut doubts = Vec::new();

        let count = if let Some(id) = &self.id {
            if asks
                && (!queue.is_matched
                    || inspector.look_up(name, &Selector::Job(id.clone())).await?.is_some())
            {
                terminal::confirm(&question(1))?;
            }
            let was_dead = match purges {
                true => inspector.purge_dead(name, id).await?,
                false => inspector.retry_dead(name, id).await?,
            };
            ensure!(was_dead, NotHere("there is no dead letter with this id".into()));
            1
        } else if asks || filter != DeadFilter::default() || !self.conditions.is_empty() {
            // Act on a selection, so that values which become dead letters after these were shown
            // are left alone.
            let format = self.format.reader(target)?;
            let search = self.conditions.search(&inspector, name, None, &format)?;
            let mut search = search.dead_letters(&filter);
            let mut selection =
                search::select_and_show(queue, &mut search, format, |_| true).await?.selection;
            if asks && selection.added(State::Dead) > 0 {
                terminal::confirm(&question(selection.added(State::Dead)))?;
            }
            let _progress = terminal::spinner("settling dead letters");
            inspector.act(name, &mut selection, action).await?;
            doubts.extend(search::undecoded(&search).or_else(|| search::missing_field(&search)));
            selection.changed(State::Dead)
        } else {
            let _progress = terminal::spinner("settling dead letters");
            match purges {
                true => inspector.purge_all_dead(name).await?,
                false => inspector.retry_all_dead(name).await?,
            }
        };
        queue.print(format_args!("{done} {count}"))?;
        ensure!(doubts.is_empty(), doubts.join("; "));
        Ok(())
    }

    fn filter(&self) -> DeadFilter {
        let filter = self.error.iter().fold(DeadFilter::default(), DeadFilter::error_containing);
        let filter = self.since.into_iter().fold(filter, DeadFilter::since);
        self.until.into_iter().fold(filter, DeadFilter::until)
    }
}
