//! Gives every node of a tree its Java class, and the data that the class holds.
//!
//! After this a format only has to write: an object has exactly its class's fields, in the order
//! declared, and every number is in range.

use serde::Serialize;

use super::{ClassRef, Data, Key, Node, Span, Tree};
use crate::error::{Result, bail, brief, error};
use crate::schema::class::{ClassId, Shape, ValueForm};
use crate::schema::table::{Class, Head, Table, Type};
use crate::schema::{Schema, jdk};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Target {
    Binary,
    /// An application's mapper may have its own form for a date, and can name any collection.
    Json,
}

/// A place that Java has declared a type for.
#[derive(Clone, Copy)]
pub(super) struct Slot<'s> {
    pub class: ClassId,
    args: &'s [Type],
    /// Where the variables in `args` get their values.
    scope: Option<&'s Slot<'s>>,
    /// We know the type, but Java has erased it.
    erased: bool,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Root,
    MapKey,
    Other,
}

impl<'s> Slot<'s> {
    const ANY: Self = Self::of(jdk::OBJECT);

    const fn of(class: ClassId) -> Self {
        Self { class, args: &[], scope: None, erased: false, role: Role::Other }
    }

    /// A type that is written in terms of this slot's parameters.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn resolve(&'s self, of: &'s Type, table: &Table) -> Self {
        match of.head {
            Head::Class(class_id) => {
                Self { args: &of.args, scope: Some(self), ..Self::of(class_id.array(of.dims)) }
            }
            Head::Variable(id) => {
                let variable = &table.variables[id];
                let slot = self
                    .argument(variable.position, table)
                    .filter(|slot| slot.class != jdk::OBJECT);
                let slot = slot.unwrap_or(Self::of(variable.bound));
                Self { class: slot.class.array(of.dims), ..slot }
            }
        }
    }

    fn argument(&self, position: usize, table: &Table) -> Option<Self> {
        let slot = self.scope.unwrap_or(&Self::ANY).resolve(self.args.get(position)?, table);
        Some(Self { erased: slot.erased || self.erased, ..slot })
    }

    /// The slot of a container's elements, keys or values. It has `count` type parameters.
    #[inline]
    fn content(&'s self, class: &'s Class, position: usize, count: usize, table: &Table) -> Self {
        if class.contents.len() == count {
            return self.resolve(&class.contents[position], table);
        }
        self.argument(position, table).filter(|_| self.args.len() == count).unwrap_or(Self::ANY)
    }
}

