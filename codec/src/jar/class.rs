//! A class as a schema declares it.

use std::collections::BTreeMap;

use super::classfile::code::Step;
use super::classfile::signature::Type;
use super::classfile::{self, ClassFile, Flags};
use super::json::Json;
use crate::error::{Result, error};
use crate::schema::json::Mapper;
use crate::schema::syntax::{Declaration, FieldDeclaration, Keyword, TypeName};
use crate::schema::table::Serial;

const KRYO: &str = "com.esotericsoftware.kryo.";

/// The interfaces of the JDK that change how a class is written, or that a field may declare.
const SIGNIFICANT_INTERFACES: [&str; 6] = [
    "java.util.Collection",
    "java.util.List",
    "java.util.Set",
    "java.util.Queue",
    "java.util.Map",
    "java.lang.CharSequence",
];

/// Classes by their full names.
pub type Classes = BTreeMap<String, Class>;

/// The rules by which a class file becomes a declaration.
#[derive(Clone, Copy, PartialEq)]
pub enum Rules {
    Current,
    /// The rules of the earliest files of version 1, so that such a file still matches its classes. They
    /// erase a type that names an outer class's type variable, and look at no supertype.
    FirstRelease,
}

#[derive(Default)]
pub struct Class {
    pub name: String,
    pub keyword: Keyword,
    /// Why the class cannot be described, if it is opaque. The phrase follows the class's name.
    pub opaque_reason: Option<&'static str>,
    /// Type parameters, each with its bound.
    pub parameters: Vec<(String, Type)>,
    pub superclass: Option<Type>,
    pub interfaces: Vec<Type>,
    /// The interfaces by which the class is a collection or a map. In a schema, only those keep their
    /// type arguments.
    pub containers: Vec<Type>,
    pub fields: Vec<Field>,
    /// An enum's constants in order, each with the class of its body if it has one.
    pub constants: Vec<(String, Option<String>)>,
    pub serial: Option<Serial>,
    /// How each `Mapper` writes the class, if that is known.
    pub json: [Option<Json>; 2],
    /// The interfaces that were not found, which may add to the JSON or make the class `Serializable`.
    pub missing_interfaces: Vec<String>,
}

pub struct Field {
    pub name: String,
    pub declared: Type,
    /// None if Jackson leaves the field out.
    pub json_name: Option<String>,
}

impl Class {
    pub fn missing(name: &str) -> Self {
        Self::opaque(name, "was not found (add its jar with --with)")
    }

    fn opaque(name: &str, reason: &'static str) -> Self {
        let name = name.to_owned();
        Self { name, keyword: Keyword::Opaque, opaque_reason: Some(reason), ..Self::default() }
    }

    /// Describes the class as far as its own file tells. `reachable` adds what depends on other classes.
    /// The file was found under `name`.
    pub fn new(name: &str, file: &ClassFile, rules: Rules) -> Result<Self> {
        if customises_kryo(file) {
            return Ok(Self::opaque(&file.name, "customises how Kryo writes it"));
        }
        let mut class = Self { name: file.name.clone(), keyword: keyword(file), ..Self::default() };
        let own = |of: &Type| without_outer_variables(file, of, &Type::object());
        class.interfaces = file.interfaces.iter().map(own).collect();
        if class.keyword == Keyword::Enum {
            class.constants = constants(file).ok_or_else(|| {
                error!("cannot read the class {name}: the order of its constants cannot be told")
            })?;
            return Ok(class);
        }
        class.parameters =
            file.parameters.iter().map(|(name, bound)| (name.clone(), own(bound))).collect();
        class.superclass = (file.superclass.as_ref().map(own))
            .filter(|superclass| !superclass.is_any(&["java.lang.Object", "java.lang.Record"]));
        let stored = file.fields.iter().filter(|field| field.is_stored());
        class.fields = stored.map(|field| Field::new(file, field, rules)).collect();
        Ok(class)
    }

    /// The classes whose objects this one may hold.
    pub fn held_types(&self) -> Vec<String> {
        let mut found = Vec::new();
        let fields = self.fields.iter().map(|field| &field.declared);
        let bounds = self.parameters.iter().map(|(_, bound)| bound);
        let given = self.superclass.iter().chain(&self.containers).flat_map(|parent| &parent.args);
        let computed = self.json[Mapper::Two as usize].iter().flat_map(Json::computed_types);
        for held in fields.chain(bounds).chain(given).chain(computed) {
            held.classes(&mut found);
        }
        found
    }

