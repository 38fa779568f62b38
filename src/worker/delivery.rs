//! A value held under a lease.

use std::fmt;
use std::time::{Duration, SystemTime};

use super::settle::lease::Lease;
#[cfg(doc)]
use crate::ErrorKind;
use crate::job_id::JobId;
use crate::store::Verdict;
use crate::{Result, clock};

/// A value that a [`Receiver`](super::Receiver) has claimed, and the lease on that value.
///
/// End each delivery with [`ack`](Self::ack), [`retry`](Self::retry), [`release`](Self::release) or
/// [`bury`](Self::bury). If you drop a delivery instead, its lease runs out, which counts as a
/// failed attempt, and any worker or receiver can claim the value again.
///
/// A call whose reply is lost is sent again, and reports what its first try did.
///
/// # Losing the lease
/// The lease is not renewed unless you call [`extend`](Self::extend). It is lost when, after it has
/// run out, a worker or receiver claims the value again or makes it a dead letter. It is also lost
/// when [`Inspector::release`](crate::inspect::Inspector::release) takes the value back, or an
/// operator cancels the job. From then on every call to Redis here fails with [`ErrorKind::LeaseLost`] and changes nothing.
///
/// # Examples
/// ```
/// # test_support::example(async |client| {
/// let orders = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?;
/// orders.put(&7).await?;
///
/// let delivery = orders.receiver().receive().await?;
/// assert_eq!((*delivery.value(), delivery.attempt()), (7, 1));
/// delivery.ack().await?;
/// # Ok(()) });
/// ```
#[must_use = "a delivery that is not settled is delivered again"]
pub struct Delivery<T> {
    pub(super) value: T,
    pub(super) lease: Lease,
    pub(super) max_attempts: u32,
    pub(super) last_error: Option<String>,
    pub(super) deadline: Option<SystemTime>,
}

impl<T> Delivery<T> {
    /// The decoded value.
    pub fn value(&self) -> &T {
        &self.value
    }

    /// Which attempt at the value this is: 1 on the first delivery, 2 on the first retry.
    pub fn attempt(&self) -> u32 {
        self.lease.attempt
    }

    /// The value's id, which is the same through all its retries. See [`JobId`] for when it changes.
    pub fn id(&self) -> JobId {
        self.lease.id.clone()
    }

    /// The name of the queue or shard, without the client's prefix.
    pub fn queue(&self) -> &str {
        self.lease.queue()
    }

    /// Why the attempt before this one failed. `None` on the first.
    pub fn last_error(&self) -> Option<&str> {
        self.last_error.as_deref()
    }

    /// When the value was due, if that is known. See [`Job::deadline`](super::Job::deadline).
    pub fn deadline(&self) -> Option<SystemTime> {
        self.deadline
    }

    /// Reports that the value has been handled, which deletes it from Redis.
    ///
    /// # Errors
    /// - [`ErrorKind::LeaseLost`] if this delivery has [lost its lease](Self#losing-the-lease).
    /// - The [errors that any call can give][any].
    ///
    /// # Cancel safety
    /// Once polled, the call goes ahead even if its future is dropped. If the future is dropped
    /// unpolled, nothing is sent and the lease runs out.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// let orders = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?;
    /// orders.put(&7).await?;
    ///
    /// let delivery = orders.receiver().receive().await?;
    /// assert_eq!(client.inspector().stats("orders").await?.in_flight, 1);
    /// delivery.ack().await?;
    /// assert_eq!(client.inspector().stats("orders").await?.in_flight, 0);
    /// # Ok(()) });
    /// ```
    ///
    /// [any]: crate::Error#errors-that-any-call-can-give
    pub async fn ack(self) -> Result<()> {
        self.lease.settle(Verdict::Ack).await
    }

