//! `find`

use anyhow::{Result, bail};
use redisson_queue::Client;
use redisson_queue::inspect::FoundIn;

use crate::connect::Target;
use crate::format::FormatArgs;
use crate::items::{ItemLines, StateArg, state_name};
use crate::terminal;

const EXAMPLES: &str = "\
Examples:
  redisson-queue find orders 123
  redisson-queue find orders 'timed out' --state dead --json

The text is looked for in each decoded value, its bytes and its last error, with ASCII letters in either
case. It may also be a whole ticket, id or key. No schema is needed: in a Kryo object that does not
decode, a string or a whole number is found by its bytes, where a small number can match by chance,
and one from -64 to 63 is not looked for.

Each hit is one line: its state, and then the columns of `list`. The exit code is 1 if there is none.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The queue's name
    queue: String,
    /// What to look for
    #[arg(allow_negative_numbers = true, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    text: String,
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
        let mut search = inspector.find(&self.queue, &self.text)?.codec(format.codec().clone());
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
                let line = lines.line(
                    hit.state,
                    &hit.item,
                    &labels[..if self.format.json { 2 } else { 1 }],
                );
                progress.suspend(|| terminal::print_raw(&line))?;
                found += 1;
            }
        }
        drop(progress);
        lines.note_failures();
        if found > 0 {
            return Ok(());
        }

        let stats = inspector.stats(&self.queue).await?;
        if search.undecoded() > 0 {
            let count = search.undecoded();
            terminal::note(&format!(
                "{count} values did not decode, and were searched only as bytes; --schema helps"
            ));
        }
        if stats.junk + stats.moving > 0 {
            let (junk, moving) = (stats.junk, stats.moving);
            terminal::note(&format!(
                "not searched: {junk} junk entries, and {moving} values that a move holds"
            ));
        }
        bail!("not found among {} values", search.searched())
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
