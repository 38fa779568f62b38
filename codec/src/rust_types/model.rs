//! Which Rust type stands for a Java type.

use std::collections::{HashMap, HashSet};

use crate::schema::class::{ClassId, ValueForm};
use crate::schema::jdk;
use crate::schema::json::Mapper;
use crate::schema::table::{Class, Field, Head, Table, Type};

#[derive(Clone, Debug, PartialEq)]
pub enum RustType {
    Scalar(Scalar),
    /// A `JavaValue`.
    Dynamic,
    /// A type parameter of the struct that is being printed.
    Parameter(String),
    List(Box<RustType>),
    Map {
        declared: ClassId,
        key: Box<RustType>,
        value: Box<RustType>,
    },
    Enum(ClassId),
    Struct(ClassId, Vec<RustType>),
    /// An enum with a variant for each class that can stand for this one.
    Choice(ClassId),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar {
    Bool,
    /// With its number of bits.
    Integer(u8),
    F32,
    F64,
    Char,
    Text,
    Bytes,
}

pub struct Model<'t> {
    pub table: &'t Table,
    /// The application's classes, in the order of their names.
    pub classes: Vec<ClassId>,
    /// The structs and enums that can stand for each class, itself included.
    subtypes: HashMap<ClassId, Vec<ClassId>>,
    /// The roots, and the classes that some field or bound names.
    held: HashSet<ClassId>,
}

impl<'t> Model<'t> {
    pub fn new(table: &'t Table) -> Self {
        let ids =
            (jdk::BUILTINS.len()..table.classes.len()).map(|id| ClassId { id: id as u16, dims: 0 });
        let mut classes: Vec<_> = ids.collect();
        classes.retain(|id| {
            !matches!(table.form(*id), ValueForm::Constant(_))
                && !table.class(*id).name.starts_with("java.")
        });
        classes.sort_by_key(|id| &table.class(*id).name);

        let mut subtypes = HashMap::<_, Vec<_>>::new();
        let mut held: HashSet<_> = table.variables.iter().map(|variable| variable.bound).collect();
        held.extend(&table.roots);
        for id in &classes {
            let class = table.class(*id);
            if matches!(class.form, ValueForm::Object | ValueForm::Record | ValueForm::Enum) {
                for ancestor in class.ancestors.iter().filter(|it| !jdk::is_builtin(**it)) {
                    subtypes.entry(*ancestor).or_default().push(*id);
                }
            }
            for of in class.fields.iter().map(|field| &field.declared).chain(&class.contents) {
                add_classes(of, &mut held);
            }
        }
        Self { table, classes, subtypes, held }
    }

    pub fn is_struct(&self, class: ClassId) -> bool {
        !jdk::is_builtin(class)
            && matches!(self.table.form(class), ValueForm::Object | ValueForm::Record)
    }

    /// The variants of the class's [`RustType::Choice`], if it has one.
    pub fn choices(&self, class: ClassId) -> Option<&[ClassId]> {
        let subtypes = self.subtypes.get(&class).filter(|all| all.iter().any(|it| *it != class))?;
        (self.held.contains(&class) || !self.is_struct(class)).then_some(subtypes)
    }

    /// The type of one class itself, whatever subclasses it has.
    pub fn own_type(&self, class: ClassId) -> RustType {
        match self.table.form(class) {
            ValueForm::Enum if !jdk::is_builtin(class) => RustType::Enum(class),
            _ if self.is_struct(class) => RustType::Struct(class, Vec::new()),
            _ => RustType::Dynamic,
        }
    }

