//! Counts a queue's values.

use std::sync::Arc;
use std::time::Duration;

use futures::future::try_join_all;

use crate::store::backup::packed_value::PACKED_PARTS;
use crate::store::jobs::controls;
use crate::store::jobs::controls::ControlState;
use crate::store::mode::OrderList;
use crate::store::pop::held::{Held, HeldCount};
use crate::store::requests::Requests;
use crate::store::script;
use crate::{Result, clock};

/// By the numbers that `stats.lua` gives them.
const MODES: [OrderList; 3] = [OrderList::Keep, OrderList::Drop, OrderList::Sort];

pub(crate) struct Stats(pub(in crate::store) Arc<Requests>);

/// The sizes of a queue's keys.
pub(crate) struct Counts {
    /// The time by which entries were judged overdue.
    pub now: i64,
    pub pending: usize,
    pub overdue: usize,
    pub ready: usize,
    pub inbox: usize,
    /// Leases and waiting retries.
    pub due: usize,
    /// Those of `due` that no worker holds: retries, and leases that have run out.
    pub retrying: usize,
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
    /// How many deadlines fall in each of the spans that were asked for.
    pub upcoming: Vec<usize>,
    /// Whether all was counted at one instant, so that two counts can be compared.
    pub is_atomic: bool,
}

impl Counts {
    /// In any state.
    pub(crate) fn values(&self) -> usize {
        self.pending
            + self.ready
            + self.in_flight()
            + self.dead
            + self.junk
            + self.moving
            + self.held.values
    }

    /// The rows of the due and dead sets.
    pub(crate) fn job_rows(&self) -> usize {
        self.due + self.dead
    }

    /// Held by workers, or waiting for a retry.
    pub(crate) fn in_flight(&self) -> usize {
        self.inbox + self.due
    }

    /// How long ago the first deadline was, or zero.
    pub(crate) fn lag(&self) -> Duration {
        let millis = self.first_deadline.and_then(|first| u64::try_from(self.now - first).ok());
        Duration::from_millis(millis.unwrap_or(0))
    }
}

/// What is next in line. If that stays the same for a while, the queue stands still.
pub(crate) struct Heads {
    /// A digest of the first ready value.
    pub ready: Option<sha1_smol::Digest>,
    /// A digest of the first value that has been moved to the inbox for a worker.
    pub inbox: Option<sha1_smol::Digest>,
    /// The end of the first lease or retry wait.
    pub first_due: Option<i64>,
}

/// As `stats.lua` returns them: the sizes, the first deadline, and a count for each span.
type Reply = ([usize; 14], Option<f64>, Vec<usize>, controls::Fields);

impl Stats {
    pub(crate) async fn count(&self) -> Result<Counts> {
        self.count_with_upcoming(0, 0).await
    }

    /// Also counts the deadlines in each of the next `spans` spans of `span` milliseconds.
    pub(crate) async fn count_with_upcoming(&self, span: i64, spans: usize) -> Result<Counts> {
        let now = clock::now();
        let bounds: Vec<_> =
            (0..=spans as i64).map(|step| now.saturating_add(step.saturating_mul(span))).collect();
        let keys = self.0.keys.types().map(|(key, _)| key);
        let by_script: Option<Reply> =
            self.0.read(&script::STATS_READER, &keys, |request| request.arg(&bounds)).await?;
        let is_atomic = by_script.is_some();
        let (sizes, first, upcoming, controls) = match by_script {
            Some(reply) => reply,
            None => self.count_by_commands(now, &bounds).await?,
        };
        let [pending, overdue, ready, inbox, due, dead, job_records, junk, listed, mode, ..] =
            sizes;
        let [.., lapsed, retries_ahead, moving, held_lists] = sizes;
        let held = match held_lists {
            0 => HeldCount::default(),
            _ => Held(Arc::clone(&self.0)).count().await?,
        };
        Ok(Counts {
            now,
            pending,
            overdue,
            ready,
            inbox,
            due,
            // Without scripts, the counts are from different instants.
            retrying: (lapsed + retries_ahead).min(due),
            controls: controls.into(),
            dead,
            job_records,
            junk,
            moving,
            held,
            listed,
            mode: MODES.get(mode).copied().unwrap_or_default(),
            first_deadline: first.map(|score| (score.ceil() as i64).min(clock::MAX_DEADLINE)),
            upcoming,
            is_atomic,
        })
    }

    pub(crate) async fn heads(&self) -> Result<Heads> {
        let keys = &self.0.keys;
        let ready = self.digest_of_head(&keys.ready).await?;
        let inbox = self.digest_of_head(&keys.inbox).await?;
        let request = self.0.query("ZRANGE", &keys.due).arg(0).arg(0).arg("WITHSCORES");
        let first_due: Vec<(Vec<u8>, f64)> = self.0.call(request).await?;
        Ok(Heads { ready, inbox, first_due: first_due.first().map(|(_, score)| *score as i64) })
    }

    async fn digest_of_head(&self, list: &str) -> Result<Option<sha1_smol::Digest>> {
        let head: Option<Vec<u8>> = self.0.call(self.0.query("LINDEX", list).arg(0)).await?;
        Ok(head.map(|value| sha1_smol::Sha1::from(value).digest()))
    }

    /// What `stats.lua` does, for a user who may run no script.
    async fn count_by_commands(&self, now: i64, bounds: &[i64]) -> Result<Reply> {
        let queue = &self.0;
        let keys = &queue.keys;
        let mode = queue.order_list_mode().await?;
        let requests = [
            queue.query("ZCARD", &keys.pending),
            queue.query("ZCOUNT", &keys.pending).arg(0).arg(now),
            queue.query("LLEN", &keys.ready),
            queue.query("LLEN", &keys.inbox),
            queue.query("ZCARD", &keys.due),
            queue.query("ZCARD", &keys.dead),
            queue.query("HLEN", &keys.jobs),
            queue.query("ZCARD", &keys.junk),
            queue.query("LLEN", &keys.order),
        ];
        let replies = try_join_all(requests.map(|request| queue.call::<usize>(request))).await?;
        let mut sizes = [MODES.iter().position(|it| *it == mode).unwrap_or(0); 14];
        for (size, reply) in sizes.iter_mut().zip(replies) {
            *size = reply;
        }

        let [.., lapsed, retries_ahead, moving, held_lists] = &mut sizes;
        *held_lists = queue.call(queue.query("ZCARD", &keys.takers)).await?;
        *moving = queue.call::<usize>(queue.query("LLEN", &keys.outbox)).await? / PACKED_PARTS;
        *lapsed = queue.call(queue.query("ZCOUNT", &keys.due).arg(0).arg(now)).await?;
        let ahead = queue.query("ZCOUNT", &keys.retries).arg(format!("({now}")).arg("+inf");
        *retries_ahead = queue.call(ahead).await?;

        let first = queue.query("ZRANGEBYSCORE", &keys.pending).arg(0).arg("+inf");
        let first: Vec<(Vec<u8>, f64)> =
            queue.call(first.arg("WITHSCORES").arg("LIMIT").arg(0).arg(1)).await?;
        let spans = bounds.iter().zip(bounds.iter().skip(1)).map(|(start, end)| {
            queue.call(queue.query("ZCOUNT", &keys.pending).arg(format!("({start}")).arg(end))
        });
        let first = first.first().map(|(_, score)| *score);
        Ok((sizes, first, try_join_all(spans).await?, controls::read_fields(queue).await?))
    }
}
