//! Hands out deliveries from one queue or several.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use super::claim::queue_picker::{Purpose, QueuePicker};
use super::claim::receiver_queues::ReceiverQueues;
use super::delivery::Delivery;
use super::lease_terms::LeaseTerms;
use super::order_key::OrderKey;
#[cfg(doc)]
use crate::ErrorKind;
use crate::group::QueueGroup;
use crate::queue::{BlockingQueue, BoundedQueue};
use crate::{Error, Result};

/// Claims values under a lease, **at least once**, and hands each to you as a [`Delivery`] to ack
/// or retry. Made by [`BlockingQueue::receiver`]. Clones share one blocked socket.
///
/// A value that does not decode is never handed out. It becomes a dead letter or, if it is one of
/// [three or more in a row](BlockingQueue#values-that-do-not-decode), stays in the ready list, and
/// calls fail with [`Decode`](crate::ErrorKind::Decode).
///
/// # Examples
/// ```
/// # test_support::example(async |client| {
/// use std::time::Duration;
///
/// let queue = client.blocking_queue("calls", redisson_queue::codec::LongCodec)?;
/// queue.put(&7).await?;
/// let receiver = queue
///     .receiver()
///     .lease(Duration::from_secs(10))
///     .max_attempts(3)
///     .dead_retention(Duration::from_secs(7 * 24 * 3600));
///
/// receiver.receive().await?.retry(Duration::ZERO, "the line was busy").await?;
/// let delivery = receiver.receive().await?;
/// assert_eq!((*delivery.value(), delivery.attempt()), (7, 2));
/// delivery.ack().await?;
/// # Ok(()) });
/// ```
#[must_use]
pub struct Receiver<T> {
    pub(super) queues: Arc<ReceiverQueues<T>>,
    pub(super) terms: LeaseTerms,
    pub(super) order_key: Option<OrderKey<T>>,
}

impl<T: 'static> BlockingQueue<T> {
    /// Makes a [`Receiver`], which claims this queue's values under a lease and leaves it to you to
    /// ack or retry each one. This sends nothing to Redis. See [`Receiver`] for an example.
    pub fn receiver(&self) -> Receiver<T> {
        QueueGroup::lone(self).receiver()
    }
}

impl<T: 'static> BoundedQueue<T> {
    /// Like [`BlockingQueue::receiver`]. A value's room is given back when it is claimed.
    pub fn receiver(&self) -> Receiver<T> {
        self.list.receiver()
    }
}

impl<T: 'static> QueueGroup<T> {
    /// Like [`BlockingQueue::receiver`], for the values of all queues of the group.
    /// [`Delivery::queue`] says which one a value is from.
    pub fn receiver(&self) -> Receiver<T> {
        let queues = Arc::new(ReceiverQueues::new(self.clone()));
        Receiver { queues, terms: LeaseTerms::default(), order_key: None }
    }
}

