//! `find`: searches the values in every state of a queue.

use anyhow::Result;
use redisson_queue::Client;
use redisson_queue::inspect::FoundIn;

use crate::codec::FormatArgs;
use crate::commands::search::{self, Where};
use crate::connect::Target;
use crate::output::items::{ItemLines, StateArg, state_name};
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

Each hit is one line: its state, and then the columns of `list`. The exit code is 1 if there is none.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The queue's name
    queue: String,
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
}

impl Args {
    pub async fn run(self, client: &Client, target: &Target) -> Result<()> {
        let format = self.format.reader(target)?;
        let inspector = client.inspector();
        let mut search =
            self.conditions.search(&inspector, &self.queue, self.text.as_deref(), &format)?;
        if let Some(state) = self.state {
            search = search.only(state.into());
        }
        let limit = self.limit.map_or(usize::MAX, Into::into);
        let mut lines = ItemLines::new(format, self.format.json);
        let mut found = 0;
        let progress = terminal::counter("searching", false);
        while found < limit {
            let Some(hits) = search.next_step().await? else { break };
            progress.set_position(search.searched() as u64);
            for hit in hits.into_iter().take(limit - found) {
                let labels = [("state", state_name(hit.state)), ("found_in", place(hit.found_in))];
                let labels = if self.format.json { &labels[..] } else { &labels[..1] };
                let line = lines.line(hit.state, &hit.item, labels);
                progress.suspend(|| terminal::print_raw(&line))?;
                found += 1;
            }
        }
        drop(progress);
        lines.note_failures();
        let doubts = search::doubts(&inspector, &self.queue, &search).await?;
        doubts.iter().for_each(|doubt| terminal::note(doubt));
        if found > 0 { Ok(()) } else { Err(search::not_found(&search, self.text.as_deref())) }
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