    /// The class's declaration in the schema of `classes`.
    pub fn declaration(&self, classes: &Classes) -> Declaration<'_> {
        let own = self.interfaces.iter().filter_map(|interface| {
            if self.containers.contains(interface) {
                return Some(interface.type_name());
            }
            let name = interface.name.as_str();
            let is_listed = classes.contains_key(name) || SIGNIFICANT_INTERFACES.contains(&name);
            is_listed.then(|| TypeName { args: Vec::new(), ..interface.type_name() })
        });
        let implied = self.containers.iter().filter(|it| !self.interfaces.contains(it));
        let parameters = self.parameters.iter().map(|(name, bound)| {
            (name.as_str(), (bound.name != "java.lang.Object").then(|| bound.type_name()))
        });
        let fields = self.fields.iter().map(|field| FieldDeclaration {
            name: &field.name,
            type_name: field.declared.type_name(),
            json_name: field.json_name.clone(),
        });
        let constants = self.constants.iter().map(|(name, body)| (&**name, body.as_deref()));
        Declaration {
            line: 0,
            keyword: self.keyword,
            name: &self.name,
            parameters: parameters.collect(),
            superclass: self.superclass.as_ref().map(Type::type_name),
            interfaces: own.chain(implied.map(Type::type_name)).collect(),
            fields: fields.collect(),
            constants: constants.collect(),
        }
    }
}

impl Field {
    fn new(class: &ClassFile, field: &classfile::Field, rules: Rules) -> Self {
        let own = without_outer_variables(class, &field.generic, &Type::variable("?"));
        let is_erased =
            own != field.generic && (field.generic.is_variable() || rules == Rules::FirstRelease);
        let annotation = |end| field.annotations.find(|name| name.ends_with(end));
        let renamed = annotation(".annotation.JsonProperty").and_then(|it| it.text("value"));
        let is_ignored = annotation(".annotation.JsonIgnore").is_some_and(|it| it.is_on());
        Self {
            name: field.name.clone(),
            declared: if is_erased { field.erased.clone() } else { own },
            json_name: (!is_ignored).then(|| renamed.unwrap_or(&field.name).to_owned()),
        }
    }
}

fn customises_kryo(file: &ClassFile) -> bool {
    let stored = file.fields.iter().filter(|field| field.is_stored());
    let mut annotations = stored.map(|field| &field.annotations).chain([&file.annotations]);
    file.interfaces.iter().any(|interface| interface.name.starts_with(KRYO))
        || annotations.any(|all| all.find(|name| name.contains(KRYO)).is_some())
}

fn keyword(file: &ClassFile) -> Keyword {
    match file.flags {
        _ if file.extends("java.lang.Enum") => Keyword::Enum,
        _ if file.is_record() => Keyword::Record,
        flags if flags.any(Flags::INTERFACE) => Keyword::Interface,
        flags if flags.any(Flags::ABSTRACT) => Keyword::Abstract,
        flags if flags.any(Flags::FINAL) => Keyword::Final,
        _ => Keyword::Class,
    }
}

/// An inner class may use the type variables of the class around it, which a schema cannot name.
fn without_outer_variables(file: &ClassFile, of: &Type, stand_in: &Type) -> Type {
    if of.is_variable() && !file.parameters.iter().any(|(name, _)| *name == of.name) {
        let plain = if of.dims == 0 { stand_in.clone() } else { Type::object() };
        return Type { dims: of.dims, ..plain };
    }
    let args = of.args.iter().map(|arg| without_outer_variables(file, arg, stand_in)).collect();
    Type { name: of.name.clone(), args, ..*of }
}

/// An enum's constants, each with the class of its body. Only the static initialiser shows their order
/// and their bodies.
fn constants(file: &ClassFile) -> Option<Vec<(String, Option<String>)>> {
    let declared = file.fields.iter().filter(|field| field.flags.any(Flags::ENUM));
    let declared: Vec<_> = declared.map(|field| &field.name).collect();
    let mut constants = Vec::new();
    let mut made = None;
    for step in file.initialiser().iter().flat_map(|initialiser| &initialiser.code) {
        match step {
            Step::New(class) if class.starts_with(&file.name) => _ = made.get_or_insert(class),
            Step::PutStatic(field) if declared.contains(&&field.name) => {
                let body = made.take().filter(|class| **class != file.name);
                constants.push((field.name.clone(), body.cloned()));
            }
            _ => {}
        }
    }
    (constants.len() == declared.len()).then_some(constants)
}
