//! Redisson's codecs that add nothing to the value.

use crate::error::{Result, error};
use crate::{AnyCodec, Codec, CodecError, WireFormat};

/// Redisson's `StringCodec`: UTF-8, with no quotes and no length.
///
/// ```
/// use redisson_queue_codec::{Codec, StringCodec};
///
/// assert_eq!(StringCodec.decode(b"order-1")?, "order-1");
/// # Ok::<(), redisson_queue_codec::CodecError>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct StringCodec;

impl Codec<String> for StringCodec {
    fn encode(&self, value: &String) -> Result<Vec<u8>, CodecError> {
        Ok(value.as_bytes().to_vec())
    }

    fn decode(&self, bytes: &[u8]) -> Result<String, CodecError> {
        text(bytes).map(str::to_owned)
    }

    fn to_any_codec(&self) -> Option<AnyCodec> {
        Some(AnyCodec::new(WireFormat::String.into()))
    }
}

/// Redisson's `LongCodec` and `IntegerCodec`: the number in decimal digits.
///
/// ```
/// use redisson_queue_codec::{Codec, LongCodec};
///
/// assert_eq!(LongCodec.encode(&-42)?, b"-42");
/// # Ok::<(), redisson_queue_codec::CodecError>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct LongCodec;

impl Codec<i64> for LongCodec {
    fn encode(&self, value: &i64) -> Result<Vec<u8>, CodecError> {
        Ok(value.to_string().into_bytes())
    }

    fn decode(&self, bytes: &[u8]) -> Result<i64, CodecError> {
        text(bytes)?.parse().map_err(|cause| error!("not a 64-bit integer in digits: {cause}"))
    }

    fn to_any_codec(&self) -> Option<AnyCodec> {
        Some(AnyCodec::new(WireFormat::Long.into()))
    }
}

/// Redisson's `ByteArrayCodec`: the payload as it is. It reads what any codec wrote.
///
/// ```
/// use redisson_queue_codec::{BytesCodec, Codec};
///
/// assert_eq!(BytesCodec.decode(&[0, 255])?, [0, 255]);
/// # Ok::<(), redisson_queue_codec::CodecError>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct BytesCodec;

impl Codec<Vec<u8>> for BytesCodec {
    fn encode(&self, value: &Vec<u8>) -> Result<Vec<u8>, CodecError> {
        Ok(value.clone())
    }

    fn decode(&self, bytes: &[u8]) -> Result<Vec<u8>, CodecError> {
        Ok(bytes.to_vec())
    }

    fn to_any_codec(&self) -> Option<AnyCodec> {
        Some(AnyCodec::new(WireFormat::Bytes.into()))
    }
}

#[inline]
pub(crate) fn text(bytes: &[u8]) -> Result<&str> {
    std::str::from_utf8(bytes).map_err(|cause| error!("not UTF-8 text: {cause}"))
}
