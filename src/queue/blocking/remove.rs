//! Searches the ready list for values by their content, and removes values without returning them.

use std::borrow::Borrow;

use super::BlockingQueue;
use crate::Result;
use crate::queue::wanted_values::{Match, WantedValues};
use crate::store::MAX_FILTER_VALUES;

impl<T: 'static> BlockingQueue<T> {
    /// Returns the position of the first copy of `value` in the ready list, where the head is 0, or
    /// `None` if there is no copy. This is Java's `indexOf`. O(n).
    ///
    /// # Errors
    /// - [`Decode`](crate::ErrorKind::Decode) if `value` was not found, but may be in a payload that
    ///   does not decode. The usual cause is a wrong codec or a stale schema.
    /// - [`Encode`](crate::ErrorKind::Encode) if the codec can neither encode nor compare the value.
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if the encoded value is over 64 MiB.
    /// - The [errors that any call can give](crate::Error#errors-that-any-call-can-give).
    ///
    /// # Cancel safety
    /// Cancel safe: this call only reads.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// let queue = client.blocking_queue("numbers", redisson_queue::codec::LongCodec)?;
    /// queue.put_many([5, 7, 7]).await?;
    /// assert_eq!(queue.index_of(&7).await?, Some(1));
    /// assert_eq!(queue.index_of(&9).await?, None);
    /// # Ok(()) });
    /// ```
    pub async fn index_of(&self, value: &T) -> Result<Option<usize>> {
        let wanted = WantedValues::new(self, [value])?;
        match self.store().ready.index_of(&self.payloads_of(&wanted).await?).await? {
            None => wanted.check_complete(0).map(|()| None),
            found => Ok(found),
        }
    }

    /// Returns true if the ready list holds `value`. This is Java's `contains`. O(n).
    ///
    /// # Errors
    /// Errors and cancel safety are as for [`index_of`](Self::index_of).
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// let queue = client.blocking_queue("numbers", redisson_queue::codec::LongCodec)?;
    /// queue.put(&7).await?;
    /// assert!(queue.contains(&7).await?);
    /// assert!(!queue.contains(&9).await?);
    /// # Ok(()) });
    /// ```
    pub async fn contains(&self, value: &T) -> Result<bool> {
        Ok(self.index_of(value).await?.is_some())
    }

    /// Removes the first copy of `value` from the ready list, and returns false if there was none.
    /// This is Java's `remove(value)`. O(n).
    ///
    /// If the list has the value both in this codec's bytes and in other bytes, as Java may write, a
    /// copy in this codec's bytes is removed first.
    ///
    /// # Errors
    /// As for [`index_of`](Self::index_of).
    ///
    /// # Cancel safety
    /// If the future is dropped, the copy may or may not be removed. A second call could remove a
    /// second copy.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// let queue = client.blocking_queue("numbers", redisson_queue::codec::LongCodec)?;
    /// queue.put_many([7, 8, 7]).await?;
    /// assert!(queue.remove(&7).await?);
    /// assert_eq!(queue.to_vec().await?, [8, 7]);
    /// # Ok(()) });
    /// ```
    pub async fn remove(&self, value: &T) -> Result<bool> {
        let ready = &self.store().ready;
        let wanted = WantedValues::new(self, [value])?;
        let ours = self.encode(value).ok();
        if let Some(ours) = &ours
            && ready.remove(ours).await?
        {
            return Ok(true);
        }
        for payload in self.payloads_of(&wanted).await? {
            if Some(&payload) != ours.as_ref() && ready.remove(&payload).await? {
                return Ok(true);
            }
        }
        wanted.check_complete(0).map(|()| false)
    }

    /// Removes every copy of `values` from the ready list, and returns how many copies it removed.
    /// This is Java's `removeAll`. O(n). The copies are removed in one atomic step, unless they have
    /// over 3,000 different payloads.
    ///
    /// # Errors
    /// - [`Decode`](crate::ErrorKind::Decode) if one of the queue's values does not decode. Such values
    ///   stay, and the call has done its work on the others.
    /// - [`Encode`](crate::ErrorKind::Encode) if the codec can neither encode nor compare a value.
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if an encoded value is over 64 MiB.
    /// - The [errors that any call can give](crate::Error#errors-that-any-call-can-give).
    ///
    /// # Cancel safety
    /// If the future is dropped, the copies may or may not be removed. Call again to be sure.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// let queue = client.blocking_queue("numbers", redisson_queue::codec::LongCodec)?;
    /// queue.put_many([1, 2, 1, 3]).await?;
    /// assert_eq!(queue.remove_all([1, 3]).await?, 3);
    /// assert_eq!(queue.to_vec().await?, [2]);
    /// # Ok(()) });
    /// ```
    pub async fn remove_all(
        &self,
        values: impl IntoIterator<Item = impl Borrow<T>>,
    ) -> Result<usize> {
        let wanted = WantedValues::new(self, values)?;
        let removed = self.remove_payloads(self.payloads_of(&wanted).await?).await?;
        wanted.check_complete(removed).map(|()| removed)
    }

    /// Removes every ready value that is not among `values`, and returns how many it removed. This
    /// is Java's `retainAll`. O(n). The values are removed in one atomic step, unless they have over
    /// 3,000 different payloads. A value that becomes ready during the call may stay.
    ///
    /// # Errors
    /// Errors and cancel safety are as for [`remove_all`](Self::remove_all).
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// let queue = client.blocking_queue("numbers", redisson_queue::codec::LongCodec)?;
    /// queue.put_many([1, 2, 1, 3]).await?;
    /// assert_eq!(queue.retain_all([1]).await?, 2);
    /// assert_eq!(queue.to_vec().await?, [1, 1]);
    /// # Ok(()) });
    /// ```
    pub async fn retain_all(
        &self,
        values: impl IntoIterator<Item = impl Borrow<T>>,
    ) -> Result<usize> {
        let wanted = WantedValues::new(self, values)?;
        // Redis gets the payloads to remove. Given those to keep, it would also delete values that
        // arrived after the search.
        let is_other = |payload: &[u8]| wanted.examine(payload) == Match::Other;
        let removed =
            self.remove_payloads(self.store().ready.matching(&[], is_other).await?).await?;
        wanted.check_complete(removed).map(|()| removed)
    }

    /// Deletes all ready values. Values that still wait for their deadline, and those that workers
    /// hold, stay. This is Java's `clear`.
    ///
    /// # Errors
    /// The [errors that any call can give](crate::Error#errors-that-any-call-can-give).
    ///
    /// # Cancel safety
    /// If the future is dropped, either all ready values are deleted or none is.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// let queue = client.blocking_queue("numbers", redisson_queue::codec::LongCodec)?;
    /// queue.put_many([1, 2]).await?;
    /// queue.clear().await?;
    /// assert!(queue.is_empty().await?);
    /// # Ok(()) });
    /// ```
    pub async fn clear(&self) -> Result<()> {
        self.store().ready.clear().await
    }

    /// Every payload in which the ready list may hold the values.
    async fn payloads_of(&self, wanted: &WantedValues<'_, T>) -> Result<Vec<Vec<u8>>> {
        let store = self.store();
        let needs_full_search = wanted.needs_full_search(&store.samples.ready_ends().await?);
        let mut payloads = wanted.known_payloads();
        if let Some(clues) = if needs_full_search { Some(Vec::new()) } else { wanted.clues() } {
            payloads.extend(store.ready.matching(&clues, |payload| wanted.matches(payload)).await?);
        }
        Ok(payloads)
    }

    async fn remove_payloads(&self, payloads: Vec<Vec<u8>>) -> Result<usize> {
        let mut count = 0;
        for batch in payloads.chunks(MAX_FILTER_VALUES) {
            let removed = self.store().ready.remove_all(batch.to_vec()).await;
            count += removed.map_err(|error| error.after_changing(count))?;
        }
        Ok(count)
    }
}
