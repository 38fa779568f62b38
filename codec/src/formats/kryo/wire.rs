//! Kryo's integers and strings.

use crate::cursor::{Cursor, truncated};
use crate::error::{Result, bail, error};
use crate::scalar::utf16;

const FLAG: u8 = 0x80;
const MORE_AFTER_FLAG: u8 = 0x40;
/// The longest ASCII string that Kryo writes without a length.
const SHORT_ASCII: usize = 32;

/// Unlike LEB128, the ninth byte holds eight bits.
#[inline]
pub fn read_u64(input: &mut Cursor) -> Result<u64> {
    let mut value = 0;
    for group in 0..8 {
        let byte = input.byte()?;
        value |= u64::from(byte & 0x7f) << (7 * group);
        if byte < 0x80 {
            return Ok(value);
        }
    }
    Ok(value | u64::from(input.byte()?) << 56)
}

#[inline]
pub fn read_u32(input: &mut Cursor) -> Result<u32> {
    u32::try_from(read_u64(input)?).map_err(|_| error!("a number is too large for an int"))
}

#[inline]
pub fn read_i64(input: &mut Cursor) -> Result<i64> {
    read_u64(input).map(|n| (n >> 1) as i64 ^ -((n & 1) as i64))
}

#[inline]
pub fn read_i32(input: &mut Cursor) -> Result<i32> {
    read_u32(input).map(|n| (n >> 1) as i32 ^ -((n & 1) as i32))
}

/// A number that shares its first byte with a flag.
#[inline]
pub fn read_flagged(input: &mut Cursor) -> Result<(bool, usize)> {
    let first = input.byte()?;
    let mut value = u64::from(first & 0x3f);
    if first & MORE_AFTER_FLAG != 0 {
        value |= u64::from(read_u32(input)?) << 6;
    }
    if value > i32::MAX as u64 {
        bail!("a length is too large for Java");
    }
    Ok((first & FLAG != 0, value as usize))
}

/// Appends a string to `text`. Returns false if it is null.
#[inline]
pub fn read_string(input: &mut Cursor, text: &mut String) -> Result<bool> {
    if input.peek()? & FLAG == 0 {
        if let Some((last, head)) = read_marked_ascii(input)?.split_last() {
            text.reserve(head.len() + 1);
            text.push_str(crate::formats::plain::text(head)?);
            text.push(char::from(last & !FLAG));
        }
        return Ok(true);
    }
    let Some(units) = read_flagged(input)?.1.checked_sub(1) else { return Ok(false) };
    text.push_str(&utf16::read_units(input, units)?);
    Ok(true)
}

/// ASCII up to and including the byte whose top bit marks the end.
#[inline]
pub fn read_marked_ascii<'a>(input: &mut Cursor<'a>) -> Result<&'a [u8]> {
    let (words, rest) = input.rest().as_chunks::<8>();
    for (position, word) in words.iter().enumerate() {
        let marks = u64::from_le_bytes(*word) & u64::from_le_bytes([FLAG; 8]);
        if marks != 0 {
            return input.take(position * 8 + marks.trailing_zeros() as usize / 8 + 1);
        }
    }
    let last = rest.iter().position(|byte| byte & FLAG != 0).ok_or_else(truncated)?;
    input.take(words.len() * 8 + last + 1)
}

#[inline]
pub fn write_u64(out: &mut Vec<u8>, mut value: u64) {
    for _ in 0..8 {
        if value < 0x80 {
            break;
        }
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

/// Serves `int` too: zigzag gives the same number at either width.
#[inline]
pub fn write_i64(out: &mut Vec<u8>, value: i64) {
    write_u64(out, ((value << 1) ^ (value >> 63)) as u64);
}

#[inline]
pub fn write_flagged(out: &mut Vec<u8>, flag: bool, value: usize) {
    let first = (value & 0x3f) as u8 | if flag { FLAG } else { 0 };
    if value < 0x40 {
        out.push(first);
    } else {
        out.push(first | MORE_AFTER_FLAG);
        write_u64(out, value as u64 >> 6);
    }
}

#[inline]
pub fn write_string(out: &mut Vec<u8>, text: &str) {
    if (2..=SHORT_ASCII).contains(&text.len()) && text.is_ascii() {
        return write_marked_ascii(out, text);
    }
    let units = utf16::count_units(text);
    write_flagged(out, true, units + 1);
    if units == text.len() {
        out.extend_from_slice(text.as_bytes());
    } else {
        out.extend_from_slice(&cesu8::to_cesu8(text));
    }
}

/// Class names take the form without a length however long they are.
#[inline]
pub fn write_name(out: &mut Vec<u8>, name: &str) {
    if name.len() > 1 && name.is_ascii() {
        write_marked_ascii(out, name);
    } else {
        write_string(out, name);
    }
}

#[inline]
fn write_marked_ascii(out: &mut Vec<u8>, text: &str) {
    if let Some((last, head)) = text.as_bytes().split_last() {
        out.extend_from_slice(head);
        out.push(last | FLAG);
    }
}
