//! What a schema says about the JSON of a class.

use std::collections::BTreeSet;

use super::classfile::signature::Type;

#[derive(Clone, Debug, PartialEq)]
pub enum Json {
    Properties(Vec<Property>),
    /// Each constant of an enum, with the JSON for it.
    Constants(Vec<(String, serde_json::Value)>),
    /// The object is written as this one field.
    Value(String),
    /// An enum whose JSON is a scalar that only running it would tell. The phrase says why.
    Verbatim(String),
    /// The phrase follows the name of the class.
    Refused(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Property {
    pub name: String,
    pub source: Source,
    pub format: Option<Format>,
    /// When it is written, as a schema spells it. The default is whenever it is not null.
    pub include: Option<&'static str>,
    pub refused: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    /// With `super.` in front for each field that hides it.
    Field(String),
    Computed(Type),
    /// The entries of this field's map are written in the property's place.
    Spread(String),
    /// The property is `@class`, with when it is written, as a schema spells that.
    Class(&'static str),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Format {
    Text,
    Date { pattern: String, zone: Option<String> },
}

impl Property {
    pub fn new(name: &str, source: Source) -> Self {
        Self { name: name.to_owned(), source, format: None, include: None, refused: None }
    }
}

impl Json {
    pub fn properties(&self) -> &[Property] {
        if let Self::Properties(all) = self { all } else { &[] }
    }

    pub fn computed_types(&self) -> impl Iterator<Item = &Type> {
        self.properties().iter().filter_map(|property| match &property.source {
            Source::Computed(of) => Some(of),
            _ => None,
        })
    }

    /// The property that shows a field. Of several, the one with the field's own name.
    pub fn name_of(&self, field: &str) -> Option<String> {
        let source = Source::Field(field.to_owned());
        let showing = self.properties().iter().filter(|property| property.source == source);
        showing.min_by_key(|property| property.name != field).map(|found| found.name.clone())
    }

    /// Refuses the computed properties whose types name a class that the schema lacks.
    pub fn refuse_undeclared(&mut self, declared: &BTreeSet<String>) {
        let Self::Properties(all) = self else { return };
        for property in all {
            let Source::Computed(of) = &property.source else { continue };
            let mut named = Vec::new();
            of.classes(&mut named);
            named.retain(|name| !name.starts_with("java.") && !declared.contains(name));
            if let Some(name) = named.first() {
                *property = Property {
                    refused: Some(format!("is a {name}, which is not in the schema")),
                    ..Property::new(&property.name, Source::Computed(Type::object()))
                };
            }
        }
    }
}
