//! Kryo's layout of the `java.time` classes.

use super::wire;
use crate::cursor::Cursor;
use crate::error::Result;
use crate::scalar::time::{Time, TimeClass};

pub fn read(input: &mut Cursor, kind: TimeClass) -> Result<Time> {
    let mut time = Time::new(kind);
    match kind {
        TimeClass::Instant => {
            time.seconds = wire::read_u64(input)? as i64;
            time.nanos = wire::read_u32(input)?;
        }
        TimeClass::Duration => {
            time.seconds = i64::from_le_bytes(input.array()?);
            time.nanos = wire::read_u32(input)?;
        }
        _ => time.read_local(input, |input| wire::read_u32(input).map(|n| n as i32))?,
    }
    if kind.has_offset() {
        time.offset = Some(Time::read_offset(input, i32::from_le_bytes)?);
    }
    if kind.has_zone() {
        wire::read_string(input, &mut time.zone)?;
    }
    time.checked()
}

pub fn write(out: &mut Vec<u8>, time: &Time) {
    let int = |out: &mut Vec<u8>, value: i32| wire::write_u64(out, (value as u32).into());
    let kind = time.kind;
    match kind {
        TimeClass::Instant => wire::write_u64(out, time.seconds as u64),
        TimeClass::Duration => out.extend(time.seconds.to_le_bytes()),
        TimeClass::Period => {
            for part in [time.year, time.month, time.day] {
                int(out, part);
            }
        }
        _ if kind.has_year() => int(out, time.year),
        _ => {}
    }
    if kind.has_month() {
        out.push(time.month as u8);
    }
    if kind.has_day() {
        out.push(time.day as u8);
    }
    if kind.has_clock() && time.nanos == 0 {
        let last = time.clock.iter().rposition(|part| *part != 0).unwrap_or(0);
        out.extend(&time.clock[..last]);
        out.push(!time.clock[last]);
    } else if kind.has_clock() {
        out.extend(time.clock);
    }
    if time.nanos != 0 || matches!(kind, TimeClass::Instant | TimeClass::Duration) {
        wire::write_u64(out, time.nanos.into());
    }
    match time.offset.filter(|_| kind.has_offset()) {
        Some(seconds) if seconds % 900 == 0 => out.push((seconds / 900) as u8),
        Some(seconds) => out.extend([0x7f].into_iter().chain(seconds.to_le_bytes())),
        None => {}
    }
    if kind.has_zone() {
        wire::write_string(out, &time.zone);
    }
}
