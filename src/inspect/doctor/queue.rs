//! Examines one queue: whether its keys are sound and agree with each other, and whether its values move.

use std::collections::HashSet;
use std::pin::pin;
use std::time::SystemTime;

use futures::TryStreamExt;
use tokio::time::{Instant, sleep_until};

use super::capacity::RoomSample;
use super::finding::Problem::*;
use super::finding::Severity::{Fault, Unknown, Warning};
use super::finding::{Finding, Problem, Severity, counted, values};
use super::layouts::Layouts;
use super::stalls::{STALL_TIME, Sample, find_stalls};
use crate::store::{Counts, OrderList, Store};
use crate::{Result, clock};

/// How many entries one call of Redisson's transfer script handles. If that call fails halfway, it
/// may have delivered this many and left them pending.
const JAVA_BATCH: usize = 100;
/// From about here on, searching the order list holds Java to a few thousand transfers a second.
const LARGE_BACKLOG: usize = 50_000;

/// The examination of one queue. It has two parts, so that many queues share one wait between their
/// first and second samples.
pub(super) struct QueueExamination {
    store: Store,
    findings: Vec<Finding>,
    /// Set if values were waiting to move on. A second sample then has to tell whether they do.
    first_sample: Option<Sample>,
    room: RoomSample,
    examined: Instant,
}

impl QueueExamination {
    fn report(&mut self, problem: Problem, severity: Severity, summary: String) -> &mut Finding {
        let at = self.findings.len();
        self.findings.push(Finding::new(problem, severity, summary));
        &mut self.findings[at]
    }

