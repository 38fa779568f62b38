//! Walks the pending set in deadline order, and meets each entry once even while a repair runs.
//!
//! Members with one score, a *tie*, are sorted by their bytes. A repair changes those bytes, and so can
//! move an entry from ahead of the cursor to behind it, or back. So the walk remembers the entries of
//! the current tie by an id that a repair keeps, and reads a tie again if one could have slipped by.

use std::collections::HashSet;
use std::sync::Arc;

use futures::{Stream, stream};

use super::value_filter::ValueFilter;
use crate::store::batch_size::BATCH_VALUES;
use crate::store::context::Context;
use crate::store::pending::entry::{self, Id, Row};
use crate::store::read::reader::Reader;
use crate::store::read::set_scan::{SetScan, lowest_score};
use crate::store::read::step_size::StepSize;
use crate::{Error, ErrorKind, Result, clock};

/// A repair lowers every higher score to this one, so they all count as one tie.
const LAST_SCORE: f64 = clock::MAX_DEADLINE as f64;

/// The pending set a step at a time, from the deadline `from` on if there is one. With `only`, it may
/// leave out the entries that do not pass that filter.
pub(super) fn start(
    queue: Arc<Context>,
    from: Option<i64>,
    only: Option<ValueFilter>,
) -> impl Stream<Item = Result<Vec<Row>>> + Send + use<> {
    let scan = Scan {
        queue,
        only,
        cursor: Some(Row { member: Vec::new(), score: lowest_score(from) }),
        step_size: BATCH_VALUES,
        reader: Reader::default(),
        without_scripts: None,
        tie: None,
        rescorable: HashSet::new(),
    };
    stream::try_unfold(scan, async |mut scan| Ok(scan.next().await?.map(|rows| (rows, scan))))
}

struct Scan {
    queue: Arc<Context>,
    only: Option<ValueFilter>,
    /// The member to go on after, or with an empty member the score to start at. `None` at the end.
    cursor: Option<Row>,
    step_size: usize,
    reader: Reader,
    /// Set once the user turns out not to be allowed the script.
    without_scripts: Option<(SetScan, StepSize)>,
    /// The tie that the cursor is in.
    tie: Option<Tie>,
    /// Entries that were met with a score which a repair changes.
    rescorable: HashSet<Id>,
}

struct Tie {
    score: f64,
    met: HashSet<Id>,
    reading: Reading,
}

#[derive(PartialEq)]
enum Reading {
    /// No entry can have slipped behind the cursor.
    Safe,
    /// One can have, so the tie has to be read again.
    Exposed,
    /// What slipped by was rewritten, and does not move again.
    Second,
}

script! {
    ScanPending<'a> runs scan.lua
    shared [entry, read_batch, binary_search, value_filter]
    keys [pending]
    args { score: &'a str, member: &'a [u8], most: usize }
    last_args filter
    returns struct Step {
        rows: Vec<Row>,
        /// `None` at the end.
        cursor: Option<Row>,
        /// How many entries are left in the cursor's tie, or zero if a repair can move none of them behind it.
        exposed: usize,
    }
}

fn tie_of(row: &Row) -> f64 {
    row.score.parse().unwrap_or(LAST_SCORE).min(LAST_SCORE)
}

impl Scan {
    async fn next(&mut self) -> Result<Option<Vec<Row>>> {
        let Some(cursor) = self.cursor.take() else { return Ok(None) };
        let Step { mut rows, cursor, mut exposed } = self.read(cursor).await?;
        if cursor.as_ref().is_some_and(|cursor| cursor.deadline() > clock::MAX_DEADLINE) {
            exposed = BATCH_VALUES;
        }
        let next_tie = cursor.as_ref().map(tie_of);
        self.cursor = cursor;
        self.step_size = BATCH_VALUES;

        let unfinished = self.tie.as_mut().filter(|tie| tie.reading == Reading::Exposed);
        if let Some(tie) = unfinished.filter(|tie| exposed == 0 || next_tie != Some(tie.score)) {
            // Later rows wait until the second reading reaches them, which keeps deadlines in order.
            rows.retain(|row| tie_of(row) == tie.score);
            tie.reading = Reading::Second;
            let score = tie.score.to_string();
            self.rewind(score);
            rows.retain(|row| self.is_first_meeting(row));
            return Ok(Some(rows));
        }

        rows.retain(|row| self.is_first_meeting(row));
        if next_tie != self.tie.as_ref().map(|tie| tie.score) {
            self.tie = next_tie.map(|score| {
                let tied = rows.iter().rev().take_while(|row| tie_of(row) == score);
                let met = tied.map(|row| entry::lasting_id(&row.member)).collect();
                Tie { score, met, reading: Reading::Safe }
            });
        }
        let first_reading = self.tie.as_mut().filter(|tie| tie.reading != Reading::Second);
        if let Some(tie) = first_reading.filter(|_| exposed > 0) {
            tie.reading = Reading::Exposed;
            self.step_size = exposed.min(BATCH_VALUES);
        }
        Ok(Some(rows))
    }

    fn is_first_meeting(&mut self, row: &Row) -> bool {
        let id = || entry::lasting_id(&row.member);
        let tie = self.tie.as_mut().filter(|tie| tie.score == tie_of(row));
        if tie.is_some_and(|tie| !tie.met.insert(id())) {
            false
        } else if row.has_sound_score() {
            self.rescorable.is_empty() || !self.rescorable.contains(&id())
        } else {
            self.rescorable.insert(id())
        }
    }

    fn rewind(&mut self, score: String) {
        if let Some((walk, _)) = &mut self.without_scripts {
            *walk = SetScan::new(&self.queue.keys.pending, score.clone());
        }
        self.cursor = Some(Row { member: Vec::new(), score });
    }

    async fn read(&mut self, Row { member, score }: Row) -> Result<Step> {
        let Self { queue, only, reader, without_scripts, .. } = self;
        let script = ScanPending { score: &score, member: &member, most: self.step_size };
        let script =
            only.iter().fold(script.request(&queue.keys), |request, it| it.append_to(request));
        let by_commands = || async {
            if without_scripts.is_none() && !member.is_empty() {
                let message = "this user may no longer run the script that reads the queue";
                return Err(Error::new(ErrorKind::Denied, message));
            }
            let (walk, step_size) = without_scripts.get_or_insert_with(|| {
                (SetScan::new(&queue.keys.pending, score), StepSize::new(BATCH_VALUES))
            });
            let rows = walk.step(queue, step_size.count()).await?;
            step_size.record(rows.iter().map(|row| row.member.len()));
            // Plain commands cannot look ahead at the same instant, so every tie counts as exposed.
            Ok(Step { cursor: rows.last().cloned(), rows, exposed: BATCH_VALUES })
        };
        reader.read(queue, script, by_commands).await
    }
}
