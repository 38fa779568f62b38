//! The order in which to try a queue's shards, for `sharded` and `worker` alike.

/// The positions `0..len`, starting at `turn` and wrapping around.
pub(crate) fn shard_order(len: usize, turn: usize) -> impl Iterator<Item = usize> {
    (0..len).map(move |step| (turn % len + step) % len)
}
