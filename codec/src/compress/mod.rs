//! Compression around another codec, in Redisson's framing. Each compressing codec has a feature of its
//! own. [`Compression`] names one of them, whether or not its feature is on.

#[cfg(feature = "lz4")]
pub mod lz4;
#[cfg(feature = "lz4")]
mod lz4_frame;
#[cfg(any(feature = "lz4", feature = "snappy", feature = "zstd"))]
mod size;
#[cfg(feature = "snappy")]
pub mod snappy;
#[cfg(feature = "zstd")]
pub mod zstd;

use crate::Codec;
use crate::error::{Result, bail};

/// How an LZ4 frame starts. A block starts with its size, and these bytes would be a size over the default limit.
const LZ4_FRAME_MAGIC: [u8; 4] = [0x04, 0x22, 0x4d, 0x18];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Compression {
    Zstd,
    Lz4,
    Lz4Frame,
    Snappy,
}

impl Compression {
    /// In the order in which detection tries them: the least likely to match by chance first.
    pub const ALL: [Self; 4] = [Self::Lz4Frame, Self::Zstd, Self::Lz4, Self::Snappy];

    /// The prefix in a codec's name.
    pub fn name(self) -> &'static str {
        match self {
            Self::Zstd => "zstd",
            Self::Lz4 => "lz4",
            Self::Lz4Frame => "lz4-frame",
            Self::Snappy => "snappy",
        }
    }

    /// Of the two forms of LZ4, the one that `payload` has, since either codec reads both. Any other
    /// compression is returned as it is.
    pub fn as_in(self, payload: &[u8]) -> Self {
        match self {
            Self::Lz4 | Self::Lz4Frame if payload.starts_with(&LZ4_FRAME_MAGIC) => Self::Lz4Frame,
            Self::Lz4Frame => Self::Lz4,
            other => other,
        }
    }

    /// Whether `payload` has the framing of Redisson's older `SnappyCodec`. A bare block cannot start with
    /// two zeros, and the size of a chunk always does.
    pub fn is_chunked(self, payload: &[u8]) -> bool {
        self == Self::Snappy && payload.starts_with(&[0, 0])
    }

    /// A codec between compressed and plain bytes. Fails if the feature is off.
    pub fn codec(self) -> Result<Box<dyn Codec<Vec<u8>>>> {
        match self {
            #[cfg(feature = "zstd")]
            Self::Zstd => Ok(Box::new(zstd::Zstd::new(crate::BytesCodec))),
            #[cfg(feature = "lz4")]
            Self::Lz4 | Self::Lz4Frame => {
                Ok(Box::new(lz4::Lz4::new(crate::BytesCodec).framed(self == Self::Lz4Frame)))
            }
            #[cfg(feature = "snappy")]
            Self::Snappy => Ok(Box::new(snappy::Snappy::new(crate::BytesCodec))),
            #[allow(unreachable_patterns, reason = "it is reached only if a feature is off")]
            _ => {
                let feature = self.name().trim_end_matches("-frame");
                bail!("this program was built without the feature `{feature}`")
            }
        }
    }

    /// Like [`codec`](Self::codec), and writes Snappy in chunks if the payload `model` has chunks.
    pub fn codec_like(self, model: &[u8]) -> Result<Box<dyn Codec<Vec<u8>>>> {
        match self.is_chunked(model) {
            #[cfg(feature = "snappy")]
            true => Ok(Box::new(snappy::Snappy::new(crate::BytesCodec).chunked(true))),
            _ => self.codec(),
        }
    }
}
