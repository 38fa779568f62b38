//! `deliver`: makes a pending value ready now, or a waiting retry due now.

use anyhow::Result;
use redisson_queue::Client;
use redisson_queue::inspect::Selector;

use super::selector::{SelectorArgs, not_waiting};
use crate::commands::queues::{Queue, Queues};

const EXAMPLES: &str = "\
Examples:
  redisson-queue deliver orders --ticket t1.1798761600000.07000000000000a1
  redisson-queue deliver orders --key order-17

`find` and `list` print tickets and ids. The exit code is 1 if the value no longer waits.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    queues: Queues,
    #[command(flatten)]
    which: SelectorArgs,
}

impl Args {
    pub async fn run(self, client: &Client) -> Result<()> {
        self.queues.for_each(client, async |queue| self.run_on(queue, client).await).await
    }

    async fn run_on(&self, queue: &Queue, client: &Client) -> Result<()> {
        let (inspector, selector) = (client.inspector(), self.which.selector()?);
        if inspector.deliver(&queue.name, std::slice::from_ref(&selector)).await? == 0 {
            return Err(not_waiting(&inspector, &queue.name, &selector).await);
        }
        if matches!(selector, Selector::Job(_)) {
            queue.note("the retry is due now, and runs once a Rust worker claims it");
        }
        if queue.is_matched { queue.print("delivered") } else { Ok(()) }
    }
}
