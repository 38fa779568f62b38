//! How Jackson writes a class, as each of Redisson's codecs sets it up.

mod accessors;
mod any_getter;
mod constants;
mod creator;
mod getter;
mod naming;
mod options;
mod properties;
mod whole;

use std::collections::BTreeSet;

use anyhow::Result;

pub use self::constants::shared_json;
use super::class::{Class, ClassKind};
use super::class_path::ClassPath;
use super::family::Family;
use super::file::annotation::{Annotation, Annotations};
use super::file::signature::Type;

#[derive(Clone, Copy, PartialEq)]
pub enum Jackson {
    /// `JsonJacksonCodec`: all fields, and the public getters that start with `is`.
    Two,
    /// `JsonJackson3Codec`: public fields and getters.
    Three,
}

impl Jackson {
    /// The two share their core annotations, but each sees only its own databind package.
    fn databind(self) -> &'static str {
        match self {
            Self::Two => "com.fasterxml.jackson.databind.",
            Self::Three => "tools.jackson.databind.",
        }
    }

    /// Finds one of Jackson's annotations by its simple name.
    fn find<'a>(self, annotations: &'a Annotations, simple: &str) -> Option<&'a Annotation> {
        annotations.find(|name| {
            let package = name.strip_suffix(simple).and_then(|it| it.strip_suffix("annotation."));
            package == Some("com.fasterxml.jackson.") || package == Some(self.databind())
        })
    }

    fn has(self, annotations: &Annotations, simple: &str) -> bool {
        self.find(annotations, simple).is_some_and(Annotation::is_on)
    }

    fn text<'a>(
        self,
        annotations: &'a Annotations,
        simple: &str,
        element: &str,
    ) -> Option<&'a str> {
        self.find(annotations, simple)?.text(element)
    }
}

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

/// A class as one Jackson sees it.
struct Bean<'a> {
    jackson: Jackson,
    family: &'a Family,
    /// The class's annotations, and those that it inherits.
    annotations: Annotations,
}

impl<'a> Bean<'a> {
    fn new(jackson: Jackson, family: &'a Family) -> Self {
        let mut annotations = Annotations::default();
        for (_, file) in family.files() {
            annotations.inherit(&file.annotations);
        }
        Self { jackson, family, annotations }
    }

    fn find(&self, simple: &str) -> Option<&Annotation> {
        self.jackson.find(&self.annotations, simple)
    }

    fn text(&self, simple: &str, element: &str) -> Option<&str> {
        self.find(simple)?.text(element)
    }
}

/// None if Jackson writes the class as the JDK class that it extends, or if that one is unknown.
pub fn describe(
    jackson: Jackson,
    class: &Class,
    family: &Family,
    class_path: &mut ClassPath,
) -> Result<Option<Json>> {
    let bean = Bean::new(jackson, family);
    if let Some(reason) = whole::obstacle(&bean) {
        return Ok(Some(Json::Refused(reason)));
    }
    let accessors = accessors::members(&bean);
    let value = whole::value_accessor(&bean, &accessors);
    if class.kind == ClassKind::Enum {
        return constants::describe(&bean, class, value, class_path).map(Some);
    }
    if let Some(value) = value {
        return Ok(Some(whole::value(&bean, value)));
    }
    if !whole::has_properties(&bean) {
        return Ok(None);
    }
    let special = ["java.lang.Number", "java.util.Map$Entry"];
    if let Some(name) = special.iter().find(|name| family.has(name)) {
        return Ok(Some(Json::Refused(format!("is written as a {name}"))));
    }
    let mut candidates = match properties::collect(&bean, accessors) {
        Ok(candidates) => candidates,
        Err(reason) => return Ok(Some(Json::Refused(reason))),
    };
    let mut ignored_types = BTreeSet::new();
    for accessor in candidates.iter().filter_map(|candidate| candidate.reader()) {
        let of = &accessor.declared;
        if let Some(file) = class_path.class(&of.name)?.filter(|_| of.is_class && of.dims == 0) {
            let family = Family::of(file, class_path)?;
            if jackson.has(&Bean::new(jackson, &family).annotations, "JsonIgnoreType") {
                ignored_types.insert(of.name.clone());
            }
        }
    }
    candidates.retain(|candidate| {
        let declared = candidate.reader().map(|accessor| &accessor.declared);
        !declared.is_some_and(|of| of.dims == 0 && ignored_types.contains(&of.name))
    });
    Ok(Some(options::describe(&bean, &candidates).unwrap_or_else(Json::Refused)))
}
