//! Moves a live queue to another Redis or name.
//!
//! The values of one move are numbered, in a *series* with a random id. The source keeps a *label*:
//! the series, its target, and the numbers of the batch in the outbox. The target keeps a *mark*:
//! how many values of the series it has stored. If the two disagree, one side has lost writes.

use std::fmt;
use std::time::Duration;

use tokio::time::Instant;

use super::schedules;
use super::settings::QueueSettings;
use crate::inspect::inspector::Inspector;
use crate::store::{
    BackupBatch, BatchOutcome, Destination, Label, LeaseScope, Mark, PackedValue, Packing, Sender,
    Store,
};
use crate::{Error, ErrorKind, Result};

/// The least time for which a move that follows keeps its copy of a value. Such a move may run for
/// days, so it cannot keep all copies until it ends.
const COPIES_KEPT_FOR: Duration = Duration::from_secs(60);

/// The result of a step that found the label or the mark changed, as by another mover. The next
/// step reads them again.
const NO_PROGRESS: MoveStep = MoveStep { moved: 0, conflicts: 0, is_drained: false };

/// A move of one queue that is under way, made by [`Inspector::move_to`].
///
/// Each step takes a batch of values out of the source and into its *outbox*, where no consumer
/// sees them, stores the batch in the target, and empties the outbox. Both sides count the values,
/// and the source keeps a copy of each until the move ends. So if a move is killed, or its target
/// restarts from a snapshot, another move to the same target loses nothing and doubles nothing.
#[must_use = "a move does nothing unless its steps are taken"]
pub struct Move {
    source: Store,
    /// The source's name, with its prefix.
    source_name: String,
    target: Store,
    destination: Destination,
    packing: Packing,
    min_replicas: Option<usize>,
    follows: bool,
    redirects: bool,
    /// The series in which this mover has last seen source and target agree.
    series: Option<String>,
    /// A time, and how many values of that series had arrived by then.
    checkpoint: Option<(Instant, u64)>,
}

/// What one step of a [`Move`] did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MoveStep {
    /// How many values have reached the target.
    pub moved: usize,
    /// How many of those were dropped there, because the target has a value from elsewhere under the
    /// same key. After a lost reply this can be too low.
    pub conflicts: usize,
    /// Whether the source was left with no value but those that living consumers hold.
    pub is_drained: bool,
}

impl Inspector {
    /// Starts to move all values of `queue` to `target_queue` of `target`, which may be on the same
    /// Redis or another. Producers and consumers can go on meanwhile: take steps until the source
    /// is drained or, to follow its producers, for ever.
    ///
    /// Values keep their bytes, deadlines, tickets, keys and attempts. A value that a worker holds
    /// stays until it fails or its lease ends. A keyed value replaces one that came from a queue
    /// of the same name under its key, but no other. A target with no values gets those of
    /// the source's settings that it lacks, except [`OrderList::Drop`](crate::OrderList::Drop). Schedules
    /// move too. Stop the source's workers first if they keep [order per key](crate::worker::Worker::order_by).
    ///
    /// # Errors
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if a name is not
    ///   [valid](Inspector#queue-names), or if source and target are the same queue.
    /// - The [errors that any call can give](crate::Error#errors-that-any-call-can-give), from either side.
    ///
    /// # Cancel safety
    /// This method moves no value. If the future is dropped, the target may have only some settings.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// let orders = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?;
    /// let ticket = orders.delayed().offer(&7, std::time::Duration::from_secs(60)).await?;
    ///
    /// let inspector = client.inspector();
    /// let mut mover = inspector.move_to("orders", &inspector, "unpaid").await?;
    /// while !mover.step().await?.is_drained {}
    ///
    /// let unpaid = client.blocking_queue("unpaid", redisson_queue::codec::LongCodec)?;
    /// assert!(unpaid.delayed().cancel(&ticket).await?);
    /// # Ok(()) });
    /// ```
    pub async fn move_to(&self, queue: &str, target: &Self, target_queue: &str) -> Result<Move> {
        let source = self.catalog.open(queue)?;
        let settings = QueueSettings::read(&source).await?;
        let target_store = target.catalog.open(target_queue)?;
        if let Some(fault) = target_store.wrong_types().await?.first() {
            return Err(Error::new(ErrorKind::WrongType, format_args!("in the target, {fault}")));
        }
        // Copy the settings only on the first move to this target. `as_destination` then gives the
        // target an identity, which shows that this has been done.
        if target_store.backup.identity().await?.is_none() {
            settings.give_to(&target.catalog, target_queue).await?;
        }
        let destination = target_store.backup.as_destination().await?;
        if source.backup.identity().await?.as_ref() == Some(&destination.identity)
            || source.backup.words().await? == destination.words
        {
            return Err(Error::invalid("the source and the target are the same queue"));
        }
        // Copies guard against a target that loses writes. On a single server they would double the
        // memory, and a restart would lose them together with those writes.
        let needs_copies = source.backup.address().await? != target_store.backup.address().await?;
        Ok(Move {
            source,
            source_name: self.catalog.full_name(queue)?,
            target: target_store,
            destination,
            packing: Packing::new(needs_copies),
            min_replicas: None,
            follows: false,
            redirects: false,
            series: None,
            checkpoint: None,
        })
    }

