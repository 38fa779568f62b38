//! `take`

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use redisson_queue::codec::BytesCodec;
use redisson_queue::{BlockingQueue, BoundedQueue, Client};

use crate::connect::Target;
use crate::format::{Format, FormatArgs};
use crate::lines::Output;
use crate::signal::Stop;
use crate::{terminal, time};

const BATCH: usize = 1000;
/// How long a write that is under way may take to finish after a signal.
const LAST_WRITE: Duration = Duration::from_millis(300);

const EXAMPLES: &str = "\
Examples:
  redisson-queue take orders
  redisson-queue take orders --count 100 --timeout 10s --schema shop.schema

A value that cannot be decoded or printed goes back to the head of the ready list. A value that has
gone into a pipe counts as printed, so limit the output with --count, and not with `head`.";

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
    /// The queue is Java's RBoundedBlockingQueue: give room back for each value
    #[arg(long)]
    bounded: bool,
    #[command(flatten)]
    format: FormatArgs,
}

enum Queue {
    Plain(BlockingQueue<Vec<u8>>),
    Bounded(BoundedQueue<Vec<u8>>),
}

impl Args {
    pub async fn run(self, client: &Client, target: &Target) -> Result<()> {
        let format = Arc::new(self.format.reader(target)?);
        let (output, mut stop) = (Output::open()?, Stop::listen()?);
        let plain = client.blocking_queue(&self.queue, BytesCodec)?;
        let queue = if self.bounded {
            Queue::Bounded(client.bounded_queue(&self.queue, BytesCodec)?)
        } else {
            Queue::Plain(plain.clone())
        };
        let (started, progress) = (Instant::now(), terminal::counter("taking", true));
        let (mut caught_up, mut ahead) = (false, Vec::new());
        while output.written() < self.count {
            let taken = output.written();
            let left =
                self.timeout.map_or(Duration::MAX, |limit| limit.saturating_sub(started.elapsed()));
            let payloads = tokio::select! {
                biased;
                () = async {}, if !ahead.is_empty() => std::mem::take(&mut ahead),
                () = stop.requested() => bail!("interrupted after {taken} of {} values", self.count),
                payloads = pop(&queue, BATCH.min(self.count - taken), left) => payloads?,
            };
            if payloads.is_empty() {
                // A short timeout can end before the transfer task has had its first turn.
                if std::mem::replace(&mut caught_up, true)
                    || plain.delayed().transfer_due().await.is_err()
                {
                    bail!("timed out after {taken} of {} values", self.count);
                }
                continue;
            }

            // With a backlog, Redis pops the next batch while this one is printed.
            let more =
                if payloads.len() == BATCH { BATCH.min(self.count - taken - BATCH) } else { 0 };
            let payloads: Arc<[_]> = payloads.into();
            let (printed, next) = tokio::join!(
                print(&payloads, &format, &output, &mut stop, self.count),
                pop(&queue, more, Duration::ZERO)
            );
            if let Err(error) = printed {
                let popped = next.as_deref().unwrap_or_default();
                let unwritten = [&payloads[output.written() - taken..], popped].concat();
                let report = format!("{error:#}; {}", put_back(&queue, &unwritten).await);
                match next {
                    Ok(_) => bail!(report),
                    Err(cause) => bail!("{report}; the next pop failed too: {cause:#}"),
                }
            }
            progress.inc(payloads.len() as u64);
            ahead = next?;
        }
        Ok(())
    }
}

/// Its error says how many values it may have lost.
async fn pop(queue: &Queue, most: usize, wait: Duration) -> Result<Vec<Vec<u8>>> {
    let popped = match queue {
        Queue::Plain(queue) => queue.poll_many(most, wait).await,
        Queue::Bounded(queue) => queue.poll_many(most, wait).await,
    };
    popped.map_err(|error| {
        if error.may_have_applied() {
            anyhow!("{error}; up to {most} values may be lost")
        } else {
            error.into()
        }
    })
}

/// Says how it went. Values that may not be back are written to stderr.
async fn put_back(queue: &Queue, values: &[Vec<u8>]) -> String {
    let restored = match queue {
        Queue::Plain(queue) => queue.restore(values).await,
        Queue::Bounded(queue) => queue.restore(values).await,
    };
    let Err(error) = restored else {
        return format!("{} put back", values.len());
    };
    for value in values {
        terminal::note(&format!("may be lost: {}", hex::encode(value)));
    }
    format!("cannot put {} back: {error}", values.len())
}

fn write(payloads: &[Vec<u8>], format: &Format, output: &Output) -> Result<()> {
    let mut lines = Vec::with_capacity(payloads.len());
    let rendered = payloads.iter().try_for_each(|payload| {
        let line = format.render(payload).with_context(|| {
            format!(
                "cannot decode the value {} (--codec bytes takes it as it is)",
                terminal::hex_start(payload)
            )
        });
        line.map(|line| lines.push(terminal::shown(line)))
    });
    output.write(&lines).context("cannot write to stdout").and(rendered)
}

async fn print(
    payloads: &Arc<[Vec<u8>]>,
    format: &Arc<Format>,
    output: &Arc<Output>,
    stop: &mut Stop,
    count: usize,
) -> Result<()> {
    // On a thread, since a full pipe must not keep a signal from putting values back.
    let (payloads, format, writer) = (Arc::clone(payloads), Arc::clone(format), Arc::clone(output));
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
