//! How Jackson writes a class, as each of Redisson's codecs sets it up.
//!
//! For a plain class this takes Jackson's own steps. `accessors` and `creator` find the fields, methods and
//! parameters. `properties` joins them into properties, which `naming` names. `getter` tells which field each
//! one shows, and `property_annotations` how it is written. `class_annotations`, `json_value`, `any_getter` and
//! `enums` deal with the other ways to write a class.

mod accessors;
mod any_getter;
mod class_annotations;
mod creator;
mod enums;
mod getter;
mod json_value;
mod naming;
mod properties;
mod property_annotations;

use std::collections::BTreeSet;

pub use self::enums::shared_json;
use super::class::Class;
use super::class_path::ClassPath;
use super::classfile::annotation::{Annotation, Annotations};
use super::hierarchy::Hierarchy;
use super::json::Json;
use crate::error::Result;
use crate::schema::json::Mapper;
use crate::schema::syntax::Keyword;

impl Mapper {
    /// Jackson 2 and 3 share their core annotations, but each sees only those of its own databind
    /// package.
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

/// A class as one Jackson sees it.
struct Bean<'a> {
    mapper: Mapper,
    hierarchy: &'a Hierarchy,
    /// The class's annotations, and those that it inherits.
    annotations: Annotations,
}

impl<'a> Bean<'a> {
    fn new(mapper: Mapper, hierarchy: &'a Hierarchy) -> Self {
        let mut annotations = Annotations::default();
        for (_, file) in hierarchy.files() {
            annotations.inherit(&file.annotations);
        }
        Self { mapper, hierarchy, annotations }
    }

    fn find(&self, simple: &str) -> Option<&Annotation> {
        self.mapper.find(&self.annotations, simple)
    }

    fn text(&self, simple: &str, element: &str) -> Option<&str> {
        self.find(simple)?.text(element)
    }
}

/// How `mapper` writes the class. None if it writes it as the JDK class that it extends, or if the
/// superclass is unknown.
pub fn describe(
    mapper: Mapper,
    class: &Class,
    hierarchy: &Hierarchy,
    class_path: &mut ClassPath,
) -> Result<Option<Json>> {
    let bean = Bean::new(mapper, hierarchy);
    if let Some(reason) = class_annotations::refusal(&bean) {
        return Ok(Some(Json::Refused(reason)));
    }
    let accessors = accessors::members(&bean);
    let value = json_value::accessor(&bean, &accessors);
    if class.keyword == Keyword::Enum {
        return enums::describe(&bean, class, value, class_path).map(Some);
    }
    if let Some(value) = value {
        return Ok(Some(json_value::describe(&bean, value)));
    }
    if !class_annotations::has_properties(&bean) {
        return Ok(None);
    }
    let special = ["java.lang.Number", "java.util.Map$Entry"];
    if let Some(name) = special.iter().find(|name| hierarchy.has(name)) {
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
            let hierarchy = Hierarchy::of(file, class_path)?;
            if mapper.has(&Bean::new(mapper, &hierarchy).annotations, "JsonIgnoreType") {
                ignored_types.insert(of.name.clone());
            }
        }
    }
    candidates.retain(|candidate| {
        let declared = candidate.reader().map(|accessor| &accessor.declared);
        !declared.is_some_and(|of| of.dims == 0 && ignored_types.contains(&of.name))
    });
    Ok(Some(property_annotations::describe(&bean, &candidates).unwrap_or_else(Json::Refused)))
}
