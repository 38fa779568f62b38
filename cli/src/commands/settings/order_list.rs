//! `order-list`: sets whether a queue keeps, sorts or drops its order list.

use anyhow::Result;
use redisson_queue::{Client, OrderList};

use crate::output::terminal;
use crate::output::wording::{DROP_WARNING, SORT_WARNING};

const EXAMPLE: &str = "\
Example:
  redisson-queue order-list reminders sort --yes
  redisson-queue transfer reminders";

#[derive(clap::Args)]
#[command(before_help = format!("{SORT_WARNING}\n\n{DROP_WARNING}"), after_help = EXAMPLE)]
pub struct Args {
    /// The queue's name
    queue: String,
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
        let mode = match self.mode {
            Mode::Keep => OrderList::Keep,
            Mode::Sort => self.confirm("Sort", SORT_WARNING).map(|()| OrderList::Sort)?,
            Mode::Drop => self.confirm("Drop", DROP_WARNING).map(|()| OrderList::Drop)?,
        };
        let _progress = terminal::spinner("setting the mode");
        Ok(client.inspector().set_order_list(&self.queue, mode).await?)
    }

    fn confirm(&self, verb: &str, warning: &str) -> Result<()> {
        terminal::note(warning);
        if !self.yes {
            terminal::confirm(&format!("{verb} the order list of {:?}?", self.queue))?;
        }
        Ok(())
    }
}
