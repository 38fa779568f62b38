//! `import`: restores a backup from stdin into a queue.

use std::io;

use anyhow::Result;
use redisson_queue::Client;
use redisson_queue::inspect::MAX_EXPORT_LINE_BYTES;
use tokio::sync::mpsc;

use crate::output::terminal;
use crate::text::Batches;

const EXAMPLES: &str = "\
Examples:
  redisson-queue import orders < orders.jsonl
  redisson-queue import orders --dry-run < orders.jsonl

Tickets, keys and ids work as before. If the import is killed or fails, run it again: the queue
remembers how far it has come with the file, so no value is added twice.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The queue to restore into, which need not have the name that was exported
    queue: String,
    /// Only check that the file is whole
    #[arg(long)]
    dry_run: bool,
    /// Add all that QUEUE lacks, even if it has had that from this file before. A value with the same
    /// bytes counts as the same value
    #[arg(long, conflicts_with = "dry_run")]
    again: bool,
    /// Add a value even if QUEUE has one with the same bytes
    #[arg(long, conflicts_with_all = ["dry_run", "again"])]
    merge: bool,
}

impl Args {
    pub async fn run(self, client: &Client) -> Result<()> {
        let mut import = client
            .inspector()
            .import(&self.queue)?
            .dry_run(self.dry_run)
            .again(self.again)
            .merge(self.merge);
        let progress = terminal::counter("importing", false);
        let mut batches = read_lines();
        while let Some(lines) = batches.recv().await {
            for line in lines? {
                import.add_line(line.as_bytes()).await?;
                progress.inc(1);
            }
        }
        let imported = import.finish().await?;
        drop(progress);
        if self.dry_run {
            return terminal::print(format_args!(
                "the file is whole, with {} values",
                imported.values
            ));
        }
        if let others @ 1.. = imported.values - imported.added - imported.conflicts {
            terminal::note(&format!(
                "the queue has {others} of the values, or has had them from this file"
            ));
        }
        if let count @ 1.. = imported.matched_by_bytes {
            terminal::note(&format!("{count} of those were told only by their bytes"));
        }
        if let count @ 1.. = imported.gone {
            terminal::note(&format!(
                "{count} of those have left the queue since; if no consumer took them, --again restores them"
            ));
        }
        if let count @ 1.. = imported.conflicts {
            terminal::note(&format!(
                "conflict: {count} keyed values of the file were left out, because the queue keeps \
                 the other values that it has under their keys"
            ));
        }
        terminal::print(format_args!("imported {}", imported.added))
    }
}

/// Reads stdin's lines in batches, on a thread of its own, since reading blocks.
fn read_lines() -> mpsc::Receiver<Result<Vec<String>>> {
    let (batches, receiver) = mpsc::channel(1);
    std::thread::spawn(move || {
        Batches::new(io::stdin(), MAX_EXPORT_LINE_BYTES)
            .try_for_each(|it| batches.blocking_send(it))
    });
    receiver
}
