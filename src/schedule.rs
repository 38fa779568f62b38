//! When something recurs: at an interval, or by a cron expression in a time zone.

use std::fmt;
use std::time::{Duration, SystemTime};

use croner::Cron;
use croner::parser::{CronParser, Year};
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::{AmbiguousOffset, TimeZone};

use crate::{Error, Result, clock};

const SHORTEST_INTERVAL: Duration = Duration::from_millis(10);
const LONGEST_INTERVAL: Duration = Duration::from_secs(100 * 366 * 24 * 3600);
const MAX_EXPRESSION_BYTES: usize = 1000;

/// The times at which [`DelayedQueue::schedule`](crate::DelayedQueue::schedule) offers a value.
///
/// # Examples
/// ```
/// use std::time::{Duration, SystemTime};
/// use redisson_queue::Schedule;
///
/// let often = Schedule::every(Duration::from_secs(300))?;
/// assert_eq!(often.to_string(), "every 5m");
///
/// let nightly = Schedule::cron("30 2 * * *", "Europe/Berlin")?;
/// let next_week: Vec<SystemTime> = nightly.times_after(SystemTime::now()).take(7).collect();
/// # Ok::<(), redisson_queue::Error>(())
/// ```
#[derive(Clone)]
pub struct Schedule(Rule);

#[derive(Clone)]
enum Rule {
    Every { millis: i64 },
    Cron { expression: String, cron: Box<Cron>, zone: TimeZone },
}

impl Schedule {
    /// Runs each time that `interval` has passed, first one interval after the schedule was stored. A run
    /// that is late does not shift the later ones.
    ///
    /// # Errors
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) unless `interval` is from 10 ms to 100 years.
    pub fn every(interval: Duration) -> Result<Self> {
        if !(SHORTEST_INTERVAL..=LONGEST_INTERVAL).contains(&interval) {
            return Err(Error::invalid("a schedule's interval must be from 10 ms to 100 years"));
        }
        Ok(Self(Rule::Every { millis: clock::millis(interval)? }))
    }

    /// Runs when the clock in `zone` matches `expression`. The zone is an IANA name, such as
    /// `Asia/Shanghai` or `UTC`.
    ///
    /// The expression has five fields as in a crontab, or six with the second first, as in Spring's
    /// `@Scheduled`. Sunday is 0 or 7, and not 1 as in Quartz; names such as `MON-FRI` are the same in all.
    /// `?`, `L`, `W`, `#` and `@daily` work too. If both the day of the month and the weekday are given, five
    /// fields need either to match, and six need both.
    ///
    /// When daylight saving time skips a time of day, its run comes at the end of the gap. A time that
    /// comes twice runs the first time only.
    ///
    /// # Errors
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) if the expression is not valid, is over 1,000 bytes or
    /// matches no date, or if the zone is not known.
    pub fn cron(expression: &str, zone: &str) -> Result<Self> {
        if expression.len().max(zone.len()) > MAX_EXPRESSION_BYTES {
            return Err(Error::invalid("a cron expression or a zone is limited to 1,000 bytes"));
        }
        let fields: Vec<_> = expression.split_whitespace().collect();
        let refuse = |why: &dyn fmt::Display| {
            Error::invalid(format_args!("{expression:?} is not a valid cron expression: {why}"))
        };
        if !matches!(fields[..], [name] if name.starts_with('@'))
            && !(5..=6).contains(&fields.len())
        {
            return Err(refuse(
                &"it needs 5 fields (minute, hour, day, month, weekday), or 6 with the second first",
            ));
        }
        let parser = CronParser::builder().sloppy_ranges(true).year(Year::Disallowed);
        let parser = parser.dom_and_dow(fields.len() == 6).build();
        let cron = Box::new(parser.parse(expression).map_err(|error| refuse(&error))?);
        let known = TimeZone::get(zone.trim()).ok().filter(|zone| zone.iana_name().is_some());
        let zone = known.ok_or_else(|| {
            Error::invalid(format_args!(
                "{zone:?} is not a known time zone: use an IANA name, such as Asia/Shanghai or UTC"
            ))
        })?;
        let schedule = Self(Rule::Cron { expression: fields.join(" "), cron, zone });
        let now = clock::now();
        schedule.next(now, now).map(|_| schedule).ok_or_else(|| refuse(&"it matches no date"))
    }

    /// The times of the runs after one at `time`, or after the schedule is stored then.
    pub fn times_after(&self, time: SystemTime) -> impl Iterator<Item = SystemTime> + '_ {
        let start = clock::deadline_at(time).ok();
        std::iter::successors(start, |last| self.next(*last, *last)).skip(1).map(clock::time)
    }

    /// The first run after both `last`, the time of a run, and `now`. So runs that were missed are left out.
    pub(crate) fn next(&self, last: i64, now: i64) -> Option<i64> {
        let now = now.max(last);
        let next = match &self.0 {
            Rule::Every { millis } => now.checked_add(millis - now.checked_sub(last)? % millis)?,
            Rule::Cron { cron, zone, .. } => next_match(cron, zone, now)?,
        };
        (next <= clock::MAX_DEADLINE).then_some(next)
    }

    /// The form in which Redis has it.
    pub(crate) fn to_stored(&self) -> String {
        match &self.0 {
            Rule::Every { millis } => format!("every {millis}"),
            Rule::Cron { expression, zone, .. } => format!("cron {} {expression}", name_of(zone)),
        }
    }

    pub(crate) fn from_stored(stored: &[u8]) -> Result<Self> {
        let text = String::from_utf8_lossy(stored);
        match text.splitn(3, ' ').collect::<Vec<_>>()[..] {
            ["every", millis] => Self::every(Duration::from_millis(millis.parse().unwrap_or(0))),
            ["cron", zone, expression] => Self::cron(expression, zone),
            _ => Err(Error::invalid("its rule is missing, damaged, or of a later release")),
        }
    }
}

