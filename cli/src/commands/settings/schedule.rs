//! `schedule`: stores or removes a schedule.

use std::time::Duration;

use anyhow::Result;
use redisson_queue::codec::BytesCodec;
use redisson_queue::{Client, Schedule};

use crate::codec::{FormatArgs, Payloads};
use crate::commands::queues::{NotHere, Queues};
use crate::connect::Target;
use crate::output::terminal;
use crate::time;

const EXAMPLES: &str = "\
Examples:
  redisson-queue schedule reports nightly --cron '0 3 * * *' --zone Asia/Shanghai sales
  redisson-queue schedule syncs prices --every 5m 17 --class Long
  redisson-queue schedule reports nightly --remove

The schedule is stored in Redis, and replaces one of the same name. The same again changes nothing.
Each run is offered once, while `transfer`, `work` or any Rust service has the queue open. Java can
consume the values, but does not run schedules. One run makes up for all that were missed.

A cron expression has the five fields of a crontab, or six with the second first, as in Spring.
Sunday is 0 or 7.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, group = clap::ArgGroup::new("when").required(true))]
pub struct Args {
    #[command(flatten)]
    queues: Queues,
    /// The schedule's name
    #[arg(required = true)]
    name: String,
    /// The value that each run offers
    #[arg(
        allow_negative_numbers = true,
        required_unless_present = "remove",
        conflicts_with = "remove"
    )]
    value: Option<String>,
    /// Run when the time in --zone matches this cron expression
    #[arg(long, group = "when", value_name = "EXPR")]
    cron: Option<String>,
    /// The time zone of --cron, by its IANA name
    #[arg(long, default_value = "UTC", conflicts_with_all = ["every", "remove"])]
    zone: String,
    /// Run each time that this long has passed, as in 30s or 2h
    #[arg(long, group = "when", value_name = "TIME", value_parser = time::duration)]
    every: Option<Duration>,
    /// Remove the schedule
    #[arg(long, group = "when")]
    remove: bool,
    /// Store the value as it is, even if the queue's values are of another codec, class or schema
    #[arg(long)]
    pub force: bool,
    #[command(flatten)]
    format: FormatArgs,
}

impl Args {
    pub async fn run(self, client: &Client, target: &Target) -> Result<()> {
        let Some(value) = &self.value else { return self.remove(client).await };
        let schedule = match &self.cron {
            Some(expression) => Schedule::cron(expression, &self.zone)?,
            None => Schedule::every(self.every.unwrap_or_default())?,
        };
        let format = self.format.writer(target)?;
        let payload = format.parse(value.as_bytes())?;
        let stored = self.queues.for_each(client, async |queue| {
            let delayed = client.blocking_queue(&queue.name, Payloads(format.clone()))?.delayed();
            let has_changed = delayed.schedule(&self.name, &schedule, &payload).await?;
            let all = client.inspector().schedules(&queue.name).await?;
            let next = all.iter().find(|it| it.name == self.name).map(|it| time::show(it.next_run));
            let done = if has_changed { "scheduled" } else { "unchanged" };
            queue.print(format_args!(
                "{done}: {schedule}, next at {}",
                next.as_deref().unwrap_or("-")
            ))
        });
        stored.await?;
        terminal::note(
            "it runs only while `transfer`, `work` or a Rust service has the queue open",
        );
        Ok(())
    }

    async fn remove(&self, client: &Client) -> Result<()> {
        let removed = self.queues.for_each(client, async |queue| {
            match client
                .blocking_queue(&queue.name, BytesCodec)?
                .delayed()
                .unschedule(&self.name)
                .await?
            {
                true => queue.print("removed"),
                false => Err(NotHere(format!("there is no schedule {:?}", self.name)).into()),
            }
        });
        removed.await
    }
}
