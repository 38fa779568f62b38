//! Finds the queue that a wrong name was probably meant for.

use std::collections::BTreeSet;

use crate::Result;
use crate::inspect::inspector::Inspector;
use crate::store::server;

const MOST_SUGGESTIONS: usize = 5;

impl Inspector {
    /// Finds up to five queues whose name is near `queue`: the same with another prefix, letter
    /// case or punctuation, or with a typo. The nearest comes first.
    ///
    /// The names are **full** ones, as Redis has them, and may lie outside the client's prefix. This
    /// runs `SCAN` over every master, and sees the queues that [`queues`](Self::queues) would, and
    /// those that some process has open.
    ///
    /// # Errors
    /// - [`ErrorKind::InvalidInput`] if `queue` is empty.
    /// - [`ErrorKind::Denied`] if the Redis user may not run `SCAN`.
    /// - The other [errors that any call can give][any], from any one master.
    ///
    /// # Cancel safety
    /// This method only reads, so dropping its future changes nothing.
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// let orders = client.blocking_queue("shop:orders", redisson_queue::codec::LongCodec)?;
    /// orders.delayed().offer(&7, std::time::Duration::from_secs(60)).await?;
    /// assert_eq!(client.inspector().near_names("orders").await?, ["shop:orders"]);
    /// # Ok(()) }
    /// ```
    ///
    /// [`ErrorKind::InvalidInput`]: crate::ErrorKind::InvalidInput
    /// [`ErrorKind::Denied`]: crate::ErrorKind::Denied
    /// [any]: crate::Error#errors-that-any-call-can-give
    pub async fn near_names(&self, queue: &str) -> Result<Vec<String>> {
        let full_name = self.catalog.full_name(queue)?;
        Ok(nearest(&self.full_names().await?, queue, &full_name))
    }

    pub(crate) async fn full_names(&self) -> Result<BTreeSet<String>> {
        let connection = &self.catalog.connection;
        let mut names = BTreeSet::new();
        for master in connection.masters().await? {
            names.extend(server::queues_with_keys(connection, &master).await?);
            names.extend(server::queues_with_listeners(connection, &master).await);
        }
        Ok(names.into_iter().map(|name| name.likely).collect())
    }
}

/// `given` is the name as the user gave it, and `full_name` has the client's prefix too.
pub(super) fn nearest(existing: &BTreeSet<String>, given: &str, full_name: &str) -> Vec<String> {
    let others = existing.iter().filter(|name| *name != full_name);
    let mut near: Vec<_> = others.filter_map(|name| Some((distance(given, name)?, name))).collect();
    near.sort();
    near.into_iter().take(MOST_SUGGESTIONS).map(|(_, name)| name.clone()).collect()
}

/// How many typos lie between two names, if either may have a prefix. `None` if they are not near.
fn distance(given: &str, existing: &str) -> Option<usize> {
    let with_whole = |whole: &str, other: &str| {
        let whole = letters(whole);
        let allowed = (whole.chars().count() / 4).min(2);
        let ends = endings(other)
            .map(letters)
            .filter(|end| end.len().abs_diff(whole.len()) <= 3 * allowed);
        ends.map(|end| strsim::osa_distance(&whole, &end)).min().filter(|typos| *typos <= allowed)
    };
    [with_whole(given, existing), with_whole(existing, given)].into_iter().flatten().min()
}

/// The name, and what is left of it after each of its first separators.
fn endings(name: &str) -> impl Iterator<Item = &str> {
    let starts = name.match_indices([':', '.', '_', '-', '/', '}']).map(|(at, _)| at + 1);
    [0].into_iter().chain(starts.take(8)).map(|start| &name[start..])
}

/// The end of a name, without case or punctuation.
fn letters(name: &str) -> String {
    name.chars()
        .rev()
        .filter(|c| c.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .take(100)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_near_its_prefixed_and_mistyped_forms_only() {
        for existing in [
            "shop:order_delay",
            "shop:000000:order_delay",
            "orderDelay",
            "order_dealy",
            "app:order_delays",
        ] {
            assert!(distance("order_delay", existing).is_some(), "{existing}");
        }
        assert!(distance("shop:orders", "orders").is_some());
        for existing in ["reminders", "preorder_delay_2", "q"] {
            assert_eq!(distance("order_delay", existing), None, "{existing}");
        }
    }
}
