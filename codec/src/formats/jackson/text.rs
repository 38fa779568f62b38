//! Strings and numbers, spelled as Jackson spells them.

use std::fmt::LowerExp;
use std::io::Write;

use serde::Serialize;

use crate::error::{CodecError, Result};
use crate::scalar::decimal::not_finite;

/// How a character beyond U+FFFF, which is a surrogate pair in Java, is written.
#[derive(Clone, Copy, PartialEq)]
pub enum Pairs {
    /// As two `\u` escapes, as Jackson 2 does.
    Escaped,
    /// As UTF-8, as Jackson 3 does.
    Literal,
}

#[inline]
pub fn string(out: &mut Vec<u8>, text: &str, pairs: Pairs) {
    out.push(b'"');
    if text.bytes().fold(false, |any, byte| any | matches!(byte, 0..0x20 | b'"' | b'\\' | 0xf0..)) {
        escaped(out, text, pairs);
    } else {
        out.extend_from_slice(text.as_bytes());
    }
    out.push(b'"');
}

fn escaped(out: &mut Vec<u8>, text: &str, pairs: Pairs) {
    for character in text.chars() {
        match character {
            '"' | '\\' => out.extend([b'\\', character as u8]),
            '\u{8}' => out.extend(b"\\b"),
            '\t' => out.extend(b"\\t"),
            '\n' => out.extend(b"\\n"),
            '\u{c}' => out.extend(b"\\f"),
            '\r' => out.extend(b"\\r"),
            _ if character < ' ' || (pairs == Pairs::Escaped && character.len_utf16() == 2) => {
                for unit in character.encode_utf16(&mut [0; 2]) {
                    // Writing to a `Vec` cannot fail.
                    let _ = write!(out, "\\u{unit:04X}");
                }
            }
            _ => out.extend(character.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
}

/// Java's `toString`: the fewest digits, with an exponent outside 0.001 to ten million.
pub fn float<F: Into<f64> + Serialize + LowerExp + Copy>(
    out: &mut Vec<u8>,
    value: F,
) -> Result<()> {
    let wide: f64 = value.into();
    if !wide.is_finite() {
        string(out, not_finite(wide), Pairs::Literal);
    } else if wide == 0.0 || (1e-3..1e7).contains(&wide.abs()) {
        serde_json::to_writer(out, &value).map_err(CodecError::new)?;
    } else {
        let text = format!("{value:e}");
        out.extend(text.replace('e', if text.contains('.') { "E" } else { ".0E" }).as_bytes());
    }
    Ok(())
}
