//! Stores packed values in a queue, so that none is lost or doubled.
//!
//! The values are numbered within a *series*: one export file, or one move. The queue that receives them
//! keeps a *mark* of how far each series has come. The script that stores a batch also changes the mark,
//! and does neither unless the mark is the one that the caller has seen last. So a batch is never stored
//! twice, nor behind a gap that a restart has left.

use std::fmt;
use std::sync::Arc;

use super::packed_value::PackedValue;
use crate::connection::parse;
use crate::host;
use crate::store::context::Context;
use crate::store::pending::entry::Row;
use crate::store::read::reader::Reader;
use crate::{Error, ErrorKind, Result, clock};

/// How long a queue remembers a move that has ended, and its own identity.
const REMEMBERED_MILLIS: u64 = 30 * 24 * 3600 * 1000;
/// The first word in the note of a series that has ended.
const ENDED: &str = "ended";

script! {
    StoreBatch<'a> runs store_batch.lua
    shared [history, preflight, pending, binary_search, locate, remove_positions, remove_from_order_list, room, retries, entry]
    local ["../jobs/records/job_record", "../ready/notes/ready_notes", "../jobs/lines/line", "packed_value", "store_values"]
    keys [ready, pending, order, drop_mode, key_index, sort_mode, resort_changes, resort_state, junk, jobs, due, dead, retries, lines, moved_keys, controls, history, ready_notes]
    given_keys [mark]
    last_keys counters
    args { host: &'a str, expected_mark: String, new_mark: String, lifetime: String, source: &'a str, now: i64, channel: &'a str }
    last_args parts
    returns struct StoreReply {
        /// As it is afterwards.
        mark: String,
        added: usize,
        conflicts: usize,
    }
}

script! {
    KeyDigests runs key_digests.lua
    shared [binary_search, locate]
    keys [pending, key_index]
    last_args entries
}

pub(crate) struct Backup(pub(in crate::store) Arc<Context>);

/// How far a series has come in the queue that receives it.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Mark {
    /// All values with lower numbers have been dealt with.
    pub count: u64,
    /// What else the sender has to remember. Empty in a mark of release 0.1.
    pub note: String,
}

impl Mark {
    pub(crate) fn ended(count: u64, id: &str) -> Self {
        Self { count, note: format!("{ENDED} {id}") }
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.note.starts_with(ENDED)
    }

    fn parse(text: &str) -> Result<Option<Self>> {
        if text.is_empty() {
            return Ok(None);
        }
        let (count, note) = text.split_once(' ').unwrap_or((text, ""));
        let mark = count.parse().ok().map(|count| Self { count, note: note.into() });
        let damaged = || Error::new(ErrorKind::Server, "the mark of an import or move is damaged");
        mark.filter(|mark| mark.to_string() == text).map(Some).ok_or_else(damaged)
    }
}

impl fmt::Display for Mark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let space = if self.note.is_empty() { "" } else { " " };
        write!(f, "{}{space}{}", self.count, self.note)
    }
}

/// The values that take a series from one mark to another. There may be none.
pub(crate) struct BackupBatch<'a> {
    pub series: &'a str,
    pub sender: Sender<'a>,
    pub from: Option<&'a Mark>,
    pub to: &'a Mark,
    pub values: &'a [PackedValue],
}

#[derive(Clone, Copy)]
pub(crate) enum Sender<'a> {
    /// A key that is taken keeps its value.
    Import,
    /// A key that is taken keeps its value, unless that came from the queue `source` too.
    Move { source: &'a str, min_replicas: Option<usize> },
}

/// What became of a [`BackupBatch`].
pub(crate) enum BatchOutcome {
    /// After a lost reply these counts can be too low.
    Stored {
        added: usize,
        /// Keyed values that were left out, because their key has another value.
        conflicts: usize,
    },
    /// Nothing has changed, because the series has this mark.
    Refused(Option<Mark>),
}

/// The queue that a move goes to.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Destination {
    pub identity: String,
    /// Its name, database and address, for people.
    pub words: String,
}

