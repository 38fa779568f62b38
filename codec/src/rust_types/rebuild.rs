//! Does to a value what reading it into the generated types would do, and writing it from them.

use std::collections::BTreeSet;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::model::{Model, RustType, Scalar, computed_members, is_primitive};
use crate::JavaValue;
use crate::error::{Result, bail, error};
use crate::java_format::{JavaFormat, with_first_fit};
use crate::redact::brief;
use crate::scalar::time;
use crate::schema::class::{ClassId, ValueForm};
use crate::schema::table::{Class, Field};
use crate::tree::de::{self, structs};
use crate::tree::{ClassRef, Data, Key, Node, Order, Tree, bind, declare, ser};

/// What came of a payload that the generated types can read.
pub struct Rebuilt {
    pub payload: Result<Vec<u8>>,
    /// What a Rust producer has to do to get these bytes, beyond filling in the fields.
    pub duties: BTreeSet<String>,
}

pub fn rebuild(format: &dyn JavaFormat, payload: &[u8]) -> Result<Rebuilt> {
    let newest = format.classes();
    let model = Model::new(newest.table());
    with_first_fit(format, payload, |schema| {
        let mut read = Tree::for_reading(schema, payload)?;
        let root = format.read(&mut read, payload)?;
        read.check_expected(&root, schema)?;
        let root = declare::root(&mut read, root, schema);
        let root = format.interpret(&mut read, root, schema);

        let class =
            newest.table().find(&read.table.name(read.table.declaring(root.likely_class())));
        let of = class.map_or(RustType::Dynamic, |class| model.own_type(class));
        let written = Tree::for_writing(newest);
        let mut builder = Builder {
            model: &model,
            read: &read,
            written,
            place: String::new(),
            duties: BTreeSet::new(),
        };
        let is_above = |root: &&ClassId| {
            class.is_some_and(|class| class != **root && model.table.is_assignable(class, **root))
        };
        for root in model.table.roots.iter().filter(is_above) {
            let root = model.table.name(*root);
            builder.duties.insert(format!(
                "use the `Any` enum of {root}, also to read, since the queue holds a subclass"
            ));
        }
        let root = builder.value(&root, &of)?;
        let Builder { mut written, duties, .. } = builder;
        let bound = bind::root(&mut written, root, newest, format.target());
        Ok(Rebuilt { payload: bound.and_then(|root| format.write(&written, &root)), duties })
    })
}

/// Puts its name before each member.
fn as_entries<'a>(members: &[Node<'a>]) -> Vec<Node<'a>> {
    let key_of = |member: &Node| match member.key {
        Key::Stored(name) => Node::new(ClassRef::None, Data::Str(name)),
        Key::Borrowed(_) => Node::NULL,
    };
    members.iter().flat_map(|member| [key_of(member), *member]).collect()
}

struct Builder<'b, 'a> {
    model: &'b Model<'a>,
    read: &'b Tree<'a>,
    written: Tree<'a>,
    /// The class and the field that are being rebuilt.
    place: String,
    duties: BTreeSet<String>,
}

