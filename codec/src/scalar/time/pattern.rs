//! Dates in one of Java's patterns, such as `yyyy-MM-dd HH:mm:ss`.

use jiff::fmt::strtime::BrokenDownTime;
use jiff::tz::{Offset, TimeZone};
use jiff::{Timestamp, civil};

use super::{Time, TimeClass};
use crate::error::{Result, bail, error};
use crate::redact::brief;

/// The runs of letters that we know, each with its `strftime` directive.
const LETTERS: [(&str, &str); 17] = [
    ("yyyy", "%Y"),
    ("uuuu", "%Y"),
    ("MM", "%m"),
    ("M", "%-m"),
    ("dd", "%d"),
    ("d", "%-d"),
    ("HH", "%H"),
    ("H", "%-H"),
    ("mm", "%M"),
    ("ss", "%S"),
    ("SSS", "%3f"),
    ("SSSSSS", "%6f"),
    ("SSSSSSSSS", "%9f"),
    ("Z", "%z"),
    ("ZZ", "%z"),
    ("ZZZ", "%z"),
    ("XXX", "%:z"),
];
/// What `XXX` prints as `Z`.
const NO_OFFSET: &str = "+00:00";

/// A time zone, by an id that Java's `TimeZone` takes.
#[derive(Clone, Debug)]
pub struct Zone(TimeZone);

impl Zone {
    pub fn new(id: &str) -> Result<Self> {
        let zone = match id.strip_prefix("GMT").filter(|rest| rest.starts_with(['+', '-'])) {
            Some(offset) => fixed_offset(offset).map(TimeZone::fixed),
            None if matches!(id, "GMT" | "UTC") => Some(TimeZone::UTC),
            None => TimeZone::get(id).ok(),
        };
        let unknown = || {
            error!(
                "the time zone `{}` is neither an offset such as GMT+8, nor in this system's \
                 database of zones",
                brief(id)
            )
        };
        zone.map(Self).ok_or_else(unknown)
    }
}

/// `+8`, `+0530` or `-03:30`.
fn fixed_offset(text: &str) -> Option<Offset> {
    let (sign, digits) = text.split_at_checked(1)?;
    let (hours, minutes) = match digits.split_once(':') {
        Some(parts) => parts,
        None if digits.len() > 2 => digits.split_at_checked(digits.len() - 2)?,
        None => (digits, "0"),
    };
    let minutes = minutes.parse::<u8>().ok().filter(|minutes| *minutes < 60)?;
    let seconds = i32::from(hours.parse::<u8>().ok()?) * 3600 + i32::from(minutes) * 60;
    Offset::from_seconds(if sign == "-" { -seconds } else { seconds }).ok()
}

#[derive(Clone, Debug)]
pub struct DatePattern {
    strftime: String,
    has_zulu: bool,
}

impl DatePattern {
    pub fn new(pattern: &str) -> Result<Self> {
        let mut strftime = String::new();
        let mut has_zulu = false;
        // Every second piece is between quotes, and two quotes in a row stand for one.
        for (position, piece) in pattern.split('\'').enumerate() {
            if position % 2 == 1 {
                strftime += &if piece.is_empty() { "'".into() } else { piece.replace('%', "%%") };
                continue;
            }
            let characters: Vec<_> = piece.chars().collect();
            for run in characters.chunk_by(|a, b| a == b) {
                let run = String::from_iter(run);
                has_zulu |= run == "XXX";
                match LETTERS.iter().find(|(letters, _)| *letters == run) {
                    Some((_, directive)) => strftime += directive,
                    None if run.starts_with(|c: char| c.is_ascii_alphabetic() || c == '[') => {
                        bail!(
                            "the date pattern `{}` has `{run}`, which is not supported",
                            brief(pattern)
                        )
                    }
                    None => strftime += &run.replace('%', "%%"),
                }
            }
        }
        Ok(Self { strftime, has_zulu })
    }

    /// Prints a local time as it is, and an instant as the clocks of `zone` show it.
    pub fn print(&self, time: &Time, zone: Option<&Zone>) -> Result<String> {
        let unfit = |_| error!("the time is out of range, or lacks a part that the pattern has");
        let parts = match (time.kind, zone) {
            (TimeClass::Instant, Some(Zone(zone))) => {
                let instant = Timestamp::new(time.seconds, time.nanos as i32);
                BrokenDownTime::from(&instant.map_err(unfit)?.to_zoned_datetime(zone.clone()))
            }
            (TimeClass::Instant, None) => bail!("an instant in a pattern needs the time zone"),
            _ => local_parts(time).map_err(unfit)?,
        };
        let text = parts.to_string(&self.strftime).map_err(unfit)?;
        Ok(if self.has_zulu { text.replace(NO_OFFSET, "Z") } else { text })
    }

