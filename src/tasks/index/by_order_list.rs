//! The index of a queue that has an order list. It files each entry under its number in that list, and
//! finds it there again, so a new deadline does not hide it.

use std::collections::BTreeMap;

use super::digests::{Digester, Digests, Short, UNCLEAR, shorten};
use super::{Answer, Candidate, Query, cannot_tell};
use crate::Result;
use crate::store::{Numbering, Probe, Reading, Sighting, Snapshot, Store};

/// How many elements to read on each side of an entry's expected place, in one read after another.
const MARGINS: [usize; 5] = [2, 8, 32, 128, 450];
/// After this many reads that settle no candidate, the list counts as moving too fast for the index.
const VAIN_READS: usize = 12;
/// How many numberings one batch of queries may begin.
const MOST_RESTARTS: usize = 2;
/// After how many scans an index that has failed, or can prove nothing, is built again. Doing that at once
/// would make each call slower than the scan alone.
const PATIENCE: usize = 32;

pub(super) enum Outcome {
    Answered(Vec<Answer>),
    /// The queue is in Drop mode.
    Dropped,
}

pub(super) struct ByOrderList {
    numbering: Numbering,
    digests: Digests,
    /// The last batch has used up its restarts.
    has_failed: bool,
    was_complete: bool,
    /// How often callers have scanned because the numbering was not complete.
    scans: usize,
}

/// One query, while its candidates are looked for.
struct Search {
    digests: Vec<Short>,
    most: usize,
    found: BTreeMap<u32, Candidate>,
    answer: Option<Answer>,
}

impl ByOrderList {
    pub(super) fn new(store: &Store, digester: Digester) -> Self {
        let (numbering, digests) = (store.order.numbering(), Digests::new(digester));
        Self { numbering, digests, has_failed: false, was_complete: false, scans: 0 }
    }

    /// `scans` is how often callers have scanned since the last batch.
    /// `removed` gives the numbers of the entries that this client has removed since it was last called.
    pub(super) async fn answer(
        &mut self,
        queries: &[&Query],
        scans: usize,
        removed: impl Fn() -> Vec<u32>,
    ) -> Result<Outcome> {
        // Scans that a complete numbering has caused, as for an unclear entry, are no reason to build it again.
        self.scans += if self.was_complete { 0 } else { scans };
        if self.scans >= PATIENCE || self.numbering.is_worn() {
            self.restart();
        }
        if self.has_failed {
            return Ok(Outcome::Answered(cannot_tell(queries)));
        }
        let (mut searches, mut restarts, mut reads) = (Search::all(queries), 0, 0);
        let mut unsettled: Vec<_> =
            searches.iter().flat_map(|it| self.digests.first(&it.digests, it.most + 1)).collect();
        let mut vain_reads = 0;
        while vain_reads < VAIN_READS && searches.iter().any(|it| it.answer.is_none()) {
            removed().into_iter().for_each(|number| self.numbering.note_removed(number));
            let margin = MARGINS[reads.min(MARGINS.len() - 1)];
            let probes: Vec<_> = unsettled.iter().map(|&number| Probe { number, margin }).collect();
            let digests = &mut self.digests;
            match self
                .numbering
                .read(&probes, &mut |number, member| digests.add(number, member))
                .await?
            {
                Reading::Behind => self.digests.begin().await,
                Reading::Current(snapshot) => {
                    self.digests.finish().await;
                    let earlier = unsettled.len();
                    unsettled.clear();
                    for search in searches.iter_mut().filter(|it| it.answer.is_none()) {
                        search.advance(&snapshot, self, &mut unsettled);
                    }
                    vain_reads += usize::from(unsettled.len() >= earlier);
                    reads += 1;
                    self.was_complete = snapshot.assurance.is_complete;
                }
                Reading::Outdated if restarts < MOST_RESTARTS => {
                    self.restart();
                    (searches, restarts, reads, unsettled) =
                        (Search::all(queries), restarts + 1, 0, Vec::new());
                }
                reading => {
                    self.restart();
                    self.has_failed = matches!(reading, Reading::Outdated);
                    let is_dropped = matches!(reading, Reading::Dropped);
                    return Ok(if is_dropped {
                        Outcome::Dropped
                    } else {
                        Outcome::Answered(cannot_tell(queries))
                    });
                }
            }
        }

        let unclear = searches.pop().and_then(|search| search.answer);
        let is_all_clear = unclear.is_some_and(|it| it.candidates.is_empty());
        let answers = searches.into_iter().map(|search| search.answer.unwrap_or_default());
        Ok(Outcome::Answered(
            answers
                .map(|it| Answer { is_complete: it.is_complete && is_all_clear, ..it })
                .collect(),
        ))
    }

    fn restart(&mut self) {
        self.numbering.restart();
        self.digests.clear();
        (self.has_failed, self.was_complete, self.scans) = (false, false, 0);
    }
}

impl Search {
    /// One for each query, and a last one for the unclear entries.
    fn all(queries: &[&Query]) -> Vec<Self> {
        let new = |digests, most| Self { digests, most, found: BTreeMap::new(), answer: None };
        let for_query =
            |it: &&Query| new(it.digests.iter().copied().map(shorten).collect(), it.most);
        queries.iter().map(for_query).chain([new(vec![UNCLEAR], 1)]).collect()
    }

    /// Takes what `snapshot` shows of the candidates, and forgets those that are gone. Either this gives the
    /// answer, or it adds the candidates that are still to be looked for to `unsettled`.
    fn advance(&mut self, snapshot: &Snapshot, index: &mut ByOrderList, unsettled: &mut Vec<u32>) {
        if snapshot.assurance.is_sorted && !snapshot.assurance.is_in_step {
            // The first by deadline may be one that the list lacks.
            self.answer = Some(Answer::default());
            return;
        }
        let mut numbers = loop {
            let mut numbers = index.digests.first(&self.digests, self.most + 1);
            let count = numbers.len();
            numbers.retain(|&number| match snapshot.look_for(number) {
                Sighting::Listed { position, member } => {
                    self.found.insert(
                        number,
                        Candidate { member: member.to_vec(), place: Some((position, number)) },
                    );
                    true
                }
                Sighting::Gone => {
                    index.numbering.forget(number);
                    index.digests.remove(&self.digests, number);
                    false
                }
                Sighting::Unknown => true,
            });
            if numbers.len() == count {
                break numbers;
            }
        };
        let has_more = numbers.len() > self.most;
        numbers.truncate(self.most);
        let earlier = unsettled.len();
        unsettled.extend(numbers.iter().filter(|number| !self.found.contains_key(number)));
        if unsettled.len() == earlier {
            self.answer = Some(Answer {
                candidates: numbers.iter().filter_map(|number| self.found.remove(number)).collect(),
                has_more,
                is_complete: snapshot.assurance.is_complete && !has_more,
                is_in_offer_order: !snapshot.assurance.is_sorted,
            });
        }
    }
}
