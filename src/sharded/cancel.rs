//! Cancels pending values, in whichever shard has them.

use futures::future::join_all;

use super::ShardedQueue;
use crate::{Error, ErrorKind, Removed, Result, Ticket};

impl<T: 'static> ShardedQueue<T> {
    /// Cancels the pending value that `ticket` names, in whichever shard has it. Returns false if
    /// no shard has it pending. A ticket does not name its shard, so this asks all shards at once.
    ///
    /// # Errors
    /// The [errors that any call can give](crate::Error#errors-that-any-call-can-give). A shard's
    /// error is returned only if no other shard cancelled the value.
    ///
    /// # Cancel safety
    /// If the future is dropped, the value may or may not be cancelled. See
    /// [`DelayedQueue::cancel`](crate::DelayedQueue::cancel).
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
    /// no shard has. See [`DelayedQueue::remove`](crate::DelayedQueue::remove).
    ///
    /// O(n), in short steps that let Redis serve others in between.
    ///
    /// # Errors
    /// - [`Encode`](crate::ErrorKind::Encode) if the codec can neither encode nor compare the value.
    /// - [`Decode`](crate::ErrorKind::Decode) if `value` was not found, but may be in a payload that
    ///   does not decode.
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if the encoded value is over 64 MiB.
    /// - The [errors that any call can give](crate::Error#errors-that-any-call-can-give). The
    ///   search stops at the first shard that gives such an error.
    ///
    /// # Cancel safety
    /// If the future is dropped, the offer may or may not be cancelled. A second call could cancel
    /// a second offer of the same value.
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
    /// - [`Decode`](crate::ErrorKind::Decode) if a pending value does not decode. Such values stay
    ///   pending, and the call has done its work on the others, in all shards.
    /// - The [errors that any call can give](crate::Error#errors-that-any-call-can-give). The call stops at
    ///   the first shard that gives such an error. Some offers may have been cancelled by then.
    ///
    /// # Cancel safety
    /// If the future is dropped, only some of the offers may be cancelled. Call again to cancel the
    /// rest.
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
}
