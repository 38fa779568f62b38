//! Stores the lines of an export in a queue.

use std::fmt;
use std::sync::Arc;

use super::existing_values::{Match, Present};
use super::file::{Chain, Header, Line, MAX_EXPORT_LINE_BYTES};
use super::import_pass::{IfEqual, Round};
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
    chain: Chain,
    line_number: usize,
    stage: Stage,
    /// `None` before the first line, and in a dry run.
    round: Option<Round>,
    present: Present,
    batch: Batch,
    /// A value that an earlier run has stored is gone, and no consumer would have taken it.
    lacks_one_not_due: bool,
    outcome: Imported,
}

/// Values that have been read, and not yet stored.
#[derive(Default)]
struct Batch {
    /// Their places in the file.
    numbers: Vec<u64>,
    parcels: Vec<PackedValue>,
    bytes: usize,
}

impl Batch {
    fn push(&mut self, number: u64, parcel: PackedValue) {
        self.bytes += parcel.body.len();
        self.numbers.push(number);
        self.parcels.push(parcel);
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
    /// How many of them were stored. The queue had the others already, or has had them from this
    /// file before.
    pub added: usize,
    /// How many of those others were known to be there by their bytes alone. See [`Import::again`].
    pub matched_by_bytes: usize,
    /// How many of those others an interrupted import had stored, and have left the queue since.
    pub gone: usize,
    /// How many of those others were left out, because the queue has another value under their key.
    pub conflicts: usize,
}

impl Inspector {
    /// Starts to restore an [`export`](Self::export) into `queue`, which may have any name and may
    /// hold values. Tickets, keys and ids work as they did. A value that a worker held becomes a
    /// retry that is due when its lease would have ended. See [`export`](Self::export) for an example.
    ///
    /// An import that succeeds has stored each value once. After any failure, import the file again:
    /// the queue remembers how far it has come with each file. A key that is taken keeps
    /// its value. A queue with no values gets those of the file's settings that it lacks, except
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
            chain: Chain::default(),
            line_number: 0,
            stage: Stage::Header,
            round: None,
            present: Present::default(),
            batch: Batch::default(),
            lacks_one_not_due: false,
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

    /// Sets whether to add all that the queue lacks, even if it has had that from this file before.
    /// A ready value has no id, so one with the same bytes counts as the same value. Default: false.
    pub fn again(mut self, again: bool) -> Self {
        self.is_again = again;
        self
    }

    /// Sets whether a value of the queue that only has the same bytes as one of the file counts as
    /// another value, so that both end up in the queue. It excludes [`again`](Self::again). With
    /// neither, the import fails at such a value. Default: false.
    pub fn merge(mut self, merge: bool) -> Self {
        self.merges = merge;
        self
    }

    /// Reads the file's next line, with or without its line break. Values are stored in batches.
    /// Blank lines and a byte order mark are skipped.
    ///
    /// # Errors
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput), with the line's number, if the line is
    ///   damaged, out of place or over [`MAX_EXPORT_LINE_BYTES`], or needs a choice between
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
            Ok(Line::Value(parcel)) => self.add(parcel).await.map(|()| Stage::Values)?,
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
                return Err(match self.outcome.added {
                    0 => error,
                    _ => error.after("the values that it has have been imported"),
                });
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
            return Err(match self.outcome.added {
                0 => error,
                _ => error.after("the rest of the file has been imported"),
            });
        }
        Ok(self.outcome)
    }

    /// An import that is resumed expects consumers to have taken what was due meanwhile.
    fn has_lost_earlier_values(&self) -> bool {
        let Some(round) = &self.round else { return false };
        let is_repeat = !round.is_resumed && round.start >= self.values();
        self.lacks_one_not_due || (is_repeat && self.outcome.gone > 0)
    }

    fn values(&self) -> u64 {
        self.outcome.values as u64
    }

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
        while self.round.is_none() {
            let mark = store.backup.mark(&header.series).await?;
            let is_empty = scan::count(store).await?.values() == 0;
            let mut round = Round::new(&header.series, mark, asked, is_empty);
            if round.start == 0 && !round.is_resumed {
                header.settings.give_to(&self.inspector.catalog, store.name()).await?;
            }
            if round.open(store).await? {
                if !is_empty {
                    self.present = Present::read(store).await?;
                }
                // What another import has stored meanwhile must not pass for the queue's own values.
                round.refresh(store).await?;
                self.round = Some(round);
            }
        }
        Ok(())
    }

    async fn add(&mut self, parcel: PackedValue) -> Result<()> {
        let (number, found) = (self.values(), self.present.find(&parcel));
        // Whether an earlier run has dealt with this line, and what to do with an equal value.
        let round = self.round.as_ref().map(|round| (number < round.start, round.if_equal));
        match (round, found) {
            (None, _) | (_, Some(Match::Same)) => {}
            (_, Some(Match::Conflict)) => self.outcome.conflicts += 1,
            (Some((false, IfEqual::Skip)), Some(Match::SameInPlaceOf(earlier))) => {
                self.outcome.matched_by_bytes = self.outcome.matched_by_bytes.saturating_sub(1);
                self.batch.push(number, earlier);
            }
            // That value has been added all the same.
            (Some((false, IfEqual::Add)), Some(Match::SameInPlaceOf(_))) => {}
            (_, Some(Match::SameInPlaceOf(earlier))) => self.note_gone(&earlier),
            (Some((true, _)), None) => self.note_gone(&parcel),
            (Some((true, _)), Some(Match::Equal)) => {}
            (Some((_, IfEqual::Skip)), Some(Match::Equal)) => self.outcome.matched_by_bytes += 1,
            (Some((_, IfEqual::Fail)), Some(Match::Equal)) => {
                let why = "the queue has a value with the same bytes: go on with --again if such \
                           values are the same ones, or with --merge to add them as others";
                return self.refuse(why).await;
            }
            _ => self.batch.push(number, parcel),
        }
        self.outcome.values += 1;
        if self.batch.parcels.len() >= BACKUP_BATCH_VALUES || self.batch.bytes >= BATCH_BYTES {
            self.flush().await?;
        }
        Ok(())
    }

    fn note_gone(&mut self, parcel: &PackedValue) {
        let is_ahead = parcel.score.parse().is_ok_and(|time: f64| time > clock::now() as f64);
        self.outcome.gone += 1;
        self.lacks_one_not_due |= parcel.kind == PackedKind::Dead || is_ahead;
    }

    async fn flush(&mut self) -> Result<()> {
        let (Batch { numbers, parcels, .. }, end) =
            (std::mem::take(&mut self.batch), self.values());
        if let Some(round) = &mut self.round {
            let added = round.advance(&self.store, &numbers, &parcels, end).await;
            self.outcome.added += added.map_err(|it| it.after_changing(self.outcome.added))?;
        }
        Ok(())
    }

    async fn end(&mut self) -> Result<()> {
        self.flush().await?;
        let Some(round) = &mut self.round else { return Ok(()) };
        round.end(&self.store).await.map_err(|error| error.after_changing(self.outcome.added))
    }

    /// Stores what has been read, and fails.
    async fn refuse(&mut self, why: &str) -> Result<()> {
        self.flush().await?;
        let error = Error::invalid(format_args!("line {}: {why}", self.line_number));
        Err(match self.outcome.added {
            0 => error,
            _ => error.after(
                "the values up to there have been imported; the whole file would add only the rest",
            ),
        })
    }
}

impl fmt::Debug for Import {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Import").field("queue", &self.store.name()).finish_non_exhaustive()
    }
}
