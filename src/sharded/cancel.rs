//! Cancels pending values, in whichever shard has them.

use std::hash::Hash;
use std::sync::Arc;

use futures::future::join_all;

use super::ShardedQueue;
use crate::{ByKey, Error, ErrorKind, Removed, Result, Ticket};

impl<T: 'static> ShardedQueue<T> {
    /// Cancels the pending value that `ticket` names, in whichever shard has it. Returns false if
    /// no shard has it pending. A ticket does not name its shard, so this asks all shards at once.
    ///
    /// # Errors
    /// Errors and cancel safety are as for [`DelayedQueue::cancel`](crate::DelayedQueue::cancel).
    /// A shard's error is returned only if no other shard cancelled the value.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use std::time::Duration;
    ///
    /// let topic = client.sharded_queue("topic", 4, redisson_queue::codec::LongCodec)?;
    /// let ticket = topic.offer(&7, Duration::from_secs(60)).await?;
    /// assert!(topic.cancel(&ticket).await?);
    /// assert!(!topic.cancel(&ticket).await?);
    /// # Ok(()) });
    /// ```
    pub async fn cancel(&self, ticket: &Ticket) -> Result<bool> {
        let outcomes = join_all(self.shards().iter().map(|shard| shard.cancel(ticket))).await;
        if outcomes.iter().any(|outcome| matches!(outcome, Ok(true))) {
            return Ok(true);
        }
        // Of several errors, report one that says that the value may have been cancelled.
        let worst =
            outcomes.into_iter().filter_map(Result::err).max_by_key(Error::may_have_applied);
        worst.map_or(Ok(false), Err)
    }

    /// Cancels one pending offer of `value`, in the first shard that has one, and returns false if
    /// no shard has. It compares values as [`DelayedQueue::remove`](crate::DelayedQueue::remove) does.
    ///
    /// O(n), in short steps that let Redis serve others in between.
    ///
    /// # Errors
    /// Errors and cancel safety are as for [`DelayedQueue::remove`](crate::DelayedQueue::remove).
    /// The search stops at the first shard whose error is not [`Decode`](ErrorKind::Decode).
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use std::time::Duration;
    ///
    /// let topic = client.sharded_queue("topic", 4, redisson_queue::codec::LongCodec)?;
    /// topic.offer(&7, Duration::from_secs(60)).await?;
    /// assert!(topic.remove(&7).await?);
    /// assert_eq!(topic.pending_len().await?, 0);
    /// # Ok(()) });
    /// ```
    pub async fn remove(&self, value: &T) -> Result<bool> {
        let mut unproved = Ok(false);
        for shard in self.shards() {
            match shard.remove(value).await {
                Ok(false) => {}
                // Another shard may still have the value.
                Err(error) if error.kind() == ErrorKind::Decode => unproved = Err(error),
                outcome => return outcome,
            }
        }
        unproved
    }

    /// Cancels the pending offers, in all shards, whose value `predicate` returns true for. See
    /// [`DelayedQueue::remove_if`](crate::DelayedQueue::remove_if).
    ///
    /// # Errors
    /// Errors and cancel safety are as for [`DelayedQueue::remove_if`](crate::DelayedQueue::remove_if).
    /// The call stops at the first shard whose error is not [`Decode`](ErrorKind::Decode).
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use std::time::Duration;
    ///
    /// let topic = client.sharded_queue("topic", 4, redisson_queue::codec::LongCodec)?;
    /// topic.offer_many((0..10).map(|id| (id, Duration::from_secs(60)))).await?;
    /// assert_eq!(topic.remove_if(|id| id % 2 == 0).await?.cancelled, 5);
    /// # Ok(()) });
    /// ```
    pub async fn remove_if(&self, mut predicate: impl FnMut(&T) -> bool) -> Result<Removed> {
        let mut total = Removed::default();
        let (mut undecoded, mut has_cancelled) = (None, false);
        for shard in self.shards() {
            match shard.remove_if(&mut predicate).await {
                Ok(removed) => total.cancelled += removed.cancelled,
                Err(error) if error.kind() == ErrorKind::Decode => {
                    has_cancelled |= error.may_have_applied();
                    undecoded = Some(error);
                }
                Err(error) => {
                    return Err(error.after_changing(total.cancelled + usize::from(has_cancelled)));
                }
            }
        }
        match undecoded {
            Some(error) if has_cancelled || total.cancelled > 0 => {
                Err(error.after("other values were removed"))
            }
            Some(error) => Err(error),
            None => Ok(total),
        }
    }

    /// Returns a handle that cancels, finds and reschedules values in all shards, by the key that `key_of`
    /// gives for each. See [`DelayedQueue::by_key`](crate::DelayedQueue::by_key).
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use std::time::Duration;
    ///
    /// let orders = client.sharded_queue("orders", 2, redisson_queue::codec::LongCodec)?;
    /// orders.offer(&1701, Duration::from_secs(60)).await?;
    /// orders.offer(&1702, Duration::from_secs(60)).await?;
    /// assert_eq!(orders.by_key(|order| order / 100).cancel(&17).await?.count(), 2);
    /// # Ok(()) });
    /// ```
    pub fn by_key<K: Hash + Eq + 'static>(
        &self,
        key_of: impl Fn(&T) -> K + Send + Sync + 'static,
    ) -> ByKey<T, K> {
        ByKey::new(self.shards(), Arc::new(key_of))
    }
}
