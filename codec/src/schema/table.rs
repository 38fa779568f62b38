//! What the formats know about each class.

use std::borrow::Cow;
use std::collections::HashMap;

use super::class::{ClassId, ValueForm};
use super::jdk;
use super::json::{JsonForm, Mapper, TypeInfo};
use crate::error::{CodecError, error};
use crate::redact;

#[derive(Clone, Debug)]
pub struct Type {
    pub head: Head,
    pub dims: u8,
    pub args: Vec<Type>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Head {
    Class(ClassId),
    /// An index into [`Table::variables`].
    Variable(usize),
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    /// Its place among the parameters of its class.
    pub position: usize,
    pub bound: ClassId,
}

#[derive(Clone, Debug)]
pub struct Field {
    /// A field that a subclass hides has `super.` before its name.
    pub name: String,
    /// None if Jackson leaves the field out.
    pub json_name: Option<String>,
    /// In terms of the parameters of the class that has the field, even if it inherits it.
    pub declared: Type,
    /// The declared type, as far as Kryo resolves its variables.
    pub kryo: Type,
    /// The declared class, without type arguments.
    pub erasure: ClassId,
    /// The class that declares it.
    pub owner: ClassId,
}

/// What JDK serialization and Marshalling need to know of one of the application's classes.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Serial {
    /// A schema of version 1 does not say.
    #[default]
    Unknown,
    /// The class is not `Serializable`.
    Absent,
    /// Its `serialVersionUID`.
    Version(i64),
    /// It has a serial form of its own. The reason is a phrase that follows the class's name.
    Refused(String),
}

#[derive(Clone, Debug)]
pub struct Constant {
    pub name: String,
    /// The enum itself, or the class of the constant's body if it has one.
    pub class: ClassId,
}

#[derive(Clone, Debug, Default)]
pub struct Class {
    pub name: String,
    /// The name as Kryo writes it: see [`marked`].
    pub marked_name: Option<Vec<u8>>,
    pub form: ValueForm,
    pub is_final: bool,
    /// The direct superclass of one of the application's classes, unless that is `Object`.
    pub superclass: Option<ClassId>,
    pub serial: Serial,
    /// A subclass that adds no field, so that fields alone cannot tell the two apart.
    pub twin: Option<ClassId>,
    /// Every superclass and interface.
    pub ancestors: Vec<ClassId>,
    pub parameters: usize,
    /// For each type parameter up the hierarchy, the variables that Kryo binds along with it.
    pub aliases: Vec<Vec<usize>>,
    /// The type arguments that a subclass of a collection or a map gives to it.
    pub contents: Vec<Type>,
    /// In the order declared, a superclass's first.
    pub fields: Vec<Field>,
    /// Positions in `fields`, in the order that Kryo writes them.
    pub kryo_order: Vec<usize>,
    /// It is a collection, a map or a date that declares fields, which `fields` leaves out.
    pub has_unwritten_fields: bool,
    /// The getters that Jackson writes and that have no field, named as their properties are.
    pub computed: Vec<Field>,
    /// By [`Mapper`].
    pub json: [JsonForm; 2],
    /// By [`Mapper`].
    pub type_info: [TypeInfo; 2],
    /// An enum's constants, by ordinal.
    pub constants: Vec<Constant>,
    /// The position of each constant, or of each [member](Self::member) by any of its names.
    pub members: HashMap<String, usize>,
}

impl Class {
    pub fn new(name: &str, form: ValueForm) -> Self {
        Self { name: name.to_owned(), marked_name: marked(name), form, ..Self::default() }
    }

    /// A field or, at a position past the fields, a computed property.
    #[inline]
    pub fn member(&self, position: usize) -> &Field {
        self.fields.get(position).unwrap_or_else(|| &self.computed[position - self.fields.len()])
    }

    #[inline]
    pub fn json(&self, mapper: Mapper) -> &JsonForm {
        &self.json[mapper as usize]
    }

    /// The ordinal of the constant that Jackson writes as `text`, if not by its name. None if
    /// it writes several so.
    pub fn constant_in_json(&self, text: &str) -> Option<usize> {
        let (first, last) = self.json.iter().find_map(|form| {
            let JsonForm::Constants(literals) = form else { return None };
            let first = literals.iter().position(|it| it.text() == text)?;
            Some((first, literals.iter().rposition(|it| it.text() == text)?))
        })?;
        (first == last).then_some(first)
    }

    /// The position of the field that Jackson writes in place of the whole object.
    pub fn json_value(&self) -> Option<usize> {
        self.json.iter().find_map(|form| match form {
            JsonForm::Value(position) => Some(*position),
            _ => None,
        })
    }
}

#[derive(Clone, Debug, Default)]
pub struct Table {
    pub classes: Vec<Class>,
    pub variables: Vec<Variable>,
    pub by_name: ByName<String, ClassId>,
    pub by_marked_name: ByName<Vec<u8>, ClassId>,
    /// The application's classes by their names without the package; `None` if two share a name.
    pub by_simple_name: ByName<String, Option<ClassId>>,
    /// The classes that the schema was made for.
    pub roots: Vec<ClassId>,
    /// Whether any property has a date pattern.
    pub has_patterns: bool,
    /// Whether any class has a map whose entries Jackson spreads among the properties.
    pub has_spreads: bool,
}

