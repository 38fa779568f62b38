//! Finds pending entries by a digest of their payload, without a search in Redis.
//!
//! The index is a cache in this process, so it also has what Java offers, and needs no memory in Redis. It
//! keeps no payloads: a look-up reads its candidates from Redis, and the caller compares them. Where the
//! index cannot prove that it has found all, it says so, and the caller scans.
//!
//! | File | Job |
//! |---|---|
//! | `digests` | the table from digests to entries |
//! | `by_order_list` | follows the order list, in Keep and Sort mode. It can prove a miss. |
//! | `by_deadline` | follows the pending set, in Drop mode. It cannot. |
//! | `shared_read` | lets calls that run at the same time share their reads |
//! | `delivered` | searches the ready values and the jobs, which have no index |

mod by_deadline;
mod by_order_list;
pub(super) mod delivered;
pub(super) mod digests;
mod shared_read;

use std::sync::Arc;

use parking_lot::Mutex;

use self::by_deadline::ByDeadline;
use self::by_order_list::{ByOrderList, Outcome};
use self::digests::Digester;
use self::shared_read::{Read, SharedRead};
use crate::store::{Locator, Store};
use crate::{ErrorKind, Result};

/// Asks for the first entries that have any of these digests.
pub(crate) struct Query {
    pub digests: Vec<u64>,
    pub most: usize,
    /// An answer that is not complete is of no use to the caller.
    pub needs_all: bool,
}

/// The default says that the index cannot tell.
#[derive(Default)]
pub(crate) struct Answer {
    /// Each was in Redis during the call.
    pub candidates: Vec<Candidate>,
    /// The index has more than the query's `most`.
    pub has_more: bool,
    /// No other pending entry can be what the caller looks for.
    pub is_complete: bool,
    /// The candidates are in the order of their offers.
    pub is_in_offer_order: bool,
}

#[derive(Clone)]
pub(crate) struct Candidate {
    pub member: Vec<u8>,
    /// Where it stood in the order list, and its number there.
    place: Option<(usize, u32)>,
}

impl Candidate {
    /// One that a scan has found.
    pub(crate) fn scanned(member: Vec<u8>) -> Self {
        Self { member, place: None }
    }

    pub(crate) fn locator(&self) -> Locator {
        Locator::member(self.member.clone(), self.place.map(|(position, _)| position))
    }
}

pub(crate) struct Index {
    reads: SharedRead<Tables>,
    notes: Arc<Mutex<Notes>>,
}

/// What callers have learned since the last look-up. None of it bears on what is proved.
#[derive(Default)]
struct Notes {
    /// The numbers of the entries that they have removed.
    removed: Vec<u32>,
    /// How often they had to scan, and how often that has found an entry which the index lacked.
    scans: usize,
    overlooked: usize,
}

struct Tables {
    by_order_list: ByOrderList,
    by_deadline: ByDeadline,
    notes: Arc<Mutex<Notes>>,
}

impl Index {
    /// It reads nothing before the first look-up.
    pub(crate) fn new(store: &Arc<Store>, digester: Digester) -> Self {
        let notes = Arc::default();
        let tables = Tables {
            by_order_list: ByOrderList::new(store, Arc::clone(&digester)),
            by_deadline: ByDeadline::new(Arc::clone(store), digester),
            notes: Arc::clone(&notes),
        };
        Self { reads: SharedRead::new(Arc::clone(store), tables), notes }
    }

    pub(crate) async fn look_up(&self, query: Query) -> Result<Answer> {
        match self.reads.ask(query).await {
            // The caller's scan needs fewer commands.
            Err(error) if error.kind() == ErrorKind::Denied => Ok(Answer::default()),
            outcome => outcome,
        }
    }

    pub(crate) fn note_removed(&self, candidate: &Candidate) {
        self.notes.lock().removed.extend(candidate.place.map(|(_, number)| number));
    }

    /// Tells it that an answer was not enough, so that it knows when building it again would pay.
    pub(crate) fn note_scan(&self, has_found_more: bool) {
        let mut notes = self.notes.lock();
        notes.scans += 1;
        notes.overlooked += usize::from(has_found_more);
    }
}

impl Read for Tables {
    type Query = Query;
    type Answer = Answer;

    async fn answer(&mut self, queries: &[&Query]) -> Result<Vec<Answer>> {
        let scans = std::mem::take(&mut self.notes.lock().scans);
        let overlooked = std::mem::take(&mut self.notes.lock().overlooked);
        let removed = || std::mem::take(&mut self.notes.lock().removed);
        match self.by_order_list.answer(queries, scans, removed).await? {
            Outcome::Answered(answers) => {
                self.by_deadline.clear();
                Ok(answers)
            }
            Outcome::Dropped => self.by_deadline.answer(queries, overlooked).await,
        }
    }
}

fn cannot_tell(queries: &[&Query]) -> Vec<Answer> {
    queries.iter().map(|_| Answer::default()).collect()
}
