//! Strings and numbers, spelled as Jackson spells them.

use std::fmt::LowerExp;
use std::io::Write;

use serde::Serialize;

use crate::error::{CodecError, Result};
use crate::scalar::decimal::not_finite;

/// Jackson 2 escapes both halves of a character beyond U+FFFF; Jackson 3 writes it as it is.
#[inline]
pub fn string(out: &mut Vec<u8>, text: &str, escape_pairs: bool) {
    out.push(b'"');
    if text.bytes().fold(false, |any, byte| any | matches!(byte, 0..0x20 | b'"' | b'\\' | 0xf0..)) {
        escaped(out, text, escape_pairs);
    } else {
        out.extend_from_slice(text.as_bytes());
    }
    out.push(b'"');
}

fn escaped(out: &mut Vec<u8>, text: &str, escape_pairs: bool) {
    for character in text.chars() {
        match character {
            '"' | '\\' => out.extend([b'\\', character as u8]),
            '\u{8}' => out.extend(b"\\b"),
            '\t' => out.extend(b"\\t"),
            '\n' => out.extend(b"\\n"),
            '\u{c}' => out.extend(b"\\f"),
            '\r' => out.extend(b"\\r"),
            _ if character < ' ' || (escape_pairs && character.len_utf16() == 2) => {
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
        string(out, not_finite(wide), false);
    } else if wide == 0.0 || (1e-3..1e7).contains(&wide.abs()) {
        serde_json::to_writer(out, &value).map_err(CodecError::new)?;
    } else {
        let text = format!("{value:e}");
        out.extend(text.replace('e', if text.contains('.') { "E" } else { ".0E" }).as_bytes());
    }
    Ok(())
}
