//! Finds and cancels pending values by their content.

use std::borrow::Borrow;
use std::pin::pin;

use futures::TryStreamExt;

use super::DelayedQueue;
use super::find_value::Check;
use crate::Result;
use crate::queue::undecoded::Undecoded;
use crate::queue::wanted_values::{Match, WantedValues};
use crate::store::{BATCH_VALUES, Locator, Removal};

/// What [`DelayedQueue::remove_if`] did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Removed {
    /// How many offers were cancelled.
    pub cancelled: usize,
}

impl<T: 'static> DelayedQueue<T> {
    /// Cancels the first pending offer of `value`, whether Java or Rust made it, and returns false
    /// if there was none. This is Java's `remove(value)`.
    ///
    /// Values are compared by [content](crate::codec::Comparable), so this also finds a value that Java
    /// wrote in other bytes, such as a map in another order. If `T` lacks some of the Java class's
    /// fields, only the fields of `T` are compared.
    ///
    /// It finds the value by [the index](Self#the-index), so keep the handle and do not open the queue for
    /// each call. To cancel by an id that the value contains, see [`by_key`](Self::by_key).
    ///
    /// # Errors
    /// As for [`BlockingQueue::index_of`](crate::BlockingQueue::index_of).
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
    /// let delayed = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?.delayed();
    /// let minute = Duration::from_secs(60);
    /// delayed.offer_many([(7, minute), (8, minute), (7, minute)]).await?;
    /// assert!(delayed.remove(&7).await?);
    /// assert_eq!(delayed.to_vec().await?, [8, 7]);
    /// # Ok(()) });
    /// ```
    pub async fn remove(&self, value: &T) -> Result<bool> {
        let wanted = WantedValues::new(&self.ready, [value])?;
        let (index, mut check) = (self.ready.index_for(&wanted), Check::Later);
        while let Some(found) = self.find(&wanted, &index, check).await? {
            if self.tasks().canceller.remove(Removal::Cancel, found.locator()).await? {
                index.note_removed(&found);
                return Ok(true);
            }
            // It has become ready since the search. Another copy may still be pending.
            check = Check::Now;
        }
        Ok(false)
    }

    /// [`remove`](Self::remove) without the index, which one call would not pay for.
    #[doc(hidden)] // For `cancel --value`.
    pub async fn remove_by_scan(&self, value: &T) -> Result<bool> {
        let wanted = WantedValues::new(&self.ready, [value])?;
        while let Some(row) = self.scan_for(&wanted).await? {
            if self.tasks().canceller.remove(Removal::Cancel, row.into()).await? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Cancels every pending offer of `values`, and returns how many offers it cancelled. This is
    /// Java's `removeAll`.
    ///
    /// O(n), in short steps that let Redis serve others in between. The call as a whole is not
    /// atomic.
    ///
    /// # Errors
    /// As for [`BlockingQueue::remove_all`](crate::BlockingQueue::remove_all). Some offers may have been
    /// cancelled before an error.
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
    /// let delayed = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?.delayed();
    /// let minute = Duration::from_secs(60);
    /// delayed.offer_many([(7, minute), (8, minute), (7, minute)]).await?;
    /// assert_eq!(delayed.remove_all([7]).await?, 2);
    /// assert_eq!(delayed.to_vec().await?, [8]);
    /// # Ok(()) });
    /// ```
    pub async fn remove_all(
        &self,
        values: impl IntoIterator<Item = impl Borrow<T>>,
    ) -> Result<usize> {
        let wanted = WantedValues::new(&self.ready, values)?;
        let cancelled = self.cancel_where(|payload| wanted.matches(payload)).await?;
        wanted.check_complete(cancelled).map(|()| cancelled)
    }

    /// Cancels every pending offer whose value `predicate` returns true for. To cancel the values of one
    /// order, [`by_key`](Self::by_key) is far faster.
    ///
    /// O(n), in short steps that let Redis serve others in between. Every pending value is sent to
    /// this process and decoded. The call as a whole is not atomic: a value that falls due meanwhile
    /// is delivered, and one that is offered meanwhile may not be seen.
    ///
    /// # Errors
    /// - [`Decode`](crate::ErrorKind::Decode) if a pending value does not decode, so that the predicate
    ///   never saw it. Such values stay pending, and the call has done its work on the others.
    /// - The [errors that any call can give](crate::Error#errors-that-any-call-can-give). Some offers
    ///   may have been cancelled before the error.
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
    /// let delayed = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?.delayed();
    /// let minute = Duration::from_secs(60);
    /// delayed.offer_many([(7, minute), (8, minute), (9, minute)]).await?;
    /// let removed = delayed.remove_if(|id| *id > 7).await?;
    /// assert_eq!(removed.cancelled, 2);
    /// assert_eq!(delayed.to_vec().await?, [7]);
    /// # Ok(()) });
    /// ```
    pub async fn remove_if(&self, mut predicate: impl FnMut(&T) -> bool) -> Result<Removed> {
        let undecoded = Undecoded::default();
        let should_cancel = |payload: &[u8]| {
            let value = self.ready.try_decode(payload);
            value.inspect_err(|cause| undecoded.add(cause, payload)).is_ok_and(|it| predicate(&it))
        };
        let cancelled = self.cancel_where(should_cancel).await?;
        undecoded.check(cancelled).map(|()| Removed { cancelled })
    }

    /// Cancels every pending offer whose value is not among `values`, and returns how many offers
    /// it cancelled. This is Java's `retainAll`, except that Java still delivers the values that its
    /// `retainAll` removes.
    ///
    /// O(n), in short steps that let Redis serve others in between. The call as a whole is not
    /// atomic.
    ///
    /// # Errors
    /// Errors and cancel safety are as for [`remove_all`](Self::remove_all).
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use std::time::Duration;
    ///
    /// let delayed = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?.delayed();
    /// let minute = Duration::from_secs(60);
    /// delayed.offer_many([(7, minute), (8, minute), (7, minute)]).await?;
    /// assert_eq!(delayed.retain_all([7]).await?, 1);
    /// assert_eq!(delayed.to_vec().await?, [7, 7]);
    /// # Ok(()) });
    /// ```
    pub async fn retain_all(
        &self,
        values: impl IntoIterator<Item = impl Borrow<T>>,
    ) -> Result<usize> {
        let wanted = WantedValues::new(&self.ready, values)?;
        let cancelled =
            self.cancel_where(|payload| wanted.examine(payload) == Match::Other).await?;
        wanted.check_complete(cancelled).map(|()| cancelled)
    }

    /// Returns true if an offer of `value` is pending. This is Java's `contains`.
    ///
    /// It finds the value by [the index](Self#the-index), as [`remove`](Self::remove) does.
    ///
    /// # Errors
    /// Errors and cancel safety are as for [`BlockingQueue::index_of`](crate::BlockingQueue::index_of).
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use std::time::Duration;
    ///
    /// let delayed = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?.delayed();
    /// delayed.offer(&7, Duration::from_secs(60)).await?;
    /// assert!(delayed.contains(&7).await?);
    /// assert!(!delayed.contains(&8).await?);
    /// # Ok(()) });
    /// ```
    pub async fn contains(&self, value: &T) -> Result<bool> {
        let wanted = WantedValues::new(&self.ready, [value])?;
        Ok(self.find(&wanted, &self.ready.index_for(&wanted), Check::Now).await?.is_some())
    }

    async fn cancel_where(&self, mut should_cancel: impl FnMut(&[u8]) -> bool) -> Result<usize> {
        let pending = &self.store().pending;
        let mut steps = pin!(pending.scan(None));
        let (mut remover, mut to_cancel) = (pending.remover(), Vec::new());
        let mut count = 0;
        let scan = async {
            while let Some(rows) = steps.try_next().await? {
                let rows =
                    rows.into_iter().filter(|row| row.payload().is_some_and(&mut should_cancel));
                to_cancel.extend(rows.map(Locator::from));
                // Each script may cost a pass over the order list, so one script cancels many entries.
                if to_cancel.len() >= BATCH_VALUES {
                    count +=
                        remover.remove_all(Removal::Cancel, std::mem::take(&mut to_cancel)).await?;
                }
            }
            remover.remove_all(Removal::Cancel, to_cancel).await
        };
        let last = scan.await;
        Ok(count + last.map_err(|error| error.after_changing(count))?)
    }
}
