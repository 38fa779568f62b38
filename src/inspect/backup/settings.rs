//! A queue's settings, which an import or a move gives to a target that has no values.

use crate::store::{Catalog, OrderList, Store};
use crate::{Rate, Result};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct QueueSettings {
    pub order_list: OrderList,
    pub is_paused: bool,
    pub rate_limit: Option<Rate>,
    pub capacity: Option<usize>,
}

impl QueueSettings {
    pub(super) async fn read(store: &Store) -> Result<Self> {
        let counts = store.stats.count().await?;
        let is_bounded = store.capacity.counters().await?.is_some_and(|found| !found.is_empty());
        let occupancy = if is_bounded { store.capacity.occupancy().await? } else { None };
        let capacity = occupancy.map(|seen| seen.capacity.unwrap_or(seen.room + seen.values));
        Ok(Self {
            order_list: counts.mode,
            is_paused: counts.controls.is_paused,
            rate_limit: counts.controls.limit,
            capacity: capacity.map(|capacity| capacity.clamp(1, i32::MAX.into()) as usize),
        })
    }

    /// Gives `queue` each of these settings that it lacks, except Drop mode. A queue that holds
    /// values keeps its own.
    pub(super) async fn give_to(self, catalog: &Catalog, queue: &str) -> Result<()> {
        let store = catalog.open(queue)?;
        let own = Self::read(&store).await?;
        if self == own || self == Self::default() {
            return Ok(());
        }
        if store.stats.count().await?.values() > 0 {
            tracing::warn!(queue, "the queue is in use, so it keeps its own settings");
            return Ok(());
        }
        if self.is_paused {
            store.controls.pause().await?;
            tracing::warn!(queue, "the queue's workers are paused, as those of its source were");
        }
        if own.rate_limit.is_none() {
            store.controls.set_limit(self.rate_limit).await?;
        }
        match (own.order_list, self.order_list) {
            (OrderList::Keep, OrderList::Sort) => store.order.set_mode(OrderList::Sort).await?,
            // Java's `remove` fails in that mode, and the target may have other clients than the source.
            (OrderList::Keep | OrderList::Sort, OrderList::Drop) => {
                tracing::warn!(
                    queue,
                    "the queue keeps its order list, which its source had dropped"
                );
            }
            _ => {}
        }
        if let (None, Some(capacity)) = (own.capacity, self.capacity) {
            store.capacity.set_capacity(capacity).await?;
        }
        Ok(())
    }
}
