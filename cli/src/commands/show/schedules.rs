//! `schedules`: prints schedules and their next runs.

use anyhow::Result;
use redisson_queue::Client;
use redisson_queue::inspect::Scheduled;
use serde_json::json;

use crate::codec::FormatArgs;
use crate::commands::queues::{Queues, or_all};
use crate::connect::Target;
use crate::output::items::ItemLines;
use crate::output::table::HeaderArgs;
use crate::output::terminal::{self, escape_controls};
use crate::time;

const EXAMPLES: &str = "\
Examples:
  redisson-queue schedules
  redisson-queue schedules reports --next 10 --json

The columns are separated by tabs: queue, name, rule, the next runs in UTC, value.";

const COLUMNS: [&str; 5] = ["queue", "name", "rule", "next runs", "value"];

/// A run that is this late shows that nobody offers it.
const OVERDUE_AFTER: std::time::Duration = std::time::Duration::from_secs(10);

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, mut_arg("queue", or_all))]
pub struct Args {
    #[command(flatten)]
    queues: Queues,
    /// How many runs of each schedule to show, up to 1000
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u16).range(1..=1000))]
    next: u16,
    #[command(flatten)]
    format: FormatArgs,
    #[command(flatten)]
    header: HeaderArgs,
}

impl Args {
    pub async fn run(self, client: &Client, target: &Target) -> Result<()> {
        let (mut lines, mut count) =
            (ItemLines::new(self.format.reader(target)?, self.format.json), 0);
        let mut text = Vec::new();
        let shown = self.queues.for_each(client, async |queue| {
            for scheduled in client.inspector().schedules(&queue.name).await? {
                text.extend(self.line(&mut lines, &queue.name, &scheduled));
                let name = &scheduled.name;
                if scheduled.next_run.elapsed().is_ok_and(|late| late > OVERDUE_AFTER) {
                    queue.note(&format!("{name:?} is overdue; `doctor` says what to do"));
                }
                count += 1;
            }
            Ok(())
        });
        let shown = shown.await;
        self.header.table(self.format.json).print(&COLUMNS, &text)?;
        shown?;
        lines.note_failures();
        if count == 0 {
            terminal::note("no schedule was found");
        }
        Ok(())
    }

    fn line(&self, lines: &mut ItemLines, queue: &str, scheduled: &Scheduled) -> Vec<u8> {
        let Scheduled { name, schedule, payload, .. } = scheduled;
        let rule = schedule.as_ref().map(ToString::to_string);
        let runs: Vec<_> = scheduled.next_runs().take(self.next.into()).collect();
        let times: Vec<_> = runs.iter().copied().map(time::show).collect();
        let millis: Vec<_> = runs.into_iter().map(time::epoch_millis).collect();
        let columns =
            [queue, name, rule.as_deref().unwrap_or("<cannot be read>"), &times.join(",")];
        let columns = columns.map(|text| format!("{}\t", escape_controls(text))).concat();
        let fields =
            json!({ "queue": queue, "name": name, "rule": rule, "next": times, "next_ms": millis });
        lines.line_of_payload(payload, columns, &fields)
    }
}
