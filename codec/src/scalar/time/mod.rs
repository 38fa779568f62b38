//! The `java.time` classes, and their layout in binary formats. `parse` and `print` have their ISO 8601 text,
//! and `pattern` their text in a Java date pattern.

mod parse;
pub mod pattern;
mod print;

use jiff::civil::Date;

pub use self::parse::parse;
use crate::cursor::Cursor;
use crate::error::{Result, bail};

pub const QUARTER_HOUR: i32 = 900;
const DAY: i64 = 86_400;
const BILLION: u32 = 1_000_000_000;
/// The calendar repeats after 400 years, which stretches jiff's years to Java's billion.
const CYCLE_DAYS: i64 = 146_097;
const EPOCH: Date = Date::constant(1970, 1, 1);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TimeClass {
    #[default]
    Instant,
    Duration,
    Period,
    Year,
    YearMonth,
    MonthDay,
    LocalDate,
    LocalTime,
    LocalDateTime,
    OffsetTime,
    OffsetDateTime,
    ZonedDateTime,
    ZoneOffset,
    ZoneRegion,
}

impl TimeClass {
    fn has_date(self) -> bool {
        use TimeClass::*;
        matches!(self, LocalDate | LocalDateTime | OffsetDateTime | ZonedDateTime)
    }

    pub fn has_year(self) -> bool {
        self.has_date() || matches!(self, Self::Year | Self::YearMonth)
    }

    pub fn has_month(self) -> bool {
        self.has_day() || self == Self::YearMonth
    }

    pub fn has_day(self) -> bool {
        self.has_date() || self == Self::MonthDay
    }

    pub fn has_clock(self) -> bool {
        use TimeClass::*;
        matches!(self, LocalTime | LocalDateTime | OffsetTime | OffsetDateTime | ZonedDateTime)
    }

    pub fn has_offset(self) -> bool {
        matches!(self, Self::OffsetTime | Self::OffsetDateTime | Self::ZoneOffset)
    }

    pub fn has_zone(self) -> bool {
        matches!(self, Self::ZonedDateTime | Self::ZoneRegion)
    }
}

/// A value of any `java.time` class. The parts that its class lacks stay zero.
#[derive(Clone, Debug, Default)]
pub struct Time {
    pub kind: TimeClass,
    /// The whole seconds of an `Instant` or a `Duration`.
    pub seconds: i64,
    /// These three are also the amounts of a `Period`.
    pub year: i32,
    pub month: i32,
    pub day: i32,
    /// Hour, minute and second.
    pub clock: [u8; 3],
    pub nanos: u32,
    /// Seconds east of UTC.
    pub offset: Option<i32>,
    pub zone: String,
}

impl Time {
    pub fn new(kind: TimeClass) -> Self {
        Self { kind, ..Self::default() }
    }

    pub fn from_millis(millis: i64) -> Self {
        let nanos = millis.rem_euclid(1000) as u32 * 1_000_000;
        Self { seconds: millis.div_euclid(1000), nanos, ..Self::default() }
    }

    /// The milliseconds since the epoch at an ISO 8601 time with an offset.
    pub fn parse_millis(text: &str) -> Option<i64> {
        parse(TimeClass::Instant, text).ok()?.millis()
    }

    /// The milliseconds since the epoch at an `Instant`.
    pub fn millis(&self) -> Option<i64> {
        (i128::from(self.seconds) * 1000 + i128::from(self.nanos / 1_000_000)).try_into().ok()
    }

    /// Reads the date, the time of day or the period, whichever the kind has. Kryo's layout of
    /// these differs from the JDK's only in how it has an `int`.
    pub fn read_local(
        &mut self,
        input: &mut Cursor,
        int: fn(&mut Cursor) -> Result<i32>,
    ) -> Result<()> {
        if self.kind == TimeClass::Period {
            self.year = int(input)?;
            self.month = int(input)?;
            self.day = int(input)?;
        }
        if self.kind.has_year() {
            self.year = int(input)?;
        }
        if self.kind.has_month() {
            self.month = input.byte()?.into();
        }
        if self.kind.has_day() {
            self.day = input.byte()?.into();
        }
        if self.kind.has_clock() {
            for part in &mut self.clock {
                *part = input.byte()?;
                // An inverted part is the last: all after it are zero.
                if *part >= 0x80 {
                    *part = !*part;
                    return Ok(());
                }
            }
            self.nanos = int(input)? as u32;
        }
        Ok(())
    }