    /// `scope` has the types of the parameters of the class in which `of` stands.
    pub fn type_of(&self, of: &Type, scope: &[RustType]) -> RustType {
        let table = self.table;
        let id = match (of.head, of.dims) {
            (Head::Class(jdk::PRIMITIVE_BYTE), 1) => return RustType::Scalar(Scalar::Bytes),
            (Head::Class(jdk::PRIMITIVE_CHAR), 1) => return RustType::Scalar(Scalar::Text),
            (_, 1..) => {
                let element = Type { dims: of.dims - 1, ..of.clone() };
                return RustType::List(self.type_of(&element, scope).into());
            }
            (Head::Variable(id), 0) => {
                return scope
                    .get(table.variables[id].position)
                    .cloned()
                    .unwrap_or(RustType::Dynamic);
            }
            (Head::Class(id), 0) => id,
        };
        let args: Vec<_> = of.args.iter().map(|arg| self.type_of(arg, scope)).collect();
        match (self.own_type(id), &args[..]) {
            _ if self.choices(id).is_some() => RustType::Choice(id),
            (RustType::Struct(..), _) => RustType::Struct(id, args),
            (own @ RustType::Enum(_), _) => own,
            _ if table.is_assignable(id, jdk::MAP) => self.map_type(id, args),
            (_, [content]) if id == jdk::OPTIONAL => content.clone(),
            (_, [element]) if jdk::is_builtin(id) && table.is_assignable(id, jdk::COLLECTION) => {
                RustType::List(element.clone().into())
            }
            _ => scalar(table, id).map_or(RustType::Dynamic, RustType::Scalar),
        }
    }

    fn names_own_map(&self, of: &Type) -> bool {
        let is_own_map = |id| !jdk::is_builtin(id) && self.table.is_assignable(id, jdk::MAP);
        matches!(of.head, Head::Class(id) if is_own_map(id))
            || of.args.iter().any(|arg| self.names_own_map(arg))
    }

    fn map_type(&self, declared: ClassId, args: Vec<RustType>) -> RustType {
        let contents = &self.table.class(declared).contents;
        let contents = if jdk::is_builtin(declared) {
            args
        } else {
            // A map class may hold itself, which no alias in Rust can.
            let type_of = |of| {
                if self.names_own_map(of) { RustType::Dynamic } else { self.type_of(of, &args) }
            };
            contents.iter().map(type_of).collect()
        };
        match <[_; 2]>::try_from(contents) {
            Ok([key, value]) if is_hashable(&key) => {
                RustType::Map { declared, key: key.into(), value: value.into() }
            }
            _ => RustType::Dynamic,
        }
    }
}

/// The properties that Jackson 2 computes. Jackson 3 has one for every getter, which is too many.
pub fn computed_members(class: &Class) -> impl Iterator<Item = &Field> {
    let properties = class.json(Mapper::Two).properties().iter();
    properties.filter(|it| it.member >= class.fields.len()).map(|it| class.member(it.member))
}

pub fn is_primitive(table: &Table, field: &Field) -> bool {
    matches!(table.form(field.erasure), ValueForm::Primitive(..))
}

fn is_hashable(key: &RustType) -> bool {
    use Scalar::*;
    matches!(key, RustType::Enum(_) | RustType::Scalar(Bool | Integer(_) | Char | Text))
}

fn add_classes(of: &Type, found: &mut HashSet<ClassId>) {
    if let Head::Class(class) = of.head {
        found.insert(class);
    }
    for arg in &of.args {
        add_classes(arg, found);
    }
}

fn scalar(table: &Table, class: ClassId) -> Option<Scalar> {
    use ValueForm::*;
    Some(match table.form(class) {
        Primitive(boxed, _) => return scalar(table, boxed),
        Boolean => Scalar::Bool,
        Integer(bits) => Scalar::Integer(bits),
        Date => Scalar::Integer(64),
        Float => Scalar::F32,
        Double => Scalar::F64,
        Character => Scalar::Char,
        Text | Uri | Uuid | ClassName | BigInteger | BigDecimal | Time(_) | Enum => Scalar::Text,
        _ if matches!(class, jdk::CHAR_SEQUENCE | jdk::ZONE_ID) => Scalar::Text,
        _ => return None,
    })
}
