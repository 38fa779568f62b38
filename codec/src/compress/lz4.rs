//! The size and then one raw LZ4 block, or else an LZ4 frame.

use super::size::{DEFAULT_MAX_SIZE, check_ratio, check_size, split_size, with_size};
use super::{Compression, LZ4_FRAME_MAGIC, lz4_frame};
use crate::error::{bail, error};
use crate::{AnyCodec, BytesCodec, Codec, CodecError, Comparable};

/// Redisson's `LZ4Codec` or `LZ4CodecV2` around another codec. Needs the feature `lz4`.
///
/// Compressors differ in their output, so Java's `remove` and `contains` may miss a value that Rust
/// offered.
///
/// ```
/// use redisson_queue_codec::{Codec, Kryo5, Lz4};
///
/// let codec = Lz4::new(Kryo5::default());
/// let text: String = codec.decode(&codec.encode(&"hello".to_owned())?)?;
/// assert_eq!(text, "hello");
/// # Ok::<(), redisson_queue_codec::CodecError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Lz4<C> {
    inner: C,
    max_size: usize,
    framed: bool,
}

impl<C> Lz4<C> {
    /// Compresses what `inner` writes. If the Java codec is given no inner codec, it uses the default
    /// codec of its Redisson version.
    pub fn new(inner: C) -> Self {
        Self { inner, max_size: DEFAULT_MAX_SIZE, framed: false }
    }

    /// Sets the most bytes that a value may have uncompressed. Encoding or decoding a larger one
    /// fails. The default is 64 MiB.
    #[must_use]
    pub fn max_size(self, max_size: usize) -> Self {
        Self { max_size, ..self }
    }

    /// If true, writes the LZ4 frame that `LZ4CodecV2` has in Redisson 3.24, and in no later version.
    /// Both formats are read, whatever this setting.
    ///
    /// That Redisson cuts off a value that compression has made shorter, so the frame holds the value
    /// uncompressed. It also cuts one off at 4 MiB, so encoding a larger one fails.
    #[must_use]
    pub fn framed(self, framed: bool) -> Self {
        Self { framed, ..self }
    }
}

impl<T, C: Codec<T>> Codec<T> for Lz4<C> {
    fn encode(&self, value: &T) -> Result<Vec<u8>, CodecError> {
        let plain = self.inner.encode(value)?;
        check_size(plain.len(), self.max_size)?;
        if plain.len() == u32::from_be_bytes(LZ4_FRAME_MAGIC) as usize {
            bail!("a block of exactly {} bytes would be taken for an LZ4 frame", plain.len());
        }
        if self.framed {
            return lz4_frame::write(&plain);
        }
        Ok(with_size(plain.len(), &lz4_flex::block::compress(&plain)))
    }

    fn decode(&self, bytes: &[u8]) -> Result<T, CodecError> {
        if Compression::Lz4.as_in(bytes) == Compression::Lz4Frame {
            return self.inner.decode(&lz4_frame::read(bytes, self.max_size)?);
        }
        let (size, block) = split_size(bytes)?;
        check_ratio(check_size(size, self.max_size)?, block, 255)?;
        let plain =
            lz4_flex::block::decompress(block, size).map_err(|cause| error!("not LZ4: {cause}"))?;
        if plain.len() != size {
            bail!("not LZ4: it declares {size} bytes and holds {}", plain.len());
        }
        self.inner.decode(&plain)
    }

    fn comparable(&self, payload: &[u8]) -> Option<Comparable> {
        let plain = Lz4::new(BytesCodec).max_size(self.max_size).decode(payload).ok()?;
        Some(Comparable::compressed(self.inner.comparable(&plain), plain))
    }

    fn comparable_value(&self, value: &T) -> Option<Comparable> {
        self.inner.comparable_value(value)
    }

    fn to_any_codec(&self) -> Option<AnyCodec> {
        let compression = if self.framed { Compression::Lz4Frame } else { Compression::Lz4 };
        self.inner.to_any_codec()?.compressed(compression)
    }
}
