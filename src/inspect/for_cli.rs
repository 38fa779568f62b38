//! Calls that only the `redisson-queue` command needs. They are no part of the library's API, and may
//! change in any release. The same goes for those in `values/page.rs`.

use std::time::Duration;

use super::doctor::nearest_names;
use super::inspector::Inspector;
use crate::{Error, Result, clock};

const MAX_SPANS: usize = 1000;

#[doc(hidden)]
impl Inspector {
    /// The name that Redis knows `queue` by: with the client's prefix.
    pub fn full_name(&self, queue: &str) -> Result<String> {
        self.catalog.full_name(queue)
    }

    /// Whether `queue` has any key, or has been seen.
    pub async fn exists(&self, queue: &str) -> Result<bool> {
        self.catalog.open(queue)?.presence.exists().await
    }

    /// A function that says whether a name matches `pattern`.
    pub fn name_filter(&self, pattern: &str) -> Result<impl Fn(&str) -> bool + use<>> {
        let pattern = self.catalog.pattern(pattern)?;
        Ok(move |name: &str| pattern.matches(name))
    }

    /// The address of the master that has `queue`, as this client last found it, spelled as in
    /// `Finding::master`. `None` if the client knows of none, or the name is not valid.
    pub fn master_of(&self, queue: &str) -> Option<String> {
        let slot = self.catalog.open(queue).ok()?.slot();
        Some(self.catalog.connection.topology.master_of(slot)?.address)
    }

    /// Up to five queues that a mistyped `queue` may have been meant for, the nearest first. The names
    /// have their prefixes, which need not be the client's. This runs `SCAN` over every master.
    pub async fn near_names(&self, queue: &str) -> Result<Vec<String>> {
        let full_name = self.catalog.full_name(queue)?;
        Ok(nearest_names(&self.all_full_names().await?, queue, &full_name))
    }

    /// Counts the pending values that fall due in each of the next `spans` periods, each `span`
    /// long. The first period starts now, so overdue values are not counted.
    pub async fn upcoming(&self, queue: &str, span: Duration, spans: usize) -> Result<Vec<usize>> {
        if spans > MAX_SPANS {
            return Err(Error::invalid(format_args!("one call counts {MAX_SPANS} spans at most")));
        }
        let store = self.catalog.open(queue)?;
        Ok(store.stats.count_with_upcoming(clock::millis(span)?, spans).await?.upcoming)
    }
}
