//! Stores the lines of an export in a queue.

use std::fmt;
use std::sync::Arc;

use super::existing_values::{ExistingValues, Match};
use super::file::{ChecksumChain, Header, Line, MAX_EXPORT_LINE_BYTES};
use super::import_pass::{IfEqual, ImportPass};
use super::scan;
use crate::inspect::inspector::Inspector;
use crate::store::{BACKUP_BATCH_VALUES, BATCH_BYTES, PackedKind, PackedValue, Store};
use crate::{Error, ErrorKind, Result, clock};

/// An import into one queue that is under way, made by [`Inspector::import`]. Set its options, give
/// it each line of the file, and then call [`finish`](Self::finish).
#[must_use = "an import does nothing unless it is given lines"]
pub struct Import {
    inspector: Inspector,
    store: Arc<Store>,
    is_dry_run: bool,
    is_again: bool,
    merges: bool,
    chain: ChecksumChain,
    line_number: usize,
    stage: Stage,
    /// `None` before the first line, and in a dry run.
    pass: Option<ImportPass>,
    existing: ExistingValues,
    batch: Batch,
    /// Whether a value that an earlier run stored is gone, although no consumer can have taken it:
    /// it is a dead letter, or is not due yet.
    lacks_value_not_due: bool,
    outcome: Imported,
}

/// Values that have been read, and not yet stored.
#[derive(Default)]
struct Batch {
    /// Each value's position among the file's values, from 0.
    numbers: Vec<u64>,
    values: Vec<PackedValue>,
    bytes: usize,
}

impl Batch {
    fn push(&mut self, number: u64, value: PackedValue) {
        self.bytes += value.body.len();
        self.numbers.push(number);
        self.values.push(value);
    }
}

#[derive(PartialEq)]
enum Stage {
    Header,
    Values,
    Ended { is_exact: bool },
    Failed,
}

/// What an [`Import`] did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Imported {
    /// How many values the file has.
    pub values: usize,
    /// How many of the file's values were stored. The rest were skipped: the queue has them
    /// already, or has had them from this file before.
    pub added: usize,
    /// How many values were skipped only because the queue has a value with the same bytes. See
    /// [`Import::again`].
    pub matched_by_bytes: usize,
    /// How many values were skipped because an interrupted import had stored them, and have left
    /// the queue since.
    pub gone: usize,
    /// How many values were skipped because the queue has another value under their key.
    pub conflicts: usize,
}

impl Inspector {
    /// Starts to restore an [`export`](Self::export) into `queue`, which may have any name and may
    /// hold values. Tickets, keys and ids work as they did. A value that a worker held becomes a
    /// retry that is due when its lease would have ended. See [`export`](Self::export) for an example.
    ///
    /// An import that succeeds has stored each value once. After any failure, import the file
    /// again: the queue remembers how far it has come with each file. If the queue already has a
    /// value under the key of one in the file, the queue's value stays. A queue with no values also
    /// gets each of the file's settings that it lacks, except
    /// [`OrderList::Drop`](crate::OrderList::Drop).
    ///
    /// The import first reads the queue, and needs 8 bytes of memory for each value there.
    ///
    /// # Errors
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) if `queue` is not a
    /// [valid name](Inspector#queue-names). Errors from Redis come from the [`Import`].
    pub fn import(&self, queue: &str) -> Result<Import> {
        Ok(Import {
            inspector: self.clone(),
            store: Arc::new(self.catalog.open(queue)?),
            is_dry_run: false,
            is_again: false,
            merges: false,
            chain: ChecksumChain::default(),
            line_number: 0,
            stage: Stage::Header,
            pass: None,
            existing: ExistingValues::default(),
            batch: Batch::default(),
            lacks_value_not_due: false,
            outcome: Imported { values: 0, added: 0, matched_by_bytes: 0, gone: 0, conflicts: 0 },
        })
    }
}

impl Import {
    /// Sets whether only to check the file, and send nothing to Redis. Default: false.
    pub fn dry_run(mut self, dry_run: bool) -> Self {
        self.is_dry_run = dry_run;
        self
    }

    /// Sets whether to add every value that the queue lacks, even one that it has had from this
    /// file before. A ready value has no id, so one with the same bytes counts as the same value.
    /// Default: false.
    pub fn again(mut self, again: bool) -> Self {
        self.is_again = again;
        self
    }

