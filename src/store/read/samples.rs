//! Reads a few of a queue's values, and keeps the format that was last seen.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use crate::codec::fit::{Sample, Shapes};
use crate::connection::{Request, parse};
use crate::store::context::Context;
use crate::store::pending::entry;
use crate::{Error, Result};

/// A larger value would make a write wait for too long, so it is no evidence of its queue's format.
pub(crate) const LARGEST_SAMPLED: usize = 1 << 20;
/// How many values are read at each end to prove a miss.
const AT_AN_END: usize = 8;
const REMEMBERED_FOR: Duration = Duration::from_secs(30 * 24 * 3600);

pub(crate) struct Samples(pub(in crate::store) Arc<Context>);

script! {
    ReadSample runs sample.lua
    shared [read_batch]
    keys [ready, pending, order, format]
    args {
        newest: usize, last_due: usize, first_due: usize, ready_tail: usize, ready_head: usize,
        largest: usize, depth: usize
    }
    returns struct Sampled {
        /// Members from the order list's tail, and from the pending set's last and first deadlines.
        newest: Vec<Vec<u8>>,
        last_due: Vec<Vec<u8>>,
        first_due: Vec<Vec<u8>>,
        /// Payloads from the ends of the ready list.
        ready_tail: Vec<Vec<u8>>,
        ready_head: Vec<Vec<u8>>,
        /// The format that was last seen.
        remembered: Vec<u8>,
        too_large: usize,
    }
}

/// Asks for no values, and has no limit of size.
const NO_SAMPLE: ReadSample = ReadSample {
    newest: 0,
    last_due: 0,
    first_due: 0,
    ready_tail: 0,
    ready_head: 0,
    largest: usize::MAX,
    depth: 0,
};

/// What [`Samples::newest`] has read.
#[derive(Default)]
pub(crate) struct Newest {
    pub sample: Sample,
    /// Some values were too large to return, and cost Redis as much to read.
    pub was_costly: bool,
}

impl Samples {
    /// The pending payloads that were offered last, are due last and are due first.
    pub(crate) async fn pending_ends(&self) -> Result<Vec<Vec<u8>>> {
        let (newest, last_due, first_due) = (AT_AN_END, AT_AN_END, AT_AN_END);
        let request = self.request(ReadSample { newest, last_due, first_due, ..NO_SAMPLE });
        let Sampled { newest, last_due, first_due, .. } = self.0.call(request).await?;
        let members = newest.iter().chain(&last_due).chain(&first_due);
        Ok(members.filter_map(|member| Some(entry::unpack(member)?.1.to_vec())).collect())
    }

    /// The payloads at both ends of the ready list.
    pub(crate) async fn ready_ends(&self) -> Result<Vec<Vec<u8>>> {
        let script = ReadSample { ready_tail: AT_AN_END, ready_head: AT_AN_END, ..NO_SAMPLE };
        let Sampled { ready_tail, ready_head, .. } = self.0.call(self.request(script)).await?;
        Ok([ready_tail, ready_head].concat())
    }

    /// For a write whose retry timeout counts from `since`. Like the write, it goes on while the client
    /// is closing.
    pub(crate) async fn newest(&self, since: Instant) -> Result<Newest> {
        self.0.connection.call(self.newest_request().since(since)).await.map(Newest::from_reply)
    }

    /// The same from one attempt.
    pub(crate) async fn newest_if_reachable(&self) -> Result<Newest> {
        parse(self.attempt(self.newest_request()).await?).map(Newest::from_reply)
    }

    /// Puts `newer` before the shapes that are remembered, and returns them all. It tries only once,
    /// and may overwrite what another client adds meanwhile, which that client then adds again.
    pub(crate) async fn remember(&self, newer: &Shapes) -> Result<Shapes> {
        let key = &self.0.keys.format;
        let stored: Option<Vec<u8>> = parse(self.attempt(self.0.query("GET", key)).await?)?;
        let all = newer.before(&Shapes::parse(&stored.unwrap_or_default()));
        let set = self.0.command("SET", key).arg(all.to_string());
        self.attempt(set.arg("EX").arg(REMEMBERED_FOR.as_secs())).await?;
        Ok(all)
    }

    /// The key that remembers the format.
    pub(crate) fn format_key(&self) -> &str {
        &self.0.keys.format
    }

    fn newest_request(&self) -> Request {
        let (newest, last_due, ready_tail, largest, depth) = (32, 16, 32, LARGEST_SAMPLED, 1000);
        self.request(ReadSample { newest, last_due, ready_tail, largest, depth, ..NO_SAMPLE })
    }

    fn request(&self, script: ReadSample) -> Request {
        script.request(&self.0.keys).repeatable()
    }

    async fn attempt(&self, request: Request) -> Result<redis::Value> {
        self.0.connection.attempt(&request).await.map_err(Error::from)
    }
}

impl Newest {
    fn from_reply(reply: Sampled) -> Self {
        let Sampled { newest, last_due, ready_tail: ready, remembered, too_large, .. } = reply;
        let mut sample =
            Sample { ready, remembered: Shapes::parse(&remembered), ..Sample::default() };
        let mut met = HashSet::new();
        let members = newest.iter().chain(&last_due).filter(|member| met.insert(*member));
        for (id, payload) in members.filter_map(|member| entry::unpack(member)) {
            let values =
                if entry::is_universal(id) { &mut sample.rusts } else { &mut sample.javas };
            values.push(payload.to_vec());
        }
        Self { sample, was_costly: too_large > 0 }
    }
}
