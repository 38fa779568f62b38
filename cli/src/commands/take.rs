//! `take`: prints ready values, and removes each from the queue once it is printed.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use redisson_queue::Client;
use redisson_queue::codec::BytesCodec;

use crate::codec::{Format, FormatArgs};
use crate::commands::queues::refuse_pattern;
use crate::connect::Target;
use crate::output::line_writer::LineWriter;
use crate::output::terminal;
use crate::signal::Stop;
use crate::time;

const BATCH: usize = 1000;
/// How long the next batch is waited for while one is being printed.
const LOOK_AHEAD: Duration = Duration::from_millis(5);
/// How long a write that is under way may take to finish after a signal.
const LAST_WRITE: Duration = Duration::from_millis(300);

const EXAMPLES: &str = "\
Examples:
  redisson-queue take orders
  redisson-queue take orders --count 100 --timeout 10s --schema shop.schema

A value leaves Redis only once it is printed, and on a pipe only once the reader has read it. So a pipe
gets one value at a time, and a file is much faster. A value that cannot be decoded or printed stays at
the head of the ready list.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The queue's name
    queue: String,
    /// How many values to take; no more than this are removed from the queue
    #[arg(long, value_name = "N", default_value_t = 1)]
    count: usize,
    /// Fail if fewer than --count values have come within this time; 0 takes only what is ready
    /// [default: wait for ever]
    #[arg(long, value_parser = time::duration)]
    timeout: Option<Duration>,
    #[command(flatten)]
    format: FormatArgs,
}

impl Args {
    pub async fn run(self, client: &Client, target: &Target) -> Result<()> {
        refuse_pattern(client, &self.queue, false).await?;
        let format = Arc::new(self.format.consumer(target)?.for_queue(client, &self.queue).await);
        let (output, mut stop) = (LineWriter::open()?, Stop::listen()?);
        let queue = client.blocking_queue(&self.queue, BytesCodec)?;
        let batch = if output.is_pipe { 1 } else { BATCH };
        let (started, progress) = (Instant::now(), terminal::counter("taking", true));
        // `ahead` is the next batch, if it was fetched while the last one was being printed.
        let (mut caught_up, mut ahead) = (false, None);
        while output.written() < self.count {
            let taken = output.written();
            let left =
                self.timeout.map_or(Duration::MAX, |limit| limit.saturating_sub(started.elapsed()));
            let held = match ahead.take() {
                Some(held) => held,
                None => tokio::select! {
                    biased;
                    () = stop.requested() => bail!("interrupted after {taken} of {} values", self.count),
                    held = queue.poll_held(batch.min(self.count - taken), left) => held?,
                },
            };
            if held.values().is_empty() {
                // A short timeout can end before the transfer task has had its first turn.
                if std::mem::replace(&mut caught_up, true)
                    || queue.delayed().transfer_due().await.is_err()
                {
                    bail!("timed out after {taken} of {} values", self.count);
                }
                continue;
            }

            let payloads = held.values();
            // A full batch shows that there is a backlog, so the next is fetched meanwhile.
            let rest = self.count - taken - payloads.len();
            let wanted = if payloads.len() == BATCH { BATCH.min(rest) } else { 0 };
            let (next, outcome) = tokio::join!(
                queue.poll_held(wanted, LOOK_AHEAD),
                print(payloads, &format, &output, &mut stop, self.count),
            );
            // After a failure, drop the next batch before this one. Each goes back to the head of
            // the ready list, so that keeps their order.
            ahead = next.ok().filter(|next| outcome.is_ok() && !next.values().is_empty());
            let printed = output.written() - taken;
            let unprinted = payloads.len() - printed;
            held.confirm(printed);
            progress.inc(printed as u64);
            outcome.map_err(|error| anyhow!("{error:#}; {unprinted} put back"))?;
        }
        Ok(())
    }
}

fn write(payloads: &[Vec<u8>], format: &Format, output: &LineWriter) -> Result<()> {
    let mut lines = Vec::with_capacity(payloads.len());
    let rendered = payloads.iter().try_for_each(|payload| {
        let line = format.render(payload).with_context(|| {
            format!(
                "cannot decode a value of {} bytes (--codec bytes takes it as it is)",
                payload.len()
            )
        });
        line.map(|line| lines.push(terminal::escape_if_terminal(line)))
    });
    output.write(&lines).context("cannot write to stdout").and(rendered)
}

async fn print(
    payloads: &[Vec<u8>],
    format: &Arc<Format>,
    output: &Arc<LineWriter>,
    stop: &mut Stop,
    count: usize,
) -> Result<()> {
    // On a thread, since a full pipe must not keep a signal from putting values back.
    let (payloads, format, writer) = (payloads.to_vec(), Arc::clone(format), Arc::clone(output));
    let mut writing = tokio::task::spawn_blocking(move || write(&payloads, &format, &writer));
    tokio::select! {
        biased;
        written = &mut writing => written?,
        () = stop.requested() => {
            output.stop();
            let _ = tokio::time::timeout(LAST_WRITE, writing).await;
            Err(anyhow!("interrupted after {} of {count} values", output.written()))
        }
    }
}
