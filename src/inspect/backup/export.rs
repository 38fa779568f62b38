//! Writes a queue as lines.

use std::fmt;
use std::sync::Arc;

use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};

use super::file::{Chain, Header, Line, MAX_EXPORT_LINE_BYTES};
use super::settings::QueueSettings;
use crate::inspect::inspector::Inspector;
use crate::store::entry::Row;
use crate::store::{BATCH_VALUES, Counts, JobRow, JobSet, LeaseScope, Parcel, ParcelKind, Store};
use crate::{Error, ErrorKind, Result};

/// An export of one queue that is under way, made by [`Inspector::export`].
#[must_use = "an export does nothing unless its steps are taken"]
pub struct Export {
    store: Arc<Store>,
    stage: Stage,
    steps: BoxStream<'static, Result<Vec<Parcel>>>,
    chain: Chain,
    before: Snapshot,
    values: usize,
    has_changed: bool,
}

enum Stage {
    Header(Header),
    Values,
    Over,
}

/// Enough to tell that a queue is in use.
#[derive(PartialEq)]
struct Snapshot {
    counts: [usize; 4],
    total: usize,
    first_deadline: Option<i64>,
    ready_head: Option<sha1_smol::Digest>,
}

impl Inspector {
    /// Starts to write all of `queue` as text that [`import`](Self::import) reads: each value's
    /// exact bytes, with its deadline, key, attempts and error, and the queue's settings. This
    /// changes nothing, and needs little memory however large the queue is.
    ///
    /// An export is not a snapshot. If the queue is in use, a value that moves on can be written
    /// twice, and one that moves back can be missed: see [`Export::has_changed`].
    ///
    /// # Errors
    /// - [`Server`](crate::ErrorKind::Server) if a [move](Self::move_to) of the queue is
    ///   unfinished.
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if `queue` is not a
    ///   [valid name](Inspector#queue-names).
    /// - The [errors that any call can give](crate::Error#errors-that-any-call-can-give).
    ///
    /// # Cancel safety
    /// This method only reads, so dropping its future changes nothing.
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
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
    /// # Ok(()) }
    /// ```
    pub async fn export(&self, queue: &str) -> Result<Export> {
        let store = Arc::new(self.catalog.open(queue)?);
        let counts = store.census.count().await?;
        if counts.moving > 0 {
            let message =
                "a move of this queue holds some of its values; let the move finish first";
            return Err(Error::new(ErrorKind::Server, message));
        }
        let header = Header {
            series: uuid::Uuid::new_v4().simple().to_string(),
            queue: self.catalog.full_name(queue)?,
            origins: store.freight.origins().await?,
            settings: QueueSettings::read(&store).await?,
        };
        Ok(Export {
            stage: Stage::Header(header),
            steps: parcels(&store),
            chain: Chain::default(),
            before: Snapshot::take(&store, counts).await?,
            values: 0,
            has_changed: false,
            store,
        })
    }
}

impl Export {
    /// The next few lines, each with its line break, or `None` after the last.
    ///
    /// # Errors
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if a value needs a line of over
    ///   [`MAX_EXPORT_LINE_BYTES`].
    /// - The [errors that any call can give](crate::Error#errors-that-any-call-can-give).
    ///
    /// The export is then over, and lacks its last line, by which an import knows that.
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
        self.values
    }

    /// Once the export is over: whether the queue was seen to change meanwhile, so that the file
    /// may not be an exact picture of any one moment.
    pub fn has_changed(&self) -> bool {
        self.has_changed
    }

    async fn next_text(&mut self) -> Result<Option<String>> {
        let lines = match &self.stage {
            Stage::Over => return Ok(None),
            Stage::Header(header) => {
                let lines = vec![Line::Header(header.clone())];
                self.stage = Stage::Values;
                lines
            }
            Stage::Values => match self.steps.try_next().await? {
                Some(parcels) => {
                    self.values += parcels.len();
                    parcels.into_iter().map(Line::Value).collect()
                }
                None => {
                    let after =
                        Snapshot::take(&self.store, self.store.census.count().await?).await?;
                    self.has_changed = after != self.before || after.total != self.values;
                    self.stage = Stage::Over;
                    vec![Line::End(self.values as u64)]
                }
            },
        };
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

impl Snapshot {
    async fn take(store: &Store, counts: Counts) -> Result<Self> {
        Ok(Self {
            counts: [counts.pending, counts.ready, counts.in_flight(), counts.dead],
            total: counts.values(),
            first_deadline: counts.first_deadline,
            ready_head: store.census.heads().await?.ready,
        })
    }
}

/// In the order in which a value passes through the states, so that one which moves on is not missed.
fn parcels(store: &Arc<Store>) -> BoxStream<'static, Result<Vec<Parcel>>> {
    let of_row = |kind, Row { member, score }, name| Parcel { kind, score, name, body: member };
    let indexed = Arc::clone(store);
    let pending = store.pending.scan(None).and_then(move |rows| {
        let store = Arc::clone(&indexed);
        async move {
            let digests = store.freight.key_digests(&rows).await?;
            let keyed = rows.into_iter().zip(digests);
            Ok(keyed.map(|(row, digest)| of_row(ParcelKind::Pending, row, digest)).collect())
        }
    });
    let ready = |payloads: Vec<_>| payloads.into_iter().map(Parcel::ready).collect();
    let jobs = |set, kind| {
        let parcel = move |JobRow { row, record }| {
            Some(Parcel { kind, score: row.score, name: row.member, body: record? })
        };
        let steps = store.records.walk(set, None, BATCH_VALUES);
        steps.map_ok(move |jobs| jobs.into_iter().filter_map(parcel).collect())
    };
    let junk = store.pending.junk().map_ok(move |rows| {
        rows.into_iter().map(|row| of_row(ParcelKind::Junk, row, Vec::new())).collect()
    });
    let holding = Arc::clone(store);
    let held = stream::once(async move {
        let lists = stream::iter(holding.held.lists_within(LeaseScope::All).await?);
        Ok::<_, Error>(lists.then(move |list| {
            let store = Arc::clone(&holding);
            async move { store.held.values(&list).await }
        }))
    });
    pending
        .chain(store.ready.pages(BATCH_VALUES).map_ok(ready))
        .chain(held.try_flatten().map_ok(ready))
        .chain(store.jobs.inbox_pages(BATCH_VALUES).map_ok(ready))
        .chain(jobs(JobSet::Due, ParcelKind::Retry))
        .chain(jobs(JobSet::Dead, ParcelKind::Dead))
        .chain(junk)
        .fuse()
        .boxed()
}

impl fmt::Debug for Export {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Export").field("queue", &self.store.name()).finish_non_exhaustive()
    }
}
