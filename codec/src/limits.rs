//! How much a payload may ask of us. `docs/codecs.md` states the same figures.

use super::error::{CodecError, Result, bail, error};

/// Levels of nesting. Small enough for a debug build on a 2 MB stack.
pub const DEPTH: usize = 200;
/// Bytes of one payload.
pub const PAYLOAD: usize = 256 << 20;
/// Bytes of memory for one value, whatever the size of its payload.
pub const MEMORY: usize = 1 << 30;
/// Digits of one number. Converting between binary and decimal is quadratic.
pub const DIGITS: usize = 10_000;
/// Superclasses of one class.
pub const ANCESTORS: usize = 64;

#[inline]
pub fn check_length(length: usize) -> Result<()> {
    if length > PAYLOAD {
        bail!("a value of {length} bytes is over the limit of {} MiB", PAYLOAD >> 20);
    }
    Ok(())
}

/// The memory that a payload may decode to, with every back-reference copied out.
#[inline]
pub fn allowance(payload: &[u8]) -> Result<usize> {
    check_length(payload.len())?;
    // A few compressed bytes can stand for megabytes, so the factor falls as a payload grows.
    let within = |factor, base| payload.len().saturating_mul(factor).saturating_add(base);
    Ok(within(256, 8 << 20).min(within(3, 128 << 20)))
}

#[cold]
pub fn too_deep() -> CodecError {
    error!("the value is nested deeper than the limit of {DEPTH} levels").certain()
}

#[cold]
pub fn too_large(allowance: usize) -> CodecError {
    error!("the value expands past its limit of {} MiB in memory", allowance >> 20).certain()
}
