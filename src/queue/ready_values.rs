//! Reads and removes ready values without taking them.

use std::borrow::Borrow;

use super::blocking::BlockingQueue;
use crate::Result;
use crate::store::End;

impl<T: 'static> BlockingQueue<T> {
    /// Reads the first value, and leaves it there.
    pub async fn peek(&self) -> Result<Option<T>> {
        self.peek_at(End::Front).await
    }

    /// Reads the last value, and leaves it there.
    pub async fn peek_last(&self) -> Result<Option<T>> {
        self.peek_at(End::Back).await
    }

    /// How many values are ready.
    pub async fn len(&self) -> Result<usize> {
        self.store().ready.len().await
    }

    /// Whether no value is ready.
    pub async fn is_empty(&self) -> Result<bool> {
        Ok(self.len().await? == 0)
    }

    /// Reads all values at one instant. O(n), in one command.
    pub async fn to_vec(&self) -> Result<Vec<T>> {
        let all = self.store().ready.to_vec().await?;
        all.into_iter().map(|payload| self.decode(payload)).collect()
    }

    /// The position of the first copy of a value. O(n), in one script.
    pub async fn index_of(&self, value: &T) -> Result<Option<usize>> {
        let payload = self.encode(value)?;
        self.store().ready.index_of(&payload).await
    }

    /// Whether a value is ready. O(n), in one script.
    pub async fn contains(&self, value: &T) -> Result<bool> {
        Ok(self.index_of(value).await?.is_some())
    }

    /// Removes the first copy of a value, and says whether there was one. O(n).
    pub async fn remove(&self, value: &T) -> Result<bool> {
        let payload = self.encode(value)?;
        self.store().ready.remove(&payload).await
    }

    /// Removes every copy of up to 3,000 values, and counts them. O(n), in one script.
    pub async fn remove_all(
        &self,
        values: impl IntoIterator<Item = impl Borrow<T>>,
    ) -> Result<usize> {
        self.store().ready.remove_all(self.encode_all(values)?).await
    }

    /// Removes all but the copies of up to 3,000 values, and counts what went. O(n), in one script.
    pub async fn retain_all(
        &self,
        values: impl IntoIterator<Item = impl Borrow<T>>,
    ) -> Result<usize> {
        self.store().ready.retain_all(self.encode_all(values)?).await
    }

    /// Deletes all ready values. Pending ones, and those that workers hold, stay.
    pub async fn clear(&self) -> Result<()> {
        self.store().ready.clear().await
    }

    async fn peek_at(&self, end: End) -> Result<Option<T>> {
        self.store().ready.peek(end).await?.map(|payload| self.decode(payload)).transpose()
    }
}
