//! Reads a list from its head while consumers take from there.
//!
//! Each take moves all other elements one place forward, so a walk by position alone would skip some.
//! This one reads a little of its last page again, and goes on behind the run of elements that it read
//! last. Elements have no identity, so a long run of equal ones can mislead it, but then it skips no more
//! than were taken.

use std::hash::{BuildHasher, RandomState};

use super::keyspace::Keyspace;
use super::pace::Pace;
use crate::Result;

/// How many elements in a row mark the place, unless they are large.
const RUN: usize = 8;

pub(super) struct ListWalk {
    key: String,
    pace: Pace,
    /// Where the next element stood at the last step.
    position: usize,
    /// Hashes of the elements that were read last, in the list's order.
    recent: Vec<u64>,
    hasher: RandomState,
    /// How many more elements may be given. Busy producers would otherwise keep a slow walk going for ever.
    allowance: Option<usize>,
}

/// A part of the list at one instant.
struct Page {
    from: usize,
    elements: Vec<Vec<u8>>,
    hashes: Vec<u64>,
    is_last: bool,
}

impl ListWalk {
    pub(super) fn new(key: &str, most: usize) -> Self {
        Self {
            key: key.to_owned(),
            pace: Pace::new(most),
            position: 0,
            recent: Vec::new(),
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
        loop {
            let (mut page, known) = self.find_place(space).await?;
            self.pace.record(page.elements.iter().map(Vec::len));
            self.position = page.from + page.elements.len();
            if known == page.elements.len() && !page.is_last {
                continue;
            }
            self.recent.extend(&page.hashes[known..]);
            self.recent.drain(..self.recent.len().saturating_sub(RUN + 1));
            self.allowance = Some(allowance.saturating_sub(page.elements.len() - known));
            return Ok(page.elements.split_off(known));
        }
    }

    /// A page, and how many of its elements have been read before.
    async fn find_place(&self, space: &Keyspace) -> Result<(Page, usize)> {
        let count = self.pace.count();
        let run = self.recent.len().min(RUN).min(count);
        let marks = &self.recent[self.recent.len() - run..];
        let overlap = self.recent.len().min(run + 1);
        let mut from = self.position.saturating_sub(overlap);
        let mut further_on = None;
        loop {
            let page = self.read(space, from, count + overlap).await?;
            let here = (self.position - from).min(page.hashes.len());
            if let Some(known) = (1..=here).rev().find(|end| page.has_run(*end, marks)) {
                return Ok((page, known));
            }
            if let Some(found) = further_on {
                return Ok(found);
            }
            // Values that are put back move the others away from the head.
            let ahead =
                (here + 1..=page.hashes.len()).find(|end| run > 0 && page.has_run(*end, marks));
            let despite_removal =
                || (1..=here).rev().find(|end| self.has_run_with_gap(&page, *end));
            match (ahead, from) {
                (Some(known), 0) => return Ok((page, known)),
                // A place nearer the head is the safer guess, so one more page is searched for that.
                (Some(known), _) => further_on = Some((page, known)),
                // At the head with no trace, all that was read has been taken.
                (None, _) => {
                    if let Some(known) = despite_removal().or((from == 0).then_some(0)) {
                        return Ok((page, known));
                    }
                }
            }
            from = from.saturating_sub(count.div_ceil(2));
        }
    }

    /// Whether the elements read last stand before `end`, but for one that has been removed by value.
    fn has_run_with_gap(&self, page: &Page, end: usize) -> bool {
        let without = |gap| [&self.recent[..gap], &self.recent[gap + 1..]].concat();
        self.recent.len() > RUN && (1..=RUN).any(|gap| page.has_run(end, &without(gap)))
    }

    async fn read(&self, space: &Keyspace, from: usize, count: usize) -> Result<Page> {
        let request = space.query("LRANGE", &self.key).arg(from).arg(from + count - 1);
        let elements: Vec<Vec<u8>> = space.call(request).await?;
        let hashes = elements.iter().map(|element| self.hasher.hash_one(element)).collect();
        Ok(Page { from, is_last: elements.len() < count, elements, hashes })
    }
}

impl Page {
    /// Whether `run` stands before `end`. At the head, its start may have been taken.
    fn has_run(&self, end: usize, run: &[u64]) -> bool {
        let before = &self.hashes[..end];
        before.ends_with(run) || (self.from == 0 && run.ends_with(before))
    }
}
