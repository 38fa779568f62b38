//! `offer`: stores one delayed value, or one for each line of stdin.

use std::fmt::Write;
use std::io;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, anyhow, bail};
use indicatif::ProgressBar;
use redisson_queue::{Client, DelayedQueue, IfPending, MAX_VALUE_BYTES, Ticket};
use tokio::sync::mpsc;

use crate::codec::{Format, FormatArgs, Payloads};
use crate::connect::Target;
use crate::output::terminal;
use crate::text::Batches;
use crate::time;

/// The largest value, as hexadecimal, and its line break.
const MAX_LINE: usize = 2 * MAX_VALUE_BYTES + 2;

const EXAMPLES: &str = "\
Examples:
  redisson-queue offer orders order-17 --delay 30m
  redisson-queue offer orders 17 --class Long --at 2027-01-31T08:00:00+08:00 --key order-17
  redisson-queue offer reminders --delay 1h --codec string < values.txt

A ticket names one offer. Keep it to cancel that offer later, with `cancel --ticket`.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, group = clap::ArgGroup::new("when").required(true))]
pub struct Args {
    /// The queue's name
    queue: String,
    /// The value [default: each line of stdin that is not blank]
    #[arg(allow_negative_numbers = true)]
    value: Option<String>,
    /// How long the value waits before it becomes ready, as in 500ms, 30s or 2h
    #[arg(long, group = "when", value_parser = time::duration)]
    delay: Option<Duration>,
    /// When the value is due, as in 2027-01-31T08:00:00Z or epoch milliseconds
    #[arg(long, group = "when", value_name = "TIME", value_parser = time::time)]
    at: Option<SystemTime>,
    /// Store the value under this key, such as an order id, unless a value is already pending under it
    #[arg(long)]
    key: Option<String>,
    /// If a value is already pending under --key, replace that value and its deadline
    #[arg(long, requires = "key")]
    replace: bool,
    /// Wait until this many replicas have each value [default: 1 if Redis has a replica]
    #[arg(long, value_name = "N")]
    pub min_replicas: Option<usize>,
    /// Store the value as it is, even if the queue's values are of another codec, class or schema
    #[arg(long)]
    pub force: bool,
    #[command(flatten)]
    format: FormatArgs,
}

impl Args {
    pub async fn run(self, client: &Client, target: &Target) -> Result<()> {
        let format = self.format.writer(target)?;
        let delayed = client.blocking_queue(&self.queue, Payloads(format.clone()))?.delayed();
        if let Some(value) = &self.value {
            let payload = format.parse(value.as_bytes())?;
            return self.offer(&delayed, vec![payload], &ProgressBar::hidden()).await;
        }

        let mut batches = read_stdin(format.clone());
        if self.key.is_some() {
            let mut all = Vec::new();
            while let Some(batch) = batches.recv().await.filter(|_| all.len() < 2) {
                all.extend(batch?);
            }
            return self.offer(&delayed, all, &ProgressBar::hidden()).await;
        }
        let progress = terminal::counter("offering", true);
        while let Some(batch) = batches.recv().await {
            let offered = async { self.offer(&delayed, batch?, &progress).await };
            offered.await.with_context(|| {
                format!("stopped with the first {} values stored", progress.position())
            })?;
        }
        Ok(())
    }

    async fn offer(
        &self,
        delayed: &DelayedQueue<Vec<u8>>,
        payloads: Vec<Vec<u8>>,
        stored: &ProgressBar,
    ) -> Result<()> {
        let delay = self.delay.unwrap_or_default();
        let outcome = match (&self.key, self.at) {
            (None, Some(at)) => {
                delayed.offer_many_at(payloads.into_iter().map(|value| (value, at))).await
            }
            (None, None) => {
                delayed.offer_many(payloads.into_iter().map(|value| (value, delay))).await
            }
            (Some(key), at) => {
                let [value] = &payloads[..] else { bail!("--key takes exactly one value") };
                let rule = if self.replace { IfPending::Replace } else { IfPending::Keep };
                let offer = match at {
                    Some(at) => delayed.offer_keyed_at(key, value, at, rule).await,
                    None => delayed.offer_keyed(key, value, delay, rule).await,
                };
                if offer.as_ref().is_ok_and(|offer| offer.was_pending && !self.replace) {
                    terminal::note(
                        "a value is already pending under this key, and stays; --replace replaces it",
                    );
                }
                offer.map(|offer| vec![offer.ticket])
            }
        };
        let (certain, in_doubt) = match &outcome {
            Ok(tickets) => (&tickets[..], &[][..]),
            Err(error) => error.tickets().split_at(error.stored().min(error.tickets().len())),
        };
        stored.inc(certain.len() as u64);
        in_doubt
            .iter()
            .for_each(|ticket| terminal::note(&format!("may have been stored: {ticket}")));
        print(certain)?;
        outcome.map(drop).map_err(|error| match error.stored() {
            0 => error.into(),
            _ => anyhow::Error::new(error).context("in the last batch"),
        })
    }
}

/// Prints the tickets. A closed stdout is a failure here, since the rest of stdin would not be
/// offered.
fn print(tickets: &[Ticket]) -> Result<()> {
    let mut text = String::new();
    tickets.iter().try_for_each(|ticket| writeln!(text, "{ticket}"))?;
    terminal::print_raw(text.as_bytes()).map_err(|error| anyhow!("cannot print tickets: {error:#}"))
}

/// Reads stdin on a thread, and encodes its lines. Each batch has all the lines that have arrived,
/// so a lone line is not held back. A batch with a bad line is an error, and is the last.
fn read_stdin(format: Format) -> mpsc::Receiver<Result<Vec<Vec<u8>>>> {
    let (batches, receiver) = mpsc::channel(2);
    std::thread::spawn(move || {
        let mut number = 0;
        for lines in Batches::new(io::stdin(), MAX_LINE) {
            let batch = lines.and_then(|lines| encode_lines(&lines, &format, &mut number));
            if batch.as_ref().is_ok_and(Vec::is_empty) {
                continue;
            }
            let failed = batch.is_err();
            if batches.blocking_send(batch).is_err() || failed {
                break;
            }
        }
    });
    receiver
}

/// Encodes each line that is not blank. `number` counts the lines over all calls, for errors.
fn encode_lines(lines: &[String], format: &Format, number: &mut usize) -> Result<Vec<Vec<u8>>> {
    let mut values = Vec::new();
    for line in lines {
        *number += 1;
        // Files that were joined have a byte order mark at the start of each.
        let line = line.strip_prefix('\u{feff}').unwrap_or(line);
        if line.trim_ascii().contains('\r') {
            bail!(
                "line {number} holds a carriage return: end lines with LF or CRLF, or write \\r with --json"
            );
        }
        if line.contains('\0') {
            bail!(
                "line {number} holds a NUL: save the input as UTF-8, or write \\u0000 with --json"
            );
        }
        if !line.trim_ascii().is_empty() {
            values.push(format.parse(line.as_bytes()).with_context(|| format!("line {number}"))?);
        }
    }
    Ok(values)
}
