//! Learns the format of a queue's values, and refuses writes that do not fit it.
//!
//! `write_guard` compares each write with the sample that `newest_values` has read from the queue.
//! For an empty queue, that sample is what `format_notes` has stored of the values that went through.

pub(super) mod format_notes;
pub(super) mod newest_values;
pub(super) mod write_guard;
