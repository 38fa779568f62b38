//! Reads for operators and for checks, which work in short steps on a live queue.
//!
//! | File | Job |
//! |---|---|
//! | `stats` | counts values |
//! | `samples` | reads a few values, which show the queue's format |
//! | `page`, `place` | reads one page, and finds its place again after the values have moved |
//! | `delivered` | reads all ready values and jobs, for a search by key |
//! | `list_scan`, `set_scan` | walks a whole list; walks a whole sorted set with plain commands |
//! | `step_size` | how many values one step of a walk asks for |
//! | `reader` | chooses between a script and plain commands, for a user who may not write |

pub(super) mod delivered;
pub(super) mod list_scan;
pub(super) mod page;
pub(super) mod place;
pub(super) mod reader;
pub(super) mod samples;
pub(super) mod set_scan;
pub(super) mod stats;
pub(super) mod step_size;
