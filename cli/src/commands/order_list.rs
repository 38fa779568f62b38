//! `order-list`

use std::io;

use anyhow::{Result, ensure};
use redisson_queue::{Client, OrderList};

use crate::terminal;

const WARNING: &str = "\
With drop, Java's remove(value) returns false and the value is delivered anyway. Its size, contains,
peek and poll on the delayed queue see nothing. Java still offers, transfers and takes.";

#[derive(clap::Args)]
#[command(before_help = WARNING, after_help = "Example:\n  redisson-queue order-list reminders drop --yes")]
pub struct Args {
    /// The queue's name
    queue: String,
    /// Whether to keep the order list. The choice is stored in Redis, for all clients of the queue
    mode: Mode,
    /// Do not ask before dropping
    #[arg(long, short)]
    yes: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Mode {
    /// Maintain the order list, so that all of Java's calls work. A dropped list is rebuilt, in
    /// deadline order
    Keep,
    /// Delete the order list, so that transfers and cancels no longer have to search it
    Drop,
}

impl Args {
    pub async fn run(self, client: &Client) -> Result<()> {
        if self.mode == Mode::Drop {
            terminal::note(WARNING);
            if !self.yes {
                terminal::note(&format!("Drop the order list of {:?}? [y/N]", self.queue));
                let mut answer = String::new();
                io::stdin().read_line(&mut answer)?;
                let agreed = ["y", "yes"].contains(&answer.trim().to_lowercase().as_str());
                ensure!(agreed, "nothing was changed; answer yes, or pass --yes");
            }
        }
        let mode = if self.mode == Mode::Drop { OrderList::Drop } else { OrderList::Keep };
        let _progress = terminal::spinner("setting the mode");
        Ok(client.inspector().set_order_list(&self.queue, mode).await?)
    }
}