    /// Writes what [`read_local`](Self::read_local) reads.
    pub fn write_local(&self, out: &mut Vec<u8>, int: impl Fn(&mut Vec<u8>, i32)) {
        if self.kind == TimeClass::Period {
            [self.year, self.month, self.day].into_iter().for_each(|part| int(out, part));
        }
        if self.kind.has_year() {
            int(out, self.year);
        }
        if self.kind.has_month() {
            out.push(self.month as u8);
        }
        if self.kind.has_day() {
            out.push(self.day as u8);
        }
        if self.kind.has_clock() && self.nanos == 0 {
            // The last part that is not zero is inverted, and ends the time.
            let last = self.clock.iter().rposition(|part| *part != 0).unwrap_or(0);
            out.extend(&self.clock[..last]);
            out.push(!self.clock[last]);
        } else if self.kind.has_clock() {
            out.extend(self.clock);
            int(out, self.nanos as i32);
        }
    }

    /// Reads quarter hours, or an escape and then seconds.
    pub fn read_offset(input: &mut Cursor, seconds: fn([u8; 4]) -> i32) -> Result<i32> {
        match input.byte()? {
            0x7f => input.array().map(seconds),
            quarters => Ok(i32::from(quarters as i8) * QUARTER_HOUR),
        }
    }

    /// Writes what [`read_offset`](Self::read_offset) reads.
    pub fn write_offset(out: &mut Vec<u8>, seconds: i32, bytes: fn(i32) -> [u8; 4]) {
        match seconds % QUARTER_HOUR {
            0 => out.push((seconds / QUARTER_HOUR) as u8),
            _ => out.extend([0x7f].into_iter().chain(bytes(seconds))),
        }
    }

    /// As Jackson 3 writes a `Date`: always with milliseconds.
    pub fn with_millis(&self) -> String {
        let text = self.to_string();
        if self.nanos == 0 { text.replace('Z', ".000Z") } else { text }
    }

    /// Whether a zone's id is a bare offset, and not a region.
    pub fn is_offset(zone: &str) -> bool {
        zone == "Z" || zone.starts_with(['+', '-'])
    }

    /// Fails if Java could not hold this value.
    pub fn checked(self) -> Result<Self> {
        let kind = self.kind;
        let [hour, minute, second] = self.clock;
        let valid = (!kind.has_year() || self.year.unsigned_abs() < BILLION)
            && (!kind.has_month() || (1..=12).contains(&self.month))
            && (!kind.has_day() || self.epoch_day().is_some())
            && (hour < 24 && minute < 60 && second < 60 && self.nanos < BILLION)
            && self.offset.is_none_or(|offset| offset.unsigned_abs() <= 18 * 3600)
            && (!kind.has_zone() || !self.zone.is_empty())
            && (kind != TimeClass::Instant
                || (-31_557_014_167_219_200..=31_556_889_864_403_199).contains(&self.seconds));
        if !valid {
            bail!("a part of a java.time.{kind:?} is out of range");
        }
        Ok(self)
    }

    fn epoch_day(&self) -> Option<i64> {
        let month = self.month.try_into().ok()?;
        let day = self.day.try_into().ok()?;
        let date = Date::new(self.year.rem_euclid(400) as i16, month, day).ok()?;
        let days = date.duration_since(EPOCH).as_secs() / DAY;
        Some(days + i64::from(self.year.div_euclid(400)) * CYCLE_DAYS)
    }

    /// The date and time in UTC of an `Instant`.
    fn in_utc(&self) -> Self {
        let days = self.seconds.div_euclid(DAY);
        let second = self.seconds.rem_euclid(DAY);
        let within_cycle = jiff::SignedDuration::from_secs(days.rem_euclid(CYCLE_DAYS) * DAY);
        let date = EPOCH.saturating_add(within_cycle);
        Self {
            year: (i64::from(date.year()) + days.div_euclid(CYCLE_DAYS) * 400) as i32,
            month: date.month().into(),
            day: date.day().into(),
            clock: [second / 3600, second / 60 % 60, second % 60].map(|part| part as u8),
            nanos: self.nanos,
            offset: Some(0),
            ..Self::new(TimeClass::OffsetDateTime)
        }
    }
}
