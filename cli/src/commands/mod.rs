//! One module a command. `show`, `change`, `settings` and `backup` group them by what they do, and
//! `search` has what `find`, `cancel` and `dead` share, and `queues` has `--match`. This file lists the commands, and connects.

mod backup;
mod change;
mod history;
mod offer;
pub mod queues;
mod schema;
mod search;
mod settings;
mod show;
mod take;
mod transfer;
pub mod work;

use std::time::Duration;

use anyhow::Result;
use redisson_queue::{Client, ClientBuilder};

use self::backup::{adopt, export, import, move_queue};
use self::change::{cancel, dead, deliver, release, reschedule};
use self::settings::{capacity, limit, order_list, pause, schedule};
use self::show::{check, doctor, find, list, schedules, stats};
use crate::connect::{Target, session};
use crate::dashboard;
use crate::signal::Stop;

/// A worker has had its shutdown timeout by then, and what it leaves stays safe in Redis.
const CLOSE_AFTER_WORK: Duration = Duration::from_secs(1);

#[derive(clap::Subcommand)]
pub enum Command {
    #[command(flatten)]
    OnRedis(Box<OnRedis>),
    /// Print the schema of Java classes, from a jar or a folder of class files
    Schema(schema::Args),
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  source <(redisson-queue completions bash)")]
    Completions {
        /// The shell to print the script for
        shell: clap_complete::Shell,
    },
}

#[derive(clap::Subcommand)]
pub enum OnRedis {
    /// Store one delayed value, or one for each line of stdin, and print their tickets
    Offer(offer::Args),
    /// Wait for ready values, remove them from the queue and print them, one a line
    Take(take::Args),
    /// Cancel a value that waits, or a job that is running
    Cancel(cancel::Args),
    /// Make a pending value ready now, or a waiting retry due now
    Deliver(deliver::Args),
    /// Give a pending value or a waiting retry another deadline
    Reschedule(reschedule::Args),
    /// Have a value offered again and again, at an interval or by a cron expression
    Schedule(schedule::Args),
    /// Show schedules and their next runs
    Schedules(schedules::Args),
    /// Move values to their ready list as their deadlines come, and consume nothing
    Transfer(transfer::Args),
    /// Run a command on each value, with retries and dead letters
    Work(work::Args),
    /// Stop all Rust consumers of a queue from getting new values
    Pause(pause::Args),
    /// Let the consumers of a paused queue go on
    Resume(pause::Args),
    /// Limit how fast all workers of a queue together start on values
    Limit(limit::Args),
    /// Set the capacity of a bounded queue, which also brings back room that was lost
    Capacity(capacity::Args),
    /// Retry or delete dead letters: the values that workers have given up on
    Dead(dead::Args),
    /// Return to the ready list the values that wait for a retry, or that dead consumers hold
    Release(release::Args),
    /// Keep, sort or drop the order list: the copy of pending values that Java's remove and size read
    OrderList(order_list::Args),
    /// Show the values in a queue, decoded, and change nothing
    List(list::Args),
    /// Search the values in every state of a queue for a text
    Find(find::Args),
    /// Show what has happened to a value, or turn a queue's history on or off
    History(history::Args),
    /// Count the values in one queue, or in all queues
    Stats(stats::Args),
    /// Test whether Rust can consume a queue's values, and Java can read and remove Rust's
    Check(check::Args),
    /// Find what is wrong with queues and their servers, and say how to cure it
    Doctor(doctor::Args),
    /// Serve a web page on which to see, search and steer all queues
    Dashboard(dashboard::Args),
    /// Write a backup of a queue to stdout
    Export(export::Args),
    /// Restore a backup from stdin into a queue
    Import(import::Args),
    /// Move a live queue to another Redis or name
    Move(move_queue::Args),
    /// Move the members of a plain sorted set into a Redisson delayed queue
    Adopt(adopt::Args),
}

