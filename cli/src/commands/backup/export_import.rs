//! `export` and `import`

use std::io;

use anyhow::{Result, ensure};
use redisson_queue::Client;
use redisson_queue::inspect::MAX_EXPORT_LINE_BYTES;
use tokio::sync::mpsc;

use crate::output::terminal;
use crate::text::Batches;

const EXPORT_EXAMPLES: &str = "\
Examples:
  redisson-queue export orders > orders.jsonl
  redisson-queue export orders | gzip > orders.jsonl.gz

It writes one line of JSON for each value, with its exact bytes, and changes nothing. If the queue changes
meanwhile, the command fails and the file says so; to take a live queue elsewhere, use `move`.";

const IMPORT_EXAMPLES: &str = "\
Examples:
  redisson-queue import orders < orders.jsonl
  redisson-queue import orders --dry-run < orders.jsonl

Tickets, keys and ids work as before. If the import is killed or fails, run it again: the queue
remembers how far it has come with the file, so no value is added twice.";

#[derive(clap::Args)]
#[command(after_help = EXPORT_EXAMPLES)]
pub struct ExportArgs {
    /// The queue's name
    queue: String,
}

impl ExportArgs {
    pub async fn run(self, client: &Client) -> Result<()> {
        let mut export = client.inspector().export(&self.queue).await?;
        let progress = terminal::counter("exporting", true);
        while let Some(lines) = export.next_step().await? {
            // Unlike a listing, a backup whose reader has left is a failure.
            terminal::print_raw(lines.as_bytes())
                .map_err(|error| anyhow::anyhow!("the export is incomplete: {error:#}"))?;
            progress.set_position(export.values() as u64);
        }
        drop(progress);
        terminal::note(&format!("exported {}", export.values()));
        ensure!(
            !export.has_changed(),
            "the queue changed meanwhile, so the file may lack or repeat values, and says so; for an \
             exact file, export again while no client uses the queue and `doctor` finds no fault"
        );
        if export.values() == 0 {
            terminal::note("if the queue should have values, check the name, prefix and database");
        }
        Ok(())
    }
}

#[derive(clap::Args)]
#[command(after_help = IMPORT_EXAMPLES)]
pub struct ImportArgs {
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

impl ImportArgs {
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

/// Stdin's lines, on a thread.
fn read_lines() -> mpsc::Receiver<Result<Vec<String>>> {
    let (batches, receiver) = mpsc::channel(1);
    std::thread::spawn(move || {
        Batches::new(io::stdin(), MAX_EXPORT_LINE_BYTES)
            .try_for_each(|it| batches.blocking_send(it))
    });
    receiver
}
