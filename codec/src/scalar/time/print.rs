//! Prints as Java's ISO formatters do. Unlike `toString` they always give seconds, which Rust's
//! date libraries need.

use std::fmt::{self, Formatter};

use super::{BILLION, Time, TimeClass};

impl fmt::Display for Time {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.kind {
            TimeClass::Instant => calendar(&self.in_utc(), f, 3),
            TimeClass::Duration => duration(self, f),
            TimeClass::Period => period(self, f),
            TimeClass::Year => write!(f, "{}", self.year),
            TimeClass::ZoneRegion => f.write_str(&self.zone),
            _ => calendar(self, f, 1),
        }
    }
}

fn calendar(time: &Time, f: &mut Formatter<'_>, digit_group: usize) -> fmt::Result {
    let kind = time.kind;
    match time.year {
        _ if kind == TimeClass::MonthDay => f.write_str("-")?,
        _ if !kind.has_year() => {}
        0..=9999 => write!(f, "{:04}", time.year)?,
        _ => write!(f, "{:+05}", time.year)?,
    }
    if kind.has_month() {
        write!(f, "-{:02}", time.month)?;
    }
    if kind.has_day() {
        write!(f, "-{:02}", time.day)?;
    }
    if kind.has_clock() {
        let [hour, minute, second] = time.clock;
        let separator = if kind.has_day() { "T" } else { "" };
        write!(f, "{separator}{hour:02}:{minute:02}:{second:02}")?;
        fraction(f, time.nanos, digit_group)?;
    }
    match time.offset {
        None => {}
        Some(0) => f.write_str("Z")?,
        Some(offset) => {
            let sign = if offset < 0 { '-' } else { '+' };
            let seconds = offset.unsigned_abs();
            write!(f, "{sign}{:02}:{:02}", seconds / 3600, seconds / 60 % 60)?;
            if seconds % 60 != 0 {
                write!(f, ":{:02}", seconds % 60)?;
            }
        }
    }
    match time.zone.as_str() {
        "" => Ok(()),
        zone if !Time::is_offset(zone) => write!(f, "[{zone}]"),
        zone if time.offset.is_none() => f.write_str(zone),
        _ => Ok(()),
    }
}

fn duration(time: &Time, f: &mut Formatter<'_>) -> fmt::Result {
    let total = i128::from(time.seconds) * i128::from(BILLION) + i128::from(time.nanos);
    let sign = if total < 0 { "-" } else { "" };
    let seconds = total.unsigned_abs() / u128::from(BILLION);
    let nanos = (total.unsigned_abs() % u128::from(BILLION)) as u32;
    f.write_str("PT")?;
    for (amount, unit) in [(seconds / 3600, 'H'), (seconds / 60 % 60, 'M')] {
        if amount != 0 {
            write!(f, "{sign}{amount}{unit}")?;
        }
    }
    if seconds % 60 != 0 || nanos != 0 || total == 0 {
        write!(f, "{sign}{}", seconds % 60)?;
        fraction(f, nanos, 1)?;
        f.write_str("S")?;
    }
    Ok(())
}

fn period(time: &Time, f: &mut Formatter<'_>) -> fmt::Result {
    let parts = [(time.year, 'Y'), (time.month, 'M'), (time.day, 'D')];
    let mut parts = parts.iter().filter(|(amount, _)| *amount != 0).peekable();
    f.write_str(if parts.peek().is_some() { "P" } else { "P0D" })?;
    parts.try_for_each(|(amount, unit)| write!(f, "{amount}{unit}"))
}

fn fraction(f: &mut Formatter<'_>, nanos: u32, digit_group: usize) -> fmt::Result {
    if nanos == 0 {
        return Ok(());
    }
    let digits = format!("{nanos:09}");
    let needed = digits.trim_end_matches('0').len().next_multiple_of(digit_group);
    write!(f, ".{digits:.needed$}")
}
