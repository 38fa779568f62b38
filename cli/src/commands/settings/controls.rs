//! `pause`, `resume` and `limit`

use anyhow::Result;
use redisson_queue::{Client, Rate};

use crate::output::terminal;

const PAUSE_EXAMPLES: &str = "\
Examples:
  redisson-queue pause orders
  redisson-queue resume orders

A pause is stored in Redis. It holds for `work`, `take` and every consumer in a Rust service, including
those that start later. Running jobs finish, offers and transfers go on, and values that wait use no
attempt. Java consumers are not paused.";

const LIMIT_EXAMPLES: &str = "\
Examples:
  redisson-queue limit calls --rate 50/s
  redisson-queue limit calls --none

The limit is stored in Redis, and holds for `work` and the workers of Rust services together. Starts are
evenly spaced, and retries count too. Java consumers and `take` are not limited.";

#[derive(clap::Args)]
#[command(after_help = PAUSE_EXAMPLES)]
pub struct PauseArgs {
    /// The queue's name
    queue: String,
}

impl PauseArgs {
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

#[derive(clap::Args)]
#[command(after_help = LIMIT_EXAMPLES, group = clap::ArgGroup::new("limit").required(true))]
pub struct LimitArgs {
    /// The queue's name
    queue: String,
    /// How many values may be started in a period, as in 50/s, 100/min or 3/10s
    #[arg(long, group = "limit", allow_hyphen_values = true)]
    rate: Option<Rate>,
    /// Lift the limit
    #[arg(long, group = "limit")]
    none: bool,
}

impl LimitArgs {
    pub async fn run(self, client: &Client) -> Result<()> {
        note_if_empty(client, &self.queue).await?;
        client.inspector().set_rate_limit(&self.queue, self.rate).await?;
        terminal::print(self.rate.map_or("no limit".into(), |rate| format!("limited to {rate}")))
    }
}

/// A mistyped name must not pass for a queue that has been stopped.
async fn note_if_empty(client: &Client, queue: &str) -> Result<()> {
    let stats = client.inspector().stats(queue).await?;
    if stats.pending + stats.ready + stats.in_flight + stats.held + stats.dead == 0 {
        terminal::note(&format!(
            "{queue:?} holds no values; if it should, check the name and prefix"
        ));
    }
    Ok(())
}
