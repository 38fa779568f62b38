//! `history`: turns a queue's history on or off, or prints what has happened to its values.

use anyhow::{Context, Result, bail};
use redisson_queue::Client;
use redisson_queue::inspect::{Event, HistoryLimit, Inspector};
use serde_json::json;

use crate::codec::{Format, FormatArgs};
use crate::commands::queues::{NotHere, Queue, Queues};
use crate::commands::search::Where;
use crate::commands::settings::pause::note_if_empty;
use crate::connect::Target;
use crate::output::history::{
    JAVA_IS_UNSEEN, blind_spots, describe_limit, describe_reach, how_to_turn_on,
};
use crate::output::items::ItemLines;
use crate::output::table::{HeaderArgs, Table};
use crate::output::terminal;
use crate::output::wording::counted;
use crate::time;

const EXAMPLES: &str = "\
Examples:
  redisson-queue history orders --keep 7d
  redisson-queue history orders 123
  redisson-queue history --match 'orders:*' --where customer.id=4210 --schema shop.schema
  redisson-queue history orders --off

A queue has no history until you ask for one, since it stores the values too. It then records what Rust
clients and this command do. What Java does is not recorded.

The text matches as in `find`; without one, all events are shown. Each event is one line, oldest first:
time, event, host, attempt, detail, value. The detail is the error, or the deadline. With --match, the
queue's name comes first. The exit code is 1 if there is no event. `find` shows where a value is now.";

/// In bytes. The lines of one value's story are printed together, so that their columns line up.
const PRINTED_AT_ONCE: usize = 64 << 10;
const COLUMNS: [&str; 6] = ["time", "event", "host", "attempt", "detail", "value"];

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    queues: Queues,
    /// What to look for
    #[arg(allow_negative_numbers = true, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    text: Option<String>,
    #[command(flatten)]
    conditions: Where,
    /// Record a history, and keep this many events, as in 100000, or those of this time, as in 7d
    #[arg(long, value_name = "COUNT|TIME", conflicts_with_all = ["text", "fields", "off"], value_parser = limit)]
    keep: Option<HistoryLimit>,
    /// Stop recording, and delete the history
    #[arg(long, conflicts_with_all = ["text", "fields"])]
    off: bool,
    #[command(flatten)]
    format: FormatArgs,
    #[command(flatten)]
    header: HeaderArgs,
}

fn limit(text: &str) -> Result<HistoryLimit> {
    match text.trim().parse() {
        Ok(count) => Ok(HistoryLimit::Count(count)),
        Err(_) => (time::duration(text).map(HistoryLimit::Age))
            .context("write a count in digits alone, as in 100000, or a time, as in 7d"),
    }
}

impl Args {
    pub async fn run(self, client: &Client, target: &Target) -> Result<()> {
        let inspector = client.inspector();
        if self.keep.is_some() || self.off {
            let set = self.queues.for_each(client, async |queue| {
                note_if_empty(client, queue).await?;
                inspector.set_history(&queue.name, self.keep).await?;
                queue.print(match self.keep {
                    Some(limit) => format!("the history keeps {}", describe_limit(limit)),
                    None => "the history is off, and deleted".into(),
                })
            });
            return set.await;
        }
        let (format, mut has_searched) = (self.format.reader(target)?, false);
        let mut table = self.header.table(self.format.json);
        let shown = self.queues.for_each(client, async |queue| {
            self.show(&inspector, queue, format.clone(), &mut table, &mut has_searched).await
        });
        let outcome = shown.await;
        if has_searched {
            terminal::note(JAVA_IS_UNSEEN);
        }
        outcome
    }

    async fn show(
        &self,
        inspector: &Inspector,
        queue: &Queue,
        format: Format,
        table: &mut Table,
        has_searched: &mut bool,
    ) -> Result<()> {
        let search =
            inspector.history(&queue.name, self.text.as_deref().unwrap_or_default()).await?;
        if search.limit().is_none() {
            let why = format!("the queue keeps no history; {}", how_to_turn_on(&queue.name));
            if queue.is_matched {
                queue.note(&why);
            }
            bail!(NotHere(why));
        }
        *has_searched = true;
        let search = search.codec(format.codec.clone());
        let mut search = self
            .conditions
            .fields()
            .fold(search, |search, (name, value)| search.field(name, value));
        let columns: Vec<_> =
            queue.label().map(|(name, _)| name).into_iter().chain(COLUMNS).collect();
        let (mut lines, mut is_found) = (ItemLines::new(format, self.format.json), false);
        let mut text = Vec::new();
        let progress = terminal::counter("searching", false);
        while let Some(events) = search.next_step().await? {
            progress.set_position(search.searched() as u64);
            is_found |=
                events.iter().any(|event| self.is_unfiltered() || !event.kind.is_clearing());
            text.extend(events.iter().flat_map(|event| line(&mut lines, queue, event)));
            if text.len() > PRINTED_AT_ONCE {
                progress.suspend(|| table.print(&columns, &std::mem::take(&mut text)))?;
            }
        }
        drop(progress);
        table.print(&columns, &text)?;
        lines.note_failures();
        queue.note(&describe_reach(search.since()));
        blind_spots(&search).iter().for_each(|doubt| queue.note(doubt));
        if !is_found {
            let among = counted(search.searched(), "event");
            bail!(NotHere(format!(
                "not found among {among}; `find` shows a value that is still pending"
            )));
        }
        Ok(())
    }

    fn is_unfiltered(&self) -> bool {
        self.text.is_none() && self.conditions.is_empty()
    }
}

fn line(lines: &mut ItemLines, queue: &Queue, event: &Event) -> Vec<u8> {
    let deadline = event.deadline.map(time::show);
    let detail = event.error.clone().or(deadline.as_ref().map(|at| format!("due {at}")));
    let cells = [
        Some(time::show(event.time)),
        Some(event.kind.to_string()),
        event.host.clone(),
        event.attempt.map(|attempt| attempt.to_string()),
        detail,
    ];
    let cells = cells.iter().map(|cell| cell.as_deref().unwrap_or("-"));
    let cells = queue.label().map(|(_, name)| name).into_iter().chain(cells);
    let columns = cells.map(|cell| format!("{}\t", terminal::escape_controls(cell))).collect();
    let fields = json!({
        "queue": queue.name,
        "time": time::show(event.time),
        "time_ms": time::epoch_millis(event.time),
        "event": event.kind.to_string(),
        "host": event.host,
        "id": event.id.as_ref().map(ToString::to_string),
        "attempt": event.attempt,
        "error": event.error,
        "deadline": deadline,
        "is_cut": event.is_cut,
    });
    match event.kind.is_clearing() {
        true => lines.line_without_value(columns, &fields),
        false if event.is_cut => lines.line_of_start(&event.payload, columns, &fields),
        false => lines.line_of_payload(&event.payload, columns, &fields),
    }
}
