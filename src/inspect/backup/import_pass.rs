//! One pass of a file into a queue. It may take several runs of an import, since the queue's mark
//! remembers the pass until it has reached the end of the file.

use crate::store::{BackupBatch, BatchOutcome, Mark, PackedValue, Sender, Store};
use crate::{Error, ErrorKind, Result};

/// What a round does with a value whose bytes the queue has.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum IfEqual {
    /// It is another value.
    Add,
    /// It is the same value.
    Skip,
    /// Only the caller can know.
    Fail,
}

const WORDS: [(IfEqual, &str); 3] =
    [(IfEqual::Add, "add"), (IfEqual::Skip, "skip"), (IfEqual::Fail, "fail")];

/// Its mark's note is a word of [`WORDS`], or that it has ended, and then its id.
pub(super) struct Round {
    series: String,
    /// Tells its mark from that of an earlier round, to which a restart of Redis can go back.
    id: String,
    pub if_equal: IfEqual,
    /// As last seen.
    mark: Option<Mark>,
    /// How many of the file's values earlier runs have dealt with.
    pub start: u64,
    /// Whether those runs are known to have stopped short of the end.
    pub is_resumed: bool,
}

impl Round {
    /// Goes on with the round that `mark` shows, or starts one. `asked` is the caller's choice, if any.
    pub(super) fn new(
        series: &str,
        mark: Option<Mark>,
        asked: Option<IfEqual>,
        is_queue_empty: bool,
    ) -> Self {
        let is_again = asked == Some(IfEqual::Skip);
        // `again` starts over, unless it is the repeat of itself, or the answer to a round that has failed
        // and whose queue has not been emptied since.
        let goes_on_with = |if_equal| match if_equal {
            IfEqual::Skip => true,
            IfEqual::Fail => !is_queue_empty,
            IfEqual::Add => false,
        };
        let open = mark.as_ref().and_then(open_round);
        let open = open.filter(|(if_equal, _)| !is_again || goes_on_with(*if_equal));
        let starts_over = is_again && open.is_none();
        let unasked = if is_queue_empty { IfEqual::Add } else { IfEqual::Fail };
        Self {
            series: series.to_owned(),
            id: open.map_or_else(|| uuid::Uuid::new_v4().simple().to_string(), |(_, id)| id.into()),
            if_equal: asked.or(open.map(|(if_equal, _)| if_equal)).unwrap_or(unasked),
            start: mark.as_ref().filter(|_| !starts_over).map_or(0, |mark| mark.count),
            is_resumed: open.is_some(),
            mark,
        }
    }

    /// Writes the round's mark before anything else is done, so that any later loss in Redis shows. Says
    /// false if another import was quicker.
    pub(super) async fn open(&mut self, store: &Store) -> Result<bool> {
        // A mere repeat of an import that has ended leaves it ended.
        if self.start > 0 && !self.is_resumed {
            return Ok(true);
        }
        let outcome = self.send(store, self.mark_at(self.start), &[]).await?;
        Ok(matches!(outcome, BatchOutcome::Stored { .. }))
    }

    /// Moves the start past what another import has stored in this round.
    pub(super) async fn refresh(&mut self, store: &Store) -> Result<()> {
        let found = store.backup.mark(&self.series).await?;
        if found != self.mark {
            self.catch_up(found)?;
            (self.start, self.is_resumed) = (self.count(), true);
        }
        Ok(())
    }

    /// Stores `parcels`, which have these `numbers`, and notes that the file has been read up to `end`.
    /// Counts those that were added.
    pub(super) async fn advance(
        &mut self,
        store: &Store,
        numbers: &[u64],
        parcels: &[PackedValue],
        end: u64,
    ) -> Result<usize> {
        while self.count() < end {
            let done = numbers.partition_point(|number| *number < self.count());
            match self.send(store, self.mark_at(end), &parcels[done..]).await? {
                BatchOutcome::Stored { added, .. } => return Ok(added),
                BatchOutcome::Refused(found) => self.catch_up(found)?,
            }
        }
        Ok(0)
    }

    /// Checks that Redis still has all, and ends the round.
    pub(super) async fn end(&mut self, store: &Store) -> Result<()> {
        loop {
            match self.send(store, Mark::ended(self.count(), &self.id), &[]).await? {
                BatchOutcome::Stored { .. } => return Ok(()),
                BatchOutcome::Refused(found) => self.catch_up(found)?,
            }
        }
    }

    async fn send(
        &mut self,
        store: &Store,
        to: Mark,
        parcels: &[PackedValue],
    ) -> Result<BatchOutcome> {
        let (series, from) = (&self.series, self.mark.as_ref());
        let batch = BackupBatch { series, sender: Sender::Import, from, to: &to, parcels };
        let outcome = store.backup.store_batch(batch).await?;
        if matches!(outcome, BatchOutcome::Stored { .. }) {
            self.mark = Some(to);
        }
        Ok(outcome)
    }

    /// Another import may be ahead in the same round. Any other change of the mark is a loss.
    fn catch_up(&mut self, found: Option<Mark>) -> Result<()> {
        match found {
            Some(mark) if mark.note.ends_with(&self.id) && mark.count >= self.count() => {
                self.mark = Some(mark);
                Ok(())
            }
            _ => {
                let message = "Redis has lost a part of this import, as in a restart, or another \
                               import of the file has started over; run the same import again";
                Err(Error::new(ErrorKind::Server, message))
            }
        }
    }

    fn count(&self) -> u64 {
        self.mark.as_ref().map_or(0, |mark| mark.count)
    }

    fn mark_at(&self, count: u64) -> Mark {
        let word = WORDS.iter().find(|(it, _)| *it == self.if_equal).map_or("", |(_, word)| word);
        Mark { count, note: format!("{word} {}", self.id) }
    }
}

/// The choice and the id of the round that `mark` shows, unless that has ended or is of release 0.1.
fn open_round(mark: &Mark) -> Option<(IfEqual, &str)> {
    let (word, id) = mark.note.split_once(' ')?;
    WORDS.iter().find(|(_, known)| *known == word).map(|(if_equal, _)| (*if_equal, id))
}
