//! Takes values out of a queue as parcels, and stores parcels in one, so that none is lost or doubled.
//!
//! Parcels are numbered within a *series*: one export file, or one run of a move. The queue that
//! receives them keeps a *mark* of how far each series has come, in the script that stores them.

use std::sync::Arc;

use tokio::time::Instant;

use super::entry::Row;
use super::keyspace::Keyspace;
use super::parcel::{Parcel, Parts};
use super::write::IfPending;
use super::{scripts, server};
use crate::connection::{Master, Request, parse};
use crate::{Error, ErrorKind, Result, clock};

/// How long a queue remembers a series, and its own identity.
const REMEMBERED_MILLIS: u64 = 30 * 24 * 3600 * 1000;
/// Outlives any late copy of a call.
const LABEL_MILLIS: u64 = 24 * 3600 * 1000;

pub(crate) struct Freight(pub(super) Arc<Keyspace>);

/// Consecutive parcels of one series.
pub(crate) struct Consignment {
    pub series: String,
    pub first: u64,
    pub parcels: Vec<Parcel>,
}

/// The queue that a move goes to.
#[derive(Clone, Default)]
pub(crate) struct Destination {
    pub identity: String,
    /// For people.
    pub words: String,
}

/// How far one run of a move has come.
pub(crate) struct Packing {
    series: String,
    next: u64,
    /// The score and id of the last job that was passed over, because a worker held it.
    passed: Option<(String, Vec<u8>)>,
}

impl Packing {
    pub(crate) fn new() -> Self {
        Self { series: uuid::Uuid::new_v4().simple().to_string(), next: 0, passed: None }
    }
}

/// What is in the outbox.
pub(crate) struct Packed {
    pub consignment: Consignment,
    pub destination: Destination,
    pub has_more: bool,
}

impl Freight {
    /// Fills the outbox with up to `most` values for `to`, unless it holds a batch already, and gives what it holds.
    pub(crate) async fn pack(
        &self,
        packing: &mut Packing,
        to: &Destination,
        most: usize,
    ) -> Result<Packed> {
        let keys = &self.0.keys;
        let names = keys.for_parcel_script(&[&keys.inbox, &keys.outbox, &keys.outbox_label]);
        self.0.find_rooms(Instant::now()).await?;
        let request = self.0.room_script(&scripts::PACK_PARCELS, &names, &[]).repeatable();
        let request = request.arg(clock::now()).arg(most);
        let request = request.arg(&packing.series).arg(packing.next);
        let request = request.arg(&to.identity).arg(&to.words);
        let request = request.arg(packing.passed.clone().unwrap_or(("-inf".into(), Vec::new())));
        type Reply = (String, u64, String, String, Vec<Parts>, (String, Vec<u8>), bool);
        let (series, first, identity, words, parts, passed, has_more): Reply =
            self.0.call(request).await?;
        packing.next = packing.next.max(first.saturating_add(parts.len() as u64));
        packing.passed = has_more.then_some(passed);
        let parcels = parts.into_iter().map(Parcel::from_parts).collect::<Result<_>>()?;
        let consignment = Consignment { series, first, parcels };
        Ok(Packed { consignment, destination: Destination { identity, words }, has_more })
    }

    /// Empties the outbox, if it still holds what has `arrived`.
    pub(crate) async fn clear_outbox(&self, arrived: &Consignment) -> Result<()> {
        let keys = &self.0.keys;
        let request = self.0.script(&scripts::CLEAR_OUTBOX, &[&keys.outbox, &keys.outbox_label]);
        let request = request.arg(&arrived.series).arg(arrived.first).arg(LABEL_MILLIS);
        self.0.call::<bool>(request.repeatable()).await.map(drop)
    }

    /// Names the batch that is in the outbox or was there last, and says where that goes.
    pub(crate) async fn outbox_label(&self) -> Result<(Option<String>, Option<String>)> {
        self.0
            .call(self.0.query("HMGET", &self.0.keys.outbox_label).arg("first").arg("words"))
            .await
    }

