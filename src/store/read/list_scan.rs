//! Reads a list from its head while consumers take from there.
//!
//! Each take moves all other elements one place forward, so a walk by position alone would skip some.
//! This one reads a little of its last page again, and goes on behind the run of elements that it read
//! last. Elements have no identity, so a long run of equal ones can mislead it, but then it skips no more
//! than were taken.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use futures::{Stream, stream};

use super::reader::Reader;
use super::step_size::StepSize;
use crate::store::context::Context;
use crate::{Error, ErrorKind, Result};

/// How many elements in a row mark the place, unless they are large.
const RUN: usize = 8;
/// How many elements are remembered, in case that some of the last are removed by value.
const REMEMBERED: usize = 256;
/// What a walk may give beyond twice the list's length at its start.
const SPARE_ALLOWANCE: usize = 10_000;

script! {
    ReadList<'a> runs read_list.lua
    shared [read_batch]
    keys []
    given_keys [list]
    args { from: usize, fewest: usize, most: usize }
    returns pub(in crate::store) struct ListPart {
        pub elements: Vec<Vec<u8>>,
        pub has_more: bool,
    }
}

/// The list at `key` from its head, in steps of at most `most` elements.
pub(in crate::store) fn pages(
    queue: &Arc<Context>,
    key: &str,
    most: usize,
) -> impl Stream<Item = Result<Vec<Vec<u8>>>> + Send + use<> {
    let start = (Arc::clone(queue), ListScan::new(key, most));
    stream::try_unfold(start, async |(queue, mut walk)| {
        let page = walk.step(&queue).await?;
        Ok((!page.is_empty()).then_some((page, (queue, walk))))
    })
}

struct ListScan {
    key: String,
    most: usize,
    step_size: StepSize,
    reader: Reader,
    /// A step has reached the tail. Another would only follow the producers.
    is_over: bool,
    /// Where the next element stood at the last step.
    position: usize,
    /// Hashes of the end of the last page.
    marks: Vec<u64>,
    /// Hashes of the elements that were given last.
    given: Vec<u64>,
    /// How often the place was lost, so that the walk began at the head again.
    restarts: usize,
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

impl ListScan {
    fn new(key: &str, most: usize) -> Self {
        Self {
            key: key.to_owned(),
            most,
            step_size: StepSize::for_script(most),
            reader: Reader::default(),
            is_over: false,
            position: 0,
            marks: Vec::new(),
            given: Vec::new(),
            restarts: 0,
            hasher: RandomState::new(),
            allowance: None,
        }
    }

    /// The next elements, and none at the end.
    async fn step(&mut self, queue: &Context) -> Result<Vec<Vec<u8>>> {
        let allowance = match self.allowance {
            _ if self.is_over => return Ok(Vec::new()),
            // Repeats may have used up the allowance.
            Some(0) if self.restarts > 1 => {
                let message =
                    format_args!("the list {:?} changes faster than it can be read", self.key);
                return Err(Error::new(ErrorKind::Server, message));
            }
            Some(0) => return Ok(Vec::new()),
            Some(allowance) => allowance,
            None => {
                2 * queue.call::<usize>(queue.query("LLEN", &self.key)).await? + SPARE_ALLOWANCE
            }
        };
        loop {
            let (mut page, known) = self.find_place(queue).await?;
            self.step_size.record(page.elements.iter().map(Vec::len));
            self.restarts += usize::from(known == 0 && self.position > 0);
            self.marks = page.hashes[page.hashes.len().saturating_sub(RUN)..].to_vec();
            self.position = page.from + page.elements.len();
            if known == page.elements.len() && !page.is_last {
                continue;
            }
            self.is_over = page.is_last;
            self.given.extend(&page.hashes[known..]);
            self.given.drain(..self.given.len().saturating_sub(REMEMBERED));
            self.allowance = Some(allowance.saturating_sub(page.elements.len() - known));
            return Ok(page.elements.split_off(known));
        }
    }

    /// A page, and how many of its elements have been read before.
    async fn find_place(&mut self, queue: &Context) -> Result<(Page, usize)> {
        let count = self.step_size.count();
        let run = self.marks.len().min(count);
        let marks = &self.marks[self.marks.len() - run..].to_vec();
        let mut from = self.position.saturating_sub(run);
        let mut further_on = None;
        loop {
            let page = self.read(queue, from, run + 1, count + run).await?;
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
            let despite_removal = || (1..=here).rev().find(|end| self.has_given(&page, *end, run));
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

    /// Whether the `run` elements before `end` are all among those that were given last.
    fn has_given(&self, page: &Page, end: usize, run: usize) -> bool {
        let before = &page.hashes[end.saturating_sub(run)..end];
        (end >= run || page.from == 0) && before.iter().all(|hash| self.given.contains(hash))
    }

    /// Reads `most` elements or, if they are large, as few as `fewest`.
    async fn read(
        &mut self,
        queue: &Context,
        from: usize,
        fewest: usize,
        most: usize,
    ) -> Result<Page> {
        let script = ReadList { list: &self.key, from, fewest, most }.request(&queue.keys);
        let used_scripts = self.reader != Reader::Commands;
        let by_commands = || async {
            let request = queue.query("LRANGE", &self.key).arg(from).arg(from + most - 1);
            let elements: Vec<Vec<u8>> = queue.call(request).await?;
            Ok(ListPart { has_more: elements.len() == most, elements })
        };
        let ListPart { elements, has_more } = self.reader.read(queue, script, by_commands).await?;
        if used_scripts && self.reader == Reader::Commands {
            self.step_size = StepSize::new(self.most);
        }
        let hashes = elements.iter().map(|element| self.hasher.hash_one(element)).collect();
        Ok(Page { from, is_last: !has_more, elements, hashes })
    }
}

impl Page {
    /// Whether `run` stands before `end`. At the head, its start may have been taken.
    fn has_run(&self, end: usize, run: &[u64]) -> bool {
        let before = &self.hashes[..end];
        before.ends_with(run) || (self.from == 0 && run.ends_with(before))
    }
}
