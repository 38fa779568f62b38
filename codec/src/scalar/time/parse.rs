//! Parses ISO 8601 over the whole of Java's range, which no Rust date library covers.

use super::{BILLION, DAY, Time, TimeClass};
use crate::error::{Result, error};

pub fn parse(kind: TimeClass, text: &str) -> Result<Time> {
    let mut scanner = Scanner(text);
    let time = match kind {
        TimeClass::Instant => scanner.instant(),
        TimeClass::Duration => scanner.duration(),
        TimeClass::Period => scanner.period(),
        TimeClass::ZoneRegion => scanner.zone().map(|zone| Time { zone, ..Time::new(kind) }),
        _ => scanner.calendar(kind),
    };
    time.filter(|_| scanner.0.is_empty())
        .ok_or_else(|| error!("the string is not a java.time.{kind:?} in ISO 8601"))?
        .checked()
}

struct Scanner<'a>(&'a str);

impl<'a> Scanner<'a> {
    fn eat(&mut self, wanted: char) -> bool {
        self.0.strip_prefix(wanted).map(|rest| self.0 = rest).is_some()
    }

    fn expect(&mut self, wanted: char) -> Option<()> {
        self.eat(wanted).then_some(())
    }

    fn run(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let (run, rest) = self.0.split_at(self.0.find(|c| !wanted(c)).unwrap_or(self.0.len()));
        self.0 = rest;
        run
    }

    fn sign(&mut self) -> i32 {
        if !self.eat('+') && self.eat('-') { -1 } else { 1 }
    }

    fn number(&mut self) -> Option<i128> {
        self.run(|c| c.is_ascii_digit()).parse::<u64>().ok().map(i128::from)
    }

    fn two_digits(&mut self) -> Option<u8> {
        let (digits, rest) = self.0.split_at_checked(2)?;
        self.0 = rest;
        digits.parse().ok().filter(|_| !digits.starts_with('+'))
    }

    fn nanos(&mut self) -> Option<u32> {
        if !self.eat('.') {
            return Some(0);
        }
        let digits = self.run(|c| c.is_ascii_digit());
        Some(digits.parse::<u32>().ok()? * 10u32.pow(9usize.checked_sub(digits.len())? as u32))
    }

    fn offset(&mut self) -> Option<i32> {
        if self.eat('Z') {
            return Some(0);
        }
        let sign = self.0.starts_with(['+', '-']).then(|| self.sign())?;
        let mut seconds = i32::from(self.two_digits()?) * 3600;
        for unit in [60, 1] {
            if self.eat(':') || self.0.starts_with(|c: char| c.is_ascii_digit()) {
                seconds += i32::from(self.two_digits().filter(|part| *part < 60)?) * unit;
            }
        }
        Some(sign * seconds)
    }

    fn zone(&mut self) -> Option<String> {
        let zone = self.run(|c| c.is_ascii_alphanumeric() || "~/._+-:".contains(c));
        (!zone.is_empty()).then(|| zone.to_owned())
    }

    fn calendar(&mut self, kind: TimeClass) -> Option<Time> {
        let mut time = Time::new(kind);
        if kind == TimeClass::MonthDay {
            self.expect('-')?;
        }
        if kind.has_year() {
            time.year = self.sign() * i32::try_from(self.number()?).ok()?;
        }
        for (has, part) in [(kind.has_month(), &mut time.month), (kind.has_day(), &mut time.day)] {
            if has {
                self.expect('-')?;
                *part = self.two_digits()?.into();
            }
        }
        if kind.has_clock() {
            if kind.has_day() && !self.eat(' ') {
                self.expect('T')?;
            }
            time.clock[0] = self.two_digits()?;
            self.expect(':')?;
            time.clock[1] = self.two_digits()?;
            if self.eat(':') {
                time.clock[2] = self.two_digits()?;
                time.nanos = self.nanos()?;
            }
        }
        if kind.has_offset() || (kind.has_zone() && !self.0.starts_with('[')) {
            time.offset = Some(self.offset()?);
        }
        if kind.has_zone() && self.eat('[') {
            time.zone = self.zone()?;
            self.expect(']')?;
        } else if kind.has_zone() {
            time.zone =
                Time { offset: time.offset, ..Time::new(TimeClass::ZoneOffset) }.to_string();
        }
        Some(time)
    }

    fn instant(&mut self) -> Option<Time> {
        let local = self.calendar(TimeClass::OffsetDateTime)?;
        // The year of `Instant.MAX` is one past that of any date.
        Time { year: local.year % 400, ..local.clone() }.checked().ok()?;
        let clock = local.clock.iter().fold(0, |sum, part| sum * 60 + i64::from(*part));
        let seconds = local.epoch_day()? * DAY + clock - i64::from(local.offset?);
        Some(Time { seconds, nanos: local.nanos, ..Time::new(TimeClass::Instant) })
    }

    /// The amount of `unit` in billionths, or zero if another unit comes next.
    fn amount(&mut self, unit: char) -> i128 {
        let mut ahead = Scanner(self.0);
        let sign = ahead.sign();
        let whole = ahead.number();
        let nanos = ahead.nanos();
        let (Some(whole), Some(nanos), true) = (whole, nanos, ahead.eat(unit)) else { return 0 };
        self.0 = ahead.0;
        i128::from(sign) * (whole * i128::from(BILLION) + i128::from(nanos))
    }

    /// The sign before the `P`, after which there must be an amount.
    fn amounts_start(&mut self) -> Option<i128> {
        let sign = self.sign();
        self.expect('P').filter(|()| !self.0.is_empty() && !self.0.ends_with('T'))?;
        Some(sign.into())
    }

    fn duration(&mut self) -> Option<Time> {
        let sign = self.amounts_start()?;
        let mut total = self.amount('D') * i128::from(DAY);
        if self.eat('T') {
            total += self.amount('H') * 3600 + self.amount('M') * 60 + self.amount('S');
        }
        let seconds = (sign * total).div_euclid(BILLION.into()).try_into().ok()?;
        let nanos = (sign * total).rem_euclid(BILLION.into()) as u32;
        Some(Time { seconds, nanos, ..Time::new(TimeClass::Duration) })
    }

    fn period(&mut self) -> Option<Time> {
        let sign = self.amounts_start()?;
        let parts = [self.amount('Y'), self.amount('M'), self.amount('W') * 7 + self.amount('D')];
        let [year, month, day] = parts.map(|part| {
            let billion = i128::from(BILLION);
            i32::try_from(sign * part / billion).ok().filter(|_| part % billion == 0)
        });
        Some(Time { year: year?, month: month?, day: day?, ..Time::new(TimeClass::Period) })
    }
}
