//! `deliver` and `reschedule`

use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, anyhow};
use redisson_queue::inspect::{Inspector, JobId, Selector, State};
use redisson_queue::{Client, Ticket};

use crate::deadlines::When;
use crate::output::terminal;
use crate::time;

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
if the value no longer waits, or the time is in the past.";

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
        let (inspector, selector) = (client.inspector(), self.which.selector()?);
        if inspector.deliver(&self.queue, std::slice::from_ref(&selector)).await? == 0 {
            return Err(not_waiting(&inspector, &self.queue, &selector).await);
        }
        if matches!(selector, Selector::Job(_)) {
            terminal::note("the retry is due now, and runs once a Rust worker claims it");
        }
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
        let (inspector, selector) = (client.inspector(), self.which.selector()?);
        let when = self.at.map_or(When::After(self.delay.unwrap_or_default()), When::At);
        let deadline = when.deadline(&inspector, &self.queue).await?;
        match inspector.reschedule(&self.queue, &selector, deadline).await? {
            Some(Selector::Ticket(ticket)) => terminal::print(ticket),
            Some(Selector::Job(id)) => terminal::print(id),
            Some(_) => Ok(()),
            None => Err(not_waiting(&inspector, &self.queue, &selector).await),
        }
    }
}

/// Says what can be seen of a value that an action has not found. Redis keeps no history.
pub async fn not_waiting(inspector: &Inspector, queue: &str, value: &Selector) -> anyhow::Error {
    if !matches!(value, Selector::Job(_)) {
        let name = if matches!(value, Selector::Key(_)) { "key" } else { "ticket" };
        return anyhow!(
            "it is not pending under this {name}; a value that is ready has no {name}, so look for it with `find`"
        );
    }
    let state = match inspector.look_up(queue, value).await {
        Ok(Some((State::Dead, _))) => "it is a dead letter",
        Ok(Some(_)) => "it is running",
        Ok(None) => "no value has this id",
        Err(error) => return error.into(),
    };
    anyhow!("it does not wait for a retry: {state}")
}
