//! The names of codecs, as a command line or a config file gives them.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use crate::compress::Compression;
use crate::error::{CodecError, bail};

/// How a value is written as bytes, before any compression.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum WireFormat {
    /// `string`: see [`StringCodec`](crate::StringCodec).
    String,
    /// `long`: see [`LongCodec`](crate::LongCodec).
    Long,
    /// `bytes`: see [`BytesCodec`](crate::BytesCodec).
    Bytes,
    /// `json`: JSON without class names.
    Json,
    /// `jackson`: see [`Jackson`](crate::Jackson).
    Jackson,
    /// `jackson3`: see [`Jackson::v3`](crate::Jackson::v3).
    Jackson3,
    /// `kryo5`: see [`Kryo5`](crate::Kryo5).
    Kryo5,
    /// `marshalling`: see [`Marshalling`](crate::Marshalling).
    Marshalling,
    /// `java`: see [`JavaSerialization`](crate::JavaSerialization).
    JavaSerialization,
    /// `jackson-array`: see [`Jackson::array`](crate::Jackson::array).
    JacksonArray,
}

impl WireFormat {
    /// Whether payloads in this format are UTF-8 text.
    #[doc(hidden)]
    pub fn is_text(self) -> bool {
        use WireFormat::*;
        matches!(self, String | Long | Json | Jackson | Jackson3 | JacksonArray)
    }
}

const FORMATS: [(&str, Option<WireFormat>); 11] = [
    ("auto", None),
    ("string", Some(WireFormat::String)),
    ("long", Some(WireFormat::Long)),
    ("bytes", Some(WireFormat::Bytes)),
    ("json", Some(WireFormat::Json)),
    ("jackson", Some(WireFormat::Jackson)),
    ("jackson3", Some(WireFormat::Jackson3)),
    ("jackson-array", Some(WireFormat::JacksonArray)),
    ("kryo5", Some(WireFormat::Kryo5)),
    ("marshalling", Some(WireFormat::Marshalling)),
    ("java", Some(WireFormat::JavaSerialization)),
];

/// The name of a codec, such as `kryo5`, `lz4+jackson` or `auto`.
///
/// A name is that of a [`WireFormat`], with `lz4+`, `zstd+` or `snappy+` in front if payloads are
/// compressed. Each prefix needs the feature of the same name. `lz4-frame+` is for the `LZ4CodecV2` of
/// Redisson 3.24, and needs `lz4`. [`AnyCodec`](crate::AnyCodec) turns a name into a codec.
///
/// ```
/// use redisson_queue_codec::{CodecName, WireFormat};
///
/// let name: CodecName = "kryo5".parse()?;
/// assert_eq!(name.format(), Some(WireFormat::Kryo5));
/// assert_eq!(CodecName::AUTO.to_string(), "auto");
/// # Ok::<(), redisson_queue_codec::CodecError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CodecName {
    pub(crate) compression: Option<Compression>,
    format: Option<WireFormat>,
}

impl CodecName {
    /// `auto`: detects the format and the compression of each payload. It cannot write.
    pub const AUTO: Self = Self { compression: None, format: None };

    /// The format inside any compression, or `None` for [`AUTO`](Self::AUTO).
    pub fn format(self) -> Option<WireFormat> {
        self.format
    }
}

// For the library and the command.
#[doc(hidden)]
impl CodecName {
    /// The name of `format` in the same compression.
    #[must_use]
    pub fn with_format(self, format: WireFormat) -> Self {
        Self { format: Some(format), ..self }
    }

    /// Makes a payload of bytes that are already in this name's format, by compressing them if the
    /// name has a prefix.
    ///
    /// # Errors
    ///
    /// If the bytes are to be compressed, and are over 64 MiB.
    pub fn compress(self, plain: Vec<u8>) -> Result<Vec<u8>, CodecError> {
        self.compress_like(&[], plain)
    }

    /// Like [`compress`](Self::compress), in the framing that the payload `model` has.
    pub(crate) fn compress_like(self, model: &[u8], plain: Vec<u8>) -> Result<Vec<u8>, CodecError> {
        match self.compression {
            Some(compression) => compression.codec_like(model)?.encode(&plain),
            None => Ok(plain),
        }
    }

    pub(crate) fn with_compression(self, compression: Compression) -> Self {
        Self { compression: Some(compression), ..self }
    }

    pub(crate) fn decompress(self, payload: &[u8]) -> Result<Cow<'_, [u8]>, CodecError> {
        match self.compression {
            Some(compression) => compression.codec()?.decode(payload).map(Cow::Owned),
            None => Ok(Cow::Borrowed(payload)),
        }
    }
}

/// The format without compression.
impl From<WireFormat> for CodecName {
    fn from(format: WireFormat) -> Self {
        Self { compression: None, format: Some(format) }
    }
}

impl FromStr for CodecName {
    type Err = CodecError;

    /// Parses a name.
    ///
    /// # Errors
    ///
    /// If the name is unknown, has a prefix whose feature is off, or has a prefix before `auto`.
    fn from_str(name: &str) -> Result<Self, CodecError> {
        let compression = Compression::ALL.into_iter().find(|compression| {
            name.split_once('+').is_some_and(|(prefix, _)| prefix == compression.name())
        });
        let inner = compression.and(name.split_once('+')).map_or(name, |(_, inner)| inner);
        let Some(&(_, format)) = FORMATS.iter().find(|(known, _)| *known == inner) else {
            bail!(
                "the codecs are {}; put lz4+, lz4-frame+, zstd+ or snappy+ before one if it is compressed",
                FORMATS.map(|(name, _)| name).join(", ")
            );
        };
        if let Some(compression) = compression {
            if format.is_none() {
                bail!("`auto` finds the compression by itself");
            }
            compression.codec()?;
        }
        Ok(Self { compression, format })
    }
}

impl fmt::Display for CodecName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(compression) = self.compression {
            write!(f, "{}+", compression.name())?;
        }
        let entry = FORMATS.iter().find(|(_, format)| *format == self.format);
        f.write_str(entry.map_or("", |(name, _)| name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_prints_as_it_was_given() {
        for (name, _) in FORMATS {
            assert_eq!(name.parse::<CodecName>().unwrap().to_string(), name);
        }
    }

    #[test]
    fn a_prefix_needs_its_feature() {
        let printed = "lz4+kryo5".parse::<CodecName>().ok().map(|name| name.to_string());
        assert_eq!(printed.as_deref(), cfg!(feature = "lz4").then_some("lz4+kryo5"));
    }

    #[test]
    fn malformed_names_are_refused() {
        for name in ["", "kryo", "lz4+", "lz4+auto", "gzip+kryo5", "lz4+zstd+kryo5"] {
            assert!(name.parse::<CodecName>().is_err(), "{name}");
        }
    }
}