    /// Counts this attempt as failed, and has the value delivered again after `delay`, to any
    /// worker or receiver. If this was the [last attempt](super::Receiver::max_attempts), the value
    /// becomes a dead letter instead. The first 2,000 characters of `error` are kept with the
    /// value.
    ///
    /// # Errors
    /// - [`ErrorKind::InvalidInput`] if attempts remain and `delay` is over 2^53 ms. Nothing is
    ///   sent, so the lease runs out.
    /// - The errors of [`ack`](Self::ack).
    ///
    /// # Cancel safety
    /// As for [`ack`](Self::ack).
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use std::time::Duration;
    ///
    /// let orders = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?;
    /// orders.put(&7).await?;
    /// let receiver = orders.receiver().max_attempts(2);
    ///
    /// receiver.receive().await?.retry(Duration::ZERO, "the shop is busy").await?;
    /// let last = receiver.receive().await?;
    /// assert_eq!(last.attempt(), 2);
    /// last.retry(Duration::ZERO, "the shop is still busy").await?;
    /// assert_eq!(client.inspector().stats("orders").await?.dead, 1);
    /// # Ok(()) });
    /// ```
    pub async fn retry(self, delay: Duration, error: &str) -> Result<()> {
        let verdict = if self.attempt() < self.max_attempts {
            Verdict::Retry { millis: clock::millis(delay)?, error: error.to_owned() }
        } else {
            Verdict::Bury { error: error.to_owned() }
        };
        self.lease.settle(verdict).await
    }

    /// Makes the lease end `lease` from now, by Redis's clock, even if that is sooner than before.
    ///
    /// # Errors
    /// - [`ErrorKind::InvalidInput`] if `lease` is over 2^53 ms.
    /// - The errors of [`ack`](Self::ack).
    ///
    /// # Cancel safety
    /// Once polled, the call goes ahead even if its future is dropped. The delivery stays usable.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use std::time::{Duration, SystemTime};
    /// use futures::TryStreamExt;
    /// use redisson_queue::inspect::State;
    ///
    /// let orders = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?;
    /// orders.put(&7).await?;
    ///
    /// let delivery = orders.receiver().receive().await?;
    /// delivery.extend(Duration::from_secs(3600)).await?;
    /// let held = client.inspector().list("orders", State::InFlight)?.try_next().await?.unwrap();
    /// assert!(held.time > Some(SystemTime::now() + Duration::from_secs(3000)));
    /// # Ok(()) });
    /// ```
    pub async fn extend(&self, lease: Duration) -> Result<()> {
        self.lease.submit(Verdict::Extend { millis: clock::millis(lease)? }).await
    }

    /// Gives the value back at once, without using up an attempt.
    ///
    /// On its first attempt the value returns to the head of the ready list, for any consumer. On a
    /// later attempt it keeps its count of attempts, and only a worker or receiver can get it. So it
    /// is with a value that [has a key](super::Receiver::order_by), which keeps its place in line.
    ///
    /// # Errors
    /// As for [`ack`](Self::ack).
    ///
    /// # Cancel safety
    /// As for [`ack`](Self::ack).
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// let orders = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?;
    /// orders.put(&7).await?;
    /// let receiver = orders.receiver();
    ///
    /// receiver.receive().await?.release().await?;
    /// let again = receiver.receive().await?;
    /// assert_eq!((*again.value(), again.attempt()), (7, 1));
    /// # Ok(()) });
    /// ```
    pub async fn release(self) -> Result<()> {
        self.lease.settle(Verdict::Release).await
    }

    /// Makes the value a dead letter, however many attempts it has left. The first 2,000 characters
    /// of `error` are kept with the value.
    ///
    /// # Errors
    /// As for [`ack`](Self::ack).
    ///
    /// # Cancel safety
    /// As for [`ack`](Self::ack).
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// let orders = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?;
    /// orders.put(&7).await?;
    ///
    /// orders.receiver().receive().await?.bury("no such order").await?;
    /// assert_eq!(client.inspector().stats("orders").await?.dead, 1);
    /// # Ok(()) });
    /// ```
    pub async fn bury(self, error: &str) -> Result<()> {
        self.lease.settle(Verdict::Bury { error: error.to_owned() }).await
    }
}

impl<T: fmt::Debug> fmt::Debug for Delivery<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Delivery")
            .field("value", &self.value)
            .field("attempt", &self.attempt())
            .finish()
    }
}
