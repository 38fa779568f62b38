//! *Binds* a tree for writing: gives every node its Java class, and the data that the class holds.
//!
//! After this a format only has to write: an object has exactly its class's fields, in the order
//! declared, with its computed properties after them for JSON, and every number is in range.
//!
//! `choose` picks a node's class. `objects` and `enums` match fields and constants, `order` sorts sets and
//! maps as Java iterates them, and `spread` fills the map of a `@JsonAnyGetter`.

mod choose;
mod enums;
mod objects;
mod order;
mod spread;

use self::choose::{Choice, choose};
pub use self::order::buckets;
use self::order::sort_as_java;
use super::coerce::{coerce, unquoted};
use super::slot::{Role, Slot, Target};
use super::{ClassRef, Data, Node, Order, Span, Tree};
use crate::error::{Result, bail};
use crate::schema::class::{ClassId, Shape, ValueForm};
use crate::schema::json::{Inclusion, JsonForm, Mapper, Property};
use crate::schema::table::{Class, Serial};
use crate::schema::{Schema, jdk};

/// Binds a node that is the whole payload.
pub fn root<'a>(
    tree: &mut Tree<'a>,
    root: Node<'a>,
    schema: &Schema,
    target: Target,
) -> Result<Node<'a>> {
    let slot = schema.expected().map_or(Slot::ANY, |of| Slot::ANY.resolve(of, tree.table));
    let slot = Slot { erased: true, role: Role::Root, ..slot };
    let (class, data) = Binder { tree, target }.bind(&root, &slot)?;
    Ok(Node::new(class, data))
}

struct Binder<'t, 'a> {
    tree: &'t mut Tree<'a>,
    target: Target,
}