    /// Gives up an unfinished move. The values that have reached the target stay there. The batch
    /// in the outbox returns to `queue`, in one step that works on a full Redis too. Returns the
    /// size of that batch. If the target has the batch too, its values arrive twice. Stop the move
    /// before you call this.
    ///
    /// This deletes the source's copies. If the target is lost, use [`Move::redirect`] instead.
    ///
    /// # Errors
    /// The [usual errors](Inspector#usual-errors).
    ///
    /// # Cancel safety
    /// If the future is dropped, call this again, which adds no copy.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// assert_eq!(client.inspector().abandon_move("orders").await?, 0);
    /// # Ok(()) });
    /// ```
    pub async fn abandon_move(&self, queue: &str) -> Result<usize> {
        let store = self.catalog.open(queue)?;
        schedules::resume(&store).await?;
        store.outbox.give_back().await
    }
}

impl Move {
    /// Keeps each batch in the source until this many replicas of the target have it. Default: one
    /// if the target has a replica online, and otherwise none.
    pub fn min_replicas(mut self, replicas: usize) -> Self {
        self.min_replicas = Some(replicas);
        self
    }

    /// Sets whether to take over an unfinished move whose target is lost. This target then gets all
    /// that was sent there, so values that consumers got there arrive twice. Default: false.
    pub fn redirect(mut self, redirect: bool) -> Self {
        self.redirects = redirect;
        self
    }

    /// Sets whether the move goes on after the source is drained, so that it notices if the target
    /// loses values later. It then keeps each copy for a minute or two, and you end it with
    /// [`finish`](Self::finish). Default: false.
    pub fn follow(mut self, follow: bool) -> Self {
        self.follows = follow;
        self
    }

    /// Moves one batch, of up to 900 values. See [`Inspector::move_to`] for an example.
    ///
    /// # Errors
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if a move to another target is unfinished, or the
    ///   target has a different schedule under the name of one of the source's.
    /// - [`Server`](crate::ErrorKind::Server) if either Redis has lost writes of this move. The
    ///   error says what that means for the values. Also if a worker of the source holds a value that has a key.
    /// - [`NotReplicated`](crate::ErrorKind::NotReplicated) if too few replicas have the batch.
    /// - The [errors that any call can give](crate::Error#errors-that-any-call-can-give), from either side.
    ///
    /// A batch may then wait in the outbox, and another step goes on with it.
    ///
    /// # Cancel safety
    /// If the future is dropped, a batch may wait in the outbox, as after an error.
    pub async fn step(&mut self) -> Result<MoveStep> {
        self.source.held.release(LeaseScope::Expired).await?;
        let Some(label) = self.open_label().await? else { return Ok(NO_PROGRESS) };
        let mark = self.target.backup.mark(&label.series).await?;
        if !label.agrees_with(mark.as_ref()) {
            return self.reconcile(&label, mark).await;
        }
        if self.series.as_ref() != Some(&label.series) {
            (self.series, self.checkpoint) = (Some(label.series.clone()), None);
            self.packing.keep_copies_from(0);
        }

        schedules::hand_over(&self.source, &self.target, self.min_replicas).await?;
        let packed = self.source.outbox.pack(&label, &mut self.packing).await?;
        let Some(packed) = packed.filter(|it| it.label.agrees_with(mark.as_ref())) else {
            return Ok(NO_PROGRESS);
        };
        let mut step = MoveStep { is_drained: !packed.has_more, ..NO_PROGRESS };
        if packed.label.has_batch() {
            let left_in_outbox = |error: Error| {
                error.after("a batch waits in the source's outbox until the move is run again")
            };
            let to = packed.label.mark_after();
            let sent = self.send(&label.series, mark.as_ref(), &to, &packed.values).await;
            let Some(conflicts) = sent.map_err(left_in_outbox)? else { return Ok(NO_PROGRESS) };
            self.source.outbox.clear(&packed.label).await.map_err(left_in_outbox)?;
            (step.moved, step.conflicts) = (packed.values.len(), conflicts);
        }
        if step.is_drained && self.follows {
            self.expire_copies(packed.label.next);
        } else if step.is_drained {
            self.finish().await?;
        }
        Ok(step)
    }

