//! What the formats know about each class.

use std::borrow::Cow;
use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};

use super::jdk;
use crate::error::{CodecError, brief, error};
use crate::scalar::time;

/// A class, or an array of it, without type arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Raw {
    pub id: u16,
    pub dims: u8,
}

impl Raw {
    /// The class with `dims` more dimensions.
    pub fn array(self, dims: u8) -> Self {
        Self { dims: self.dims.saturating_add(dims), ..self }
    }

    pub fn component(self) -> Self {
        Self { dims: self.dims.saturating_sub(1), ..self }
    }

    pub fn is_builtin(self) -> bool {
        usize::from(self.id) < jdk::BUILTINS.len()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Layout {
    /// Has no instances. A Rust value in such a slot becomes the class given here.
    Abstract(Option<Raw>),
    /// With its box and its letter in descriptors.
    Primitive(Raw, char),
    Boolean,
    /// Of this many bits.
    Integer(u8),
    Float,
    Double,
    Character,
    Text,
    Uri,
    Uuid,
    BigInteger,
    BigDecimal,
    Date,
    Time(time::Kind),
    Optional,
    Enum,
    /// The class of one constant, which has a body, of this enum.
    Constant(Raw),
    Array,
    Collection(Shape),
    Map(Shape),
    Object,
    Record,
    /// Only its name is known.
    #[default]
    Opaque,
}

/// What sets a collection or a map apart from the others.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    Plain,
    Hashed,
    Sorted,
    Heap,
    Immutable,
    Empty,
    Singleton,
    Enums,
}

#[derive(Clone, Debug)]
pub struct Type {
    pub head: Head,
    pub dims: u8,
    pub args: Vec<Type>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Head {
    Class(Raw),
    /// An index into [`Table::variables`].
    Variable(usize),
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    /// Its place among the parameters of its class.
    pub position: usize,
    pub bound: Raw,
}

#[derive(Clone, Debug)]
pub struct Field {
    /// A field that a subclass hides has `super.` before its name.
    pub name: String,
    /// None if Jackson leaves the field out.
    pub json_name: Option<String>,
    /// In terms of the parameters of the class that has the field, even if it inherits it.
    pub declared: Type,
    /// The part of that which Kryo works out.
    pub kryo: Type,
    pub erasure: Raw,
}

#[derive(Clone, Debug, Default)]
pub struct Class {
    pub name: String,
    /// As Kryo writes it: see [`marked`].
    pub marked_name: Option<Vec<u8>>,
    pub layout: Layout,
    pub is_final: bool,
    /// Every superclass and interface.
    pub ancestors: Vec<Raw>,
    pub parameters: usize,
    /// For each type parameter up the hierarchy, the variables that Kryo binds along with it.
    pub aliases: Vec<Vec<usize>>,
    /// The type arguments that a subclass of a collection or a map gives to it.
    pub contents: Vec<Type>,
    /// In the order declared, a superclass's first.
    pub fields: Vec<Field>,
    pub kryo_order: Vec<usize>,
    pub json_order: Vec<usize>,
    /// Each with its class at run time.
    pub constants: Vec<(String, Raw)>,
    /// The position of each field or constant.
    pub members: HashMap<String, usize>,
}

impl Class {
    pub fn new(name: &str, layout: Layout, is_final: bool) -> Self {
        Self {
            name: name.to_owned(),
            marked_name: marked(name),
            layout,
            is_final,
            ..Self::default()
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Table {
    pub classes: Vec<Class>,
    pub variables: Vec<Variable>,
    pub by_name: ByName<String, Raw>,
    pub by_marked_name: ByName<Vec<u8>, Raw>,
    /// The application's classes by their last word; none if two share it.
    pub by_simple_name: ByName<String, Option<Raw>>,
    /// The classes that the schema was made for.
    pub roots: Vec<Raw>,
}

impl Table {
    /// Gives the class that had this name before.
    pub fn add_name(&mut self, name: &str, raw: Raw) -> Option<Raw> {
        self.by_marked_name.extend(marked(name).map(|name| (name, raw)));
        self.by_name.insert(name.to_owned(), raw)
    }

    /// The class itself, or an array's innermost element.
    #[inline]
    pub fn class(&self, raw: Raw) -> &Class {
        &self.classes[usize::from(raw.id)]
    }

    #[inline]
    pub fn layout(&self, raw: Raw) -> Layout {
        if raw.dims > 0 { Layout::Array } else { self.class(raw).layout }
    }

    /// The enum of a constant that has a body. Any other class is itself.
    #[inline]
    pub fn declaring(&self, raw: Raw) -> Raw {
        if let Layout::Constant(owner) = self.layout(raw) { owner } else { raw }
    }

    /// As `Class.getName` spells it.
    #[inline]
    pub fn name(&self, raw: Raw) -> Cow<'_, str> {
        let class = self.class(raw);
        if raw.dims == 0 {
            return Cow::Borrowed(&class.name);
        }
        let brackets = "[".repeat(raw.dims.into());
        Cow::Owned(match class.layout {
            Layout::Primitive(_, letter) => format!("{brackets}{letter}"),
            _ => format!("{brackets}L{};", class.name),
        })
    }

    /// Takes a name as `Class.getName` spells it.
    #[inline]
    pub fn find(&self, name: &str) -> Option<Raw> {
        if !name.starts_with('[') {
            return self.by_name.get(name).copied();
        }
        let element = name.trim_start_matches('[');
        let dims = u8::try_from(name.len() - element.len()).ok()?;
        let class = match element.as_bytes() {
            [letter] => primitive(*letter)?,
            _ => *self.by_name.get(element.strip_prefix('L')?.strip_suffix(';')?)?,
        };
        Some(class.array(dims))
    }

    /// The class that a Rust type of this name stands for.
    #[inline]
    pub fn find_loosely(&self, name: &str) -> Option<Raw> {
        if is_qualified(name) { self.find(name) } else { *self.by_simple_name.get(name)? }
    }

    /// Takes a name without its package.
    pub fn find_in_jdk(&self, name: &str) -> Option<Raw> {
        let in_package = |package| self.find(&format!("{package}.{name}"));
        ["java.lang", "java.util", "java.math", "java.time"].iter().find_map(in_package)
    }

    #[inline]
    pub fn is_assignable(&self, class: Raw, slot: Raw) -> bool {
        let takes_all = matches!(
            Raw { dims: 0, ..slot },
            jdk::OBJECT | jdk::SERIALIZABLE | jdk::CLONEABLE | jdk::COMPARABLE
        );
        class == slot
            || (takes_all && class.dims >= slot.dims)
            || (class.dims == slot.dims
                && self.class(class).ancestors.iter().any(|ancestor| ancestor.id == slot.id))
    }

    /// Why no value of an abstract or opaque class can be read or written.
    #[cold]
    pub fn unsupported(&self, raw: Raw) -> CodecError {
        let name = self.name(raw);
        match self.class(raw).layout {
            Layout::Opaque => error!(
                "{name} is not supported: it has a serializer of its own, or `redisson-queue \
                 schema` did not find it"
            ),
            _ => error!("{name} has no instances"),
        }
    }

    #[cold]
    pub fn unknown(&self, name: &str) -> CodecError {
        let name = brief(name);
        if name.starts_with("java.") {
            error!("the class {name} is not supported")
        } else if self.classes.len() == jdk::BUILTINS.len() {
            error!("{name} is not a JDK class; pass a schema made by `redisson-queue schema`")
        } else {
            error!("{name} is not in the schema; name it to `redisson-queue schema`")
        }
    }
}

/// An ASCII name, with the top bit set on its last byte in place of a length.
fn marked(name: &str) -> Option<Vec<u8>> {
    let (last, head) =
        name.as_bytes().split_last().filter(|_| name.len() > 1 && name.is_ascii())?;
    Some([head, &[last | 0x80]].concat())
}

/// Payloads only look names up and never add one, so the hash can be a quick one.
type ByName<K, V> = HashMap<K, V, BuildHasherDefault<NameHasher>>;

#[derive(Debug, Default)]
pub struct NameHasher(u64);

impl Hasher for NameHasher {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        let (words, rest) = bytes.as_chunks();
        let last = rest.iter().fold(0, |word, byte| word << 8 | u64::from(*byte));
        for word in words.iter().copied().map(u64::from_le_bytes).chain([last]) {
            self.0 = (self.0 ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(26);
        }
    }

    #[inline]
    fn finish(&self) -> u64 {
        self.0
    }
}

/// The primitive type with this letter in descriptors.
pub fn primitive(letter: u8) -> Option<Raw> {
    let has_letter = |layout| matches!(layout, Layout::Primitive(_, l) if l == char::from(letter));
    let id = jdk::BUILTINS.iter().position(|builtin| has_letter(builtin.layout))?;
    Some(Raw { id: id as u16, dims: 0 })
}

/// Whether this can only be a Java name, and not a Rust one.
#[inline]
pub fn is_qualified(name: &str) -> bool {
    name.bytes().any(|byte| matches!(byte, b'.' | b'[' | b'$'))
}

pub fn simple_name(name: &str) -> &str {
    name.rsplit(['.', '$']).next().unwrap_or(name)
}
