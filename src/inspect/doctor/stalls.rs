//! Finds values that nobody moves on, by comparing two samples of a queue.

use std::time::Duration;

use tokio::time::Instant;

use super::finding::Problem::{
    AbandonedTake, NotClaimed, NotTaken, NotTransferred, ScheduleNotRun, UnfinishedMove,
};
use super::finding::Severity::{Fault, Warning};
use super::finding::{Finding, counted, values};
use crate::store::{Counts, Heads, Label, Store};
use crate::{Result, clock};

/// How long a queue has to stand still to count as stalled.
pub(super) const STALL_TIME: Duration = Duration::from_secs(2);

/// A queue at one instant.
pub(super) struct Sample {
    pub counts: Counts,
    heads: Heads,
    /// Whether the first lease or retry wait has ended.
    has_due_job: bool,
    /// How many copies an unfinished move keeps.
    copies: usize,
    /// The state of that move, if it holds values or copies.
    outbox: Option<Label>,
    pub at: Instant,
}

impl Sample {
    pub(super) async fn take(store: &Store) -> Result<Self> {
        let counts = store.stats.count().await?;
        let heads = store.stats.heads().await?;
        let has_due_job = heads.first_due.as_ref().is_some_and(|(_, due)| *due < clock::now());
        let copies = store.outbox.count_copies().await?;
        let outbox =
            if counts.moving + copies > 0 { Some(store.outbox.label().await?) } else { None };
        Ok(Self { counts, heads, has_due_job, copies, outbox, at: Instant::now() })
    }

    /// Whether any value should soon move on, so that a second sample can show a stall.
    pub(super) fn has_waiting_values(&self) -> bool {
        let Counts { overdue, ready, held, .. } = &self.counts;
        let has_due_run = !self.counts.schedule_lag().is_zero() || self.counts.suspended > 0;
        overdue + ready + held.abandoned > 0
            || has_due_run
            || self.outbox.is_some()
            || self.awaits_a_claim()
    }

    /// Whether a worker should claim something other than a ready value.
    fn awaits_a_claim(&self) -> bool {
        self.has_due_job || self.heads.inbox.is_some()
    }
}

/// What has stood still from `before` to `after`.
pub(super) fn find_stalls(before: &Sample, after: &Sample) -> Vec<Finding> {
    let mut findings = Vec::new();
    let then = &before.counts;
    let now = &after.counts;
    let seconds = after.at.duration_since(before.at).as_secs();

    if then.overdue > 0 && now.overdue >= then.overdue && now.first_deadline == then.first_deadline
    {
        let summary = format!(
            "{} overdue, by up to {} s, and nobody transfers them",
            counted(now.overdue, "entry is", "entries are"),
            now.lag().as_secs()
        );
        findings.push(Finding::new(NotTransferred, Fault, summary));
    }
    if then.suspended > 0 && now.suspended >= then.suspended {
        let summary = format!(
            "a move has stopped with {} suspended",
            counted(now.suspended, "schedule", "schedules")
        );
        findings.push(Finding::new(ScheduleNotRun, Fault, summary));
    } else if !then.schedule_lag().is_zero() && now.first_run == then.first_run {
        let lag = now.schedule_lag().as_secs();
        let summary = format!("a schedule's run is overdue by {lag} s, and nobody offers it");
        findings.push(Finding::new(ScheduleNotRun, Fault, summary));
    }
    if let Some(label) = after.outbox.as_ref().filter(|_| after.outbox == before.outbox) {
        let target = &label.target.words;
        if now.moving > 0 {
            let summary =
                format!("a move to {target} has stopped with {} under way", values(now.moving));
            findings.push(Finding::new(UnfinishedMove, Fault, summary));
        } else {
            let count = counted(after.copies, "copy", "copies");
            let summary = format!("a move to {target} has not ended, and keeps {count}");
            let effect = "they take up memory; a move that follows deletes them by itself".into();
            findings.push(Finding { effect, ..Finding::new(UnfinishedMove, Warning, summary) });
        }
    }
    if then.held.abandoned > 0 && now.held.abandoned > 0 {
        let count = counted(now.held.abandoned, "value was", "values were");
        let summary = format!("{count} popped by a consumer that is gone");
        findings.push(Finding::new(AbandonedTake, Fault, summary));
    }
    // Consumers that a pause or a rate limit has held back have not stalled.
    let was_limited = now.controls.next_start.is_some_and(|next| next > then.now as f64);
    if then.controls.is_paused || now.controls.is_paused || was_limited {
        return findings;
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
        findings.push(Finding::new(NotClaimed, Fault, summary));
    }
    if then.ready > 0 && now.ready >= then.ready && after.heads.ready == before.heads.ready {
        // Workers that hold leases may just be busy.
        let severity = if now.in_flight() > 0 && !abandoned { Warning } else { Fault };
        let count = counted(now.ready, "value is", "values are");
        let summary = format!("{count} ready, and nobody took one in {seconds} s");
        findings.push(Finding::new(NotTaken, severity, summary));
    }
    findings
}
