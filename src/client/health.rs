//! Whether a client is in working order.

use std::sync::atomic::Ordering;
use std::time::SystemTime;

use futures::future::join_all;

use crate::connection::{Connection, Request, parse};
use crate::queue::Context;
use crate::{ErrorKind, Result, clock};

pub(crate) const MAX_SKEW_MILLIS: u64 = 1000;

/// A client's state, from [`Client::health`](crate::Client::health).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Health {
    /// Every master has just answered.
    pub connected: bool,
    /// Every transfer task hears wake-ups. If not, values can be late by the fallback interval.
    pub subscribed: bool,
    /// When a transfer task last ran without an error, whether or not anything was due.
    pub last_transfer: Option<SystemTime>,
    /// How far this host's clock is ahead of Redis's, in milliseconds: on a Cluster, the worst
    /// case. `None` if no master would tell.
    pub clock_skew_millis: Option<i64>,
}

impl Health {
    pub(super) async fn measure(context: &Context) -> Self {
        let connection = &context.connection;
        let masters =
            if connection.closing.is_cancelled() { Vec::new() } else { connection.masters() };
        let skews = join_all(masters.iter().map(|(_, slot)| clock_skew(connection, *slot))).await;
        let away =
            |skew: &Result<i64>| skew.as_ref().is_err_and(|e| e.kind() == ErrorKind::Unavailable);
        let last_transfer = context.last_transfer.load(Ordering::Relaxed);
        Self {
            connected: !skews.is_empty() && !skews.iter().any(away),
            subscribed: context.subscriber.is_subscribed(),
            last_transfer: (last_transfer > 0).then(|| clock::time(last_transfer)),
            clock_skew_millis: skews.into_iter().flatten().max_by_key(|skew| skew.unsigned_abs()),
        }
    }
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
