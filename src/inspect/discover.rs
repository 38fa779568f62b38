//! Finds queues by their keys and channels.

use std::collections::BTreeSet;

use futures::{StreamExt, TryStreamExt, stream};

use super::inspector::Inspector;
use crate::Result;
use crate::store::{QueueName, server};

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
        let connection = &self.catalog.connection;
        connection.lifecycle.ensure_open()?;
        let mut by_key = BTreeSet::new();
        let mut by_channel = BTreeSet::new();
        for master in connection.topology.masters() {
            by_key.extend(server::queues_with_keys(connection, &master).await?);
            by_channel.extend(server::queues_with_listeners(connection, &master).await);
        }
        if connection.topology.is_cluster() {
            by_key.append(&mut by_channel);
        }
        by_channel.retain(|name| !by_key.contains(name));

        let choices = stream::iter(by_key).map(|name| self.choose(name));
        let mut full_names: Vec<String> = choices.buffered(64).try_collect().await?;
        let local = stream::iter(by_channel).map(|name| self.choose_local(name));
        let local: Vec<Option<String>> = local.buffered(64).try_collect().await?;
        full_names.extend(local.into_iter().flatten());
        let unprefixed = full_names.iter().filter_map(|name| self.catalog.short_name(name));
        let mut names: Vec<_> =
            unprefixed.filter(|name| self.catalog.open(name).is_ok()).map(str::to_owned).collect();
        names.sort();
        Ok(names)
    }

    async fn choose(&self, QueueName { likely, other }: QueueName) -> Result<String> {
        Ok(match other {
            Some(other) if self.is_list(&other).await? && !self.is_list(&likely).await? => other,
            _ => likely,
        })
    }

    /// Channels are common to all databases, so only a ready list shows that the queue is in this one.
    async fn choose_local(&self, name: QueueName) -> Result<Option<String>> {
        let name = self.choose(name).await?;
        Ok(self.is_list(&name).await?.then_some(name))
    }

    async fn is_list(&self, key: &str) -> Result<bool> {
        server::is_list(&self.catalog.connection, key).await
    }
}
