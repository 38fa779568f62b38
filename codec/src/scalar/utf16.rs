//! Java's text on the wire: each UTF-16 unit by itself, in one to three bytes.

use std::borrow::Cow;

use crate::cursor::{Cursor, truncated};
use crate::error::{Result, bail, error};

/// Reads a text whose length is given in UTF-16 units.
#[inline]
pub(crate) fn read_units<'a>(input: &mut Cursor<'a>, units: usize) -> Result<Cow<'a, str>> {
    let rest = input.rest();
    let mut length = units;
    if !rest.get(..units).ok_or_else(truncated)?.is_ascii() {
        length = 0;
        for _ in 0..units {
            length += match *rest.get(length).ok_or_else(truncated)? {
                0x00..=0x7f => 1,
                0xc0..=0xdf => 2,
                0xe0..=0xef => 3,
                _ => bail!("a byte cannot start a character of a Java string"),
            };
        }
    }
    decode(input.take(length)?)
}

/// Takes NUL as `00`, which Kryo writes, or as `c0 80`, which the others do.
#[inline]
pub(crate) fn decode(bytes: &[u8]) -> Result<Cow<'_, str>> {
    match std::str::from_utf8(bytes) {
        Ok(text) => Ok(Cow::Borrowed(text)),
        Err(_) => {
            cesu8::from_cesu8(bytes).or_else(|_| cesu8::from_java_cesu8(bytes)).map_err(|_| {
                error!("a string is malformed, or holds half of a surrogate pair").certain()
            })
        }
    }
}

#[inline]
pub(crate) fn count_units(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.chars().map(char::len_utf16).sum() }
}

/// Reads what `DataOutput.writeUTF` writes.
pub(crate) fn read_utf<'a>(input: &mut Cursor<'a>) -> Result<Cow<'a, str>> {
    let length = u16::from_be_bytes(input.array()?);
    decode(input.take(length.into())?)
}

/// The order of Java's `String.compareTo`.
pub(crate) fn compare(left: &str, right: &str) -> std::cmp::Ordering {
    left.encode_utf16().cmp(right.encode_utf16())
}