    pub fn fits(&self, text: &str) -> bool {
        self.parts(text).is_some()
    }

    fn parts(&self, text: &str) -> Option<BrokenDownTime> {
        match text.strip_suffix('Z').filter(|_| self.has_zulu) {
            Some(local) => {
                BrokenDownTime::parse(&self.strftime, format!("{local}{NO_OFFSET}")).ok()
            }
            None => BrokenDownTime::parse(&self.strftime, text).ok(),
        }
    }

    /// `None` if the text is not in this pattern, or is an instant whose zone is not known.
    pub fn parse(&self, kind: TimeClass, text: &str, zone: Option<&Zone>) -> Option<Time> {
        let parts = self.parts(text)?;
        let clock = parts.to_time().unwrap_or(civil::Time::midnight());
        if kind == TimeClass::Instant {
            let zone = parts.offset().map(TimeZone::fixed).or_else(|| Some(zone?.0.clone()))?;
            let instant = zone.to_timestamp(parts.to_date().ok()?.to_datetime(clock)).ok()?;
            let nanos = instant.as_nanosecond();
            return Some(Time {
                seconds: nanos.div_euclid(1_000_000_000) as i64,
                nanos: nanos.rem_euclid(1_000_000_000) as u32,
                ..Time::new(kind)
            });
        }
        let mut time = Time::new(kind);
        if kind.has_year() {
            time.year = parts.year()?.into();
        }
        if kind.has_month() {
            time.month = parts.month()?.into();
        }
        if kind.has_day() {
            time.day = parts.day()?.into();
        }
        if kind.has_clock() {
            time.clock = [clock.hour(), clock.minute(), clock.second()].map(i8::unsigned_abs);
            time.nanos = clock.subsec_nanosecond().unsigned_abs();
        }
        if kind.has_offset() {
            time.offset = Some(parts.offset()?.seconds());
        }
        time.checked().ok().filter(|_| kind.has_year() || kind.has_day() || kind.has_clock())
    }
}

fn local_parts(time: &Time) -> Result<BrokenDownTime, jiff::Error> {
    let mut parts = BrokenDownTime::default();
    if time.kind.has_clock() {
        let [hour, minute, second] = time.clock.map(|part| part as i8);
        parts = civil::Time::new(hour, minute, second, time.nanos as i32)?.into();
    }
    // A year that does not fit is out of jiff's range too.
    parts.set_year(time.kind.has_year().then(|| time.year.try_into().unwrap_or(i16::MAX)))?;
    parts.set_month(time.kind.has_month().then_some(time.month as i8))?;
    parts.set_day(time.kind.has_day().then_some(time.day as i8))?;
    parts.set_offset(time.offset.map(Offset::from_seconds).transpose()?);
    Ok(parts)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_zone_is_known_by_the_ids_that_java_takes() {
        let pattern = DatePattern::new("HH:mmXXX").unwrap();
        for (id, shown) in [
            ("UTC", "00:00Z"),
            ("GMT+8", "08:00+08:00"),
            ("GMT+0530", "05:30+05:30"),
            ("GMT-03:30", "20:30-03:30"),
        ] {
            let zone = Zone::new(id).unwrap();
            assert_eq!(pattern.print(&Time::from_millis(0), Some(&zone)).unwrap(), shown);
        }
        for id in ["UTC+8", "GMT+", "GMT+8:99", "Nowhere/Else"] {
            assert!(Zone::new(id).is_err(), "{id}");
        }
    }

    proptest! {
        // The same cases on every run.
        #![proptest_config(ProptestConfig {
            rng_seed: prop::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn an_instant_is_read_as_it_was_printed(millis in -4_000_000_000_000..4_000_000_000_000_i64) {
            let zone = Zone::new("GMT+8").unwrap();
            let time = Time::from_millis(millis);
            for text in ["yyyy-MM-dd HH:mm:ss.SSS", "yyyyMMddHHmmssSSS", "yyyy年M月d日'T'H:mm:ss.SSSZ"] {
                let pattern = DatePattern::new(text).unwrap();
                let printed = pattern.print(&time, Some(&zone)).unwrap();
                let read = pattern.parse(TimeClass::Instant, &printed, Some(&zone));
                prop_assert_eq!(read.map(|it| it.to_string()), Some(time.to_string()));
            }
        }

        #[test]
        fn no_pattern_or_text_panics(pattern in "[yMdHmsSXZ'%: 年-]{0,12}", text in "[0-9Z+: -]{0,20}") {
            if let Ok(pattern) = DatePattern::new(&pattern) {
                let zone = Zone::new("UTC").unwrap();
                if let Some(time) = pattern.parse(TimeClass::LocalDateTime, &text, Some(&zone)) {
                    prop_assert!(time.checked().is_ok());
                }
                pattern.print(&Time::from_millis(0), Some(&zone)).ok();
            }
        }
    }
}
