//! `move`: moves a live queue to another Redis or name.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use redisson_queue::inspect::Move;
use redisson_queue::{Client, ErrorKind, Tls};

use crate::commands::queues::refuse_pattern;
use crate::connect::password::Password;
use crate::connect::{Target, session};
use crate::output::terminal;
use crate::signal::Stop;

/// How often `--follow` looks at a drained source again, and so how late it can make a value.
const FOLLOW_INTERVAL: Duration = Duration::from_millis(50);
const AFTER_OUTAGE: Duration = Duration::from_secs(1);

const EXAMPLES: &str = "\
Examples:
  redisson-queue --url redis://old move orders --to redis://new --follow
  redisson-queue move orders --name unpaid-orders

Values leave the source in batches, and keep their bytes, deadlines, tickets, keys and attempts. Producers
and consumers can go on, but a value that has moved can only be cancelled in the target.

If the command is killed or fails, run it again: it loses nothing, and adds no copy. Until then, one
batch may wait in the source, where no consumer sees it.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, group = clap::ArgGroup::new("where").required(true).multiple(true))]
pub struct Args {
    /// The queue's name
    queue: String,
    /// The Redis to move it to, as for --url [default: the same one]
    #[arg(long, value_name = "URL", group = "where")]
    to: Option<String>,
    /// Its name there [default: the same one]
    #[arg(long, group = "where")]
    name: Option<String>,
    /// The prefix of its name there [default: the source's]
    #[arg(long, value_name = "PREFIX", group = "where")]
    to_prefix: Option<String>,
    /// Take the password for --to from this file
    #[arg(long, value_name = "FILE", requires = "to")]
    to_password_file: Option<PathBuf>,
    /// Use TLS for --to, and trust the certificate authorities in this PEM file
    #[arg(long, value_name = "FILE", requires = "to")]
    to_tls_ca: Option<PathBuf>,
    /// Keep moving what producers add, until a signal comes
    #[arg(long)]
    follow: bool,
    /// Keep each batch in the source until this many replicas of the target have it [default: 1 if
    /// the target has a replica]
    #[arg(long, value_name = "N")]
    min_replicas: Option<usize>,
    /// Take over an unfinished move whose target is lost, and send here all that was sent there. What
    /// consumers got there arrives twice
    #[arg(long)]
    redirect: bool,
    /// Give up an unfinished move: what has arrived stays in its target, and its waiting batch returns
    /// to the queue. If the target has the batch too, its values arrive twice
    #[arg(long, group = "where", conflicts_with_all = ["to", "name", "to_prefix", "follow", "redirect"])]
    abandon: bool,
}

impl Args {
    pub async fn run(self, client: &Client, source: &Target) -> Result<()> {
        refuse_pattern(client, &self.queue, false).await?;
        let source_inspector = client.inspector();
        if self.abandon {
            let count = source_inspector.abandon_move(&self.queue).await?;
            return terminal::print(format_args!("returned {count}"));
        }
        let name = self.name.as_ref().unwrap_or(&self.queue);
        let full_name = match &self.to_prefix {
            Some(prefix) => format!("{prefix}{name}"),
            None => source_inspector.full_name(name)?,
        };
        let target = self.connect(source).await.context("cannot connect to the target")?;
        let mover = source_inspector.move_to(&self.queue, &target.inspector(), &full_name).await?;
        let mover = self.min_replicas.into_iter().fold(mover, Move::min_replicas);
        let mover = mover.follow(self.follow).redirect(self.redirect);

        let mut moved = 0;
        let outcome = self.keep_moving(mover, &mut moved).await;
        terminal::print(format_args!("moved {moved}"))?;
        outcome?;
        let left = source_inspector.stats(&self.queue).await?;
        if let held @ 1.. = left.in_flight + left.held {
            terminal::note(&format!(
                "{held} values stay with consumers of the source; if they fail, move again"
            ));
        }
        Ok(())
    }

    /// Connects to the target. The source's password is never sent to another server.
    async fn connect(&self, source: &Target) -> Result<Client> {
        let mut builder = match &self.to {
            Some(url) => source.with_timeouts(Client::builder().url(url)),
            None => source.builder()?.prefix(""),
        };
        if let Some(path) = &self.to_password_file {
            builder = Password::File(path.clone()).give_to(builder, None);
        }
        if let Some(path) = &self.to_tls_ca {
            builder = builder.tls(Tls::default().ca_file(path));
        }
        session::connect(builder.transfer(false), source.wait_for_redis, |_| {}).await
    }

    async fn keep_moving(&self, mut mover: Move, moved: &mut usize) -> Result<()> {
        let mut stop = Stop::listen()?;
        let progress = terminal::counter("moving", false);
        loop {
            // A step is finished even after a signal, so that no batch is left under way.
            let (pause, failure) = match mover.step().await {
                Ok(step) => {
                    *moved += step.moved;
                    if let count @ 1.. = step.conflicts {
                        terminal::note(&format!(
                            "conflict: {count} keyed values of the source were dropped, because the \
                             target keeps the other values that it has under their keys"
                        ));
                    }
                    progress.set_position(*moved as u64);
                    if step.is_drained && !self.follow {
                        return Ok(());
                    }
                    (step.is_drained.then_some(FOLLOW_INTERVAL), None)
                }
                Err(error) if self.follow && error.kind() == ErrorKind::Unavailable => {
                    tracing::warn!(%error, "cannot move; trying again");
                    (Some(AFTER_OUTAGE), Some(error))
                }
                Err(error) => return Err(error.into()),
            };
            let rest = async {
                if let Some(pause) = pause {
                    tokio::time::sleep(pause).await;
                }
            };
            tokio::select! {
                biased;
                () = stop.requested() => return match failure {
                    Some(error) => Err(error.into()),
                    None if self.follow && pause.is_some() => Ok(mover.finish().await?),
                    None => bail!("interrupted, with values left in the source"),
                },
                () = rest => {}
            }
        }
    }
}
