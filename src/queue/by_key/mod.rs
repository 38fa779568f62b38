//! Finds and changes values by a key that they contain. This file has the public handle, and `search` does
//! its work on one queue.

mod search;

use std::borrow::Borrow;
use std::fmt;
use std::hash::{BuildHasher, Hash, RandomState};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use self::search::{KeyOf, KeyedQueue, Search};
use super::undecoded::Undecoded;
use super::{DelayedQueue, Entry};
use crate::store::Change;
use crate::{Result, clock};

/// Cancels, finds and reschedules values by a key that they contain, such as an order's id. Get one from
/// [`DelayedQueue::by_key`].
///
/// The key is worked out from the decoded value, so it also reaches values that Java has offered. Each call
/// acts on **every** value that has the key: pending, ready, or waiting for a worker's retry. It cannot reach
/// a value that a `take` has popped, or a dead letter.
///
/// **Make one, and keep it**; clones are cheap. It holds an index of the pending values, which the first call
/// builds and later calls bring up to date. The ready values and the retries have no index. Each call reads
/// them all, and calls that run at the same time share that work.
/// [Performance](crate::manual::performance#the-index) has the costs and the limits.
///
/// This is not the key of [`offer_keyed`](DelayedQueue::offer_keyed), which is stored beside the value.
///
/// # Examples
/// ```
/// # test_support::example(async |client| {
/// use std::time::Duration;
/// use redisson_queue::codec::Json;
///
/// #[derive(serde::Serialize, serde::Deserialize)]
/// struct Timeout {
///     order_id: String,
///     action: String,
/// }
///
/// let delayed = client.blocking_queue::<Timeout>("timeouts", Json::default())?.delayed();
/// for (action, minutes) in [("remind", 10), ("close", 30)] {
///     let timeout = Timeout { order_id: "A-17".into(), action: action.into() };
///     delayed.offer(&timeout, Duration::from_secs(60 * minutes)).await?;
/// }
///
/// let by_order = delayed.by_key(|timeout| timeout.order_id.clone());
/// assert_eq!(by_order.cancel("A-17").await?.count(), 2);
/// assert!(delayed.is_empty().await?);
/// # Ok(()) });
/// ```
pub struct ByKey<T, K> {
    /// One, or one for each shard.
    queues: Arc<[KeyedQueue<T, K>]>,
    hasher: RandomState,
}

/// The values that have one key, by their state. [`ByKey::find`] returns this.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Matches<T> {
    /// Those that wait for their deadline, the earliest first.
    pub pending: Vec<Entry<T>>,
    /// Those that wait for a consumer, or [for their turn](crate::worker::Worker::order_by).
    pub ready: Vec<T>,
    /// Those that have failed, and wait for a worker's next attempt.
    pub retrying: Vec<T>,
    /// Those that a worker has claimed, and has not settled yet.
    pub running: Vec<T>,
}

/// What a call of [`ByKey`] did to the values that have the key.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Changed {
    /// How many pending values it changed.
    pub pending: usize,
    /// How many ready values it cancelled.
    pub ready: usize,
    /// How many waiting retries it changed.
    pub retrying: usize,
    /// How many values it found past the pending state and could not change, because a consumer got them first.
    /// For a reschedule, this includes the ready values. If a worker's attempt at such a value fails, it is
    /// retried as usual.
    pub too_late: usize,
}

impl<T> Matches<T> {
    /// Returns true if no value has the key.
    pub fn is_empty(&self) -> bool {
        self.pending.is_empty()
            && self.ready.is_empty()
            && self.retrying.is_empty()
            && self.running.is_empty()
    }
}

impl Changed {
    /// Returns how many values were changed, in any state.
    pub fn count(&self) -> usize {
        self.pending + self.ready + self.retrying
    }
}

