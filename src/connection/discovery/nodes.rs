//! Asks the servers themselves: the nodes of a Cluster, or a list in which one is the master.

use std::sync::Arc;

use redis::{Value, cmd};

use super::{KeptLinks, Masters, combine};
use crate::connection::fault::{self, Fault};
use crate::connection::socket::dialer::Dialer;
use crate::connection::socket::first_success::first_success;
use crate::connection::socket::traffic::SilenceLimit;
use crate::connection::{Address, parse};
use crate::{Error, ErrorKind, Result};

/// How many announced nodes must be silent for a Cluster to count as out of reach.
const MOST_PROBED: usize = 6;

pub(super) struct Nodes {
    dialer: Arc<Dialer>,
    /// Whom to ask. The last one that answered comes first.
    members: Vec<Address>,
    links: KeptLinks,
    is_cluster: bool,
}

struct Answer {
    source: Address,
    masters: Masters,
    /// The nodes of a Cluster that the source does not hold to have failed.
    nodes: Vec<Address>,
}

impl Nodes {
    pub(super) fn new(dialer: Arc<Dialer>) -> Self {
        let members = dialer.settings.addresses.clone();
        Self { dialer, members, links: KeptLinks::default(), is_cluster: false }
    }

    pub(super) fn is_one_server(&self) -> bool {
        !self.is_cluster && self.members.len() == 1
    }

    pub(super) async fn discover(&mut self, calls_fail: bool) -> Result<Masters> {
        // In a Cluster, ask another node first: the usual one may be out of date. In a plain list,
        // stay with the master while it calls itself one: a second master may be an old one, restarted.
        if calls_fail && self.is_cluster && !self.members.is_empty() {
            self.members.rotate_left(1);
        }
        // A given address that the Cluster does not list may be a node that was cut off from it.
        let given = &self.dialer.settings.addresses;
        let last_resort = given.iter().filter(|address| !self.members.contains(address));
        let asks: Vec<_> = self.members.iter().chain(last_resort).map(|it| self.ask(it)).collect();
        let Answer { source, masters, nodes } = first_success(asks).await.map_err(combine)?;
        if masters.is_cluster && self.is_one_server() && !self.reaches(&source, &nodes).await {
            tracing::warn!(
                "{source} is a Cluster node, and no address that it announces answers: using it alone, \
                 so only queues in its own slots work"
            );
            self.links.retain(|_| false);
            return Ok(Masters::one(source));
        }

        self.is_cluster = masters.is_cluster;
        if self.is_cluster {
            self.members = nodes;
            self.members.sort();
            self.members.dedup();
        }
        let at = self.members.iter().position(|member| *member == source).unwrap_or(0);
        self.members.rotate_left(at);
        self.links.retain(|address| !self.is_one_server() && *address == source);
        Ok(masters)
    }

    /// Whether any of a Cluster's `nodes` can be reached as announced. Through a tunnel, none can.
    async fn reaches(&self, source: &Address, nodes: &[Address]) -> bool {
        let is_node =
            async |node| self.ask(node).await.ok().filter(|it| it.masters.is_cluster).ok_or(());
        let asks: Vec<_> = nodes.iter().take(MOST_PROBED).map(is_node).collect();
        nodes.contains(source) || first_success(asks).await.is_ok()
    }

    async fn ask(&self, source: &Address) -> Result<Answer> {
        let limit = || SilenceLimit::of(self.dialer.settings.response_timeout);
        let mut link = match self.links.take(source) {
            Some(link) => link,
            None => self.dialer.server(source).await?,
        };
        match link.query(cmd("CLUSTER").arg("SLOTS"), limit()).await {
            Ok(rows) => {
                self.links.put(link);
                return read_slots(source, rows);
            }
            Err(fault) if self.is_cluster => return Err(fault.into()),
            // Some proxies hang up on a command that they do not know.
            Err(Fault::Lost(_)) => link = self.dialer.server(source).await?,
            Err(_) => {}
        }
        if self.members.len() > 1 {
            let info: String = link.query(cmd("INFO").arg("replication"), limit()).await?;
            if !info.contains("role:master") {
                return Err(fault::replica(source).into());
            }
        }
        self.links.put(link);
        let masters = Masters::one(source.clone());
        Ok(Answer { source: source.clone(), masters, nodes: Vec::new() })
    }
}

fn read_slots(source: &Address, rows: Vec<Vec<Value>>) -> Result<Answer> {
    let node = |fields: Value| -> Result<Address> {
        let mut fields = parse::<Vec<Value>>(fields)?.into_iter();
        let host: Option<String> = parse(fields.next().unwrap_or_default())?;
        let port = parse(fields.next().unwrap_or_default())?;
        Ok(source.announced(&host.unwrap_or_default(), port))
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
    Ok(Answer { source: source.clone(), masters: Masters::of_cluster(ranges), nodes })
}
