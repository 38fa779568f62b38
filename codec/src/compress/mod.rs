//! Compression around another codec, in Redisson's framing.

#[cfg(feature = "lz4")]
pub mod lz4;
#[cfg(feature = "lz4")]
mod lz4_frame;
#[cfg(feature = "snappy")]
pub mod snappy;
#[cfg(feature = "zstd")]
pub mod zstd;

use super::error::{Result, bail};

const DEFAULT_MAX_SIZE: usize = 64 << 20;

fn check_size(size: usize, max_size: usize) -> Result<usize> {
    if size > max_size.min(i32::MAX as usize) {
        bail!("{size} bytes before compression is over the limit of {max_size}");
    }
    Ok(size)
}

/// Refuses a size that so few bytes cannot hold, before any memory is set aside for it.
#[cfg(any(feature = "lz4", feature = "snappy"))]
fn check_ratio(size: usize, block: &[u8], best_ratio: usize) -> Result<()> {
    if size > block.len().saturating_mul(best_ratio) {
        bail!("{} compressed bytes cannot hold the {size} that they declare", block.len());
    }
    Ok(())
}

/// Splits off the four bytes of size that start a block.
fn split_size(bytes: &[u8]) -> Result<(usize, &[u8])> {
    let mut input = super::cursor::Cursor::new(bytes);
    Ok((u32::from_be_bytes(input.array()?) as usize, input.rest()))
}

fn with_size(size: usize, block: &[u8]) -> Vec<u8> {
    [&(size as u32).to_be_bytes(), block].concat()
}