impl Table {
    /// Makes a class known by a name. Returns the class that had the name before, if any.
    pub fn add_name(&mut self, name: &str, class_id: ClassId) -> Option<ClassId> {
        if let Some(marked) = marked(name) {
            self.by_marked_name.insert(marked, class_id);
        }
        self.by_name.insert(name.to_owned(), class_id)
    }

    /// The class itself, or an array's innermost element.
    #[inline]
    pub fn class(&self, class_id: ClassId) -> &Class {
        &self.classes[usize::from(class_id.id)]
    }

    #[inline]
    pub fn form(&self, class_id: ClassId) -> ValueForm {
        if class_id.dims > 0 { ValueForm::Array } else { self.class(class_id).form }
    }

    /// The enum of a constant that has a body. Any other class is itself.
    #[inline]
    pub fn declaring(&self, class_id: ClassId) -> ClassId {
        if let ValueForm::Constant(owner) = self.form(class_id) { owner } else { class_id }
    }

    /// The class's name, as `Class.getName` spells it.
    #[inline]
    pub fn name(&self, class_id: ClassId) -> Cow<'_, str> {
        let class = self.class(class_id);
        if class_id.dims == 0 {
            return Cow::Borrowed(&class.name);
        }
        let brackets = "[".repeat(class_id.dims.into());
        Cow::Owned(match class.form {
            ValueForm::Primitive(_, letter) => format!("{brackets}{letter}"),
            _ => format!("{brackets}L{};", class.name),
        })
    }

    /// Finds a class by its name, as `Class.getName` spells it.
    #[inline]
    pub fn find(&self, name: &str) -> Option<ClassId> {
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
    pub fn find_loosely(&self, name: &str) -> Option<ClassId> {
        if is_qualified(name) { self.find(name) } else { *self.by_simple_name.get(name)? }
    }

    /// Finds a common JDK class by its name without the package.
    pub fn find_in_jdk(&self, name: &str) -> Option<ClassId> {
        let in_package = |package| self.find(&format!("{package}.{name}"));
        ["java.lang", "java.util", "java.math", "java.time"].iter().find_map(in_package)
    }

    #[inline]
    pub fn is_assignable(&self, class: ClassId, slot: ClassId) -> bool {
        let takes_all = matches!(
            ClassId { dims: 0, ..slot },
            jdk::OBJECT | jdk::SERIALIZABLE | jdk::CLONEABLE | jdk::COMPARABLE
        );
        class == slot
            || (takes_all && class.dims >= slot.dims)
            || (class.dims == slot.dims
                && self.class(class).ancestors.iter().any(|ancestor| ancestor.id == slot.id))
    }

    /// Why no value of an abstract or opaque class can be read or written.
    #[cold]
    pub fn unsupported(&self, class_id: ClassId) -> CodecError {
        let name = self.name(class_id);
        let error = match self.class(class_id).form {
            ValueForm::Opaque => error!(
                "{name} is not supported: it has a serializer of its own, or `redisson-queue \
                 schema` did not find it"
            ),
            _ => error!("{name} has no instances"),
        };
        error.certain()
    }

    #[cold]
    pub fn unknown(&self, name: &str) -> CodecError {
        let name = redact::class_name(name);
        let error = if name.starts_with("java.") {
            error!("the class {name} is not supported")
        } else if self.classes.len() == jdk::BUILTINS.len() {
            error!("{name} is not a JDK class; pass a schema made by `redisson-queue schema`")
        } else {
            error!("{name} is not in the schema; name it to `redisson-queue schema`")
        };
        error.certain()
    }
}

/// An ASCII name, with the top bit set on its last byte in place of a length.
fn marked(name: &str) -> Option<Vec<u8>> {
    let (last, head) =
        name.as_bytes().split_last().filter(|_| name.len() > 1 && name.is_ascii())?;
    Some([head, &[last | 0x80]].concat())
}

/// Payloads only look names up and never add one, so the hash can be a quick one.
type ByName<K, V> = foldhash::HashMap<K, V>;

/// The primitive type with this letter in descriptors.
pub fn primitive(letter: u8) -> Option<ClassId> {
    let has_letter = |form| matches!(form, ValueForm::Primitive(_, l) if l == char::from(letter));
    let id = jdk::BUILTINS.iter().position(|builtin| has_letter(builtin.form))?;
    Some(ClassId { id: id as u16, dims: 0 })
}

/// Whether `Class.getName` could give this text.
pub fn is_class_name(name: &str) -> bool {
    let element = name.trim_start_matches('[');
    let plain = match (name.len() - element.len(), element.as_bytes()) {
        (0, _) => Some(name),
        (1..=255, [letter]) => return primitive(*letter).is_some(),
        (1..=255, _) => element.strip_prefix('L').and_then(|rest| rest.strip_suffix(';')),
        _ => None,
    };
    let is_forbidden = |c: char| c.is_whitespace() || c.is_control() || "/;[]<>".contains(c);
    plain.is_some_and(|it| !it.contains(is_forbidden) && !it.split('.').any(str::is_empty))
}

/// Whether this can only be a Java name, and not a Rust one.
#[inline]
pub fn is_qualified(name: &str) -> bool {
    name.bytes().any(|byte| matches!(byte, b'.' | b'[' | b'$'))
}

pub fn simple_name(name: &str) -> &str {
    name.rsplit(['.', '$']).next().unwrap_or(name)
}
