//! `list`: prints the values in one state.

use std::time::SystemTime;

use anyhow::Result;
use futures::StreamExt;
use redisson_queue::Client;

use crate::codec::FormatArgs;
use crate::commands::queues::{Queue, Queues};
use crate::connect::Target;
use crate::output::items::{ItemLines, StateArg, column_names};
use crate::output::table::{HeaderArgs, Table};
use crate::output::terminal;
use crate::time;

const EXAMPLES: &str = "\
Examples:
  redisson-queue list orders --until 10m --limit 20
  redisson-queue list orders --state dead --json

On a terminal the columns have a header, and jobs also name their host. Otherwise the columns are separated
by tabs. They depend on --state:
  pending          deadline, ticket, value
  ready            value
  in-flight, dead  time, id, attempts, last error, value
Pending values wait for their deadline, and ready ones for a consumer. In-flight values are held by
a worker or wait for a retry; their time is when the worker's lease or that wait ends. One that waits
for its key has no time. Dead values are those that workers gave up on; their time is when that happened.
With --match, the queue's name comes first. With --json, each line is a JSON object.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    queues: Queues,
    /// Show the values in this state
    #[arg(long, default_value = "pending", ignore_case = true)]
    state: StateArg,
    /// Show no more than this many values of a queue
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Skip values whose deadline or time is before this: a time, or an offset from now such as 1h
    /// or -1h. Not for ready values
    #[arg(long, visible_alias = "from", value_name = "TIME", allow_hyphen_values = true, value_parser = time::time_or_offset)]
    since: Option<SystemTime>,
    /// Skip values whose deadline or time is after this, given as for --since
    #[arg(long, visible_alias = "to", value_name = "TIME", allow_hyphen_values = true, value_parser = time::time_or_offset)]
    until: Option<SystemTime>,
    #[command(flatten)]
    format: FormatArgs,
    #[command(flatten)]
    header: HeaderArgs,
}

impl Args {
    pub async fn run(self, client: &Client, target: &Target) -> Result<()> {
        let mut table = self.header.table(self.format.json);
        self.queues
            .for_each(client, async |queue| self.run_on(queue, client, target, &mut table).await)
            .await
    }

    async fn run_on(
        &self,
        queue: &Queue,
        client: &Client,
        target: &Target,
        table: &mut Table,
    ) -> Result<()> {
        let mut lines =
            ItemLines::new(self.format.reader(target)?, self.format.json).for_table(table);
        let state = self.state.into();
        let listing =
            client.inspector().list(&queue.name, state)?.limit(self.limit.unwrap_or(usize::MAX));
        let listing = self.since.into_iter().fold(listing, |listing, time| listing.since(time));
        let listing = self.until.into_iter().fold(listing, |listing, time| listing.until(time));

        let progress = terminal::counter("listing", true);
        let mut batches = listing.ready_chunks(1000);
        while let Some(batch) = batches.next().await {
            let mut text = Vec::new();
            progress.inc(batch.len() as u64);
            for item in batch {
                text.extend(lines.line(state, &item?, queue.label().as_slice()));
            }
            table.print(&column_names(state, queue.label().as_slice()), &text)?;
        }
        lines.note_failures();
        Ok(())
    }
}
