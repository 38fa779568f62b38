//! `release`: returns to the ready list the values that wait for a retry, or that dead consumers hold.

use anyhow::Result;
use redisson_queue::Client;
use redisson_queue::inspect::Stats;

use crate::output::terminal;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  redisson-queue release orders\n\n\
    Values whose lease has not run out may be being handled, so they stay, and are counted.\n\
    Values that wait for a retry become ready at once. Dead letters stay where they are.")]
pub struct Args {
    /// The queue's name
    queue: String,
    /// Also end the leases that have not run out. The values of a consumer that lives are then
    /// handled twice
    #[arg(long)]
    force: bool,
}

impl Args {
    pub async fn run(self, client: &Client) -> Result<()> {
        let (inspector, progress) = (client.inspector(), terminal::spinner("releasing"));
        let count = match self.force {
            true => inspector.force_release(&self.queue).await?,
            false => inspector.release(&self.queue).await?,
        };
        let Stats { dead, running, held, .. } = inspector.stats(&self.queue).await?;
        drop(progress);
        if running + held > 0 {
            terminal::note(&format!(
                "{} values are left under leases that have not run out; stop their consumers and \
                 run this again, with --force if they were killed",
                running + held
            ));
        }
        if dead > 0 {
            terminal::note(&format!(
                "dead letters stay where they are: {dead}; `dead QUEUE retry` makes them ready too"
            ));
        }
        terminal::print(format_args!("released {count}"))
    }
}