impl<'a> Tree<'a> {
    #[inline]
    pub fn bound<T: Serialize>(
        &mut self,
        value: &T,
        schema: &Schema,
        target: Target,
    ) -> Result<Node<'a>> {
        let root = self.add(value)?;
        self.bind_root(root, schema, target)
    }

    pub fn bind_root(
        &mut self,
        root: Node<'a>,
        schema: &Schema,
        target: Target,
    ) -> Result<Node<'a>> {
        let slot = schema.expected().map_or(Slot::ANY, |of| Slot::ANY.resolve(of, self.table));
        let (class, data) =
            self.bind(&root, &Slot { erased: true, role: Role::Root, ..slot }, target)?;
        Ok(Node::new(class, data))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn bind_member(&mut self, index: usize, slot: &Slot, target: Target) -> Result<()> {
        let node = &self.nodes[index];
        // Most fields already hold what their class needs.
        let settled = match (&node.data, slot.class) {
            (Data::Str(_), jdk::STRING) => Some(jdk::STRING),
            (Data::Int(_), jdk::LONG | jdk::PRIMITIVE_LONG) => Some(jdk::LONG),
            (Data::Int(n), jdk::INTEGER | jdk::PRIMITIVE_INT) if i32::try_from(*n).is_ok() => {
                Some(jdk::INTEGER)
            }
            (Data::Int(_), jdk::DATE) if node.known_class() == Some(jdk::LONG) => Some(jdk::DATE),
            (Data::Double(_), jdk::DOUBLE | jdk::PRIMITIVE_DOUBLE) => Some(jdk::DOUBLE),
            (Data::Bool(_), jdk::BOOLEAN | jdk::PRIMITIVE_BOOLEAN) => Some(jdk::BOOLEAN),
            _ => None,
        };
        let (class, data) = match settled {
            Some(class) => (ClassRef::Known(class), None),
            None => self.bind(&{ *node }, slot, target).map(|(class, data)| (class, Some(data)))?,
        };
        let node = &mut self.nodes[index];
        node.class = class;
        node.declared = if slot.erased { jdk::OBJECT.id } else { slot.class.id };
        if let Some(data) = data {
            node.data = data;
        }
        Ok(())
    }

    fn bind(&mut self, node: &Node<'a>, slot: &Slot, target: Target) -> Result<(ClassRef, Data)> {
        let table = self.table;
        if node.is_null() {
            match (table.form(slot.class), node.class) {
                (ValueForm::Primitive(..), _) => return Err(self.mismatch(node, slot.class)),
                // Rust's `None` is an empty `Optional`. Only a `JavaValue` can make one null.
                (ValueForm::Optional, ClassRef::None) => {}
                _ => return Ok((node.class, Data::Null)),
            }
        }
        let choice = self.choose(node, slot, target)?;
        let class = choice.class;
        let takes_arguments =
            jdk::is_builtin(class) || table.class(class).parameters == slot.args.len();
        let owner = if takes_arguments { slot } else { &Slot::ANY };
        let mut bound = ClassRef::Known(class);
        let data = match table.form(class) {
            ValueForm::Object | ValueForm::Record => {
                self.bind_object(node, class, owner, target)?
            }
            ValueForm::Collection(shape) | ValueForm::Map(shape) => {
                let (members, width) =
                    self.bind_container(node, class, &mut bound, owner, target)?;
                self.arrange(members, width, class, shape, choice.ordered)?;
                if width == 2 { Data::Map(members) } else { Data::List(members) }
            }
            ValueForm::Array if !matches!(class, jdk::BYTES | jdk::CHARS) => {
                let slot =
                    Slot { class: class.component(), erased: false, role: Role::Other, ..*slot };
                let items = self.items(node, class)?;
                items.range().try_for_each(|index| self.bind_member(index, &slot, target))?;
                Data::List(items)
            }
            ValueForm::Optional => self.bind_optional(node, slot, target)?,
            ValueForm::Enum => {
                let ordinal = self.ordinal(node, class)?;
                bound = ClassRef::Known(table.class(class).constants[ordinal].1);
                Data::Int(ordinal as i64)
            }
            _ => self.coerce(node, class, slot.role, target)?,
        };
        Ok((if choice.keeps_name { node.class } else { bound }, data))
    }

    #[inline(never)]
    fn bind_optional(&mut self, node: &Node<'a>, slot: &Slot, target: Target) -> Result<Data> {
        let content = match (node.class, node.data) {
            (ClassRef::Known(jdk::OPTIONAL), Data::List(span)) if span.len() <= 1 => span,
            (_, Data::Null) => Span::default(),
            (class, data) if self.class_name(class) == "java.util.Optional" => {
                self.rearranged([Node::new(ClassRef::None, data)])
            }
            _ => self.rearranged([*node]),
        };
        let slot = slot.content(self.table.class(jdk::OPTIONAL), 0, 1, self.table);
        self.descend()?;
        content.range().try_for_each(|index| self.bind_member(index, &slot, target))?;
        self.ascend();
        Ok(Data::List(content))
    }

    fn items(&mut self, node: &Node<'a>, class: ClassId) -> Result<Span> {
        match node.data {
            Data::List(items) => Ok(items),
            Data::Bytes(span) => {
                self.charge(span.len().saturating_mul(size_of::<Node>()))?;
                let bytes = self.bytes[span.range()].to_vec();
                Ok(self
                    .rearranged(bytes.iter().map(|b| Node::of(jdk::SHORT, Data::Int((*b).into())))))
            }
            _ => Err(self.mismatch(node, class)),
        }
    }

    /// Gives the members, and how many of them make one entry.
    #[inline(never)]
    fn bind_container(
        &mut self,
        node: &Node<'a>,
        class: ClassId,
        bound: &mut ClassRef,
        owner: &Slot,
        target: Target,
    ) -> Result<(Span, usize)> {
        let table = self.table;
        let (members, width) = match (table.form(class), node.data) {
            (ValueForm::Map(_), Data::Map(entries)) if entries.len() % 2 == 0 => (entries, 2),
            (ValueForm::Map(_), Data::Object(fields)) => (self.entries_of(fields), 2),
            (ValueForm::Map(_), _) => return Err(self.mismatch(node, class)),
            _ => (self.items(node, class)?, 1),
        };
        let mut slots = [owner.content(table.class(class), width - 1, width, table); 2];
        if width == 2 {
            slots[0] =
                Slot { role: Role::MapKey, ..owner.content(table.class(class), 0, 2, table) };
        }
        if let ClassRef::OfEnum(_, of) = node.class {
            slots[0].class = of;
        }
        for (position, index) in members.range().enumerate() {
            self.bind_member(index, &slots[position & (width - 1)], target)?;
        }
        if matches!(
            table.form(class),
            ValueForm::Collection(Shape::Enums) | ValueForm::Map(Shape::Enums)
        ) {
            let enum_of = |key: &Node| key.known_class().map(|class_id| table.declaring(class_id));
            let of = self.members(members).first().and_then(enum_of).unwrap_or(slots[0].class);
            let alike =
                self.members(members).iter().step_by(width).all(|key| enum_of(key) == Some(of));
            if table.form(of) != ValueForm::Enum || !alike {
                bail!("a {} needs the constants of one enum from the schema", table.name(class));
            }
            *bound = ClassRef::OfEnum(class, of);
        }
        Ok((members, width))
    }

    fn bind_object(
        &mut self,
        node: &Node<'a>,
        class_id: ClassId,
        owner: &Slot,
        target: Target,
    ) -> Result<Data> {
        let table = self.table;
        let class = table.class(class_id);
        let given = self.fields_of(node).ok_or_else(|| self.mismatch(node, class_id))?;
        let in_order = given.len() == class.fields.len()
            && self.members(given).iter().zip(&class.fields).all(|(n, f)| self.key(n) == f.name);
        let fields = if in_order { given } else { self.put_in_order(given, class)? };
        for (index, field) in fields.range().zip(&class.fields) {
            if target == Target::Binary || field.json_name.is_some() {
                self.bind_member(index, &owner.resolve(&field.declared, table), target)
                    .map_err(|cause| cause.at(&class.name, &field.name))?;
            }
        }
        Ok(Data::Object(fields))
    }

    /// An object's fields. A map with string keys will do, as `#[serde(flatten)]` makes one.
    #[inline]
    pub(super) fn fields_of(&mut self, node: &Node<'a>) -> Option<Span> {
        match node.data {
            Data::Object(fields) => Some(fields),
            Data::Map(entries) => {
                let fields = self.members(entries).as_chunks().0.iter().map(|[key, value]| {
                    let Data::Str(name) = key.data else { return None };
                    Some(Node { key: Key::Stored(name), ..*value })
                });
                let fields: Vec<_> = fields.collect::<Option<_>>()?;
                Some(self.rearranged(fields))
            }
            _ => None,
        }
    }

    #[inline(never)]
    fn put_in_order(&mut self, given: Span, class: &'a Class) -> Result<Span> {
        self.charge(class.fields.len() * size_of::<Node>())?;
        // A field that is left out is null, even an `Optional`.
        let fields =
            self.rearranged(class.fields.iter().map(|_| Node::of(jdk::OBJECT, Data::Null)));
        for index in given.range() {
            let node = self.nodes[index];
            let name = self.key(&node);
            let position = class.fields.iter().take(16).position(|field| field.name == name);
            let Some(position) = position.or_else(|| class.members.get(name).copied()) else {
                let names: Vec<_> = class.fields.iter().map(|field| field.name.as_str()).collect();
                bail!(
                    "{} has no field `{}`; it has: {}",
                    class.name,
                    brief(name),
                    brief(&names.join(", "))
                );
            };
            let place = fields.range().start + position;
            if !self.nodes[place].is_null() {
                bail!("the field `{}` of {} is given twice", brief(name), class.name);
            }
            self.nodes[place] = node;
        }
        Ok(fields)
    }

    fn ordinal(&self, node: &Node, class_id: ClassId) -> Result<usize> {
        let Data::Str(name) = node.data else { return Err(self.mismatch(node, class_id)) };
        let (class, name) = (self.table.class(class_id), self.str(name));
        let near = class.constants.iter().take(8).position(|(constant, _)| constant == name);
        near.or_else(|| class.members.get(name).copied()).ok_or_else(|| {
            let names: Vec<_> = class.constants.iter().map(|(name, _)| name.as_str()).collect();
            error!(
                "{} has no constant `{}`; it has: {}",
                class.name,
                brief(name),
                brief(&names.join(", "))
            )
        })
    }

    /// Checks what the container's class forbids, and puts the members in Java's order.
    #[inline]
    fn arrange(
        &mut self,
        members: Span,
        width: usize,
        class: ClassId,
        shape: Shape,
        keep_order: bool,
    ) -> Result<()> {
        let has_null = |step| self.members(members).iter().step_by(step).any(Node::is_null);
        let forbidden = match (shape, class) {
            (Shape::Empty, _) => members.len() != 0,
            (Shape::Singleton, _) => members.len() != width,
            (Shape::Immutable | Shape::Heap, _)
            | (
                _,
                jdk::ARRAY_DEQUE | jdk::HASHTABLE | jdk::CONCURRENT_HASH_MAP | jdk::SKIP_LIST_MAP,
            ) => has_null(1),
            (Shape::Sorted, _) => has_null(width),
            _ => false,
        };
        if forbidden {
            bail!("a {} cannot hold a null, or this many members", self.table.name(class));
        }
        if !keep_order && members.len() > width {
            self.sort_as_java(members, width, shape);
        }
        Ok(())
    }
}
