//! Whether a consumer that casts one value to its class can cast another too.

use super::json;
use super::shape::Shape;
use crate::any::name::WireFormat;
use crate::schema::class::ValueForm;
use crate::schema::{Schema, jdk};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind<'s> {
    /// Any of the application's classes, since they may share an interface.
    Object,
    Map,
    Set,
    List,
    Date,
    /// A JSON integer, whose class is up to the reader.
    Digits,
    /// Any other class of the JDK, or JSON without one.
    Class(&'s str),
}

impl<'s> Kind<'s> {
    /// `None` if the shape does not tell.
    pub fn of(shape: &'s Shape, schema: &Schema) -> Option<Self> {
        if shape.format() == Some(WireFormat::Long) {
            return Some(Self::Digits);
        }
        let (name, table) = (shape.class.as_deref()?, schema.table());
        let class = table.find(name);
        let is_jdk = name.starts_with("java.") || name.starts_with(['[', '{']);
        let plain_name = name.split('<').next().unwrap_or(name);
        Some(match class.map(|class| (class, table.form(class))) {
            Some((_, ValueForm::Map(_))) => Self::Map,
            Some((class, ValueForm::Collection(_))) if table.is_assignable(class, jdk::SET) => {
                Self::Set
            }
            Some((_, ValueForm::Collection(_))) => Self::List,
            Some((_, ValueForm::Date)) => Self::Date,
            _ if !is_jdk => Self::Object,
            // Views, and the containers that only JSON has by name.
            _ if plain_name.ends_with("Map") => Self::Map,
            _ if plain_name.ends_with("Set") => Self::Set,
            _ if ["List", "Collection", "Queue", "Deque"].iter().any(|it| name.ends_with(it)) => {
                Self::List
            }
            _ => Self::Class(name),
        })
    }
}

/// Whether a consumer of `theirs` takes `ours` too. A subclass of a container also counts as an object.
pub fn is_like(ours: &Shape, theirs: &Shape, schema: &Schema) -> bool {
    [schema, Schema::builtins()].into_iter().any(|schema| {
        match (Kind::of(ours, schema), Kind::of(theirs, schema)) {
            (Some(Kind::Object | Kind::Map), Some(Kind::Class(json::OBJECT)))
            | (Some(Kind::List | Kind::Set), Some(Kind::Class(json::ARRAY))) => true,
            (Some(ours), Some(theirs)) => ours == theirs,
            _ => true,
        }
    })
}

/// Says that the values are like `theirs`, and how to write such a one.
pub fn advice(ours: &Shape, theirs: &Shape) -> String {
    let name = |shape: &Shape| match shape.class.as_deref() {
        None => "a bare number".to_owned(),
        Some(json::OBJECT) => "a JSON object".to_owned(),
        Some(json::ARRAY) => "a JSON array".to_owned(),
        Some(class) => format!("a {class}"),
    };
    let cure = match (Kind::of(theirs, Schema::builtins()), theirs.class.as_deref()) {
        (Some(Kind::Object), Some(class)) => {
            format!(
                "of {class}: pass --schema, or give the codec a schema, and write one such object"
            )
        }
        (_, None) => "bare numbers: pass --codec long, or use `LongCodec`".to_owned(),
        (_, Some(json::OBJECT | json::ARRAY)) => format!("each {}", name(theirs)),
        (_, Some(class)) => {
            let rust = match class {
                "java.lang.Long" => "write an `i64`",
                "java.lang.Integer" => "write an `i32`",
                "java.lang.String" => "write a `String`",
                _ => "give that class to `Schema::expecting`",
            };
            format!("of {class}: pass --class {class}, or {rust}")
        }
    };
    format!("it would be {}, and the queue's values are {cure}", name(ours))
}
