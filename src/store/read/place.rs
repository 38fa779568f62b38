//! A place between two values of a list or a sorted set, which is found again after others have moved.

use std::cmp::Ordering;

use super::page::StoredValue;
use crate::store::pending::entry::{self, Row};

/// How many values in a row mark a place in a list, whose values have no identity.
const RUN: usize = 4;
const HASH_BYTES: usize = 4;
/// As long as a job's id.
const ID_BYTES: usize = 18;

/// Where a page starts or, for `Before` and `End`, where it ends.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Place {
    Position(usize),
    After(Neighbours),
    Before(Neighbours),
    End,
}

/// The values beside a place.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Neighbours {
    /// In a sorted set: a member's score, as Redis spells it, and its first bytes.
    Member { score: String, id: Vec<u8> },
    /// In a list: the position that the place had, and hashes of a few values on one side of it.
    Run { position: usize, hashes: Vec<u8> },
}

impl Place {
    /// The place after the last of `values`, the first of which has the position `first`.
    pub(crate) fn after(values: &[StoredValue], first: usize) -> Option<Self> {
        let run = &values[values.len().saturating_sub(RUN)..];
        Some(Self::After(Neighbours::new(values.last()?, run, first + values.len())))
    }

    pub(crate) fn before(values: &[StoredValue], first: usize) -> Option<Self> {
        let run = &values[..values.len().min(RUN)];
        Some(Self::Before(Neighbours::new(values.first()?, run, first)))
    }

    pub(super) fn starts_a_page(&self) -> bool {
        matches!(self, Self::Position(_) | Self::After(_))
    }

    pub(super) fn neighbours(&self) -> Option<&Neighbours> {
        match self {
            Self::After(neighbours) | Self::Before(neighbours) => Some(neighbours),
            _ => None,
        }
    }

    /// The same place, which has been found at this position.
    pub(super) fn found_at(mut self, found: usize) -> Self {
        if let Self::After(Neighbours::Run { position, .. })
        | Self::Before(Neighbours::Run { position, .. }) = &mut self
        {
            *position = found;
        }
        self
    }

    /// How many values a stretch needs beside the place to show it.
    pub(super) fn margin(&self) -> usize {
        match self.neighbours() {
            Some(Neighbours::Run { hashes, .. }) => hashes.len() / HASH_BYTES,
            _ => 1,
        }
    }

    /// Whether a member of a sorted set stands before this place.
    pub(super) fn has_passed(&self, row: &Row) -> bool {
        let Some(Neighbours::Member { score, id }) = self.neighbours() else { return false };
        let number = |score: &str| score.parse().unwrap_or(f64::INFINITY);
        let start = &row.member[..row.member.len().min(id.len())];
        match number(&row.score).total_cmp(&number(score)).then_with(|| start.cmp(id)) {
            Ordering::Equal => self.starts_a_page(),
            order => order.is_lt(),
        }
    }

    /// How many values of `stretch` stand before this place. `None` if the stretch does not show that.
    pub(super) fn find_in(&self, stretch: &Stretch) -> Option<usize> {
        let Stretch { from, values, is_last } = stretch;
        match (self, self.neighbours()) {
            (Self::Position(position), _) => Some(position.saturating_sub(*from).min(values.len())),
            (_, None) => is_last.then_some(values.len()).filter(|count| *count > 0 || *from == 0),
            (_, Some(Neighbours::Member { .. })) => {
                let has_passed =
                    |value: &StoredValue| value.row().is_some_and(|it| self.has_passed(it));
                let count = values.partition_point(has_passed);
                ((count > 0 || *from == 0) && (count < values.len() || *is_last)).then_some(count)
            }
            (_, Some(Neighbours::Run { position, hashes: run })) => {
                let all = hashes(values);
                let shows_run = |count: &usize| match all.split_at(count * HASH_BYTES) {
                    (_, after) if !self.starts_a_page() => after.starts_with(run),
                    // At the head, the start of the run may have been taken.
                    (before, _) => {
                        before.ends_with(run) || (*from == 0 && *count > 0 && run.ends_with(before))
                    }
                };
                // Takes move values toward the head, so of equal runs one on that side is likelier.
                let distance =
                    |count: &usize| (from + count > *position, (from + count).abs_diff(*position));
                (0..=values.len()).filter(shows_run).min_by_key(distance)
            }
        }
    }
}

/// Neighbouring values, as they stood at one instant.
pub(super) struct Stretch {
    pub from: usize,
    pub values: Vec<StoredValue>,
    pub is_last: bool,
}

impl Neighbours {
    fn new(nearest: &StoredValue, run: &[StoredValue], position: usize) -> Self {
        let Some(Row { member, score }) = nearest.row() else {
            return Self::Run { position, hashes: hashes(run) };
        };
        let entry = entry::unpack(member).filter(|_| matches!(nearest, StoredValue::Entry(_)));
        let id = entry.map_or(&member[..member.len().min(ID_BYTES)], |(id, _)| id);
        Self::Member { score: score.clone(), id: id.to_vec() }
    }

    /// Whether this could have been made by [`Neighbours::new`].
    pub(crate) fn is_sound(&self) -> bool {
        match self {
            Self::Member { score, id } => {
                id.len() <= ID_BYTES && score.parse::<f64>().is_ok_and(|score| !score.is_nan())
            }
            Self::Run { hashes, .. } => (1..=RUN).any(|count| hashes.len() == count * HASH_BYTES),
        }
    }
}

fn hashes(values: &[StoredValue]) -> Vec<u8> {
    let hash = |value: &StoredValue| sha1_smol::Sha1::from(value.bytes()).digest().bytes();
    values.iter().flat_map(|value| hash(value).into_iter().take(HASH_BYTES)).collect()
}
