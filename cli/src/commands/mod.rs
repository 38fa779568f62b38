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
    /// Wait for ready values, remove them from the queue and print them, one a line
    Take(take::Args),
    /// Cancel a pending value, so that it is not delivered
    Cancel(cancel::Args),
    /// Move values to their ready list as their deadlines come, and consume nothing
    Transfer(transfer::Args),
    /// Run a command on each value, with retries and dead letters
    Work(work::Args),
    /// Retry or delete dead letters: the values that workers have given up on
    Dead(jobs::DeadArgs),
    /// Return to the ready list all values that workers hold or that wait for a retry
    Release(jobs::ReleaseArgs),
    /// Keep, sort or drop the order list: the copy of pending values that Java's remove and size read
    OrderList(order_list::Args),
    /// Show the values in a queue, decoded, and change nothing
    List(list::Args),
    /// Count the values in one queue, or in all queues
    Stats(stats::Args),
    /// Test whether Rust can consume a queue's values, and Java can read and remove Rust's
    Check(check::Args),
    /// Find what is wrong with queues and their servers, and say how to cure it
    Doctor(doctor::Args),
    /// Move the members of a plain sorted set into a Redisson delayed queue
    Adopt(adopt::Args),
    /// Print the schema of Java classes, from a jar or a folder of class files
    Schema(crate::schema::Args),
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  source <(redisson-queue completions bash)")]
    Completions {
        /// The shell to print the script for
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
                with(passive()?.min_replicas(args.min_replicas), async |c| {
                    args.run(c, target).await
                })
                .await
            }
            Self::Take(args) => {
                with(active()?, async |client| args.run(client, target).await).await
            }
            Self::Cancel(args) => {
                with(passive()?, async |client| args.run(client, target).await).await
            }
            Self::Transfer(args) => {
                with(passive()?.transfer(!args.once), async |c| args.run(c).await).await
            }
            Self::Work(args) => {
                with_limit(active()?, CLOSE_AFTER_WORK, async |client| {
                    args.run(client, target).await
                })
                .await
            }
            Self::Dead(args) => with(passive()?, async |client| args.run(client).await).await,
            Self::Release(args) => with(passive()?, async |client| args.run(client).await).await,
            Self::OrderList(args) => with(passive()?, async |client| args.run(client).await).await,
            Self::List(args) => {
                with(passive()?, async |client| args.run(client, target).await).await
            }
            Self::Stats(args) => with(passive()?, async |client| args.run(client).await).await,
            Self::Check(args) => {
                with(passive()?, async |client| args.run(client, target).await).await
            }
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
