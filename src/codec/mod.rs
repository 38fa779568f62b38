//! Turns values into the bytes on a queue, and back.

#[cfg(feature = "bincode")]
mod bincode;
mod cursor;
mod detect;
mod error;
mod json;
mod kryo;
mod plain;
mod utf16;

use std::sync::Arc;

#[cfg(feature = "bincode")]
pub use self::bincode::Bincode;
pub use self::detect::{Detected, detect};
pub use self::error::CodecError;
pub use self::json::Json;
pub use self::kryo::Kryo5;
pub use self::plain::{BytesCodec, LongCodec, StringCodec};

/// Converts between values of `T` and payloads.
///
/// Equal values should give equal bytes, because `remove` and `contains` compare payloads.
///
/// ```
/// use redisson_queue::codec::{Codec, CodecError};
///
/// struct BigEndian;
///
/// impl Codec<u32> for BigEndian {
///     fn encode(&self, value: &u32) -> Result<Vec<u8>, CodecError> {
///         Ok(value.to_be_bytes().to_vec())
///     }
///
///     fn decode(&self, bytes: &[u8]) -> Result<u32, CodecError> {
///         bytes.try_into().map(u32::from_be_bytes).map_err(CodecError::new)
///     }
/// }
///
/// assert_eq!(BigEndian.decode(&[0, 0, 1, 0])?, 256);
/// # Ok::<(), CodecError>(())
/// ```
pub trait Codec<T>: Send + Sync + 'static {
    /// Gives the payload of `value`, or fails if the format cannot hold it.
    fn encode(&self, value: &T) -> Result<Vec<u8>, CodecError>;

    /// Gives the value in `bytes`, or fails if they are not exactly one `T`.
    fn decode(&self, bytes: &[u8]) -> Result<T, CodecError>;
}

impl<T: 'static> Codec<T> for Arc<dyn Codec<T>> {
    fn encode(&self, value: &T) -> Result<Vec<u8>, CodecError> {
        (**self).encode(value)
    }

    fn decode(&self, bytes: &[u8]) -> Result<T, CodecError> {
        (**self).decode(bytes)
    }
}

impl<T: 'static> Codec<T> for Box<dyn Codec<T>> {
    fn encode(&self, value: &T) -> Result<Vec<u8>, CodecError> {
        (**self).encode(value)
    }

    fn decode(&self, bytes: &[u8]) -> Result<T, CodecError> {
        (**self).decode(bytes)
    }
}
