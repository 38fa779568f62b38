//! Promotes the entries that are due next: moves them to the head of the order list.

use std::time::Duration;

use super::search_limit::SearchLimit;
use super::{Sorting, unknown_verdict};
use crate::Result;

script! {
    Promote<'a> runs promote.lua
    shared [preflight, read_batch, pending, remove_positions]
    local ["find_near_ends"]
    keys [pending, order, drop_mode, key_index, sort_mode, resort_changes, rebuild_seen, sort_lease]
    args { horizon: i64, caller: &'a str, lease: u128, limit: &'a str }
    returns struct PromoteReply {
        verdict: String,
        next: Option<i64>,
        pending: usize,
        is_resorting: bool,
        price: usize,
        is_cut_short: bool,
    }
}

/// What came of a promotion.
pub(crate) struct Promotion {
    pub outcome: PromotionOutcome,
    /// The earliest deadline that is pending.
    pub next: Option<i64>,
    pub pending: usize,
    /// A re-sort is under way, or its process has died.
    pub is_resorting: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum PromotionOutcome {
    Done(Effort),
    /// The queue is in another mode.
    Off,
    /// The list is being rebuilt.
    Paused,
    /// Another process has the lease.
    Taken,
}

/// What it took to find entries in the order list.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Effort {
    /// In elements that Redis has passed, as `find_near_ends.lua` counts them.
    pub price: usize,
    /// Some were left for the next call, to keep the script short.
    pub is_cut_short: bool,
}

impl Sorting {
    /// Moves the entries that are due by `horizon` to the head, unless another client has the lease.
    /// This client then has it for `lease`.
    pub(crate) async fn promote(
        &self,
        horizon: i64,
        limit: SearchLimit,
        lease: Duration,
    ) -> Result<Promotion> {
        self.promote_as(&self.0.client_id, horizon, limit, lease).await
    }

    /// Like [`promote`](Self::promote), whoever has the lease.
    pub(crate) async fn promote_once(&self, horizon: i64, limit: SearchLimit) -> Result<Promotion> {
        self.promote_as("", horizon, limit, Duration::ZERO).await
    }

    async fn promote_as(
        &self,
        caller: &str,
        horizon: i64,
        limit: SearchLimit,
        lease: Duration,
    ) -> Result<Promotion> {
        let script = Promote { horizon, caller, lease: lease.as_millis(), limit: limit.word() };
        let PromoteReply { verdict, next, pending, is_resorting, price, is_cut_short } =
            self.0.call(script.request(&self.0.keys).repeatable()).await?;
        let outcome = match verdict.as_str() {
            "done" => PromotionOutcome::Done(Effort { price, is_cut_short }),
            "off" => PromotionOutcome::Off,
            "paused" => PromotionOutcome::Paused,
            "taken" => PromotionOutcome::Taken,
            _ => return Err(unknown_verdict()),
        };
        Ok(Promotion { outcome, next, pending, is_resorting })
    }
}
