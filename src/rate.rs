//! How fast a queue's workers may start jobs.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use crate::{Error, Result};

const MOST_A_SECOND: f64 = 1e6;
const LONGEST_PERIOD: Duration = Duration::from_secs(366 * 24 * 3600);
/// Each unit's length in ms and its names, the usual one first. The longest unit comes first.
const UNITS: [(u64, &[&str]); 5] = [
    (86_400_000, &["d", "day", "days"]),
    (3_600_000, &["h", "hr", "hour", "hours"]),
    (60_000, &["min", "m", "mins", "minute", "minutes"]),
    (1000, &["s", "sec", "secs", "second", "seconds"]),
    (1, &["ms"]),
];

/// A number of jobs in a period, for
/// [`Inspector::set_rate_limit`](crate::inspect::Inspector::set_rate_limit). The jobs are spread
/// evenly: `60/min` lets one start each second.
///
/// The text form is a count, a slash and a period, as in `50/s`, `1000/h` or `3/10s`. Parsing any
/// other text fails with [`InvalidInput`](crate::ErrorKind::InvalidInput).
///
/// # Examples
/// ```
/// use std::time::Duration;
/// use redisson_queue::Rate;
///
/// let rate: Rate = "3/10s".parse()?;
/// assert_eq!((rate.count(), rate.period()), (3, Duration::from_secs(10)));
/// assert!("0/s".parse::<Rate>().is_err());
/// # Ok::<(), redisson_queue::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Rate {
    count: u32,
    period_millis: u64,
}

impl Rate {
    /// `count` jobs in each `period`, which is rounded up to whole milliseconds.
    ///
    /// # Errors
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) if either is zero, if the period is over 366
    /// days, or if the rate is over a million a second.
    ///
    /// # Examples
    /// ```
    /// let rate = redisson_queue::Rate::new(100, std::time::Duration::from_secs(60))?;
    /// assert_eq!(rate.to_string(), "100/min");
    /// # Ok::<(), redisson_queue::Error>(())
    /// ```
    pub fn new(count: u32, period: Duration) -> Result<Self> {
        if count == 0 {
            return Err(Error::invalid("a rate must be above zero; to stop workers, pause them"));
        }
        if period.is_zero() || period > LONGEST_PERIOD {
            return Err(Error::invalid("a rate's period must be above zero, and 366 days at most"));
        }
        let rate = Self { count, period_millis: period.as_nanos().div_ceil(1_000_000) as u64 };
        if rate.as_per_second() > MOST_A_SECOND {
            return Err(Error::invalid("a rate is limited to 1,000,000 a second"));
        }
        Ok(rate)
    }

    /// `count` jobs a second.
    ///
    /// # Errors
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) if `count` is zero or over a million.
    ///
    /// # Examples
    /// ```
    /// assert_eq!(redisson_queue::Rate::per_second(50)?.to_string(), "50/s");
    /// # Ok::<(), redisson_queue::Error>(())
    /// ```
    pub fn per_second(count: u32) -> Result<Self> {
        Self::new(count, Duration::from_secs(1))
    }

    /// How many jobs may start in one [`period`](Self::period).
    pub fn count(self) -> u32 {
        self.count
    }

    /// The time in which [`count`](Self::count) jobs may start.
    pub fn period(self) -> Duration {
        Duration::from_millis(self.period_millis)
    }

    /// How many jobs may start in a second, on average.
    pub(crate) fn as_per_second(self) -> f64 {
        f64::from(self.count) * 1000.0 / self.period_millis as f64
    }
}

impl fmt::Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fits = |(millis, _): &&(u64, _)| self.period_millis.is_multiple_of(*millis);
        let (millis, names) = UNITS.iter().find(fits).ok_or(fmt::Error)?;
        match self.period_millis / millis {
            1 => write!(f, "{}/{}", self.count, names[0]),
            units => write!(f, "{}/{units}{}", self.count, names[0]),
        }
    }
}

impl FromStr for Rate {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parse = || {
            let (count, period) = text.split_once('/')?;
            let period = period.trim();
            let (units, unit) = period.split_at(period.find(char::is_alphabetic)?);
            let units: u64 = if units.is_empty() { 1 } else { units.trim().parse().ok()? };
            // A capital M could mean months.
            let is_named = |name: &&str| name.eq_ignore_ascii_case(unit) && unit != "M";
            let (millis, _) = UNITS.iter().find(|(_, names)| names.iter().any(is_named))?;
            Some((count.trim().parse().ok()?, Duration::from_millis(millis.saturating_mul(units))))
        };
        let (count, period) = parse().ok_or_else(|| {
            Error::invalid(
                "not a rate: write a whole number above zero and a period, as in 50/s, 100/min or 3/10s",
            )
        })?;
        Self::new(count, period)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn rates_are_read_as_typed_or_refused() {
        for typed in ["50/s", " 50 / S ", "50/sec", "50/1 second", "50/1000ms"] {
            assert_eq!(typed.parse::<Rate>().unwrap().to_string(), "50/s");
        }
        for bad in ["0/s", "-5/s", "50", "0.5/s", "5/0s", "5/M", "5/week", "2000/ms", "1/400d"] {
            assert!(bad.parse::<Rate>().is_err(), "{bad}");
        }
        assert_eq!("3/10s".parse::<Rate>().unwrap().as_per_second(), 0.3);
    }

    proptest! {
        #![proptest_config(test_support::seeded())]

        #[test]
        fn a_rate_reads_back_from_its_text(count in 1..1000u32, units in 1..300u64, unit in 0..5usize) {
            let rate = Rate::new(count, Duration::from_millis(units * UNITS[unit].0)).unwrap();
            prop_assert_eq!(rate.to_string().parse::<Rate>().unwrap(), rate);
        }

        #[test]
        fn no_text_panics(text in "[0-9]{0,22}[ /.-]{0,2}[0-9]{0,22}[smhd订 ]{0,3}") {
            if let Ok(rate) = text.parse::<Rate>() {
                prop_assert!(rate.as_per_second() > 0.0);
            }
        }
    }
}
