//! Diagnoses queues.

use std::collections::HashSet;
use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use futures::{StreamExt, TryStreamExt, stream};
use tokio::time::{Instant, sleep_until};

use super::Problem::{self, *};
use super::Severity::{self, Fault, Unknown, Warning};
use super::stats::Census;
use super::{Finding, Inspector, Layouts, Stats, list, records, server, stats};
use crate::layout::BATCH_VALUES;
use crate::queue::Core;
use crate::{OrderList, Result, clock};

/// How long a queue has to stand still to count as stalled.
const WATCH: Duration = Duration::from_secs(2);
const QUEUES_AT_ONCE: usize = 16;
/// What one call of Redisson's transfer takes, and so may have delivered without removing it.
const JAVA_BATCH: usize = 100;
/// From about here on, searching the order list holds Java to a few thousand transfers a second.
const LARGE_BACKLOG: usize = 50_000;

/// A queue at one instant.
struct Sample {
    census: Census,
    /// A digest of the first ready value.
    head: Option<sha1_smol::Digest>,
    /// A digest of the first value that has been moved to the inbox for a worker.
    inbox_head: Option<sha1_smol::Digest>,
    /// The end of the first lease or retry wait.
    first_due: Option<i64>,
    /// Whether that end has passed.
    lapsed: bool,
    at: Instant,
}

struct Patient {
    core: Arc<Core>,
    findings: Vec<Finding>,
    /// Set if something was waiting, so that a second look has to tell whether it moves.
    watched: Option<Sample>,
}

impl Inspector {
    /// Names what is wrong with these queues and with the servers. It changes nothing.
    ///
    /// It reads every pending entry, and takes 2 s longer if values are overdue or ready, to see
    /// whether they move. What the server or the user's rights keep it from seeing is a finding too,
    /// of [`Severity::Unknown`].
    pub async fn diagnose(&self, queues: &[impl AsRef<str>]) -> Result<Vec<Finding>> {
        self.context.connection.ensure_open()?;
        let cores: Vec<_> =
            queues.iter().map(|name| self.context.queue(name.as_ref())).collect::<Result<_>>()?;
        let patients: Vec<_> = stream::iter(cores)
            .map(Patient::examine)
            .buffered(QUEUES_AT_ONCE)
            .try_collect()
            .await?;
        let by_queue: Vec<_> = stream::iter(patients)
            .map(Patient::follow_up)
            .buffered(QUEUES_AT_ONCE)
            .try_collect()
            .await?;
        Ok([by_queue.concat(), server::diagnose(&self.context.connection).await].concat())
    }
}

impl Sample {
    async fn take(core: &Core) -> Result<Self> {
        let census = stats::census(core, 0, 0).await?;
        let keys = &core.keys;
        let head = digest_of_head(core, &keys.ready).await?;
        let inbox_head = digest_of_head(core, &keys.inbox).await?;
        let first_due =
            keys.command("ZRANGE", &keys.due).arg(0).arg(0).arg("WITHSCORES").repeatable();
        let first_due: Vec<(Vec<u8>, f64)> = core.call(first_due).await?;
        let first_due = first_due.first().map(|(_, score)| *score as i64);
        let lapsed = first_due.is_some_and(|due| due < clock::now());
        Ok(Self { census, head, inbox_head, first_due, lapsed, at: Instant::now() })
    }

    /// Whether a worker should claim something other than a ready value.
    fn awaits_a_claim(&self) -> bool {
        self.lapsed || self.inbox_head.is_some()
    }
}

async fn digest_of_head(core: &Core, list: &str) -> Result<Option<sha1_smol::Digest>> {
    let head: Option<Vec<u8>> =
        core.call(core.keys.command("LINDEX", list).arg(0).repeatable()).await?;
    Ok(head.map(|value| sha1_smol::Sha1::from(value).digest()))
}

impl Patient {
    fn say(&mut self, problem: Problem, severity: Severity, summary: String) -> &mut Finding {
        let (queue, at) = (Some(self.core.name.clone()), self.findings.len());
        self.findings.push(Finding { queue, ..Finding::new(problem, severity, summary) });
        &mut self.findings[at]
    }

