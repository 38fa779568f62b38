//! How a class is identified, and what form its values have.

use crate::scalar::time::TimeClass;

/// A class, or an array of it, without type arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ClassId {
    pub id: u16,
    pub dims: u8,
}

impl ClassId {
    /// The class with `dims` more dimensions.
    pub fn array(self, dims: u8) -> Self {
        Self { dims: self.dims.saturating_add(dims), ..self }
    }

    pub fn component(self) -> Self {
        Self { dims: self.dims.saturating_sub(1), ..self }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum ValueForm {
    /// Has no instances. A Rust value in such a slot becomes the class given here.
    Abstract(Option<ClassId>),
    /// With its box and its letter in descriptors.
    Primitive(ClassId, char),
    Boolean,
    /// Of this many bits.
    Integer(u8),
    Float,
    Double,
    Character,
    Text,
    Uri,
    Uuid,
    BigInteger,
    BigDecimal,
    Date,
    Time(TimeClass),
    Optional,
    Enum,
    /// The class of one constant, which has a body, of this enum.
    Constant(ClassId),
    Array,
    Collection(Shape),
    Map(Shape),
    Object,
    Record,
    /// Only its name is known.
    #[default]
    Opaque,
}

/// What sets a collection or a map apart from the others.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    Plain,
    Hashed,
    Sorted,
    Heap,
    Immutable,
    Empty,
    Singleton,
    Enums,
}