    /// Ends a move that [follows](Self::follow): checks that the target has all that was sent, and
    /// deletes the source's copies. Any other move ends with the step that drains the source.
    ///
    /// # Errors
    /// - [`Server`](crate::ErrorKind::Server) if either Redis has lost writes of this move.
    /// - The [errors that any call can give](crate::Error#errors-that-any-call-can-give), from either side.
    ///
    /// # Cancel safety
    /// If the future is dropped, the copies may stay until another move of the queue ends.
    pub async fn finish(&mut self) -> Result<()> {
        let label = self.read_label().await?;
        if !label.is_open || label.has_batch() || self.series.as_ref() != Some(&label.series) {
            return Ok(());
        }
        let mark = self.target.backup.mark(&label.series).await?;
        if !label.agrees_with(mark.as_ref()) {
            return self.reconcile(&label, mark).await.map(drop);
        }
        if self.source.outbox.end_series(&label, &self.destination).await? {
            self.series = None;
            if self.end_mark(&label.series).await?.map_or(0, |mark| mark.count) < label.next {
                return Err(lost("the target has lost values of this move just as it ended"));
            }
        }
        Ok(())
    }

    /// Reads the source's label. Fails, the first time only, if the source has lost its record of
    /// the series that this mover was sending.
    async fn read_label(&mut self) -> Result<Label> {
        let label = self.source.outbox.label().await?;
        if let Some(series) = self.series.as_ref().filter(|series| **series != label.series) {
            let mark = self.end_mark(series).await?;
            self.series = None;
            if let Some(mark) = mark.filter(|mark| !mark.has_ended()) {
                return Err(source_has_lost(mark.count));
            }
        }
        Ok(label)
    }

    /// The label of the unfinished move to this target, or else that of a new move. `None` if
    /// another mover has changed the label meanwhile.
    async fn open_label(&mut self) -> Result<Option<Label>> {
        let label = self.read_label().await?;
        if label.is_open && (self.redirects || self.is_target_of(&label).await?) {
            return Ok(Some(label));
        } else if label.is_open && label.next > 0 {
            return Err(Error::invalid(format_args!(
                "a move to {} is unfinished: run that move again; or pass --redirect if that queue \
                 is lost, or --abandon to leave there what has arrived",
                label.target.words
            )));
        }
        // The last mover may have been killed after it ended its series in the source, and before
        // it ended the mark in the target.
        let mark =
            if label.series.is_empty() { None } else { self.end_mark(&label.series).await? };
        self.source.outbox.open_series(&label, &self.destination).await?;
        let had_this_target = |words: &String| mark.is_some() || *words == self.destination.words;
        let missing = label.next.saturating_sub(mark.as_ref().map_or(0, |mark| mark.count));
        if missing > 0 && label.ended_at.as_ref().is_some_and(had_this_target) {
            return Err(lost(format_args!(
                "the target has no record of {missing} values of the last move, which a restart may \
                 have lost, and the source has no copy; run the same move again for the others"
            )));
        }
        let label = self.source.outbox.label().await?;
        Ok(Some(label).filter(|label| label.is_open && label.target == self.destination))
    }

