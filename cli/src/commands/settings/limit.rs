//! `limit`: sets how fast all workers of a queue together start on values.

use anyhow::Result;
use redisson_queue::{Client, Rate};

use super::pause::note_if_empty;
use crate::commands::queues::Queues;

const EXAMPLES: &str = "\
Examples:
  redisson-queue limit calls --rate 50/s
  redisson-queue limit calls --none

The limit is stored in Redis, and holds for `work` and the workers of Rust services together. Starts are
evenly spaced, and retries count too. Java consumers and `take` are not limited. With --match, each
queue that is there now gets a limit of its own.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, group = clap::ArgGroup::new("limit").required(true))]
pub struct Args {
    #[command(flatten)]
    queues: Queues,
    /// How many values may be started in a period, as in 50/s, 100/min or 3/10s
    #[arg(long, group = "limit", allow_hyphen_values = true)]
    rate: Option<Rate>,
    /// Lift the limit
    #[arg(long, group = "limit")]
    none: bool,
}

impl Args {
    pub async fn run(self, client: &Client) -> Result<()> {
        let limited = self.queues.for_each(client, async |queue| {
            note_if_empty(client, queue).await?;
            client.inspector().set_rate_limit(&queue.name, self.rate).await?;
            queue.print(self.rate.map_or("no limit".into(), |rate| format!("limited to {rate}")))
        });
        limited.await
    }
}
