//! Finds queues by their keys and channels.

use std::collections::BTreeMap;

use futures::{StreamExt, TryStreamExt, stream};

use super::Inspector;
use crate::Result;
use crate::connection::{Request, slot};
use crate::layout::{NAME_PATTERN, names_in};

impl Inspector {
    /// The names of the queues under the client's prefix, sorted. It scans every master.
    ///
    /// A queue shows only while it has pending values, a key of ours, or both ready values and a
    /// transfer task: a ready list alone looks like any other list, and a task may be on any database.
    /// On a Cluster, which has one database, a task is enough.
    ///
    /// The queues `q` and `{q}` share all their other keys, so this says `{q}` only if that ready list
    /// exists and `q` does not.
    pub async fn queues(&self) -> Result<Vec<String>> {
        let connection = &self.context.connection;
        connection.ensure_open()?;
        let (mut by_key, mut by_channel) = (BTreeMap::new(), BTreeMap::new());
        for (_, slot) in connection.masters() {
            let mut cursor = "0".to_owned();
            loop {
                let scan =
                    Request::command("SCAN", slot).arg(cursor).arg("MATCH").arg(NAME_PATTERN);
                let keys: Vec<Vec<u8>>;
                (cursor, keys) = connection.call(scan.arg("COUNT").arg(2000).repeatable()).await?;
                by_key.extend(candidates(&keys));
                if cursor == "0" {
                    break;
                }
            }
            let channels = Request::command("PUBSUB", slot).arg("CHANNELS").arg(NAME_PATTERN);
            let channels: Vec<Vec<u8>> = connection.call(channels).await.unwrap_or_default();
            by_channel.extend(candidates(&channels));
        }

        if connection.is_cluster() {
            by_key.append(&mut by_channel);
        }
        by_channel.retain(|likely, _| !by_key.contains_key(likely));

        let choices = stream::iter(by_key).map(|(likely, other)| self.choose(likely, other));
        let mut full_names: Vec<String> = choices.buffered(64).try_collect().await?;
        let local =
            stream::iter(by_channel).map(|(likely, other)| self.choose_local(likely, other));
        let local: Vec<Option<String>> = local.buffered(64).try_collect().await?;
        full_names.extend(local.into_iter().flatten());
        let unprefixed = full_names.iter().filter_map(|name| self.context.options.short_name(name));
        let mut names: Vec<_> =
            unprefixed.filter(|name| self.context.queue(name).is_ok()).map(str::to_owned).collect();
        names.sort();
        Ok(names)
    }

    async fn choose(&self, likely: String, other: Option<String>) -> Result<String> {
        Ok(match other {
            Some(other) if self.is_list(&other).await? && !self.is_list(&likely).await? => other,
            _ => likely,
        })
    }

    /// Channels are common to all databases, so only a ready list shows that the queue is in this one.
    async fn choose_local(&self, likely: String, other: Option<String>) -> Result<Option<String>> {
        let name = self.choose(likely, other).await?;
        Ok(self.is_list(&name).await?.then_some(name))
    }

    async fn is_list(&self, key: &str) -> Result<bool> {
        let request = Request::command("TYPE", slot(key)).arg(key).repeatable();
        match self.context.connection.call::<String>(request).await {
            // An ACL may well not cover the name that is only a guess.
            Err(error) if error.kind() == crate::ErrorKind::Denied => Ok(false),
            found => Ok(found? == "list"),
        }
    }
}

/// For each key or channel of a queue, that queue's likely name and its other possible one.
fn candidates(keys: &[Vec<u8>]) -> impl Iterator<Item = (String, Option<String>)> {
    let names = keys.iter().filter_map(|key| names_in(str::from_utf8(key).ok()?));
    names.map(|(likely, other)| (likely.to_owned(), other.map(str::to_owned)))
}
