//! The standard LZ4 frame, as `LZ4CodecV2` of Redisson 3.24 has it.

use std::io::Read;

use lz4_flex::frame::FrameDecoder;
use twox_hash::XxHash32;

use super::LZ4_FRAME_MAGIC;
use crate::error::{Result, bail, error};

/// Independent blocks of up to 4 MiB, a checksum of the content, and the checksum of those two bytes.
const DESCRIPTOR: [u8; 3] = [0x64, 0x70, 0xb9];
const BLOCK_SIZE: usize = 4 << 20;
const NOT_COMPRESSED: u32 = 1 << 31;
const END_MARK: [u8; 4] = [0; 4];

/// Stores the bytes in one block, and does not compress them. That Redisson reads only the first block,
/// and no more bytes of it than the frame has.
pub fn write(plain: &[u8]) -> Result<Vec<u8>> {
    if plain.len() > BLOCK_SIZE {
        bail!("Redisson 3.24 reads no more than 4 MiB of an LZ4 frame, and the value has more");
    }
    let size = (plain.len() as u32 | NOT_COMPRESSED).to_le_bytes();
    let size = if plain.is_empty() { &[][..] } else { &size };
    let checksum = XxHash32::oneshot(0, plain).to_le_bytes();
    Ok([&LZ4_FRAME_MAGIC[..], &DESCRIPTOR, size, plain, &END_MARK, &checksum].concat())
}

pub fn read(frame: &[u8], max_size: usize) -> Result<Vec<u8>> {
    // The decoder takes a frame without its end for a whole one. It would then have read this byte.
    let mut decoder = FrameDecoder::new(frame.chain(&[0xff][..]));
    let mut plain = Vec::new();
    let mut limited = (&mut decoder).take((max_size as u64).saturating_add(1));
    limited.read_to_end(&mut plain).map_err(|cause| error!("not an LZ4 frame: {cause}"))?;
    if plain.len() > max_size {
        bail!("the size before compression is over the limit of {max_size}");
    }
    match decoder.into_inner().into_inner() {
        ([], [_]) => Ok(plain),
        _ => bail!("not an LZ4 frame: it is cut short, or has bytes after its end"),
    }
}
