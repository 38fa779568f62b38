//! A queue's counts, and the gauges that report them.

use std::time::{Duration, SystemTime};

use super::inspector::Inspector;
use crate::store::{Counts, HistoryLimit, OrderList};
use crate::telemetry::Gauge;
use crate::{Rate, Result, clock};

/// A queue's counts, from [`Inspector::stats`]. One script takes them at one instant. If the Redis
/// user may run no script, separate commands take them at nearly one instant.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Values in the pending set: those that wait for their deadline, and those that are overdue.
    pub pending: usize,
    /// Pending values whose deadline has come, and that no transfer task has moved yet.
    pub overdue: usize,
    /// Values in the ready list, which wait for a consumer.
    pub ready: usize,
    /// Values that workers hold, or that wait for a retry or for their key.
    pub in_flight: usize,
    /// Dead letters: values that workers have given up on.
    pub dead: usize,
    /// Pending entries that no Redisson version could parse. A transfer task or a
    /// [repair](Inspector::repair) moved them to a key of their own, so that they block nothing.
    pub junk: usize,
    /// The earliest deadline of a pending value, which may be in the past. `None` if there is none.
    pub next_deadline: Option<SystemTime>,
    /// How long the most overdue value or run of a schedule has been overdue, by this host's clock. Zero
    /// if none is.
    pub lag: Duration,
    /// What this queue does with the list that Java's `remove` and `size` read. See [`OrderList`].
    pub order_list: OrderList,
    /// Those values [in flight](Self::in_flight) that workers hold.
    pub running: usize,
    /// Those values [in flight](Self::in_flight) that wait for another attempt: after a failure, or
    /// because their lease has run out.
    pub retrying: usize,
    /// Those values [in flight](Self::in_flight) that [wait for their key](crate::worker::Worker::order_by),
    /// or whose turn has come and that have not started yet.
    pub waiting_for_key: usize,
    /// Whether the queue's Rust consumers are [paused](Inspector::pause).
    pub paused: bool,
    /// The [rate limit](Inspector::set_rate_limit) of the queue's workers, if they have one.
    pub rate_limit: Option<Rate>,
    /// Values that a [move](Inspector::move_to) has taken out of the queue, and has not yet seen arrive.
    pub moving: usize,
    /// Values that takes have popped and not yet returned. Those of a consumer that has died go back
    /// to the ready list when its lease runs out. They are counted a moment after the others.
    pub held: usize,
    /// How many [schedules](Inspector::schedules) the queue has.
    pub schedules: usize,
    /// Pending values that fall due within the next minute, and are not overdue.
    pub due_soon: usize,
    /// How long the first ready value has been waiting for a consumer: since its deadline, or since it
    /// was put. Zero if no value is ready.
    ///
    /// Java notes no time when it makes a value ready. Such a value counts from when a Rust transfer task
    /// or monitor first saw it, and until then this is `None`. So it is after a removal of over 128 ready
    /// values, until those before them are gone. The manual's page on monitoring has the rarer limits.
    pub oldest_ready: Option<Duration>,
    /// False if the first ready value may be older than [`oldest_ready`](Self::oldest_ready) says.
    pub oldest_ready_is_exact: bool,
    /// How many Rust [workers](crate::worker::Worker) serve the queue. One that was killed counts for up to
    /// 15 s more, or longer if it served very many queues. Receivers, takes and Java do not count.
    pub workers: usize,
    /// How many attempts of all workers have succeeded. This and [`jobs_failed`](Self::jobs_failed) are for
    /// working out rates: both start again from zero once a day.
    pub jobs_done: u64,
    /// How many attempts have failed, the last ones of dead letters too.
    pub jobs_failed: u64,
    /// How much [history](Inspector::set_history) the queue keeps. `None` if it keeps none.
    pub history: Option<HistoryLimit>,
}

