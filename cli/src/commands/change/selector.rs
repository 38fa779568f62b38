//! The options that name one waiting value, and the error for a value that no longer waits.

use anyhow::{Context, Result, anyhow};
use redisson_queue::Ticket;
use redisson_queue::inspect::{Inspector, JobId, Selector, State};

use crate::commands::queues::NotHere;

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
pub(super) struct SelectorArgs {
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

impl SelectorArgs {
    pub(super) fn selector(&self) -> Result<Selector> {
        let pending =
            self.ticket.clone().map(Selector::Ticket).or(self.key.clone().map(Selector::Key));
        pending.or(self.id.clone().map(Selector::Job)).context("give --ticket, --key or --id")
    }
}

/// The error for a `value` that no longer waits. It says only where the value is now.
pub(super) async fn not_waiting(
    inspector: &Inspector,
    queue: &str,
    value: &Selector,
) -> anyhow::Error {
    if !matches!(value, Selector::Job(_)) {
        let name = if matches!(value, Selector::Key(_)) { "key" } else { "ticket" };
        return NotHere(format!(
            "it is not pending under this {name}; a value that is ready has no {name}, so look for it with `find`"
        )).into();
    }
    let state = match inspector.look_up(queue, value).await {
        Ok(Some((State::Dead, _))) => "it is a dead letter",
        Ok(Some((_, item))) if item.waits_for_key => "it waits for an earlier value with its key",
        Ok(Some(_)) => "it is running",
        Ok(None) => {
            return NotHere("it does not wait for a retry: no value has this id".into()).into();
        }
        Err(error) => return error.into(),
    };
    anyhow!("it does not wait for a retry: {state}")
}
