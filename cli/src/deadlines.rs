//! The new deadline of a value that is rescheduled, by the command or the dashboard. A typing
//! mistake must not make the value early, or due in decades.

use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};
use redisson_queue::inspect::Inspector;

use crate::time;

/// An epoch time that was typed as a delay, such as `1798761600000ms`, is longer than this.
const LONGEST_DELAY: Duration = Duration::from_secs(50 * 365 * 86_400);
/// A bare number with fewer digits is a delay that lacks its unit, and not an epoch time.
const FEWEST_EPOCH_DIGITS: usize = 10;

/// What the operator has asked for. A delay becomes a time only once Redis's clock has been read,
/// since this host's clock may be behind.
#[derive(Clone, Copy)]
pub enum When {
    After(Duration),
    At(SystemTime),
}

impl When {
    pub fn parse(input: &str) -> Result<Self> {
        let lacks_unit = input.parse::<u64>().is_ok() && input.len() < FEWEST_EPOCH_DIGITS;
        if lacks_unit || time::duration(input).is_ok() {
            return time::duration(input).map(Self::After);
        }
        time::time_or_offset(input)
            .map(Self::At)
            .context("this is no delay such as 30m, and no time")
    }

    pub async fn deadline(self, inspector: &Inspector, queue: &str) -> Result<SystemTime> {
        match self {
            Self::After(delay) => {
                ensure!(
                    delay < LONGEST_DELAY,
                    "this delay is 50 years or more; give a time in epoch milliseconds without ms"
                );
                Ok(inspector.deadline_after(queue, delay).await?)
            }
            Self::At(time) => {
                ensure!(
                    time >= inspector.deadline_after(queue, Duration::ZERO).await?,
                    "{} is in the past; to make a value ready now, deliver it",
                    time::show(time.max(SystemTime::UNIX_EPOCH))
                );
                ensure!(
                    jiff::Timestamp::try_from(time).is_ok(),
                    "this time is too far ahead: a number means epoch milliseconds, of 13 digits"
                );
                Ok(time)
            }
        }
    }
}
