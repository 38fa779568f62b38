//! Reads the names of keys and channels from every master.

use std::collections::BTreeSet;

use crate::connection::{Connection, Master, Request};
use crate::store::braces::is_list;
use crate::store::keys::{NAME_PATTERN, QueueName};
use crate::{ErrorKind, Result};

/// The queues that have a key other than their ready list. `names` is a pattern in Redis's syntax.
pub(crate) async fn queues_with_keys(
    connection: &Connection,
    names: &str,
) -> Result<BTreeSet<QueueName>> {
    let (pattern, mut found) = (format!("{NAME_PATTERN}{names}"), BTreeSet::new());
    for master in connection.masters().await? {
        scan(connection, &master, &pattern, &[], |key| found.extend(QueueName::shown_by(&key)))
            .await?;
    }
    Ok(found)
}

/// The queues whose wake-ups somebody listens to, in any database. A master that does not tell adds none.
pub(crate) async fn queues_with_listeners(
    connection: &Connection,
    names: &str,
) -> Result<BTreeSet<QueueName>> {
    let mut found = BTreeSet::new();
    for master in connection.masters().await? {
        let request = Request::command("PUBSUB", master.slot).arg("CHANNELS");
        let request = request.arg(format!("{NAME_PATTERN}{names}"));
        let channels: Vec<Vec<u8>> = connection.call(request).await.unwrap_or_default();
        found
            .extend(channels.iter().filter_map(|it| QueueName::shown_by(str::from_utf8(it).ok()?)));
    }
    Ok(found)
}

/// The lists that could be ready lists, since they are no other key of a queue.
pub(super) async fn lists(connection: &Connection, names: &str) -> Result<BTreeSet<String>> {
    let mut found = BTreeSet::new();
    for master in connection.masters().await? {
        let add = |key| found.extend([key]);
        match scan(connection, &master, names, &["TYPE", "list"], add).await {
            // Redis 5 cannot scan by type.
            Err(error) if error.kind() == ErrorKind::Server => {
                let mut keys = Vec::new();
                scan(connection, &master, names, &[], |key| keys.push(key)).await?;
                for key in keys {
                    found.extend(is_list(connection, &key).await?.then_some(key));
                }
            }
            scanned => scanned?,
        }
    }
    found.retain(|key| QueueName::in_key(key).is_none());
    Ok(found)
}

/// Gives `take` each key that matches and is text.
async fn scan(
    connection: &Connection,
    master: &Master,
    pattern: &str,
    options: &[&str],
    mut take: impl FnMut(String),
) -> Result<()> {
    let mut cursor = "0".to_owned();
    loop {
        let request = Request::command("SCAN", master.slot).arg(cursor).arg("MATCH").arg(pattern);
        let keys: Vec<Vec<u8>>;
        let request = request.arg("COUNT").arg(2000).arg(options).repeatable();
        (cursor, keys) = connection.call(request).await?;
        keys.into_iter().filter_map(|key| String::from_utf8(key).ok()).for_each(&mut take);
        if cursor == "0" {
            return Ok(());
        }
    }
}
