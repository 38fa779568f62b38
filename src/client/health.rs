//! Whether a client is in working order.

use std::sync::atomic::Ordering;
use std::time::SystemTime;

use futures::future::join_all;

use crate::connection::{Connection, Request, parse, slot};
use crate::queue::Context;
use crate::telemetry::Gauge;
use crate::{Error, ErrorKind, Result, clock};

/// Enough to tell the cause. An outage has one for every queue.
const MOST_PROBLEMS: usize = 20;
pub(crate) const MAX_SKEW_MILLIS: u64 = 1000;

/// A client's state, from [`Client::health`](crate::Client::health).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Health {
    /// Every master has just served a read. False too if the login is refused, or if a Cluster or a
    /// server is up but will not serve.
    pub connected: bool,
    /// Every transfer task hears wake-ups. If not, values can be late by the fallback interval.
    pub subscribed: bool,
    /// When a transfer task last ran without an error, whether or not anything was due.
    pub last_transfer: Option<SystemTime>,
    /// How far this host's clock is ahead of Redis's, in milliseconds: on a Cluster, the worst
    /// case. `None` if no master would tell.
    pub clock_skew_millis: Option<i64>,
    /// What is going wrong at this moment, in words: a master that does not serve, new sockets that
    /// are refused, calls and background tasks that keep failing. It has 20 entries at most.
    pub problems: Vec<String>,
}

impl Health {
    /// Whether the client is connected and knows of no [problem](Self::problems).
    pub fn is_healthy(&self) -> bool {
        self.connected && self.problems.is_empty()
    }

    pub(super) async fn measure(context: &Context) -> Self {
        let connection = &context.connection;
        let is_open = connection.ensure_open();
        let masters = if is_open.is_ok() { connection.masters() } else { Vec::new() };
        let ask = async |slot| tokio::join!(probe(connection, slot), clock_skew(connection, slot));
        let (probes, skews): (Vec<_>, Vec<_>) =
            join_all(masters.iter().map(|(_, slot)| ask(*slot))).await.into_iter().unzip();
        let failures = probes.into_iter().chain([is_open]).filter_map(Result::err);
        let mut problems: Vec<_> = failures.map(|error| error.to_string()).collect();
        let connected = problems.is_empty();
        let mut troubles = connection.troubles();
        troubles.retain(|trouble| !problems.contains(trouble));
        problems.extend(troubles);
        problems.truncate(MOST_PROBLEMS);

        let last_transfer = context.last_transfer.load(Ordering::Relaxed);
        let health = Self {
            connected,
            subscribed: connected && context.subscriber.is_subscribed(),
            last_transfer: (last_transfer > 0).then(|| clock::time(last_transfer)),
            clock_skew_millis: skews.into_iter().flatten().max_by_key(|skew| skew.unsigned_abs()),
            problems,
        };
        Gauge::describe_all();
        Gauge::Connected.set_for_client(health.connected);
        Gauge::Healthy.set_for_client(health.is_healthy());
        health
    }
}

/// Reads a key that the master of `any_slot` serves. A server that is loading, or whose Cluster is
/// down, still answers commands without a key.
async fn probe(connection: &Connection, any_slot: u16) -> Result<()> {
    // These reach every slot. No such key is ever written.
    let mut keys = (0..200_000).map(|tag| format!("redisson_delay_queue_rs1:probe:{{{tag}}}"));
    let key = keys.find(|key| connection.are_together(slot(key), any_slot)).unwrap_or_default();
    match connection
        .attempt(&Request::command("EXISTS", slot(&key)).arg(key))
        .await
        .map_err(Error::from)
    {
        Err(error) if !is_forbidden(&error) => Err(error),
        _ => Ok(()),
    }
}

/// Whether the server is there and has let us in, and an ACL or a proxy forbids just this command.
pub(super) fn is_forbidden(error: &Error) -> bool {
    error.is_by_acl() || error.kind() == ErrorKind::Server
}

/// The least skew that explains the server's answer, so that a slow reply does not pass for skew.
pub(crate) async fn clock_skew(connection: &Connection, slot: u16) -> Result<i64> {
    let before = clock::now();
    let reply = connection.attempt(&Request::command("TIME", slot)).await?;
    let (seconds, micros): (i64, i64) = parse(reply)?;
    let server = seconds.saturating_mul(1000).saturating_add(micros / 1000);
    let skew = server.max(before).min(clock::now()).saturating_sub(server);
    if skew.unsigned_abs() > MAX_SKEW_MILLIS {
        tracing::warn!(
            skew_ms = skew,
            "this host's clock differs from Redis's; values may be delivered early or late"
        );
    }
    Ok(skew)
}
