//! How much one script is given.

/// The most values that one script is given. Cloud proxies refuse 3,999 arguments.
pub(crate) const BATCH_VALUES: usize = 1000;
/// A batch ends with the value that passes this size.
pub(crate) const BATCH_BYTES: usize = 1 << 20;

/// Where a long run of values is split. On its way to the socket a batch exists in four copies, which
/// makes this the largest part of a producer's memory.
const SPLIT_BYTES: usize = BATCH_BYTES / 4;

/// Splits `items` into batches, each of which ends at [`BATCH_VALUES`] or once it has passed
/// [`SPLIT_BYTES`].
pub(crate) fn batches<I>(
    items: impl IntoIterator<Item = I>,
    size: impl Fn(&I) -> usize,
) -> impl Iterator<Item = Vec<I>> {
    let mut items = items.into_iter();
    std::iter::from_fn(move || {
        let mut batch = Vec::new();
        let mut bytes = 0;
        while batch.len() < BATCH_VALUES && bytes < SPLIT_BYTES {
            let Some(item) = items.next() else { break };
            bytes += size(&item);
            batch.push(item);
        }
        (!batch.is_empty()).then_some(batch)
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(test_support::seeded())]

        #[test]
        fn batches_keep_the_order_and_only_their_last_item_passes_a_limit(
            sizes in prop::collection::vec(prop_oneof![2000 => 0..200usize, 1 => 0..2 * BATCH_BYTES], 0..2500),
        ) {
            let all: Vec<_> = batches(sizes.clone(), |size| *size).collect();
            for batch in &all {
                prop_assert!(batch.len() <= BATCH_VALUES);
                prop_assert!(batch[..batch.len() - 1].iter().sum::<usize>() < SPLIT_BYTES);
            }
            prop_assert_eq!(all.concat(), sizes);
        }
    }
}
