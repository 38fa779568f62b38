//! Takes entries out of the pending set before their deadline: to cancel them, or to deliver them at once.

use super::{Locator, Pending};
use crate::Result;
use crate::store::batches;

script! {
    CancelOrDeliver<'a> runs cancel_or_deliver.lua
    shared [preflight, entry, read_batch, pending, binary_search, locate, remove_positions, remove_from_order_list]
    keys [pending, order, drop_mode, key_index, sort_mode, resort_changes]
    given_keys [ready]
    args { verb: &'a str }
    last_args locators
    returns struct RemovalStep {
        /// How many entries were still pending.
        count: usize,
        /// How many locators it has come to.
        handled: usize,
    }
}

impl Pending {
    /// Says whether the entry was still pending.
    pub(crate) async fn cancel(&self, locator: Locator) -> Result<bool> {
        Ok(self.remove("cancel", &[locator]).await?.count > 0)
    }

    /// Counts those that were still pending.
    pub(crate) async fn cancel_all(&self, locators: Vec<Locator>) -> Result<usize> {
        self.remove_all("cancel", locators).await
    }

    /// Counts those that were still pending.
    pub(crate) async fn deliver_all(&self, locators: Vec<Locator>) -> Result<usize> {
        self.remove_all("deliver", locators).await
    }

    async fn remove_all(&self, verb: &str, locators: Vec<Locator>) -> Result<usize> {
        let mut count = 0;
        for batch in batches(locators, |locator| locator.id.len()) {
            let mut rest = &batch[..];
            while !rest.is_empty() {
                let step = self.remove(verb, rest).await;
                let step = step.map_err(|error| error.after_changing(count))?;
                count += step.count;
                rest = &rest[step.handled.clamp(1, rest.len())..];
            }
        }
        Ok(count)
    }

    /// Says whether the entry was still pending.
    pub(crate) async fn deliver_now(&self, locator: Locator) -> Result<bool> {
        Ok(self.remove("deliver", &[locator]).await?.count > 0)
    }

    /// Never repeated: a second reply could not tell a cancelled entry from a delivered one.
    async fn remove(&self, verb: &str, locators: &[Locator]) -> Result<RemovalStep> {
        let request = CancelOrDeliver { ready: self.0.destination(), verb }.request(&self.0.keys);
        let request = locators.iter().fold(request, |all, it| all.arg(&it.score).arg(&it.id));
        self.0.call(request).await
    }
}
