//! Narrows a search to the dead letters of some error or time.

use std::time::SystemTime;

use super::list::Listing;

/// Which dead letters a search finds, for [`Search::dead_letters`](super::Search::dead_letters). The
/// default is all of them.
///
/// # Examples
/// Retry only the dead letters that timed out:
///
/// ```
/// # test_support::example(async |client| {
/// use redisson_queue::inspect::{Action, DeadFilter, Selection};
///
/// let orders = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?;
/// orders.put_many([7, 8]).await?;
/// orders.receiver().receive().await?.bury("timed out").await?;
/// orders.receiver().receive().await?.bury("no such order").await?;
///
/// let filter = DeadFilter::default().error_containing("timed out");
/// let mut search = client.inspector().find("orders", "")?.dead_letters(&filter);
/// let mut selection = Selection::default();
/// while let Some(hits) = search.next_step().await? {
///     for hit in hits {
///         selection.add(hit.state, &hit.item);
///     }
/// }
/// client.inspector().act("orders", &mut selection, Action::Retry).await?;
/// assert_eq!(orders.to_vec().await?, [7]);
/// # Ok(()) });
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct DeadFilter {
    pub(super) error: Option<String>,
    since: Option<SystemTime>,
    until: Option<SystemTime>,
}

impl DeadFilter {
    /// Only those whose last error has `text` in it as whole words, in any ASCII letter case. A `*`
    /// stands for any characters.
    pub fn error_containing(mut self, text: impl Into<String>) -> Self {
        self.error = Some(text.into()).filter(|text| !text.is_empty());
        self
    }

    /// Only those that became dead letters at `time` or later.
    pub fn since(mut self, time: SystemTime) -> Self {
        self.since = Some(time);
        self
    }

    /// Only those that became dead letters at `time` or earlier.
    pub fn until(mut self, time: SystemTime) -> Self {
        self.until = Some(time);
        self
    }

    pub(super) fn by_time(&self, listing: Listing) -> Listing {
        let listing = self.since.into_iter().fold(listing, Listing::since);
        self.until.into_iter().fold(listing, Listing::until)
    }
}
