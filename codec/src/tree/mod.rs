//! The form that a value has between serde and a Java format.
//!
//! To encode, `ser` builds a tree from a Rust value, `bind` gives each node its Java class, and a format
//! writes the tree. To decode, a format reads into a tree, and `de` makes a Rust value of it.
//!
//! A tree lives in a few flat buffers, so that a whole object costs three allocations. Nodes are plain
//! copies, which makes a back-reference free until it is turned into a Rust value.

pub mod back_references;
pub mod bind;
pub mod coerce;
pub mod de;
pub mod declare;
mod node;
mod rust_type;
pub mod ser;
pub mod slot;
mod spread;

use std::borrow::Cow;
use std::fmt::{self, Write};

pub use self::node::{ClassRef, Data, Key, Node, Order, Span};
use super::error::{CodecError, Result, bail, error};
use super::schema::class::{ClassId, ValueForm};
use super::schema::json::Mapper;
use super::schema::table::{Head, Table};
use super::schema::{Schema, jdk};
use super::{limits, redact};

/// A container whose members are being pushed.
#[derive(Clone, Copy, Debug)]
pub struct Open(usize);

#[derive(Debug)]
pub struct Tree<'a> {
    pub table: &'a Table,
    /// The Jackson whose JSON was read, if any.
    pub mapper: Option<Mapper>,
    pub text: String,
    pub bytes: Vec<u8>,
    /// The members of finished containers.
    pub nodes: Vec<Node<'a>>,
    /// The members of containers that are still open.
    pending: Vec<Node<'a>>,
    depth: usize,
    /// The greatest depth so far, with back-references copied out.
    deepest: usize,
    /// Bytes of memory that the value needs so far, and the most that it may.
    spent: usize,
    allowance: usize,
}

impl<'a> Tree<'a> {
    #[inline]
    fn new(table: &'a Table, text: usize, allowance: usize) -> Self {
        Self {
            table,
            mapper: None,
            text: String::with_capacity(text),
            bytes: Vec::new(),
            nodes: Vec::new(),
            pending: Vec::new(),
            depth: 0,
            deepest: 0,
            spent: 0,
            allowance,
        }
    }

    #[inline]
    pub fn for_reading(schema: &'a Schema, payload: &[u8]) -> Result<Self> {
        Self::over(schema.table(), payload)
    }

    #[inline]
    pub fn over(table: &'a Table, payload: &[u8]) -> Result<Self> {
        Ok(Self::new(table, payload.len(), limits::allowance(payload)?))
    }

    #[inline]
    pub fn for_writing(schema: &'a Schema) -> Self {
        Self::new(schema.table(), 256, limits::MEMORY)
    }

    #[inline]
    pub fn str(&self, span: Span) -> &str {
        &self.text[span.range()]
    }

    #[inline]
    pub fn key(&self, node: &Node<'a>) -> &str {
        match node.key {
            Key::Borrowed(name) => name,
            Key::Stored(span) => self.str(span),
        }
    }