impl Backup {
    pub(crate) async fn mark(&self, series: &str) -> Result<Option<Mark>> {
        let text: Option<String> =
            self.0.call(self.0.query("GET", &self.0.keys.mark(series))).await?;
        Mark::parse(&text.unwrap_or_default())
    }

    /// Waits for replicas as offers do.
    pub(crate) async fn store_batch(&self, batch: BackupBatch<'_>) -> Result<BatchOutcome> {
        let BackupBatch { series, sender, from, to, values } = batch;
        let (source, replicas) = match sender {
            Sender::Import => ("", None),
            Sender::Move { source, min_replicas } => (source, min_replicas),
        };
        // A file can be imported again at any time, so its mark stays.
        let expires = to.has_ended() && matches!(sender, Sender::Move { .. });
        let lifetime = if expires { REMEMBERED_MILLIS.to_string() } else { String::new() };
        let keys = &self.0.keys;
        let script = StoreBatch {
            host: host::name(),
            mark: &keys.mark(series),
            counters: self.0.found_counters().await?,
            expected_mark: from.map(Mark::to_string).unwrap_or_default(),
            new_mark: to.to_string(),
            lifetime,
            source,
            now: clock::now(),
            channel: &keys.channel,
        };
        let request = script.request(keys).repeatable();
        let request = values.iter().fold(request, |request, value| {
            request.arg(value.letter()).arg(&value.score).arg(&value.name).arg(&value.body)
        });
        let StoreReply { mark, added, conflicts } =
            match self.0.connection.replicate(&request, replicas).await {
                Ok(answer) => parse(answer.reply)?,
                Err(error) => return Err(self.0.explain(error).await),
            };
        Ok(match Mark::parse(&mark)? {
            Some(found) if found == *to => BatchOutcome::Stored { added, conflicts },
            found => BatchOutcome::Refused(found),
        })
    }

    pub(crate) async fn identity(&self) -> Result<Option<String>> {
        self.0.call(self.0.query("GET", &self.0.keys.identity)).await
    }

    /// Gives the queue an identity if it has none.
    pub(crate) async fn as_destination(&self) -> Result<Destination> {
        let key = &self.0.keys.identity;
        let fresh = uuid::Uuid::new_v4().simple().to_string();
        let set = self.0.query("SET", key).arg(&fresh).arg("NX").arg("PX").arg(REMEMBERED_MILLIS);
        self.0.call::<redis::Value>(set).await?;
        self.0.call::<bool>(self.0.query("PEXPIRE", key).arg(REMEMBERED_MILLIS)).await?;
        let identity = self.identity().await?.unwrap_or(fresh);
        Ok(Destination { identity, words: self.words().await? })
    }

    /// The queue's name, database and address.
    pub(crate) async fn words(&self) -> Result<String> {
        let database = self.0.connection.settings().database;
        Ok(format!("{:?} in database {database} of {}", self.0.keys.ready, self.address().await?))
    }

    /// The address of the queue's master.
    pub(crate) async fn address(&self) -> Result<String> {
        let connection = &self.0.connection;
        // This waits until the masters have been found.
        connection.masters().await?;
        let unserved =
            || Error::new(ErrorKind::Unavailable, "no Cluster node serves the queue's slot");
        Ok(connection.topology.master_of(self.0.keys.slot).ok_or_else(unserved)?.address)
    }

    /// For each of these pending entries, the digest of its key, or nothing if it has no key.
    pub(crate) async fn key_digests(&self, rows: &[Row]) -> Result<Vec<Vec<u8>>> {
        let keys = &self.0.keys;
        if rows.is_empty() || !self.0.call::<bool>(self.0.query("EXISTS", &keys.key_index)).await? {
            return Ok(vec![Vec::new(); rows.len()]);
        }
        let script = rows.iter().fold(KeyDigests {}.request(keys), |request, row| {
            request.arg(&row.score).arg(&row.member[..row.member.len().min(8)])
        });
        let refusal = "the keys of offers can only be read by a script: allow this user EVAL_RO";
        let by_commands = || async { Err(Error::new(ErrorKind::Denied, refusal)) };
        Reader::default().read(&self.0, script, by_commands).await
    }
}
