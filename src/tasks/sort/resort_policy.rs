//! Decides when a Sort queue's order list is worth a re-sort.
//!
//! A promotion has to search the list for its entries, within a budget. There are three signs that
//! a re-sort would be cheaper than more searches: a sample shows the list to be scattered, searches
//! keep running out of budget (are *cut short*), or they have cost as much as a re-sort would.
//!
//! Costs are counted in list elements that Redis passes in a search.

use std::time::Duration;

use tokio::time::Instant;

use crate::store::{Disorder, Effort};

/// What a re-sort costs for each pending entry. A re-sort is called for once searches have cost as
/// much, so a list that is only a little out of order is not copied again and again.
const COPY_PRICE: usize = 70;
/// The part of each search's cost that is not counted, since a sorted list costs something too.
/// Without it, a busy queue would call for re-sorts that gain nothing.
const FREE_PRICE: usize = 5000;
/// This many searches in a row that are cut short call for a re-sort. One alone may be due to a
/// single misplaced entry, which a pass over the list finds for less.
const CUTS_FOR_RESORT: usize = 5;
/// How often the disorder is measured while entries are promoted. Offers can scatter a list whose
/// size stays the same, so growth alone would not show it.
const MEASURE_INTERVAL: Duration = Duration::from_secs(2);

/// What the sorter is to do after a promotion.
#[derive(Debug, PartialEq)]
pub(super) enum Advice {
    Nothing,
    /// Measure the disorder, and re-sort if the list [is scattered](is_scattered).
    Measure,
    Resort,
}

#[derive(Default)]
pub(super) struct ResortPolicy {
    /// What searches have cost since the last re-sort, beyond [`FREE_PRICE`] each.
    search_cost: usize,
    cuts_in_a_row: usize,
    /// `None` before the first measurement, and after a failure.
    measured: Option<Measurement>,
    pause: Option<Pause>,
}

/// When the disorder was last measured, and the fewest entries that have been pending since.
struct Measurement {
    at: Instant,
    pending: usize,
}

/// A time in which the policy calls for neither a measurement nor a re-sort.
struct Pause {
    end: Instant,
    is_after_failure: bool,
}

/// Whether entries stand, on average, over an eighth of the list away from their place in deadline
/// order. It takes about an eighth as many changes as there are entries to get so far. So re-sorts
/// cost a bounded amount for each change, however long the list is.
pub(super) fn is_scattered(disorder: &Disorder) -> bool {
    disorder.mean_distance > disorder.length / 8
}

impl ResortPolicy {
    /// Counts what one promotion has cost.
    pub(super) fn note_search(&mut self, effort: Effort) {
        self.search_cost = self.search_cost.saturating_add(effort.price.saturating_sub(FREE_PRICE));
        self.cuts_in_a_row = if effort.is_cut_short { self.cuts_in_a_row + 1 } else { 0 };
    }

    /// Says what to do after a promotion that found `pending` entries in the queue.
    pub(super) fn advise(&self, pending: usize) -> Advice {
        let is_old = |it: &Measurement| it.at.elapsed() >= MEASURE_INTERVAL;
        if self.is_paused() {
            Advice::Nothing
        } else if self.has_grown(pending) || self.measured.as_ref().is_some_and(is_old) {
            Advice::Measure
        } else if self.cuts_in_a_row >= CUTS_FOR_RESORT
            || self.search_cost > COPY_PRICE.saturating_mul(pending)
        {
            Advice::Resort
        } else {
            Advice::Nothing
        }
    }

    /// Whether the disorder is worth measuring even if nothing is due soon: it is unknown, or the
    /// queue has grown by over an eighth. The 16 keep a tiny queue from being measured for every offer.
    pub(super) fn has_grown(&self, pending: usize) -> bool {
        let is_alike = |it: &Measurement| pending <= it.pending + it.pending / 8 + 16;
        !self.is_paused() && !self.measured.as_ref().is_some_and(is_alike)
    }

