//! Counts.

use std::time::{Duration, SystemTime};

use futures::future::try_join_all;

use super::Inspector;
use crate::layout::scripts;
use crate::queue::Core;
use crate::telemetry::Gauge;
use crate::{Error, OrderList, Result, clock};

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

/// A queue's [`Stats`], and the counts that only a diagnosis or a repair needs.
pub(super) struct Census {
    pub stats: Stats,
    pub upcoming: Vec<usize>,
    /// The values that workers have claimed, dead letters too.
    pub job_records: usize,
    /// The rows of the due and dead sets: one for each record, if all is well.
    pub job_rows: usize,
    /// Whether all was counted at one instant, so that two counts can be compared.
    pub is_atomic: bool,
}

/// As `stats.lua` returns them: the counts, the first deadline, and a count for each span.
type Counts = ([usize; 10], Option<f64>, Vec<usize>);

pub(super) async fn count(core: &Core, span: i64, spans: usize) -> Result<(Stats, Vec<usize>)> {
    census(core, span, spans).await.map(|census| (census.stats, census.upcoming))
}

pub(super) async fn census(core: &Core, span: i64, spans: usize) -> Result<Census> {
    let now = clock::now();
    let bounds: Vec<_> =
        (0..=spans as i64).map(|step| now.saturating_add(step.saturating_mul(span))).collect();
    let keys = core.keys.types().map(|(key, _)| key);
    let by_script =
        core.read(&scripts::STATS_READER, &keys, |request| request.arg(&bounds)).await?;
    let is_atomic = by_script.is_some();
    let (counts, first, upcoming) = match by_script {
        Some(counts) => counts,
        None => count_by_commands(core, now, &bounds).await?,
    };
    let [pending, overdue, ready, inbox, due, dead, job_records, junk, listed, dropped] = counts;
    let first = first.map(|score| (score.ceil() as i64).min(clock::MAX_DEADLINE));
    let stats = Stats {
        pending,
        overdue,
        ready,
        in_flight: inbox + due,
        dead,
        junk,
        next_deadline: first.map(clock::time),
        lag: Duration::from_millis(
            first.and_then(|first| u64::try_from(now - first).ok()).unwrap_or(0),
        ),
        order_list: if dropped == 1 { OrderList::Drop } else { OrderList::Keep },
        listed,
    };
    Ok(Census { stats, upcoming, job_records, job_rows: due + dead, is_atomic })
}

/// What `stats.lua` does, for a user who may run no script.
async fn count_by_commands(core: &Core, now: i64, bounds: &[i64]) -> Result<Counts> {
    let keys = &core.keys;
    let command = |name, key| keys.command(name, key).repeatable();
    let dropped = core.order_list().await? == OrderList::Drop;
    let sizes = [
        command("ZCARD", &keys.pending),
        command("ZCOUNT", &keys.pending).arg(0).arg(now),
        command("LLEN", &keys.ready),
        command("LLEN", &keys.inbox),
        command("ZCARD", &keys.due),
        command("ZCARD", &keys.dead),
        command("HLEN", &keys.jobs),
        command("ZCARD", &keys.junk),
        command("LLEN", &keys.order),
    ];
    let sizes = try_join_all(sizes.map(|request| core.call::<usize>(request))).await?;
    let mut counts = [usize::from(dropped); 10];
    for (count, size) in counts.iter_mut().zip(sizes) {
        *count = size;
    }

    let first = command("ZRANGEBYSCORE", &keys.pending).arg(0).arg("+inf").arg("WITHSCORES");
    let first: Vec<(Vec<u8>, f64)> = core.call(first.arg("LIMIT").arg(0).arg(1)).await?;
    let spans = bounds.iter().zip(bounds.iter().skip(1)).map(|(start, end)| {
        core.call(command("ZCOUNT", &keys.pending).arg(format!("({start}")).arg(end))
    });
    Ok((counts, first.first().map(|(_, score)| *score), try_join_all(spans).await?))
}
