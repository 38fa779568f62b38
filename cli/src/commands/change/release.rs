//! `release`: returns to the ready list the values that wait for a retry, or that dead consumers hold.

use anyhow::Result;
use redisson_queue::Client;
use redisson_queue::inspect::Stats;

use crate::commands::queues::{Queue, Queues};
use crate::output::terminal;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  redisson-queue release orders\n\n\
    Values whose lease has not run out may be being handled, so they stay, and are counted.\n\
    Values that wait for a retry or for their key become ready at once. Dead letters stay where they are.")]
pub struct Args {
    #[command(flatten)]
    queues: Queues,
    /// Also end the leases that have not run out. The values of a consumer that lives are then
    /// handled twice
    #[arg(long)]
    force: bool,
}

impl Args {
    pub async fn run(self, client: &Client) -> Result<()> {
        self.queues.for_each(client, async |queue| self.run_on(queue, client).await).await
    }

    async fn run_on(&self, queue: &Queue, client: &Client) -> Result<()> {
        let (inspector, progress) = (client.inspector(), terminal::spinner("releasing"));
        let count = match self.force {
            true => inspector.force_release(&queue.name).await?,
            false => inspector.release(&queue.name).await?,
        };
        let Stats { dead, running, held, .. } = inspector.stats(&queue.name).await?;
        drop(progress);
        if running + held > 0 {
            queue.note(&format!(
                "{} values are left under leases that have not run out; stop their consumers and \
                 run this again, with --force if they were killed",
                running + held
            ));
        }
        if dead > 0 {
            queue.note(&format!(
                "dead letters stay where they are: {dead}; `dead QUEUE retry` makes them ready too"
            ));
        }
        queue.print(format_args!("released {count}"))
    }
}
