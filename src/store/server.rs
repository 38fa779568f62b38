//! The calls that concern a whole master, and no single queue.

use std::collections::BTreeSet;

use redis::InfoDict;

use super::catalog::Catalog;
use super::keys::{NAME_PATTERN, QueueName, probe_key};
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

/// The queues that have a key on the master, other than their ready list.
pub(crate) async fn queues_with_keys(
    connection: &Connection,
    master: &Master,
) -> Result<BTreeSet<QueueName>> {
    let mut names = BTreeSet::new();
    let mut cursor = "0".to_owned();
    loop {
        let scan = Request::command("SCAN", master.slot).arg(cursor).arg("MATCH").arg(NAME_PATTERN);
        let keys: Vec<Vec<u8>>;
        (cursor, keys) = connection.call(scan.arg("COUNT").arg(2000).repeatable()).await?;
        names.extend(names_in(&keys));
        if cursor == "0" {
            return Ok(names);
        }
    }
}

/// The queues whose wake-ups somebody listens to on the master, in any database. None if it does not tell.
pub(crate) async fn queues_with_listeners(
    connection: &Connection,
    master: &Master,
) -> BTreeSet<QueueName> {
    let request = Request::command("PUBSUB", master.slot).arg("CHANNELS").arg(NAME_PATTERN);
    let channels: Vec<Vec<u8>> = connection.call(request).await.unwrap_or_default();
    names_in(&channels).collect()
}

fn names_in(keys: &[Vec<u8>]) -> impl Iterator<Item = QueueName> {
    keys.iter().filter_map(|key| QueueName::shown_by(str::from_utf8(key).ok()?))
}
