//! Where a value is written: the format, and the type that Java declares there.

use crate::schema::class::ClassId;
use crate::schema::jdk;
use crate::schema::json::Mapper;
use crate::schema::table::{Class, Head, Table, Type};

/// The family of formats that a value is being prepared for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Target {
    Kryo,
    /// JDK serialization and Marshalling.
    Serial,
    /// Jackson. Its rules are looser: a mapper may have its own form for a date, and can name any
    /// collection.
    Json {
        mapper: Mapper,
        names_classes: bool,
    },
}

impl Target {
    #[inline]
    pub fn is_json(self) -> bool {
        matches!(self, Self::Json { .. })
    }

    pub fn names_classes(self) -> bool {
        !matches!(self, Self::Json { names_classes: false, .. })
    }
}

/// A field, element, key or whole payload, with the type that Java declares for it.
#[derive(Clone, Copy)]
pub(super) struct Slot<'s> {
    pub class: ClassId,
    pub args: &'s [Type],
    /// Where the variables in `args` get their values.
    pub scope: Option<&'s Slot<'s>>,
    /// The schema knows the type, but at run time Java sees only `Object`.
    pub erased: bool,
    pub role: Role,
}

/// The slots that have rules of their own.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Root,
    MapKey,
    Other,
}

impl<'s> Slot<'s> {
    pub const ANY: Self = Self::of(jdk::OBJECT);

    const fn of(class: ClassId) -> Self {
        Self { class, args: &[], scope: None, erased: false, role: Role::Other }
    }

    /// A type that is written in terms of this slot's parameters.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn resolve(&'s self, of: &'s Type, table: &Table) -> Self {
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
    pub fn content(
        &'s self,
        class: &'s Class,
        position: usize,
        count: usize,
        table: &Table,
    ) -> Self {
        if class.contents.len() == count {
            return self.resolve(&class.contents[position], table);
        }
        self.argument(position, table).filter(|_| self.args.len() == count).unwrap_or(Self::ANY)
    }
}
