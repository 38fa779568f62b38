//! How a class is identified, and what form its values have.

use crate::scalar::time::TimeClass;

/// A class, or an array of it, without type arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ClassId {
    /// The position in the table of classes.
    pub id: u16,
    /// How many array dimensions it has.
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

/// What the values of a class are like, which decides how a format reads and writes them.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum ValueForm {
    /// Has no instances. A Rust value in such a slot becomes the class given here.
    Abstract(Option<ClassId>),
    /// A primitive type, with its boxed class and its letter in JVM descriptors.
    Primitive(ClassId, char),
    Boolean,
    /// A boxed integer of this many bits.
    Integer(u8),
    Float,
    Double,
    Character,
    Text,
    Uri,
    Uuid,
    /// A `java.lang.Class`, whose data is the name of the class.
    ClassName,
    BigInteger,
    BigDecimal,
    Date,
    Time(TimeClass),
    Optional,
    Enum,
    /// The class of an enum constant that has a body, with the enum that it belongs to.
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
