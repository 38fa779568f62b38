//! How many values to ask for in one plain command: what `lua/lib/gather.lua` decides in a script.

use super::batches::{BATCH_BYTES, BATCH_VALUES};

/// Sizes are known only after reading, so it starts with one value, and doubles while they are small.
pub(crate) struct Pace {
    count: usize,
    most: usize,
}

impl Pace {
    /// No step is longer than `most`, or than a batch.
    pub(crate) fn new(most: usize) -> Self {
        Self { count: 1, most: most.clamp(1, BATCH_VALUES) }
    }

    /// How many values the next step should read.
    pub(crate) fn count(&self) -> usize {
        self.count
    }

    /// Takes note of the sizes of the values that a step has read.
    pub(crate) fn record(&mut self, sizes: impl Iterator<Item = usize>) {
        let fitting = BATCH_BYTES / sizes.max().unwrap_or(0).max(1);
        self.count = (2 * self.count).min(fitting).clamp(1, self.most);
    }
}
