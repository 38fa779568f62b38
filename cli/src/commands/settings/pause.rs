//! `pause` and `resume`, which take the same arguments.

use anyhow::Result;
use redisson_queue::Client;

use crate::commands::queues::{Queue, Queues};
use crate::output::terminal;

const EXAMPLES: &str = "\
Examples:
  redisson-queue pause orders
  redisson-queue resume --match 'orders:*'

A pause is stored in Redis. It holds for `work`, `take` and every consumer in a Rust service, including
those that start later. Running jobs finish, offers and transfers go on, and values that wait use no
attempt. Java consumers are not paused. With --match, a queue that appears later is not paused.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    queues: Queues,
}

impl Args {
    pub async fn pause(self, client: &Client) -> Result<()> {
        let paused = self.queues.for_each(client, async |queue| {
            note_if_empty(client, queue).await?;
            client.inspector().pause(&queue.name).await?;
            queue.print("paused")
        });
        paused.await?;
        terminal::note("Rust consumers are held; Java consumers are not, and go on taking values");
        Ok(())
    }

    pub async fn resume(self, client: &Client) -> Result<()> {
        let resumed = self.queues.for_each(client, async |queue| {
            let was_paused = client.inspector().stats(&queue.name).await?.paused;
            client.inspector().resume(&queue.name).await?;
            queue.print(if was_paused { "resumed" } else { "it was not paused" })
        });
        resumed.await
    }
}

/// Warns if the queue has no values. With a mistyped name, the command would otherwise seem to have
/// worked.
pub async fn note_if_empty(client: &Client, queue: &Queue) -> Result<()> {
    let Queue { name: queue, is_matched: false } = queue else { return Ok(()) };
    let stats = client.inspector().stats(queue).await?;
    if stats.pending + stats.ready + stats.in_flight + stats.held + stats.dead == 0 {
        terminal::note(&format!(
            "{queue:?} holds no values; if it should, check the name and prefix"
        ));
    }
    Ok(())
}