impl<T: 'static> DelayedQueue<T> {
    /// Returns a handle that cancels, finds and reschedules values by the key that `key_of` gives for each.
    /// See [`ByKey`] for an example.
    ///
    /// `key_of` has to give the same key whenever it is given the same value. If only some values have a
    /// key, let it return an `Option`.
    pub fn by_key<K: Hash + Eq + 'static>(
        &self,
        key_of: impl Fn(&T) -> K + Send + Sync + 'static,
    ) -> ByKey<T, K> {
        ByKey::new(std::slice::from_ref(self), Arc::new(key_of))
    }
}

impl<T: 'static, K: Hash + Eq + 'static> ByKey<T, K> {
    pub(crate) fn new(queues: &[DelayedQueue<T>], key_of: KeyOf<T, K>) -> Self {
        let hasher = RandomState::new();
        Self {
            queues: queues.iter().map(|queue| KeyedQueue::new(queue, &key_of, &hasher)).collect(),
            hasher,
        }
    }

    /// Cancels every value that has `key`, whether it is pending, ready or waiting for a retry.
    ///
    /// A value that is counted as cancelled is never handled again. A count of zero means that the key's values
    /// have reached a consumer, were cancelled before, or were never offered. [`Changed::too_late`] counts
    /// those that a worker has right now.
    ///
    /// # Errors
    /// - [`Decode`](crate::ErrorKind::Decode) if some value in the queue does not decode, or the key function
    ///   panics on it, so that it might have the key. Such values stay, and the call has done its work on the
    ///   others.
    /// - The [errors that any call can give](crate::Error#errors-that-any-call-can-give). Some values may have
    ///   been cancelled before the error.
    ///
    /// # Cancel safety
    /// If the future is dropped, only some of the values may be cancelled. Call again to cancel the rest.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use std::time::Duration;
    /// use redisson_queue::codec::StringCodec;
    ///
    /// let queue = client.blocking_queue::<String>("timeouts", StringCodec)?;
    /// queue.put(&"17 remind".into()).await?;
    /// queue.delayed().offer(&"17 close".into(), Duration::from_secs(1800)).await?;
    ///
    /// let by_order = queue.delayed().by_key(|text| text.split(' ').next().map(str::to_owned));
    /// let cancelled = by_order.cancel(&Some("17".into())).await?;
    /// assert_eq!((cancelled.pending, cancelled.ready), (1, 1));
    /// # Ok(()) });
    /// ```
    pub async fn cancel<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Result<Changed>
    where
        K: Borrow<Q>,
    {
        self.change(key, Change::Cancel).await
    }

    /// Returns every value that has `key`, and changes nothing. A value that moves on to its next state
    /// during the call may be listed in both.
    ///
    /// # Errors
    /// As for [`cancel`](Self::cancel).
    ///
    /// # Cancel safety
    /// Cancel safe: this call only reads.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use std::time::Duration;
    ///
    /// let delayed = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?.delayed();
    /// let ticket = delayed.offer(&1701, Duration::from_secs(60)).await?;
    ///
    /// let by_customer = delayed.by_key(|order| order / 100);
    /// assert_eq!(by_customer.find(&17).await?.pending[0].ticket, ticket);
    /// assert!(by_customer.find(&18).await?.is_empty());
    /// # Ok(()) });
    /// ```
    pub async fn find<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Result<Matches<T>>
    where
        K: Borrow<Q>,
    {
        let undecoded = Undecoded::default();
        let mut matches = Matches {
            pending: Vec::new(),
            ready: Vec::new(),
            retrying: Vec::new(),
            running: Vec::new(),
        };
        for queue in self.queues.iter() {
            self.search(queue, key, &undecoded).find(&mut matches).await?;
        }
        matches.pending.sort_by(|a, b| a.ticket.cmp(&b.ticket));
        undecoded.check(0).map(|()| matches)
    }

