//! One value in a tree.

use std::ops::Range;

use crate::schema::class::ClassId;
use crate::schema::jdk;

/// A range of one of the tree's buffers.
#[derive(Clone, Copy, Debug, Default)]
pub struct Span {
    start: u32,
    end: u32,
}

impl Span {
    /// The limits on payloads and on memory keep every buffer far below 4 GiB.
    #[inline]
    pub fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    #[inline]
    pub fn len(self) -> usize {
        (self.end - self.start) as usize
    }
}

/// The name of a field.
#[derive(Clone, Copy, Debug)]
pub enum Key<'a> {
    Borrowed(&'a str),
    Stored(Span),
}

#[derive(Clone, Copy, Debug)]
pub enum ClassRef {
    /// No class is given, as in plain JSON and for most Rust types.
    None,
    Known(ClassId),
    /// An `EnumSet` or an `EnumMap`, and its enum.
    OfEnum(ClassId, ClassId),
    /// A Java class that is not in the table, or the name of a Rust type.
    Named(Span),
}

#[derive(Clone, Copy, Debug)]
pub enum Data {
    Null,
    Bool(bool),
    /// An integer, a date's milliseconds or, once bound, an enum's ordinal.
    Int(i64),
    Float(f32),
    Double(f64),
    /// Decimal text, which stays exact.
    Number(Span),
    Str(Span),
    Bytes(Span),
    List(Span),
    /// Keys and values alternate.
    Map(Span),
    /// Fields, each of which has its name in [`Node::key`].
    Object(Span),
    /// A value that cannot be read, with the reason. It is an error only if the Rust type asks for it.
    Refused(Span),
}

/// What the order of a container's members says, as Rust has handed them over.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Order {
    /// The order means nothing: equal containers may give any order, as a `HashMap` does.
    Arbitrary,
    /// The members count as inserted in this order.
    Given,
    /// The same, and the container is of a kind that keeps its order, as a `LinkedHashMap` does.
    Kept,
}

#[derive(Clone, Copy, Debug)]
pub struct Node<'a> {
    pub key: Key<'a>,
    pub class: ClassRef,
    pub data: Data,
    /// Set by `bind` or `declare`: the id of the class that Java declares here, without dimensions.
    pub declared: u16,
    /// The node was read from `["class", value]`, which could also be a plain list.
    pub wrapped: bool,
    pub order: Order,
}

impl Node<'_> {
    pub const NULL: Self = Self::new(ClassRef::None, Data::Null);

    #[inline]
    pub const fn new(class: ClassRef, data: Data) -> Self {
        Self {
            key: Key::Borrowed(""),
            class,
            data,
            declared: jdk::OBJECT.id,
            wrapped: false,
            order: Order::Arbitrary,
        }
    }

    #[inline]
    pub const fn of(class: ClassId, data: Data) -> Self {
        Self::new(ClassRef::Known(class), data)
    }

    #[inline]
    pub fn is_null(&self) -> bool {
        matches!(self.data, Data::Null)
    }

    /// How many bytes of the tree's text and byte buffers this node uses.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn content_size(&self) -> usize {
        let content = match self.data {
            Data::Number(span) | Data::Str(span) | Data::Bytes(span) | Data::Refused(span) => {
                span.len()
            }
            _ => 0,
        };
        let key = if let Key::Stored(span) = self.key { span.len() } else { 0 };
        let class = if let ClassRef::Named(span) = self.class { span.len() } else { 0 };
        content + key + class
    }

    #[inline]
    pub fn known_class(&self) -> Option<ClassId> {
        match self.class {
            ClassRef::Known(class_id) | ClassRef::OfEnum(class_id, _) => Some(class_id),
            ClassRef::None | ClassRef::Named(_) => None,
        }
    }

    #[inline]
    pub fn declared_class(&self) -> ClassId {
        ClassId { id: self.declared, dims: 0 }
    }

    /// The class that the node names or, failing that, the declared one.
    #[inline]
    pub fn likely_class(&self) -> ClassId {
        self.known_class().unwrap_or(self.declared_class())
    }
}
