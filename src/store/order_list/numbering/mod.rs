//! Follows the order list from the client, and gives its elements numbers that rise from head to tail.
//!
//! Java tells nobody of its offers, but it appends each to this list. So whoever has read the list once
//! finds all that is new behind the last element that it knows. Removals go unnoticed, but they keep the
//! order: an entry is gone if it is not between two elements with a lower and a higher number.
//!
//! | File | Job |
//! |---|---|
//! | `mod` | reads the list, and numbers what is new |
//! | `snapshot` | what one read shows of the numbered entries |
//! | `positions` | estimates an entry's position from its number |
//! | `finder` | uses all that to tell transfers and bulk cancels where their entries stand |
//!
//! In Sort mode, promotions put elements at the head out of turn. So the first few positions count as
//! *unordered*, and every read goes through all of them.

pub(in crate::store) mod finder;
mod positions;
pub(in crate::store) mod snapshot;

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use self::positions::Positions;
use self::snapshot::{Assurance, Run, Snapshot};
use crate::Result;
use crate::store::BATCH_VALUES;
use crate::store::context::Context;

/// A longer list is not numbered, which bounds the client's memory.
pub(crate) const LONGEST_NUMBERED: usize = 4_000_000;
/// A shorter list is not worth numbering. A numbering that exists goes on down to a quarter of this.
pub(crate) const SHORTEST_NUMBERED: usize = 256;
/// How many known elements a read of the tail starts with, while they are small: at least, and at most.
const OVERLAP: (usize, usize) = (4, 256);

script! {
    ReadOrder<'a> runs read_order.lua
    shared [read_batch, binary_search, locate, remove_positions]
    keys [pending, order, drop_mode, key_index, sort_mode, rebuild_seen, resort_state]
    args {
        shortest: usize, longest: usize, reader: &'a str, epoch: &'a str, stamp: u64, promoted: String,
        unordered: usize, tail_from: usize, overlap: usize, needs_proof: bool
    }
    last_args probes
    returns struct OrderRead {
        verdict: String,
        parts: Option<Parts>,
    }
    returns struct Parts {
        length: usize,
        /// The list is as long as the pending set, and is not being rebuilt.
        is_in_step: bool,
        /// `None` if no stamp was left.
        epoch: Option<String>,
        /// How many entries have ever been promoted. `None` unless the queue is in Sort mode.
        promoted: Option<u64>,
        unordered: usize,
        /// Ends with the first element that is not unordered.
        head: Window,
        tail: Window,
        starts_keyed: bool,
        probed: Vec<Window>,
    }
    returns struct Window {
        from: usize,
        members: Vec<Vec<u8>>,
    }
}

/// Asks for the elements around the place where an entry is expected.
#[derive(Clone, Copy)]
pub(crate) struct Probe {
    pub number: u32,
    /// How many elements to read on each side.
    pub margin: usize,
}

/// The outcome of one read.
pub(crate) enum Reading {
    /// The numbering has caught up with the list.
    Current(Snapshot),
    /// There is more to read.
    Behind,
    /// The numbering cannot go on. [`Numbering::restart`] forgets it, and begins a new one.
    Outdated,
    TooShort,
    TooLong,
    /// The queue is in Drop mode.
    Dropped,
}

pub(crate) struct Numbering {
    queue: Arc<Context>,
    /// The name of its stamp. Without one it proves nothing, and writes nothing to Redis.
    reader: String,
    stamp: u64,
    hasher: RandomState,
    known: Known,
}

/// All that a restart forgets.
#[derive(Default)]
struct Known {
    /// By the hash of a member, in two halves so that the table needs no padding.
    numbers: HashMap<[u32; 2], u32>,
    /// The numbers that the caller has forgotten.
    forgotten: HashSet<u32>,
    /// The number of the next new element.
    next: u32,
    positions: Positions,
    /// The list's length at the last read, and the greatest at any.
    length: usize,
    longest: usize,
    epoch: Option<String>,
    /// The count of promoted entries at the last read. `None` before the first.
    promoted: Option<u64>,
    unordered: usize,
    /// Where to go on if the last read has not reached the tail.
    read_up_to: Option<usize>,
    /// How much further back than expected the next read of the tail starts.
    retreat: usize,
    /// By how much removals have lately shifted the tail between two reads.
    shift: usize,
    /// A read ends early at large elements, and a wider overlap than this could then fill it.
    widest_overlap: usize,
    /// Set while large elements end the probes early, to the count that still fits.
    widest_probe: Option<usize>,
    /// How many elements have been read since it was last current.
    read_count: usize,
    /// Some read could not show that it skipped nothing.
    is_in_doubt: bool,
    /// The list has lacked entries, which a rebuild may add anywhere.
    was_out_of_step: bool,
}

impl Numbering {
    pub(super) fn with_stamp(queue: Arc<Context>) -> Self {
        Self { reader: uuid::Uuid::new_v4().simple().to_string(), ..Self::new(queue) }
    }

