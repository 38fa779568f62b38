//! JBoss Marshalling's River protocol, version 4.

mod read;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::cursor::Cursor;
use super::error::bail;
use super::schema::class::ClassId;
use super::schema::jdk;
use super::serialization::instance::ObjectStream;
use super::serialization::{scalar_of, unboxed};
use super::tree::{Data, Tree, de};
use super::{Codec, CodecError, Schema, utf16};

pub(super) const VERSION: u8 = 4;
const NULL: u8 = 0x01;
pub(super) const NEW_OBJECT: u8 = 0x04;
const PRIMITIVE_BYTE: u8 = 0x21;
/// These three are each followed by the tags for a small, a medium and a large one.
const EMPTY_STRING: u8 = 0x3d;
const EMPTY_ARRAY: u8 = 0x41;
const EMPTY_COLLECTION: u8 = 0x52;
const FIRST_BOX: u8 = 0x49;
const BOXES: [ClassId; 7] =
    [jdk::BYTE, jdk::SHORT, jdk::INTEGER, jdk::LONG, jdk::CHARACTER, jdk::FLOAT, jdk::DOUBLE];
const TRUE: u8 = 0x50;
const FALSE: u8 = 0x51;

/// Redisson's `MarshallingCodec`, its default from 3.13 to 3.18.
///
/// It writes only strings, boxed primitives such as `Long`, and `byte[]`. It reads those, and also
/// collections, the JDK's value classes and plain objects. It needs no schema, because a payload
/// describes its own classes.
///
/// ```
/// use redisson_queue_codec::{Codec, Marshalling};
///
/// assert_eq!(Marshalling::default().encode(&"hi".to_owned())?, b"\x04\x3e\x02hi");
/// # Ok::<(), redisson_queue_codec::CodecError>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Marshalling {}

impl<T: Serialize + DeserializeOwned> Codec<T> for Marshalling {
    fn encode(&self, value: &T) -> Result<Vec<u8>, CodecError> {
        let mut tree = Tree::for_writing(Schema::builtins());
        let root = scalar_of(&mut tree, value, "Marshalling")?;
        let mut out = vec![VERSION];
        match (BOXES.iter().position(|class| Some(*class) == root.known_class()), root.data) {
            (Some(position), _) => {
                out.extend([FIRST_BOX + position as u8].into_iter().chain(unboxed(&tree, &root)))
            }
            (_, Data::Bool(value)) => out.push(if value { TRUE } else { FALSE }),
            (_, Data::Str(text)) => {
                write_count(&mut out, EMPTY_STRING, utf16::count_units(tree.str(text)));
                out.extend_from_slice(&cesu8::to_java_cesu8(tree.str(text)));
            }
            (_, Data::Bytes(span)) => {
                write_count(&mut out, EMPTY_ARRAY, span.len());
                out.push(PRIMITIVE_BYTE);
                out.extend_from_slice(&tree.bytes[span.range()]);
            }
            _ => out.push(NULL),
        }
        Ok(out)
    }

    fn decode(&self, bytes: &[u8]) -> Result<T, CodecError> {
        let mut tree = Tree::for_reading(Schema::builtins(), bytes)?;
        let mut input = Cursor::new(bytes);
        if input.byte()? != VERSION {
            bail!("not Marshalling, which starts with {VERSION:02x}");
        }
        let root = read::Reader::default().value(&mut input, &mut tree)?;
        input.finish()?;
        de::deserialize(&tree, &root)
    }
}

fn write_count(out: &mut Vec<u8>, empty_tag: u8, count: usize) {
    let (size, width) = match count {
        0 => (0, 0),
        1..=0x100 => (1, 1),
        0x101..=0x1_0000 => (2, 2),
        _ => (3, 4),
    };
    out.push(empty_tag + size);
    out.extend(&(count as u32).to_be_bytes()[4 - width..]);
}
