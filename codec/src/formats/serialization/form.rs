//! The serial form of a value: what Java hands to either format, before it becomes bytes.

use std::borrow::Cow;

use crate::error::{Result, bail};
use crate::schema::class::{ClassId, ValueForm};
use crate::schema::jdk;
use crate::schema::table::{self, Table};
use crate::tree::{Data, Node, Tree};

/// What a class writes for each of its objects.
#[derive(Clone, Copy, PartialEq)]
pub enum Body {
    Fields,
    FieldsAndMore,
    External,
}

pub enum Value<'t> {
    /// A part of the tree that is still to be described.
    Node(&'t Node<'t>),
    Null,
    /// The value of a primitive field, of which the field's type takes the low bytes.
    Bits(u64),
    /// Raw data that a `writeObject` adds.
    Block(Vec<u8>),
    Text(Cow<'t, str>),
    /// A `Class` object, by its name.
    Class(&'t str),
    /// An enum, and the constant's name.
    Constant(ClassId, &'t str),
    /// An array of this primitive type, in big-endian bytes.
    Primitives(ClassId, Cow<'t, [u8]>),
    /// An array of objects, with the class of its elements.
    Array(Component<'t>, Vec<Value<'t>>),
    Object(Object<'t>),
    /// A value that a JVM has one instance of, so that a second use is a back-reference.
    Shared(Identity<'t>, Box<Value<'t>>),
}

/// The class of an array's elements, which need not be in the table.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Component<'t> {
    /// Of the innermost element.
    pub name: &'t str,
    pub dims: u8,
}

pub struct Object<'t> {
    pub class: &'t str,
    /// A superclass's come first.
    pub fields: Vec<Value<'t>>,
    /// What `writeObject` adds. In all that we write, at most one class of an object has that method.
    pub extras: Vec<Value<'t>>,
}

/// Tells one shared instance from another.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Identity<'t> {
    /// A class, and a number that is different for each of its shared instances.
    Numbered(ClassId, i64),
    Named(ClassId, &'t str),
}

impl<'t> Component<'t> {
    pub fn of(table: &'t Table, class: ClassId) -> Self {
        Self { name: &table.class(class).name, dims: class.dims }
    }

    /// The class with this name, as `Class.getName` spells it.
    pub fn named(table: &'t Table, name: &'t str) -> Self {
        let element = name.trim_start_matches('[');
        let dims = u8::try_from(name.len() - element.len()).unwrap_or(u8::MAX);
        let name = match (dims, element.as_bytes()) {
            (0, _) => name,
            (_, [letter]) => table::primitive(*letter).map_or(element, |it| &table.class(it).name),
            _ => element.strip_prefix('L').unwrap_or(element).trim_end_matches(';'),
        };
        Self { name, dims }
    }
}

impl<'t> Object<'t> {
    pub fn new(class: &'t str, fields: Vec<Value<'t>>) -> Self {
        Self { class, fields, extras: Vec::new() }
    }

    pub fn followed_by(mut self, extras: impl IntoIterator<Item = Value<'t>>) -> Self {
        self.extras.extend(extras);
        self
    }
}

impl<'t> From<Object<'t>> for Value<'t> {
    fn from(object: Object<'t>) -> Self {
        Self::Object(object)
    }
}

impl<'t> Value<'t> {
    pub fn int(value: i32) -> Self {
        Self::Bits(value as u64)
    }

    /// The limit on memory keeps every size far below 2^31.
    pub fn size(count: usize) -> Self {
        Self::Bits(count as u64)
    }

    /// A block of values that `writeInt` or `writeFloat` wrote.
    pub fn ints<const N: usize>(values: [usize; N]) -> Self {
        Self::Block(values.iter().flat_map(|value| (*value as u32).to_be_bytes()).collect())
    }

    pub fn text(text: &'t str) -> Self {
        Self::Text(text.into())
    }

    pub fn class(name: &'t str) -> Self {
        Self::Class(name).shared(Identity::Named(jdk::CLASS, name))
    }

    pub fn shared(self, identity: Identity<'t>) -> Self {
        Self::Shared(identity, Box::new(self))
    }

    /// Shares the value if `number` says which of its class's shared instances it is.
    pub fn shared_as(self, class: ClassId, number: Option<i64>) -> Self {
        match number {
            Some(number) => self.shared(Identity::Numbered(class, number)),
            None => self,
        }
    }
}

/// A `char[]` that has `spare` zeros after the text.
pub fn characters<'t>(text: &str, spare: usize) -> Value<'t> {
    let units = text.encode_utf16().chain(std::iter::repeat_n(0, spare));
    Value::Primitives(jdk::PRIMITIVE_CHAR, units.flat_map(u16::to_be_bytes).collect())
}

/// The bits of a node that is bound to a primitive type or its box. Java writes only one NaN.
pub fn bits(tree: &Tree, node: &Node) -> u64 {
    match node.data {
        Data::Bool(value) => value.into(),
        Data::Int(value) => value as u64,
        Data::Float(value) if value.is_nan() => 0x7fc0_0000,
        Data::Float(value) => value.to_bits().into(),
        Data::Double(value) if value.is_nan() => 0x7ff8_0000_0000_0000,
        Data::Double(value) => value.to_bits(),
        Data::Str(text) => tree.str(text).encode_utf16().next().unwrap_or(0).into(),
        _ => 0,
    }
}

/// The bytes of a value of the primitive type with this letter.
pub fn width(letter: u8) -> usize {
    match letter {
        b'Z' | b'B' => 1,
        b'S' | b'C' => 2,
        b'I' | b'F' => 4,
        _ => 8,
    }
}

/// The letter of a primitive type.
pub fn letter(table: &Table, class: ClassId) -> Option<u8> {
    if let ValueForm::Primitive(_, letter) = table.form(class) { Some(letter as u8) } else { None }
}

pub fn put_bits(out: &mut Vec<u8>, letter: u8, bits: u64) {
    out.extend_from_slice(&bits.to_be_bytes()[8 - width(letter)..]);
}

/// Writes raw data after its length. `short` is the tag for a length of one byte, and `long` for four.
pub fn put_block(out: &mut Vec<u8>, [short, long]: [u8; 2], bytes: &[u8]) {
    match u8::try_from(bytes.len()) {
        Ok(length) => out.extend([short, length]),
        Err(_) => out.extend([long].into_iter().chain((bytes.len() as u32).to_be_bytes())),
    }
    out.extend_from_slice(bytes);
}

/// Writes what `DataOutput.writeUTF` writes.
pub fn put_utf(out: &mut Vec<u8>, text: &str) -> Result<()> {
    let bytes = cesu8::to_java_cesu8(text);
    let Ok(length) = u16::try_from(bytes.len()) else { bail!("a name is over 65,535 bytes long") };
    out.extend(length.to_be_bytes());
    out.extend_from_slice(&bytes);
    Ok(())
}

/// Writes what Marshalling has in place of `writeUTF`.
pub fn put_units(out: &mut Vec<u8>, text: &str) {
    out.extend((crate::scalar::utf16::count_units(text) as u32).to_be_bytes());
    out.extend_from_slice(&cesu8::to_java_cesu8(text));
}
