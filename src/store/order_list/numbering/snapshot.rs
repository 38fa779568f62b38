//! What one read of the order list shows of the numbered entries.

use std::collections::HashMap;
use std::ops::{Range, RangeInclusive};

/// Elements that stand next to each other in the list, with their numbers.
pub(super) struct Run {
    /// The position of the first.
    pub from: usize,
    pub elements: Vec<(u32, Vec<u8>)>,
}

impl Run {
    /// The position behind the last element.
    pub(super) fn end(&self) -> usize {
        self.from + self.elements.len()
    }

    /// The number and the position of the first element.
    pub(super) fn first(&self) -> Option<(u32, usize)> {
        self.elements.first().map(|(number, _)| (*number, self.from))
    }

    pub(super) fn last(&self) -> Option<(u32, usize)> {
        self.elements.last().map(|(number, _)| (*number, self.end() - 1))
    }
}

/// What a snapshot says of one entry.
pub(crate) enum Sighting<'s> {
    Listed {
        position: usize,
        member: &'s [u8],
    },
    /// It is not in the list, under this number.
    Gone,
    /// The read has not covered its place.
    Unknown,
}

/// How far the numbers can stand in for the pending set.
#[derive(Clone, Copy)]
pub(crate) struct Assurance {
    /// Every pending entry is in the list, and has a number.
    pub is_complete: bool,
    /// The list and the pending set are equally long.
    pub is_in_step: bool,
    /// The queue is in Sort mode, so the numbers do not follow the order of the offers.
    pub is_sorted: bool,
}

pub(crate) struct Snapshot {
    pub assurance: Assurance,
    /// The position and the member of each number that was read.
    listed: HashMap<u32, (usize, Vec<u8>)>,
    /// The numbers whose place was read. They are in order, and do not overlap.
    covered: Vec<RangeInclusive<u32>>,
}

impl Snapshot {
    /// The numbers rise in each of `runs`, and over all the positions in `ordered`. `out_of_turn` has the
    /// elements before those.
    pub(super) fn new(
        out_of_turn: Run,
        runs: Vec<Run>,
        ordered: Range<usize>,
        assurance: Assurance,
    ) -> Self {
        let numbers_in = |run: &Run| {
            let first = if run.from <= ordered.start { 0 } else { run.first()?.0 };
            let last = if run.end() >= ordered.end { u32::MAX } else { run.last()?.0 };
            Some(first..=last)
        };
        let mut covered: Vec<_> = runs.iter().filter_map(numbers_in).collect();
        covered.sort_unstable_by_key(|numbers| *numbers.start());
        covered.dedup_by(|next, last| {
            let overlaps = next.start() <= last.end();
            if overlaps {
                *last = *last.start()..=*last.end().max(next.end());
            }
            overlaps
        });
        let listed = runs.into_iter().chain([out_of_turn]).flat_map(|run| {
            (run.from..)
                .zip(run.elements)
                .map(|(position, (number, member))| (number, (position, member)))
        });
        Self { assurance, listed: listed.collect(), covered }
    }

    pub(crate) fn look_for(&self, number: u32) -> Sighting<'_> {
        if let Some((position, member)) = self.listed.get(&number) {
            return Sighting::Listed { position: *position, member };
        }
        let at = self.covered.partition_point(|numbers| *numbers.end() < number);
        match self.covered.get(at) {
            Some(numbers) if numbers.contains(&number) => Sighting::Gone,
            _ => Sighting::Unknown,
        }
    }
}
