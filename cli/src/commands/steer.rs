//! `deliver` and `reschedule`

use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};
use redisson_queue::inspect::{JobId, Selector};
use redisson_queue::{Client, Ticket};

use crate::{terminal, time};

const DELIVER_EXAMPLES: &str = "\
Examples:
  redisson-queue deliver orders --ticket t1.1798761600000.07000000000000a1
  redisson-queue deliver orders --key order-17

`find` and `list` print tickets and ids. The exit code is 1 if the value no longer waits.";

const RESCHEDULE_EXAMPLES: &str = "\
Examples:
  redisson-queue reschedule orders --ticket t1.1798761600000.07000000000000a1 --delay 2h
  redisson-queue reschedule orders --key order-17 --at 2027-01-31T08:00:00Z

It prints the value's new ticket, since the old one stops working, or a retry's id. The exit code is 1
if the value no longer waits.";

const GONE: &str = "it does not wait: it was delivered, cancelled, rescheduled or never offered, \
    or is running or a dead letter";

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
struct Which {
    /// The pending value with this ticket
    #[arg(long)]
    ticket: Option<Ticket>,
    /// The pending value that was offered with this --key
    #[arg(long)]
    key: Option<String>,
    /// The waiting retry with this id
    #[arg(long)]
    id: Option<JobId>,
}

impl Which {
    fn selector(self) -> Result<Selector> {
        let pending = self.ticket.map(Selector::Ticket).or(self.key.map(Selector::Key));
        pending.or(self.id.map(Selector::Job)).context("give --ticket, --key or --id")
    }
}

#[derive(clap::Args)]
#[command(after_help = DELIVER_EXAMPLES)]
pub struct DeliverArgs {
    /// The queue's name
    queue: String,
    #[command(flatten)]
    which: Which,
}

impl DeliverArgs {
    pub async fn run(self, client: &Client) -> Result<()> {
        let count = client.inspector().deliver(&self.queue, &[self.which.selector()?]).await?;
        ensure!(count > 0, GONE);
        Ok(())
    }
}

#[derive(clap::Args)]
#[command(after_help = RESCHEDULE_EXAMPLES, group = clap::ArgGroup::new("when").required(true))]
pub struct RescheduleArgs {
    /// The queue's name
    queue: String,
    #[command(flatten)]
    which: Which,
    /// Make it due this long from now, as in 30s or 2h
    #[arg(long, group = "when", value_parser = time::duration)]
    delay: Option<Duration>,
    /// Make it due at this time, as in 2027-01-31T08:00:00Z, or in epoch milliseconds
    #[arg(long, group = "when", value_name = "TIME", value_parser = time::time)]
    at: Option<SystemTime>,
}

impl RescheduleArgs {
    pub async fn run(self, client: &Client) -> Result<()> {
        let deadline = match self.at {
            Some(at) => at,
            None => {
                client
                    .inspector()
                    .deadline_after(&self.queue, self.delay.unwrap_or_default())
                    .await?
            }
        };
        let selector = self.which.selector()?;
        match client
            .inspector()
            .reschedule(&self.queue, &selector, deadline)
            .await?
            .context(GONE)?
        {
            Selector::Ticket(ticket) => terminal::print(ticket),
            Selector::Job(id) => terminal::print(id),
            _ => Ok(()),
        }
    }
}
