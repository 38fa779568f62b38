//! Redis's clock beside this host's, so that a wrong clock makes values late and never early.
//!
//! A delay counts from the later of the two, once they differ by over a second. `transfer.lua` goes by
//! the earlier. Redis's time is carried forward by the monotonic clock, so that a jump of this host's
//! clock shows at once, without a call.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant, SystemTime};

use parking_lot::Mutex;

use super::context::Context;
use crate::{Result, clock};

/// Clocks that differ by no more than this count as agreeing.
pub(crate) const MAX_SKEW_MILLIS: u64 = 1000;
/// An older reading is still used, and is replaced in the background.
const FRESH_FOR: Duration = Duration::from_secs(60);

/// What one client knows of Redis's clock.
#[derive(Default)]
pub(crate) struct Readings {
    last: Mutex<Option<Reading>>,
    /// What has to be added to the deadlines that were worked out before the first reading.
    first_correction: OnceLock<i64>,
}

#[derive(Clone, Copy)]
struct Reading {
    redis_millis: i64,
    /// Redis read its clock between these two.
    asked: Instant,
    answered: Instant,
    /// When a new reading was last asked for.
    refreshed: Instant,
}

impl Reading {
    /// Redis's time now, if it read its clock at `since`.
    fn carried_forward(&self, since: Instant) -> i64 {
        self.redis_millis.saturating_add(since.elapsed().as_millis().try_into().unwrap_or(0))
    }

    /// What to add to this host's clock to have the later of the two. A slow reply passes for no skew,
    /// and where there is some, it makes the correction larger.
    fn correction(&self) -> i64 {
        let lead = |since| self.carried_forward(since).saturating_sub(clock::now());
        // Both clocks and the time between were rounded down.
        if lead(self.answered) > MAX_SKEW_MILLIS as i64 { lead(self.asked) + 2 } else { 0 }
    }
}

impl Readings {
    /// Redis has just answered a request that was sent at `asked`.
    pub(super) fn note(&self, redis_millis: i64, asked: Instant) {
        let answered = Instant::now();
        let redis_millis = redis_millis.clamp(0, clock::MAX_DEADLINE);
        let reading = Reading { redis_millis, asked, answered, refreshed: answered };
        self.first_correction.get_or_init(|| reading.correction());
        *self.last.lock() = Some(reading);
    }
}

impl Context {
    /// Redis's time by the last reading, or this host's if there is none. Only good for a first look:
    /// whatever depends on the time is decided in a script.
    pub(super) fn estimate_redis_time(&self) -> i64 {
        let last = *self.readings.last.lock();
        last.map_or_else(clock::now, |reading| reading.carried_forward(reading.asked))
    }
}

/// When a value is due, in epoch milliseconds.
#[derive(Clone, Copy)]
pub(crate) struct Deadline {
    millis: i64,
    /// It counts from this host's clock, which had not been compared with Redis's yet.
    is_provisional: bool,
}

impl Deadline {
    pub(crate) fn at(time: SystemTime) -> Result<Self> {
        Ok(Self { millis: clock::deadline_at(time)?, is_provisional: false })
    }

    pub(super) fn is_provisional(self) -> bool {
        self.is_provisional
    }
}

script! {
    ReadClock runs read_clock.lua
    shared [clock]
    keys [clock]
    args { sent_at: i64 }
}

pub(crate) struct RedisClock(pub(super) Arc<Context>);

impl RedisClock {
    /// Never waits, so that an offer is under way as soon as it is polled. Whoever stores a
    /// provisional deadline first calls [`ensure_read`](Self::ensure_read).
    pub(crate) fn after(&self, delay: Duration) -> Result<Deadline> {
        let correction = self.correction();
        let ahead = Duration::from_millis(correction.unwrap_or(0).unsigned_abs());
        let millis = clock::deadline_after(delay.saturating_add(ahead))?;
        Ok(Deadline { millis, is_provisional: correction.is_none() })
    }

    /// The score under which `deadline` is stored.
    pub(crate) fn score(&self, deadline: Deadline) -> i64 {
        match self.0.readings.first_correction.get() {
            Some(more) if deadline.is_provisional => {
                (deadline.millis + more).min(clock::MAX_DEADLINE)
            }
            _ => deadline.millis,
        }
    }

    /// The score for `delay` from now, for a caller who can wait for Redis.
    pub(crate) async fn deadline_after(&self, delay: Duration) -> Result<i64> {
        let deadline = self.after(delay)?;
        self.ensure_read(tokio::time::Instant::now()).await?;
        Ok(self.score(deadline))
    }

    /// Asks Redis for its time.
    pub(crate) async fn now(&self) -> Result<i64> {
        self.read(tokio::time::Instant::now()).await
    }

    /// The milliseconds until `deadline`. Counting from the earlier of the two clocks makes nothing early.
    pub(crate) async fn delay_until(&self, deadline: i64) -> Result<i64> {
        Ok((deadline - self.now().await?.min(clock::now())).max(0))
    }

    /// The retry timeout counts from `since`.
    pub(super) async fn ensure_read(&self, since: tokio::time::Instant) -> Result<()> {
        if self.0.readings.first_correction.get().is_none() {
            Box::pin(self.read(since)).await?;
        }
        Ok(())
    }

    fn correction(&self) -> Option<i64> {
        let mut last = self.0.readings.last.lock();
        let reading = last.as_mut()?;
        let correction = reading.correction();
        if reading.refreshed.elapsed() > FRESH_FOR {
            reading.refreshed = Instant::now();
            drop(last);
            let this = Self(Arc::clone(&self.0));
            self.0.connection.lifecycle.spawn_until_closing(async move { drop(this.now().await) });
        }
        Some(correction)
    }

    async fn read(&self, since: tokio::time::Instant) -> Result<i64> {
        let connection = &self.0.connection;
        let request = ReadClock { sent_at: clock::now() }.request(&self.0.keys);
        let request = request.repeatable().since(since);
        let attempt = |deadline| {
            let request = &request;
            async move {
                let asked = Instant::now();
                let reply = connection.attempt_by(request, deadline).await?;
                if let redis::Value::Int(millis) = reply {
                    self.0.readings.note(millis, asked);
                }
                Ok(reply)
            }
        };
        let answer = connection.retry(&request, attempt).await.map_err(crate::Error::harmless)?;
        crate::connection::parse(answer.reply)
    }
}
