//! `cancel`

use anyhow::{Result, ensure};
use redisson_queue::codec::BytesCodec;
use redisson_queue::inspect::JobId;
use redisson_queue::{Client, Ticket};

use crate::connect::Target;
use crate::format::{FormatArgs, Wanted};
use crate::terminal;

const EXAMPLES: &str = "\
Examples:
  redisson-queue cancel orders --ticket t1.1798761600000.07000000000000a1
  redisson-queue cancel orders --value order-17
  redisson-queue cancel orders --key order-17

The exit code is 1 if no such value waits: it was delivered, cancelled or never offered, or a worker
holds it. It is also 1, with another message, if a value that does not decode may be the one.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, group = clap::ArgGroup::new("which").required(true))]
pub struct Args {
    /// The queue's name
    queue: String,
    /// Cancel the offer with this ticket, as `offer` or `list` printed it
    #[arg(long, group = "which")]
    ticket: Option<Ticket>,
    /// Cancel the first offer of this value, given whole as `list` prints it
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
            let line = self.value.unwrap_or_default().into_bytes();
            let writer = self.format.writer(target)?;
            let wanted = Wanted::new(self.format.reader(target)?, writer.clone(), &line);
            let _progress = terminal::spinner("searching");
            let removed = client.blocking_queue(&self.queue, wanted)?.delayed().remove(&line).await;
            if !matches!(removed, Ok(true)) {
                // A mistake in the value is the likelier cause.
                writer.parse(&line)?;
            }
            removed?
        };
        ensure!(cancelled, "it is not pending: it was delivered, cancelled or never offered");
        Ok(())
    }
}
