//! The serial form of the `java.time` classes, which all go through one proxy.

use super::layout::Format;
use crate::error::{Result, bail};
use crate::formats::serialization::form::{self, Object, Value};
use crate::formats::serialization::jdk_layouts::{TIME_CLASSES, TIME_PROXY};
use crate::scalar::time::{self, QUARTER_HOUR, Time, TimeClass};
use crate::schema::class::ClassId;
use crate::schema::jdk::*;

pub fn describe<'t>(
    class: ClassId,
    kind: TimeClass,
    text: &str,
    format: Format,
) -> Result<Value<'t>> {
    let time = time::parse(kind, text)?;
    let mut out = vec![number(class)];
    if matches!(kind, TimeClass::Instant | TimeClass::Duration) {
        out.extend(time.seconds.to_be_bytes());
        out.extend(time.nanos.to_be_bytes());
    }
    time.write_local(&mut out, |out, int| out.extend(int.to_be_bytes()));
    match time.offset {
        Some(offset) => Time::write_offset(&mut out, offset, i32::to_be_bytes),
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
        Time::write_offset(&mut out, offset, i32::to_be_bytes);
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
