//! Counts a queue's values.

use std::sync::Arc;
use std::time::Duration;

use futures::future::try_join_all;

use super::reader::Reader;
use crate::store::backup::packed_value::PACKED_PARTS;
use crate::store::context::Context;
use crate::store::jobs::controls::{self, ControlState};
use crate::store::order_list::mode::OrderList;
use crate::store::pop::held::{Held, HeldCount};
use crate::{Result, clock};

/// What is due within so many milliseconds is due soon.
const SOON: i64 = 60_000;

pub(crate) struct Stats(pub(in crate::store) Arc<Context>);

/// The sizes of a queue's keys.
pub(crate) struct Counts {
    /// The time by which entries were judged overdue.
    pub now: i64,
    pub pending: usize,
    pub overdue: usize,
    pub due_soon: usize,
    pub ready: usize,
    /// Since when the first ready value has been waiting, and whether that is exact or only the latest possible time.
    pub head_since: Option<(i64, bool)>,
    pub workers: usize,
    /// The attempts that have been done, and those that have failed.
    pub totals: [u64; 2],
    pub inbox: usize,
    /// Leases, waiting retries and jobs that wait for their key.
    pub due: usize,
    /// Those of `due` that no worker holds: retries, and leases that have run out.
    pub retrying: usize,
    /// Those of `due` that have a key, and have not started yet.
    pub in_line: usize,
    pub controls: ControlState,
    /// Values in the outbox.
    pub moving: usize,
    /// Values that takes have popped and not handed over. They are counted a moment after the rest.
    pub held: HeldCount,
    pub dead: usize,
    /// One for each row of the due and dead sets, if all is well.
    pub job_records: usize,
    pub junk: usize,
    /// The length of the order list.
    pub listed: usize,
    pub mode: OrderList,
    pub first_deadline: Option<i64>,
    pub schedules: usize,
    /// Those of `schedules` that a move keeps from running.
    pub suspended: usize,
    /// Of the schedules, suspended ones too.
    pub first_run: Option<i64>,
    /// How many deadlines fall in each of the spans that were asked for.
    pub upcoming: Vec<usize>,
    /// Whether all was counted at one instant, so that two counts can be compared.
    pub is_atomic: bool,
}

impl Counts {
    /// In any state.
    pub(crate) fn values(&self) -> usize {
        let on_the_way = self.in_flight() + self.moving + self.held.values;
        self.pending + self.ready + on_the_way + self.dead + self.junk
    }

    /// The rows of the due and dead sets.
    pub(crate) fn job_rows(&self) -> usize {
        self.due + self.dead
    }

    /// Held by workers, or waiting for a retry or for their key.
    pub(crate) fn in_flight(&self) -> usize {
        self.inbox + self.due
    }

    /// How long ago the first deadline was, or zero.
    pub(crate) fn lag(&self) -> Duration {
        self.since(self.first_deadline)
    }

    /// How long the first run of a schedule has been due, or zero.
    pub(crate) fn schedule_lag(&self) -> Duration {
        self.since(self.first_run)
    }

    pub(crate) fn since(&self, time: Option<i64>) -> Duration {
        let millis = time.and_then(|time| u64::try_from(self.now - time).ok());
        Duration::from_millis(millis.unwrap_or(0))
    }
}

/// What is next in line. If that stays the same for a while, the queue stands still.
pub(crate) struct Heads {
    /// A digest of the first ready value.
    pub ready: Option<sha1_smol::Digest>,
    /// A digest of the first value that has been moved to the inbox for a worker.
    pub inbox: Option<sha1_smol::Digest>,
    /// The id of the job that is due first, and when. One that waits for its key is first only if the
    /// job before it is gone, and so counts as due.
    pub first_due: Option<(Vec<u8>, i64)>,
}

script! {
    CountValues runs stats.lua
    local ["../ready/notes/ready_notes", "../ready/notes/head_time"]
    keys [ready, order, pending, drop_mode, sort_mode, junk, inbox, jobs, due, dead, retries, controls, outbox, held_leases, schedule_times, ready_notes, workers, totals]
    args { soon: i64, now: i64 }
    last_args span_ends
    returns struct Sizes {
        pending: usize,
        overdue: usize,
        due_soon: usize,
        ready: usize,
        head_since: Option<i64>,
        is_head_exact: bool,
        workers: usize,
        totals: [i64; 2],
        inbox: usize,
        due: usize,
        dead: usize,
        job_records: usize,
        junk: usize,
        listed: usize,
        is_dropped: bool,
        is_sorted: bool,
        /// The rows of the due set whose time has come.
        due_now: usize,
        in_line: usize,
        retries_ahead: usize,
        outbox_parts: usize,
        held_lists: usize,
        first_score: Option<f64>,
        schedules: usize,
        suspended: usize,
        /// The schedules whose scores are nearest to zero, on both sides.
        first_runs: Vec<(Vec<u8>, f64)>,
        upcoming: Vec<usize>,
        controls: controls::Fields,
    }
}

impl Stats {
    pub(crate) async fn count(&self) -> Result<Counts> {
        self.count_with_upcoming(0, 0).await
    }