impl<'a> Builder<'_, 'a> {
    fn value(&mut self, given: &Node<'a>, of: &RustType) -> Result<Node<'a>> {
        let node = de::content(self.read, given);
        match of {
            RustType::Dynamic | RustType::Parameter(_) => self.through::<JavaValue>(given),
            _ if node.is_null() => {
                bail!("a member is null, so its generated type has to be put in an `Option`")
            }
            RustType::Scalar(scalar) => self.scalar(node, *scalar),
            RustType::List(element) => self.list(node, element),
            RustType::Map { declared, key, value } => self.map(node, *declared, [key, value]),
            RustType::Enum(class) => self.constant(node, *class),
            RustType::Struct(class, args) => self.structure(node, *class, args),
            RustType::Choice(class) => {
                let name = self.read.class_name(node.class);
                let mut choices = self.model.choices(*class).unwrap_or_default().iter();
                let choice = choices.find(|choice| self.model.table.name(**choice) == name);
                let choice = choice
                    .ok_or_else(|| self.read.unfit(node, "a value of a class in the schema"))?;
                self.value(node, &self.model.own_type(*choice))
            }
        }
    }

    fn through<T: Serialize + DeserializeOwned>(&mut self, node: &Node<'a>) -> Result<Node<'a>> {
        ser::add(&mut self.written, &de::deserialize::<T>(self.read, node)?)
    }

    fn scalar(&mut self, node: &Node<'a>, scalar: Scalar) -> Result<Node<'a>> {
        if let (ValueForm::Time(kind), Data::Str(text)) =
            (self.read.table.form(node.likely_class()), node.data)
        {
            let text = self.read.str(text);
            if text.contains(' ') || time::parse(kind, text).is_err() {
                self.duties.insert(format!(
                    "write {} in Java's date pattern, or give the codec that pattern",
                    self.place
                ));
            }
        }
        match scalar {
            Scalar::Bool => self.through::<bool>(node),
            Scalar::Integer(8) => self.through::<i8>(node),
            Scalar::Integer(16) => self.through::<i16>(node),
            Scalar::Integer(32) => self.through::<i32>(node),
            Scalar::Integer(_) => self.through::<i64>(node),
            Scalar::F32 => self.through::<f32>(node),
            Scalar::F64 => self.through::<f64>(node),
            Scalar::Char => self.through::<char>(node),
            Scalar::Text => self.through::<String>(node),
            Scalar::Bytes => self.through::<Vec<u8>>(node),
        }
    }

    fn list(&mut self, node: &Node<'a>, element: &RustType) -> Result<Node<'a>> {
        let Data::List(items) = node.data else { return Err(self.read.unfit(node, "a list")) };
        let open = self.written.open()?;
        for item in self.read.members(items) {
            let item = self.value(item, element)?;
            self.written.push(item)?;
        }
        let data = Data::List(self.written.close(open));
        Ok(Node { order: Order::Given, ..Node::new(ClassRef::None, data) })
    }

    fn map(&mut self, node: &Node<'a>, declared: ClassId, of: [&RustType; 2]) -> Result<Node<'a>> {
        let class = structs::map_class(self.read, node)?;
        let members = match node.data {
            Data::Map(entries) => self.read.members(entries).to_vec(),
            Data::Object(fields) => as_entries(self.read.members(fields)),
            _ => return Err(self.read.unfit(node, "a map")),
        };
        let usual = match self.model.table.form(declared) {
            ValueForm::Abstract(Some(usual)) => usual,
            _ => declared,
        };
        if let Some(class) = class.as_ref().filter(|class| **class != self.model.table.name(usual))
        {
            self.duties.insert(format!("give the map {} the class {}", self.place, brief(class)));
        }
        self.entries(&members, of, class.as_deref())
    }

    /// The map of the entries that stood among an object's properties.
    fn gathered(&mut self, entries: &[Node<'a>], of: &RustType) -> Result<Node<'a>> {
        let [key, value] = match of {
            RustType::Map { key, value, .. } => [&**key, &**value],
            _ => [&RustType::Dynamic; 2],
        };
        self.entries(&as_entries(entries), [key, value], None)
    }

    fn entries(
        &mut self,
        members: &[Node<'a>],
        of: [&RustType; 2],
        class: Option<&str>,
    ) -> Result<Node<'a>> {
        if members.len() > 2 {
            self.duties.insert(format!("fill the map {} in the order that Java does", self.place));
        }
        let open = self.written.open()?;
        for (position, member) in members.iter().enumerate() {
            let member = self.value(member, of[position % 2])?;
            self.written.push(member)?;
        }
        let map = Node::new(ClassRef::None, Data::Map(self.written.close(open)));
        Ok(ser::with_map_class(&mut self.written, map, class))
    }

    fn constant(&mut self, node: &Node<'a>, id: ClassId) -> Result<Node<'a>> {
        let class = self.model.table.class(id);
        let text = self
            .read
            .scalar_text(node)
            .ok_or_else(|| self.read.unfit(node, "an enum's constant"))?;
        let ordinal = class.members.get(&*text).copied().or_else(|| class.constant_in_json(&text));
        let ordinal =
            ordinal.ok_or_else(|| error!("{} has no constant `{}`", class.name, brief(&text)))?;
        let name = self.written.store(&class.constants[ordinal].name);
        Ok(Node::new(ClassRef::Named(self.written.store(&class.name)), Data::Str(name)))
    }

    fn structure(&mut self, node: &Node<'a>, id: ClassId, args: &[RustType]) -> Result<Node<'a>> {
        let class = self.model.table.class(id);
        let members: Vec<_> = class.fields.iter().chain(computed_members(class)).collect();
        let names = members.iter().flat_map(|it| [Some(&it.name), it.json_name.as_ref()]).flatten();
        let names: Vec<_> = names.map(String::as_str).collect();
        let (given, map) = match structs::gathered(self.read, node, &class.name, &names)? {
            Some(gathered) => (Some(gathered.members.into()), gathered.map),
            None => (structs::fields(self.read, node, &class.name, &names)?, None),
        };
        let given = given.ok_or_else(|| self.read.unfit(node, "an object"))?;
        self.refuse_unknown_fields(node, class, &given)?;

        let open = self.written.open()?;
        for (position, member) in members.into_iter().enumerate() {
            let is_named =
                |name: &str| name == member.name || member.json_name.as_deref() == Some(name);
            let value = given.iter().find(|it| is_named(self.read.key(it)));
            self.place = format!("{}.{}", class.name, member.name);
            let is_computed = position >= class.fields.len();
            if is_computed && value.is_some() {
                self.duties.insert(format!("set {} as Java computes it", self.place));
            }
            let of = self.model.type_of(&member.declared, args);
            let value = match (value.filter(|it| !de::content(self.read, it).is_null()), &map) {
                (_, Some((name, entries))) if *name == member.name => self.gathered(entries, &of),
                (Some(value), _) => self.value(value, &of),
                (None, _) if is_computed => continue,
                (None, _) => self.blank(member),
            };
            let value = value.map_err(|cause| cause.at(&class.name, &member.name))?;
            self.written.push(Node { key: Key::Borrowed(&member.name), ..value })?;
        }
        let data = Data::Object(self.written.close(open));
        Ok(Node::new(ClassRef::Named(self.written.store(&class.name)), data))
    }

    /// A struct skips what it has no field for, which is right only for a field that has been removed.
    fn refuse_unknown_fields(
        &self,
        object: &Node,
        class: &Class,
        given: &[Node<'a>],
    ) -> Result<()> {
        let as_read = self.read.table.class(object.likely_class());
        let is_known =
            |name: &str| class.members.contains_key(name) || as_read.members.contains_key(name);
        match given.iter().find(|field| !field.is_null() && !is_known(self.read.key(field))) {
            Some(field) => bail!(
                "the value has `{}`, which the schema of {} lacks, so Rust would not see it; the \
                 class may have changed since the schema was made",
                brief(self.read.key(field)),
                class.name
            ),
            None => Ok(()),
        }
    }

    /// What a struct has for a field that the payload lacks.
    fn blank(&mut self, field: &Field) -> Result<Node<'a>> {
        match self.model.type_of(&field.declared, &[]) {
            _ if !is_primitive(self.model.table, field) => Ok(Node::NULL),
            RustType::Scalar(Scalar::Bool) => ser::add(&mut self.written, &false),
            RustType::Scalar(Scalar::Char) => ser::add(&mut self.written, &'\0'),
            _ => ser::add(&mut self.written, &0),
        }
    }
}
