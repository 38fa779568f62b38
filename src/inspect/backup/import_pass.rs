//! Tracks how far an import has come, so that an interrupted one can be resumed and adds no copy.
//!
//! A *pass* takes one file into one queue, from its first line to its last, and may take several
//! runs of an import. The queue keeps a *mark* for each file: how many of the file's values have
//! been dealt with, and a note. The note is the pass's word for [`IfEqual`], or that the pass has
//! ended, followed by the pass's id.

use crate::store::{BackupBatch, BatchOutcome, Mark, PackedValue, Sender, Store};
use crate::{Error, ErrorKind, Result};

/// What a pass does with a value of the file if the queue has one with the same bytes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum IfEqual {
    /// Add it, as another value.
    Add,
    /// Skip it, as the same value.
    Skip,
    /// Fail, since only the caller can know which of the two is right.
    Fail,
}

const IF_EQUAL_WORDS: [(IfEqual, &str); 3] =
    [(IfEqual::Add, "add"), (IfEqual::Skip, "skip"), (IfEqual::Fail, "fail")];

pub(super) struct ImportPass {
    /// The file's id.
    series: String,
    /// Tells this pass's mark from that of an earlier pass, which a restart of Redis can bring
    /// back.
    id: String,
    pub if_equal: IfEqual,
    /// The queue's mark for this file, as last seen.
    mark: Option<Mark>,
    /// How many of the file's values earlier runs have dealt with.
    pub start: u64,
    /// Whether those runs are known to have stopped short of the end.
    pub is_resumed: bool,
}

impl ImportPass {
    /// Resumes the unfinished pass that `mark` shows, or else starts a new one. `asked` is the
    /// caller's choice for equal values, if there is one.
    pub(super) fn new(
        series: &str,
        mark: Option<Mark>,
        asked: Option<IfEqual>,
        is_queue_empty: bool,
    ) -> Self {
        let is_again = asked == Some(IfEqual::Skip);
        // `again` starts at the top of the file. It resumes only a pass that was itself run with
        // `again`, or one that was to fail at an equal value, if the queue has not been emptied
        // since.
        let goes_on_with = |if_equal| match if_equal {
            IfEqual::Skip => true,
            IfEqual::Fail => !is_queue_empty,
            IfEqual::Add => false,
        };
        let unfinished = mark.as_ref().and_then(unfinished_pass);
        let unfinished = unfinished.filter(|(if_equal, _)| !is_again || goes_on_with(*if_equal));
        let starts_over = is_again && unfinished.is_none();
        let unasked = if is_queue_empty { IfEqual::Add } else { IfEqual::Fail };
        Self {
            series: series.to_owned(),
            id: unfinished
                .map_or_else(|| uuid::Uuid::new_v4().simple().to_string(), |(_, id)| id.into()),
            if_equal: asked.or(unfinished.map(|(if_equal, _)| if_equal)).unwrap_or(unasked),
            start: mark.as_ref().filter(|_| !starts_over).map_or(0, |mark| mark.count),
            is_resumed: unfinished.is_some(),
            mark,
        }
    }

    /// Writes the pass's mark before any value is stored, so that it shows if Redis later loses
    /// writes. Returns false if another import has changed the mark first.
    pub(super) async fn begin(&mut self, store: &Store) -> Result<bool> {
        // A mere repeat of an import that has ended leaves it ended.
        if self.start > 0 && !self.is_resumed {
            return Ok(true);
        }
        let outcome = self.send(store, self.mark_at(self.start), &[]).await?;
        Ok(matches!(outcome, BatchOutcome::Stored { .. }))
    }

    /// Moves `start` past the values that another import has stored in this pass meanwhile.
    pub(super) async fn refresh(&mut self, store: &Store) -> Result<()> {
        let found = store.backup.mark(&self.series).await?;
        if found != self.mark {
            self.catch_up(found)?;
            (self.start, self.is_resumed) = (self.count(), true);
        }
        Ok(())
    }

    /// Stores `values`, whose positions in the file are `numbers`, and moves the mark to `end`.
    /// Skips those that another import has stored meanwhile. Returns how many were added.
    pub(super) async fn advance(
        &mut self,
        store: &Store,
        numbers: &[u64],
        values: &[PackedValue],
        end: u64,
    ) -> Result<usize> {
        while self.count() < end {
            let done = numbers.partition_point(|number| *number < self.count());
            match self.send(store, self.mark_at(end), &values[done..]).await? {
                BatchOutcome::Stored { added, .. } => return Ok(added),
                BatchOutcome::Refused(found) => self.catch_up(found)?,
            }
        }
        Ok(0)
    }

    /// Marks the pass as ended. Fails if the mark shows that Redis has lost a part of it.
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
        values: &[PackedValue],
    ) -> Result<BatchOutcome> {
        let (series, from) = (&self.series, self.mark.as_ref());
        let batch = BackupBatch { series, sender: Sender::Import, from, to: &to, values };
        let outcome = store.backup.store_batch(batch).await?;
        if matches!(outcome, BatchOutcome::Stored { .. }) {
            self.mark = Some(to);
        }
        Ok(outcome)
    }

    /// Takes over the mark that Redis has in place of the expected one, if another import is ahead
    /// in the same pass. Any other mark means that Redis has lost writes, or that another import
    /// has started over.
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
        let word =
            IF_EQUAL_WORDS.iter().find(|(it, _)| *it == self.if_equal).map_or("", |(_, word)| word);
        Mark { count, note: format!("{word} {}", self.id) }
    }
}

/// The choice for equal values and the id of the pass that `mark` shows. `None` if that pass has
/// ended, or if release 0.1 wrote the mark.
fn unfinished_pass(mark: &Mark) -> Option<(IfEqual, &str)> {
    let (word, id) = mark.note.split_once(' ')?;
    IF_EQUAL_WORDS.iter().find(|(_, known)| *known == word).map(|(if_equal, _)| (*if_equal, id))
}
