//! From a bound tree to River's bytes.

use foldhash::HashMap;

use super::tags::*;
use crate::error::Result;
use crate::formats::serialization::form::{self, Body, Component, Identity, Object, Value};
use crate::formats::serialization::write::body::{self, ObjectSink};
use crate::formats::serialization::write::describe::describe;
use crate::formats::serialization::write::layout::{Format, Layout, Layouts};
use crate::scalar::utf16;
use crate::schema::class::{ClassId, Shape, ValueForm};
use crate::schema::{jdk, table};
use crate::tree::{ClassRef, Data, Node, Tree};

pub fn write<'a>(tree: &Tree<'a>, root: &Node<'a>) -> Result<Vec<u8>> {
    let mut out =
        Vec::with_capacity(tree.text.len() + tree.bytes.len() + tree.nodes.len() * 32 + 16);
    out.push(VERSION);
    let mut writer = Writer {
        tree,
        out,
        layouts: Layouts::new(tree.table, Format::River),
        instances: 0,
        shared: HashMap::default(),
        classes: HashMap::default(),
    };
    writer.node(root)?;
    Ok(writer.out)
}

struct Writer<'t> {
    tree: &'t Tree<'t>,
    out: Vec<u8>,
    layouts: Layouts<'t>,
    /// How many instances have a number so far.
    instances: usize,
    shared: HashMap<Identity<'t>, usize>,
    /// Classes are numbered apart from instances.
    classes: HashMap<Component<'t>, usize>,
}

impl<'t> ObjectSink<'t> for Writer<'t> {
    const END_BLOCK: u8 = END_BLOCK;

    fn out(&mut self) -> &mut Vec<u8> {
        &mut self.out
    }

    fn value(&mut self, value: &Value<'t>) -> Result<()> {
        match value {
            Value::Node(node) => self.node(node),
            Value::Shared(identity, _) if self.refers_to_instance(*identity) => Ok(()),
            Value::Shared(identity, value) => self.fresh(value, Some(*identity)),
            _ => self.fresh(value, None),
        }
    }
}

impl<'t> Writer<'t> {
    /// River has short forms of its own for boxes and some containers. All else is as in the JDK.
    fn node(&mut self, node: &'t Node<'t>) -> Result<()> {
        let tree = self.tree;
        let class = node.known_class().unwrap_or(jdk::OBJECT);
        match (BOXES.iter().position(|(boxed, _)| *boxed == class), node.data) {
            (_, Data::Null) => self.out.push(NULL),
            (_, Data::Bool(value)) => self.out.push(if value { TRUE } else { FALSE }),
            (Some(position), _) => {
                self.out.push(FIRST_BOX + position as u8);
                form::put_bits(&mut self.out, BOXES[position].1, form::bits(tree, node));
            }
            _ if class == jdk::REVERSE_ORDER => self.out.push(REVERSE_ORDER),
            (_, Data::List(members) | Data::Map(members)) if self.start_container(node, class) => {
                for member in tree.members(members) {
                    self.node(member)?;
                }
            }
            _ => self.value(&describe(tree, node, Format::River)?)?,
        }
        Ok(())
    }

    /// Writes all that comes before the members, if the container has a short form.
    #[inline(never)]
    fn start_container(&mut self, node: &Node, class: ClassId) -> bool {
        let (shape, size) = match (self.tree.table.form(class), node.data) {
            (ValueForm::Collection(shape), Data::List(items)) => (shape, items.len()),
            (ValueForm::Map(shape), Data::Map(entries)) => (shape, entries.len() / 2),
            _ => return false,
        };
        let id = match number_of(class) {
            None | Some(COPY_ON_WRITE_LIST | COPY_ON_WRITE_SET) => return false,
            Some(_) if class == jdk::ENUM_SET => ENUM_SET_PROXY,
            Some(id) => id,
        };
        if !matches!(shape, Shape::Empty | Shape::Singleton) {
            self.count(EMPTY_COLLECTION, size);
        }
        self.out.push(id);
        if let ClassRef::OfEnum(_, of) = node.class {
            self.enum_class(of);
        }
        if shape != Shape::Empty {
            self.number_instance(None);
        }
        true
    }

