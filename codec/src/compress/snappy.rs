//! One raw Snappy block, or several that each follow their compressed size.

use super::Compression;
use super::size::{DEFAULT_MAX_SIZE, check_ratio, check_size, split_size, with_size};
use crate::error::{bail, error};
use crate::{AnyCodec, BytesCodec, Codec, CodecError, Comparable};

/// Redisson's `SnappyCodecV2` around another codec. Needs the feature `snappy`.
///
/// Compressors differ in their output, so Java's `remove` and `contains` may miss a value that Rust
/// offered.
///
/// ```
/// use redisson_queue_codec::{Codec, Kryo5, Snappy};
///
/// let codec = Snappy::new(Kryo5::default());
/// let text: String = codec.decode(&codec.encode(&"hello".to_owned())?)?;
/// assert_eq!(text, "hello");
/// # Ok::<(), redisson_queue_codec::CodecError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Snappy<C> {
    inner: C,
    max_size: usize,
    chunked: bool,
}

impl<C> Snappy<C> {
    /// Compresses what `inner` writes. If the Java codec is given no inner codec, it uses the default
    /// codec of its Redisson version.
    pub fn new(inner: C) -> Self {
        Self { inner, max_size: DEFAULT_MAX_SIZE, chunked: false }
    }

    /// Sets the most bytes that a value may have uncompressed. Encoding or decoding a larger one
    /// fails. The default is 64 MiB.
    #[must_use]
    pub fn max_size(self, max_size: usize) -> Self {
        Self { max_size, ..self }
    }

    /// If true, writes the format of Redisson's older `SnappyCodec`, which splits a value into chunks.
    /// Both formats are read, whatever this setting.
    #[must_use]
    pub fn chunked(self, chunked: bool) -> Self {
        Self { chunked, ..self }
    }
}

impl<T, C: Codec<T>> Codec<T> for Snappy<C> {
    fn encode(&self, value: &T) -> Result<Vec<u8>, CodecError> {
        let plain = self.inner.encode(value)?;
        check_size(plain.len(), self.max_size)?;
        let mut encoder = snap::raw::Encoder::new();
        if !self.chunked {
            return encoder.compress_vec(&plain).map_err(CodecError::new);
        }
        let mut out = Vec::new();
        for chunk in plain.chunks(i16::MAX as usize) {
            let block = encoder.compress_vec(chunk).map_err(CodecError::new)?;
            out.extend(with_size(block.len(), &block));
        }
        Ok(out)
    }

    fn decode(&self, bytes: &[u8]) -> Result<T, CodecError> {
        let mut plain = Vec::new();
        if Compression::Snappy.is_chunked(bytes) {
            let mut rest = bytes;
            while !rest.is_empty() {
                let (length, chunks) = split_size(rest)?;
                let Some((block, later)) = chunks.split_at_checked(length) else {
                    bail!("not Snappy: a chunk is cut short")
                };
                append(&mut plain, block, self.max_size)?;
                rest = later;
            }
        } else if !(self.chunked && bytes.is_empty()) {
            append(&mut plain, bytes, self.max_size)?;
        }
        self.inner.decode(&plain)
    }

    fn comparable(&self, payload: &[u8]) -> Option<Comparable> {
        let plain = Snappy::new(BytesCodec).max_size(self.max_size).decode(payload).ok()?;
        Some(Comparable::compressed(self.inner.comparable(&plain), plain))
    }

    fn comparable_value(&self, value: &T) -> Option<Comparable> {
        self.inner.comparable_value(value)
    }

    fn to_any_codec(&self) -> Option<AnyCodec> {
        self.inner.to_any_codec()?.compressed(Compression::Snappy)
    }
}

fn append(plain: &mut Vec<u8>, block: &[u8], max_size: usize) -> Result<(), CodecError> {
    let malformed = |cause| error!("not Snappy: {cause}");
    let start = plain.len();
    let size = snap::raw::decompress_len(block).map_err(malformed)?;
    check_ratio(size, block, 32)?;
    plain.resize(check_size(start.saturating_add(size), max_size)?, 0);
    snap::raw::Decoder::new().decompress(block, &mut plain[start..]).map_err(malformed)?;
    Ok(())
}
