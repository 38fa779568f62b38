//! Sort mode in Redis: keeps a queue's order list near deadline order, so that a transfer finds its entries
//! at the head. `tasks/sort` decides when to call which of these.
//!
//! | File | Job |
//! |---|---|
//! | `promote` | moves the few entries that are due next to the head; `find_near_ends` finds them |
//! | `resort` | sorts the whole list; `find_appended` and `find_stale` follow the offers and removals meanwhile |
//! | `disorder` | measures whether a re-sort is needed |

pub(in crate::store) mod promote;
pub(in crate::store) mod resort;
pub(in crate::store) mod search_limit;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use crate::store::context::Context;
use crate::{Error, ErrorKind, Result};

pub(crate) struct Sorting(pub(in crate::store) Arc<Context>);

script! {
    MeasureDisorder runs disorder.lua
    shared [pending, binary_search]
    keys [pending, order, drop_mode, key_index, sort_mode, resort_changes]
    returns pub(crate) struct Disorder {
        /// Between an element's position and its rank by deadline, on a sample.
        pub mean_distance: usize,
        pub length: usize,
    }
}

impl Sorting {
    /// How far the order list is from deadline order.
    pub(crate) async fn disorder(&self) -> Result<Disorder> {
        self.0.call(MeasureDisorder {}.request(&self.0.keys).repeatable()).await
    }
}

fn unknown_verdict() -> Error {
    Error::new(ErrorKind::Server, "Redis gave a reply that the sorting scripts never give")
}
