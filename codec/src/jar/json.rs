//! What a schema says about the JSON of a class: the parser's own types, with the types of class files.

use std::collections::BTreeSet;

use super::classfile::signature::Type;
use crate::schema::json::Inclusion;
use crate::schema::syntax::formats::{
    JsonBody, PropertyDeclaration, PropertyFormat, PropertySource,
};

pub type Json = JsonBody<Type>;
pub type Property = PropertyDeclaration<Type>;
pub type Source = PropertySource<Type>;

impl Property {
    pub fn new(name: &str, source: Source) -> Self {
        let (format, inclusion) = (PropertyFormat::default(), Inclusion::NonNull);
        Self { line: 0, name: name.to_owned(), source, format, inclusion, refusal: None }
    }
}

impl Json {
    pub fn properties(&self) -> &[Property] {
        if let Self::Properties(all) = self { &all.named } else { &[] }
    }

    pub fn computed_types(&self) -> impl Iterator<Item = &Type> {
        self.properties().iter().filter_map(|property| match &property.source {
            Source::Computed(of) => Some(of),
            Source::Field(_) => None,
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
        for property in &mut all.named {
            let Source::Computed(of) = &property.source else { continue };
            let mut named = Vec::new();
            of.classes(&mut named);
            named.retain(|name| !name.starts_with("java.") && !declared.contains(name));
            if let Some(name) = named.first() {
                *property = Property {
                    refusal: Some(format!("is a {name}, which is not in the schema")),
                    ..Property::new(&property.name, Source::Computed(Type::object()))
                };
            }
        }
    }
}
