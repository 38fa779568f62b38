//! The source's side of a move: takes values out of a queue in numbered batches.
//!
//! The *outbox* holds the one batch that is under way. Its *label* names the move's series, its target
//! and how far it has come. The *copies* are the parcels that were packed before, in case the target
//! loses them.

use std::sync::Arc;

use tokio::time::Instant;

use super::batch::{Destination, Mark};
use super::packed_value::{BACKUP_BATCH_VALUES, PACKED_PARTS, PackedValue, Parts};
use crate::connection::{Request, Script};
use crate::store::requests::Requests;
use crate::store::script;
use crate::{Result, clock};

/// How long the label of a series that has ended is kept: for another mover that was in the same series,
/// and for the next move, which checks that the target still has it all.
const ENDED_LABEL_MILLIS: u64 = 24 * 3600 * 1000;

pub(crate) struct Outbox(pub(in crate::store) Arc<Requests>);

/// The state of a queue's last move. The default stands for none.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Label {
    pub series: String,
    pub target: Destination,
    /// The number of the first parcel that has not been seen to arrive.
    pub first: u64,
    /// The number after the last parcel that was packed. If that is not `first`, the outbox has a batch.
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

    /// Whether a target with this `mark` has all parcels before the batch, and no others but the batch.
    pub(crate) fn agrees_with(&self, mark: Option<&Mark>) -> bool {
        let count = mark.map_or(0, |mark| mark.count);
        // Release 0.1 left gaps in its numbers.
        let has_old_gap = self.batch.is_none() && count < self.first;
        count == self.first || has_old_gap || mark == Some(&self.mark_after())
    }
}

/// What one mover remembers between its batches.
pub(crate) struct Packing {
    /// The number of the oldest parcel that needs a copy. `None` if none does.
    copies_from: Option<u64>,
    /// The score and id of the last job that was passed over, because a worker held it.
    passed: Option<(String, Vec<u8>)>,
}

impl Packing {
    pub(crate) fn new(needs_copies: bool) -> Self {
        Self { copies_from: needs_copies.then_some(0), passed: None }
    }

    /// Has the next batch delete the copies of the parcels before `number`.
    pub(crate) fn keep_copies_from(&mut self, number: u64) {
        self.copies_from = self.copies_from.map(|_| number);
    }
}

/// What is in the outbox.
pub(crate) struct Packed {
    pub label: Label,
    pub parcels: Vec<PackedValue>,
    pub has_more: bool,
}

/// Copies of consecutive parcels.
pub(crate) struct Copies {
    pub first: u64,
    pub parcels: Vec<PackedValue>,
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
        let request = self.script(&script::RELABEL_OUTBOX).arg(&last.series).arg(last.next).arg("");
        let request = request.arg(("series", series, "first", 0, "next", 0, "batch", ""));
        let request = request.arg(("target", &target.identity, "words", &target.words));
        self.0.call::<bool>(request).await.map(drop)
    }

    /// Ends the series and deletes its copies. Says false if more has been packed since `label` was read.
    pub(crate) async fn end_series(&self, label: &Label, target: &Destination) -> Result<bool> {
        let request = self.script(&script::RELABEL_OUTBOX).arg(&label.series).arg(label.next);
        let fields = ("series", &label.series, "next", label.next, "ended_at", &target.words);
        self.0.call(request.arg(ENDED_LABEL_MILLIS).arg(fields)).await
    }

    /// Fills the outbox, unless it holds a batch already, and gives what it holds. `None` if the label
    /// has to be read again.
    pub(crate) async fn pack(
        &self,
        label: &Label,
        packing: &mut Packing,
    ) -> Result<Option<Packed>> {
        let keys = &self.0.keys;
        let names =
            keys.for_parcel_script(&[&keys.inbox, &keys.outbox, &keys.outbox_label, &keys.copies]);
        self.0.find_rooms(Instant::now()).await?;
        let request = self.0.room_script(&script::PACK_PARCELS, &names, &[]).repeatable();
        let request = request.arg(clock::now()).arg(BACKUP_BATCH_VALUES).arg(&label.series);
        let request = request.arg(uuid::Uuid::new_v4().simple().to_string());
        let request = request.arg(packing.copies_from.map(|it| it.to_string()).unwrap_or_default());
        let request = request.arg(packing.passed.clone().unwrap_or(("-inf".into(), Vec::new())));
        type Reply = (u64, Option<String>, Vec<Parts>, (String, Vec<u8>), bool);
        let reply: Option<Reply> = self.0.call(request).await?;
        let Some((first, batch, parts, passed, has_more)) = reply else { return Ok(None) };
        packing.passed = has_more.then_some(passed);
        let next = first.saturating_add(parts.len() as u64);
        let label = Label { first, next, batch, ..label.clone() };
        Ok(Some(Packed { label, parcels: parcels(parts)?, has_more }))
    }

    /// Empties the outbox, if it still holds the batch that has `arrived`.
    pub(crate) async fn clear(&self, arrived: &Label) -> Result<()> {
        let request = self.script(&script::CLEAR_OUTBOX).arg(&arrived.series).arg(arrived.first);
        self.0.call::<bool>(request.arg(arrived.mark_after().note)).await.map(drop)
    }

    /// One batch of copies, from the number `from` on or else from the oldest. `None` if the series has ended.
    pub(crate) async fn copies(&self, label: &Label, from: u64) -> Result<Option<Copies>> {
        let request = self.script(&script::READ_COPIES).arg(&label.series);
        let reply: Option<(u64, Vec<Parts>)> =
            self.0.call(request.arg(from).arg(BACKUP_BATCH_VALUES)).await?;
        reply.map(|(first, parts)| Ok(Copies { first, parcels: parcels(parts)? })).transpose()
    }

    pub(crate) async fn count_copies(&self) -> Result<usize> {
        Ok(self.0.call::<usize>(self.0.query("LLEN", &self.0.keys.copies)).await? / PACKED_PARTS)
    }

    /// Returns the batch to the queue, counts it, and forgets the move. Never repeated: a late copy
    /// could take the batch of a later move.
    pub(crate) async fn give_back(&self) -> Result<usize> {
        let keys = &self.0.keys;
        let mark = keys.mark(&self.label().await?.series);
        let names =
            keys.for_parcel_script(&[&keys.outbox, &keys.outbox_label, &keys.copies, &mark]);
        self.0.find_rooms(Instant::now()).await?;
        let request = self.0.room_script(&script::RETURN_PARCELS, &names, &[]);
        self.0.call(request.arg(clock::now()).arg(&keys.channel)).await
    }

    fn script(&self, script: &'static Script) -> Request {
        let keys = &self.0.keys;
        self.0.script(script, &[&keys.outbox, &keys.outbox_label, &keys.copies]).repeatable()
    }
}

fn parcels(parts: Vec<Parts>) -> Result<Vec<PackedValue>> {
    parts.into_iter().map(PackedValue::from_parts).collect()
}
