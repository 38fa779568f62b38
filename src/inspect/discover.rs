//! Finds queues by their keys and channels.

use std::collections::BTreeSet;

use futures::{StreamExt, TryStreamExt, stream};

use super::inspector::Inspector;
use crate::Result;
use crate::store::{self, QueueName, server};

impl Inspector {
    /// Finds the queues under the client's prefix, and returns their names without the prefix,
    /// sorted. This runs `SCAN` over every master.
    ///
    /// A ready list alone looks like any other list, so a queue is found only while it has one of:
    ///
    /// - pending values, or the room of a bounded queue;
    /// - a key that only this crate writes, as for dead letters or values in flight;
    /// - both ready values and a running transfer task. The task alone could belong to any
    ///   database. On a Cluster, which has one database, the task is enough.
    ///
    /// The queues `q` and `{q}` share all keys but their ready lists. The result has `{q}` if a
    /// Rust client has stored that name, or else if only the list `{q}` exists. Otherwise it has
    /// `q`, which is a guess. When this client next makes values of such a queue ready, it finds
    /// out which of the two lists the consumers read.
    ///
    /// # Errors
    /// - [`Denied`](crate::ErrorKind::Denied) if the Redis user may not run `SCAN`.
    /// - The other [errors that any call can give](crate::Error#errors-that-any-call-can-give),
    ///   from any one master.
    ///
    /// # Cancel safety
    /// This method only reads, so dropping its future changes nothing.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// let orders = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?;
    /// orders.delayed().offer(&7, std::time::Duration::from_secs(60)).await?;
    /// assert_eq!(client.inspector().queues().await?, ["orders"]);
    /// # Ok(()) });
    /// ```
    pub async fn queues(&self) -> Result<Vec<String>> {
        let (mut by_key, mut by_channel) = self.scan_for_queues().await?;
        if self.catalog.connection.topology.is_cluster() {
            by_key.append(&mut by_channel);
        }
        by_channel.retain(|name| !by_key.contains(name));

        let choices = stream::iter(by_key).map(|name| self.choose_spelling(name));
        let mut full_names: Vec<String> = choices.buffered(64).try_collect().await?;
        let local = stream::iter(by_channel).map(|name| self.choose_spelling_if_in_database(name));
        let local: Vec<Option<String>> = local.buffered(64).try_collect().await?;
        full_names.extend(local.into_iter().flatten());
        let unprefixed = full_names.iter().filter_map(|name| self.catalog.short_name(name));
        let mut names: Vec<_> =
            unprefixed.filter(|name| self.catalog.open(name).is_ok()).map(str::to_owned).collect();
        names.sort();
        *self.catalog.guessed.lock() = names.iter().cloned().collect();
        Ok(names)
    }

    /// The queues that have keys on some master, and those whose wake-up channel has a subscriber.
    pub(super) async fn scan_for_queues(
        &self,
    ) -> Result<(BTreeSet<QueueName>, BTreeSet<QueueName>)> {
        let connection = &self.catalog.connection;
        let (mut by_key, mut by_channel) = (BTreeSet::new(), BTreeSet::new());
        for master in connection.masters().await? {
            by_key.extend(server::queues_with_keys(connection, &master).await?);
            by_channel.extend(server::queues_with_listeners(connection, &master).await);
        }
        Ok((by_key, by_channel))
    }

    /// Decides between `q` and `{q}`, which have the same keys.
    async fn choose_spelling(&self, QueueName { likely, other }: QueueName) -> Result<String> {
        let Some(braced) = other else { return Ok(likely) };
        let is_braced = store::is_braced(&self.catalog.connection, &likely, &braced).await?;
        Ok(if is_braced { braced } else { likely })
    }

    /// Channels are common to all databases, so only a ready list shows that the queue is in this one.
    async fn choose_spelling_if_in_database(&self, name: QueueName) -> Result<Option<String>> {
        let name = self.choose_spelling(name).await?;
        Ok(store::is_list(&self.catalog.connection, &name).await?.then_some(name))
    }
}
