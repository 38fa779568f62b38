//! The modes of the order list.

/// Whether a queue maintains the list in which Redisson keeps pending entries in offer order.
///
/// It is a setting of the queue, stored in Redis, so every Rust client follows it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum OrderList {
    /// The list is exact after every script. All of Java's calls work.
    #[default]
    Keep,
    /// **Java's `remove(value)` returns false, and the value is delivered anyway.** Its `size`,
    /// `contains`, `peek` and `poll` see nothing. It still offers, transfers and takes.
    ///
    /// In return, no transfer or cancel has to search the list, neither Java's nor ours.
    Drop,
}

impl OrderList {
    /// Its name in scripts and logs.
    pub(super) fn word(self) -> &'static str {
        match self {
            Self::Keep => "keep",
            Self::Drop => "drop",
        }
    }
}
