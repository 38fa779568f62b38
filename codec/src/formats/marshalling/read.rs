//! From River's bytes to a tree.

use std::rc::Rc;

use super::tags::*;
use crate::compare::SerialVersions;
use crate::cursor::Cursor;
use crate::error::{Result, bail, error};
use crate::formats::serialization::form::Body;
use crate::formats::serialization::read::instance::{self, Block, Descriptor, ObjectStream};
use crate::formats::serialization::read::jdk_values;
use crate::limits;
use crate::scalar::utf16;
use crate::schema::class::ValueForm;
use crate::schema::{Schema, jdk};
use crate::tree::back_references::BackReferences;
use crate::tree::{ClassRef, Data, Node, Span, Tree};

pub fn read<'a>(tree: &mut Tree<'a>, bytes: &[u8]) -> Result<Node<'a>> {
    let mut input = Cursor::new(bytes);
    if input.byte()? != VERSION {
        bail!("not Marshalling, which starts with {VERSION:02x}");
    }
    let root = Reader::default().value(&mut input, tree)?;
    input.finish()?;
    Ok(root)
}

pub fn serial_versions(bytes: &[u8]) -> Option<SerialVersions> {
    let mut tree = Tree::for_reading(Schema::builtins(), bytes).ok()?;
    let mut reader = Reader::default();
    reader.value(&mut Cursor::new(bytes.strip_prefix(&[VERSION])?), &mut tree).ok()?;
    let classes = reader.classes.iter().flatten().map(|class| &*class.descriptor);
    Some(instance::serial_versions(&tree, classes))
}

#[derive(Clone)]
struct Class {
    descriptor: Rc<Descriptor>,
    id: u8,
}

#[derive(Default)]
struct Reader<'a> {
    back_references: BackReferences<'a>,
    /// None while its descriptor is being read.
    classes: Vec<Option<Class>>,
}

/// `size` is 0 for empty, and 1 to 3 for a count of one, two or four bytes.
fn count(input: &mut Cursor, size: u8) -> Result<usize> {
    Ok(match size {
        0 => 0,
        1 => usize::from(input.byte()?.wrapping_sub(1)) + 1,
        2 => usize::from(u16::from_be_bytes(input.array()?).wrapping_sub(1)) + 1,
        _ => u32::from_be_bytes(input.array()?) as usize,
    })
}

/// The position that a back-reference points at, among `known` earlier things.
fn earlier(input: &mut Cursor, id: u8, known: usize) -> Result<usize> {
    Ok(match id {
        NEAR_OBJECT | NEAR_CLASS => known.wrapping_sub(0x100 - usize::from(input.byte()?)),
        NEARISH_OBJECT | NEARISH_CLASS => {
            known.wrapping_sub(0x1_0000 - usize::from(u16::from_be_bytes(input.array()?)))
        }
        _ => count(input, 3)?,
    })
}

fn string(input: &mut Cursor, tree: &mut Tree, size: u8) -> Result<Span> {
    let units = count(input, size)?;
    Ok(tree.store(&utf16::read_units(input, units)?))
}

/// The name of an array of the class that is named at `element`.
fn array_name(tree: &mut Tree, element: Span) -> Result<Span> {
    let name = match (tree.table.find(tree.str(element)), tree.str(element)) {
        (Some(class), _) => tree.table.name(class.array(1)).into_owned(),
        (None, name) if name.starts_with('[') => format!("[{name}"),
        (None, name) => format!("[L{name};"),
    };
    tree.charge(name.len())?;
    Ok(tree.store(&name))
}

