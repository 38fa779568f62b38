//! How many values to ask for in one step of a walk.

use crate::store::batch_size::{BATCH_BYTES, BATCH_VALUES};

/// The most that one plain command reads. Unlike a script, it cannot stop at a large value.
pub(in crate::store) const PLAIN_VALUES: usize = 32;

/// Sizes are known only after reading, so it starts with one value, and doubles while they are small.
pub(crate) struct StepSize {
    count: usize,
    most: usize,
}

impl StepSize {
    /// For plain commands. No step is longer than `most`.
    pub(crate) fn new(most: usize) -> Self {
        Self::for_script(most.min(PLAIN_VALUES))
    }

    /// For a script that ends early at large values. No step is longer than `most`, or than a batch.
    pub(in crate::store) fn for_script(most: usize) -> Self {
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
