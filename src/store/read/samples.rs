//! Reads a few of a queue's values, and keeps the format that was last seen.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use crate::codec::fit::{Sample, Shapes};
use crate::connection::{Request, parse};
use crate::store::pending::entry;
use crate::store::requests::Requests;
use crate::store::script;
use crate::{Error, Result};

/// A larger value would make a write wait for too long, so it is no evidence of its queue's format.
pub(crate) const LARGEST_SAMPLED: usize = 1 << 20;
/// How many values are read at each end to prove a miss.
const AT_AN_END: usize = 8;
const REMEMBERED_FOR: Duration = Duration::from_secs(30 * 24 * 3600);

pub(crate) struct Samples(pub(in crate::store) Arc<Requests>);

/// How many values `sample.lua` reads at each place.
#[derive(Default)]
struct Counts {
    newest: usize,
    last_due: usize,
    first_due: usize,
    ready_tail: usize,
    ready_head: usize,
    /// How far from the order list's tail it looks for Java's values.
    depth: usize,
}

/// What [`Samples::newest`] has read.
#[derive(Default)]
pub(crate) struct Newest {
    pub sample: Sample,
    /// Some values were too large to return, and cost Redis as much to read.
    pub was_costly: bool,
}

type Items = Vec<Vec<u8>>;
type Reply = (Items, Items, Items, Items, Items, Vec<u8>, usize);

impl Samples {
    /// The pending payloads that were offered last, are due last and are due first.
    pub(crate) async fn pending_ends(&self) -> Result<Vec<Vec<u8>>> {
        let (newest, last_due, first_due) = (AT_AN_END, AT_AN_END, AT_AN_END);
        let counts = Counts { newest, last_due, first_due, ..Counts::default() };
        let (newest, last_due, first_due, ..): Reply =
            self.0.call(self.request(&counts, usize::MAX)).await?;
        let members = newest.iter().chain(&last_due).chain(&first_due);
        Ok(members.filter_map(|member| Some(entry::unpack(member)?.1.to_vec())).collect())
    }

    /// The payloads at both ends of the ready list.
    pub(crate) async fn ready_ends(&self) -> Result<Vec<Vec<u8>>> {
        let counts = Counts { ready_tail: AT_AN_END, ready_head: AT_AN_END, ..Counts::default() };
        let (_, _, _, tail, head, ..): Reply =
            self.0.call(self.request(&counts, usize::MAX)).await?;
        Ok([tail, head].concat())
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
        let counts =
            Counts { newest: 32, last_due: 16, ready_tail: 32, depth: 1000, ..Counts::default() };
        self.request(&counts, LARGEST_SAMPLED)
    }

    fn request(&self, counts: &Counts, largest: usize) -> Request {
        let keys = &self.0.keys;
        self.0
            .script(&script::SAMPLE, &[&keys.ready, &keys.pending, &keys.order, &keys.format])
            .arg(&[counts.newest, counts.last_due, counts.first_due])
            .arg(&[counts.ready_tail, counts.ready_head, largest, counts.depth])
            .repeatable()
    }

    async fn attempt(&self, request: Request) -> Result<redis::Value> {
        self.0.connection.attempt(&request).await.map_err(Error::from)
    }
}

impl Newest {
    fn from_reply((newest, last_due, _, ready, _, remembered, too_large): Reply) -> Self {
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