/// Searches by the clock on the wall, and then finds the instant at which that first shows the match.
fn next_match(cron: &Cron, zone: &TimeZone, after: i64) -> Option<i64> {
    let mut wall = zone.to_datetime(Timestamp::from_second(after.div_euclid(1000)).ok()?);
    loop {
        wall = cron.find_next_occurrence(&wall, false).ok()?;
        let instant = first_reached(zone, wall)?.as_millisecond();
        if instant > after {
            return Some(instant);
        }
    }
}

fn first_reached(zone: &TimeZone, wall: DateTime) -> Option<Timestamp> {
    let candidates = zone.to_ambiguous_timestamp(wall);
    let is_skipped = matches!(candidates.offset(), AmbiguousOffset::Gap { .. });
    let earlier = candidates.earlier().ok()?;
    if is_skipped { Some(zone.following(earlier).next()?.timestamp()) } else { Some(earlier) }
}

fn name_of(zone: &TimeZone) -> &str {
    zone.iana_name().unwrap_or_default()
}

/// As `every 5m`, or as `30 2 * * * in Europe/Berlin`.
impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Rule::Cron { expression, zone, .. } => write!(f, "{expression} in {}", name_of(zone)),
            Rule::Every { millis } => {
                let units = [(86_400_000, "d"), (3_600_000, "h"), (60_000, "m"), (1000, "s")];
                let whole = units.into_iter().find(|(size, _)| millis % size == 0);
                let (size, unit) = whole.unwrap_or((1, "ms"));
                write!(f, "every {}{unit}", millis / size)
            }
        }
    }
}

impl fmt::Debug for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Schedule").field(&self.to_string()).finish()
    }
}

impl PartialEq for Schedule {
    fn eq(&self, other: &Self) -> bool {
        self.to_stored() == other.to_stored()
    }
}