impl Inspector {
    /// Counts the values of `queue` in each state. O(log n).
    ///
    /// With the `metrics` feature, this also sets the queue's gauges. If Redis cannot be read, the
    /// gauge `up` becomes 0 and the others NaN, so that old counts do not pass for current ones.
    ///
    /// # Errors
    /// The [usual errors](Inspector#usual-errors).
    ///
    /// # Cancel safety
    /// This method only reads, so dropping its future changes nothing, not even the gauges.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// let orders = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?;
    /// orders.put_many([1, 2]).await?;
    /// orders.delayed().offer(&3, std::time::Duration::from_secs(60)).await?;
    ///
    /// let stats = client.inspector().stats("orders").await?;
    /// assert_eq!((stats.ready, stats.pending, stats.overdue), (2, 1, 0));
    /// # Ok(()) });
    /// ```
    pub async fn stats(&self, queue: &str) -> Result<Stats> {
        let outcome =
            self.catalog.open(queue)?.stats.count().await.map(|counts| Stats::new(&counts));
        Gauge::Up.set(queue, f64::from(outcome.is_ok()));
        set_gauges(queue, outcome.as_ref().ok());
        outcome
    }
}

impl Stats {
    fn new(counts: &Counts) -> Self {
        let head = if counts.ready == 0 { Some((counts.now, true)) } else { counts.head_since };
        Self {
            due_soon: counts.due_soon,
            oldest_ready: head.map(|(since, _)| counts.since(Some(since))),
            oldest_ready_is_exact: head.is_some_and(|(_, is_exact)| is_exact),
            workers: counts.workers,
            jobs_done: counts.totals[0],
            jobs_failed: counts.totals[1],
            history: counts.controls.history,
            pending: counts.pending,
            overdue: counts.overdue,
            ready: counts.ready,
            in_flight: counts.in_flight(),
            dead: counts.dead,
            junk: counts.junk,
            next_deadline: counts.first_deadline.map(clock::time),
            lag: counts.lag().max(counts.schedule_lag()),
            schedules: counts.schedules,
            order_list: counts.mode,
            running: counts.in_flight() - counts.retrying - counts.in_line,
            waiting_for_key: counts.in_line,
            retrying: counts.retrying,
            paused: counts.controls.is_paused,
            rate_limit: counts.controls.limit,
            moving: counts.moving,
            held: counts.held.values,
        }
    }
}

/// Sets the gauges of `queue` from `stats`. With `None` the counts are not known, and the gauges
/// become NaN.
pub(crate) fn set_gauges(queue: &str, stats: Option<&Stats>) {
    let set =
        |gauge: Gauge, read: fn(&Stats) -> f64| gauge.set(queue, stats.map_or(f64::NAN, read));
    Gauge::describe_all();
    set(Gauge::Pending, |stats| stats.pending as f64);
    set(Gauge::Overdue, |stats| stats.overdue as f64);
    set(Gauge::Ready, |stats| stats.ready as f64);
    set(Gauge::OldestReady, |stats| stats.oldest_ready.map_or(f64::NAN, |age| age.as_secs_f64()));
    set(Gauge::DueSoon, |stats| stats.due_soon as f64);
    set(Gauge::Workers, |stats| stats.workers as f64);
    set(Gauge::InFlight, |stats| stats.in_flight as f64);
    set(Gauge::Running, |stats| stats.running as f64);
    set(Gauge::Retrying, |stats| stats.retrying as f64);
    set(Gauge::WaitingForKey, |stats| stats.waiting_for_key as f64);
    set(Gauge::Held, |stats| stats.held as f64);
    set(Gauge::Moving, |stats| stats.moving as f64);
    set(Gauge::Dead, |stats| stats.dead as f64);
    set(Gauge::Lag, |stats| stats.lag.as_secs_f64());
    set(Gauge::Paused, |stats| f64::from(stats.paused));
    set(Gauge::RateLimit, |stats| stats.rate_limit.map_or(0.0, Rate::as_per_second));
}
