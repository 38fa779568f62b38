//! Finds the queue that a wrong name was probably meant for.

use std::collections::BTreeSet;

use crate::inspect::inspector::Inspector;
use crate::{Result, store};

const MOST_SUGGESTIONS: usize = 5;

impl Inspector {
    /// The names, with their prefixes, of all queues that have keys or that some process has open.
    pub(in crate::inspect) async fn all_full_names(&self) -> Result<BTreeSet<String>> {
        let by_key = store::queues_with_keys(&self.catalog.connection, "").await?;
        let by_channel = store::queues_with_listeners(&self.catalog.connection, "").await?;
        Ok(by_key.into_iter().chain(by_channel).map(|name| name.likely).collect())
    }
}

/// Up to five of the `existing` names that are near `given`, the nearest first: the same name with
/// another prefix, letter case or punctuation, or with a typo. `full_name` is `given` with the
/// client's prefix, and is never suggested.
pub(in crate::inspect) fn nearest_names(
    existing: &BTreeSet<String>,
    given: &str,
    full_name: &str,
) -> Vec<String> {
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

/// The last 100 letters and digits of a name, backwards and in lower case.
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