    async fn examine(core: Arc<Core>) -> Result<Self> {
        let mut patient = Self { core, findings: Vec::new(), watched: None };
        let wrong_types = patient.core.wrong_types().await?;
        if wrong_types.is_empty() {
            patient.examine_keys().await?;
        }
        for fault in wrong_types {
            patient.say(WrongType, Fault, format!("wrong type: {fault}"));
        }
        Ok(patient)
    }

    async fn examine_keys(&mut self) -> Result<()> {
        let sample = Sample::take(&self.core).await?;
        let Census { stats, job_records, job_rows, .. } = &sample.census;
        if stats.pending > 0 {
            self.examine_entries(stats).await?;
        }
        if stats.order_list == OrderList::Keep && stats.pending + stats.listed > 0 {
            self.examine_order_list(stats).await?;
        }
        if job_records + job_rows > 0 {
            self.examine_jobs(&sample.census).await?;
        }
        if stats.junk > 0 {
            let key = self.core.keys.junk.clone();
            let finding =
                self.say(Junk, Warning, format!("{} junk entries have been set aside", stats.junk));
            finding.effect = "they are never delivered, and are in nobody's way".into();
            finding.cure = format!("look at the sorted set {key:?}, then delete it");
        }
        if stats.dead > 0 {
            self.say(DeadLetters, Warning, format!("{} dead letters", stats.dead));
        }
        let unclaimed = stats.pending + stats.listed + stats.ready + stats.junk;
        if unclaimed + stats.in_flight + stats.dead + job_records == 0 {
            self.say(Empty, Warning, "the queue is empty, or does not exist".into());
        }
        let waiting = stats.overdue + stats.ready > 0 || sample.awaits_a_claim();
        self.watched = waiting.then_some(sample);
        Ok(())
    }

    async fn examine_entries(&mut self, stats: &Stats) -> Result<()> {
        let (mut layouts, mut bad_scores) = (Layouts::default(), 0);
        let mut steps = pin!(self.core.scan_all());
        while let Some(rows) = steps.try_next().await? {
            for row in rows {
                layouts.count(&row.member);
                bad_scores += usize::from(!row.has_sound_score());
            }
        }
        let Layouts { old, new, junk, .. } = layouts;
        if junk > 0 {
            self.say(Junk, Fault, format!("{junk} pending entries are junk, in neither layout"));
        }
        if old > 0 {
            // Where all of Java is as old as the entries, they jam nothing.
            let severity = if new > 0 || stats.lag > WATCH { Fault } else { Warning };
            let summary = format!(
                "{old} entries are in the old layout of Redisson up to 3.21.0, {new} in the new one"
            );
            self.say(OldLayout, severity, summary);
        }
        if bad_scores > 0 {
            self.say(
                BadScore,
                Fault,
                format!("{bad_scores} entries have a negative, fractional or huge score"),
            );
        }
        Ok(())
    }

    async fn examine_jobs(&mut self, census: &Census) -> Result<()> {
        let missing = records::rows_without_record(&self.core).await?.len();
        if missing > 0 {
            let summary =
                format!("{missing} leases, retries or dead letters have lost their value");
            self.say(MissingRecord, Fault, summary);
        }
        let stranded = (census.job_records + missing).saturating_sub(census.job_rows);
        if !census.is_atomic {
            let summary = "stranded values were not looked for: this user may run no script";
            self.say(NotExamined, Unknown, summary.into());
        } else if stranded > 0 {
            let summary = format!(
                "{stranded} claimed values are stranded: they are neither in flight nor dead letters"
            );
            self.say(Stranded, Fault, summary);
        }
        Ok(())
    }

