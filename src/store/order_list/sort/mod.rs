//! The calls that keep a Sort queue's order list near deadline order.

pub(crate) mod search_limit;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::time::Duration;

use self::search_limit::SearchLimit;
use crate::store::requests::Requests;
use crate::store::script;
use crate::{Error, ErrorKind, Result};

pub(crate) struct Sorting(pub(in crate::store) Arc<Requests>);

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
    /// In elements that Redis passed.
    pub price: usize,
    /// Some were left for the next call, to keep the script short.
    pub is_cut_short: bool,
}

/// How far the order list is from deadline order.
pub(crate) struct Disorder {
    /// Between an element's position and its rank by deadline, on a sample.
    pub mean_distance: usize,
    pub length: usize,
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
    /// Moves the entries that are due by `horizon` to the head, unless another client has the lease.
    /// This client then has it for `lease`.
    pub(crate) async fn promote(
        &self,
        horizon: i64,
        reach: SearchLimit,
        lease: Duration,
    ) -> Result<Promotion> {
        self.promote_as(&self.0.client_id, horizon, reach, lease).await
    }

    /// Like [`promote`](Self::promote), whoever has the lease.
    pub(crate) async fn promote_once(&self, horizon: i64, reach: SearchLimit) -> Result<Promotion> {
        self.promote_as("", horizon, reach, Duration::ZERO).await
    }

    pub(crate) async fn disorder(&self) -> Result<Disorder> {
        let request = self.0.pending_script(&script::DISORDER, &[]).repeatable();
        let (mean_distance, length) = self.0.call(request).await?;
        Ok(Disorder { mean_distance, length })
    }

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

    async fn promote_as(
        &self,
        name: &str,
        horizon: i64,
        reach: SearchLimit,
        lease: Duration,
    ) -> Result<Promotion> {
        let keys = &self.0.keys;
        let request = self.0.pending_script(&script::PROMOTE, &[&keys.seen, &keys.sort.lease]);
        let request =
            request.arg(horizon).arg(name).arg(lease.as_millis()).arg(reach.word()).repeatable();
        let (verdict, next, pending, is_resorting, price, is_cut_short): (String, i64, _, _, _, _) =
            self.0.call(request).await?;
        let outcome = match verdict.as_str() {
            "done" => PromotionOutcome::Done(Effort { price, is_cut_short }),
            "off" => PromotionOutcome::Off,
            "paused" => PromotionOutcome::Paused,
            "taken" => PromotionOutcome::Taken,
            _ => return Err(unknown_verdict()),
        };
        Ok(Promotion { outcome, next: (next >= 0).then_some(next), pending, is_resorting })
    }

    async fn resort(&self, verb: &str, thousands: usize) -> Result<ResortStep> {
        let request = self.0.resort_script(&script::RESORT).arg(verb).arg(thousands);
        let (verdict, left): (String, usize) = self.0.call(request.repeatable()).await?;
        match verdict.as_str() {
            "more" => Ok(ResortStep::Left(left)),
            "sorted" => Ok(ResortStep::Sorted),
            "absent" => Ok(ResortStep::Absent),
            "abandoned" => Ok(ResortStep::Abandoned),
            _ => Err(unknown_verdict()),
        }
    }
}

fn unknown_verdict() -> Error {
    Error::new(ErrorKind::Server, "Redis gave a reply that the sorting scripts never give")
}
