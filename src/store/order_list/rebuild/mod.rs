//! Brings the order list back in step with the pending set, on a live queue and in short steps.
//!
//! A *round* has three stages, each with a script: `check_listed` removes the elements that are not pending,
//! `add_missing` adds the pending entries that are not listed, and `remove_doubles` removes second copies.
//! `rebuild_lock` keeps two rebuilds apart.

use std::collections::HashSet;

use crate::connection::Pauses;
use crate::store::context::Context;
use crate::store::entry::Row;
use crate::store::read::reader::Reader;
use crate::{Error, ErrorKind, Result};

/// A rebuild gives up after this many rounds that bring the list no closer to the pending set.
const FRUITLESS_ROUNDS: usize = 16;

script! {
    CheckListed<'a> runs check_listed.lua
    shared [preflight, entry, read_batch, pending, remove_positions, rewrite]
    local ["rebuild_lock"]
    keys [pending, order, drop_mode, key_index, sort_mode, resort_changes, resort_state, rebuild_seen]
    args { before: i64, verb: &'a str, run: &'a str, promoted: u64 }
    returns struct Checked {
        /// The position that the next step reads up to. Zero at the end.
        next: i64,
        /// A short digest of each element that was not pending.
        stale: Vec<u64>,
        rewritten: usize,
        /// How many entries have ever been promoted, for the next step of a count.
        promoted: u64,
    }
}

script! {
    AddMissing<'a> runs add_missing.lua
    shared [preflight, read_batch, pending, binary_search]
    local ["rebuild_lock"]
    keys [pending, order, drop_mode, key_index, sort_mode, resort_changes, resort_state, rebuild_seen]
    args { score: String, member: Vec<u8>, run: &'a str }
    returns struct Added {
        count: usize,
        /// The entry before which the next step goes on. `None` at the end.
        cursor: Option<Row>,
    }
}

script! {
    RemoveDoubles<'a> runs remove_doubles.lua
    shared [preflight, read_batch, pending, remove_positions]
    local ["rebuild_lock"]
    keys [pending, order, drop_mode, key_index, sort_mode, resort_changes, resort_state, rebuild_seen]
    args { from: i64, stop: i64, run: &'a str }
    returns struct DoublesStep {
        /// The position to go on from. `None` at the end.
        next: Option<i64>,
        stop: i64,
        removed: usize,
        /// At the end, by how much the lengths of the list and the pending set differ.
        gap: usize,
    }
}

/// What a rebuild changed.
#[derive(Clone, Copy, Default)]
pub(crate) struct Rebuilt {
    /// Members that were not pending, or were listed twice.
    pub removed: usize,
    /// Pending entries that the list lacked.
    pub added: usize,
    /// Entries that were put in our layout.
    pub rewritten: usize,
}

pub(super) struct Rebuild<'a> {
    queue: &'a Context,
    /// For `check_listed.lua`: `repair`, or `rewrite` to also put the listed entries in our layout.
    verb: &'static str,
    /// The name under which it holds the lock.
    run: String,
    changes: Rebuilt,
}

impl<'a> Rebuild<'a> {
    pub(super) fn new(queue: &'a Context, verb: &'static str) -> Self {
        let run = uuid::Uuid::new_v4().to_string();
        Self { queue, verb, run, changes: Rebuilt::default() }
    }

    /// If another process is rebuilding the list, this waits its turn.
    ///
    /// An entry that gets a later deadline during a round can move to where `add_missing` has already
    /// been. So rounds follow each other until one ends with both lengths equal.
    pub(super) async fn run(mut self) -> Result<Rebuilt> {
        let mut pauses = Pauses::new();
        let mut smallest_gap = usize::MAX;
        let mut fruitless = 0;
        while fruitless < FRUITLESS_ROUNDS {
            match self.round().await? {
                None => pauses.wait().await,
                Some(0) => return Ok(self.changes),
                Some(gap) if gap < smallest_gap => {
                    smallest_gap = gap;
                    fruitless = 0;
                }
                Some(_) => fruitless += 1,
            }
        }
        Err(Error::new(
            ErrorKind::Server,
            "the order list falls out of step as fast as it is rebuilt, as when Java's transfer is \
             jammed: `redisson-queue doctor` names the cause",
        ))
    }

    /// By how much the lengths of the list and the pending set then differ. `None` if another run
    /// holds the lock.
    async fn round(&mut self) -> Result<Option<usize>> {
        let holds_lock = self.remove_stale().await? && self.add_missing().await?;
        if holds_lock { self.remove_doubles().await } else { Ok(None) }
    }

    /// False if another run holds the lock.
    async fn remove_stale(&mut self) -> Result<bool> {
        let mut before = -1;
        while before != 0 {
            let script = CheckListed { before, verb: self.verb, run: &self.run, promoted: 0 };
            let step = self.queue.call(script.request(&self.queue.keys).repeatable()).await?;
            let Some(Checked { next, stale, rewritten, .. }) = step else { return Ok(false) };
            before = next;
            self.changes.removed += stale.len();
            self.changes.rewritten += rewritten;
        }
        Ok(true)
    }

    /// False if another run holds the lock.
    async fn add_missing(&mut self) -> Result<bool> {
        let mut next = Some(Row { member: Vec::new(), score: String::new() });
        while let Some(Row { member, score }) = next {
            let script = AddMissing { score, member, run: &self.run };
            let step = self.queue.call(script.request(&self.queue.keys).repeatable()).await?;
            let Some(Added { count, cursor }) = step else { return Ok(false) };
            self.changes.added += count;
            next = cursor;
        }
        Ok(true)
    }

    /// Gives what [`round`](Self::round) does.
    async fn remove_doubles(&mut self) -> Result<Option<usize>> {
        let mut script = RemoveDoubles { from: 0, stop: -1, run: &self.run };
        loop {
            let step = self.queue.call(script.request(&self.queue.keys).repeatable()).await?;
            let Some(DoublesStep { next, stop, removed, gap }) = step else { return Ok(None) };
            self.changes.removed += removed;
            let Some(from) = next else { return Ok(Some(gap)) };
            script = RemoveDoubles { from, stop, run: &self.run };
        }
    }
}

/// Counts the elements that a rebuild's first stage would remove. `None` if the user may run no script.
pub(super) async fn count_stale(queue: &Context) -> Result<Option<usize>> {
    let (mut before, mut promoted, mut reader) = (-1, 0, Reader::default());
    // A step may read again what the last one has read.
    let mut distinct = HashSet::new();
    while before != 0 {
        let script = CheckListed { before, verb: "count", run: "", promoted }.request(&queue.keys);
        let step: Option<Checked> = reader.read(queue, script, || async { Ok(None) }).await?;
        let Some(step) = step else { return Ok(None) };
        (before, promoted) = (step.next, step.promoted);
        distinct.extend(step.stale);
    }
    Ok(Some(distinct.len()))
}
