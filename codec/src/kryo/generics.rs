//! What Kryo knows of type arguments at a point in the graph. It leaves out the class of a value
//! wherever it knows that class to be final, so we must know exactly as much as it does.

use crate::schema::class::{ClassId, ValueForm};
use crate::schema::table::{Class, Field, Head, Table, Type};

#[derive(Default)]
pub struct Generics {
    /// Variables with their classes, innermost last. A variable stays bound all the way down.
    bound: Vec<(usize, ClassId)>,
}

/// What is known about the elements, keys or values of a container.
#[derive(Clone, Copy)]
pub struct Content<'a> {
    /// Their class, if it is not written.
    pub class: Option<ClassId>,
    pub args: &'a [Type],
}

impl Content<'_> {
    pub const UNKNOWN: Self = Self { class: None, args: &[] };
}

impl Generics {
    #[inline]
    fn resolve(&self, of: &Type) -> Option<ClassId> {
        let class = match of.head {
            Head::Class(class) => class,
            Head::Variable(id) => self.bound.iter().rev().find(|(bound, _)| *bound == id)?.1,
        };
        Some(class.array(of.dims))
    }

    #[inline]
    fn if_final(&self, of: &Type, table: &Table) -> Option<ClassId> {
        self.resolve(of).filter(|class| table.class(*class).is_final)
    }

    /// The class, if we cannot tell whether it is final.
    pub fn opaque(&self, of: &Type, table: &Table) -> Option<ClassId> {
        self.resolve(of).filter(|class| table.class(*class).form == ValueForm::Opaque)
    }

    #[inline]
    pub fn field<'a>(&self, field: &'a Field, is_record: bool, table: &Table) -> Content<'a> {
        let erasure = Some(field.erasure).filter(|class| table.class(*class).is_final);
        if is_record {
            return Content { class: erasure, args: &[] };
        }
        Content {
            class: erasure.or_else(|| self.if_final(&field.kryo, table)),
            args: &field.kryo.args,
        }
    }

    /// `position` is 1 for a map's values, and otherwise 0.
    #[inline]
    pub fn content<'a>(
        &self,
        args: &'a [Type],
        position: usize,
        is_key: bool,
        table: &Table,
    ) -> Content<'a> {
        let class = args.get(position).and_then(|of| self.if_final(of, table));
        let passed = if is_key { args.first() } else { args.last() };
        Content { class, args: passed.map_or(&[], |of| &of.args) }
    }

    /// Binds an object's variables. Give the result to [`Self::leave`].
    #[inline]
    pub fn enter(&mut self, class: &Class, args: &[Type]) -> usize {
        let mark = self.bound.len();
        if !args.is_empty() && (class.parameters..=class.aliases.len()).contains(&args.len()) {
            // Kryo does not step over the variables of an argument that it cannot resolve.
            let mut variables = class.aliases.iter().flatten();
            for (arg, group) in args.iter().zip(&class.aliases) {
                if let Some(resolved) = self.resolve(arg) {
                    self.bound
                        .extend(variables.by_ref().take(group.len()).map(|id| (*id, resolved)));
                }
            }
        }
        mark
    }

    #[inline]
    pub fn leave(&mut self, mark: usize) {
        self.bound.truncate(mark);
    }
}