impl<T: 'static> Receiver<T> {
    /// Hands out the values that have the same key one at a time and in order, as
    /// [`Worker::order_by`](super::Worker::order_by) describes. The next value of a key comes when the one
    /// before has been acked or buried.
    pub fn order_by<K: fmt::Display>(
        mut self,
        key_of: impl Fn(&T) -> K + Send + Sync + 'static,
    ) -> Self {
        self.order_key = Some(OrderKey::new(key_of));
        self
    }

    /// Sets how long a delivered value belongs to this receiver, unless you
    /// [extend](Delivery::extend) the lease. After that, the value can be delivered again. It must
    /// be above zero. Default: 30 s.
    pub fn lease(mut self, lease: Duration) -> Self {
        self.terms.lease = lease;
        self
    }

    /// Sets how many attempts a value gets before it becomes a dead letter. Each
    /// [`Delivery::retry`] and each lease that runs out uses one. It must be above zero. Default:
    /// 10.
    pub fn max_attempts(mut self, attempts: u32) -> Self {
        self.terms.max_attempts = attempts;
        self
    }

    /// Has this receiver delete the dead letters that are older than `retention`, whoever made
    /// them, and log how many. By default they are kept until they are purged.
    pub fn dead_retention(mut self, retention: Duration) -> Self {
        self.terms.dead_retention = Some(retention);
        self
    }

    /// Waits for a value and claims it. While Redis is unreachable, this keeps waiting.
    ///
    /// # Errors
    /// - [`ErrorKind::InvalidInput`] if the [`lease`](Self::lease) is zero or over 2^53 ms, or
    ///   [`max_attempts`](Self::max_attempts) is zero.
    /// - [`ErrorKind::Server`] if the call has to wait and Redis is older than 6.2.
    /// - [`Decode`](crate::ErrorKind::Decode) if several values in a row do not decode.
    /// - [`ErrorKind::Closed`] if the client is closed, before or during the wait.
    /// - The other [errors that any call can give][any], except [`ErrorKind::Unavailable`].
    ///
    /// # Cancel safety
    /// This method is cancel safe. A value that was claimed for a dropped future is given back in
    /// the background, with no attempt used.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// let orders = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?;
    /// orders.delayed().offer(&7, std::time::Duration::from_millis(10)).await?;
    ///
    /// let delivery = orders.receiver().receive().await?;
    /// assert_eq!(*delivery.value(), 7);
    /// delivery.ack().await?;
    /// # Ok(()) });
    /// ```
    ///
    /// [any]: crate::Error#errors-that-any-call-can-give
    pub async fn receive(&self) -> Result<Delivery<T>> {
        let mut deliveries = self.picker(Purpose::Receive)?.next(1).await?;
        deliveries.pop().map(Self::hand_over).ok_or_else(Error::closed)
    }

    /// Waits up to `timeout` for one value, then claims those that are there, up to `most` or
    /// 1,000, all from one queue. Returns no deliveries if no value came in time, or if `most` is
    /// zero.
    ///
    /// A `timeout` of zero does not wait for a value, but does wait for Redis to answer.
    ///
    /// # Errors
    /// - [`ErrorKind::Unavailable`] if no value came, and some queue could not be asked, or had not
    ///   answered 500 ms after a `timeout` above zero. Values that arrive later are given back, and
    ///   use no attempt. If a reply was lost, [`Error::may_have_applied`] is true, and the values
    ///   in that reply come again when their lease has run out.
    /// - [`ErrorKind::InvalidInput`], [`ErrorKind::Server`] and
    ///   [`Decode`](crate::ErrorKind::Decode), as for [`receive`](Self::receive).
    /// - The other [errors that any call can give][any].
    ///
    /// # Cancel safety
    /// This method is cancel safe. Values that were claimed for a dropped future are given back in
    /// the background, with no attempt used.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use std::time::Duration;
    ///
    /// let orders = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?;
    /// orders.put_many([1, 2, 3]).await?;
    /// let receiver = orders.receiver();
    ///
    /// let batch = receiver.receive_many(10, Duration::ZERO).await?;
    /// assert_eq!(batch.iter().map(|delivery| *delivery.value()).collect::<Vec<_>>(), [1, 2, 3]);
    /// for delivery in batch {
    ///     delivery.ack().await?;
    /// }
    /// assert!(receiver.receive_many(10, Duration::ZERO).await?.is_empty());
    /// # Ok(()) });
    /// ```
    ///
    /// [any]: crate::Error#errors-that-any-call-can-give
    pub async fn receive_many(&self, most: usize, timeout: Duration) -> Result<Vec<Delivery<T>>> {
        let mut picker = self.picker(Purpose::ReceiveWithin(timeout))?;
        if most == 0 {
            return Ok(Vec::new());
        }
        Ok(picker.next(most).await?.into_iter().map(Self::hand_over).collect())
    }

    fn hand_over(mut delivery: Delivery<T>) -> Delivery<T> {
        delivery.lease.release_on_drop = false;
        delivery
    }

    pub(super) fn picker(&self, purpose: Purpose) -> Result<QueuePicker<'_, T>> {
        self.terms.check()?;
        Ok(QueuePicker::new(&self.queues, self.terms, self.order_key.as_ref(), purpose))
    }
}

impl<T> Clone for Receiver<T> {
    fn clone(&self) -> Self {
        Self {
            queues: Arc::clone(&self.queues),
            terms: self.terms,
            order_key: self.order_key.clone(),
        }
    }
}

impl<T> fmt::Debug for Receiver<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Receiver")
            .field("queues", &self.queues.group)
            .field("terms", &self.terms)
            .finish()
    }
}
