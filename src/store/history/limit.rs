//! How much of a history is kept, and why some of it may be missing.

use std::fmt;
use std::time::{Duration, SystemTime};

use crate::{Error, Result, clock};

const MOST_EVENTS: u64 = 1_000_000_000;
const LONGEST_AGE: Duration = Duration::from_secs(3650 * 24 * 3600);

/// How much of its history a queue keeps. See [`Inspector::set_history`](crate::inspect::Inspector::set_history).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum HistoryLimit {
    /// This many of the newest events, up to a billion. A job that succeeds at once has three.
    Count(u64),
    /// The events that are no older than this, which can be up to 3,650 days.
    Age(Duration),
}

/// The last time that a history lost events other than by its [`HistoryLimit`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Gap {
    /// Why the events were lost.
    pub cause: GapCause,
    /// When that was, to the second. `None` if Redis did not tell its time.
    pub time: Option<SystemTime>,
}

/// Why a history has a [`Gap`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum GapCause {
    /// Redis was at its `maxmemory`, so the oldest events were deleted.
    RedisWasFull,
    /// Redis refused to store events, as for a user whose ACL lacks the stream commands. The changes
    /// themselves were made.
    Refused,
}

impl HistoryLimit {
    /// As `lua/history.lua` reads it.
    pub(super) fn stored(self) -> Result<String> {
        match self {
            Self::Count(count @ 1..=MOST_EVENTS) => Ok(format!("count {count}")),
            Self::Age(age) if !age.is_zero() && age <= LONGEST_AGE => {
                Ok(format!("ms {}", clock::millis(age)?))
            }
            _ => Err(Error::invalid(
                "a history keeps from 1 to 1,000,000,000 events, or from 1 ms to 3,650 days",
            )),
        }
    }

    pub(in crate::store) fn parse(stored: &[u8]) -> Option<Self> {
        match str::from_utf8(stored).ok()?.split_once(' ')? {
            ("count", count) => count.parse().ok().map(Self::Count),
            ("ms", millis) => millis.parse().ok().map(Duration::from_millis).map(Self::Age),
            _ => None,
        }
    }
}

impl Gap {
    pub(in crate::store) fn parse(stored: &[u8]) -> Option<Self> {
        let (cause, seconds) = str::from_utf8(stored).ok()?.split_once(' ')?;
        let cause = if cause == "full" { GapCause::RedisWasFull } else { GapCause::Refused };
        let time =
            seconds.parse::<u32>().ok().map(|seconds| clock::time(i64::from(seconds) * 1000));
        Some(Self { cause, time })
    }
}

impl fmt::Display for GapCause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::RedisWasFull => "Redis was full, so old events were deleted",
            Self::Refused => "Redis refused to store some events, most likely by a user's ACL",
        })
    }
}
