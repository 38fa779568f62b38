//! Diagnoses queues.

use std::collections::HashSet;
use std::pin::pin;
use std::time::{Duration, SystemTime};

use futures::{StreamExt, TryStreamExt, stream};
use tokio::time::{Instant, sleep_until};

use super::capacity::RoomSample;
use super::finding::Finding;
use super::finding::Problem;
use super::finding::Problem::*;
use super::finding::Severity;
use super::finding::Severity::{Fault, Unknown, Warning};
use super::layouts::Layouts;
use super::{near_names, server};
use crate::inspect::inspector::Inspector;
use crate::store::{Counts, Heads, Label, OrderList, Store};
use crate::{Result, clock};

/// How long a queue has to stand still to count as stalled.
const WATCH: Duration = Duration::from_secs(2);
const QUEUES_AT_ONCE: usize = 16;
/// What one call of Redisson's transfer takes, and so may have delivered without removing it.
const JAVA_BATCH: usize = 100;
/// From about here on, searching the order list holds Java to a few thousand transfers a second.
const LARGE_BACKLOG: usize = 50_000;

/// A queue at one instant.
struct Sample {
    counts: Counts,
    heads: Heads,
    /// Whether the first lease or retry wait has ended.
    lapsed: bool,
    /// How many copies an unfinished move keeps.
    copies: usize,
    /// The state of that move, if it holds values or copies.
    outbox: Option<Label>,
    at: Instant,
}

struct Patient {
    store: Store,
    findings: Vec<Finding>,
    /// Set if something was waiting, so that a second look has to tell whether it moves.
    watched: Option<Sample>,
    room: RoomSample,
    examined: Instant,
}

impl Inspector {
    /// Looks for problems in `queues` and in every master, and returns a [`Finding`] for each:
    /// first those of the queues, then those of the servers. This changes nothing.
    ///
    /// The call reads every pending entry. If values are overdue, ready or due for a worker, it
    /// takes 2 s longer, to see whether they move. A check that the server or the Redis user's
    /// rights do not allow, such as one that needs a script or `INFO`, gives a finding of
    /// [`Severity::Unknown`].
    ///
    /// # Errors
    /// - [`ErrorKind::InvalidInput`] if one of `queues` is not a [valid
    ///   name](Inspector#queue-names).
    /// - [`ErrorKind::Denied`] if the Redis user may not read a queue's keys.
    /// - [`ErrorKind::Unavailable`] if the master of one of `queues` does not answer. For any other
    ///   master, that is a finding.
    /// - The other [errors that any call can give][any]. A key of the wrong type is a finding, and
    ///   not an error.
    ///
    /// # Cancel safety
    /// This method only reads, so dropping its future changes nothing.
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// use redisson_queue::inspect::{Problem, Severity};
    ///
    /// let orders = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?;
    /// orders.put(&7).await?;
    /// orders.receiver().receive().await?.bury("no such order").await?;
    ///
    /// let findings = client.inspector().diagnose(&["orders"]).await?;
    /// assert_eq!(findings[0].queue.as_deref(), Some("orders"));
    /// assert_eq!(findings[0].problem, Problem::DeadLetters);
    /// assert_eq!(findings[0].severity, Severity::Warning);
    /// # Ok(()) }
    /// ```
    ///
    /// [`ErrorKind::Denied`]: crate::ErrorKind::Denied
    /// [`ErrorKind::InvalidInput`]: crate::ErrorKind::InvalidInput
    /// [`ErrorKind::Unavailable`]: crate::ErrorKind::Unavailable
    /// [any]: crate::Error#errors-that-any-call-can-give
    pub async fn diagnose(&self, queues: &[impl AsRef<str>]) -> Result<Vec<Finding>> {
        self.catalog.connection.lifecycle.ensure_open()?;
        let stores: Vec<_> =
            queues.iter().map(|name| self.catalog.open(name.as_ref())).collect::<Result<_>>()?;
        let patients: Vec<_> = stream::iter(stores)
            .map(Patient::examine)
            .buffered(QUEUES_AT_ONCE)
            .try_collect()
            .await?;
        let by_queue: Vec<_> = stream::iter(patients)
            .map(Patient::follow_up)
            .buffered(QUEUES_AT_ONCE)
            .try_collect()
            .await?;
        let mut findings = by_queue.concat();
        self.suggest_names(&mut findings).await;
        findings.extend(server::diagnose(&self.catalog).await?);
        Ok(findings)
    }

