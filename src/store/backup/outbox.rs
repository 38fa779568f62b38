//! The source's side of a move: takes values out of a queue in numbered batches.
//!
//! The *outbox* holds the one batch that is under way. Its *label* names the move's series, its target
//! and how far it has come. The *copies* are the values that were packed before, in case the target
//! loses them.

use std::sync::Arc;

use super::batch::{Destination, Mark};
use super::packed_value::{BACKUP_BATCH_VALUES, PACKED_PARTS, PackedValue, Parts};
use crate::connection::Request;
use crate::host;
use crate::store::context::Context;
use crate::{Result, clock};

/// How long the label of a series that has ended is kept: for another mover that was in the same series,
/// and for the next move, which checks that the target still has it all.
const ENDED_LABEL_MILLIS: u64 = 24 * 3600 * 1000;

script! {
    FillOutbox<'a> runs fill_outbox.lua
    shared [history, preflight, read_batch, pending, binary_search, locate, room, entry]
    local ["../jobs/records/job_record", "../jobs/lines/line", "packed_value"]
    keys [ready, pending, order, drop_mode, key_index, sort_mode, resort_changes, junk, jobs, due, dead, retries, lines, inbox, outbox, outbox_label, copies, controls, history]
    last_keys counters
    args {
        host: &'a str,
        now: i64, most: usize, series: &'a str, batch: String, copies_from: String, passed_score: String,
        passed_id: Vec<u8>
    }
    returns struct Filled {
        /// The number of the batch's first value, and the batch's id.
        first: u64,
        batch: Option<String>,
        parts: Vec<Parts>,
        /// The score and id to pass to the next call.
        passed: (String, Vec<u8>),
        has_more: bool,
    }
}