    async fn examine_order_list(&mut self, stats: &Stats) -> Result<()> {
        let Some(ghosts) = self.core.count_ghosts().await? else {
            let summary = "the order list was not examined: this user may run no script";
            self.say(NotExamined, Unknown, summary.into());
            return Ok(());
        };
        if ghosts > 0 {
            let summary =
                format!("the order list is out of step: {ghosts} of its entries are not pending");
            self.say(ListedButNotPending, Fault, summary);
        } else if stats.listed > stats.pending {
            let doubles = stats.listed - stats.pending;
            let summary = format!("the order list is out of step: it repeats {doubles} entries");
            self.say(ListedButNotPending, Fault, summary);
        }
        let unlisted = (stats.pending + ghosts).saturating_sub(stats.listed);
        if unlisted > 0 {
            let delivered = match self.count_overdue_and_unlisted().await? {
                0 => "none of them is due, so Java has not delivered them".to_owned(),
                count => format!(
                    "{count} of them are overdue, so Java may have delivered those already, and they would arrive again"
                ),
            };
            let summary = format!(
                "the order list is out of step: it lacks {unlisted} pending entries; {delivered}"
            );
            self.say(PendingButNotListed, Fault, summary);
        }
        if stats.listed >= LARGE_BACKLOG {
            let distance = self.mean_displacement(stats.listed).await?;
            if distance >= LARGE_BACKLOG / 10 {
                let summary = format!(
                    "a scattered backlog: {} entries stand about {distance} places from deadline order",
                    stats.listed
                );
                self.say(ScatteredBacklog, Warning, summary);
            }
        }
        Ok(())
    }

    /// A Java transfer that fails halfway has pushed and unlisted entries, but left them pending.
    async fn count_overdue_and_unlisted(&self) -> Result<usize> {
        let now = SystemTime::now();
        let first = pin!(self.core.scan("0".into(), None)).try_next().await?.unwrap_or_default();
        let overdue =
            first.into_iter().take(JAVA_BATCH).filter(|row| clock::time(row.deadline()) <= now);
        let mut suspects: HashSet<_> = overdue.map(|row| row.member).collect();
        let mut pages = pin!(list::pages(&self.core, &self.core.keys.order, BATCH_VALUES));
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
        let (core, keys, mut total) = (&self.core, &self.core.keys, 0);
        for position in (1..=PROBES).map(|probe| (length - 1) * probe / PROBES) {
            let member: Option<Vec<u8>> =
                core.call(keys.command("LINDEX", &keys.order).arg(position).repeatable()).await?;
            let rank =
                keys.command("ZRANK", &keys.pending).arg(member.unwrap_or_default()).repeatable();
            total +=
                core.call::<Option<usize>>(rank).await?.map_or(0, |rank| rank.abs_diff(position));
        }
        Ok(total / PROBES)
    }

    async fn follow_up(mut self) -> Result<Vec<Finding>> {
        let Some(before) = self.watched.take() else { return Ok(self.findings) };
        sleep_until(before.at + WATCH).await;
        let after = Sample::take(&self.core).await?;
        let (then, now) = (&before.census.stats, &after.census.stats);
        let seconds = after.at.duration_since(before.at).as_secs();

        if then.overdue > 0
            && now.overdue >= then.overdue
            && now.next_deadline == then.next_deadline
        {
            let summary = format!(
                "{} entries are overdue, by up to {} s, and nobody transfers them",
                now.overdue,
                now.lag.as_secs()
            );
            self.say(NotTransferred, Fault, summary);
        }
        let abandoned = before.awaits_a_claim()
            && (after.first_due, after.inbox_head) == (before.first_due, before.inbox_head)
            && now.in_flight == then.in_flight;
        if abandoned {
            let summary = format!(
                "of {} values in flight, some are due and no worker claimed one in {seconds} s",
                now.in_flight
            );
            self.say(NotClaimed, Fault, summary);
        }
        if then.ready > 0 && now.ready >= then.ready && after.head == before.head {
            // Workers that hold leases may just be busy.
            let severity = if now.in_flight > 0 && !abandoned { Warning } else { Fault };
            self.say(
                NotTaken,
                severity,
                format!("{} values are ready, and nobody took one in {seconds} s", now.ready),
            );
        }
        Ok(self.findings)
    }
}
