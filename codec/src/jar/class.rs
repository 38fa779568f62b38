//! A class as a schema declares it.

use super::classfile::code::Step;
use super::classfile::signature::Type;
use super::classfile::{self, ClassFile, Flags};
use super::json::Json;
use super::serial::Serial;
use crate::error::{Result, bail};

const KRYO: &str = "com.esotericsoftware.kryo.";

/// The rules by which classes are described.
#[derive(Clone, Copy, PartialEq)]
pub enum Rules {
    Current,
    /// Those by which the earliest files of version 1 were made, so that such a file still matches.
    FirstRelease,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ClassKind {
    Open,
    Final,
    Abstract,
    Interface,
    Record,
    Enum,
    /// A class that cannot be described, with the reason.
    Opaque(&'static str),
}

#[derive(Debug)]
pub struct Class {
    pub name: String,
    pub kind: ClassKind,
    /// Type parameters, each with its bound.
    pub parameters: Vec<(String, Type)>,
    pub superclass: Option<Type>,
    pub interfaces: Vec<Type>,
    /// The interfaces by which it is a collection or a map. Only those keep their type arguments.
    pub containers: Vec<Type>,
    pub fields: Vec<Field>,
    /// An enum's constants in order, each with the class of its body if it has one.
    pub constants: Vec<(String, Option<String>)>,
    pub serial: Option<Serial>,
    /// How Jackson 2 writes it, if that is known.
    pub json: Option<Json>,
    pub json3: Option<Json>,
    pub missing_interfaces: Vec<String>,
}

#[derive(Debug)]
pub struct Field {
    pub name: String,
    pub declared: Type,
    /// None if Jackson leaves the field out.
    pub json_name: Option<String>,
}

impl Class {
    pub fn missing(name: &str) -> Self {
        Self::empty(name, ClassKind::Opaque("was not found (add its jar with --with)"))
    }

    fn empty(name: &str, kind: ClassKind) -> Self {
        Self {
            name: name.to_owned(),
            kind,
            parameters: Vec::new(),
            superclass: None,
            interfaces: Vec::new(),
            containers: Vec::new(),
            fields: Vec::new(),
            constants: Vec::new(),
            serial: None,
            json: None,
            json3: None,
            missing_interfaces: Vec::new(),
        }
    }

    /// What the class's own file shows.
    pub fn new(file: &ClassFile, rules: Rules) -> Result<Self> {
        let mut class = Self::empty(&file.name, kind(file));
        if let ClassKind::Opaque(_) = class.kind {
            return Ok(class);
        }
        let own = |of: &Type| without_outer_variables(file, of, &Type::object());
        class.interfaces = file.interfaces.iter().map(own).collect();
        if class.kind == ClassKind::Enum {
            class.constants = constants(file)?;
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
        let computed = self.json.iter().flat_map(Json::computed_types);
        for held in fields.chain(bounds).chain(given).chain(computed) {
            held.classes(&mut found);
        }
        found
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

fn kind(file: &ClassFile) -> ClassKind {
    let stored = file.fields.iter().filter(|field| field.is_stored());
    let mut annotations = stored.map(|field| &field.annotations).chain([&file.annotations]);
    if file.interfaces.iter().any(|interface| interface.name.starts_with(KRYO))
        || annotations.any(|all| all.find(|name| name.contains(KRYO)).is_some())
    {
        return ClassKind::Opaque("customises how Kryo writes it");
    }
    match file.flags {
        _ if file.extends("java.lang.Enum") => ClassKind::Enum,
        _ if file.is_record() => ClassKind::Record,
        flags if flags.any(Flags::INTERFACE) => ClassKind::Interface,
        flags if flags.any(Flags::ABSTRACT) => ClassKind::Abstract,
        flags if flags.any(Flags::FINAL) => ClassKind::Final,
        _ => ClassKind::Open,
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

/// Only the code that makes the constants shows their order, and which of them have a body.
fn constants(file: &ClassFile) -> Result<Vec<(String, Option<String>)>> {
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
    if constants.len() != declared.len() {
        bail!("cannot read the class {}: the order of its constants cannot be told", file.name);
    }
    Ok(constants)
}