    fn fresh(&mut self, value: &Value<'t>, identity: Option<Identity<'t>>) -> Result<()> {
        match value {
            Value::Object(object) => self.object(object, identity),
            Value::Array(of, items) => {
                self.count(EMPTY_ARRAY, items.len());
                self.component(*of)?;
                self.number_instance(identity);
                items.iter().try_for_each(|item| self.value(item))
            }
            // A class is no instance here, and so is never shared.
            Value::Class(name) => self.class(name),
            _ => {
                self.leaf(value, identity);
                Ok(())
            }
        }
    }

    #[inline(never)]
    fn class(&mut self, name: &'t str) -> Result<()> {
        if let Some(id) =
            (0..REVERSE_ORDER).find(|id| class_object(*id).is_some_and(|it| it == name))
        {
            self.out.push(id);
            return Ok(());
        }
        self.out.extend([NEW_OBJECT, CLASS_CLASS]);
        self.component(Component::named(self.tree.table, name))
    }

    fn object(&mut self, object: &Object<'t>, identity: Option<Identity<'t>>) -> Result<()> {
        let layout = self.layouts.of(object.class)?;
        self.out.push(NEW_OBJECT);
        match self.tree.table.find(object.class).and_then(number_of) {
            Some(id) => self.out.push(id),
            None => self.descriptor(&layout),
        }
        self.number_instance(identity);
        body::write(self, self.tree, &layout, object)
    }

    #[inline(never)]
    fn leaf(&mut self, value: &Value<'t>, identity: Option<Identity<'t>>) {
        match value {
            Value::Text(text) => self.string(text, identity),
            Value::Block(bytes) => {
                form::put_block(&mut self.out, [SMALL_BLOCK, LARGE_BLOCK], bytes)
            }
            Value::Primitives(of, bytes) => {
                let width = form::letter(self.tree.table, *of).map_or(1, form::width);
                self.count(EMPTY_ARRAY, bytes.len() / width);
                self.out.extend(number_of(*of));
                if *of == jdk::PRIMITIVE_BOOLEAN {
                    let pack = |eight: &[u8]| eight.iter().rfold(0, |byte, bit| byte << 1 | bit);
                    self.out.extend(bytes.chunks(8).map(pack));
                } else {
                    self.out.extend_from_slice(bytes);
                }
                self.number_instance(identity);
            }
            Value::Constant(of, name) => {
                self.out.push(NEW_OBJECT);
                self.enum_class(*of);
                form::put_units(&mut self.out, name);
                self.number_instance(identity);
            }
            _ => self.out.push(NULL),
        }
    }

    fn count(&mut self, empty_tag: u8, count: usize) {
        let (size, width) = match count {
            0 => (0, 0),
            1..=0x100 => (1, 1),
            0x101..=0x1_0000 => (2, 2),
            _ => (3, 4),
        };
        self.out.push(empty_tag + size);
        self.out.extend(&(count as u32).to_be_bytes()[4 - width..]);
    }

    fn string(&mut self, text: &str, identity: Option<Identity<'t>>) {
        self.count(EMPTY_STRING, utf16::count_units(text));
        self.out.extend_from_slice(&cesu8::to_java_cesu8(text));
        if !text.is_empty() {
            self.number_instance(identity);
        }
    }

    /// The name of a class or a field, which Java interns.
    fn name(&mut self, name: &'t str) {
        let identity = Identity::Named(jdk::STRING, name);
        if !self.refers_to_instance(identity) {
            self.string(name, Some(identity));
        }
    }

    fn number_instance(&mut self, identity: Option<Identity<'t>>) {
        if let Some(identity) = identity {
            self.shared.insert(identity, self.instances);
        }
        self.instances += 1;
    }