    /// Whether `label` is that of a move to this mover's target. A failover changes the target's
    /// address, an eviction deletes its identity, and a restart may lose both its identity and its
    /// mark. So a match of any one of the three is enough.
    async fn is_target_of(&self, label: &Label) -> Result<bool> {
        Ok(label.target.identity == self.destination.identity
            || label.target.words == self.destination.words
            || self.target.backup.mark(&label.series).await?.is_some())
    }

    /// Brings the source's label and the target's mark back in step, after one side has lost
    /// writes. If the target has lost values, this sends one batch of their copies. It fails first,
    /// once, so that the operator hears of a loss that this mover has seen happen, or that no copy
    /// makes up for.
    async fn reconcile(&mut self, label: &Label, mark: Option<Mark>) -> Result<MoveStep> {
        if self.source.outbox.label().await? != *label {
            return Ok(NO_PROGRESS);
        }
        let (series, from) = (&label.series, mark.as_ref());
        let at = |count| Mark { count, note: String::new() };
        let count = from.map_or(0, |mark| mark.count);
        if count > label.first {
            // The target is ahead, so the source has lost writes and will use these numbers again,
            // perhaps for other values. Set the target's mark back, so that it accepts them.
            let sent = self.send(series, from, &at(label.first), &[]).await?;
            return sent.map_or(Ok(NO_PROGRESS), |_| Err(source_has_lost(count - label.first)));
        }
        if self.series.take().is_some() {
            return Err(lost(format_args!(
                "the target has lost {} values of this move, as in a restart; run the same move \
                 again to fill the gap",
                label.first - count
            )));
        }
        let Some(copies) = self.source.outbox.copies(label, count).await? else {
            return Ok(NO_PROGRESS);
        };
        if copies.first > count {
            let error = lost(format_args!(
                "the target has lost {} values of this move, of which the source has no copy; run \
                 the same move again for the others",
                copies.first - count
            ));
            return self
                .send(series, from, &at(copies.first), &[])
                .await?
                .map_or(Ok(NO_PROGRESS), |_| Err(error));
        }
        let moved = copies.values.len();
        let sent = self.send(series, from, &at(count + moved as u64), &copies.values).await?;
        Ok(sent.map_or(NO_PROGRESS, |conflicts| MoveStep { moved, conflicts, is_drained: false }))
    }

    /// Ends the target's mark of `series`, so that it will expire. Returns the mark as it was
    /// before.
    async fn end_mark(&self, series: &str) -> Result<Option<Mark>> {
        let mark = self.target.backup.mark(series).await?;
        if let Some(open) = mark.as_ref().filter(|mark| !mark.has_ended()) {
            self.send(series, Some(open), &Mark::ended(open.count, series), &[]).await?;
        }
        Ok(mark)
    }

    /// Stores `values` in the target, and changes its mark from `from` to `to`. Returns the number
    /// of conflicts, or `None` if the mark was not `from`, so that nothing was stored.
    async fn send(
        &self,
        series: &str,
        from: Option<&Mark>,
        to: &Mark,
        values: &[PackedValue],
    ) -> Result<Option<usize>> {
        let sender = Sender::Move { source: &self.source_name, min_replicas: self.min_replicas };
        let batch = BackupBatch { series, sender, from, to, values };
        Ok(match self.target.backup.store_batch(batch).await? {
            BatchOutcome::Stored { conflicts, .. } => Some(conflicts),
            BatchOutcome::Refused(_) => None,
        })
    }

    /// Once the last checkpoint is old enough, has the next batch delete the copies of the values
    /// that had arrived by then, and sets a new checkpoint.
    fn expire_copies(&mut self, arrived: u64) {
        match self.checkpoint {
            Some((time, _)) if time.elapsed() < COPIES_KEPT_FOR => return,
            Some((_, arrived_by_then)) => self.packing.keep_copies_from(arrived_by_then),
            None => {}
        }
        self.checkpoint = Some((Instant::now(), arrived));
    }
}

fn lost(message: impl fmt::Display) -> Error {
    Error::new(ErrorKind::Server, message)
}

fn source_has_lost(values: u64) -> Error {
    lost(format_args!(
        "the source has lost its record of {values} values that the target has, as in a restart; if \
         you run the move again, those of them that are ready or delivered arrive twice"
    ))
}

impl fmt::Debug for Move {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Move")
            .field("source", &self.source.name())
            .field("target", &self.destination.words)
            .finish_non_exhaustive()
    }
}
