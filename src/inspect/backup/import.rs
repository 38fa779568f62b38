//! Stores the lines of an export in a queue.

use std::fmt;

use super::file::{Chain, Header, Line, MAX_EXPORT_LINE_BYTES};
use super::present::Present;
use crate::inspect::inspector::Inspector;
use crate::store::{BATCH_BYTES, BATCH_PARCELS, Consignment, IfPending, Parcel, Store};
use crate::{Error, Result};

/// An import into one queue that is under way, made by [`Inspector::import`]. Set its options, give
/// it each line of the file, and then call [`finish`](Self::finish).
#[must_use = "an import does nothing unless it is given lines"]
pub struct Import {
    inspector: Inspector,
    store: Store,
    is_dry_run: bool,
    is_again: bool,
    merges: bool,
    chain: Chain,
    line_number: usize,
    stage: Stage,
    /// Read, and not yet stored.
    batch: Consignment,
    batch_bytes: usize,
    /// Empty unless the queue may still have the file's values.
    present: Present,
    matched_by_bytes: usize,
    added: usize,
}

#[derive(PartialEq)]
enum Stage {
    Header,
    Values,
    Ended,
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
    /// How many of those others were known to be there by their bytes alone. See [`Import::merge`].
    pub matched_by_bytes: usize,
}

impl Inspector {
    /// Starts to restore an [`export`](Self::export) into `queue`, which may have any name and may
    /// hold values. Tickets, keys and ids work as they did. A value that a worker held becomes a
    /// retry that is due when its lease would have ended. See [`export`](Self::export) for an example.
    ///
    /// The queue remembers for 30 days how far it has come with the file. So an import that was
    /// interrupted goes on where it stopped, and one that is repeated adds nothing, even if values
    /// have been delivered since. A key that is taken keeps its value. A queue with no values
    /// gets those of the file's settings that it lacks.
    ///
    /// # Errors
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) if `queue` is not a
    /// [valid name](Inspector#queue-names). Errors from Redis come from the [`Import`].
    pub fn import(&self, queue: &str) -> Result<Import> {
        Ok(Import {
            inspector: self.clone(),
            store: self.catalog.open(queue)?,
            is_dry_run: false,
            is_again: false,
            merges: false,
            chain: Chain::default(),
            line_number: 0,
            stage: Stage::Header,
            batch: Consignment { series: String::new(), first: 0, parcels: Vec::new() },
            batch_bytes: 0,
            present: Present::default(),
            matched_by_bytes: 0,
            added: 0,
        })
    }
}

impl Import {
    /// Sets whether only to check the file, and send nothing to Redis. Default: false.
    pub fn dry_run(mut self, dry_run: bool) -> Self {
        self.is_dry_run = dry_run;
        self
    }

    /// Sets whether to forget that this file has been imported into the queue before, so that
    /// values which have left the queue since are added again. Default: false.
    pub fn again(mut self, again: bool) -> Self {
        self.is_again = again;
        self
    }

    /// Sets whether to add a value even if the queue has one with the same bytes. Default: false.
    ///
    /// This matters only with [`again`](Self::again), or if the file is of this very queue, as far
    /// as its name and its server's address or process tell. A value that is due has no lasting id,
    /// so there an equal value is taken to be the same one. That needs 8 bytes of memory for each
    /// value in the queue.
    pub fn merge(mut self, merge: bool) -> Self {
        self.merges = merge;
        self
    }

    /// Reads the file's next line, with or without its line break. Values are stored in batches.
    /// Blank lines and a byte order mark are skipped.
    ///
    /// # Errors
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput), with the line's number, if the line is
    ///   damaged, out of place or over [`MAX_EXPORT_LINE_BYTES`]. The values before it have then
    ///   been stored.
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
            Stage::Ended => Err("it comes after the export's last line".into()),
            Stage::Header | Stage::Values => self.chain.read(text),
        };
        self.stage = match read {
            Ok(Line::Header(header)) => self.begin(header).await.map(|()| Stage::Values)?,
            Ok(Line::Value(parcel)) => self.add(parcel).await.map(|()| Stage::Values)?,
            Ok(Line::End(count)) if count == self.values() => {
                self.flush().await.map(|()| Stage::Ended)?
            }
            Ok(Line::End(_)) => return self.refuse("its count of values is wrong").await,
            Err(why) => return self.refuse(&why).await,
        };
        Ok(())
    }

    /// Ends the import at the end of the file.
    ///
    /// # Errors
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if the file is empty or cut off. Its
    ///   values have then been stored.
    /// - The [errors that any call can give](crate::Error#errors-that-any-call-can-give).
    ///
    /// # Cancel safety
    /// If the future is dropped, some values of a file that is cut off may not have been stored.
    pub async fn finish(mut self) -> Result<Imported> {
        match self.stage {
            Stage::Ended => {}
            Stage::Header => return Err(Error::invalid("the file is empty")),
            Stage::Failed => return Err(Error::invalid("this import has failed; start another")),
            Stage::Values => self.refuse("the file is cut off after it").await?,
        }
        Ok(Imported {
            values: self.values() as usize,
            added: self.added,
            matched_by_bytes: self.matched_by_bytes,
        })
    }

    fn values(&self) -> u64 {
        self.batch.first + self.batch.parcels.len() as u64
    }

    async fn begin(&mut self, header: Header) -> Result<()> {
        self.batch.series = header.series;
        if self.is_dry_run {
            return Ok(());
        }
        let catalog = &self.inspector.catalog;
        if self.is_again {
            self.store.freight.forget(&self.batch.series).await?;
        }
        if !self.store.freight.knows(&self.batch.series).await? {
            header.settings.give_to(catalog, self.store.name()).await?;
        }

        let origins = self.store.freight.origins().await?;
        let is_same_queue = origins.iter().any(|origin| header.origins.contains(origin));
        if (is_same_queue || self.is_again) && !self.merges {
            self.present = Present::read(&self.inspector, self.store.name()).await?;
        }
        Ok(())
    }

    async fn add(&mut self, mut parcel: Parcel) -> Result<()> {
        if self.present.has_entry(&parcel) {
            parcel = Parcel::omitted();
        } else if self.present.has_equal(&parcel) {
            self.matched_by_bytes += 1;
            parcel = Parcel::omitted();
        }
        self.batch_bytes += parcel.body.len();
        self.batch.parcels.push(parcel);
        if self.batch.parcels.len() >= BATCH_PARCELS || self.batch_bytes >= BATCH_BYTES {
            self.flush().await?;
        }
        Ok(())
    }

    async fn flush(&mut self) -> Result<()> {
        if !self.is_dry_run && !self.batch.parcels.is_empty() {
            let outcome = self.store.freight.unpack(&self.batch, IfPending::Keep, None).await;
            self.added += outcome.map_err(|error| error.after_changing(self.added))?;
        }
        self.batch.first = self.values();
        self.batch.parcels.clear();
        self.batch_bytes = 0;
        Ok(())
    }

    /// Stores what has been read, and fails.
    async fn refuse(&mut self, why: &str) -> Result<()> {
        self.flush().await?;
        let error = Error::invalid(format_args!("line {}: {why}", self.line_number));
        Err(match self.added {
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