impl<'a> Binder<'_, 'a> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn bind_member(&mut self, index: usize, slot: &Slot) -> Result<()> {
        let node = &self.tree.nodes[index];
        // Most fields already hold what their class needs.
        let already_fits = match (&node.data, slot.class) {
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
        let (class, data) = match already_fits {
            Some(class) => (ClassRef::Known(class), None),
            None => self.bind(&{ *node }, slot).map(|(class, data)| (class, Some(data)))?,
        };
        let node = &mut self.tree.nodes[index];
        node.class = class;
        node.declared = if slot.erased { jdk::OBJECT.id } else { slot.class.id };
        if let Some(data) = data {
            node.data = data;
        }
        Ok(())
    }

    fn bind(&mut self, node: &Node<'a>, slot: &Slot) -> Result<(ClassRef, Data)> {
        let table = self.tree.table;
        if node.is_null() {
            match (table.form(slot.class), node.class) {
                (ValueForm::Primitive(..), _) => return Err(self.tree.mismatch(node, slot.class)),
                // Rust's `None` is an empty `Optional`. Only a `JavaValue` can make one null.
                (ValueForm::Optional, ClassRef::None) => {}
                _ => return Ok((node.class, Data::Null)),
            }
        }
        let choice = choose(self.tree, node, slot, self.target)?;
        let class = choice.class;
        let takes_arguments =
            jdk::is_builtin(class) || table.class(class).parameters == slot.args.len();
        let owner = if takes_arguments { slot } else { &Slot::ANY };
        let mut bound = ClassRef::Known(class);
        let data = match table.form(class) {
            ValueForm::Object | ValueForm::Record => self.bind_object(node, class, owner)?,
            ValueForm::Collection(shape) | ValueForm::Map(shape) => {
                let (members, width) = self.bind_container(node, class, &mut bound, owner)?;
                self.arrange(members, width, shape, &choice, node.order)?;
                if width == 2 { Data::Map(members) } else { Data::List(members) }
            }
            ValueForm::Array if !matches!(class, jdk::BYTES | jdk::CHARS) => {
                let slot =
                    Slot { class: class.component(), erased: false, role: Role::Other, ..*slot };
                let items = self.items(node, class)?;
                items.range().try_for_each(|index| self.bind_member(index, &slot))?;
                Data::List(items)
            }
            ValueForm::Optional => self.bind_optional(node, slot)?,
            ValueForm::Enum => {
                let (own, data) = enums::constant(self.tree, node, class, self.target)?;
                bound = ClassRef::Known(own);
                data
            }
            _ => coerce(self.tree, node, class, slot.role, self.target)?,
        };
        Ok((if choice.keeps_name { node.class } else { bound }, data))
    }

    #[inline(never)]
    fn bind_optional(&mut self, node: &Node<'a>, slot: &Slot) -> Result<Data> {
        let content = match (node.class, node.data) {
            (ClassRef::Known(jdk::OPTIONAL), Data::List(span)) if span.len() <= 1 => span,
            (_, Data::Null) => Span::default(),
            (class, data) if self.tree.class_name(class) == "java.util.Optional" => {
                self.tree.rearranged([Node::new(ClassRef::None, data)])
            }
            _ => self.tree.rearranged([*node]),
        };
        let slot = slot.content(self.tree.table.class(jdk::OPTIONAL), 0, 1, self.tree.table);
        self.tree.descend()?;
        content.range().try_for_each(|index| self.bind_member(index, &slot))?;
        self.tree.ascend();
        Ok(Data::List(content))
    }

    fn items(&mut self, node: &Node<'a>, class: ClassId) -> Result<Span> {
        match node.data {
            Data::List(items) => Ok(items),
            Data::Bytes(span) => {
                self.tree.charge(span.len().saturating_mul(size_of::<Node>()))?;
                let bytes = self.tree.bytes[span.range()].to_vec();
                Ok(self
                    .tree
                    .rearranged(bytes.iter().map(|b| Node::of(jdk::SHORT, Data::Int((*b).into())))))
            }
            _ => Err(self.tree.mismatch(node, class)),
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
    ) -> Result<(Span, usize)> {
        let table = self.tree.table;
        let (members, width) = match (table.form(class), node.data) {
            (ValueForm::Map(_), Data::Map(entries)) if entries.len() % 2 == 0 => (entries, 2),
            (ValueForm::Map(_), Data::Object(fields)) => (self.tree.entries_of(fields), 2),
            // `JavaValue::with_classes` prints a map whose keys are not strings as one list of keys and
            // values.
            (ValueForm::Map(_), Data::List(entries))
                if entries.len() % 2 == 0 && node.known_class() == Some(class) =>
            {
                (entries, 2)
            }
            (ValueForm::Map(_), _) => return Err(self.tree.mismatch(node, class)),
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
            self.bind_member(index, &slots[position & (width - 1)])?;
        }
        if let ValueForm::Collection(Shape::Enums) | ValueForm::Map(Shape::Enums) =
            table.form(class)
        {
            let enum_of = |key: &Node| key.known_class().map(|class_id| table.declaring(class_id));
            let nodes = self.tree.members(members);
            let of = nodes.first().and_then(enum_of).unwrap_or(slots[0].class);
            let alike = nodes.iter().step_by(width).all(|key| enum_of(key) == Some(of));
            if table.form(of) != ValueForm::Enum || !alike {
                bail!("a {} needs the constants of one enum from the schema", table.name(class));
            }
            *bound = ClassRef::OfEnum(class, of);
        }
        Ok((members, width))
    }

    fn bind_object(&mut self, node: &Node<'a>, class_id: ClassId, owner: &Slot) -> Result<Data> {
        let table = self.tree.table;
        let class = table.class(class_id);
        let members = objects::members(self.tree, node, class_id, self.target)?;
        if let Target::Json { mapper, .. } = self.target {
            self.bind_properties(members, class, mapper, owner)?;
            return Ok(Data::Object(members));
        }
        for (index, field) in members.range().zip(&class.fields) {
            let is_unwritten =
                self.target == Target::Serial && table.class(field.owner).serial == Serial::Absent;
            if !is_unwritten {
                self.bind_member(index, &owner.resolve(&field.declared, table))
                    .map_err(|cause| cause.at(&class.name, &field.name))?;
            }
        }
        Ok(Data::Object(members))
    }

    fn bind_properties(
        &mut self,
        members: Span,
        class: &Class,
        mapper: Mapper,
        owner: &Slot,
    ) -> Result<()> {
        let only_value;
        let properties = match class.json(mapper) {
            JsonForm::Value(member) => {
                only_value = [Property { member: *member, ..Property::default() }];
                &only_value
            }
            form => form.properties(),
        };
        for property in properties {
            let field = class.member(property.member);
            let index = members.range().start + property.member;
            let slot = owner.resolve(&field.declared, self.tree.table);
            let is_optional = property.member >= class.fields.len()
                || property.inclusion == Inclusion::NonDefault;
            match (&property.refusal, self.tree.nodes[index].data) {
                (Some(_), Data::Null) => continue,
                (Some(reason), _) => {
                    bail!("{}.{} {reason}, so it can only be null", class.name, field.name)
                }
                (None, Data::Null) if is_optional => continue,
                _ if property.is_repeat => continue,
                (None, Data::Map(_)) if property.is_spread => {
                    spread::keep_order(&mut self.tree.nodes[index])
                }
                (None, Data::Str(_)) if property.is_text => {
                    self.tree.nodes[index].data =
                        unquoted(self.tree, &self.tree.nodes[index], slot.class)
                }
                _ => {}
            }
            self.bind_member(index, &slot).map_err(|cause| cause.at(&class.name, &field.name))?;
        }
        Ok(())
    }

    /// Checks what the container's class forbids, and puts the members in Java's order.
    #[inline]
    fn arrange(
        &mut self,
        members: Span,
        width: usize,
        shape: Shape,
        choice: &Choice,
        order: Order,
    ) -> Result<()> {
        let class = choice.class;
        let has_null = |step| self.tree.members(members).iter().step_by(step).any(Node::is_null);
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
            bail!("a {} cannot hold a null, or this many members", self.tree.table.name(class));
        }
        if !choice.ordered && members.len() > width {
            sort_as_java(self.tree, members, width, shape, order);
        }
        Ok(())
    }
}
