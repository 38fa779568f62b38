//! Counts.

use std::time::{Duration, SystemTime};

use super::inspector::Inspector;
use crate::store::{Counts, OrderList};
use crate::telemetry::Gauge;
use crate::{Error, Result, clock};

const MAX_SPANS: usize = 1000;

/// A queue's counts at one instant or, for a user who may run no script, at nearly one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Waiting for their deadline, or overdue.
    pub pending: usize,
    /// Those of the pending whose deadline has come.
    pub overdue: usize,
    /// Waiting for a consumer.
    pub ready: usize,
    /// Held by workers, or waiting for a retry.
    pub in_flight: usize,
    /// Dead letters.
    pub dead: usize,
    /// Entries in neither layout, which a transfer has set aside.
    pub junk: usize,
    /// The earliest pending deadline.
    pub next_deadline: Option<SystemTime>,
    /// How long ago that was, or zero.
    pub lag: Duration,
    /// The queue's mode.
    pub order_list: OrderList,
}

impl Inspector {
    /// Counts a queue's values. O(log n).
    ///
    /// With the `metrics` feature, this also sets the queue's gauges. If it fails, `up` becomes 0
    /// and the others NaN, so that old counts do not pass for current ones.
    pub async fn stats(&self, queue: &str) -> Result<Stats> {
        let outcome =
            self.catalog.open(queue)?.census.count().await.map(|counts| Stats::new(&counts));
        let set = |gauge: Gauge, read: fn(&Stats) -> f64| {
            gauge.set(queue, outcome.as_ref().map_or(f64::NAN, read));
        };
        Gauge::describe_all();
        Gauge::Up.set(queue, f64::from(outcome.is_ok()));
        set(Gauge::Pending, |stats| stats.pending as f64);
        set(Gauge::Overdue, |stats| stats.overdue as f64);
        set(Gauge::Ready, |stats| stats.ready as f64);
        set(Gauge::InFlight, |stats| stats.in_flight as f64);
        set(Gauge::Dead, |stats| stats.dead as f64);
        set(Gauge::Lag, |stats| stats.lag.as_secs_f64());
        outcome
    }

    /// Counts the deadlines in each of the next `spans` spans of time, up to 1,000.
    pub async fn upcoming(&self, queue: &str, span: Duration, spans: usize) -> Result<Vec<usize>> {
        if spans > MAX_SPANS {
            return Err(Error::invalid(format_args!("one call counts {MAX_SPANS} spans at most")));
        }
        let store = self.catalog.open(queue)?;
        Ok(store.census.count_with_upcoming(clock::millis(span)?, spans).await?.upcoming)
    }
}

impl Stats {
    fn new(counts: &Counts) -> Self {
        Self {
            pending: counts.pending,
            overdue: counts.overdue,
            ready: counts.ready,
            in_flight: counts.in_flight(),
            dead: counts.dead,
            junk: counts.junk,
            next_deadline: counts.first_deadline.map(clock::time),
            lag: counts.lag(),
            order_list: counts.mode,
        }
    }
}
