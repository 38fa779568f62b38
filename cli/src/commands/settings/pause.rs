//! `pause` and `resume`, which take the same arguments.

use anyhow::Result;
use redisson_queue::Client;

use crate::output::terminal;

const EXAMPLES: &str = "\
Examples:
  redisson-queue pause orders
  redisson-queue resume orders

A pause is stored in Redis. It holds for `work`, `take` and every consumer in a Rust service, including
those that start later. Running jobs finish, offers and transfers go on, and values that wait use no
attempt. Java consumers are not paused.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The queue's name
    queue: String,
}

impl Args {
    pub async fn pause(self, client: &Client) -> Result<()> {
        note_if_empty(client, &self.queue).await?;
        client.inspector().pause(&self.queue).await?;
        terminal::note("Rust consumers are held; Java consumers are not, and go on taking values");
        terminal::print("paused")
    }

    pub async fn resume(self, client: &Client) -> Result<()> {
        let was_paused = client.inspector().stats(&self.queue).await?.paused;
        client.inspector().resume(&self.queue).await?;
        terminal::print(if was_paused { "resumed" } else { "it was not paused" })
    }
}

/// Warns if the queue has no values. With a mistyped name, the command would otherwise seem to have
/// worked.
pub(super) async fn note_if_empty(client: &Client, queue: &str) -> Result<()> {
    let stats = client.inspector().stats(queue).await?;
    if stats.pending + stats.ready + stats.in_flight + stats.held + stats.dead == 0 {
        terminal::note(&format!(
            "{queue:?} holds no values; if it should, check the name and prefix"
        ));
    }
    Ok(())
}
