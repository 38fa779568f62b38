//! Deadlines as Redisson stores them: whole epoch milliseconds by this host's clock.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use crate::{Error, Result};

/// The latest deadline. Redis stores a score as a double, which holds whole numbers exactly up to here.
pub(crate) const MAX_DEADLINE: i64 = 1 << 53;

fn since_epoch(time: SystemTime) -> Duration {
    time.duration_since(UNIX_EPOCH).unwrap_or_default()
}

/// The time now, rounded down so that nothing is judged due early.
pub(crate) fn now() -> i64 {
    i64::try_from(since_epoch(SystemTime::now()).as_millis()).unwrap_or(MAX_DEADLINE)
}

/// `span` in milliseconds, rounded up so that no wait is cut short.
pub(crate) fn millis(span: Duration) -> Result<i64> {
    i64::try_from(span.as_nanos().div_ceil(1_000_000))
        .ok()
        .filter(|millis| *millis <= MAX_DEADLINE)
        .ok_or_else(|| {
            Error::invalid("the delay or deadline is too far ahead: the limit is 2^53 ms")
        })
}

pub(crate) fn deadline_at(time: SystemTime) -> Result<i64> {
    millis(since_epoch(time))
}

pub(crate) fn deadline_after(delay: Duration) -> Result<i64> {
    if delay.is_zero() {
        return Ok(now());
    }
    millis(since_epoch(SystemTime::now()).saturating_add(delay))
}

pub(crate) fn time(millis: i64) -> SystemTime {
    let span = Duration::from_millis(millis.unsigned_abs());
    let time = if millis < 0 { UNIX_EPOCH.checked_sub(span) } else { UNIX_EPOCH.checked_add(span) };
    time.unwrap_or(UNIX_EPOCH)
}

/// The time left until `deadline`. Transfers never move an entry with a negative deadline, so the wait
/// for such an entry is endless.
pub(crate) fn until(deadline: i64) -> Duration {
    u64::try_from(deadline).map_or(Duration::MAX, |millis| {
        Duration::from_millis(millis).saturating_sub(since_epoch(SystemTime::now()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn deadlines_round_up_and_stop_at_the_limit() {
        assert_eq!(deadline_at(UNIX_EPOCH + Duration::from_nanos(5_000_001)).unwrap(), 6);
        assert_eq!(deadline_at(UNIX_EPOCH - Duration::from_secs(1)).unwrap(), 0);
        assert_eq!(deadline_at(time(MAX_DEADLINE)).unwrap(), MAX_DEADLINE);
        assert!(deadline_at(time(MAX_DEADLINE + 1)).is_err());
        assert!(deadline_after(Duration::MAX).is_err());
    }
}
