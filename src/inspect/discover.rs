//! Finds queues by their keys and channels.

use super::inspector::Inspector;
use crate::Result;
use crate::store::Searcher;

impl Inspector {
    /// Finds the queues under the client's prefix, and returns their names without the prefix,
    /// sorted. This runs `SCAN` over every master.
    ///
    /// A ready list alone looks like any other list, so a queue is found only while it has one of:
    ///
    /// - pending values, or the room of a bounded queue;
    /// - a key that only this crate writes, as for dead letters or values in flight. One such key
    ///   stays for a week after a Rust client has last met a value, so an empty queue is found too;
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
        Ok(self.catalog.all_queues().await?.into_iter().collect())
    }

    /// Finds the queues whose names match a [pattern](crate::QueueGroup#patterns), as
    /// [`queues`](Self::queues) does. Here every list that matches counts, so a queue that has only
    /// ready values is found too.
    ///
    /// # Errors
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) if the pattern is not valid. Other errors and
    /// cancel safety are as for [`queues`](Self::queues).
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// client.blocking_queue("orders:acme", redisson_queue::codec::LongCodec)?.put(&7).await?;
    /// assert_eq!(client.inspector().queues_matching("orders:*").await?, ["orders:acme"]);
    /// # Ok(()) });
    /// ```
    pub async fn queues_matching(&self, pattern: &str) -> Result<Vec<String>> {
        let names = self
            .catalog
            .queues_matching(&self.catalog.pattern(pattern)?, Searcher::Operator)
            .await?;
        Ok(names.into_iter().collect())
    }
}