    /// A queue is often empty only because its name is wrong.
    async fn suggest_names(&self, findings: &mut [Finding]) {
        if findings.iter().all(|finding| finding.problem != Empty) {
            return;
        }
        // A user who may not scan gets the finding without a suggestion.
        let existing = self.full_names().await.unwrap_or_default();
        for finding in findings.iter_mut().filter(|finding| finding.problem == Empty) {
            let queue = finding.queue.as_deref().unwrap_or_default();
            let full_name = self.catalog.full_name(queue).unwrap_or_default();
            let near = near_names::nearest(&existing, queue, &full_name);
            if !near.is_empty() {
                finding.cure +=
                    &format!("; in full this name is {full_name:?}, and Redis has {near:?}");
            }
        }
    }
}

impl Sample {
    async fn take(store: &Store) -> Result<Self> {
        let counts = store.stats.count().await?;
        let heads = store.stats.heads().await?;
        let lapsed = heads.first_due.is_some_and(|due| due < clock::now());
        let copies = store.outbox.count_copies().await?;
        let outbox =
            if counts.moving + copies > 0 { Some(store.outbox.label().await?) } else { None };
        Ok(Self { counts, heads, lapsed, copies, outbox, at: Instant::now() })
    }

    /// Whether a worker should claim something other than a ready value.
    fn awaits_a_claim(&self) -> bool {
        self.lapsed || self.heads.inbox.is_some()
    }
}

impl Patient {
    fn say(&mut self, problem: Problem, severity: Severity, summary: String) -> &mut Finding {
        let queue = Some(self.store.name().to_owned());
        let at = self.findings.len();
        self.findings.push(Finding { queue, ..Finding::new(problem, severity, summary) });
        &mut self.findings[at]
    }

    async fn examine(store: Store) -> Result<Self> {
        let room = RoomSample::take(&store).await?;
        let mut patient =
            Self { store, findings: Vec::new(), watched: None, room, examined: Instant::now() };
        let wrong_types = patient.store.wrong_types().await?;
        if wrong_types.is_empty() {
            patient.examine_keys().await?;
        }
        for fault in wrong_types {
            patient.say(WrongType, Fault, format!("wrong type: {fault}"));
        }
        Ok(patient)
    }

    async fn examine_keys(&mut self) -> Result<()> {
        let sample = Sample::take(&self.store).await?;
        let counts = &sample.counts;
        if counts.pending > 0 {
            self.examine_entries(counts).await?;
        }
        if counts.mode != OrderList::Drop && counts.pending + counts.listed > 0 {
            self.examine_order_list(counts).await?;
        }
        if counts.job_records + counts.job_rows() > 0 {
            self.examine_jobs(counts).await?;
        }
        if counts.junk > 0 {
            let key = self.store.junk_key().to_owned();
            let finding = self.say(
                Junk,
                Warning,
                format!(
                    "{} been set aside",
                    counted(counts.junk, "junk entry has", "junk entries have")
                ),
            );
            finding.effect = "they are never delivered, and are in nobody's way".into();
            finding.cure = format!("look at the sorted set {key:?}, then delete it");
        }
        if counts.dead > 0 {
            self.say(DeadLetters, Warning, counted(counts.dead, "dead letter", "dead letters"));
        }
        if let Some((other, count)) = self.store.spelling.filled_other().await? {
            let summary = format!(
                "{} in the list {other:?}, whose name differs only in braces",
                counted(count, "value waits", "values wait")
            );
            self.say(OtherSpelling, Fault, summary);
        }
        if counts.controls.is_paused {
            self.say(
                Paused,
                Warning,
                format!("Rust consumers are paused, with {} ready", values(counts.ready)),
            );
        }
        if let Some(rate) = counts.controls.limit {
            let summary =
                format!("workers are limited to {rate}, with {} ready", values(counts.ready));
            self.say(RateLimited, Warning, summary);
        }
        if counts.values() + counts.listed + counts.job_records == 0 {
            self.say(Empty, Warning, "the queue is empty, or does not exist".into());
        }
        let waiting = counts.overdue + counts.ready + counts.held.abandoned > 0
            || sample.outbox.is_some()
            || sample.awaits_a_claim();
        self.watched = waiting.then_some(sample);
        Ok(())
    }

