//! Starts the position finder before many entries of a long, scattered order list fall due.
//!
//! The finder also starts by itself once transfers prove costly. But it needs seconds for a million entries,
//! by which the values that are due meanwhile would be late.

use std::time::Duration;

use tokio::time::Instant;

use crate::Result;
use crate::store::{PositionFinder, Store, Transferred};

/// How far ahead it looks, in milliseconds.
const HORIZON: i64 = 10_000;
const INTERVAL: Duration = Duration::from_secs(5);
/// With fewer entries due by the horizon, each can have a search of its own.
const FEWEST_DUE: usize = 100;
/// A list counts as scattered if its entries stand this far from their places by deadline, on average.
const SCATTERED: usize = 30_000;

#[derive(Default)]
pub(super) struct LookAhead {
    last_look: Option<Instant>,
}

impl LookAhead {
    /// `found` is the outcome of the last transfer.
    pub(super) async fn prepare_if_needed(
        &mut self,
        store: &Store,
        found: &Transferred,
        finder: &mut PositionFinder,
    ) {
        let horizon = found.now.saturating_add(HORIZON);
        let is_due_soon = found.next.is_some_and(|next| next <= horizon);
        let is_time = self.last_look.is_none_or(|last| last.elapsed() >= INTERVAL);
        if !is_due_soon || !is_time || found.sort.is_some() || finder.is_in_use() {
            return;
        }
        self.last_look = Some(Instant::now());
        // After an error, the next transfer reports the cause.
        if Box::pin(will_be_costly(store, horizon)).await.unwrap_or(false) && finder.can_help() {
            finder.prepare();
        }
    }
}

async fn will_be_costly(store: &Store, horizon: i64) -> Result<bool> {
    Ok(store.transfers.count_due(horizon).await? >= FEWEST_DUE
        && store.sorting.disorder().await?.mean_distance >= SCATTERED)
}
