//! `order-list`: sets whether a queue keeps, sorts or drops its order list.

use anyhow::Result;
use redisson_queue::{Client, OrderList};

use crate::commands::queues::{Queues, for_each};
use crate::output::terminal;
use crate::output::wording::{DROP_WARNING, SORT_WARNING};

const EXAMPLE: &str = "\
Example:
  redisson-queue order-list reminders sort --yes
  redisson-queue transfer reminders";

#[derive(clap::Args)]
#[command(before_help = format!("{SORT_WARNING}\n\n{DROP_WARNING}"), after_help = EXAMPLE)]
pub struct Args {
    #[command(flatten)]
    queues: Queues,
    /// What to do with the order list. The choice is stored in Redis, for all clients of the queue
    mode: Mode,
    /// Do not ask before sorting or dropping
    #[arg(long, short)]
    yes: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Mode {
    /// Maintain the order list as Redisson does, so that all of Java's calls work. A dropped list is
    /// rebuilt, in deadline order
    Keep,
    /// Maintain the order list with what is due next at its head, which makes Java's transfers fast
    Sort,
    /// Delete the order list, so that transfers and cancels no longer have to search it
    Drop,
}

impl Args {
    pub async fn run(self, client: &Client) -> Result<()> {
        let queues = self.queues.find(client).await?;
        let confirm = |verb: &str, warning: &str| {
            terminal::note(warning);
            let question =
                format!("{verb} the order list of {}?", self.queues.in_words(queues.len()));
            if self.yes { Ok(()) } else { terminal::confirm(&question) }
        };
        let mode = match self.mode {
            Mode::Keep => OrderList::Keep,
            Mode::Sort => confirm("Sort", SORT_WARNING).map(|()| OrderList::Sort)?,
            Mode::Drop => confirm("Drop", DROP_WARNING).map(|()| OrderList::Drop)?,
        };
        let _progress = terminal::spinner("setting the mode");
        for_each(&queues, async |queue| {
            Ok(client.inspector().set_order_list(&queue.name, mode).await?)
        })
        .await
    }
}
