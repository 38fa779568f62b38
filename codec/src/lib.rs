//! Reads and writes values as the codecs of Java's Redisson do. Nothing here talks to Redis.
//!
//! The crate `redisson-queue` re-exports this one as `redisson_queue::codec`, with the same
//! features. If you depend on that crate, write `redisson_queue::codec` where the examples have
//! `redisson_queue_codec`.
//!
//! | The Java service uses | Use |
//! |---|---|
//! | no setting (Redisson 3.19 and later), or `Kryo5Codec` | [`Kryo5`] |
//! | no setting (Redisson 3.13 to 3.18), or `MarshallingCodec` | [`Marshalling`] |
//! | `JsonJacksonCodec` and its relatives | [`Jackson`] |
//! | a mapper with default typing, as in RuoYi-Vue-Plus | [`Jackson::array`] |
//! | `SerializationCodec` | [`JavaSerialization`] |
//! | `StringCodec`, `LongCodec`, `ByteArrayCodec` | [`StringCodec`], [`LongCodec`], [`BytesCodec`] |
//! | JSON that it makes itself and offers as a string | [`Json::inside`] |
//! | `LZ4Codec`, `ZStdCodec`, `SnappyCodecV2` | `Lz4`, `Zstd`, `Snappy`, with the features `lz4`, `zstd`, `snappy` |
//! | nothing: only Rust uses the queue | `Bincode`, with the feature `bincode` |
//!
//! The Java formats convert to and from your own serde types, or [`JavaValue`] if the class is not
//! known. A [`Schema`] describes the service's own classes. [`AnyCodec`] chooses a codec by name
//! while the program runs, and [`detect`] guesses the codec of a payload. With the feature `jar`,
//! `ClassPath` makes a schema from the service's jar, or checks one against it.
//!
//! The manual's page `docs/codecs.md` maps Java's types to Rust's, and lists the limits.

#![cfg_attr(docsrs, feature(doc_cfg))]

// Where things are:
// - `formats` has the codecs, `compress` the compression around them, and `any` the choice of one by name.
// - Every Java format reads into a `tree` and writes from one, by way of `java_format`. So serde, the
//   `schema` and the `limits` are each dealt with once. `scalar` has the JDK's decimals, times and strings.
// - `compare` finds equal values for a removal, and `fit` checks a write against a queue's values.
// - `rust_types` generates Rust types from a schema, and `jar` a schema from Java's class files.

mod any;
mod compare;
mod compress;
mod cursor;
mod error;
#[doc(hidden)]
pub mod fit;
mod formats;
#[cfg(feature = "jar")]
mod jar;
mod java_format;
mod limits;
mod redact;
mod rust_types;
mod scalar;
mod schema;
mod tree;
mod value;

use std::sync::Arc;

pub use self::any::detect::{Detected, detect};
pub use self::any::name::{CodecName, WireFormat};
pub use self::any::{AnyCodec, Rewritten};
pub use self::compare::{Comparable, Difference, Search};
#[cfg(feature = "lz4")]
pub use self::compress::lz4::Lz4;
#[cfg(feature = "snappy")]
pub use self::compress::snappy::Snappy;
#[cfg(feature = "zstd")]
pub use self::compress::zstd::Zstd;
pub use self::error::CodecError;
#[cfg(feature = "bincode")]
pub use self::formats::bincode::Bincode;
pub use self::formats::jackson::{DateFormats, Jackson};
pub use self::formats::json::Json;
pub use self::formats::kryo::Kryo5;
pub use self::formats::marshalling::Marshalling;
pub use self::formats::plain::{BytesCodec, LongCodec, StringCodec};
pub use self::formats::serialization::JavaSerialization;
#[cfg(feature = "jar")]
pub use self::jar::{ClassPath, SchemaCheck, SchemaFile};
pub use self::schema::Schema;
pub use self::value::{JavaMap, JavaValue};

/// Converts between values of `T` and *payloads*, the bytes that are stored in Redis.
///
/// `remove` and `contains` compare payloads, so equal values should give equal bytes, unless the codec
/// implements [`comparable`](Self::comparable).
///
/// ```
/// use redisson_queue_codec::{Codec, CodecError};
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
    /// Returns the payload for `value`.
    ///
    /// # Errors
    ///
    /// If the format cannot hold the value: for example, its class is not in the schema, or a number
    /// does not fit its Java field.
    fn encode(&self, value: &T) -> Result<Vec<u8>, CodecError>;

    /// Returns the value in `bytes`.
    ///
    /// # Errors
    ///
    /// If the bytes are not exactly one `T` in this format, or exceed a limit on size or nesting.
    fn decode(&self, bytes: &[u8]) -> Result<T, CodecError>;

    /// Returns the value in `payload` in a form that compares by content, so that a queue can find
    /// an equal value that Java wrote in other bytes.
    ///
    /// The default is `None`, and so is the result for a payload that does not decode. Such payloads
    /// are compared byte by byte. A codec that wraps one of ours should pass this call on.
    fn comparable(&self, payload: &[u8]) -> Option<Comparable> {
        let _ = payload;
        None
    }

    /// Returns `value` in a form that compares by content, without encoding it. A queue uses this to
    /// find a value that the codec can read and cannot write, such as a struct that lacks a field.
    ///
    /// The default is `None`. A codec that wraps one of ours should pass this call on.
    fn comparable_value(&self, value: &T) -> Option<Comparable> {
        let _ = value;
        None
    }

    /// Returns the [`AnyCodec`] that has this codec's format and settings. A queue uses it to check
    /// that Java's consumers can read what is written.
    ///
    /// The default is `None`, for which a queue only checks that a payload does not plainly differ in
    /// its format from Java's. A codec that stores the payloads of one of ours should pass this call on.
    fn to_any_codec(&self) -> Option<AnyCodec> {
        None
    }
}

macro_rules! pass_on_through {
    ($Pointer:ident) => {
        impl<T: 'static> Codec<T> for $Pointer<dyn Codec<T>> {
            fn encode(&self, value: &T) -> Result<Vec<u8>, CodecError> {
                (**self).encode(value)
            }

            fn decode(&self, bytes: &[u8]) -> Result<T, CodecError> {
                (**self).decode(bytes)
            }

            fn comparable(&self, payload: &[u8]) -> Option<Comparable> {
                (**self).comparable(payload)
            }

            fn comparable_value(&self, value: &T) -> Option<Comparable> {
                (**self).comparable_value(value)
            }

            fn to_any_codec(&self) -> Option<AnyCodec> {
                (**self).to_any_codec()
            }
        }
    };
}

pass_on_through!(Arc);
pass_on_through!(Box);