script! {
    ClearOutbox<'a> runs clear_outbox.lua
    shared [preflight]
    keys [outbox, outbox_label, copies]
    args { series: &'a str, first: u64, batch: String }
}

script! {
    RelabelOutbox<'a> runs relabel_outbox.lua
    shared [preflight]
    keys [outbox, outbox_label, copies]
    args { series: &'a str, next: u64, lifetime: &'a str }
    last_args fields
}

script! {
    ReturnOutbox<'a> runs return_outbox.lua
    shared [history, preflight, pending, binary_search, locate, remove_positions, remove_from_order_list, room, retries, entry]
    local ["../jobs/records/job_record", "../ready/notes/ready_notes", "../jobs/lines/line", "packed_value", "store_values"]
    keys [ready, pending, order, drop_mode, key_index, sort_mode, resort_changes, resort_state, junk, jobs, due, dead, retries, lines, outbox, outbox_label, copies, controls, history, ready_notes]
    given_keys [mark]
    last_keys counters
    args { host: &'a str, now: i64, channel: &'a str }
}

script! {
    ReadCopies<'a> runs read_copies.lua
    shared [read_batch]
    keys [outbox_label, copies]
    args { series: &'a str, from: u64, most: usize }
    returns struct CopiesReply {
        first: u64,
        parts: Vec<Parts>,
    }
}

pub(crate) struct Outbox(pub(in crate::store) Arc<Context>);

/// The state of a queue's last move. The default stands for none.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Label {
    pub series: String,
    pub target: Destination,
    /// The number of the first value that has not been seen to arrive.
    pub first: u64,
    /// The number after the last value that was packed. If that is not `first`, the outbox has a batch.
    pub next: u64,
    /// Tells the batch from another with its numbers. `None` in a label of release 0.1.
    batch: Option<String>,
    /// False once the move has ended.
    pub is_open: bool,
    /// The words for the target of a move that has ended. `None` in a label of release 0.1.
    pub ended_at: Option<String>,
}

impl Label {
    pub(crate) fn has_batch(&self) -> bool {
        self.first < self.next
    }

    /// The target's mark once it has the batch.
    pub(crate) fn mark_after(&self) -> Mark {
        Mark { count: self.next, note: self.batch.clone().unwrap_or_default() }
    }

    /// Whether a target with this `mark` has all values before the batch, and no others but the batch.
    pub(crate) fn agrees_with(&self, mark: Option<&Mark>) -> bool {
        let count = mark.map_or(0, |mark| mark.count);
        // Release 0.1 left gaps in its numbers.
        let has_old_gap = self.batch.is_none() && count < self.first;
        count == self.first || has_old_gap || mark == Some(&self.mark_after())
    }
}

/// What one mover remembers between its batches.
pub(crate) struct Packing {
    /// The number of the oldest value that needs a copy. `None` if none does.
    copies_from: Option<u64>,
    /// The score and id of the last job that was passed over, because a worker held it.
    passed: Option<(String, Vec<u8>)>,
}

impl Packing {
    pub(crate) fn new(needs_copies: bool) -> Self {
        Self { copies_from: needs_copies.then_some(0), passed: None }
    }

    /// Has the next batch delete the copies of the values before `number`.
    pub(crate) fn keep_copies_from(&mut self, number: u64) {
        self.copies_from = self.copies_from.map(|_| number);
    }
}

/// What is in the outbox.
pub(crate) struct Packed {
    pub label: Label,
    pub values: Vec<PackedValue>,
    pub has_more: bool,
}

/// Copies of consecutive values.
pub(crate) struct Copies {
    pub first: u64,
    pub values: Vec<PackedValue>,
}

impl Outbox {
    pub(crate) async fn label(&self) -> Result<Label> {
        let keys = &self.0.keys;
        let parts: u64 = self.0.call(self.0.query("LLEN", &keys.outbox)).await?;
        let fields = ["series", "target", "words", "ended_at", "batch", "first", "next"];
        type Text = Option<String>;
        type Reply = (Text, Text, Text, Text, Text, Option<u64>, Option<u64>);
        let (series, identity, words, ended_at, batch, first, next): Reply =
            self.0.call(self.0.query("HMGET", &keys.outbox_label).arg(&fields)).await?;
        Ok(Label {
            series: series.unwrap_or_default(),
            target: Destination {
                identity: identity.unwrap_or_default(),
                words: words.unwrap_or_else(|| "another queue".into()),
            },
            first: first.unwrap_or(0),
            next: next.unwrap_or(parts / PACKED_PARTS as u64),
            is_open: batch.is_some() || parts > 0,
            ended_at,
            batch,
        })
    }

    /// Starts a series for `target`, unless the label has changed since it was `last`.
    pub(crate) async fn open_series(&self, last: &Label, target: &Destination) -> Result<()> {
        let series = uuid::Uuid::new_v4().simple().to_string();
        let request = self.request_to_relabel(last, "");
        let request = request.arg(("series", series, "first", 0, "next", 0, "batch", ""));
        let request = request.arg(("target", &target.identity, "words", &target.words));
        self.0.call::<bool>(request).await.map(drop)
    }

    /// Ends the series and deletes its copies. Says false if more has been packed since `label` was read.
    pub(crate) async fn end_series(&self, label: &Label, target: &Destination) -> Result<bool> {
        let request = self.request_to_relabel(label, &ENDED_LABEL_MILLIS.to_string());
        let fields = ("series", &label.series, "next", label.next, "ended_at", &target.words);
        self.0.call(request.arg(fields)).await
    }

    /// Fills the outbox, unless it holds a batch already, and gives what it holds. `None` if the label
    /// has to be read again.
    pub(crate) async fn pack(
        &self,
        label: &Label,
        packing: &mut Packing,
    ) -> Result<Option<Packed>> {
        let (passed_score, passed_id) =
            packing.passed.clone().unwrap_or(("-inf".into(), Vec::new()));
        let script = FillOutbox {
            host: host::name(),
            counters: self.0.found_counters().await?,
            now: clock::now(),
            most: BACKUP_BATCH_VALUES,
            series: &label.series,
            batch: uuid::Uuid::new_v4().simple().to_string(),
            copies_from: packing.copies_from.map(|it| it.to_string()).unwrap_or_default(),
            passed_score,
            passed_id,
        };
        let reply = self.0.call(script.request(&self.0.keys).repeatable()).await?;
        let Some(Filled { first, batch, parts, passed, has_more }) = reply else { return Ok(None) };
        packing.passed = has_more.then_some(passed);
        let next = first.saturating_add(parts.len() as u64);
        let label = Label { first, next, batch, ..label.clone() };
        Ok(Some(Packed { label, values: packed_values(parts)?, has_more }))
    }

    /// Empties the outbox, if it still holds the batch that has `arrived`.
    pub(crate) async fn clear(&self, arrived: &Label) -> Result<()> {
        let batch = arrived.mark_after().note;
        let script = ClearOutbox { series: &arrived.series, first: arrived.first, batch };
        self.0.call::<bool>(script.request(&self.0.keys).repeatable()).await.map(drop)
    }

    /// One batch of copies, from the number `from` on or else from the oldest. `None` if the series has ended.
    pub(crate) async fn copies(&self, label: &Label, from: u64) -> Result<Option<Copies>> {
        let script = ReadCopies { series: &label.series, from, most: BACKUP_BATCH_VALUES };
        let reply = self.0.call(script.request(&self.0.keys).repeatable()).await?;
        let Some(CopiesReply { first, parts }) = reply else { return Ok(None) };
        Ok(Some(Copies { first, values: packed_values(parts)? }))
    }

    pub(crate) async fn count_copies(&self) -> Result<usize> {
        Ok(self.0.call::<usize>(self.0.query("LLEN", &self.0.keys.copies)).await? / PACKED_PARTS)
    }

    /// Returns the batch to the queue, counts it, and forgets the move. Never repeated: a late copy
    /// could take the batch of a later move.
    pub(crate) async fn give_back(&self) -> Result<usize> {
        let keys = &self.0.keys;
        let mark = &keys.mark(&self.label().await?.series);
        let counters = self.0.found_counters().await?;
        let script = ReturnOutbox {
            host: host::name(),
            mark,
            counters,
            now: clock::now(),
            channel: &keys.channel,
        };
        self.0.call(script.request(keys)).await
    }

    fn request_to_relabel(&self, old: &Label, lifetime: &str) -> Request {
        let script = RelabelOutbox { series: &old.series, next: old.next, lifetime };
        script.request(&self.0.keys).repeatable()
    }
}

fn packed_values(parts: Vec<Parts>) -> Result<Vec<PackedValue>> {
    parts.into_iter().map(PackedValue::from_parts).collect()
}
