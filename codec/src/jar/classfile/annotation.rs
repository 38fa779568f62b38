//! The annotations that a class or a member keeps at run time.

use cafebabe::attributes::{self, AnnotationElementValue, AttributeData, AttributeInfo};

#[derive(Clone, Debug, Default)]
pub struct Annotations(Vec<Annotation>);

/// A class file has only the elements that the source gives, never the defaults.
#[derive(Clone, Debug)]
pub struct Annotation {
    name: String,
    /// Each value as text: a string, a number, `true`, a constant's name or a class's name.
    elements: Vec<(String, Vec<String>)>,
}

fn class_name(descriptor: &str) -> String {
    let name = descriptor.strip_prefix('L').unwrap_or(descriptor);
    name.trim_end_matches(';').replace('/', ".")
}

fn texts(value: &AnnotationElementValue) -> Vec<String> {
    vec![match value {
        AnnotationElementValue::ArrayValue(items) => return items.iter().flat_map(texts).collect(),
        AnnotationElementValue::StringConstant(text) => text.to_string(),
        AnnotationElementValue::IntConstant(number) => number.to_string(),
        AnnotationElementValue::BooleanConstant(number) => (*number != 0).to_string(),
        AnnotationElementValue::EnumConstant { const_name, .. } => const_name.to_string(),
        AnnotationElementValue::ClassLiteral { class_name: descriptor } => class_name(descriptor),
        _ => String::new(),
    }]
}

impl Annotations {
    pub fn new(all: &[attributes::Annotation]) -> Self {
        let own = |annotation: &attributes::Annotation| Annotation {
            name: class_name(&annotation.type_descriptor.to_string()),
            elements: (annotation.elements.iter())
                .map(|element| (element.name.to_string(), texts(&element.value)))
                .collect(),
        };
        Self(all.iter().map(own).collect())
    }

    pub fn among(attributes: &[AttributeInfo]) -> Self {
        let found = attributes.iter().find_map(|attribute| match &attribute.data {
            AttributeData::RuntimeVisibleAnnotations(all) => Some(Self::new(all)),
            _ => None,
        });
        found.unwrap_or_default()
    }

    pub fn names(&self) -> Vec<String> {
        self.0.iter().map(|annotation| annotation.name.clone()).collect()
    }

    /// The first annotation whose class has a name that `matches`.
    pub fn find(&self, matches: impl Fn(&str) -> bool) -> Option<&Annotation> {
        self.0.iter().find(|annotation| matches(&annotation.name))
    }

    pub fn get(&self, name: &str) -> Option<&Annotation> {
        self.find(|found| found == name)
    }

    pub fn is_bundle(&self) -> bool {
        self.get("com.fasterxml.jackson.annotation.JacksonAnnotationsInside").is_some()
    }

    /// Adds those of `other` that are not here yet.
    pub fn inherit(&mut self, other: &Self) {
        for annotation in &other.0 {
            if self.get(&annotation.name).is_none() {
                self.0.push(annotation.clone());
            }
        }
    }
}

impl Annotation {
    pub fn element_names(&self) -> impl Iterator<Item = &str> {
        self.elements.iter().map(|(name, _)| name.as_str())
    }

    pub fn list(&self, element: &str) -> &[String] {
        self.elements.iter().find(|(name, _)| name == element).map_or(&[], |(_, values)| values)
    }

    /// None if the element is left out or empty.
    pub fn text(&self, element: &str) -> Option<&str> {
        self.list(element).first().map(String::as_str).filter(|text| !text.is_empty())
    }

    /// False for the likes of `@JsonIgnore(false)`, which undo an inherited annotation.
    pub fn is_on(&self) -> bool {
        self.text("value").or(self.text("enabled")) != Some("false")
    }
}
