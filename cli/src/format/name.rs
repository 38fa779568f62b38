//! The names that `--codec` takes.

use std::borrow::Cow;
use std::str::FromStr;
use std::sync::Arc;

use redisson_queue::codec::{BytesCodec, Codec, CodecError, Lz4, Snappy, Zstd};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Base {
    Auto,
    String,
    Long,
    Bytes,
    Json,
    Jackson,
    Jackson3,
    Kryo5,
    Marshalling,
    Java,
}

const BASES: [(&str, Base); 10] = [
    ("auto", Base::Auto),
    ("string", Base::String),
    ("long", Base::Long),
    ("bytes", Base::Bytes),
    ("json", Base::Json),
    ("jackson", Base::Jackson),
    ("jackson3", Base::Jackson3),
    ("kryo5", Base::Kryo5),
    ("marshalling", Base::Marshalling),
    ("java", Base::Java),
];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Wrapper {
    Lz4,
    Zstd,
    Snappy,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CodecName {
    wrapper: Option<Wrapper>,
    pub base: Base,
}

impl CodecName {
    pub const fn bare(base: Base) -> Self {
        Self { wrapper: None, base }
    }

    pub fn decompress(self, payload: &[u8]) -> Result<Cow<'_, [u8]>, CodecError> {
        Ok(match self.wrapper {
            None => payload.into(),
            Some(_) => self.wrapper().decode(payload)?.into(),
        })
    }

    /// Converts between the payload and the bytes of the codec inside.
    pub fn wrapper(self) -> Arc<dyn Codec<Vec<u8>>> {
        match self.wrapper {
            None => Arc::new(BytesCodec),
            Some(Wrapper::Lz4) => Arc::new(Lz4::new(BytesCodec)),
            Some(Wrapper::Zstd) => Arc::new(Zstd::new(BytesCodec)),
            Some(Wrapper::Snappy) => Arc::new(Snappy::new(BytesCodec)),
        }
    }
}

impl FromStr for CodecName {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let (wrapper, base) = match name.split_once('+') {
            Some(("lz4", base)) => (Some(Wrapper::Lz4), base),
            Some(("zstd", base)) => (Some(Wrapper::Zstd), base),
            Some(("snappy", base)) => (Some(Wrapper::Snappy), base),
            _ => (None, name),
        };
        match BASES.iter().find(|(known, _)| *known == base) {
            Some((_, Base::Auto)) if wrapper.is_some() => {
                Err("`auto` finds the compression by itself".to_owned())
            }
            Some((_, base)) => Ok(Self { wrapper, base: *base }),
            None => Err(format!(
                "the codecs are {}; put lz4+, zstd+ or snappy+ before one if it is compressed",
                BASES.map(|(name, _)| name).join(", ")
            )),
        }
    }
}
