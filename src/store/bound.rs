//! Whether a handle counts a queue's room.

/// Java decides this by the handle, and not by what is in Redis, and so do we.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Bound {
    Plain,
    /// Each value that leaves the ready list gives room back, and each that returns takes room.
    Bounded,
}
