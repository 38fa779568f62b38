//! Kryo 5, as Redisson configures it.

pub(super) mod wire;

use super::cursor::Cursor;
use super::error::{bail, error};
use super::{Codec, CodecError};

/// Redisson's `Kryo5Codec`, its default since 3.19.0.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Kryo5 {}

macro_rules! scalar {
    ($type:ty, $tag:literal, $class:literal, $read:expr, $write:expr) => {
        impl Codec<$type> for Kryo5 {
            fn encode(&self, value: &$type) -> Result<Vec<u8>, CodecError> {
                let write: fn(&mut Vec<u8>, &$type) = $write;
                let mut out = vec![$tag];
                write(&mut out, value);
                Ok(out)
            }

            fn decode(&self, bytes: &[u8]) -> Result<$type, CodecError> {
                let read: fn(&mut Cursor) -> Result<$type, CodecError> = $read;
                let mut input = Cursor::new(bytes);
                if input.byte()? != $tag {
                    bail!("not Kryo5 of a {}", $class);
                }
                let value = read(&mut input)?;
                input.finish().map(|()| value)
            }
        }
    };
}

macro_rules! fixed {
    ($($type:ty, $tag:literal, $class:literal;)*) => {$(
        scalar!($type, $tag, $class, |i| i.array().map(<$type>::from_le_bytes), |o, v| o.extend(v.to_le_bytes()));
    )*};
}

scalar!(i32, 2, "Integer", wire::read_i32, |o, v| wire::write_i64(o, i64::from(*v)));
scalar!(i64, 9, "Long", wire::read_i64, |o, v| wire::write_i64(o, *v));
scalar!(bool, 5, "Boolean", |i| i.boolean(), |o, v| o.push(u8::from(*v)));
scalar!(
    String,
    3,
    "String",
    |i| wire::read_string(i)?.map(Into::into).ok_or_else(|| error!("the string is null")),
    |o, v| wire::write_string(o, v)
);
fixed!(f32, 4, "Float"; i8, 6, "Byte"; i16, 8, "Short"; f64, 10, "Double";);
