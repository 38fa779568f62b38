//! Finds the master of each slot, and keeps that up to date.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use parking_lot::Mutex;
use redis::{Cmd, FromRedisValue, Value, cmd};
use tokio::sync::{Notify, watch};
use tokio::time::{sleep, timeout};

use super::fault::{self, Fault};
use super::link::{Dialer, Link};
use super::request::parse;
use super::settings::Address;
use super::slot::SLOTS;
use crate::{Error, ErrorKind, Result};

/// How long one source may be silent before the next is asked too.
const HEDGE: Duration = Duration::from_millis(300);
/// Spares the sources when many calls fail at once.
const SHORTEST_GAP: Duration = Duration::from_millis(100);

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Masters {
    pub is_cluster: bool,
    ranges: Vec<(RangeInclusive<u16>, Address)>,
}

impl Masters {
    fn one(address: Address) -> Self {
        Self { is_cluster: false, ranges: vec![(0..=SLOTS - 1, address)] }
    }

    pub(super) fn owner(&self, slot: u16) -> Option<&Address> {
        let at = self.ranges.partition_point(|(range, _)| *range.end() < slot);
        self.ranges.get(at).filter(|(range, _)| range.contains(&slot)).map(|(_, owner)| owner)
    }

    /// Each master, with one of its slots.
    pub(super) fn all(&self) -> HashMap<&Address, u16> {
        self.ranges.iter().map(|(range, owner)| (owner, *range.start())).collect()
    }
}

pub(super) struct Discovery {
    dialer: Arc<Dialer>,
    /// Whom to ask. The last one that answered comes first.
    sources: Vec<Address>,
    links: Mutex<HashMap<Address, Link>>,
    is_cluster: bool,
}

impl Discovery {
    pub(super) fn new(dialer: Arc<Dialer>) -> Self {
        let sources = dialer.settings.addresses.clone();
        Self { dialer, sources, links: Mutex::default(), is_cluster: false }
    }

    pub(super) async fn watch(mut self, masters: watch::Sender<Masters>, doubt: Arc<Notify>) {
        loop {
            let doubted = tokio::select! {
                () = doubt.notified() => true,
                () = sleep(self.interval()) => false,
            };
            // The usual source may be the one that is out of date.
            if doubted && (self.is_cluster || self.has_sentinels()) {
                self.sources.rotate_left(1);
            }
            match self.discover().await {
                Ok(found) if found != *masters.borrow() => {
                    let list: Vec<_> = found.all().into_keys().map(Address::to_string).collect();
                    tracing::info!(masters = ?list, "the Redis topology changed");
                    masters.send_replace(found);
                }
                Ok(_) => {}
                Err(error) => tracing::debug!(%error, "cannot look up the master"),
            }
            sleep(SHORTEST_GAP).await;
        }
    }

    fn has_sentinels(&self) -> bool {
        self.dialer.settings.master_name.is_some()
    }

    fn is_single(&self) -> bool {
        !self.is_cluster && !self.has_sentinels() && self.sources.len() == 1
    }

    fn interval(&self) -> Duration {
        if self.is_single() {
            Duration::MAX
        } else if self.has_sentinels() {
            // After a planned failover, the old master goes on taking writes that it will discard.
            Duration::from_millis(150)
        } else {
            Duration::from_millis(500)
        }
    }

    pub(super) async fn discover(&mut self) -> Result<Masters> {
        let (source, masters, nodes) = self.first_answer().await?;
        self.is_cluster = masters.is_cluster;
        if self.is_cluster {
            self.sources =
                nodes.into_iter().chain(self.dialer.settings.addresses.clone()).collect();
            self.sources.sort();
            self.sources.dedup();
        }
        let at = self.sources.iter().position(|known| *known == source).unwrap_or(0);
        self.sources.rotate_left(at);
        let keep = !self.is_single();
        self.links.lock().retain(|address, _| keep && *address == source);
        Ok(masters)
    }

    async fn first_answer(&self) -> Result<(Address, Masters, Vec<Address>)> {
        let mut unasked = self.sources.iter();
        let mut asking = FuturesUnordered::new();
        let mut failure: Option<Error> = None;
        loop {
            asking.extend(
                unasked.next().map(|source| async move { (source, self.ask(source).await) }),
            );
            match timeout(HEDGE, asking.next()).await {
                Ok(Some((source, Ok((masters, nodes))))) => {
                    return Ok((source.clone(), masters, nodes));
                }
                Ok(Some((_, Err(error)))) => {
                    failure = Some(match failure {
                        Some(earlier) if error.kind() == ErrorKind::Unavailable => {
                            earlier.explained(error)
                        }
                        _ => error,
                    });
                }
                Ok(None) => {
                    return Err(failure.unwrap_or_else(|| Error::invalid("no address was given")));
                }
                Err(_) => {}
            }
        }
    }

