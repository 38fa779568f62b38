//! `transfer`: runs the transfer tasks of queues, and consumes nothing.

use std::cell::RefCell;
use std::collections::btree_map::{BTreeMap, Entry};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use redisson_queue::codec::BytesCodec;
use redisson_queue::{Client, DelayedQueue};

use crate::commands::queues::{MATCH_HELP, no_match, refuse_pattern};
use crate::http::metrics::MetricsArgs;
use crate::output::terminal;
use crate::signal::Stop;

const SCAN_INTERVAL: Duration = Duration::from_secs(1);

const EXAMPLES: &str = "\
Examples:
  redisson-queue transfer orders reminders
  redisson-queue transfer --all --metrics
  redisson-queue transfer --match 'orders:*'
  redisson-queue transfer orders --once

Pending values become ready only while some process transfers them. Run this command when no Java or
Rust service is sure to do so. On a queue whose order list has the mode sort, it also does the sorting.
It runs the queues' schedules too. With --all or --match it keeps looking for new queues.

The queues {orders} and orders share all keys but their ready lists, so --all finds out which of the two
lists your consumers wait on.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The queues' names
    #[arg(value_name = "QUEUE", required_unless_present_any = ["all", "pattern"])]
    queues: Vec<String>,
    #[arg(long = "match", value_name = "GLOB", conflicts_with = "all", help = MATCH_HELP)]
    pattern: Option<String>,
    /// Transfer for every queue that a scan of Redis finds, and keep scanning for new ones
    #[arg(long)]
    all: bool,
    /// Move what is due now, sort the order list if its mode is sort, and exit
    #[arg(long)]
    pub once: bool,
    #[command(flatten)]
    pub metrics: MetricsArgs,
}

/// The queues whose transfer tasks run, by name without outer braces. `q` and `{q}` share their
/// pending values, so only one of the two may be served.
type Served = RefCell<BTreeMap<String, DelayedQueue<Vec<u8>>>>;

impl Args {
    pub async fn run(self, client: &Client) -> Result<()> {
        // Listen before the first scan, so that a signal during the scan is not lost.
        let stop = (!self.once).then(Stop::listen).transpose()?;
        let served = Served::default();
        for name in &self.queues {
            refuse_pattern(client, name, true).await?;
        }
        self.serve(client, &served, &self.queues)?;
        let scans = self.all || self.pattern.is_some();
        if scans {
            self.serve(client, &served, &self.scan(client).await?)?;
        }
        if let Some(pattern) =
            self.pattern.as_ref().filter(|_| self.once && served.borrow().is_empty())
        {
            return Err(no_match(pattern));
        }
        let Some(mut stop) = stop else { return once(served.take().into_values()).await };
        tokio::select! {
            () = stop.requested() => Ok(()),
            outcome = self.keep_looking(client, &served), if scans => outcome,
        }
    }

    fn serve(&self, client: &Client, served: &Served, names: &[String]) -> Result<()> {
        for name in names {
            let bare = name
                .strip_prefix('{')
                .and_then(|rest| rest.strip_suffix('}'))
                .filter(|rest| !rest.contains('{'));
            if let Entry::Vacant(slot) = served.borrow_mut().entry(bare.unwrap_or(name).to_owned())
            {
                slot.insert(client.blocking_queue(name, BytesCodec)?.delayed());
                if !self.once {
                    tracing::info!(queue = name, "transferring");
                }
            }
        }
        Ok(())
    }

    async fn scan(&self, client: &Client) -> redisson_queue::Result<Vec<String>> {
        match &self.pattern {
            Some(pattern) => client.inspector().queues_matching(pattern).await,
            None => client.inspector().queues().await,
        }
    }

    async fn keep_looking(&self, client: &Client, served: &Served) -> Result<()> {
        let mut pause = SCAN_INTERVAL;
        loop {
            tokio::time::sleep(pause).await;
            let started = Instant::now();
            match self.scan(client).await {
                Ok(names) => {
                    // A scan reads every key of the database, so a large one is scanned less often.
                    pause = (started.elapsed() * 20).clamp(SCAN_INTERVAL, SCAN_INTERVAL * 60);
                    self.serve(client, served, &names)?;
                }
                Err(error) => tracing::warn!(%error, "cannot look for new queues"),
            }
        }
    }
}

async fn once(queues: impl Iterator<Item = DelayedQueue<Vec<u8>>>) -> Result<()> {
    let progress = terminal::spinner("transferring");
    let (mut moved, mut failed) = (0, 0);
    for queue in queues {
        match queue.transfer_due().await {
            Ok(count) => moved += count,
            Err(error) => {
                progress.suspend(|| terminal::note(&format!("{}: {error}", queue.ready().name())));
                failed += 1;
            }
        }
    }
    drop(progress);
    terminal::note(&format!("moved {moved}"));
    ensure!(failed == 0, "{failed} queues could not be transferred");
    Ok(())
}