    fn new(queue: Arc<Context>) -> Self {
        Self {
            queue,
            reader: String::new(),
            stamp: 0,
            hasher: RandomState::new(),
            known: Known::default(),
        }
    }

    pub(crate) fn restart(&mut self) {
        self.known = Known::default();
    }

    /// Whether it has numbered so many entries that are gone that a new numbering would save much memory.
    pub(crate) fn is_worn(&self) -> bool {
        let Known { next, length, longest, .. } = self.known;
        next as usize > (longest + longest / 2).min(8 * length) + 10 * BATCH_VALUES
    }

    /// Tells it of a removal by this client, which makes its next estimates better.
    pub(crate) fn note_removed(&mut self, number: u32) {
        // The number may be from before a restart.
        if number < self.known.next {
            self.known.positions.note_removed(number);
        }
    }

    /// Has the entry count as new if it comes back, as a keyed one can. Call it before you forget an entry
    /// that is gone.
    pub(crate) fn forget(&mut self, number: u32) {
        self.known.forgotten.insert(number);
    }

    /// Reads one step. `on_new` gets each new element, with its number.
    pub(crate) async fn read(
        &mut self,
        probes: &[Probe],
        on_new: &mut (dyn FnMut(u32, &[u8]) + Send),
    ) -> Result<Reading> {
        let known = &self.known;
        let overlap = (OVERLAP.0 + 2 * known.shift).min(OVERLAP.1).min(known.widest_overlap).max(1);
        let expected_end = known.read_up_to.unwrap_or_else(|| known.positions.estimate(known.next));
        let script = ReadOrder {
            shortest: if known.next == 0 { SHORTEST_NUMBERED } else { SHORTEST_NUMBERED / 4 },
            longest: LONGEST_NUMBERED,
            reader: &self.reader,
            epoch: known.epoch.as_deref().unwrap_or_default(),
            stamp: self.stamp,
            promoted: known.promoted.map(|count| count.to_string()).unwrap_or_default(),
            unordered: known.unordered,
            tail_from: expected_end.saturating_sub(overlap + known.retreat),
            overlap,
            needs_proof: !known.is_in_doubt,
        };
        let windows = self.windows_for(probes);
        let request = script.request(&self.queue.keys).arg(&windows).repeatable();
        let OrderRead { verdict, parts } = self.queue.call(request).await?;
        self.stamp += u64::from(parts.is_some());
        if let Some((parts, (_, asked))) = parts.as_ref().zip(windows.first())
            && let Some(window) = parts.probed.first()
        {
            let count = window.members.len();
            let is_cut_short = count < *asked && window.from + count < parts.length;
            let wider = self
                .known
                .widest_probe
                .map(|count| 2 * count)
                .filter(|count| *count < BATCH_VALUES);
            self.known.widest_probe = if is_cut_short { Some(count) } else { wider };
        }
        Ok(match (parts, verdict.as_str()) {
            (Some(parts), _) => self.take_in(parts, overlap, on_new).unwrap_or(Reading::Outdated),
            (None, "changed") => Reading::Outdated,
            (None, "dropped") => Reading::Dropped,
            (None, "long") => Reading::TooLong,
            (None, _) => Reading::TooShort,
        })
    }

    fn number_of(&self, member: &[u8]) -> Option<u32> {
        self.known
            .numbers
            .get(&self.hash(member))
            .copied()
            .filter(|it| !self.known.forgotten.contains(it))
    }

    fn hash(&self, member: &[u8]) -> [u32; 2] {
        let hash = self.hasher.hash_one(member);
        [hash as u32, (hash >> 32) as u32]
    }

    /// The positions and counts to read for `probes`. Windows that touch are joined.
    fn windows_for(&self, probes: &[Probe]) -> Vec<(usize, usize)> {
        let widest = self.known.widest_probe.unwrap_or(BATCH_VALUES);
        let around = |probe: &Probe| {
            let count = (2 * probe.margin + 1).min(widest);
            let from = self.known.positions.estimate(probe.number).saturating_sub(count / 2);
            (from, from + count)
        };
        let mut spans: Vec<_> = probes.iter().take(BATCH_VALUES).map(around).collect();
        spans.sort_unstable();
        spans.dedup_by(|next, last| {
            let is_joined = next.0 <= last.1 && next.1 - last.0 <= widest;
            if is_joined {
                last.1 = last.1.max(next.1);
            }
            is_joined
        });
        spans.into_iter().map(|(from, end)| (from, end - from)).collect()
    }

