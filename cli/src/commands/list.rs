//! `list`

use std::time::SystemTime;

use anyhow::Result;
use futures::StreamExt;
use redisson_queue::Client;
use redisson_queue::inspect::{Item, State};
use serde_json::json;

use crate::connect::Target;
use crate::format::FormatArgs;
use crate::{terminal, time};

const EXAMPLES: &str = "\
Examples:
  redisson-queue list orders --until 10m --limit 20
  redisson-queue list orders --state dead --json

The columns are separated by tabs, and depend on --state:
  pending          deadline, ticket, value
  ready            value
  in-flight, dead  time, id, attempts, last error, value
Pending values wait for their deadline, and ready ones for a consumer. In-flight values are held by
a worker or wait for a retry; their time is when the worker's lease or that wait ends. Dead values
are those that workers gave up on; their time is when that happened.
With --json, each line is a JSON object.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The queue's name
    queue: String,
    /// Show the values in this state
    #[arg(long, default_value = "pending", ignore_case = true)]
    state: Which,
    /// Show no more than this many values
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Skip values whose deadline or time is before this: a time, or an offset from now such as 1h
    /// or -1h. Not for ready values
    #[arg(long, visible_alias = "from", value_name = "TIME", allow_hyphen_values = true, value_parser = time::time_or_offset)]
    since: Option<SystemTime>,
    /// Skip values whose deadline or time is after this, given as for --since
    #[arg(long, visible_alias = "to", value_name = "TIME", allow_hyphen_values = true, value_parser = time::time_or_offset)]
    until: Option<SystemTime>,
    #[command(flatten)]
    format: FormatArgs,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Which {
    Pending,
    Ready,
    #[value(alias = "in_flight")]
    InFlight,
    Dead,
}

impl Args {
    pub async fn run(self, client: &Client, target: &Target) -> Result<()> {
        let format = self.format.reader(target)?;
        let state = match self.state {
            Which::Pending => State::Pending,
            Which::Ready => State::Ready,
            Which::InFlight => State::InFlight,
            Which::Dead => State::Dead,
        };
        let listing =
            client.inspector().list(&self.queue, state)?.limit(self.limit.unwrap_or(usize::MAX));
        let listing = self.since.into_iter().fold(listing, |listing, time| listing.since(time));
        let listing = self.until.into_iter().fold(listing, |listing, time| listing.until(time));

        let (progress, mut batches) =
            (terminal::counter("listing", true), listing.ready_chunks(1000));
        let mut reason = None;
        while let Some(batch) = batches.next().await {
            let mut text = Vec::new();
            progress.inc(batch.len() as u64);
            for item in batch {
                let item = item?;
                let value = match item.ticket {
                    None if self.state == Which::Pending => {
                        Err(anyhow::anyhow!("the entry is junk"))
                    }
                    _ => format.render(&item.payload).map_err(Into::into),
                };
                let value =
                    value.map_err(|error| reason.get_or_insert(error)).ok().map(terminal::shown);
                text.extend(if self.format.json {
                    self.object(&item, value)
                } else {
                    self.columns(&item, value)
                });
                text.push(b'\n');
            }
            terminal::print_raw(&text)?;
        }
        reason.inspect(|error| {
            terminal::note(&format!("values that do not decode are shown as bytes: {error:#}"))
        });
        Ok(())
    }

    fn columns(&self, item: &Item, value: Option<Vec<u8>>) -> Vec<u8> {
        let or_dash = |text: Option<String>| text.unwrap_or_else(|| "-".into());
        let time = or_dash(item.time.map(time::show));
        let start = match self.state {
            Which::Ready => String::new(),
            Which::Pending => {
                format!("{time}\t{}\t", or_dash(item.ticket.as_ref().map(ToString::to_string)))
            }
            Which::InFlight | Which::Dead => {
                let id = or_dash(item.id.as_ref().map(ToString::to_string));
                format!(
                    "{time}\t{id}\t{}\t{}\t",
                    item.attempts,
                    terminal::safe(&or_dash(item.last_error.clone()))
                )
            }
        };
        [
            start.into_bytes(),
            value.unwrap_or_else(|| format!("<bytes {}>", hex::encode(&item.payload)).into()),
        ]
        .concat()
    }

    /// The value's JSON is spliced in as text, which keeps its numbers exact.
    fn object(&self, item: &Item, value: Option<Vec<u8>>) -> Vec<u8> {
        let (time, millis) = (item.time.map(time::show), item.time.map(time::epoch_millis));
        let rest = match self.state {
            Which::Ready => json!({}),
            Which::Pending => {
                json!({ "deadline": time, "deadline_ms": millis, "ticket": item.ticket })
            }
            Which::InFlight | Which::Dead => json!({
                "time": time,
                "time_ms": millis,
                "id": item.id.as_ref().map(ToString::to_string),
                "attempts": item.attempts,
                "last_error": item.last_error,
                "running": item.is_held,
            }),
        };
        let (name, value) = match value {
            Some(value) => ("value", value),
            None => ("bytes", json!(hex::encode(&item.payload)).to_string().into_bytes()),
        };
        let rest =
            rest.to_string().replacen('{', if self.state == Which::Ready { "" } else { "," }, 1);
        [format!("{{\"{name}\":").into_bytes(), value, terminal::shown(rest.into_bytes())].concat()
    }
}
