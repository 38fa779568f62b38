//! Taking turns among shards.

/// The positions `0..len`, starting at `turn` and wrapping around.
pub(crate) fn rotation(len: usize, turn: usize) -> impl Iterator<Item = usize> {
    (0..len).map(move |step| (turn % len + step) % len)
}