    /// Sets whether to add a value even if the queue has one with the same bytes and no matching
    /// id, so that both end up in the queue. You cannot combine this with [`again`](Self::again).
    /// With neither of the two, the import fails at such a value. Default: false.
    pub fn merge(mut self, merge: bool) -> Self {
        self.merges = merge;
        self
    }

    /// Reads the file's next line, with or without its line break. Values are stored in batches.
    /// Blank lines and a byte order mark are skipped.
    ///
    /// # Errors
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput), with the line's number, if the line is
    ///   damaged, out of place or over 128 MiB, or needs a choice between
    ///   [`again`](Self::again) and [`merge`](Self::merge). The values before it have then been stored.
    /// - [`Server`](crate::ErrorKind::Server) if Redis has lost a part of the import, or a
    ///   [move](Inspector::move_to) of the queue is unfinished.
    /// - The [errors that any call can give](crate::Error#errors-that-any-call-can-give).
    ///
    /// The import is then over. Start another, which adds no copy.
    ///
    /// # Cancel safety
    /// If the future is dropped, the import is over, as after an error.
    pub async fn add_line(&mut self, line: &[u8]) -> Result<()> {
        let stage = std::mem::replace(&mut self.stage, Stage::Failed);
        self.line_number += 1;
        let text = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
        let read = match stage {
            Stage::Failed => return Err(Error::invalid("this import has failed; start another")),
            _ if line.len() > MAX_EXPORT_LINE_BYTES => {
                Err("it is over the limit of 128 MiB".into())
            }
            _ if text.is_empty() => {
                self.stage = stage;
                return Ok(());
            }
            Stage::Ended { .. } => Err("it comes after the export's last line".into()),
            Stage::Header | Stage::Values => self.chain.read(text),
        };
        self.stage = match read {
            Ok(Line::Header(header)) => self.begin(header).await.map(|()| Stage::Values)?,
            Ok(Line::Value(value)) => self.add(value).await.map(|()| Stage::Values)?,
            Ok(Line::End { values, is_exact }) if values == self.values() => {
                self.end().await.map(|()| Stage::Ended { is_exact })?
            }
            Ok(Line::End { .. }) => return self.refuse("its count of values is wrong").await,
            Err(why) => return self.refuse(&why).await,
        };
        Ok(())
    }

    /// Ends the import at the end of the file.
    ///
    /// # Errors
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if the file is empty or cut off, or says
    ///   that its queue [changed](super::Export::has_changed) during the export. Its values have then
    ///   been stored.
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if the queue has had the file before, and no
    ///   longer has its values. [`again`](Self::again) restores them.
    /// - The [errors that any call can give](crate::Error#errors-that-any-call-can-give).
    ///
    /// # Cancel safety
    /// If the future is dropped, some values of a file that is cut off may not have been stored.
    pub async fn finish(mut self) -> Result<Imported> {
        match self.stage {
            Stage::Ended { is_exact: true } => {}
            Stage::Ended { is_exact: false } => {
                let error = Error::invalid(
                    "the file may lack or repeat values, since its queue changed while it was exported",
                );
                return Err(self.if_any_added(error, "the values that it has have been imported"));
            }
            Stage::Header => return Err(Error::invalid("the file is empty")),
            Stage::Failed => return Err(Error::invalid("this import has failed; start another")),
            Stage::Values => self.refuse("the file is cut off after it").await?,
        }
        if self.has_lost_earlier_values() {
            let error = Error::invalid(format_args!(
                "{} values that the queue has had from this file are no longer there: if they were \
                 not delivered or cancelled, restore them with --again",
                self.outcome.gone
            ));
            return Err(self.if_any_added(error, "the rest of the file has been imported"));
        }
        Ok(self.outcome)
    }

    /// Whether values that earlier runs stored are gone for no known reason. An import that resumes
    /// an interrupted one takes due values that are gone as delivered. A repeat of a finished
    /// import does not.
    fn has_lost_earlier_values(&self) -> bool {
        let Some(pass) = &self.pass else { return false };
        let is_repeat = !pass.is_resumed && pass.start >= self.values();
        self.lacks_value_not_due || (is_repeat && self.outcome.gone > 0)
    }

    fn values(&self) -> u64 {
        self.outcome.values as u64
    }

    /// Handles the file's first line: starts or resumes the pass, and reads which values the queue
    /// has.
    async fn begin(&mut self, header: Header) -> Result<()> {
        let asked = match (self.is_again, self.merges) {
            (true, true) => return Err(Error::invalid("an import takes again or merge, not both")),
            (true, false) => Some(IfEqual::Skip),
            (false, true) => Some(IfEqual::Add),
            (false, false) => None,
        };
        if self.is_dry_run {
            return Ok(());
        }
        let store = &self.store;
        if let Some(fault) = store.wrong_types().await?.first() {
            return Err(Error::new(ErrorKind::WrongType, fault));
        }
        while self.pass.is_none() {
            let mark = store.backup.mark(&header.series).await?;
            let is_empty = scan::count(store).await?.values() == 0;
            let mut pass = ImportPass::new(&header.series, mark, asked, is_empty);
            if pass.start == 0 && !pass.is_resumed {
                header.settings.give_to(&self.inspector.catalog, store.name()).await?;
                super::schedules::import(&header.schedules, store).await?;
            }
            if pass.begin(store).await? {
                if !is_empty {
                    self.existing = ExistingValues::read(store).await?;
                }
                // Another import of this file may have stored values while the queue was being
                // read. Those must count as imported, and not as values that the queue had before.
                pass.refresh(store).await?;
                self.pass = Some(pass);
            }
        }
        Ok(())
    }

    /// Adds one of the file's values to the batch, unless the queue has it or has had it.
    async fn add(&mut self, value: PackedValue) -> Result<()> {
        let (number, found) = (self.values(), self.existing.find(&value));
        // Whether an earlier run has dealt with this line, and what to do with an equal value.
        let pass = self.pass.as_ref().map(|pass| (number < pass.start, pass.if_equal));
        match (pass, found) {
            (None, _) | (_, Some(Match::Same)) => {}
            (_, Some(Match::Conflict)) => self.outcome.conflicts += 1,
            (Some((false, IfEqual::Skip)), Some(Match::SameInPlaceOf(earlier))) => {
                self.outcome.matched_by_bytes = self.outcome.matched_by_bytes.saturating_sub(1);
                self.batch.push(number, earlier);
            }
            // The earlier value was added despite its equal bytes, so the queue does not lack it.
            (Some((false, IfEqual::Add)), Some(Match::SameInPlaceOf(_))) => {}
            (_, Some(Match::SameInPlaceOf(earlier))) => self.note_gone(&earlier),
            (Some((true, _)), None) => self.note_gone(&value),
            (Some((true, _)), Some(Match::Equal)) => {}
            (Some((_, IfEqual::Skip)), Some(Match::Equal)) => self.outcome.matched_by_bytes += 1,
            (Some((_, IfEqual::Fail)), Some(Match::Equal)) => {
                let why = "the queue has a value with the same bytes: go on with --again if such \
                           values are the same ones, or with --merge to add them as others";
                return self.refuse(why).await;
            }
            _ => self.batch.push(number, value),
        }
        self.outcome.values += 1;
        if self.batch.values.len() >= BACKUP_BATCH_VALUES || self.batch.bytes >= BATCH_BYTES {
            self.flush().await?;
        }
        Ok(())
    }

    fn note_gone(&mut self, value: &PackedValue) {
        let is_in_future = value.score.parse().is_ok_and(|time: f64| time > clock::now() as f64);
        self.outcome.gone += 1;
        self.lacks_value_not_due |= value.kind == PackedKind::Dead || is_in_future;
    }

    async fn flush(&mut self) -> Result<()> {
        let (Batch { numbers, values, .. }, end) = (std::mem::take(&mut self.batch), self.values());
        if let Some(pass) = &mut self.pass {
            let added = pass.advance(&self.store, &numbers, &values, end).await;
            self.outcome.added += added.map_err(|it| it.after_changing(self.outcome.added))?;
        }
        Ok(())
    }

    async fn end(&mut self) -> Result<()> {
        self.flush().await?;
        let Some(pass) = &mut self.pass else { return Ok(()) };
        pass.end(&self.store).await.map_err(|error| error.after_changing(self.outcome.added))
    }

    /// Stores the values that have been read so far, and then fails with the number of the current
    /// line.
    async fn refuse(&mut self, why: &str) -> Result<()> {
        self.flush().await?;
        let error = Error::invalid(format_args!("line {}: {why}", self.line_number));
        Err(self.if_any_added(
            error,
            "the values up to there have been imported; the whole file would add only the rest",
        ))
    }

    /// Adds `change` to the error, if this import has stored any value.
    fn if_any_added(&self, error: Error, change: &'static str) -> Error {
        if self.outcome.added == 0 { error } else { error.after(change) }
    }
}

impl fmt::Debug for Import {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Import").field("queue", &self.store.name()).finish_non_exhaustive()
    }
}
