//! `reschedule`: gives a pending value or a waiting retry another deadline.

use std::time::{Duration, SystemTime};

use anyhow::Result;
use redisson_queue::Client;
use redisson_queue::inspect::Selector;

use super::selector::{SelectorArgs, not_waiting};
use crate::commands::queues::{Queue, Queues};
use crate::deadlines::When;
use crate::time;

const EXAMPLES: &str = "\
Examples:
  redisson-queue reschedule orders --ticket t1.1798761600000.07000000000000a1 --delay 2h
  redisson-queue reschedule orders --key order-17 --at 2027-01-31T08:00:00Z

It prints the value's new ticket, since the old one stops working, or a retry's id. The exit code is 1
if the value no longer waits, or the time is in the past.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, group = clap::ArgGroup::new("when").required(true))]
pub struct Args {
    #[command(flatten)]
    queues: Queues,
    #[command(flatten)]
    which: SelectorArgs,
    /// Make it due this long from now, as in 30s or 2h
    #[arg(long, group = "when", value_parser = time::duration)]
    delay: Option<Duration>,
    /// Make it due at this time, as in 2027-01-31T08:00:00Z, or in epoch milliseconds
    #[arg(long, group = "when", value_name = "TIME", value_parser = time::time)]
    at: Option<SystemTime>,
}

impl Args {
    pub async fn run(self, client: &Client) -> Result<()> {
        self.queues.for_each(client, async |queue| self.run_on(queue, client).await).await
    }

    async fn run_on(&self, queue: &Queue, client: &Client) -> Result<()> {
        let (inspector, selector) = (client.inspector(), self.which.selector()?);
        let when = self.at.map_or(When::After(self.delay.unwrap_or_default()), When::At);
        let deadline = when.deadline(&inspector, &queue.name).await?;
        match inspector.reschedule(&queue.name, &selector, deadline).await? {
            Some(Selector::Ticket(ticket)) => queue.print(ticket),
            Some(Selector::Job(id)) => queue.print(id),
            Some(_) if queue.is_matched => queue.print("rescheduled"),
            Some(_) => Ok(()),
            None => Err(not_waiting(&inspector, &queue.name, &selector).await),
        }
    }
}
