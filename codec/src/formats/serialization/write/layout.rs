//! What a class's descriptor says, from the schema or from the table of the JDK's classes.

use std::borrow::Cow;
use std::rc::Rc;

use crate::error::{CodecError, Result, bail, error};
use crate::formats::serialization::form::Body;
use crate::formats::serialization::jdk_layouts::{self, JdkLayout};
use crate::scalar::utf16;
use crate::schema::class::{ClassId, ValueForm};
use crate::schema::jdk;
use crate::schema::table::{Class, Serial, Table};

/// The two formats that write `Serializable` objects.
#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Jdk,
    River,
}

pub struct Layout<'t> {
    pub name: &'t str,
    /// The `serialVersionUID`.
    pub version: u64,
    pub body: Body,
    /// The class's own fields, in the order that the format writes them.
    pub fields: Vec<Field<'t>>,
    /// None if the superclass is not `Serializable`.
    pub superclass: Option<Rc<Layout<'t>>>,
    pub in_jdk: bool,
}

pub struct Field<'t> {
    pub name: &'t str,
    /// The JVM's signature of the declared class.
    pub signature: Cow<'t, str>,
    /// Its place among an object's values, of which a superclass's come first.
    pub position: usize,
}

impl Field<'_> {
    /// The letter of the field's type, if that is primitive.
    pub fn primitive(&self) -> Option<u8> {
        if let [letter] = self.signature.as_bytes() { Some(*letter) } else { None }
    }
}

/// The layouts that one payload has needed so far.
pub struct Layouts<'t> {
    table: &'t Table,
    format: Format,
    by_name: foldhash::HashMap<&'t str, Rc<Layout<'t>>>,
}

impl<'t> Layouts<'t> {
    pub fn new(table: &'t Table, format: Format) -> Self {
        Self { table, format, by_name: foldhash::HashMap::default() }
    }

    /// Fails if Java would not write an object of this class field by field.
    pub fn of(&mut self, name: &'t str) -> Result<Rc<Layout<'t>>> {
        self.seen_from(name, None)?.ok_or_else(|| not_serializable(name))
    }

    /// The layout of an array's elements or of a `Class`, or None where the class's name has to do.
    pub fn of_component(&mut self, name: &'t str) -> Result<Option<Rc<Layout<'t>>>> {
        let table = self.table;
        let has_own_form = |class| {
            let class = table.class(class);
            matches!(class.serial, Serial::Refused(_))
                || class.form == ValueForm::Opaque
                || (class.form == ValueForm::Record && self.format == Format::River)
        };
        if table.find(name).is_some_and(|class| lineage(table, class).any(has_own_form)) {
            return Ok(None);
        }
        self.seen_from(name, None)
    }

    /// The layout of one class. Give a `subclass` of it if one is at hand, since the table lists the
    /// fields of an abstract class only in its subclasses.
    fn seen_from(
        &mut self,
        name: &'t str,
        subclass: Option<&'t Class>,
    ) -> Result<Option<Rc<Layout<'t>>>> {
        if let Some(layout) = self.by_name.get(name) {
            return Ok(Some(layout.clone()));
        }
        let layout = match (jdk_layouts::find(name), self.table.find(name)) {
            (Some(known), _) => Some(self.read_jdk_table(known)?),
            (None, Some(class)) if !jdk::is_builtin(class) => self.read_schema(class, subclass)?,
            (None, _) => None,
        };
        let Some(mut layout) = layout else { return Ok(None) };
        layout.fields.sort_by(|a, b| utf16::compare(a.name, b.name));
        if self.format == Format::Jdk {
            layout.fields.sort_by_key(|field| field.primitive().is_none());
        }
        let layout = Rc::new(layout);
        self.by_name.insert(name, layout.clone());
        Ok(Some(layout))
    }

    fn read_jdk_table(&mut self, known: &JdkLayout) -> Result<Layout<'t>> {
        let superclass = known.superclass.map(|name| self.of(name)).transpose()?;
        let above = std::iter::successors(superclass.as_deref(), |it| it.superclass.as_deref());
        let inherited: usize = above.map(|layout| layout.fields.len()).sum();
        let fields = known.fields.iter().zip(inherited..).map(|((name, signature), position)| {
            Field { name, signature: Cow::Borrowed(*signature), position }
        });
        let fields = fields.collect();
        let JdkLayout { name, version, body, .. } = *known;
        Ok(Layout { name, version, body, fields, superclass, in_jdk: true })
    }

    fn read_schema(
        &mut self,
        id: ClassId,
        subclass: Option<&'t Class>,
    ) -> Result<Option<Layout<'t>>> {
        let table = self.table;
        let class = table.class(id);
        let name = class.name.as_str();
        let version = match &class.serial {
            Serial::Version(version) => *version as u64,
            Serial::Absent => return Ok(None),
            Serial::Refused(reason) => bail!("{name} {reason}, so only Java can write it"),
            Serial::Unknown => bail!(
                "a schema of version 1 lacks the serialVersionUID of {name}; make it again with \
                 `redisson-queue schema`"
            ),
        };
        if class.form == ValueForm::Record && self.format == Format::River {
            bail!("{name} is a record, which Redisson's Marshalling can neither write nor read");
        }
        let has_them = |subclass: &&Class| subclass.fields.iter().any(|field| field.owner == id);
        let subclass = match subclass {
            None if class.has_unwritten_fields => table.classes.iter().find(has_them),
            None => Some(class),
            given => given,
        };
        let superclass = match class.superclass {
            Some(superclass) => self.seen_from(&table.class(superclass).name, subclass)?,
            None => None,
        };
        let listed = subclass.map_or(&[][..], |subclass| &subclass.fields);
        let own = listed.iter().enumerate().filter(|(_, field)| field.owner == id);
        let fields = own.map(|(position, field)| Field {
            name: field.name.trim_start_matches("super."),
            signature: signature(table, field.erasure),
            position,
        });
        let fields = fields.collect();
        Ok(Some(Layout { name, version, body: Body::Fields, fields, superclass, in_jdk: false }))
    }
}

/// A class and then its superclasses, as far as the first that is the JDK's.
pub fn lineage(table: &Table, class: ClassId) -> impl Iterator<Item = ClassId> {
    std::iter::successors(Some(class), |class| table.class(*class).superclass)
}

pub fn not_serializable(name: &str) -> CodecError {
    error!("{name} is not Serializable")
}

fn signature(table: &Table, class: ClassId) -> Cow<'static, str> {
    match table.form(class) {
        _ if class == jdk::STRING => "Ljava/lang/String;".into(),
        ValueForm::Primitive(_, letter) => letter.to_string().into(),
        ValueForm::Array => table.name(class).replace('.', "/").into(),
        _ => format!("L{};", table.name(class).replace('.', "/")).into(),
    }
}
