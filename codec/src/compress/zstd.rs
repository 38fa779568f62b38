//! The size, and then one zstd frame.

use std::io::{self, Read};

use super::Compression;
use super::size::{DEFAULT_MAX_SIZE, check_size, split_size, with_size};
use crate::error::{bail, error};
use crate::{AnyCodec, BytesCodec, Codec, CodecError, Comparable};

/// Redisson's `ZStdCodec` around another codec. Needs the feature `zstd`.
///
/// Compressors differ in their output, so Java's `remove` and `contains` may miss a value that Rust
/// offered.
///
/// ```
/// use redisson_queue_codec::{Codec, Kryo5, Zstd};
///
/// let codec = Zstd::new(Kryo5::default());
/// let text: String = codec.decode(&codec.encode(&"hello".to_owned())?)?;
/// assert_eq!(text, "hello");
/// # Ok::<(), redisson_queue_codec::CodecError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Zstd<C> {
    inner: C,
    max_size: usize,
}

impl<C> Zstd<C> {
    /// Compresses what `inner` writes. If the Java codec is given no inner codec, it uses the default
    /// codec of its Redisson version.
    pub fn new(inner: C) -> Self {
        Self { inner, max_size: DEFAULT_MAX_SIZE }
    }

    /// Sets the most bytes that a value may have uncompressed. Encoding or decoding a larger one
    /// fails. The default is 64 MiB.
    #[must_use]
    pub fn max_size(self, max_size: usize) -> Self {
        Self { max_size, ..self }
    }
}

impl<T, C: Codec<T>> Codec<T> for Zstd<C> {
    fn encode(&self, value: &T) -> Result<Vec<u8>, CodecError> {
        let plain = self.inner.encode(value)?;
        check_size(plain.len(), self.max_size)?;
        let frame = zstd::bulk::compress(&plain, zstd::DEFAULT_COMPRESSION_LEVEL)
            .map_err(CodecError::new)?;
        Ok(with_size(plain.len(), &frame))
    }

    fn decode(&self, bytes: &[u8]) -> Result<T, CodecError> {
        let (size, frame) = split_size(bytes)?;
        let plain = decompress(frame, check_size(size, self.max_size)?)
            .map_err(|cause| error!("not zstd: {cause}"))?;
        if plain.len() != size {
            bail!("not zstd: it does not hold the {size} bytes that it declares");
        }
        self.inner.decode(&plain)
    }

    fn comparable(&self, payload: &[u8]) -> Option<Comparable> {
        let plain = Zstd::new(BytesCodec).max_size(self.max_size).decode(payload).ok()?;
        Some(Comparable::compressed(self.inner.comparable(&plain), plain))
    }

    fn comparable_value(&self, value: &T) -> Option<Comparable> {
        self.inner.comparable_value(value)
    }

    fn to_any_codec(&self) -> Option<AnyCodec> {
        self.inner.to_any_codec()?.compressed(Compression::Zstd)
    }
}

/// Grows with what the frame really holds, and stops just past `size`.
fn decompress(frame: &[u8], size: usize) -> io::Result<Vec<u8>> {
    let mut decoder = zstd::Decoder::with_buffer(frame)?;
    // Redisson's frames need 2 MiB.
    decoder.window_log_max(23)?;
    let mut plain = Vec::new();
    decoder.take(size as u64 + 1).read_to_end(&mut plain)?;
    Ok(plain)
}
