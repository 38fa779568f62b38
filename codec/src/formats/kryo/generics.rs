//! What Kryo knows of type arguments at a point in the graph of objects. Kryo leaves out the class of a
//! value wherever it knows that class to be final, so we must know exactly as much as Kryo does.

use crate::schema::class::{ClassId, ValueForm};
use crate::schema::table::{Class, Field, Head, Table, Type};

#[derive(Default)]
pub struct Generics {
    /// Variables with their classes, innermost last. A variable stays bound all the way down.
    bound: Vec<(usize, ClassId)>,
}

/// What Kryo knows in advance about a field, or the elements, keys or values of a container.
#[derive(Clone, Copy)]
pub struct Content<'a> {
    /// The class of the values, if Kryo knows it and so does not write it.
    pub class: Option<ClassId>,
    pub args: &'a [Type],
    /// Whether a value whose class is not written has a marker that says if it is null.
    pub nullable: bool,
}

impl Content<'_> {
    pub const UNKNOWN: Self = Self { class: None, args: &[], nullable: true };

    /// The elements of an array of class `array`.
    #[inline]
    pub fn of_array(array: ClassId, table: &Table) -> Self {
        // To `Class.getModifiers`, an array is final whatever it holds.
        let is_final = array.dims > 1 || table.class(array).is_final;
        Self { class: is_final.then_some(array.component()), ..Self::UNKNOWN }
    }
}

/// Which members of a container are meant.
#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Element,
    Key,
    Value,
}

impl Part {
    /// The position of their type among the container's type arguments.
    pub fn position(self) -> usize {
        usize::from(self == Self::Value)
    }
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

    /// The class of `of` if it is opaque, in which case we cannot tell whether it is final.
    pub fn opaque(&self, of: &Type, table: &Table) -> Option<ClassId> {
        self.resolve(of).filter(|class| table.class(*class).form == ValueForm::Opaque)
    }

    #[inline]
    pub fn field<'a>(&self, field: &'a Field, is_record: bool, table: &Table) -> Content<'a> {
        let erasure = Some(field.erasure).filter(|class| table.class(*class).is_final);
        if is_record {
            return Content { class: erasure, ..Content::UNKNOWN };
        }
        Content {
            class: erasure.or_else(|| self.if_final(&field.kryo, table)),
            args: &field.kryo.args,
            nullable: true,
        }
    }

    /// What is known about one part of a container that has these type arguments.
    #[inline]
    pub fn content<'a>(&self, args: &'a [Type], part: Part, table: &Table) -> Content<'a> {
        let class = args.get(part.position()).and_then(|of| self.if_final(of, table));
        let passed = if part == Part::Key { args.first() } else { args.last() };
        Content { class, args: passed.map_or(&[], |of| &of.args), nullable: true }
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