    /// Keeps the smallest size since the last measurement, so that a queue which drains and fills
    /// again counts as grown.
    pub(super) fn note_size(&mut self, pending: usize) {
        if let Some(measurement) = &mut self.measured {
            measurement.pending = measurement.pending.min(pending);
        }
    }

    /// False during the pause after a failure, when no re-sort can be expected.
    pub(super) fn can_resort(&self) -> bool {
        !(self.is_paused() && self.pause.as_ref().is_some_and(|pause| pause.is_after_failure))
    }

    pub(super) fn note_measured(&mut self, pending: usize) {
        self.measured = Some(Measurement { at: Instant::now(), pending });
    }

    /// Forgets the costs so far, and pauses for as long as the re-sort `took`. So a queue that is
    /// scattered again at once spends at most half of the time in this process's re-sorts.
    pub(super) fn note_sorted(&mut self, pending: usize, took: Duration) {
        let pause = Pause { end: Instant::now() + took, is_after_failure: false };
        *self = Self { pause: Some(pause), ..Self::default() };
        self.note_measured(pending);
    }

    /// A promotion or a re-sort has failed, or cannot run. The list is measured anew after `pause`.
    pub(super) fn note_failure(&mut self, pause: Duration) {
        self.measured = None;
        self.pause = Some(Pause { end: Instant::now() + pause, is_after_failure: true });
    }

    fn is_paused(&self) -> bool {
        self.pause.as_ref().is_some_and(|pause| Instant::now() < pause.end)
    }
}

#[cfg(test)]
mod tests {
    use tokio::time::advance;

    use super::*;

    const PENDING: usize = 100_000;
    const SECOND: Duration = Duration::from_secs(1);

    fn measured() -> ResortPolicy {
        let mut policy = ResortPolicy::default();
        assert_eq!(policy.advise(PENDING), Advice::Measure);
        policy.note_measured(PENDING);
        policy
    }

    #[tokio::test(start_paused = true)]
    async fn searches_call_for_a_resort_once_they_have_cost_as_much() {
        let mut policy = measured();
        for _ in 0..100_000 {
            policy.note_search(Effort { price: FREE_PRICE, is_cut_short: false });
        }
        for _ in 0..COPY_PRICE {
            policy.note_search(Effort { price: FREE_PRICE + PENDING, is_cut_short: false });
        }
        assert_eq!(policy.advise(PENDING), Advice::Nothing);
        policy.note_search(Effort { price: FREE_PRICE + 1, is_cut_short: false });
        assert_eq!(policy.advise(PENDING), Advice::Resort);
    }

    #[tokio::test(start_paused = true)]
    async fn a_stray_entry_causes_no_resort_but_a_run_of_them_does() {
        let mut policy = measured();
        for is_cut_short in [true, true, true, true, false, true, true, true, true] {
            policy.note_search(Effort { price: 0, is_cut_short });
            assert_eq!(policy.advise(PENDING), Advice::Nothing);
        }
        policy.note_search(Effort { price: 0, is_cut_short: true });
        assert_eq!(policy.advise(PENDING), Advice::Resort);
    }

    #[tokio::test(start_paused = true)]
    async fn an_idle_queue_is_looked_at_only_when_it_has_grown() {
        let mut policy = measured();
        advance(100 * MEASURE_INTERVAL).await;
        assert!(!policy.has_grown(PENDING + 1000));
        assert!(policy.has_grown(2 * PENDING));
        policy.note_size(0);
        assert!(policy.has_grown(PENDING));
    }

    #[tokio::test(start_paused = true)]
    async fn after_a_failure_nobody_counts_on_a_resort_until_the_next_try() {
        let mut policy = measured();
        policy.note_failure(SECOND);
        assert!(!policy.can_resort());
        assert_eq!(policy.advise(PENDING), Advice::Nothing);
        advance(SECOND).await;
        assert!(policy.can_resort() && policy.has_grown(PENDING));

        policy.note_sorted(PENDING, SECOND);
        assert!(policy.can_resort());
    }
}
