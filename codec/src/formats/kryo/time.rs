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
    let kind = time.kind;
    match kind {
        TimeClass::Instant => wire::write_u64(out, time.seconds as u64),
        TimeClass::Duration => out.extend(time.seconds.to_le_bytes()),
        _ => time.write_local(out, |out, int| wire::write_u64(out, (int as u32).into())),
    }
    if matches!(kind, TimeClass::Instant | TimeClass::Duration) {
        wire::write_u64(out, time.nanos.into());
    }
    if let Some(offset) = time.offset.filter(|_| kind.has_offset()) {
        Time::write_offset(out, offset, i32::to_le_bytes);
    }
    if kind.has_zone() {
        wire::write_string(out, &time.zone);
    }
}
