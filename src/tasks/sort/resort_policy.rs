//! Decides when a Sort queue's order list is worth a re-sort.

use std::time::Duration;

use tokio::time::Instant;

use crate::store::{Disorder, Effort};

/// Copying one entry costs Redis as much as passing this many elements in a search.
const COPY_PRICE: usize = 70;
/// What any promotion may cost. A re-sort would not make it cheaper.
const FREE_PRICE: usize = 5000;
/// So many searches in a row that are cut short show more than a stray entry.
const TOLERATED_CUTS: usize = 5;
/// How often a busy queue's disorder is measured.
const EXAMINE_INTERVAL: Duration = Duration::from_secs(2);

#[derive(Debug, PartialEq)]
pub(super) enum Advice {
    Nothing,
    /// Measure the disorder, and sort if that [is high](is_scattered).
    Examine,
    Resort,
}

#[derive(Default)]
pub(super) struct SortLedger {
    /// What searches have cost since the last re-sort.
    debt: usize,
    cuts_in_a_row: usize,
    examined: Option<Examination>,
    rest: Option<Rest>,
}

struct Examination {
    at: Instant,
    pending: usize,
}

/// No re-sort starts before its end.
struct Rest {
    end: Instant,
    is_after_failure: bool,
}

/// To get this far from order takes about an eighth as many changes as there are entries, so each
/// change pays for a bounded share of the re-sort.
pub(super) fn is_scattered(disorder: &Disorder) -> bool {
    disorder.mean_distance > disorder.length / 8
}

impl SortLedger {
    pub(super) fn charge(&mut self, effort: Effort) {
        self.debt = self.debt.saturating_add(effort.price.saturating_sub(FREE_PRICE));
        self.cuts_in_a_row = if effort.is_cut_short { self.cuts_in_a_row + 1 } else { 0 };
    }

    /// For a queue that has just had a promotion.
    pub(super) fn advise(&self, pending: usize) -> Advice {
        let is_old = |it: &Examination| it.at.elapsed() >= EXAMINE_INTERVAL;
        if self.is_resting() {
            Advice::Nothing
        } else if self.has_grown(pending) || self.examined.as_ref().is_some_and(is_old) {
            Advice::Examine
        } else if self.cuts_in_a_row >= TOLERATED_CUTS
            || self.debt > COPY_PRICE.saturating_mul(pending)
        {
            Advice::Resort
        } else {
            Advice::Nothing
        }
    }

    /// Whether the queue is worth a look even if nothing is due soon.
    pub(super) fn has_grown(&self, pending: usize) -> bool {
        let is_alike = |it: &Examination| pending <= it.pending + it.pending / 8 + 16;
        !self.is_resting() && !self.examined.as_ref().is_some_and(is_alike)
    }

    /// Growth is counted from the smallest size since the last look.
    pub(super) fn note_size(&mut self, pending: usize) {
        if let Some(examination) = &mut self.examined {
            examination.pending = examination.pending.min(pending);
        }
    }

    /// False while no re-sort can be expected.
    pub(super) fn can_resort(&self) -> bool {
        !(self.is_resting() && self.rest.as_ref().is_some_and(|rest| rest.is_after_failure))
    }

    pub(super) fn note_examined(&mut self, pending: usize) {
        self.examined = Some(Examination { at: Instant::now(), pending });
    }

    /// Resting for as long as the re-sort took leaves Redis half of its time, whatever the traffic.
    pub(super) fn note_sorted(&mut self, pending: usize, took: Duration) {
        let rest = Rest { end: Instant::now() + took, is_after_failure: false };
        *self = Self { rest: Some(rest), ..Self::default() };
        self.note_examined(pending);
    }

    pub(super) fn note_failure(&mut self, rest: Duration) {
        self.examined = None;
        self.rest = Some(Rest { end: Instant::now() + rest, is_after_failure: true });
    }

    fn is_resting(&self) -> bool {
        self.rest.as_ref().is_some_and(|rest| Instant::now() < rest.end)
    }
}

#[cfg(test)]
mod tests {
    use tokio::time::advance;

    use super::*;

    const PENDING: usize = 100_000;
    const SECOND: Duration = Duration::from_secs(1);

    fn examined() -> SortLedger {
        let mut ledger = SortLedger::default();
        assert_eq!(ledger.advise(PENDING), Advice::Examine);
        ledger.note_examined(PENDING);
        ledger
    }

    #[tokio::test(start_paused = true)]
    async fn searches_call_for_a_resort_once_they_have_cost_as_much() {
        let mut ledger = examined();
        for _ in 0..100_000 {
            ledger.charge(Effort { price: FREE_PRICE, is_cut_short: false });
        }
        for _ in 0..COPY_PRICE {
            ledger.charge(Effort { price: FREE_PRICE + PENDING, is_cut_short: false });
        }
        assert_eq!(ledger.advise(PENDING), Advice::Nothing);
        ledger.charge(Effort { price: FREE_PRICE + 1, is_cut_short: false });
        assert_eq!(ledger.advise(PENDING), Advice::Resort);
    }

    #[tokio::test(start_paused = true)]
    async fn a_stray_entry_causes_no_resort_but_a_run_of_them_does() {
        let mut ledger = examined();
        for is_cut_short in [true, true, true, true, false, true, true, true, true] {
            ledger.charge(Effort { price: 0, is_cut_short });
            assert_eq!(ledger.advise(PENDING), Advice::Nothing);
        }
        ledger.charge(Effort { price: 0, is_cut_short: true });
        assert_eq!(ledger.advise(PENDING), Advice::Resort);
    }

    #[tokio::test(start_paused = true)]
    async fn an_idle_queue_is_looked_at_only_when_it_has_grown() {
        let mut ledger = examined();
        advance(100 * EXAMINE_INTERVAL).await;
        assert!(!ledger.has_grown(PENDING + 1000));
        assert!(ledger.has_grown(2 * PENDING));
        ledger.note_size(0);
        assert!(ledger.has_grown(PENDING));
    }

    #[tokio::test(start_paused = true)]
    async fn after_a_failure_nobody_counts_on_a_resort_until_the_next_try() {
        let mut ledger = examined();
        ledger.note_failure(SECOND);
        assert!(!ledger.can_resort());
        assert_eq!(ledger.advise(PENDING), Advice::Nothing);
        advance(SECOND).await;
        assert!(ledger.can_resort() && ledger.has_grown(PENDING));

        ledger.note_sorted(PENDING, SECOND);
        assert!(ledger.can_resort());
    }
}
