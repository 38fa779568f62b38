//! Learns the format of a queue's values, and refuses writes that do not fit it.

pub(crate) mod format_notes;
pub(crate) mod newest_values;
pub(crate) mod write_guard;
