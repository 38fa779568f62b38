//! The steps of a re-sort, which replaces the order list by a copy in deadline order.

use super::{Sorting, unknown_verdict};
use crate::Result;

script! {
    Resort<'a> runs resort.lua
    shared [preflight, read_batch, pending, binary_search, remove_positions]
    local ["find_appended", "find_stale"]
    keys [pending, order, drop_mode, key_index, sort_mode, resort_changes, rebuild_seen, resort_state, resort_copy, resort_extras]
    args { verb: &'a str, thousands: usize }
    returns struct ResortReply {
        verdict: String,
        left: usize,
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ResortStep {
    /// So many entries are still to be copied.
    Left(usize),
    /// The order list has been replaced.
    Sorted,
    /// Another process has ended the re-sort, in one way or the other.
    Absent,
    /// The copy could not be made exact, and is deleted.
    Abandoned,
}

impl Sorting {
    /// Takes the first step of a re-sort, or the next of one that is under way.
    pub(crate) async fn start_resort(&self) -> Result<ResortStep> {
        self.resort("start", 1).await
    }

    /// Copies up to `thousands` thousand more entries.
    pub(crate) async fn continue_resort(&self, thousands: usize) -> Result<ResortStep> {
        self.resort("continue", thousands).await
    }

    /// Frees the memory of a re-sort that cannot go on.
    pub(crate) async fn discard_resort(&self) -> Result<()> {
        self.resort("discard", 0).await.map(drop)
    }

    async fn resort(&self, verb: &str, thousands: usize) -> Result<ResortStep> {
        let request = Resort { verb, thousands }.request(&self.0.keys).repeatable();
        let ResortReply { verdict, left } = self.0.call(request).await?;
        match verdict.as_str() {
            "more" => Ok(ResortStep::Left(left)),
            "sorted" => Ok(ResortStep::Sorted),
            "absent" => Ok(ResortStep::Absent),
            "abandoned" => Ok(ResortStep::Abandoned),
            _ => Err(unknown_verdict()),
        }
    }
}
