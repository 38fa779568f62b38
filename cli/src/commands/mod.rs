//! One module a command.

mod adopt;
mod cancel;
mod check;
mod doctor;
mod jobs;
mod list;
mod offer;
mod order_list;
mod stats;
mod take;
mod transfer;
mod work;

use std::time::Duration;

use anyhow::{Result, bail};
use redisson_queue::{Client, ClientBuilder};

use crate::connect::Target;
use crate::signal::Stop;
use crate::terminal;

/// A worker has had its shutdown timeout by then, and what it leaves stays safe in Redis.
const CLOSE_AFTER_WORK: Duration = Duration::from_secs(1);

#[derive(clap::Subcommand)]
pub enum Command {
    /// Store one delayed value, or one for each line of stdin, and print their tickets
    Offer(offer::Args),
    /// Wait for ready values and print them, one a line
    Take(take::Args),
    /// Cancel a pending value
    Cancel(cancel::Args),
    /// Move due values to their ready lists, and do nothing else
    Transfer(transfer::Args),
    /// Run a command on each value, with retries and dead letters
    Work(work::Args),
    /// Retry or delete dead letters
    Dead(jobs::DeadArgs),
    /// Hand all that workers hold back to the ready list
    Release(jobs::ReleaseArgs),
    /// Keep or drop Redisson's list of pending values in offer order
    OrderList(order_list::Args),
    /// Show decoded values, and change nothing
    List(list::Args),
    /// Show the counts of one queue, or of all
    Stats(stats::Args),
    /// Test a codec on live values, and change nothing
    Check(check::Args),
    /// Name each fault and its cure
    Doctor(doctor::Args),
    /// Move a plain sorted-set queue into a Redisson one
    Adopt(adopt::Args),
    /// Print the schema of Java classes, from a jar or a folder of class files
    Schema(crate::schema::Args),
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  source <(redisson-queue completions bash)")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

impl Command {
    pub async fn run(self, target: &Target) -> Result<()> {
        // Only consumers and `transfer` itself move values as a side effect.
        let (passive, active) =
            (|| target.builder().map(|it| it.transfer(false)), || target.builder());
        match self {
            Self::Offer(args) => {
                with(passive()?.min_replicas(args.min_replicas), async |c| args.run(c).await).await
            }
            Self::Take(args) => with(active()?, async |client| args.run(client).await).await,
            Self::Cancel(args) => with(passive()?, async |client| args.run(client).await).await,
            Self::Transfer(args) => {
                with(passive()?.transfer(!args.once), async |c| args.run(c).await).await
            }
            Self::Work(args) => {
                with_limit(active()?, CLOSE_AFTER_WORK, async |client| args.run(client).await).await
            }
            Self::Dead(args) => with(passive()?, async |client| args.run(client).await).await,
            Self::Release(args) => with(passive()?, async |client| args.run(client).await).await,
            Self::OrderList(args) => with(passive()?, async |client| args.run(client).await).await,
            Self::List(args) => with(passive()?, async |client| args.run(client).await).await,
            Self::Stats(args) => with(passive()?, async |client| args.run(client).await).await,
            Self::Check(args) => with(passive()?, async |client| args.run(client).await).await,
            Self::Doctor(args) => with(passive()?, async |client| args.run(client).await).await,
            Self::Adopt(args) => with(passive()?, async |client| args.run(client).await).await,
            Self::Schema(args) => crate::schema::run(args),
            Self::Completions { shell } => crate::completions(shell),
        }
    }
}

async fn with(
    builder: ClientBuilder,
    command: impl AsyncFnOnce(&Client) -> Result<()>,
) -> Result<()> {
    with_limit(builder, Duration::MAX, command).await
}

/// Closes the client however the command ends, since that is what puts values back.
async fn with_limit(
    builder: ClientBuilder,
    closing_limit: Duration,
    command: impl AsyncFnOnce(&Client) -> Result<()>,
) -> Result<()> {
    let client = builder.connect().await?;
    let outcome = command(&client).await;
    outcome.and(close(&client, closing_limit).await)
}

/// A signal cuts it short. It fails if a popped value may be lost.
async fn close(client: &Client, limit: Duration) -> Result<()> {
    let interrupted = async {
        match Stop::listen() {
            Ok(mut stop) => stop.requested().await,
            Err(_) => std::future::pending().await,
        }
    };
    let closed = tokio::select! {
        closed = client.close_timeout(limit) => closed,
        () = interrupted => client.close_timeout(Duration::ZERO).await,
    };
    let Err(unfinished) = closed else { return Ok(()) };
    terminal::note(&unfinished.to_string());
    for value in &unfinished.not_put_back {
        terminal::note(&format!("may be lost: {}", hex::encode(&value.bytes)));
    }
    if unfinished.unanswered_pops + unfinished.not_put_back.len() > 0 {
        bail!("popped values may be lost");
    }
    Ok(())
}

/// The queue that was named, or else all that can be found.
async fn one_or_all(client: &Client, queue: Option<&String>) -> Result<Vec<String>> {
    Ok(match queue {
        Some(queue) => vec![queue.clone()],
        None => client.inspector().queues().await?,
    })
}
