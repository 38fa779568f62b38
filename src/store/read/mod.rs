//! Reads for operators and for checks: counts, pages, samples and walks. None of them changes Redis.

pub(crate) mod list_scan;
pub(crate) mod page;
pub(crate) mod place;
pub(crate) mod samples;
pub(crate) mod set_scan;
pub(crate) mod stats;
pub(crate) mod step_size;