    fn number_class(&mut self, class: Component<'t>) {
        self.classes.insert(class, self.classes.len());
    }

    /// Writes a back-reference if the stream already has the instance.
    fn refers_to_instance(&mut self, identity: Identity<'t>) -> bool {
        let Some(number) = self.shared.get(&identity) else { return false };
        let tags = [NEAR_OBJECT, NEARISH_OBJECT, FAR_OBJECT];
        put_reference(&mut self.out, tags, *number, self.instances);
        true
    }

    fn refers_to_class(&mut self, class: Component<'t>) -> bool {
        let Some(number) = self.classes.get(&class) else { return false };
        let tags = [NEAR_CLASS, NEARISH_CLASS, FAR_CLASS];
        put_reference(&mut self.out, tags, *number, self.classes.len());
        true
    }

    #[inline(never)]
    fn descriptor(&mut self, layout: &Layout<'t>) {
        let class = Component { name: layout.name, dims: 0 };
        if self.refers_to_class(class) {
            return;
        }
        self.number_class(class);
        if layout.body == Body::External {
            self.out.push(EXTERNAL_CLASS);
            form::put_units(&mut self.out, layout.name);
            self.out.extend(layout.version.to_be_bytes());
            return;
        }
        let has_more = layout.body == Body::FieldsAndMore;
        self.out.push(if has_more { WRITE_OBJECT_CLASS } else { SERIALIZABLE_CLASS });
        self.name(layout.name);
        self.out.extend(layout.version.to_be_bytes());
        self.out.extend((layout.fields.len() as u32).to_be_bytes());
        for field in &layout.fields {
            self.name(field.name);
            let primitive = field.primitive().and_then(table::primitive).and_then(number_of);
            let is_unshared = false;
            self.out.extend([primitive.unwrap_or(OBJECT_CLASS), is_unshared.into()]);
        }
        match &layout.superclass {
            Some(superclass) => self.descriptor(superclass),
            None => self.out.push(OBJECT_CLASS),
        }
    }

    fn enum_class(&mut self, of: ClassId) {
        self.class_by_name(ENUM_CLASS, Component::of(self.tree.table, of));
    }

    fn class_by_name(&mut self, tag: u8, class: Component<'t>) {
        if !self.refers_to_class(class) {
            self.out.push(tag);
            form::put_units(&mut self.out, class.name);
            self.number_class(class);
        }
    }

    /// The class of an array's elements, or of a `Class`.
    #[inline(never)]
    fn component(&mut self, of: Component<'t>) -> Result<()> {
        let table = self.tree.table;
        let class = table.find(of.name).map(|class| class.array(of.dims));
        if let Some(id) = class.and_then(number_of) {
            self.out.push(id);
        } else if self.refers_to_class(of) {
            return Ok(());
        } else if of.dims > 0 {
            self.out.push(ARRAY_CLASS);
            self.component(Component { dims: of.dims - 1, ..of })?;
            self.number_class(of);
        } else if class.is_some_and(|class| table.form(class) == ValueForm::Enum) {
            self.class_by_name(ENUM_CLASS, of);
        } else if let Some(layout) = self.layouts.of_component(of.name)? {
            self.descriptor(&layout);
        } else {
            self.class_by_name(PLAIN_CLASS, of);
        }
        Ok(())
    }
}

/// Points at the thing with this `number`, of `known` so far: by its distance if that is short.
fn put_reference(out: &mut Vec<u8>, [near, nearish, far]: [u8; 3], number: usize, known: usize) {
    let backwards = number.wrapping_sub(known);
    match known - number {
        0..=0x100 => out.extend([near, backwards as u8]),
        0x101..=0x1_0000 => {
            out.extend([nearish].into_iter().chain((backwards as u16).to_be_bytes()))
        }
        _ => out.extend([far].into_iter().chain((number as u32).to_be_bytes())),
    }
}
