//! The new deadline of a value that is rescheduled. A slip must not make it early, or due in decades.

use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};
use redisson_queue::inspect::Inspector;

use crate::time;

/// An epoch time that is taken for a delay is longer.
const LONGEST_DELAY: Duration = Duration::from_secs(50 * 365 * 86_400);
/// A shorter number is no epoch time.
const FEWEST_EPOCH_DIGITS: usize = 10;

/// A delay stays one until Redis has been asked, since this host's clock alone must not decide.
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
