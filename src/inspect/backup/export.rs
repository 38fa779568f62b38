//! Writes a queue as the lines of an export file.

use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use futures::TryStreamExt;

use super::file::{ChecksumChain, Header, Line, MAX_EXPORT_LINE_BYTES};
use super::scan::{self, Steps};
use super::settings::QueueSettings;
use crate::inspect::inspector::Inspector;
use crate::store::{Counts, PackedValue, Store};
use crate::{Error, Result};

/// An export of one queue that is under way, made by [`Inspector::export`].
#[must_use = "an export does nothing unless its steps are taken"]
pub struct Export {
    store: Arc<Store>,
    stage: Stage,
    steps: Steps,
    chain: ChecksumChain,
    hasher: RandomState,
    /// How many values the queue had at the start.
    expected: usize,
    written: Digest,
    has_changed: bool,
}

enum Stage {
    Header(Header),
    Values,
    /// The queue is read once more, to see that it holds just what was written.
    Check(Digest),
    Over,
}

/// A hash of some values that does not depend on their order. It leaves out their times, since a
/// value that has only been rescheduled is neither lost nor doubled.
#[derive(Default, PartialEq)]
struct Digest {
    values: usize,
    sum_of_hashes: u64,
}

impl Inspector {
    /// Starts to write all of `queue` as text that [`import`](Self::import) reads: each value's
    /// exact bytes, with its deadline, key, attempts and error, and the queue's settings and schedules. This
    /// changes nothing, and needs little memory however large the queue is.
    ///
    /// Redis cannot give a large queue at one instant, so the export reads the queue twice. If it has
    /// changed meanwhile, the file may lack or repeat values. The file then says so, and so does
    /// [`Export::has_changed`].
    ///
    /// # Errors
    /// - [`Server`](crate::ErrorKind::Server) if a [move](Self::move_to) of the queue is
    ///   unfinished.
    /// - The [usual errors](Inspector#usual-errors).
    ///
    /// # Cancel safety
    /// This method only reads, so dropping its future changes nothing.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// let orders = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?;
    /// orders.put(&7).await?;
    ///
    /// let mut export = client.inspector().export("orders").await?;
    /// let mut file = String::new();
    /// while let Some(lines) = export.next_step().await? {
    ///     file += &lines;
    /// }
    /// assert_eq!((export.values(), export.has_changed()), (1, false));
    ///
    /// let mut import = client.inspector().import("copy")?;
    /// for line in file.lines() {
    ///     import.add_line(line.as_bytes()).await?;
    /// }
    /// assert_eq!(import.finish().await?.added, 1);
    /// # Ok(()) });
    /// ```
    pub async fn export(&self, queue: &str) -> Result<Export> {
        let store = Arc::new(self.catalog.open(queue)?);
        let expected = stored_values(&scan::count(&store).await?);
        let header = Header {
            series: uuid::Uuid::new_v4().simple().to_string(),
            queue: self.catalog.full_name(queue)?,
            settings: QueueSettings::read(&store).await?,
            schedules: store.schedules.read_all().await?,
        };
        Ok(Export {
            stage: Stage::Header(header),
            steps: scan::packed_values(&store),
            chain: ChecksumChain::default(),
            hasher: RandomState::new(),
            expected,
            written: Digest::default(),
            has_changed: false,
            store,
        })
    }
}

impl Export {
    /// The next few lines, each with its line break, or `None` after the last.
    ///
    /// # Errors
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if a value needs a line of over 128 MiB.
    /// - The [errors that any call can give](crate::Error#errors-that-any-call-can-give).
    ///
    /// The export is then over. The file lacks its last line, so an import knows that it is cut
    /// off.
    ///
    /// # Cancel safety
    /// This method is cancel safe: if the future is dropped, no line is lost.
    pub async fn next_step(&mut self) -> Result<Option<String>> {
        let outcome = self.next_text().await;
        if outcome.is_err() {
            self.stage = Stage::Over;
        }
        outcome
    }

    /// How many values have been written so far.
    pub fn values(&self) -> usize {
        self.written.values
    }

    /// Once the export is over: whether the queue has changed meanwhile, so that the file may lack or
    /// repeat values. An import of such a file stores what it has, and then fails.
    pub fn has_changed(&self) -> bool {
        self.has_changed
    }

    async fn next_lines(&mut self) -> Result<Option<Vec<Line>>> {
        let is_exact = loop {
            match &mut self.stage {
                Stage::Over => return Ok(None),
                Stage::Header(header) => {
                    let lines = vec![Line::Header(header.clone())];
                    self.stage = Stage::Values;
                    return Ok(Some(lines));
                }
                Stage::Values => match self.steps.try_next().await? {
                    Some(values) => {
                        self.written.add(&self.hasher, &values);
                        return Ok(Some(values.into_iter().map(Line::Value).collect()));
                    }
                    None if self.written.values != self.expected => break false,
                    None => {
                        self.steps = scan::packed_values(&self.store);
                        self.stage = Stage::Check(Digest::default());
                    }
                },
                Stage::Check(found) => match self.steps.try_next().await? {
                    Some(values) => found.add(&self.hasher, &values),
                    None => {
                        let at_end = stored_values(&self.store.stats.count().await?);
                        break *found == self.written && at_end == self.expected;
                    }
                },
            }
        };
        self.has_changed = !is_exact;
        self.stage = Stage::Over;
        Ok(Some(vec![Line::End { values: self.written.values as u64, is_exact }]))
    }

    async fn next_text(&mut self) -> Result<Option<String>> {
        let Some(lines) = self.next_lines().await? else { return Ok(None) };
        let mut text = String::new();
        for line in lines {
            let line = self.chain.write(&line);
            if line.len() >= MAX_EXPORT_LINE_BYTES {
                return Err(Error::invalid("a value is too large for a line of 128 MiB"));
            }
            text += &line;
            text.push('\n');
        }
        Ok(Some(text))
    }
}

impl Digest {
    fn add(&mut self, hasher: &RandomState, values: &[PackedValue]) {
        self.values += values.len();
        for PackedValue { kind, name, body, .. } in values {
            self.sum_of_hashes =
                self.sum_of_hashes.wrapping_add(hasher.hash_one((kind, name, body)));
        }
    }
}

/// How many values an export should write. Jobs are counted by their records, since a lease, retry
/// or dead letter whose record is gone has no value.
fn stored_values(counts: &Counts) -> usize {
    counts.values() - counts.job_rows() + counts.job_records
}

impl fmt::Debug for Export {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Export").field("queue", &self.store.name()).finish_non_exhaustive()
    }
}
