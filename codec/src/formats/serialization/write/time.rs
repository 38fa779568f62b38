//! The serial form of the `java.time` classes, which all go through one proxy.

use super::layout::Format;
use crate::error::{Result, bail};
use crate::formats::serialization::form::{self, Object, Value};
use crate::formats::serialization::jdk_layouts::{TIME_CLASSES, TIME_PROXY};
use crate::scalar::time::{self, Time, TimeClass};
use crate::schema::class::ClassId;
use crate::schema::jdk::*;

const QUARTER_HOUR: i32 = 900;

pub fn describe<'t>(
    class: ClassId,
    kind: TimeClass,
    text: &str,
    format: Format,
) -> Result<Value<'t>> {
    let time = time::parse(kind, text)?;
    let mut out = vec![number(class)];
    put_local(&mut out, &time);
    match time.offset {
        Some(offset) => put_offset(&mut out, offset),
        None if class == ZONED_DATE_TIME => {
            bail!("the time lacks its offset, which Java's serial form holds")
        }
        None => {}
    }
    if class == ZONED_DATE_TIME && Time::is_offset(&time.zone) {
        let zone = time::parse(TimeClass::ZoneOffset, &time.zone)?.offset;
        let Some(offset) = zone.filter(|_| zone == time.offset) else {
            bail!("the time has two different offsets")
        };
        out.push(number(ZONE_OFFSET));
        put_offset(&mut out, offset);
    } else if kind.has_zone() {
        if class == ZONED_DATE_TIME {
            out.push(number(ZONE_REGION));
        }
        match format {
            Format::Jdk => form::put_utf(&mut out, &time.zone)?,
            Format::River => form::put_units(&mut out, &time.zone),
        }
    }
    let proxy = Object::new(TIME_PROXY, Vec::new()).followed_by([Value::Block(out)]);
    Ok(Value::from(proxy).shared_as(class, constant(&time)))
}

fn number(class: ClassId) -> u8 {
    TIME_CLASSES.iter().position(|known| *known == class).map_or(0, |position| position as u8 + 1)
}

/// All that comes before the offset.
fn put_local(out: &mut Vec<u8>, time: &Time) {
    let kind = time.kind;
    match kind {
        TimeClass::Instant | TimeClass::Duration => {
            out.extend(time.seconds.to_be_bytes());
            out.extend(time.nanos.to_be_bytes());
        }
        TimeClass::Period => {
            out.extend([time.year, time.month, time.day].into_iter().flat_map(i32::to_be_bytes));
        }
        _ if kind.has_year() => out.extend(time.year.to_be_bytes()),
        _ => {}
    }
    if kind.has_month() {
        out.push(time.month as u8);
    }
    if kind.has_day() {
        out.push(time.day as u8);
    }
    if kind.has_clock() && time.nanos == 0 {
        // The last part that is not zero is inverted, and ends the time.
        let last = time.clock.iter().rposition(|part| *part != 0).unwrap_or(0);
        out.extend(&time.clock[..last]);
        out.push(!time.clock[last]);
    } else if kind.has_clock() {
        out.extend(time.clock);
        out.extend(time.nanos.to_be_bytes());
    }
}

fn put_offset(out: &mut Vec<u8>, seconds: i32) {
    if seconds % QUARTER_HOUR == 0 {
        out.push((seconds / QUARTER_HOUR) as u8);
    } else {
        out.push(0x7f);
        out.extend(seconds.to_be_bytes());
    }
}

/// A number for each value that Java's factories have one instance of.
fn constant(time: &Time) -> Option<i64> {
    let [hour, minute, second] = time.clock;
    match time.kind {
        TimeClass::Instant | TimeClass::Duration => {
            (time.seconds == 0 && time.nanos == 0).then_some(0)
        }
        TimeClass::Period => ([time.year, time.month, time.day] == [0; 3]).then_some(0),
        TimeClass::LocalTime => {
            (minute == 0 && second == 0 && time.nanos == 0).then_some(hour.into())
        }
        TimeClass::ZoneOffset => time.offset.filter(|it| it % QUARTER_HOUR == 0).map(i64::from),
        _ => None,
    }
}
