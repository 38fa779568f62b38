//! Counts.

use std::time::{Duration, SystemTime};

use super::Inspector;
use crate::layout::scripts;
use crate::queue::Core;
use crate::telemetry::Gauge;
use crate::{Error, OrderList, Result, clock};

const MAX_SPANS: usize = 1000;

/// A queue's counts at one instant.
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
    pub(super) listed: usize,
}

impl Inspector {
    /// Counts a queue's values. O(log n).
    ///
    /// With the `metrics` feature, this also sets the queue's gauges. If it fails, `up` becomes 0
    /// and the others NaN, so that old counts do not pass for current ones.
    pub async fn stats(&self, queue: &str) -> Result<Stats> {
        let outcome = count(&*self.context.queue(queue)?, 0, 0).await.map(|(stats, _)| stats);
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
        Ok(count(&*self.context.queue(queue)?, clock::millis(span)?, spans).await?.1)
    }
}

pub(super) async fn count(core: &Core, span: i64, spans: usize) -> Result<(Stats, Vec<usize>)> {
    let now = clock::now();
    let bounds: Vec<_> =
        (0..=spans as i64).map(|step| now.saturating_add(step.saturating_mul(span))).collect();
    let request = core.keys.script(&scripts::STATS, &core.keys.types().map(|(key, _)| key));
    let (counts, first, upcoming): ([usize; 8], Option<f64>, _) =
        core.call(request.arg(bounds).repeatable()).await?;
    let [pending, overdue, ready, in_flight, dead, junk, listed, dropped] = counts;
    let first = first.map(|score| (score.ceil() as i64).min(clock::MAX_DEADLINE));
    let stats = Stats {
        pending,
        overdue,
        ready,
        in_flight,
        dead,
        junk,
        next_deadline: first.map(clock::time),
        lag: Duration::from_millis(
            first.and_then(|first| u64::try_from(now - first).ok()).unwrap_or(0),
        ),
        order_list: if dropped == 1 { OrderList::Drop } else { OrderList::Keep },
        listed,
    };
    Ok((stats, upcoming))
}
