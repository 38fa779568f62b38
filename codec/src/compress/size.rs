//! The size that Redisson stores before compressed bytes, and the limits on that size.

use crate::cursor::Cursor;
use crate::error::{Result, bail};

pub const DEFAULT_MAX_SIZE: usize = 64 << 20;

pub fn check_size(size: usize, max_size: usize) -> Result<usize> {
    if size > max_size.min(i32::MAX as usize) {
        bail!("{size} bytes before compression is over the limit of {max_size}");
    }
    Ok(size)
}

/// Refuses a size that so few bytes cannot hold, before any memory is set aside for it.
#[cfg(any(feature = "lz4", feature = "snappy"))]
pub fn check_ratio(size: usize, block: &[u8], best_ratio: usize) -> Result<()> {
    if size > block.len().saturating_mul(best_ratio) {
        bail!("{} compressed bytes cannot hold the {size} that they declare", block.len());
    }
    Ok(())
}

/// Splits off the four bytes of size that start a block.
pub fn split_size(bytes: &[u8]) -> Result<(usize, &[u8])> {
    let mut input = Cursor::new(bytes);
    Ok((u32::from_be_bytes(input.array()?) as usize, input.rest()))
}

pub fn with_size(size: usize, block: &[u8]) -> Vec<u8> {
    [&(size as u32).to_be_bytes(), block].concat()
}
