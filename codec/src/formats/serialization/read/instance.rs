//! The body of a `Serializable` object, which Marshalling lays out as the JDK does: each class's
//! fields and then whatever its `writeObject` added, from the top superclass down.

use std::collections::HashMap;
use std::rc::Rc;

use super::jdk_values::{self, Parts};
use crate::compare::SerialVersions;
use crate::cursor::Cursor;
use crate::error::{Result, bail};
use crate::formats::serialization::form::Body;
use crate::limits;
use crate::schema::class::{ClassId, ValueForm};
use crate::schema::jdk;
use crate::tree::{Data, Key, Node, Span, Tree};

pub struct Descriptor {
    pub name: Span,
    /// Its `serialVersionUID`, if the payload gives one.
    pub version: Option<i64>,
    pub body: Body,
    /// Each field's name, with its type if that is primitive.
    pub fields: Vec<(Span, Option<ClassId>)>,
    pub superclass: Option<Rc<Descriptor>>,
}

impl Descriptor {
    pub fn named(name: Span, body: Body) -> Self {
        Self { name, version: None, body, fields: Vec::new(), superclass: None }
    }

    /// This class and then its superclasses.
    fn lineage(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |class| class.superclass.as_deref())
    }

    pub fn share(self) -> Result<Rc<Self>> {
        if self.lineage().count() > limits::ANCESTORS {
            bail!("a class has over {} superclasses", limits::ANCESTORS);
        }
        Ok(Rc::new(self))
    }
}

pub fn serial_versions<'d>(
    tree: &Tree,
    classes: impl Iterator<Item = &'d Descriptor>,
) -> SerialVersions {
    classes.filter_map(|class| Some((tree.str(class.name).to_owned(), class.version?))).collect()
}

/// What differs between JDK serialization and Marshalling.
pub trait ObjectStream<'a> {
    /// Whether `writeUTF` gives a length as four bytes that count UTF-16 units, and not as two that
    /// count bytes.
    const COUNTS_UNITS: bool;

    /// Whether an `EnumSet` or an `EnumMap` is read as one. Kryo's reader gives a linked set or map.
    fn keeps_enums(&self) -> bool {
        true
    }

    fn value(&mut self, input: &mut Cursor, tree: &mut Tree<'a>) -> Result<Node<'a>>;

    /// Reads the header of a block of raw data, or the mark after the last, if one comes next.
    fn block(input: &mut Cursor) -> Result<Block>;
}

pub enum Block {
    Data(usize),
    End,
    Other,
}

/// Reads raw data and objects up to the end mark.
pub fn extras<'a, F: ObjectStream<'a>>(
    format: &mut F,
    input: &mut Cursor,
    tree: &mut Tree<'a>,
    parts: &mut Parts<'a>,
) -> Result<()> {
    loop {
        match F::block(input)? {
            Block::End => return Ok(()),
            Block::Data(length) => parts.data.extend_from_slice(input.take(length)?),
            Block::Other => {
                let node = format.value(input, tree)?;
                tree.pay_for(&node)?;
                parts.objects.push(node);
            }
        }
    }
}

pub fn read<'a, F: ObjectStream<'a>>(
    format: &mut F,
    input: &mut Cursor,
    tree: &mut Tree<'a>,
    class: &Descriptor,
) -> Result<Node<'a>> {
    let open = tree.open()?;
    let mut parts = Parts { name: class.name, counts_units: F::COUNTS_UNITS, ..Parts::default() };
    parts.keeps_enums = format.keeps_enums();
    let levels: Vec<_> =
        class.lineage().take(if class.body == Body::External { 1 } else { usize::MAX }).collect();
    for level in levels.into_iter().rev() {
        let in_jdk = tree.str(level.name).starts_with("java.");
        for (name, primitive_type) in &level.fields {
            let value = match primitive_type {
                Some(of) => primitive(input, tree, *of),
                None => format.value(input, tree),
            };
            let value = value.map_err(|cause| cause.at(tree.str(level.name), tree.str(*name)))?;
            tree.push(Node { key: Key::Stored(*name), ..value })?;
        }
        let before = (parts.data.len(), parts.objects.len());
        if level.body != Body::Fields {
            extras(format, input, tree, &mut parts)?;
        }
        parts.custom |= !in_jdk && before != (parts.data.len(), parts.objects.len());
        if in_jdk {
            parts.base = level.name;
        }
    }
    parts.fields = tree.close(open);
    let node = jdk_values::interpret(tree, parts)?;
    if let (Data::Object(fields), Some(_)) = (node.data, &class.superclass) {
        mark_hidden(tree, fields)?;
    }
    Ok(node)
}