    async fn examine_entries(&mut self, counts: &Counts) -> Result<()> {
        let mut layouts = Layouts::default();
        let mut bad_scores = 0;
        let mut steps = pin!(self.store.pending.scan(None));
        while let Some(rows) = steps.try_next().await? {
            for row in rows {
                layouts.count(&row.member);
                bad_scores += usize::from(!row.has_sound_score());
            }
        }
        let Layouts { old, new, junk, .. } = layouts;
        if junk > 0 {
            self.say(
                Junk,
                Fault,
                format!(
                    "{} junk, in neither layout",
                    counted(junk, "pending entry is", "pending entries are")
                ),
            );
        }
        if old > 0 {
            // Where all of Java is as old as the entries, they jam nothing.
            let severity = if new > 0 || counts.lag() > WATCH { Fault } else { Warning };
            let summary = format!(
                "{} in the old layout of Redisson up to 3.21.0, {new} in the new one",
                counted(old, "entry is", "entries are")
            );
            self.say(OldLayout, severity, summary);
        }
        if bad_scores > 0 {
            self.say(
                BadScore,
                Fault,
                format!(
                    "{} a negative, fractional or huge score",
                    counted(bad_scores, "entry has", "entries have")
                ),
            );
        }
        Ok(())
    }

    async fn examine_jobs(&mut self, counts: &Counts) -> Result<()> {
        let missing = self.store.records.rows_without_record().await?.len();
        if missing > 0 {
            let summary = counted(
                missing,
                "lease, retry or dead letter has lost its value",
                "leases, retries or dead letters have lost their value",
            );
            self.say(MissingRecord, Fault, summary);
        }
        let stranded = (counts.job_records + missing).saturating_sub(counts.job_rows());
        if !counts.is_atomic {
            let summary = "stranded values were not looked for: this user may run no script";
            self.say(NotExamined, Unknown, summary.into());
        } else if stranded > 0 {
            let summary = format!(
                "{} stranded: neither in flight nor among the dead letters",
                counted(stranded, "claimed value is", "claimed values are")
            );
            self.say(Stranded, Fault, summary);
        }
        Ok(())
    }

    async fn examine_order_list(&mut self, counts: &Counts) -> Result<()> {
        let Some(ghosts) = self.store.order.count_stale().await? else {
            let summary = "the order list was not examined: this user may run no script";
            self.say(NotExamined, Unknown, summary.into());
            return Ok(());
        };
        if ghosts > 0 {
            let summary = format!(
                "the order list is out of step: {} not pending",
                counted(ghosts, "of its entries is", "of its entries are")
            );
            self.say(ListedButNotPending, Fault, summary);
        } else if counts.listed > counts.pending {
            let doubles = counts.listed - counts.pending;
            let summary = format!(
                "the order list is out of step: it repeats {}",
                counted(doubles, "entry", "entries")
            );
            self.say(ListedButNotPending, Fault, summary);
        }
        let missing = (counts.pending + ghosts).saturating_sub(counts.listed);
        if missing > 0 {
            let delivered = match self.count_overdue_and_unlisted().await? {
                0 => "none of them is due, so Java has not delivered them".to_owned(),
                count => format!(
                    "{} overdue, so Java may have delivered those already, and they would arrive again",
                    counted(count, "of them is", "of them are")
                ),
            };
            let summary = format!(
                "the order list is out of step: it lacks {}; {delivered}",
                counted(missing, "pending entry", "pending entries")
            );
            self.say(PendingButNotListed, Fault, summary);
        }
        if counts.listed >= LARGE_BACKLOG {
            self.examine_order(counts).await?;
        }
        Ok(())
    }

    async fn examine_order(&mut self, counts: &Counts) -> Result<()> {
        let is_sorted = counts.mode == OrderList::Sort;
        // A sorter lets the list drift half as far as this before it acts.
        let tolerated = if is_sorted { counts.listed / 4 } else { LARGE_BACKLOG / 10 };
        let distance = self.mean_displacement(counts.listed).await?;
        if distance < tolerated {
            return Ok(());
        }
        let summary = format!(
            "a scattered backlog: {} entries stand about {distance} places from deadline order",
            counts.listed
        );
        let finding = self.say(ScatteredBacklog, Warning, summary);
        if is_sorted {
            finding.summary += ", although the queue is in Sort mode";
            finding.cure =
                "run `redisson-queue transfer QUEUE`, which sorts; if a Rust process has had \
                            the queue open for a while, see its log"
                    .into();
        }
        Ok(())
    }