    /// Finds all that one look at the queue can show.
    pub(super) async fn start(store: Store) -> Result<Self> {
        let room = RoomSample::take(&store).await?;
        let mut examination = Self {
            store,
            findings: Vec::new(),
            first_sample: None,
            room,
            examined: Instant::now(),
        };
        let wrong_types = examination.store.wrong_types().await?;
        if wrong_types.is_empty() {
            examination.examine_keys().await?;
        }
        for fault in wrong_types {
            examination.report(WrongType, Fault, format!("wrong type: {fault}"));
        }
        Ok(examination)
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
            let count = counted(counts.junk, "junk entry has", "junk entries have");
            let summary = format!("{count} been set aside");
            let finding = self.report(Junk, Warning, summary);
            finding.effect = "they are never delivered, and are in nobody's way".into();
            finding.cure = format!("look at the sorted set {key:?}, then delete it");
        }
        if counts.dead > 0 {
            self.report(DeadLetters, Warning, counted(counts.dead, "dead letter", "dead letters"));
        }
        if let Some((other, count)) = self.store.braces.filled_other().await? {
            let count = counted(count, "value waits", "values wait");
            let summary =
                format!("{count} in the list {other:?}, whose name differs only in braces");
            self.report(OtherSpelling, Fault, summary);
        }
        if counts.controls.is_paused {
            let summary = format!("Rust consumers are paused, with {} ready", values(counts.ready));
            self.report(Paused, Warning, summary);
        }
        if let Some(rate) = counts.controls.limit {
            let summary =
                format!("workers are limited to {rate}, with {} ready", values(counts.ready));
            self.report(RateLimited, Warning, summary);
        }
        if counts.values() + counts.listed + counts.job_records + counts.schedules == 0 {
            self.report(Empty, Warning, "the queue is empty, or does not exist".into());
        }
        self.first_sample = sample.has_waiting_values().then_some(sample);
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
            let count = counted(junk, "pending entry is", "pending entries are");
            let summary = format!("{count} junk, in neither layout");
            self.report(Junk, Fault, summary);
        }
        if old > 0 {
            // Old entries hold nothing up while every Java client is old too. New entries or a lag
            // suggest that one is not.
            let severity = if new > 0 || counts.lag() > STALL_TIME { Fault } else { Warning };
            let count = counted(old, "entry is", "entries are");
            let summary =
                format!("{count} in the old layout of Redisson up to 3.21.0, {new} in the new one");
            self.report(OldLayout, severity, summary);
        }
        if bad_scores > 0 {
            let count = counted(bad_scores, "entry has", "entries have");
            let summary = format!("{count} a negative, fractional or huge score");
            self.report(BadScore, Fault, summary);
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
            self.report(MissingRecord, Fault, summary);
        }
        let stranded = (counts.job_records + missing).saturating_sub(counts.job_rows());
        if !counts.is_atomic {
            let summary = "stranded values were not looked for: this user may run no script";
            self.report(NotExamined, Unknown, summary.into());
        } else if stranded > 0 {
            let count = counted(stranded, "claimed value is", "claimed values are");
            let summary = format!("{count} stranded: neither in flight nor among the dead letters");
            self.report(Stranded, Fault, summary);
        }
        Ok(())
    }

    async fn examine_order_list(&mut self, counts: &Counts) -> Result<()> {
        let Some(stale) = self.store.order.count_stale().await? else {
            let summary = "the order list was not examined: this user may run no script";
            self.report(NotExamined, Unknown, summary.into());
            return Ok(());
        };
        if stale > 0 {
            let count = counted(stale, "of its entries is", "of its entries are");
            let summary = format!("the order list is out of step: {count} not pending");
            self.report(ListedButNotPending, Fault, summary);
        } else if counts.listed > counts.pending {
            let doubles = counts.listed - counts.pending;
            let count = counted(doubles, "entry", "entries");
            let summary = format!("the order list is out of step: it repeats {count}");
            self.report(ListedButNotPending, Fault, summary);
        }
        let missing = (counts.pending + stale).saturating_sub(counts.listed);
        if missing > 0 {
            let delivered = match self.count_overdue_and_unlisted().await? {
                0 => "none of them is due, so Java has not delivered them".to_owned(),
                count => format!(
                    "{} overdue, so Java may have delivered those already, and they would arrive again",
                    counted(count, "of them is", "of them are")
                ),
            };
            let count = counted(missing, "pending entry", "pending entries");
            let summary = format!("the order list is out of step: it lacks {count}; {delivered}");
            self.report(PendingButNotListed, Fault, summary);
        }
        if counts.listed >= LARGE_BACKLOG {
            self.examine_scatter(counts).await?;
        }
        Ok(())
    }

    async fn examine_scatter(&mut self, counts: &Counts) -> Result<()> {
        let is_sorted = counts.mode == OrderList::Sort;
        // In Sort mode, the sorter lets the list drift half this far before it re-sorts.
        let tolerated = if is_sorted { counts.listed / 4 } else { LARGE_BACKLOG / 10 };
        let distance = self.mean_displacement(counts.listed).await?;
        if distance < tolerated {
            return Ok(());
        }
        let summary = format!(
            "a scattered backlog: {} entries stand about {distance} places from deadline order",
            counts.listed
        );
        let finding = self.report(ScatteredBacklog, Warning, summary);
        if is_sorted {
            finding.summary += ", although the queue is in Sort mode";
            finding.cure =
                "run `redisson-queue transfer QUEUE`, which sorts; if a Rust process has had \
                 the queue open for a while, see its log"
                    .into();
        }
        Ok(())
    }

    /// Counts the first overdue entries that the order list lacks. A Java transfer that fails
    /// halfway has pushed such entries to the ready list and taken them out of the order list, but
    /// left them pending.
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

    /// How far an entry's place in the order list is from its rank by deadline, as the mean of a
    /// sample.
    async fn mean_displacement(&self, length: usize) -> Result<usize> {
        const PROBES: usize = 32;
        let mut total = 0;
        for position in (1..=PROBES).map(|probe| (length - 1) * probe / PROBES) {
            let rank = self.store.order.rank_at(position).await?;
            total += rank.map_or(0, |rank| rank.abs_diff(position));
        }
        Ok(total / PROBES)
    }

    /// Takes the second samples, where they are needed, and returns all findings.
    pub(super) async fn finish(mut self) -> Result<Vec<Finding>> {
        if let Some(before) = self.first_sample.take() {
            sleep_until(before.at + STALL_TIME).await;
            self.findings.extend(find_stalls(&before, &Sample::take(&self.store).await?));
        }
        let mut later = None;
        if self.room.needs_second_look() {
            sleep_until(self.examined + STALL_TIME).await;
            later = Some(RoomSample::take(&self.store).await?);
        }
        self.findings.extend(self.room.judge(later));
        for finding in &mut self.findings {
            finding.queue = Some(self.store.name().to_owned());
        }
        Ok(self.findings)
    }
}
