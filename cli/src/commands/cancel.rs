//! `cancel`

use anyhow::{Result, ensure};
use redisson_queue::codec::BytesCodec;
use redisson_queue::inspect::JobId;
use redisson_queue::{Client, Ticket};

use crate::connect::Target;
use crate::format::{FormatArgs, LiveValues, Payloads};
use crate::terminal;

const EXAMPLES: &str = "\
Examples:
  redisson-queue cancel orders --ticket t1.1798761600000.07000000000000a1
  redisson-queue cancel orders --value order-17
  redisson-queue cancel orders --key order-17

The exit code is 1 if no such value waits: it was delivered, cancelled or never offered, or a worker
holds it.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, group = clap::ArgGroup::new("which").required(true))]
pub struct Args {
    /// The queue's name
    queue: String,
    /// Cancel the offer with this ticket, as `offer` or `list` printed it
    #[arg(long, group = "which")]
    ticket: Option<Ticket>,
    /// Cancel the first offer of this value, even if Java stored it in other bytes
    #[arg(long, group = "which", allow_hyphen_values = true)]
    value: Option<String>,
    /// Cancel the value that was offered with this --key
    #[arg(long, group = "which")]
    key: Option<String>,
    /// Cancel the waiting retry with this id, from `list --state in-flight`
    #[arg(long, group = "which")]
    id: Option<JobId>,
    #[command(flatten)]
    format: FormatArgs,
}

impl Args {
    pub async fn run(self, client: &Client, target: &Target) -> Result<()> {
        if let Some(id) = &self.id {
            let cancelled = client.inspector().cancel_retry(&self.queue, id).await?;
            ensure!(
                cancelled,
                "it does not wait for a retry: it is running, done or a dead letter"
            );
            return Ok(());
        }
        let delayed = client.blocking_queue(&self.queue, BytesCodec)?.delayed();
        let cancelled = if let Some(ticket) = &self.ticket {
            delayed.cancel(ticket).await?
        } else if let Some(key) = &self.key {
            delayed.cancel_key(key).await?
        } else {
            let format = self.format.writer(target)?;
            let payload = format.parse(self.value.unwrap_or_default().as_bytes())?;
            let _progress = terminal::spinner("searching");
            let by_value = client.blocking_queue(&self.queue, Payloads(format.clone()))?.delayed();
            let removed = by_value.remove(&payload).await?;
            if !removed {
                let live = LiveValues::sample(client, &self.queue, &format).await?;
                live.refuse_other_default()?;
                live.refuse_other_style(&payload)?;
            }
            removed
        };
        ensure!(cancelled, "it is not pending: it was delivered, cancelled or never offered");
        Ok(())
    }
}