    /// Also counts the deadlines in each of the next `spans` spans of `span` milliseconds.
    pub(crate) async fn count_with_upcoming(&self, span: i64, spans: usize) -> Result<Counts> {
        let now = clock::now();
        let bounds: Vec<_> =
            (0..=spans as i64).map(|step| now.saturating_add(step.saturating_mul(span))).collect();
        let script = CountValues { now, soon: now + SOON }.request(&self.0.keys).arg(&bounds[1..]);
        let mut reader = Reader::default();
        let sizes = reader.read(&self.0, script, || self.count_by_commands(now, &bounds)).await?;
        let held = match sizes.held_lists {
            0 => HeldCount::default(),
            _ => Held(Arc::clone(&self.0)).count().await?,
        };
        // Without scripts, the counts are from different instants.
        let retrying = (sizes.due_now + sizes.retries_ahead).min(sizes.due);
        Ok(Counts {
            now,
            pending: sizes.pending,
            overdue: sizes.overdue,
            due_soon: sizes.due_soon,
            ready: sizes.ready,
            head_since: sizes.head_since.map(|time| (time, sizes.is_head_exact)),
            workers: sizes.workers,
            totals: sizes.totals.map(|total| total.try_into().unwrap_or(0)),
            inbox: sizes.inbox,
            due: sizes.due,
            retrying,
            in_line: sizes.in_line.min(sizes.due - retrying),
            controls: sizes.controls.into(),
            dead: sizes.dead,
            job_records: sizes.job_records,
            junk: sizes.junk,
            moving: sizes.outbox_parts / PACKED_PARTS,
            held,
            listed: sizes.listed,
            mode: OrderList::from_marks(sizes.is_dropped, sizes.is_sorted),
            first_deadline: sizes.first_score.map(|it| (it.ceil() as i64).min(clock::MAX_DEADLINE)),
            schedules: sizes.schedules,
            suspended: sizes.suspended,
            first_run: sizes
                .first_runs
                .iter()
                .map(|(_, it)| (it.abs().ceil() as i64).min(clock::MAX_DEADLINE))
                .min(),
            upcoming: sizes.upcoming,
            is_atomic: reader != Reader::Commands,
        })
    }

    pub(crate) async fn heads(&self) -> Result<Heads> {
        let keys = &self.0.keys;
        let ready = self.digest_of_head(&keys.ready).await?;
        let inbox = self.digest_of_head(&keys.inbox).await?;
        let request = self.0.query("ZRANGE", &keys.due).arg(0).arg(0).arg("WITHSCORES");
        let first_due: Vec<(Vec<u8>, f64)> = self.0.call(request).await?;
        let with_time =
            |(id, score): (_, f64)| (id, if score.is_finite() { score as i64 } else { 0 });
        Ok(Heads { ready, inbox, first_due: first_due.into_iter().next().map(with_time) })
    }

    async fn digest_of_head(&self, list: &str) -> Result<Option<sha1_smol::Digest>> {
        let head: Option<Vec<u8>> = self.0.call(self.0.query("LINDEX", list).arg(0)).await?;
        Ok(head.map(|value| sha1_smol::Sha1::from(value).digest()))
    }

    /// What `stats.lua` does, for a user who may run no script.
    async fn count_by_commands(&self, now: i64, bounds: &[i64]) -> Result<Sizes> {
        let queue = &self.0;
        let keys = &queue.keys;
        let mode = queue.order_list_mode().await?;
        let size = |command, key| queue.call::<usize>(queue.query(command, key));
        let within = |key, from: String, to: String| {
            queue.call::<usize>(queue.query("ZCOUNT", key).arg(from).arg(to))
        };
        // These are sent together, so that they are from nearly one instant.
        let (pending, overdue, ready, inbox, due, dead, job_records, junk, listed) = tokio::try_join!(
            size("ZCARD", &keys.pending),
            within(&keys.pending, "0".into(), now.to_string()),
            size("LLEN", &keys.ready),
            size("LLEN", &keys.inbox),
            size("ZCARD", &keys.due),
            size("ZCARD", &keys.dead),
            size("HLEN", &keys.jobs),
            size("ZCARD", &keys.junk),
            size("LLEN", &keys.order),
        )?;
        let first = queue.query("ZRANGEBYSCORE", &keys.pending).arg(0).arg("+inf");
        let first: Vec<(Vec<u8>, f64)> =
            queue.call(first.arg("WITHSCORES").arg("LIMIT").arg(0).arg(1)).await?;
        let suspended = within(&keys.schedule_times, "-inf".into(), "(0".into()).await?;
        let first_runs = queue
            .query("ZRANGE", &keys.schedule_times)
            .arg(suspended.saturating_sub(1))
            .arg(suspended);
        let spans = bounds.iter().zip(&bounds[1..]);
        let spans =
            spans.map(|(start, end)| within(&keys.pending, format!("({start}"), end.to_string()));
        let totals = queue.query("HMGET", &keys.totals).arg("done").arg("failed");
        let totals = queue.call::<[Option<i64>; 2]>(totals).await;
        Ok(Sizes {
            pending,
            overdue,
            due_soon: within(&keys.pending, format!("({now}"), (now + SOON).to_string()).await?,
            ready,
            head_since: None,
            is_head_exact: false,
            workers: within(&keys.workers, format!("({now}"), "+inf".into()).await?,
            totals: totals.unwrap_or_default().map(Option::unwrap_or_default),
            inbox,
            due,
            dead,
            job_records,
            junk,
            listed,
            is_dropped: mode == OrderList::Drop,
            is_sorted: mode == OrderList::Sort,
            due_now: within(&keys.due, "(0".into(), now.to_string()).await?,
            in_line: within(&keys.due, "0".into(), "0".into()).await?
                + within(&keys.due, "inf".into(), "inf".into()).await?,
            retries_ahead: within(&keys.retries, format!("({now}"), "+inf".into()).await?,
            outbox_parts: size("LLEN", &keys.outbox).await?,
            held_lists: size("ZCARD", &keys.held_leases).await?,
            first_score: first.first().map(|(_, score)| *score),
            schedules: size("ZCARD", &keys.schedule_times).await?,
            suspended,
            first_runs: queue.call(first_runs.arg("WITHSCORES")).await?,
            upcoming: try_join_all(spans).await?,
            controls: controls::read_fields(queue).await?,
        })
    }
}
