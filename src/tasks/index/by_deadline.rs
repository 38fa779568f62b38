//! The index of a queue in Drop mode, which has no order list. It keeps the ticket of each entry.
//!
//! Nothing shows what has been added to the pending set. It finds the offers that have the latest deadlines.
//! If all offers have one delay, that is every new offer. The others come in when it is built again.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use super::digests::{Digester, Digests, Short, shorten};
use super::{Answer, Candidate, Query, cannot_tell};
use crate::store::{BATCH_VALUES, LONGEST_NUMBERED, Locator, SHORTEST_NUMBERED, Store};
use crate::{Result, Ticket};

/// It is built again once scans have found this many entries that it lacked.
const MOST_OVERLOOKED: usize = 8;

pub(super) struct ByDeadline {
    store: Arc<Store>,
    digests: Digests,
    /// By the entries' numbers.
    tickets: Vec<Ticket>,
    /// The hashes of `tickets`.
    known: HashSet<u64>,
    hasher: RandomState,
    is_built: bool,
    overlooked: usize,
}

impl ByDeadline {
    pub(super) fn new(store: Arc<Store>, digester: Digester) -> Self {
        let (digests, hasher) = (Digests::new(digester), RandomState::new());
        Self {
            store,
            digests,
            tickets: Vec::new(),
            known: HashSet::new(),
            hasher,
            is_built: false,
            overlooked: 0,
        }
    }

    pub(super) fn clear(&mut self) {
        self.digests.clear();
        (self.tickets, self.known, self.is_built, self.overlooked) = Default::default();
    }

    pub(super) async fn answer(
        &mut self,
        queries: &[&Query],
        overlooked: usize,
    ) -> Result<Vec<Answer>> {
        let length = self.store.pending.len().await?;
        self.overlooked += overlooked;
        let is_worn = self.tickets.len() > length + length / 2 + 10 * BATCH_VALUES;
        let is_suitable = (SHORTEST_NUMBERED..=LONGEST_NUMBERED).contains(&length);
        if is_worn || self.overlooked >= MOST_OVERLOOKED || !is_suitable {
            self.clear();
        }
        if !is_suitable || queries.iter().all(|query| query.needs_all) {
            return Ok(cannot_tell(queries));
        }
        self.catch_up(length).await?;

        let digests_of = |query: &&Query| query.digests.iter().copied().map(shorten).collect();
        let digests: Vec<Vec<Short>> = queries.iter().map(digests_of).collect();
        let numbers: Vec<_> = queries
            .iter()
            .zip(&digests)
            .map(|(query, it)| self.digests.first(it, query.most + 1))
            .collect();
        let tickets = numbers.iter().flatten().map(|number| &self.tickets[*number as usize]);
        let locators: Vec<_> = tickets.map(Locator::from).collect();
        let mut rows = self.store.pending.look_up_all(&locators).await?.into_iter();

        let mut answers = Vec::with_capacity(queries.len());
        for ((query, digests), numbers) in queries.iter().zip(digests).zip(numbers) {
            let mut answer = Answer { has_more: numbers.len() > query.most, ..Answer::default() };
            for (number, row) in numbers.into_iter().zip(&mut rows) {
                match row {
                    Some(row) => answer.candidates.push(Candidate::scanned(row.member)),
                    None => self.digests.remove(&digests, number),
                }
            }
            answers.push(answer);
        }
        Ok(answers)
    }

    /// Reads from the last deadline backward, until a step ends with an entry that was known before.
    async fn catch_up(&mut self, length: usize) -> Result<()> {
        let (mut passed, mut most) = (0, 8);
        // Offers push the entries back, so that a step may read the last one's again.
        let mut new = HashSet::new();
        while passed <= 2 * length {
            let rows = self.store.pending.last_due(passed, most).await?;
            let mut is_caught_up = true;
            for row in &rows {
                let Some((ticket, _)) = row.open() else { continue };
                let hash = self.hasher.hash_one(&ticket);
                if self.known.insert(hash) {
                    self.digests.add(self.tickets.len() as u32, &row.member);
                    self.tickets.push(ticket);
                    new.extend(self.is_built.then_some(hash));
                }
                is_caught_up = self.is_built && !new.contains(&hash);
            }
            if is_caught_up {
                break;
            }
            self.digests.begin().await;
            (passed, most) = (passed + rows.len(), (4 * most).min(BATCH_VALUES));
        }
        self.digests.finish().await;
        self.is_built = true;
        Ok(())
    }
}