    /// A string, an exact number or a boolean as text, without quotes.
    #[inline]
    pub fn scalar_text(&self, node: &Node) -> Option<Cow<'_, str>> {
        Some(match node.data {
            Data::Str(text) | Data::Number(text) => self.str(text).into(),
            Data::Int(value) => value.to_string().into(),
            Data::Bool(value) => value.to_string().into(),
            _ => return None,
        })
    }

    #[inline]
    pub fn members(&self, span: Span) -> &[Node<'a>] {
        &self.nodes[span.range()]
    }

    #[inline]
    pub fn form(&self, node: &Node) -> Option<ValueForm> {
        node.known_class().map(|class_id| self.table.form(class_id))
    }

    /// Whether the node is the zero or `false` of a primitive field, as Java has when it is left out.
    pub fn is_primitive_default(&self, node: &Node) -> bool {
        let is_zero = match node.data {
            Data::Bool(value) => !value,
            Data::Int(value) => value == 0,
            _ => coerce::to_double(self, node) == Some(0.0),
        };
        is_zero && matches!(self.table.form(node.declared_class()), ValueForm::Primitive(..))
    }

    /// The class's name, which is empty for [`ClassRef::None`].
    #[inline]
    pub fn class_name(&self, class: ClassRef) -> Cow<'_, str> {
        match class {
            ClassRef::None => "".into(),
            ClassRef::Known(class_id) => self.table.name(self.table.declaring(class_id)),
            ClassRef::Named(span) => self.str(span).into(),
            // As Jackson spells them.
            ClassRef::OfEnum(container, of) => {
                let values = if container == jdk::ENUM_MAP { ",java.lang.Object" } else { "" };
                format!("{}<{}{values}>", self.table.name(container), self.table.name(of)).into()
            }
        }
    }

    /// The class with the Java name that is stored at `name`.
    #[inline]
    pub fn class_at(&self, name: Span) -> ClassRef {
        let text = self.str(name);
        let of_enum = || {
            let (container, args) = text.strip_suffix('>')?.split_once('<')?;
            let container = self.table.find(container)?;
            let of = self.table.find(args.split(',').next()?)?;
            let fits = matches!(container, jdk::ENUM_SET | jdk::ENUM_MAP)
                && self.table.form(of) == ValueForm::Enum;
            fits.then_some(ClassRef::OfEnum(container, of))
        };
        self.table.find(text).map(ClassRef::Known).or_else(of_enum).unwrap_or(ClassRef::Named(name))
    }

    #[inline]
    pub fn store(&mut self, text: &str) -> Span {
        let start = self.text.len();
        self.text.push_str(text);
        Span::new(start, self.text.len())
    }

    pub fn print(&mut self, value: impl fmt::Display) -> Span {
        let start = self.text.len();
        // Writing to a string cannot fail.
        let _ = write!(self.text, "{value}");
        Span::new(start, self.text.len())
    }

    pub fn store_bytes(&mut self, bytes: &[u8]) -> Span {
        let start = self.bytes.len();
        self.bytes.extend_from_slice(bytes);
        Span::new(start, self.bytes.len())
    }

    pub fn character(&mut self, unit: u16) -> Node<'a> {
        match char::from_u32(unit.into()) {
            Some(character) => Node::of(jdk::CHARACTER, Data::Str(self.print(character))),
            None => self.refuse("a char is half of a surrogate pair"),
        }
    }

    /// A `char[]`, which Rust sees as a string.
    pub fn characters(&mut self, bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Node<'a> {
        let units: Vec<_> = bytes.as_chunks().0.iter().copied().map(unit).collect();
        match String::from_utf16(&units) {
            Ok(text) => Node::of(jdk::CHARS, Data::Str(self.store(&text))),
            Err(_) => self.refuse("a char[] holds half of a surrogate pair"),
        }
    }

    pub fn refuse(&mut self, reason: impl fmt::Display) -> Node<'a> {
        Node::new(ClassRef::None, Data::Refused(self.print(reason)))
    }

    /// Counts memory against the limit for this payload.
    #[inline]
    pub fn charge(&mut self, bytes: usize) -> Result<()> {
        self.spent = self.spent.saturating_add(bytes);
        if self.spent > self.allowance { Err(limits::too_large(self.allowance)) } else { Ok(()) }
    }

    /// Counts a value with `height` levels of nesting, at the current depth, against the limit on depth.
    #[inline]
    pub fn reach(&mut self, height: usize) -> Result<()> {
        self.deepest = self.deepest.max(self.depth + height);
        if self.deepest > limits::DEPTH { Err(limits::too_deep()) } else { Ok(()) }
    }

    /// Starts to measure how many levels of nesting a value has. Give the result to [`Self::height`]
    /// once the value is read.
    #[inline]
    pub fn measure(&mut self) -> usize {
        std::mem::replace(&mut self.deepest, self.depth)
    }

    #[inline]
    pub fn height(&mut self, earlier: usize) -> usize {
        let height = self.deepest - self.depth;
        self.deepest = self.deepest.max(earlier);
        height
    }

    #[inline]
    pub fn descend(&mut self) -> Result<()> {
        self.depth += 1;
        self.reach(0)
    }

    #[inline]
    pub fn ascend(&mut self) {
        self.depth -= 1;
    }

    #[inline]
    pub fn open(&mut self) -> Result<Open> {
        if self.pending.capacity() == 0 {
            self.pending.reserve(20);
            self.nodes.reserve(20);
        }
        self.descend()?;
        Ok(Open(self.pending.len()))
    }

    /// Reserves the nodes for the members of a container whose size is known. Call [`Self::ascend`] once
    /// they are filled.
    #[inline]
    pub fn open_sized(&mut self, count: usize) -> Result<Span> {
        self.descend()?;
        self.charge(count.saturating_mul(size_of::<Node>()))?;
        let start = self.nodes.len();
        self.nodes.reserve(if start == 0 { count.max(20) } else { count });
        self.nodes.resize(start + count, Node::NULL);
        Ok(Span::new(start, start + count))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn fill(&mut self, place: usize, node: Node<'a>) -> Result<()> {
        self.nodes[place] = node;
        self.charge(node.content_size())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn push(&mut self, node: Node<'a>) -> Result<()> {
        self.pending.push(node);
        self.pay_for(&node)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn pay_for(&mut self, node: &Node) -> Result<()> {
        self.charge(size_of::<Node>() + node.content_size())
    }

    #[inline]
    pub fn close(&mut self, open: Open) -> Span {
        self.ascend();
        let start = self.nodes.len();
        self.nodes.extend_from_slice(&self.pending[open.0..]);
        self.pending.truncate(open.0);
        Span::new(start, self.nodes.len())
    }

    /// Stores members that were made from others, and so are already counted against the limit.
    pub fn rearranged(&mut self, members: impl IntoIterator<Item = Node<'a>>) -> Span {
        let start = self.nodes.len();
        self.nodes.extend(members);
        Span::new(start, self.nodes.len())
    }

    /// An object's fields. A map with string keys will do, as `#[serde(flatten)]` makes one.
    #[inline]
    pub fn fields_of(&mut self, node: &Node<'a>) -> Option<Span> {
        match node.data {
            Data::Object(fields) => Some(fields),
            Data::Map(entries) => {
                let fields = self.members(entries).as_chunks().0.iter().map(|[key, value]| {
                    let Data::Str(name) = key.data else { return None };
                    Some(Node { key: Key::Stored(name), ..*value })
                });
                let fields: Vec<_> = fields.collect::<Option<_>>()?;
                Some(self.rearranged(fields))
            }
            _ => None,
        }
    }

    /// Turns an object's fields into the entries of a map.
    pub fn entries_of(&mut self, fields: Span) -> Span {
        let start = self.nodes.len();
        for index in fields.range() {
            let value = self.nodes[index];
            let name = match value.key {
                Key::Borrowed(name) => self.store(name),
                Key::Stored(span) => span,
            };
            self.nodes.extend([Node::new(ClassRef::None, Data::Str(name)), value]);
        }
        Span::new(start, self.nodes.len())
    }

    /// Fails if the payload is not of the class that the schema expects.
    #[inline]
    pub fn check_expected(&self, root: &Node, schema: &Schema) -> Result<()> {
        let Some(expected) = schema.expected() else { return Ok(()) };
        let Head::Class(class) = expected.head else { return Ok(()) };
        let expected = match self.table.form(class.array(expected.dims)) {
            ValueForm::Primitive(boxed, _) => boxed,
            _ => class.array(expected.dims),
        };
        let fits = match root.class {
            ClassRef::Known(class_id) | ClassRef::OfEnum(class_id, _) => {
                self.table.is_assignable(self.table.declaring(class_id), expected)
            }
            ClassRef::Named(_) => matches!(self.table.form(expected), ValueForm::Abstract(_)),
            ClassRef::None => true,
        };
        if !fits {
            bail!("expected a {}, found {}", self.table.name(expected), self.describe(root));
        }
        Ok(())
    }

    /// Names the field in an error, unless it may be the key of a map, and so part of the value.
    #[cold]
    pub fn locate(&self, cause: CodecError, object: &Node, field: &Node<'a>) -> CodecError {
        let name = self.key(field);
        let is_declared = self.table.class(object.likely_class()).members.contains_key(name);
        if self.mapper.is_none() || is_declared {
            cause.at(&self.class_name(object.class), name)
        } else {
            cause
        }
    }

    /// What the node is, for an error message.
    #[cold]
    pub fn describe(&self, node: &Node) -> String {
        let kind = match (node.data, node.class) {
            (Data::Null, _) => "null",
            (_, ClassRef::Known(_) | ClassRef::OfEnum(..) | ClassRef::Named(_)) => {
                return format!("a {}", redact::class_name(&self.class_name(node.class)));
            }
            (Data::Bool(_), _) => "a boolean",
            (Data::Int(_) | Data::Float(_) | Data::Double(_) | Data::Number(_), _) => "a number",
            (Data::Str(_), _) => "a string",
            (Data::Bytes(_), _) => "bytes",
            (Data::List(_), _) => "a list",
            (Data::Map(_), _) => "a map",
            (Data::Object(_) | Data::Refused(_), _) => "an object",
        };
        kind.to_owned()
    }

    /// The error for a node that cannot be read as what is `expected`.
    #[cold]
    pub fn unfit(&self, node: &Node, expected: impl fmt::Display) -> CodecError {
        match node.data {
            Data::Refused(reason) => CodecError::new(self.str(reason)),
            _ => error!("expected {expected}, found {}", self.describe(node)),
        }
    }

    /// The error for a node that cannot be written as `class`.
    #[cold]
    pub fn mismatch(&self, node: &Node, class: ClassId) -> CodecError {
        error!("{} cannot be written as a Java {}", self.describe(node), self.table.name(class))
    }
}
