//! `export`: writes a backup of a queue to stdout.

use anyhow::{Result, ensure};
use redisson_queue::Client;

use crate::commands::queues::refuse_pattern;
use crate::output::terminal;

const EXAMPLES: &str = "\
Examples:
  redisson-queue export orders > orders.jsonl
  redisson-queue export orders | gzip > orders.jsonl.gz

It writes one line of JSON for each value, with its exact bytes, and changes nothing. If the queue changes
meanwhile, the command fails and the file says so; to take a live queue elsewhere, use `move`.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The queue's name
    queue: String,
}

impl Args {
    pub async fn run(self, client: &Client) -> Result<()> {
        refuse_pattern(client, &self.queue, false).await?;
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
