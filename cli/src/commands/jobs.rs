//! `dead` and `release`

use anyhow::{Result, ensure};
use redisson_queue::Client;
use redisson_queue::inspect::JobId;

use crate::terminal;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  redisson-queue list orders --state dead\n  redisson-queue dead orders retry"
)]
pub struct DeadArgs {
    /// The queue's name
    queue: String,
    /// What to do with the dead letters
    action: Action,
    /// Only the dead letter with this id, from `list --state dead` [default: all of them]
    #[arg(long)]
    id: Option<JobId>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Action {
    /// Put the dead letters at the tail of the ready list, with their attempts reset
    Retry,
    /// Delete the dead letters
    Purge,
}

impl DeadArgs {
    pub async fn run(self, client: &Client) -> Result<()> {
        let (inspector, progress) =
            (client.inspector(), terminal::spinner("settling dead letters"));
        let (done, count) = match (self.action, &self.id) {
            (Action::Retry, Some(id)) => {
                ("retried", inspector.retry_dead(&self.queue, id).await?.into())
            }
            (Action::Retry, None) => ("retried", inspector.retry_all_dead(&self.queue).await?),
            (Action::Purge, Some(id)) => {
                ("purged", inspector.purge_dead(&self.queue, id).await?.into())
            }
            (Action::Purge, None) => ("purged", inspector.purge_all_dead(&self.queue).await?),
        };
        drop(progress);
        ensure!(count > 0 || self.id.is_none(), "there is no dead letter with this id");
        terminal::print(format_args!("{done} {count}"))
    }
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  redisson-queue release orders\n\n\
    Stop the workers first, or the values that they are handling will be handled twice.\n\
    Values that wait for a retry become ready at once. Dead letters stay where they are.")]
pub struct ReleaseArgs {
    /// The queue's name
    queue: String,
}

impl ReleaseArgs {
    pub async fn run(self, client: &Client) -> Result<()> {
        let (inspector, progress) = (client.inspector(), terminal::spinner("releasing"));
        let count = inspector.release(&self.queue).await?;
        let dead = inspector.stats(&self.queue).await?.dead;
        drop(progress);
        if dead > 0 {
            terminal::note(&format!(
                "{dead} dead letters stay; `dead QUEUE retry` makes them ready too"
            ));
        }
        terminal::print(format_args!("released {count}"))
    }
}