    /// Makes every pending value and waiting retry that has `key` due `delay` from now. Values that are
    /// ready stay ready, and count as [too late](Changed::too_late).
    ///
    /// A ticket includes the deadline, so the values' old tickets no longer name them.
    ///
    /// # Errors
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if the new deadline is more than 2^53 ms after 1970.
    /// - Otherwise, errors and cancel safety are as for [`cancel`](Self::cancel).
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use std::time::Duration;
    ///
    /// let delayed = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?.delayed();
    /// delayed.offer(&1701, Duration::from_secs(3600)).await?;
    ///
    /// let by_customer = delayed.by_key(|order| order / 100);
    /// assert_eq!(by_customer.reschedule(&17, Duration::from_millis(20)).await?.pending, 1);
    /// assert_eq!(delayed.ready().take().await?, 1701);
    /// # Ok(()) });
    /// ```
    pub async fn reschedule<Q: Hash + Eq + ?Sized>(
        &self,
        key: &Q,
        delay: Duration,
    ) -> Result<Changed>
    where
        K: Borrow<Q>,
    {
        // Shards may be on servers whose clocks differ, and no value may be early on any of them.
        let mut deadline = 0;
        for queue in self.queues.iter() {
            deadline = deadline.max(queue.delayed.store().clock.deadline_after(delay).await?);
        }
        self.change(key, Change::Reschedule(deadline)).await
    }

    /// Makes every pending value and waiting retry that has `key` due at `deadline`.
    ///
    /// # Errors
    /// Errors and cancel safety are as for [`reschedule`](Self::reschedule).
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use std::time::Duration;
    ///
    /// let delayed = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?.delayed();
    /// let later = delayed.offer(&1701, Duration::from_secs(60)).await?.deadline() + Duration::from_secs(30);
    ///
    /// let by_customer = delayed.by_key(|order| order / 100);
    /// by_customer.reschedule_at(&17, later).await?;
    /// assert_eq!(by_customer.find(&17).await?.pending[0].ticket.deadline(), later);
    /// # Ok(()) });
    /// ```
    pub async fn reschedule_at<Q: Hash + Eq + ?Sized>(
        &self,
        key: &Q,
        deadline: SystemTime,
    ) -> Result<Changed>
    where
        K: Borrow<Q>,
    {
        self.change(key, Change::Reschedule(clock::deadline_at(deadline)?)).await
    }

    /// Makes every pending value that has `key` ready now, and every such waiting retry due now.
    ///
    /// # Errors
    /// Errors and cancel safety are as for [`cancel`](Self::cancel).
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use std::time::Duration;
    ///
    /// let delayed = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?.delayed();
    /// delayed.offer(&1701, Duration::from_secs(3600)).await?;
    ///
    /// assert_eq!(delayed.by_key(|order| order / 100).deliver_now(&17).await?.pending, 1);
    /// assert_eq!(delayed.ready().poll().await?, Some(1701));
    /// # Ok(()) });
    /// ```
    pub async fn deliver_now<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Result<Changed>
    where
        K: Borrow<Q>,
    {
        self.change(key, Change::Deliver).await
    }

    async fn change<Q: Hash + Eq + ?Sized>(&self, key: &Q, change: Change) -> Result<Changed>
    where
        K: Borrow<Q>,
    {
        let (undecoded, mut changed) = (Undecoded::default(), Changed::default());
        for queue in self.queues.iter() {
            let outcome = self.search(queue, key, &undecoded).change(change, &mut changed).await;
            outcome.map_err(|error| error.after_changing(changed.count()))?;
        }
        let done = if change == Change::Cancel {
            "other values were removed"
        } else {
            "other values were changed"
        };
        let outcome = undecoded.check(0).map(|()| changed);
        outcome.map_err(|error| if changed.count() > 0 { error.after(done) } else { error })
    }

    fn search<'s, Q: Hash + ?Sized>(
        &self,
        queue: &'s KeyedQueue<T, K>,
        key: &'s Q,
        undecoded: &'s Undecoded,
    ) -> Search<'s, T, K, Q> {
        Search { queue, key, digest: self.hasher.hash_one(key), undecoded }
    }
}

impl<T, K> Clone for ByKey<T, K> {
    fn clone(&self) -> Self {
        Self { queues: Arc::clone(&self.queues), hasher: self.hasher.clone() }
    }
}

impl<T, K> fmt::Debug for ByKey<T, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.queues.iter().map(|queue| queue.delayed.ready.name()).collect();
        f.debug_tuple("ByKey").field(&names).finish()
    }
}
