//! The modes of the order list.

/// What a queue does with its *order list*: Redisson's second copy of the pending entries, which Java's
/// `remove`, `size` and `contains` read. Every transfer has to find its entries in that list, which is
/// slow when a large backlog is not in deadline order.
///
/// It is a setting of the queue, stored in Redis, so every Rust client follows it. See
/// [`DelayedQueue::set_order_list`](crate::DelayedQueue::set_order_list).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum OrderList {
    /// The list has exactly the pending entries, in the order of their offers. All of Java's calls work.
    #[default]
    Keep,
    /// **Java's `remove(value)` returns false, and the value is delivered anyway.** Its `size`,
    /// `contains`, `peek` and `poll` see nothing. It still offers, transfers and takes.
    ///
    /// In return, no transfer or cancel has to search the list, neither Java's nor ours.
    Drop,
    /// The list has exactly the pending entries, and a Rust transfer task keeps those that are due next
    /// at its head. That makes transfers fast, unmodified Java's too, and Java's `remove(value)`, `size`
    /// and `contains` stay right.
    ///
    /// **Sort is not for a service whose Java cancels with `removeIf` or `iterator().remove()`.** Those
    /// go by position, and sorting moves the entries, so they can delete other values than the ones
    /// that they chose.
    ///
    /// In return, Java's `peek`, `poll` and iterator on the delayed queue no longer follow offer order,
    /// and ours go by deadline. While no Rust process runs the queue's transfer task, the queue is no
    /// faster than with [`Keep`](Self::Keep).
    Sort,
}

impl OrderList {
    /// The mode that the keys in Redis stand for. If both exist, Drop wins, as it does in the scripts.
    pub(crate) fn from_marks(is_dropped: bool, is_sorted: bool) -> Self {
        match (is_dropped, is_sorted) {
            (true, _) => Self::Drop,
            (false, true) => Self::Sort,
            (false, false) => Self::Keep,
        }
    }

    /// Its name in scripts, logs and export files.
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Keep => "keep",
            Self::Drop => "drop",
            Self::Sort => "sort",
        }
    }
}
