//! How Jackson writes a class, which its getters and annotations decide.

use crate::scalar::time::pattern::{DatePattern, Zone};

/// The two major versions of Jackson, which Redisson sets up to see different properties.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mapper {
    /// `JsonJacksonCodec`: all fields, `isX()` methods and whatever is annotated.
    Two,
    /// `JsonJackson3Codec`: public fields and getters.
    Three,
}

#[derive(Clone, Debug)]
pub enum JsonForm {
    /// In the order written. An enum that is written by its constants' names has none.
    Properties(Vec<Property>),
    /// What stands for each constant of an enum, by ordinal.
    Constants(Vec<Literal>),
    /// The object is written as the field at this position.
    Value(usize),
    /// An enum whose JSON is unknown, for this reason. It is written only if given as that JSON.
    Verbatim(String),
    /// It cannot be written. The reason is a phrase that follows the class's name.
    Refused(String),
}

impl JsonForm {
    #[inline]
    pub fn properties(&self) -> &[Property] {
        if let Self::Properties(properties) = self { properties } else { &[] }
    }

    /// The position of the map whose entries stand among the properties.
    #[inline]
    pub fn spread(&self) -> Option<usize> {
        self.properties().last().filter(|last| last.is_spread).map(|last| last.member)
    }

    /// The property that is written under `name`.
    pub fn property(&self, name: &str) -> Option<&Property> {
        self.properties().iter().find(|property| !property.is_spread && property.name == name)
    }
}

impl Default for JsonForm {
    fn default() -> Self {
        Self::Properties(Vec::new())
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    Text(String),
    /// A number or a boolean, as JSON spells it.
    Bare(String),
}

impl Literal {
    pub fn text(&self) -> &str {
        let (Self::Text(text) | Self::Bare(text)) = self;
        text
    }
}

#[derive(Clone, Debug, Default)]
pub struct Property {
    pub name: String,
    /// A position for [`Class::member`](super::table::Class::member).
    pub member: usize,
    /// An earlier property shows the same member.
    pub is_repeat: bool,
    /// It is the last, and has no name: the entries of its map are written in its place.
    pub is_spread: bool,
    /// A number or a boolean is written in quotes.
    pub is_text: bool,
    pub pattern: Option<DatePattern>,
    pub zone: Option<Zone>,
    pub inclusion: Inclusion,
    /// Why it can be written only while it is null.
    pub refusal: Option<String>,
}

/// When Jackson names a class, as its `@JsonTypeInfo` decides.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum TypeInfo {
    /// As the codec has it.
    #[default]
    Usual,
    /// Not where it is the declared class.
    Omitted,
    /// Even if it is final.
    Always,
}

/// Which values of a property are written, as `@JsonInclude` names it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Inclusion {
    Always,
    #[default]
    NonNull,
    NonEmpty,
    NonDefault,
}
