//! Times and durations as people type and read them.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result, bail};

/// Ways to write a date in digits alone. A dot is any digit.
const DATE_SHAPES: [&str; 11] = [
    "YYYY",
    "YYYYMM",
    "YYYYMM..",
    "YYYYMMDD..",
    "YYYYMM......",
    "YYYYMM........",
    "YYYYMM...........",
    "YYMMDD",
    "YYMMDD......",
    "DDMMYYYY",
    "MMDDYYYY",
];

pub fn duration(text: &str) -> Result<Duration> {
    let text = text.trim();
    let mut units = text.split(|c: char| !c.is_alphabetic());
    if units.any(|unit| unit == "M") {
        bail!("M could mean minutes or months: write min or months");
    }
    let text = text.to_lowercase();
    // `humantime` panics if the sum of the terms just overflows.
    let mut terms = terms(&text).filter_map(|term| humantime::parse_duration(term).ok());
    terms.try_fold(Duration::ZERO, Duration::checked_add).context("this duration is too long")?;
    humantime::parse_duration(&text)
        .context("write it with a unit, as in 500ms, 30s, 5m or 2h")
        .map_err(|error| anyhow::anyhow!("{error:#}"))
}

/// Splits `1h 30m` after each unit.
fn terms(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let unit = text.find(char::is_alphabetic)?;
        let end =
            text[unit..].find(|c: char| !c.is_alphabetic()).map_or(text.len(), |it| unit + it);
        let (term, rest) = text.split_at(end);
        text = rest;
        Some(term)
    })
}

/// Whether `digits` have one of the [`DATE_SHAPES`]. As epoch milliseconds, all of those are before
/// 2001 or after 2500, so nobody means them as such.
fn looks_like_a_date(digits: &str) -> bool {
    let fits = |shape: &str| {
        let field = |name: &str| {
            let start = shape.find(name)?;
            digits.get(start..start + name.len())?.parse::<u32>().ok()
        };
        let year = field("YYYY").or_else(|| field("YY").map(|year| 2000 + year));
        shape.len() == digits.len()
            && year.is_some_and(|year| (1970..2200).contains(&year))
            && field("MM").is_none_or(|month| (1..=12).contains(&month))
            && field("DD").is_none_or(|day| (1..=31).contains(&day))
    };
    DATE_SHAPES.into_iter().any(fits)
}

pub fn time(text: &str) -> Result<SystemTime> {
    let text = text.trim();
    if let Ok(millis) = text.parse::<u64>() {
        if looks_like_a_date(text) {
            bail!(
                "did you mean a date? A number means epoch milliseconds, not a date or epoch \
                 seconds: write a date as in 2027-01-31T08:00:00Z"
            );
        }
        if (1_000_000_000..100_000_000_000).contains(&millis) {
            bail!("this looks like epoch seconds, but a number means epoch milliseconds: add 000");
        }
        return UNIX_EPOCH
            .checked_add(Duration::from_millis(millis))
            .context("this time is too far ahead");
    }
    match text.parse::<jiff::Timestamp>() {
        Ok(time) => Ok(time.try_into()?),
        Err(_) if text.parse::<jiff::civil::DateTime>().is_ok() => {
            bail!(
                "this time has no zone: write it as in 2027-01-31T08:00:00Z or 2027-01-31T08:00:00+08:00"
            )
        }
        Err(_) => bail!("write a time as in 2027-01-31T08:00:00Z, or as epoch milliseconds"),
    }
}

/// A time, or a duration from now: `1h` is ahead, and `-1h` is past.
pub fn time_or_offset(text: &str) -> Result<SystemTime> {
    let now = SystemTime::now();
    let offset = match text.trim().strip_prefix('-') {
        Some(past) => duration(past).ok().and_then(|span| now.checked_sub(span)),
        None => duration(text).ok().and_then(|span| now.checked_add(span)),
    };
    time(text).or_else(|error| offset.ok_or(error))
}

/// A time, or a duration before now such as `-7d`. A plain `7d` is refused: it would be in the
/// future, and so select everything or nothing.
pub fn past(text: &str) -> Result<SystemTime> {
    if duration(text).is_ok_and(|span| !span.is_zero()) {
        bail!("this would be in the future: for a time in the past, write -{}", text.trim());
    }
    time_or_offset(text)
}

pub fn epoch_millis(time: SystemTime) -> i64 {
    match time.duration_since(UNIX_EPOCH) {
        Ok(after) => i64::try_from(after.as_millis()).unwrap_or(i64::MAX),
        Err(before) => {
            i64::try_from(before.duration().as_millis()).map_or(i64::MIN, |millis| -millis)
        }
    }
}

/// A time in UTC, or "never": no transfer finds a negative deadline due, and nobody waits past the
/// year 9999.
pub fn show(time: SystemTime) -> String {
    let stamp = jiff::Timestamp::try_from(time).ok().filter(|_| time >= UNIX_EPOCH);
    stamp.map_or_else(|| "never".to_owned(), |stamp| format!("{stamp:.3}"))
}

/// Drops the milliseconds from all but short spans.
pub fn show_span(span: Duration) -> String {
    let span = if span.as_secs() < 10 { span } else { Duration::from_secs(span.as_secs()) };
    humantime::format_duration(span).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_read_as_typed_or_refused_when_ambiguous() {
        assert_eq!(duration(" 1H 30m ").unwrap(), Duration::from_secs(5400));
        assert_eq!(duration("0").unwrap(), Duration::ZERO);
        assert!(duration("5M").unwrap_err().to_string().contains("minutes or months"));
        assert!(duration("5").unwrap_err().to_string().contains("unit"));

        assert_eq!(epoch_millis(time("2027-01-01 08:00:00+08:00").unwrap()), 1_798_761_600_000);
        assert_eq!(show(time("1798761600000").unwrap()), "2027-01-01T00:00:00.000Z");
        assert!(time("1798761600").unwrap_err().to_string().contains("seconds"));
        assert!(time("2027-01-01 08:00").unwrap_err().to_string().contains("no zone"));
        assert!(time_or_offset("-1h").unwrap() < SystemTime::now());
    }
}
