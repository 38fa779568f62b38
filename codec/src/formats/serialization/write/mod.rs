//! From a bound tree to the JDK's object stream.
//!
//! `describe` gives a value its serial form, with `scalars`, `time`, `containers` and `sorted` for the JDK's
//! classes. `layout` describes the value's class, and `body` joins the two. Marshalling uses these too.

pub mod body;
mod containers;
pub mod describe;
pub mod layout;
mod scalars;
mod sorted;
mod time;

use std::borrow::Cow;

use foldhash::HashMap;

use self::body::ObjectSink;
use self::describe::describe;
use self::layout::{Format, Layout, Layouts};
use super::form::{self, Body, Component, Identity, Object, Value};
use super::jdk_layouts::SEGMENT;
use super::tags::*;
use crate::error::{Result, bail};
use crate::schema::class::{ClassId, ValueForm};
use crate::schema::jdk;
use crate::tree::{Node, Tree};

pub fn write<'a>(tree: &Tree<'a>, root: &Node<'a>) -> Result<Vec<u8>> {
    let capacity = tree.text.len() + tree.bytes.len() + tree.nodes.len() * 48 + 96;
    Writer::new(tree, capacity).write(root)
}

/// What a stream writes once, and afterwards refers to.
#[derive(PartialEq, Eq, Hash)]
enum Once<'t> {
    Instance(Identity<'t>),
    Descriptor(&'t str),
    /// The descriptor of an array of this class.
    Array(Component<'t>),
    /// A field's type, which Java interns.
    Signature(Cow<'t, str>),
}

/// A stream of several objects, of which the later ones refer back to the earlier.
pub struct Writer<'t> {
    tree: &'t Tree<'t>,
    out: Vec<u8>,
    layouts: Layouts<'t>,
    next_handle: u32,
    handles: HashMap<Once<'t>, u32>,
}

impl<'t> ObjectSink<'t> for Writer<'t> {
    const END_BLOCK: u8 = END_BLOCK;

    fn out(&mut self) -> &mut Vec<u8> {
        &mut self.out
    }

    fn value(&mut self, value: &Value<'t>) -> Result<()> {
        match value {
            Value::Node(node) => self.value(&describe(self.tree, node, Format::Jdk)?),
            Value::Shared(identity, _) if self.refers_to(&Once::Instance(*identity)) => Ok(()),
            Value::Shared(identity, value) => self.fresh(value, Some(Once::Instance(*identity))),
            _ => self.fresh(value, None),
        }
    }
}

impl<'t> Writer<'t> {
    pub fn new(tree: &'t Tree<'t>, capacity: usize) -> Self {
        let mut out = Vec::with_capacity(capacity);
        out.extend(super::HEADER);
        let layouts = Layouts::new(tree.table, Format::Jdk);
        Self { tree, out, layouts, next_handle: FIRST_HANDLE, handles: HashMap::default() }
    }

    /// The bytes of the next object. Those of the first start with the stream's header.
    pub fn write(&mut self, node: &'t Node<'t>) -> Result<Vec<u8>> {
        self.value(&Value::Node(node))?;
        Ok(std::mem::take(&mut self.out))
    }

    /// Writes a back-reference if the stream already has this.
    fn refers_to(&mut self, once: &Once<'t>) -> bool {
        let Some(handle) = self.handles.get(once) else { return false };
        self.out.push(REFERENCE);
        self.out.extend(handle.to_be_bytes());
        true
    }

    fn assign_handle(&mut self, once: Option<Once<'t>>) {
        if let Some(once) = once {
            self.handles.insert(once, self.next_handle);
        }
        self.next_handle += 1;
    }

    fn fresh(&mut self, value: &Value<'t>, once: Option<Once<'t>>) -> Result<()> {
        match value {
            Value::Object(object) => self.object(object, once),
            Value::Array(of, items) => {
                self.start_array(*of, items.len(), once)?;
                items.iter().try_for_each(|item| self.value(item))
            }
            _ => self.leaf(value, once),
        }
    }

    fn object(&mut self, object: &Object<'t>, once: Option<Once<'t>>) -> Result<()> {
        let layout = self.layouts.of(object.class)?;
        self.out.push(OBJECT);
        self.descriptor(&layout)?;
        self.assign_handle(once);
        body::write(self, self.tree, &layout, object)
    }

    #[inline(never)]
    fn leaf(&mut self, value: &Value<'t>, once: Option<Once<'t>>) -> Result<()> {
        let table = self.tree.table;
        match value {
            Value::Text(text) => self.string(text, once),
            Value::Block(bytes) => form::put_block(&mut self.out, [BLOCK, LONG_BLOCK], bytes),
            Value::Primitives(of, bytes) => {
                let width = form::letter(table, *of).map_or(1, form::width);
                self.start_array(Component::of(table, *of), bytes.len() / width, once)?;
                self.out.extend_from_slice(bytes);
            }
            Value::Class(name) => {
                self.out.push(CLASS);
                self.any_descriptor(name)?;
                self.assign_handle(once);
            }
            Value::Constant(of, name) => {
                self.out.push(ENUM);
                self.enum_descriptor(*of)?;
                self.assign_handle(once);
                self.string(name, None);
            }
            _ => self.out.push(NULL),
        }
        Ok(())
    }

    fn string(&mut self, text: &str, once: Option<Once<'t>>) {
        let bytes = cesu8::to_java_cesu8(text);
        if let Ok(length) = u16::try_from(bytes.len()) {
            self.out.push(STRING);
            self.out.extend(length.to_be_bytes());
        } else {
            self.out.push(LONG_STRING);
            self.out.extend((bytes.len() as u64).to_be_bytes());
        }
        self.out.extend_from_slice(&bytes);
        self.assign_handle(once);
    }

    /// A descriptor, up to its fields.
    fn start_descriptor(&mut self, name: &str, version: u64, flags: u8) -> Result<()> {
        self.out.push(CLASS_DESCRIPTOR);
        form::put_utf(&mut self.out, name)?;
        self.out.extend(version.to_be_bytes());
        self.out.push(flags);
        Ok(())
    }

    #[inline(never)]
    fn descriptor(&mut self, class: &Layout<'t>) -> Result<()> {
        if self.refers_to(&Once::Descriptor(class.name)) {
            return Ok(());
        }
        let flags = match class.body {
            Body::Fields => SERIALIZABLE,
            Body::FieldsAndMore => SERIALIZABLE | HAS_WRITE_OBJECT,
            Body::External => EXTERNALIZABLE | IN_BLOCKS,
        };
        self.assign_handle(Some(Once::Descriptor(class.name)));
        self.start_descriptor(class.name, class.version, flags)?;
        let Ok(count) = i16::try_from(class.fields.len()) else {
            bail!("{} has more fields than JDK serialization allows", class.name)
        };
        self.out.extend(count.to_be_bytes());
        for field in &class.fields {
            self.out.extend(field.signature.bytes().next());
            form::put_utf(&mut self.out, field.name)?;
            if field.primitive().is_none() {
                let signature = Once::Signature(field.signature.clone());
                if !self.refers_to(&signature) {
                    self.string(&field.signature, Some(signature));
                }
            }
        }
        self.out.push(END_BLOCK);
        match &class.superclass {
            Some(superclass) => self.descriptor(superclass)?,
            None => self.out.push(NULL),
        }
        Ok(())
    }

    /// The descriptor for a `Class`, which may be of any kind, and need not be in the table.
    fn any_descriptor(&mut self, name: &'t str) -> Result<()> {
        let table = self.tree.table;
        let class = Component::named(table, name);
        if let Some(dims) = class.dims.checked_sub(1) {
            return self.array_descriptor(Component { dims, ..class });
        }
        let is_enum = |it: &ClassId| {
            *it == jdk::ENUM || matches!(table.form(*it), ValueForm::Enum | ValueForm::Constant(_))
        };
        if let Some(of) = table.find(name).filter(is_enum) {
            return self.enum_descriptor(of);
        }
        if let Some(layout) = self.layouts.of_component(name)? {
            return self.descriptor(&layout);
        }
        // As for a class that is not `Serializable`. Java accepts that for any class but an enum.
        if !self.refers_to(&Once::Descriptor(name)) {
            self.assign_handle(Some(Once::Descriptor(name)));
            self.start_descriptor(name, 0, 0)?;
            self.out.extend([0, 0, END_BLOCK, NULL]);
        }
        Ok(())
    }

    fn enum_descriptor(&mut self, of: ClassId) -> Result<()> {
        let table = self.tree.table;
        let mut lineage = vec![of, table.declaring(of), jdk::ENUM];
        lineage.dedup();
        for name in lineage.into_iter().map(|class| table.class(class).name.as_str()) {
            if self.refers_to(&Once::Descriptor(name)) {
                return Ok(());
            }
            self.assign_handle(Some(Once::Descriptor(name)));
            self.start_descriptor(name, 0, SERIALIZABLE | IS_ENUM)?;
            self.out.extend([0, 0, END_BLOCK]);
        }
        self.out.push(NULL);
        Ok(())
    }

    #[inline(never)]
    fn start_array(
        &mut self,
        of: Component<'t>,
        count: usize,
        once: Option<Once<'t>>,
    ) -> Result<()> {
        self.out.push(ARRAY);
        self.array_descriptor(of)?;
        self.assign_handle(once);
        self.out.extend((count as u32).to_be_bytes());
        Ok(())
    }

    fn array_descriptor(&mut self, of: Component<'t>) -> Result<()> {
        if !self.refers_to(&Once::Array(of)) {
            let table = self.tree.table;
            let name = match table.find(of.name) {
                Some(class) => table.name(class.array(of.dims).array(1)).into_owned(),
                None => format!("[{}L{};", "[".repeat(of.dims.into()), of.name),
            };
            self.assign_handle(Some(Once::Array(of)));
            self.start_descriptor(&name, array_version(&name, of)?, SERIALIZABLE)?;
            self.out.extend([0, 0, END_BLOCK, NULL]);
        }
        Ok(())
    }
}

/// The `serialVersionUID` of an array: a hash of its name and modifiers.
///
/// An array is public if its elements' class is. A schema does not say, so we take it to be. Java
/// does not check this number when it reads.
fn array_version(name: &str, of: Component) -> Result<u64> {
    const PUBLIC: u32 = 0x001;
    const FINAL_AND_ABSTRACT: u32 = 0x410;
    let modifiers = FINAL_AND_ABSTRACT | if of.name == SEGMENT { 0 } else { PUBLIC };
    let mut hashed = Vec::new();
    form::put_utf(&mut hashed, name)?;
    hashed.extend(modifiers.to_be_bytes());
    let digest = sha1_smol::Sha1::from(hashed).digest().bytes();
    Ok(u64::from_le_bytes(std::array::from_fn(|n| digest[n])))
}