impl<'a> Reader<'a> {
    fn simple(&mut self, input: &mut Cursor, tree: &mut Tree<'a>) -> Result<Node<'a>> {
        match input.byte()? {
            NULL | REVERSE_ORDER => Ok(Node::NULL),
            id @ (TRUE | FALSE) => Ok(Node::of(jdk::BOOLEAN, Data::Bool(id == TRUE))),
            id @ FIRST_BOX..TRUE => {
                instance::primitive(input, tree, BOXES[usize::from(id - FIRST_BOX)].0)
            }
            id @ (NEAR_OBJECT | NEARISH_OBJECT | FAR_OBJECT) => {
                self.back_references.get(earlier(input, id, self.back_references.len())?, tree)
            }
            id @ EMPTY_STRING..EMPTY_ARRAY => {
                let node =
                    Node::of(jdk::STRING, Data::Str(string(input, tree, id - EMPTY_STRING)?));
                if id == EMPTY_STRING { Ok(node) } else { self.back_references.add(tree, node) }
            }
            id => match numbered(id) {
                Some(class @ (jdk::EMPTY_LIST | jdk::EMPTY_SET)) => {
                    Ok(Node::of(class, Data::List(Span::default())))
                }
                Some(class @ jdk::EMPTY_MAP) => Ok(Node::of(class, Data::Map(Span::default()))),
                _ => match class_object(id) {
                    Some(name) => Ok(Node::of(jdk::CLASS, Data::Str(tree.store(&name)))),
                    None => bail!("a byte does not start a value that we can read in Marshalling"),
                },
            },
        }
    }

    fn name(&mut self, input: &mut Cursor, tree: &mut Tree<'a>) -> Result<Span> {
        match self.simple(input, tree)?.data {
            Data::Str(text) => Ok(text),
            _ => bail!("a name is not a string"),
        }
    }

    fn class(&mut self, input: &mut Cursor, tree: &mut Tree<'a>, nesting: usize) -> Result<Class> {
        if nesting > limits::ANCESTORS {
            bail!("a class has over {} superclasses", limits::ANCESTORS);
        }
        let id = input.byte()?;
        let (name, body) = match id {
            NEAR_CLASS | NEARISH_CLASS | FAR_CLASS => {
                let class =
                    self.classes.get(earlier(input, id, self.classes.len())?).cloned().flatten();
                return class.ok_or_else(|| error!("a back-reference points at no earlier class"));
            }
            SERIALIZABLE_CLASS => (self.name(input, tree)?, Body::Fields),
            WRITE_OBJECT_CLASS => (self.name(input, tree)?, Body::FieldsAndMore),
            EXTERNAL_CLASS => (string(input, tree, 3)?, Body::External),
            PLAIN_CLASS | ENUM_CLASS => (string(input, tree, 3)?, Body::Fields),
            ARRAY_CLASS => {
                let element = self.class(input, tree, nesting + 1)?;
                (array_name(tree, element.descriptor.name)?, Body::Fields)
            }
            _ => {
                let class = numbered(id)
                    .ok_or_else(|| error!("the kind of class {id:#04x} is not supported"))?;
                let name = tree.store(&tree.table.name(class));
                let mut descriptor = Descriptor::named(name, Body::Fields);
                // These two have a number in place of a descriptor, and yet their usual body.
                match id {
                    COPY_ON_WRITE_LIST => descriptor.body = Body::FieldsAndMore,
                    COPY_ON_WRITE_SET => descriptor.fields.push((tree.store("al"), None)),
                    _ => {}
                }
                return Ok(Class { descriptor: descriptor.share()?, id });
            }
        };
        let mut descriptor = Descriptor::named(name, body);
        let position = self.classes.len();
        self.classes.push(None);
        if matches!(id, SERIALIZABLE_CLASS | WRITE_OBJECT_CLASS | EXTERNAL_CLASS) {
            descriptor.version = Some(i64::from_be_bytes(input.array()?));
        }
        if matches!(id, SERIALIZABLE_CLASS | WRITE_OBJECT_CLASS) {
            for _ in 0..count(input, 3)? {
                let name = self.name(input, tree)?;
                let [kind, _unshared] = input.array()?;
                let primitive = numbered(kind)
                    .filter(|of| matches!(tree.table.form(*of), ValueForm::Primitive(..)));
                descriptor.fields.push((name, primitive));
            }
            let superclass = self.class(input, tree, nesting + 1)?;
            descriptor.superclass =
                (superclass.id != OBJECT_CLASS).then_some(superclass.descriptor);
        }
        let class = Class { descriptor: descriptor.share()?, id };
        self.classes[position] = Some(class.clone());
        Ok(class)
    }

    fn object(&mut self, input: &mut Cursor, tree: &mut Tree<'a>) -> Result<Node<'a>> {
        if input.peek()? == CLASS_CLASS {
            input.byte()?;
            let name = self.class(input, tree, 0)?.descriptor.name;
            return Ok(Node::of(jdk::CLASS, Data::Str(name)));
        }
        let Class { descriptor, id } = self.class(input, tree, 0)?;
        let begun = self.back_references.begin(tree)?;
        let node = match id {
            ENUM_CLASS => {
                Node::new(tree.class_at(descriptor.name), Data::Str(string(input, tree, 3)?))
            }
            SERIALIZABLE_CLASS | WRITE_OBJECT_CLASS | EXTERNAL_CLASS | COPY_ON_WRITE_LIST
            | COPY_ON_WRITE_SET => instance::read(self, input, tree, &descriptor)?,
            _ => bail!("an object is of a class that cannot be serialized"),
        };
        Ok(self.back_references.finish(begun, tree, node))
    }

    fn array(&mut self, input: &mut Cursor, tree: &mut Tree<'a>, size: u8) -> Result<Node<'a>> {
        let count = count(input, size)?;
        let element = self.class(input, tree, 0)?;
        let begun = self.back_references.begin(tree)?;
        let node = if numbered(element.id) == Some(jdk::PRIMITIVE_BOOLEAN) {
            let bits = input.take(count.div_ceil(8))?;
            tree.charge(count.saturating_mul(size_of::<Node>()))?;
            let items = (0..count)
                .map(|n| Node::of(jdk::BOOLEAN, Data::Bool(bits[n / 8] >> (n % 8) & 1 == 1)));
            Node::of(jdk::PRIMITIVE_BOOLEAN.array(1), Data::List(tree.rearranged(items)))
        } else {
            let name = array_name(tree, element.descriptor.name)?;
            instance::array(self, input, tree, name, count)?
        };
        Ok(self.back_references.finish(begun, tree, node))
    }

    fn collection(
        &mut self,
        input: &mut Cursor,
        tree: &mut Tree<'a>,
        count: usize,
    ) -> Result<Node<'a>> {
        let id = input.byte()?;
        let class = if id == ENUM_SET_PROXY { Some(jdk::ENUM_SET) } else { numbered(id) };
        let class = class.unwrap_or(jdk::OBJECT);
        let mut read_as = ClassRef::Known(class);
        if matches!(class, jdk::ENUM_SET | jdk::ENUM_MAP) {
            let of = self.class(input, tree, 0)?.descriptor.name;
            tree.charge(of.len())?;
            read_as = jdk_values::of_enum(tree, class, Some(tree.str(of)));
        }
        let begun = self.back_references.begin(tree)?;
        let data = match tree.table.form(class) {
            ValueForm::Collection(_) => {
                Data::List(instance::values(self, input, tree, count, None)?)
            }
            ValueForm::Map(_) => {
                Data::Map(instance::values(self, input, tree, count.saturating_mul(2), None)?)
            }
            _ => bail!("the kind of collection {id:#04x} is not supported"),
        };
        Ok(self.back_references.finish(begun, tree, Node::new(read_as, data)))
    }

    /// An unmodifiable view is read as what it shows.
    fn view(&mut self, input: &mut Cursor, tree: &mut Tree<'a>) -> Result<Node<'a>> {
        let begun = self.back_references.begin(tree)?;
        tree.descend()?;
        let node = self.value(input, tree)?;
        tree.ascend();
        Ok(self.back_references.finish(begun, tree, node))
    }
}

impl<'a> ObjectStream<'a> for Reader<'a> {
    const COUNTS_UNITS: bool = true;

    fn value(&mut self, input: &mut Cursor, tree: &mut Tree<'a>) -> Result<Node<'a>> {
        let before = *input;
        match input.byte()? {
            NEW_OBJECT | NEW_UNSHARED => self.object(input, tree),
            // Four sizes, and then the same four unshared.
            id @ EMPTY_ARRAY..FIRST_BOX => self.array(input, tree, (id - EMPTY_ARRAY) % 4),
            id @ EMPTY_COLLECTION..0x5a => {
                let count = count(input, (id - EMPTY_COLLECTION) % 4)?;
                self.collection(input, tree, count)
            }
            0x7c..=0x81 => self.view(input, tree),
            id => {
                *input = before;
                match numbered(id) {
                    Some(jdk::SINGLETON_LIST | jdk::SINGLETON_SET | jdk::SINGLETON_MAP) => {
                        self.collection(input, tree, 1)
                    }
                    _ => self.simple(input, tree),
                }
            }
        }
    }

    fn block(input: &mut Cursor) -> Result<Block> {
        let width = match input.peek()? {
            SMALL_BLOCK => 1,
            MEDIUM_BLOCK => 2,
            LARGE_BLOCK => 4,
            END_BLOCK => 0,
            _ => return Ok(Block::Other),
        };
        let length = input.take(1 + width)?[1..]
            .iter()
            .fold(0, |length, byte| length << 8 | usize::from(*byte));
        Ok(if width == 0 { Block::End } else { Block::Data(length) })
    }
}