/// Puts `super.` before the name of each field that a subclass hides, as a schema does.
fn mark_hidden(tree: &mut Tree, fields: Span) -> Result<()> {
    let mut seen = HashMap::<String, usize>::new();
    for place in fields.range().rev() {
        let name = tree.key(&tree.nodes[place]).to_owned();
        let times = seen.entry(name.clone()).or_default();
        if *times > 0 {
            let name = "super.".repeat(*times) + &name;
            tree.charge(name.len())?;
            tree.nodes[place].key = Key::Stored(tree.store(&name));
        }
        *times += 1;
    }
    Ok(())
}

/// A value of a primitive type, or of its box.
pub fn primitive<'a>(input: &mut Cursor, tree: &mut Tree<'a>, of: ClassId) -> Result<Node<'a>> {
    let class = if let ValueForm::Primitive(boxed, _) = tree.table.form(of) { boxed } else { of };
    let data = match class {
        jdk::BOOLEAN => Data::Bool(input.boolean()?),
        jdk::BYTE => Data::Int((input.byte()? as i8).into()),
        jdk::SHORT => Data::Int(i16::from_be_bytes(input.array()?).into()),
        jdk::INTEGER => Data::Int(i32::from_be_bytes(input.array()?).into()),
        jdk::LONG => Data::Int(i64::from_be_bytes(input.array()?)),
        jdk::FLOAT => Data::Float(f32::from_be_bytes(input.array()?)),
        jdk::DOUBLE => Data::Double(f64::from_be_bytes(input.array()?)),
        _ => return Ok(tree.character(u16::from_be_bytes(input.array()?))),
    };
    Ok(Node::of(class, data))
}

/// Reads `count` values of a type if it is primitive, and otherwise objects.
pub fn values<'a, F: ObjectStream<'a>>(
    format: &mut F,
    input: &mut Cursor,
    tree: &mut Tree<'a>,
    count: usize,
    of: Option<ClassId>,
) -> Result<Span> {
    let open = tree.open()?;
    for _ in 0..count {
        let node = match of {
            Some(of) => primitive(input, tree, of)?,
            None => format.value(input, tree)?,
        };
        tree.push(node)?;
    }
    Ok(tree.close(open))
}

/// The elements of an array of the class that is named at `name`.
pub fn array<'a, F: ObjectStream<'a>>(
    format: &mut F,
    input: &mut Cursor,
    tree: &mut Tree<'a>,
    name: Span,
    count: usize,
) -> Result<Node<'a>> {
    let node = Node::new(tree.class_at(name), Data::Null);
    let of = node
        .known_class()
        .map(ClassId::component)
        .filter(|of| matches!(tree.table.form(*of), ValueForm::Primitive(..)));
    let data = match of {
        Some(jdk::PRIMITIVE_BYTE) => Data::Bytes(tree.store_bytes(input.take(count)?)),
        Some(jdk::PRIMITIVE_CHAR) => {
            return Ok(tree.characters(input.take(count.saturating_mul(2))?, u16::from_be_bytes));
        }
        _ => Data::List(values(format, input, tree, count, of)?),
    };
    Ok(Node { data, ..node })
}
