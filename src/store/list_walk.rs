//! Reads a list from its head while consumers take from there.
//!
//! Each take moves all other elements one place forward, so a walk by position alone would skip some.
//! This one reads a little of its last page again, and goes on behind the last element that it knows.
//! Elements have no identity, so equal ones can mislead it, but only if the list has moved.

use std::collections::VecDeque;
use std::hash::{BuildHasher, RandomState};

use super::keyspace::Keyspace;
use super::pace::Pace;
use crate::Result;

/// How many elements are remembered. There are several, since the last may be removed by value.
const LANDMARKS: usize = 8;

pub(super) struct ListWalk {
    key: String,
    pace: Pace,
    /// Where the next element stood at the last step.
    position: usize,
    /// Hashes of the elements that were read last, the latest first.
    landmarks: VecDeque<u64>,
    hasher: RandomState,
    /// How many more elements may be given. Busy producers would otherwise keep a slow walk going for ever.
    allowance: Option<usize>,
}

impl ListWalk {
    pub(super) fn new(key: &str, most: usize) -> Self {
        Self {
            key: key.to_owned(),
            pace: Pace::new(most),
            position: 0,
            landmarks: VecDeque::new(),
            hasher: RandomState::new(),
            allowance: None,
        }
    }

    /// The next elements, and none at the end.
    pub(super) async fn step(&mut self, space: &Keyspace) -> Result<Vec<Vec<u8>>> {
        let allowance = match self.allowance {
            Some(0) => return Ok(Vec::new()),
            Some(allowance) => allowance,
            None => 2 * space.call::<usize>(space.query("LLEN", &self.key)).await?,
        };
        let mut from = self.position.saturating_sub(1);
        loop {
            let count = self.pace.count() + usize::from(self.position > 0);
            let request = space.query("LRANGE", &self.key).arg(from).arg(from + count - 1);
            let mut page: Vec<Vec<u8>> = space.call(request).await?;
            self.pace.record(page.iter().map(Vec::len));
            let is_full = page.len() == count;
            let known = match self.count_known(&page, from) {
                // All that was read has been taken.
                None if from == 0 => 0,
                None => {
                    from = from.saturating_sub(count - 1);
                    continue;
                }
                Some(known) => known,
            };
            self.position = from + page.len();
            let fresh = page.split_off(known);
            if fresh.is_empty() && is_full {
                // The page ends in a landmark, so the next one starts with it.
                from = self.position - 1;
                continue;
            }
            for element in &fresh[fresh.len().saturating_sub(LANDMARKS)..] {
                self.landmarks.push_front(self.hasher.hash_one(element));
            }
            self.landmarks.truncate(LANDMARKS);
            self.allowance = Some(allowance.saturating_sub(fresh.len()));
            return Ok(fresh);
        }
    }

    /// How many elements of the page that starts at `from` have been read. `None` if it has no landmark.
    fn count_known(&self, page: &[Vec<u8>], from: usize) -> Option<usize> {
        let is = |landmark: &u64, element| self.hasher.hash_one(element) == *landmark;
        let has_not_moved = from + 1 == self.position
            && page
                .first()
                .zip(self.landmarks.front())
                .is_some_and(|(first, last)| is(last, first));
        if has_not_moved {
            return Some(1);
        }
        let find = |landmark| page.iter().rposition(|element| is(landmark, element));
        self.landmarks.iter().find_map(find).map(|at| at + 1)
    }
}