    /// `None` if the list is not as the numbering says.
    fn take_in(
        &mut self,
        parts: Parts,
        overlap: usize,
        on_new: &mut dyn FnMut(u32, &[u8]),
    ) -> Option<Reading> {
        let Parts { length, head, tail, unordered, .. } = parts;
        let known = &mut self.known;
        known.read_count += head.members.len() + tail.members.len() + overlap;
        let never_catches_up = known.read_count > 4 * length + 100 * BATCH_VALUES;
        if never_catches_up || (known.was_out_of_step && parts.is_in_step && parts.epoch.is_some())
        {
            return None;
        }
        (known.length, known.longest) = (length, known.longest.max(length));
        known.was_out_of_step |= !parts.is_in_step;
        known.is_in_doubt |= parts.epoch.is_none();
        known.epoch = parts.epoch;
        known.promoted = Some(parts.promoted.unwrap_or(0));
        known.unordered = unordered;

        let follows_known = tail.members.first().is_some_and(|it| self.number_of(it).is_some());
        if tail.from > unordered && !follows_known {
            // Removals have moved the known elements further toward the head than was expected.
            self.known.retreat = 4 * (self.known.retreat + overlap);
            return Some(Reading::Behind);
        }
        self.known.is_in_doubt |= parts.starts_keyed;
        let tail = self.number_tail(tail, on_new);
        let has_reached_end = tail.end() >= length;
        self.known.read_up_to = (!has_reached_end).then(|| tail.end());
        self.known.retreat = 0;
        let count = tail.elements.len();
        self.known.widest_overlap =
            if has_reached_end { self.known.widest_overlap.max(count) } else { count / 2 };

        let is_head_whole = head.from == 0;
        let (out_of_turn, head) = self.number_head(head, on_new)?;
        if !is_head_whole && self.known.unordered >= unordered {
            return None;
        }
        if !has_reached_end || !is_head_whole {
            return Some(Reading::Behind);
        }

        let mut runs = vec![head, tail];
        for window in parts.probed {
            runs.push(self.known_run(window)?);
        }
        // More elements before an entry than were ever numbered: some have not come by the tail.
        let has_too_many =
            |run: &Run| run.first().is_some_and(|(number, at)| at > number as usize + unordered);
        if runs.iter().any(has_too_many) {
            return None;
        }
        let known = &mut self.known;
        let mut seen: Vec<_> =
            runs.iter().flat_map(|run| [run.first(), run.last()]).flatten().collect();
        seen.push((known.next, length));
        known.positions.observe(seen);
        known.read_count = 0;
        let assurance = Assurance {
            is_complete: !known.is_in_doubt && !known.was_out_of_step,
            is_in_step: parts.is_in_step,
            is_sorted: parts.promoted.is_some(),
        };
        Some(Reading::Current(Snapshot::new(out_of_turn, runs, known.unordered..length, assurance)))
    }

    /// Known elements in rising order keep their numbers. From the first other one on, all count as new.
    fn number_tail(&mut self, tail: Window, on_new: &mut dyn FnMut(u32, &[u8])) -> Run {
        let mut run = Run { from: tail.from, elements: Vec::with_capacity(tail.members.len()) };
        let first_new = self.known.next;
        for member in tail.members {
            let last = run.last().map(|(number, _)| number);
            let known =
                last.is_none_or(|last| last < first_new).then(|| self.number_of(&member)).flatten();
            let number = known.filter(|number| Some(*number) > last);
            run.elements.push((number.unwrap_or_else(|| self.add(&member, on_new)), member));
        }
        let new_count = (self.known.next - first_new) as usize;
        let expected =
            self.known.read_up_to.unwrap_or_else(|| self.known.positions.estimate(first_new));
        self.known.shift = expected.saturating_sub(run.end() - new_count);
        run
    }

    /// Splits the head into the elements that stand out of turn, and the rising run behind them. Only the
    /// former stay unordered. `None` if the head ends with an element that should be known, and is not.
    fn number_head(
        &mut self,
        head: Window,
        on_new: &mut dyn FnMut(u32, &[u8]),
    ) -> Option<(Run, Run)> {
        let Window { from, members } = head;
        let numbers: Vec<_> = members.iter().map(|member| self.number_of(member)).collect();
        if from + members.len() > self.known.unordered && numbers.last() == Some(&None) {
            return None;
        }
        let mut split = numbers.len();
        while split > 0
            && numbers[split - 1]
                .is_some_and(|it| numbers.get(split).is_none_or(|next| Some(it) < *next))
        {
            split -= 1;
        }
        let numbered = numbers.into_iter().zip(members);
        let mut elements: Vec<_> = numbered
            .map(|(number, member)| (number.unwrap_or_else(|| self.add(&member, on_new)), member))
            .collect();
        self.known.unordered = from + split;
        let rising = Run { from: from + split, elements: elements.split_off(split) };
        Some((Run { from, elements }, rising))
    }

    /// `None` unless all elements are known and in rising order.
    fn known_run(&self, window: Window) -> Option<Run> {
        let numbered = window.members.into_iter().map(|it| Some((self.number_of(&it)?, it)));
        let elements: Vec<_> = numbered.collect::<Option<_>>()?;
        elements.is_sorted_by(|a, b| a.0 < b.0).then_some(Run { from: window.from, elements })
    }

    fn add(&mut self, member: &[u8], on_new: &mut dyn FnMut(u32, &[u8])) -> u32 {
        let (number, hash) = (self.known.next, self.hash(member));
        self.known.next += 1;
        self.known.numbers.insert(hash, number);
        on_new(number, member);
        number
    }
}