    async fn ask(&self, source: &Address) -> Result<(Masters, Vec<Address>)> {
        if let Some(name) = &self.dialer.settings.master_name {
            return Ok((Masters::one(self.ask_sentinel(source, name).await?), Vec::new()));
        }
        self.link(source).await?;
        let unproven = match self.query(source, cmd("CLUSTER").arg("SLOTS")).await {
            Ok(reply) => return read_slots(source, reply),
            Err(fault) if self.is_cluster => return Err(fault.into()),
            Err(fault) => matches!(fault, Fault::Lost(_)),
        };
        if self.sources.len() > 1 {
            let info: String = self.query(source, cmd("INFO").arg("replication")).await?;
            if !info.contains("role:master") {
                return Err(Error::new(
                    ErrorKind::Unavailable,
                    format_args!("{source} is a replica"),
                ));
            }
        } else if unproven {
            // Some proxies hang up on a command that they do not know.
            self.query::<Value>(source, &cmd("PING")).await?;
        }
        Ok((Masters::one(source.clone()), Vec::new()))
    }

    async fn ask_sentinel(&self, sentinel: &Address, name: &str) -> Result<Address> {
        let mut question = cmd("SENTINEL");
        question.arg("get-master-addr-by-name").arg(name);
        let settings = &self.dialer.settings;
        let answer: Option<(String, u16)> = match self.query(sentinel, &question).await {
            // As in Redisson, Sentinels that want a password get the master's unless they have their own.
            Err(Fault::Refused(error))
                if error.kind() == ErrorKind::Denied
                    && settings.sentinel_login.password.is_none() =>
            {
                let link = self.dialer.link(sentinel, &settings.login, 0).await?;
                self.links.lock().insert(sentinel.clone(), link);
                self.query(sentinel, &question).await?
            }
            answer => answer?,
        };
        answer.map(|(host, port)| Address::Tcp(host, port)).ok_or_else(|| {
            Error::invalid(format_args!(
                "the Sentinel at {sentinel} knows no master named {name:?}"
            ))
        })
    }

    async fn link(&self, source: &Address) -> Result<Link, Fault> {
        if let Some(link) = self.links.lock().get(source).filter(|link| link.is_usable()) {
            return Ok(link.clone());
        }
        let link = if self.has_sentinels() {
            self.dialer.link(source, &self.dialer.settings.sentinel_login, 0).await?
        } else {
            self.dialer.server(source).await?
        };
        self.links.lock().insert(source.clone(), link.clone());
        Ok(link)
    }

    async fn query<R: FromRedisValue>(&self, source: &Address, command: &Cmd) -> Result<R, Fault> {
        const WHAT: &str = "the look-up of the master";
        let link = self.link(source).await?;
        let fault = match timeout(self.dialer.settings.response_timeout, link.send(command)).await {
            Ok(Ok(reply)) => return parse(reply).map_err(Fault::Refused),
            Ok(Err(error)) => fault::classify(&error, WHAT, source).0,
            Err(_) => fault::lost(WHAT, source, "timed out"),
        };
        if matches!(fault, Fault::Lost(_)) {
            link.retire();
        }
        Err(fault)
    }
}

/// Gives the masters, and every node.
fn read_slots(source: &Address, rows: Vec<Vec<Value>>) -> Result<(Masters, Vec<Address>)> {
    let node = |fields: Value| -> Result<Address> {
        let mut fields = parse::<Vec<Value>>(fields)?.into_iter();
        let host: Option<String> = parse(fields.next().unwrap_or_default())?;
        let port = parse(fields.next().unwrap_or_default())?;
        // A node that does not know its own address leaves it out.
        Ok(match (host.filter(|host| !host.is_empty() && host != "?"), source) {
            (Some(host), _) => Address::Tcp(host, port),
            (None, Address::Tcp(host, _)) => Address::Tcp(host.clone(), port),
            (None, Address::Unix(_)) => source.clone(),
        })
    };
    let (mut ranges, mut nodes) = (Vec::new(), Vec::new());
    for row in rows {
        let mut row = row.into_iter();
        let range = parse(row.next().unwrap_or_default())?..=parse(row.next().unwrap_or_default())?;
        let holders = row.map(node).collect::<Result<Vec<_>>>()?;
        ranges.extend(holders.first().map(|master| (range, master.clone())));
        nodes.extend(holders);
    }
    if ranges.is_empty() {
        let message = format_args!("the Cluster node {source} knows of no slots");
        return Err(Error::new(ErrorKind::Unavailable, message));
    }
    ranges.sort_by_key(|(range, _): &(RangeInclusive<u16>, _)| *range.start());
    Ok((Masters { is_cluster: true, ranges }, nodes))
}