    /// A Java transfer that fails halfway has pushed and unlisted entries, but left them pending.
    async fn count_overdue_and_unlisted(&self) -> Result<usize> {
        let now = SystemTime::now();
        let first = pin!(self.store.pending.scan(Some(0))).try_next().await?.unwrap_or_default();
        let overdue =
            first.into_iter().take(JAVA_BATCH).filter(|row| clock::time(row.deadline()) <= now);
        let mut suspects: HashSet<_> = overdue.map(|row| row.member).collect();
        let mut pages = pin!(self.store.order.pages());
        while !suspects.is_empty() {
            let Some(page) = pages.try_next().await? else { break };
            for member in page {
                suspects.remove(&member);
            }
        }
        Ok(suspects.len())
    }

    /// How far, on a sample, an entry's place in the list is from its rank by deadline.
    async fn mean_displacement(&self, length: usize) -> Result<usize> {
        const PROBES: usize = 32;
        let mut total = 0;
        for position in (1..=PROBES).map(|probe| (length - 1) * probe / PROBES) {
            let rank = self.store.order.rank_at(position).await?;
            total += rank.map_or(0, |rank| rank.abs_diff(position));
        }
        Ok(total / PROBES)
    }

    async fn follow_up(mut self) -> Result<Vec<Finding>> {
        if let Some(before) = self.watched.take() {
            self.look_for_stalls(before).await?;
        }
        let mut later = None;
        if self.room.needs_second_look() {
            sleep_until(self.examined + WATCH).await;
            later = Some(RoomSample::take(&self.store).await?);
        }
        let queue = Some(self.store.name().to_owned());
        self.findings.extend(self.room.judge(later).map(|finding| Finding { queue, ..finding }));
        Ok(self.findings)
    }

    async fn look_for_stalls(&mut self, before: Sample) -> Result<()> {
        sleep_until(before.at + WATCH).await;
        let after = Sample::take(&self.store).await?;
        let then = &before.counts;
        let now = &after.counts;
        let seconds = after.at.duration_since(before.at).as_secs();

        if then.overdue > 0
            && now.overdue >= then.overdue
            && now.first_deadline == then.first_deadline
        {
            let summary = format!(
                "{} overdue, by up to {} s, and nobody transfers them",
                counted(now.overdue, "entry is", "entries are"),
                now.lag().as_secs()
            );
            self.say(NotTransferred, Fault, summary);
        }
        if let Some(label) = after.outbox.as_ref().filter(|_| after.outbox == before.outbox) {
            let target = &label.target.words;
            if now.moving > 0 {
                let summary =
                    format!("a move to {target} has stopped with {} under way", values(now.moving));
                self.say(UnfinishedMove, Fault, summary);
            } else {
                let summary = format!(
                    "a move to {target} has not ended, and keeps {}",
                    counted(after.copies, "copy", "copies")
                );
                self.say(UnfinishedMove, Warning, summary).effect =
                    "they take up memory; a move that follows deletes them by itself".into();
            }
        }
        if then.held.abandoned > 0 && now.held.abandoned > 0 {
            let summary = format!(
                "{} popped by a consumer that is gone",
                counted(now.held.abandoned, "value was", "values were")
            );
            self.say(AbandonedTake, Fault, summary);
        }
        // Workers that were held back have not stalled.
        let was_limited = now.controls.next_start.is_some_and(|next| next > then.now as f64);
        if then.controls.is_paused || now.controls.is_paused || was_limited {
            return Ok(());
        }
        let abandoned = before.awaits_a_claim()
            && after.heads.first_due == before.heads.first_due
            && after.heads.inbox == before.heads.inbox
            && now.in_flight() == then.in_flight();
        if abandoned {
            let summary = format!(
                "of {} in flight, some are due and no worker claimed one in {seconds} s",
                values(now.in_flight())
            );
            self.say(NotClaimed, Fault, summary);
        }
        if then.ready > 0 && now.ready >= then.ready && after.heads.ready == before.heads.ready {
            // Workers that hold leases may just be busy.
            let severity = if now.in_flight() > 0 && !abandoned { Warning } else { Fault };
            self.say(
                NotTaken,
                severity,
                format!(
                    "{} ready, and nobody took one in {seconds} s",
                    counted(now.ready, "value is", "values are")
                ),
            );
        }
        Ok(())
    }
}

fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

fn values(count: usize) -> String {
    counted(count, "value", "values")
}
