//! `cancel`: deletes one waiting value, or all that match a search.

use std::collections::HashMap;
use std::io::{self, IsTerminal};

use anyhow::{Result, bail, ensure};
use futures::TryStreamExt;
use redisson_queue::codec::Codec;
use redisson_queue::inspect::{Action, FoundIn, Hit, Inspector, JobId, Selection, Selector, State};
use redisson_queue::{Client, Ticket};

use super::selector::not_waiting;
use crate::codec::{Format, FormatArgs, Wanted};
use crate::commands::queues::{NotHere, Queue, Queues, for_each};
use crate::commands::search::{self, Where};
use crate::connect::Target;
use crate::output::terminal;
use crate::output::wording::{counted, counted_as};

const EXAMPLES: &str = "\
Examples:
  redisson-queue cancel orders --ticket t1.1798761600000.07000000000000a1
  redisson-queue cancel orders --value order-17
  redisson-queue cancel orders --where customerId=4210 --schema shop.schema
  redisson-queue cancel orders --text 'test-*' --yes

It prints how many values it has cancelled in each state. --where and --text match as in `find`, but
not in errors. They show the matches and ask first; without a terminal they need --yes. A value that
waits for its key is counted with the retries.

The exit code is 1 if nothing was cancelled, or if a match may be left: one that a consumer holds, or
a value that does not decode.";

/// The states that a cancel reaches, with the words for them.
const WAITING: [(State, &str); 3] = [
    (State::Pending, "pending"),
    (State::Ready, "ready"),
    (State::InFlight, "waiting for a retry"),
];

#[derive(clap::Args)]
#[command(
    after_help = EXAMPLES,
    group = clap::ArgGroup::new("which").required(true).multiple(true).args(["ticket", "value", "key", "id", "text", "fields"]),
    group = clap::ArgGroup::new("one").args(["ticket", "value", "key", "id"]).conflicts_with_all(["text", "fields"]),
)]
pub struct Args {
    #[command(flatten)]
    queues: Queues,
    /// Cancel the pending value with this ticket, as `offer` or `list` printed it
    #[arg(long)]
    ticket: Option<Ticket>,
    /// Cancel one copy of this value, given whole as `list` prints it: the first that is pending, or
    /// else ready, or else waiting for a retry
    #[arg(long, allow_hyphen_values = true)]
    value: Option<String>,
    /// Cancel the pending value that was offered with this --key
    #[arg(long)]
    key: Option<String>,
    /// Cancel the job with this id, from `list --state in-flight`. If it is running, its handler is told
    /// to stop, and it is not tried again
    #[arg(long)]
    id: Option<JobId>,
    /// Cancel every waiting value that has these whole words, in which * stands for any characters
    #[arg(long, allow_hyphen_values = true, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    text: Option<String>,
    #[command(flatten)]
    conditions: Where,
    /// Do not ask before cancelling what --where or --text matches
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    format: FormatArgs,
}

impl Args {
    pub async fn run(self, client: &Client, target: &Target) -> Result<()> {
        if self.text.is_some() || !self.conditions.is_empty() {
            return self.cancel_matches(client, target).await;
        }
        self.queues
            .for_each(client, async |queue| self.cancel_one(queue, client, target).await)
            .await
    }

    async fn cancel_one(&self, queue: &Queue, client: &Client, target: &Target) -> Result<()> {
        let inspector = client.inspector();
        if let Some(id) = &self.id {
            return cancel_job(&inspector, queue, id).await;
        }
        let pending =
            self.ticket.clone().map(Selector::Ticket).or(self.key.clone().map(Selector::Key));
        let state = if let Some(selector) = pending {
            if inspector.cancel(&queue.name, std::slice::from_ref(&selector)).await? == 0 {
                return Err(not_waiting(&inspector, &queue.name, &selector).await);
            }
            State::Pending
        } else {
            let line = self.value.clone().unwrap_or_default().into_bytes();
            self.cancel_value(&queue.name, client, target, line).await?
        };
        print_one(queue, state)
    }

    /// Cancels one copy of the value that `line` spells, and returns the state that it was in. The
    /// states are tried in the order in which a value passes through them, so that one which moves
    /// on is not missed.
    async fn cancel_value(
        &self,
        name: &str,
        client: &Client,
        target: &Target,
        line: Vec<u8>,
    ) -> Result<State> {
        let (reader, writer) = (self.format.reader(target)?, self.format.writer(target)?);
        let wanted = || Wanted::new(reader.clone(), writer.clone(), &line);
        let queue = client.blocking_queue(name, wanted())?;
        let _progress = terminal::spinner("searching");
        let search = async {
            if queue.delayed().remove_by_scan(&line).await? {
                return Ok(Some(State::Pending));
            }
            if queue.remove(&line).await? {
                return Ok(Some(State::Ready));
            }
            cancel_retry(&client.inspector(), name, &wanted(), &line).await
        };
        let outcome = search.await;
        if !matches!(outcome, Ok(Some(_))) {
            // If `line` is no valid value, report that: it is the likelier cause of the miss.
            writer.parse(&line)?;
        }
        let Some(state) = outcome? else {
            bail!(NotHere("it is not pending, ready or waiting for a retry".into()))
        };
        Ok(state)
    }