impl Command {
    pub async fn run(self, target: &Target) -> Result<()> {
        let command = match self {
            Self::OnRedis(command) => command,
            Self::Schema(args) => return args.run(),
            Self::Completions { shell } => return crate::completions(shell),
        };
        let Some(client) = command.connect(target).await? else { return Ok(()) };
        let limit =
            if matches!(*command, OnRedis::Work(_)) { CLOSE_AFTER_WORK } else { Duration::MAX };
        let outcome = command.run(&client, target).await;
        // However the command has ended: closing is what puts values back.
        outcome.and(session::close(&client, limit).await)
    }

    #[cfg(target_os = "linux")]
    pub fn is_work(&self) -> bool {
        matches!(self, Self::OnRedis(command) if matches!(**command, OnRedis::Work(_)))
    }
}

impl OnRedis {
    /// `None` if the command was told to stop before Redis came up.
    async fn connect(&self, target: &Target) -> Result<Option<Client>> {
        // Only consumers and `transfer` itself move values as a side effect.
        let builder = target.builder()?.transfer(false);
        let builder = match self {
            Self::Take(_) | Self::Work(_) => builder.transfer(true),
            Self::Transfer(args) => builder.transfer(!args.once),
            Self::Offer(args) => {
                let builder = builder.guard_writes(!args.force);
                args.min_replicas.into_iter().fold(builder, ClientBuilder::min_replicas)
            }
            Self::Schedule(args) => builder.guard_writes(!args.force),
            Self::Dashboard(_) => {
                target.with_timeouts(builder.retry_timeout(dashboard::RETRY_TIMEOUT))
            }
            _ => builder,
        };
        let metrics = match self {
            Self::Work(args) => &args.metrics,
            Self::Transfer(args) if !args.once => &args.metrics,
            Self::Stats(args) if args.watch => &args.metrics,
            _ => return session::connect(builder, target.wait_for_redis, |_| {}).await.map(Some),
        };
        let client = if target.wait_for_redis.is_none() {
            let client = builder.connect().await?;
            metrics.serve().await?;
            client
        } else {
            // Process 1 of a container ignores a signal unless it listens for it.
            let mut stop = Stop::listen()?;
            // Probes get an answer while we wait.
            metrics.serve().await?;
            let note_failure = |error: &_| metrics.note_waiting(error);
            tokio::select! {
                client = session::connect(builder, target.wait_for_redis, note_failure) => client?,
                () = stop.requested() => return Ok(None),
            }
        };
        metrics.note_connected(&client);
        Ok(Some(client))
    }

    async fn run(self, client: &Client, target: &Target) -> Result<()> {
        match self {
            Self::Offer(args) => args.run(client, target).await,
            Self::Take(args) => args.run(client, target).await,
            Self::Cancel(args) => args.run(client, target).await,
            Self::Schedule(args) => args.run(client, target).await,
            Self::Schedules(args) => args.run(client, target).await,
            Self::Transfer(args) => args.run(client).await,
            Self::Work(args) => args.run(client, target).await,
            Self::Pause(args) => args.pause(client).await,
            Self::Resume(args) => args.resume(client).await,
            Self::Limit(args) => args.run(client).await,
            Self::Capacity(args) => args.run(client).await,
            Self::Dead(args) => args.run(client, target).await,
            Self::Release(args) => args.run(client).await,
            Self::OrderList(args) => args.run(client).await,
            Self::List(args) => args.run(client, target).await,
            Self::Stats(args) => args.run(client).await,
            Self::Check(args) => args.run(client, target).await,
            Self::Doctor(args) => args.run(client).await,
            Self::Deliver(args) => args.run(client).await,
            Self::Reschedule(args) => args.run(client).await,
            Self::Find(args) => args.run(client, target).await,
            Self::History(args) => args.run(client, target).await,
            Self::Export(args) => args.run(client).await,
            Self::Import(args) => args.run(client).await,
            Self::Move(args) => args.run(client, target).await,
            Self::Dashboard(args) => args.run(client, target).await,
            Self::Adopt(args) => args.run(client).await,
        }
    }
}
