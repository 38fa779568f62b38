//! The calls that concern a whole master, and no single queue.

use redis::InfoDict;

use super::catalog::Catalog;
use super::keys::probe_key;
use super::redis_clock::MAX_SKEW_MILLIS;
use crate::connection::{Connection, Master, Request, parse, slot};
use crate::{Error, Result, clock};

/// Reads a key that `master` serves, once. A server that is loading, or whose Cluster is down, still
/// answers commands without a key.
pub(crate) async fn probe(connection: &Connection, master: &Master) -> Result<()> {
    // So many tags reach every slot.
    let mut keys = (0..200_000).map(probe_key);
    let is_served = |key: &String| connection.topology.are_together(slot(key), master.slot);
    let key = keys.find(is_served).unwrap_or_default();
    let request = Request::command("EXISTS", slot(&key)).arg(key);
    match connection.attempt(&request).await.map_err(Error::from) {
        Err(error) if !error.is_forbidden() => Err(error),
        _ => Ok(()),
    }
}

/// How many milliseconds this host's clock is ahead of the master's, from one attempt. It is the least
/// skew that explains the answer, so that a slow reply does not pass for skew.
pub(crate) async fn clock_skew(catalog: &Catalog, master: &Master) -> Result<i64> {
    let (before, asked) = (clock::now(), std::time::Instant::now());
    let reply = catalog.connection.attempt(&Request::command("TIME", master.slot)).await?;
    let (seconds, micros): (i64, i64) = parse(reply)?;
    let server = seconds.saturating_mul(1000).saturating_add(micros / 1000);
    catalog.readings.note(server, asked);
    let skew = server.max(before).min(clock::now()).saturating_sub(server);
    if skew.unsigned_abs() > MAX_SKEW_MILLIS {
        tracing::warn!(
            skew_ms = skew,
            "this host's clock differs from Redis's; values may be delivered late"
        );
    }
    Ok(skew)
}

pub(crate) async fn info(connection: &Connection, master: &Master) -> Result<InfoDict> {
    connection.call(Request::command("INFO", master.slot).repeatable()).await
}

/// Whether the master is set to save snapshots.
pub(crate) async fn takes_snapshots(connection: &Connection, master: &Master) -> Result<bool> {
    let request = Request::command("CONFIG", master.slot).arg("GET").arg("save");
    let (_, schedule): (String, String) = connection.call(request).await?;
    Ok(!schedule.is_empty())
}
