//! From the JDK's object stream to a tree.
//!
//! `instance` collects what was written for one object, and `jdk_values` makes a value of that if the class
//! is the JDK's. Marshalling uses both too.

pub mod instance;
pub mod jdk_values;

use std::collections::HashMap;
use std::rc::Rc;

use self::instance::{Block, Descriptor, ObjectStream};
use self::jdk_values::Parts;
use super::form::Body;
use super::tags::*;
use crate::compare::SerialVersions;
use crate::cursor::Cursor;
use crate::error::{Result, bail, error};
use crate::limits;
use crate::scalar::utf16;
use crate::schema::{Schema, jdk, table};
use crate::tree::back_references::BackReferences;
use crate::tree::{Data, Node, Span, Tree};

pub fn read<'a>(tree: &mut Tree<'a>, bytes: &[u8]) -> Result<Node<'a>> {
    let Some(rest) = bytes.strip_prefix(&super::HEADER) else {
        bail!("not JDK serialization, which starts with ac ed 00 05")
    };
    let mut input = Cursor::new(rest);
    let root = Stream { is_whole_payload: true, ..Stream::default() }.read(&mut input, tree)?;
    input.finish()?;
    Ok(root)
}

pub fn serial_versions(bytes: &[u8]) -> Option<SerialVersions> {
    let mut tree = Tree::for_reading(Schema::builtins(), bytes).ok()?;
    let mut stream = Stream::default();
    stream.read(&mut Cursor::new(bytes.strip_prefix(&super::HEADER)?), &mut tree).ok()?;
    Some(instance::serial_versions(&tree, stream.classes.values().map(Rc::as_ref)))
}

#[derive(Default)]
pub struct Stream<'a> {
    back_references: BackReferences<'a>,
    /// By handle, which classes share with objects.
    classes: HashMap<usize, Rc<Descriptor>>,
    /// How many descriptors are being read, one inside another.
    nesting: usize,
    /// False for a stream inside Kryo's bytes.
    is_whole_payload: bool,
}

fn handle(input: &mut Cursor) -> Result<usize> {
    Ok(u32::from_be_bytes(input.array()?).wrapping_sub(FIRST_HANDLE) as usize)
}

fn utf(input: &mut Cursor, tree: &mut Tree) -> Result<Span> {
    Ok(tree.store(&utf16::read_utf(input)?))
}

impl<'a> Stream<'a> {
    pub fn read(&mut self, input: &mut Cursor, tree: &mut Tree<'a>) -> Result<Node<'a>> {
        let tag = input.peek()?;
        if !matches!(tag, OBJECT | ARRAY | ENUM | CLASS) {
            return self.simple(input, tree);
        }
        input.byte()?;
        let class =
            self.descriptor(input, tree)?.ok_or_else(|| error!("an object has no class"))?;
        let begun = self.back_references.begin(tree)?;
        let node = match tag {
            OBJECT => instance::read(self, input, tree, &class),
            ARRAY => {
                let count = u32::from_be_bytes(input.array()?) as usize;
                instance::array(self, input, tree, class.name, count)
            }
            ENUM => self
                .text(input, tree)
                .map(|name| Node::new(tree.class_at(class.name), Data::Str(name))),
            _ => Ok(Node::of(jdk::CLASS, Data::Str(class.name))),
        }?;
        Ok(self.back_references.finish(begun, tree, node))
    }

    fn simple(&mut self, input: &mut Cursor, tree: &mut Tree<'a>) -> Result<Node<'a>> {
        let text = match input.byte()? {
            NULL => return Ok(Node::NULL),
            REFERENCE => return self.back_references.get(handle(input)?, tree),
            STRING => utf(input, tree)?,
            LONG_STRING => {
                let length =
                    usize::try_from(u64::from_be_bytes(input.array()?)).unwrap_or(usize::MAX);
                tree.store(&utf16::decode(input.take(length)?)?)
            }
            _ => bail!("a byte does not start a value that we can read in JDK serialization"),
        };
        self.back_references.add(tree, Node::of(jdk::STRING, Data::Str(text)))
    }

    fn text(&mut self, input: &mut Cursor, tree: &mut Tree<'a>) -> Result<Span> {
        match self.simple(input, tree)?.data {
            Data::Str(text) => Ok(text),
            _ => bail!("a name is not a string"),
        }
    }

    fn descriptor(
        &mut self,
        input: &mut Cursor,
        tree: &mut Tree<'a>,
    ) -> Result<Option<Rc<Descriptor>>> {
        match input.byte()? {
            NULL => return Ok(None),
            REFERENCE => {
                let class = self.classes.get(&handle(input)?).cloned();
                return class
                    .map(Some)
                    .ok_or_else(|| error!("a back-reference points at no earlier class"));
            }
            CLASS_DESCRIPTOR if self.nesting < limits::ANCESTORS => self.nesting += 1,
            CLASS_DESCRIPTOR => bail!("a class has over {} superclasses", limits::ANCESTORS),
            _ => bail!("a class is a proxy, or its descriptor is malformed"),
        }
        let name = utf(input, tree)?;
        let [version @ .., flags] = input.array::<9>()?;
        let body = if flags & EXTERNALIZABLE != 0 {
            Body::External
        } else if flags & HAS_WRITE_OBJECT != 0 {
            Body::FieldsAndMore
        } else {
            Body::Fields
        };
        let mut class = Descriptor::named(name, body);
        class.version = Some(i64::from_be_bytes(version));
        let handle = self.back_references.len();
        let stand_in = tree.refuse("a class descriptor is not a value");
        self.back_references.add(tree, stand_in)?;
        for _ in 0..u16::from_be_bytes(input.array()?) {
            let primitive = table::primitive(input.byte()?);
            let name = utf(input, tree)?;
            if primitive.is_none() {
                self.text(input, tree)?;
            }
            class.fields.push((name, primitive));
        }
        instance::extras(self, input, tree, &mut Parts::default())?;
        class.superclass = self.descriptor(input, tree)?;
        self.nesting -= 1;
        let class = class.share()?;
        self.classes.insert(handle, class.clone());
        Ok(Some(class))
    }
}

impl<'a> ObjectStream<'a> for Stream<'a> {
    const COUNTS_UNITS: bool = false;

    fn keeps_enums(&self) -> bool {
        self.is_whole_payload
    }

    fn value(&mut self, input: &mut Cursor, tree: &mut Tree<'a>) -> Result<Node<'a>> {
        self.read(input, tree)
    }

    fn block(input: &mut Cursor) -> Result<Block> {
        Ok(match input.peek()? {
            BLOCK => Block::Data(input.array::<2>()?[1].into()),
            LONG_BLOCK => input.array().map(|[_, length @ ..]: [u8; 5]| {
                Block::Data(u32::from_be_bytes(length) as usize)
            })?,
            END_BLOCK => input.byte().map(|_| Block::End)?,
            _ => Block::Other,
        })
    }
}