impl Eq for Schedule {}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn runs(expression: &str, zone: &str, after: &str, count: usize) -> Vec<String> {
        let after = clock::time(after.parse::<Timestamp>().unwrap().as_millisecond());
        let schedule = Schedule::cron(expression, zone).unwrap();
        let text = |time| {
            Timestamp::from_millisecond(clock::deadline_at(time).unwrap()).unwrap().to_string()
        };
        schedule.times_after(after).take(count).map(text).collect()
    }

    #[test]
    fn a_skipped_time_runs_once_at_the_end_of_the_gap() {
        // On 2027-03-28 Berlin goes from 02:00 to 03:00, at 01:00 UTC.
        assert_eq!(
            runs("30 2 * * *", "Europe/Berlin", "2027-03-27T00:00Z", 3),
            ["2027-03-27T01:30:00Z", "2027-03-28T01:00:00Z", "2027-03-29T00:30:00Z"]
        );
        assert_eq!(
            runs("*/20 * * * *", "Europe/Berlin", "2027-03-28T00:30Z", 3),
            ["2027-03-28T00:40:00Z", "2027-03-28T01:00:00Z", "2027-03-28T01:20:00Z"]
        );
    }

    #[test]
    fn a_repeated_time_runs_once() {
        // On 2027-10-31 Berlin goes from 03:00 back to 02:00, at 01:00 UTC.
        let days = ["2027-10-31T00:30:00Z", "2027-11-01T01:30:00Z"];
        assert_eq!(runs("30 2 * * *", "Europe/Berlin", "2027-10-30T12:00Z", 2), days);
        // As after a run that was offered late, in the repeated hour.
        assert_eq!(runs("30 2 * * *", "Europe/Berlin", "2027-10-31T01:10Z", 1), days[1..]);
    }

    #[test]
    fn expressions_of_spring_and_of_a_crontab_keep_their_meaning() {
        let after = "2027-01-01T00:00Z";
        assert_eq!(
            runs("0 0/5 9 ? * mon-fri", " asia/shanghai", after, 1),
            ["2027-01-01T01:00:00Z"]
        );
        assert_eq!(runs("0 0 0 13 * FRI", "UTC", after, 1), ["2027-08-13T00:00:00Z"]);
        assert_eq!(runs("0 0 13 * FRI", "UTC", after, 1), ["2027-01-08T00:00:00Z"]);
        assert_eq!(runs("0 0 12 L 2 ?", "UTC", after, 1), ["2027-02-28T12:00:00Z"]);
        assert_eq!(runs("@daily\r\n", "UTC", after, 1), ["2027-01-02T00:00:00Z"]);
    }

    #[test]
    fn missed_runs_are_left_out_and_an_interval_does_not_drift() {
        let schedule = Schedule::every(Duration::from_secs(10)).unwrap();
        assert_eq!(
            [1000, 1007, 11_000, 45_000].map(|now| schedule.next(1000, now).unwrap()),
            [11_000, 11_000, 21_000, 51_000]
        );
    }

    proptest! {
        #![proptest_config(test_support::seeded())]

        #[test]
        fn any_expression_is_refused_or_is_stored_and_goes_forward(
            expression in "(([*?L]|[0-9]{1,2}|[0-9]-[0-9]|[*0]/[0-9]|[1-5][W#L][1-5]?|MON|é) ){4,7}",
            now in 0..5_000_000_000_000i64,
        ) {
            if let Ok(schedule) = Schedule::cron(&expression, "America/New_York") {
                prop_assert_eq!(&Schedule::from_stored(schedule.to_stored().as_bytes()).unwrap(), &schedule);
                prop_assert!(schedule.next(now, now).is_none_or(|next| next > now));
            }
        }

        #[test]
        fn a_daily_run_comes_once_on_each_day_of_a_year(
            zone in prop::sample::select(&["Europe/Berlin", "America/Santiago", "Australia/Lord_Howe"][..]),
            hour in 0..4, minute in 0..60,
        ) {
            let schedule = Schedule::cron(&format!("{minute} {hour} * * *"), zone).unwrap();
            let day = |time| TimeZone::get(zone).unwrap().to_datetime(Timestamp::from_millisecond(clock::deadline_at(time).unwrap()).unwrap()).date();
            let days: Vec<_> = schedule.times_after(clock::time(1_800_000_000_000)).take(366).map(day).collect();
            prop_assert!(days.windows(2).all(|pair| pair[0].tomorrow().unwrap() == pair[1]));
        }
    }
}
