//! Finds, reads and cancels pending values by their content or their order, as Java does.

use std::borrow::Borrow;
use std::collections::HashSet;
use std::pin::pin;

use futures::TryStreamExt;

use super::delayed::{DelayedQueue, Entry};
use crate::Result;
use crate::store::{BATCH_VALUES, Locator, OrderList, entry};

impl<T: 'static> DelayedQueue<T> {
    /// Cancels the first offer of a value, by Java or by Rust, and says whether one was pending.
    /// O(n), in short steps.
    pub async fn remove(&self, value: &T) -> Result<bool> {
        let payload = self.ready.encode(value)?;
        while let Some(row) = self.store().pending.search(&payload).await? {
            if self.store().pending.cancel(row.into()).await? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Cancels every offer of these values, and counts them. O(n), in short steps.
    pub async fn remove_all(
        &self,
        values: impl IntoIterator<Item = impl Borrow<T>>,
    ) -> Result<usize> {
        let named: HashSet<_> = self.ready.encode_all(values)?.into_iter().collect();
        self.cancel_where(|payload| named.contains(payload)).await
    }

    /// Cancels all but the offers of these values, and counts what went. O(n), in short steps.
    pub async fn retain_all(
        &self,
        values: impl IntoIterator<Item = impl Borrow<T>>,
    ) -> Result<usize> {
        let named: HashSet<_> = self.ready.encode_all(values)?.into_iter().collect();
        self.cancel_where(|payload| !named.contains(payload)).await
    }

    /// Whether a value is pending. O(n), in short steps.
    pub async fn contains(&self, value: &T) -> Result<bool> {
        Ok(self.store().pending.search(&self.ready.encode(value)?).await?.is_some())
    }

    /// Reads the entry that was offered first; under [`OrderList::Drop`], the one that is due first.
    pub async fn peek(&self) -> Result<Option<Entry<T>>> {
        self.store().pending.oldest().await?.and_then(|row| self.open(&row)).transpose()
    }

    /// Cancels the entry that [`peek`](Self::peek) reads, **whether or not it is due**, and returns
    /// it. This is Java's `poll()`. If it does not decode, it stays.
    pub async fn cancel_oldest(&self) -> Result<Option<Entry<T>>> {
        while let Some(row) = self.store().pending.oldest().await? {
            let entry = self.open(&row).transpose()?;
            if self.store().pending.cancel(row.into()).await? {
                return Ok(entry);
            }
        }
        Ok(None)
    }

    /// How many values are pending, overdue ones included.
    pub async fn len(&self) -> Result<usize> {
        self.store().pending.len().await
    }

    /// Whether no value is pending.
    pub async fn is_empty(&self) -> Result<bool> {
        Ok(self.len().await? == 0)
    }

    /// Reads all pending values at one instant, in offer order as Java does; under
    /// [`OrderList::Drop`], in deadline order. O(n), in one command.
    pub async fn to_vec(&self) -> Result<Vec<T>> {
        let store = self.store();
        let members = match store.order.mode().await? {
            OrderList::Keep => store.order.to_vec().await?,
            OrderList::Drop => store.pending.to_vec().await?,
        };
        let payloads = members.iter().filter_map(|member| entry::unpack(member));
        payloads.map(|(_, payload)| self.ready.decode(payload.to_vec())).collect()
    }

    /// Cancels everything that is pending. Ready values stay.
    pub async fn clear(&self) -> Result<()> {
        self.store().pending.clear().await
    }

    async fn cancel_where(&self, is_doomed: impl Fn(&[u8]) -> bool) -> Result<usize> {
        let pending = &self.store().pending;
        let mut steps = pin!(pending.scan(None));
        let mut doomed = Vec::new();
        let mut count = 0;
        let walk = async {
            while let Some(rows) = steps.try_next().await? {
                let rows = rows.into_iter().filter(|row| row.payload().is_some_and(&is_doomed));
                doomed.extend(rows.map(Locator::from));
                // Each removal may cost a pass over the order list, so they are saved up.
                if doomed.len() >= BATCH_VALUES {
                    count += pending.cancel_all(std::mem::take(&mut doomed)).await?;
                }
            }
            pending.cancel_all(doomed).await
        };
        let last = walk.await;
        Ok(count + last.map_err(|error| error.after_changing(count))?)
    }
}
