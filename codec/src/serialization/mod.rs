//! The JDK's own serialization.

pub(super) mod instance;
mod known;
mod read;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub(super) use self::read::Stream;
use super::cursor::Cursor;
use super::error::{Result, bail};
use super::schema::class::ValueForm;
use super::schema::jdk;
use super::tree::slot::Target;
use super::tree::{Data, Node, Tree, bind, de, ser};
use super::{Codec, CodecError, Schema};

pub(super) const HEADER: [u8; 4] = [0xac, 0xed, 0, 5];
const NULL: u8 = 0x70;
const CLASS_DESCRIPTOR: u8 = 0x72;
const OBJECT: u8 = 0x73;
const STRING: u8 = 0x74;
const ARRAY: u8 = 0x75;
const END_BLOCK: u8 = 0x78;
const LONG_STRING: u8 = 0x7c;
const SERIALIZABLE: u8 = 2;

/// Redisson's `SerializationCodec`.
///
/// It writes only strings, boxed primitives such as `Long`, and `byte[]`. It reads those, and also
/// collections, the JDK's value classes and plain objects. It needs no schema, because a payload
/// describes its own classes.
///
/// ```
/// use redisson_queue_codec::{Codec, JavaSerialization};
///
/// let codec = JavaSerialization::default();
/// let id: i64 = codec.decode(&codec.encode(&7_i64)?)?;
/// assert_eq!(id, 7);
/// # Ok::<(), redisson_queue_codec::CodecError>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct JavaSerialization {}

impl<T: Serialize + DeserializeOwned> Codec<T> for JavaSerialization {
    fn encode(&self, value: &T) -> Result<Vec<u8>, CodecError> {
        let mut tree = Tree::for_writing(Schema::builtins());
        let root = scalar_of(&mut tree, value, "JDK serialization")?;
        Ok(write(&tree, &root))
    }

    fn decode(&self, bytes: &[u8]) -> Result<T, CodecError> {
        let mut tree = Tree::for_reading(Schema::builtins(), bytes)?;
        let Some(rest) = bytes.strip_prefix(&HEADER) else {
            bail!("not JDK serialization, which starts with ac ed 00 05")
        };
        let mut input = Cursor::new(rest);
        let root = Stream::default().read(&mut input, &mut tree)?;
        input.finish()?;
        de::deserialize(&tree, &root)
    }
}

/// Binds a value for a format that we write only scalars in.
pub(super) fn scalar_of<'a, T: Serialize>(
    tree: &mut Tree<'a>,
    value: &T,
    format: &str,
) -> Result<Node<'a>> {
    let root = ser::add(tree, value)?;
    let is_box = matches!(
        tree.form(&root),
        Some(
            ValueForm::Boolean
                | ValueForm::Integer(_)
                | ValueForm::Float
                | ValueForm::Double
                | ValueForm::Character
        )
    );
    let simple =
        root.is_null() || is_box || matches!(root.known_class(), Some(jdk::STRING | jdk::BYTES));
    if !simple {
        bail!(
            "{} cannot be written in {format}: only strings, boxed scalars and bytes can",
            tree.describe(&root)
        );
    }
    bind::root(tree, root, Schema::builtins(), Target::Binary)
}

/// The big-endian bytes of a boxed scalar.
pub(super) fn unboxed(tree: &Tree, node: &Node) -> Vec<u8> {
    match (tree.form(node), node.data) {
        (Some(ValueForm::Integer(bits)), Data::Int(value)) => {
            value.to_be_bytes()[8 - usize::from(bits / 8)..].to_vec()
        }
        (_, Data::Bool(value)) => vec![value.into()],
        (_, Data::Float(value)) => value.to_be_bytes().to_vec(),
        (_, Data::Double(value)) => value.to_be_bytes().to_vec(),
        (_, Data::Str(text)) => tree.str(text).encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => Vec::new(),
    }
}

fn write(tree: &Tree, root: &Node) -> Vec<u8> {
    let mut out = HEADER.to_vec();
    let class = root.known_class().unwrap_or(jdk::OBJECT);
    // The letter of the box's one field, and its `serialVersionUID`.
    let (letter, version) = match (class, root.data) {
        (jdk::STRING, Data::Str(text)) => {
            let bytes = cesu8::to_java_cesu8(tree.str(text));
            match u16::try_from(bytes.len()) {
                Ok(length) => out.extend([STRING].into_iter().chain(length.to_be_bytes())),
                Err(_) => {
                    out.extend([LONG_STRING].into_iter().chain((bytes.len() as u64).to_be_bytes()))
                }
            }
            out.extend_from_slice(&bytes);
            return out;
        }
        (_, Data::Bytes(span)) => {
            out.push(ARRAY);
            describe(&mut out, "[B", 0xacf3_17f8_0608_54e0, None);
            out.push(NULL);
            out.extend((span.len() as u32).to_be_bytes());
            out.extend_from_slice(&tree.bytes[span.range()]);
            return out;
        }
        (jdk::BOOLEAN, _) => (b'Z', 0xcd20_7280_d59c_faee),
        (jdk::CHARACTER, _) => (b'C', 0x348b_47d9_6b1a_2678),
        (jdk::BYTE, _) => (b'B', 0x9c4e_6084_ee50_f51c),
        (jdk::SHORT, _) => (b'S', 0x684d_3713_3460_da52),
        (jdk::INTEGER, _) => (b'I', 0x12e2_a0a4_f781_8738),
        (jdk::LONG, _) => (b'J', 0x3b8b_e490_cc8f_23df),
        (jdk::FLOAT, _) => (b'F', 0xdaed_c9a2_db3c_f0ec),
        (jdk::DOUBLE, _) => (b'D', 0x80b3_c24a_296b_fb04),
        _ => return [&HEADER[..], &[NULL]].concat(),
    };
    out.push(OBJECT);
    describe(&mut out, &tree.table.name(class), version, Some(letter));
    if tree.table.is_assignable(class, jdk::NUMBER) {
        describe(&mut out, "java.lang.Number", 0x86ac_951d_0b94_e08b, None);
    }
    out.push(NULL);
    out.extend(unboxed(tree, root));
    out
}

/// The descriptor of a class that has a field `value` of this type, or no field.
fn describe(out: &mut Vec<u8>, name: &str, version: u64, value: Option<u8>) {
    out.extend([CLASS_DESCRIPTOR, 0, name.len() as u8]);
    out.extend(name.as_bytes());
    out.extend(version.to_be_bytes());
    out.extend([SERIALIZABLE, 0, value.is_some().into()]);
    if let Some(letter) = value {
        out.extend([letter].iter().chain(b"\0\x05value"));
    }
    out.push(END_BLOCK);
}