    /// Searches all queues first, so that there is one question.
    async fn cancel_matches(&self, client: &Client, target: &Target) -> Result<()> {
        let (inspector, format) = (client.inspector(), self.format.reader(target)?);
        let (mut queues, mut found) = (Vec::new(), HashMap::new());
        let searched = self.queues.for_each(client, async |queue| {
            found.insert(queue.name.clone(), self.search(queue, &inspector, format.clone()).await?);
            queues.push(queue.clone());
            Ok(())
        });
        let searched = searched.await;
        let count: usize = found.values().map(Found::count).sum();
        if count > 0 && !self.yes {
            ensure!(io::stdin().is_terminal(), "nothing was changed; to cancel these, pass --yes");
            let whose = self.queues.in_words(found.values().filter(|it| it.count() > 0).count());
            terminal::confirm(&format!("Cancel {} of {whose}?", counted(count, "value")))?;
        }
        let cancelled = for_each(&queues, async |queue| match found.remove(&queue.name) {
            Some(found) => found.cancel(queue, &inspector).await,
            None => Ok(()),
        });
        searched.and(cancelled.await)
    }

    async fn search(&self, queue: &Queue, inspector: &Inspector, format: Format) -> Result<Found> {
        let text = self.text.as_deref();
        let mut search =
            self.conditions.search(inspector, &queue.name, text, &format)?.without(State::Dead);
        // Skip matches in errors: to cancel the order 1 must not cancel every retry whose error is
        // "exit status: 1".
        let is_not_in_error = |hit: &&Hit| hit.found_in != FoundIn::Error;
        let matches = search::select_and_show(queue, &mut search, format, is_not_in_error).await?;
        let mut doubts = search::doubts(inspector, &queue.name, &search).await?;
        if matches.in_bytes > 0 {
            let count = counted_as(matches.in_bytes, "match in bytes is", "matches in bytes are");
            doubts.push(format!("{count} left alone, since that can be chance"));
        }
        if matches.held > 0 {
            let count = counted_as(matches.held, "match is", "matches are");
            doubts.push(format!("{count} running or being taken; only --id cancels a running job"));
        }
        if matches.selected == 0 && doubts.is_empty() {
            let miss = search::not_found(&search, text);
            bail!(NotHere(format!("{miss}; dead letters are left to `dead`")));
        }
        Ok(Found { selection: matches.selection, doubts })
    }
}

/// The matches in one queue, and the reasons why some may be left.
struct Found {
    selection: Selection,
    doubts: Vec<String>,
}

impl Found {
    fn count(&self) -> usize {
        WAITING.iter().map(|(state, _)| self.selection.added(*state)).sum()
    }

    async fn cancel(self, queue: &Queue, inspector: &Inspector) -> Result<()> {
        let (count, Self { mut selection, mut doubts }) = (self.count(), self);
        let progress = terminal::spinner("cancelling");
        let outcome = inspector.act(&queue.name, &mut selection, Action::Cancel).await;
        drop(progress);
        let cancelled = WAITING.map(|(state, _)| selection.changed(state));
        print_counts(queue, cancelled)?;
        outcome?;
        let missed = count.saturating_sub(cancelled.iter().sum());
        if missed > 0 {
            let missed = counted_as(missed, "match", "matches");
            doubts.push(format!(
                "{missed} had moved on, and may still be in the queue: run this again"
            ));
        }
        ensure!(doubts.is_empty(), doubts.join("; "));
        Ok(())
    }
}

/// A job can go from running to waiting and back between two calls, so this tries until it has left both states.
async fn cancel_job(inspector: &Inspector, queue: &Queue, id: &JobId) -> Result<()> {
    let selector = Selector::Job(id.clone());
    loop {
        if inspector.cancel_retry(&queue.name, id).await? {
            return print_one(queue, State::InFlight);
        }
        if inspector.cancel_running(&queue.name, id).await? {
            queue.note("its handler is told to stop; what that has done so far stays done");
            return queue.print("cancelled 1 running");
        }
        if !matches!(inspector.look_up(&queue.name, &selector).await?, Some((State::InFlight, _))) {
            return Err(not_waiting(inspector, &queue.name, &selector).await);
        }
    }
}

/// Cancels the first waiting retry whose value is `line`. `None` if no value in flight is or may be
/// that value.
async fn cancel_retry(
    inspector: &Inspector,
    queue: &str,
    wanted: &Wanted,
    line: &[u8],
) -> Result<Option<State>> {
    let mut in_flight = inspector.list(queue, State::InFlight)?;
    let (mut is_running, mut failure) = (false, None);
    while let Some(item) = in_flight.try_next().await? {
        match (wanted.decode(&item.payload), item.id) {
            (Err(cause), _) => failure = Some(cause),
            (Ok(found), _) if found != line => {}
            (_, Some(id)) if inspector.cancel_retry(queue, &id).await? => {
                return Ok(Some(State::InFlight));
            }
            _ => is_running = true,
        }
    }
    ensure!(!is_running, "it is running; only --id cancels a running job");
    match failure {
        Some(cause) => bail!("it is not pending or ready, but may be a value in flight: {cause}"),
        None => Ok(None),
    }
}

fn print_one(queue: &Queue, state: State) -> Result<()> {
    print_counts(queue, WAITING.map(|(waiting, _)| usize::from(waiting == state)))
}

/// `counts` are in the order of [`WAITING`]. Prints nothing if all are zero.
fn print_counts(queue: &Queue, counts: [usize; WAITING.len()]) -> Result<()> {
    let states = counts.into_iter().zip(WAITING).filter(|(count, _)| *count > 0);
    let parts: Vec<_> = states.map(|(count, (_, state))| format!("{count} {state}")).collect();
    if parts.is_empty() {
        Ok(())
    } else {
        queue.print(format_args!("cancelled {}", parts.join(", ")))
    }
}