    /// Stores the parcels that the queue has not had yet, waits for `replicas` as offers do, and counts
    /// them. After a lost reply the count can be too low.
    pub(crate) async fn unpack(
        &self,
        consignment: &Consignment,
        if_pending: IfPending,
        replicas: Option<usize>,
    ) -> Result<usize> {
        self.0.connection.lifecycle.ensure_open()?;
        let keys = &self.0.keys;
        self.0.find_rooms(Instant::now()).await?;
        let mark = keys.mark(&consignment.series);
        let request =
            self.0.room_script(&scripts::UNPACK_PARCELS, &keys.for_parcel_script(&[]), &[&mark]);
        let request = request.arg(consignment.first).arg(REMEMBERED_MILLIS);
        let request =
            request.arg(clock::now()).arg(&keys.channel).arg(if_pending.word()).repeatable();
        let request = consignment.parcels.iter().fold(request, |request, parcel| {
            request.arg(parcel.letter()).arg(&parcel.score).arg(&parcel.name).arg(&parcel.body)
        });
        match self.0.connection.replicate(&request, replicas).await {
            Ok(answer) => parse(answer.reply),
            Err(error) => Err(self.0.explain(error).await),
        }
    }

    /// Whether any parcel of `series` has been stored here.
    pub(crate) async fn knows(&self, series: &str) -> Result<bool> {
        self.0.call(self.0.query("EXISTS", &self.0.keys.mark(series))).await
    }

    /// Lets all of `series` be stored again.
    pub(crate) async fn forget(&self, series: &str) -> Result<()> {
        self.0.call::<usize>(self.0.command("UNLINK", &self.0.keys.mark(series))).await.map(drop)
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
        let database = self.0.connection.settings().database;
        let address = self.master().await?.address;
        let words = format!("{:?} in database {database} of {address}", self.0.keys.ready);
        Ok(Destination { identity, words })
    }

    /// Digests that stand for this very queue: by its server's address, and by that server's run.
    pub(crate) async fn origins(&self) -> Result<Vec<String>> {
        let master = self.master().await?;
        let info = match server::info(&self.0.connection, &master).await {
            Err(error) if error.is_forbidden() => None,
            outcome => Some(outcome?),
        };
        let run = info.and_then(|info| info.get::<String>("run_id"));
        let database = self.0.connection.settings().database;
        let digest = |server| {
            let place = format!("{server}/{database}/{}", self.0.keys.ready);
            hex::encode(&sha1_smol::Sha1::from(place).digest().bytes()[..8])
        };
        Ok([master.address].into_iter().chain(run).map(digest).collect())
    }

    /// For each of these pending entries, the digest of its key, or nothing if it has no key.
    pub(crate) async fn key_digests(&self, rows: &[Row]) -> Result<Vec<Vec<u8>>> {
        let keys = &self.0.keys;
        if rows.is_empty() || !self.0.call::<bool>(self.0.query("EXISTS", &keys.index)).await? {
            return Ok(vec![Vec::new(); rows.len()]);
        }
        let append = |request| {
            rows.iter().fold(request, |request: Request, row| {
                request.arg(&row.score).arg(&row.member[..row.member.len().min(8)])
            })
        };
        let names = keys.for_pending_script(&[]);
        let digests = self.0.read(&scripts::KEY_DIGESTS_READER, &names, append).await?;
        digests.ok_or_else(|| {
            Error::new(
                ErrorKind::Denied,
                "the keys of offers can only be read by a script: allow this user EVAL_RO",
            )
        })
    }

    async fn master(&self) -> Result<Master> {
        let connection = &self.0.connection;
        let mut masters = connection.masters().await?.into_iter();
        let owner = masters.find(|it| connection.topology.are_together(it.slot, self.0.keys.slot));
        owner.ok_or_else(|| {
            Error::new(ErrorKind::Unavailable, "no Cluster node serves the queue's slot")
        })
    }
}
