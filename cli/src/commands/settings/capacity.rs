//! `capacity`: sets the capacity of a bounded queue.

use anyhow::{Context, Result};
use redisson_queue::Client;

use crate::commands::queues::Queues;

const EXAMPLE: &str = "\
Example:
  redisson-queue capacity mails 1000

This is for Java's RBoundedBlockingQueue. The room that is left becomes the capacity less the values
that are ready, and producers that wait for room are woken.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLE)]
pub struct Args {
    #[command(flatten)]
    queues: Queues,
    /// How many values the queue may hold
    #[arg(allow_negative_numbers = true, value_parser = capacity)]
    capacity: usize,
}

fn capacity(text: &str) -> Result<usize> {
    let number = text.trim().parse().ok().filter(|number| *number > 0);
    number.context("a capacity is a whole number above zero")
}

impl Args {
    pub async fn run(self, client: &Client) -> Result<()> {
        let set = self.queues.for_each(client, async |queue| {
            client.inspector().set_capacity(&queue.name, self.capacity).await?;
            queue.print(format_args!("the capacity is {}", self.capacity))
        });
        set.await
    }
}
