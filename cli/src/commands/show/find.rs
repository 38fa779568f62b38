//! `find`: searches the values in every state of a queue.

use anyhow::Result;
use redisson_queue::Client;
use redisson_queue::inspect::FoundIn;

use crate::codec::{Format, FormatArgs};
use crate::commands::queues::{Queue, Queues};
use crate::commands::search::{self, Where};
use crate::connect::Target;
use crate::output::items::{ItemLines, StateArg, column_names, state_name};
use crate::output::table::{HeaderArgs, Table};
use crate::output::terminal;

const EXAMPLES: &str = "\
Examples:
  redisson-queue find orders 123
  redisson-queue find orders 'cust-12*'
  redisson-queue find orders --where customer.id=4210 --schema shop.schema
  redisson-queue find orders 'timed out' --state dead --json

The text matches a whole number or whole words, in any field of a value or in its last error, with ASCII
letters in either case. A * stands for any characters. The text may also be a whole ticket, id or key.
A Kryo object without a schema is searched as bytes, where a small number can match by chance.

Each hit is one line: its state, and then the columns of `list`. The exit code is 1 if there is none.
With --match, the queue's name comes first. For a value that has left the queue, see `history`.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    queues: Queues,
    /// What to look for
    #[arg(
        required_unless_present = "fields",
        allow_negative_numbers = true,
        value_parser = clap::builder::NonEmptyStringValueParser::new()
    )]
    text: Option<String>,
    #[command(flatten)]
    conditions: Where,
    /// Search only the values in this state [default: all states]
    #[arg(long, ignore_case = true)]
    state: Option<StateArg>,
    /// Stop after this many hits
    #[arg(long, value_name = "N")]
    limit: Option<std::num::NonZeroUsize>,
    #[command(flatten)]
    format: FormatArgs,
    #[command(flatten)]
    header: HeaderArgs,
}

impl Args {
    pub async fn run(self, client: &Client, target: &Target) -> Result<()> {
        let format = self.format.reader(target)?;
        let mut left = self.limit.map_or(usize::MAX, Into::into);
        let mut table = self.header.table(self.format.json);
        let search = async |queue: &Queue| match left {
            0 => Ok(()),
            limit => self
                .search(client, queue, format.clone(), limit, &mut table)
                .await
                .map(|hits| left -= hits),
        };
        self.queues.for_each(client, search).await
    }

    /// Prints up to `limit` hits, and counts them. Fails if there is none.
    async fn search(
        &self,
        client: &Client,
        queue: &Queue,
        format: Format,
        limit: usize,
        table: &mut Table,
    ) -> Result<usize> {
        let inspector = client.inspector();
        let mut search =
            self.conditions.search(&inspector, &queue.name, self.text.as_deref(), &format)?;
        if let Some(state) = self.state {
            search = search.only(state.into());
        }
        let mut lines = ItemLines::new(format, self.format.json).for_table(table);
        let mut found = 0;
        let progress = terminal::counter("searching", false);
        while found < limit {
            let Some(hits) = search.next_step().await? else { break };
            progress.set_position(search.searched() as u64);
            // The hits of one step have one state, and so the same columns.
            let (mut columns, mut text) = (Vec::new(), Vec::new());
            for hit in hits.into_iter().take(limit - found) {
                let found_in = self.format.json.then(|| ("found_in", place(hit.found_in)));
                let labels = [queue.label(), Some(("state", state_name(hit.state))), found_in];
                let labels: Vec<_> = labels.into_iter().flatten().collect();
                text.extend(lines.line(hit.state, &hit.item, &labels));
                columns = column_names(hit.state, &labels);
                found += 1;
            }
            if !text.is_empty() {
                progress.suspend(|| table.print(&columns, &text))?;
            }
        }
        drop(progress);
        lines.note_failures();
        let doubts = search::doubts(&inspector, &queue.name, &search).await?;
        doubts.iter().for_each(|doubt| queue.note(doubt));
        if found > 0 {
            Ok(found)
        } else {
            Err(search::not_found(&search, self.text.as_deref()).into())
        }
    }
}

fn place(found_in: FoundIn) -> &'static str {
    match found_in {
        FoundIn::Name => "name",
        FoundIn::Value => "value",
        FoundIn::Error => "error",
        _ => "bytes",
    }
}
