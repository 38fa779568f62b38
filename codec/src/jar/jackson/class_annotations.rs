//! What makes Jackson write a class as something other than its properties.

use super::Bean;
use crate::jar::classfile::annotation::Annotation;
use crate::jar::jdk;
use crate::schema::json::TypeInfo;

/// The annotations on a class whose effect a schema cannot state.
const UNSUPPORTED: [&str; 6] = [
    "JsonTypeInfo",
    "JsonIdentityInfo",
    "JsonFilter",
    "JsonAppend",
    "JsonSerializeAs",
    "EnumNaming",
];

/// The elements of `@JsonSerialize` that change what is written for a value.
pub fn serializer_elements(serialize: &Annotation) -> impl Iterator<Item = &str> {
    serialize.element_names().filter(|element| {
        let value = serialize.text(element).unwrap_or_default();
        let is_default = value.ends_with("$None")
            || matches!(value, "java.lang.Void" | "DEFAULT_TYPING" | "DYNAMIC");
        *element != "include" && !is_default
    })
}

pub fn serializer_phrase(element: &str) -> String {
    match element {
        "using" => "has a serializer of its own".to_owned(),
        _ => format!("has @JsonSerialize({element})"),
    }
}

/// Why the class cannot be written, as the phrase for a refusal.
pub fn refusal(bean: &Bean) -> Option<String> {
    let hierarchy = bean.hierarchy;
    let is_stated = |simple| simple == "JsonTypeInfo" && type_info(bean).is_some();
    let mut found = UNSUPPORTED.into_iter().filter(|simple| bean.find(simple).is_some());
    if let Some(simple) = found.find(|simple| !is_stated(*simple)) {
        return Some(format!("has @{simple}"));
    }
    if let Some(serialize) = bean.find("JsonSerialize") {
        let is_itself =
            |element| element == "as" && serialize.text("as") == Some(&hierarchy.class.name);
        if let Some(element) = serializer_elements(serialize).find(|element| !is_itself(*element)) {
            return Some(serializer_phrase(element));
        }
    }
    let writes_itself = |name: &str| {
        let simple = name.strip_prefix(bean.mapper.databind()).unwrap_or_default();
        simple.starts_with("JsonSerializable") || simple.starts_with("JacksonSerializable")
    };
    if hierarchy.names().any(writes_itself) {
        return Some("has a serializer of its own".to_owned());
    }
    let is_container = hierarchy.names().any(jdk::is_container);
    match bean.text("JsonFormat", "shape") {
        Some(shape @ ("OBJECT" | "POJO")) if !has_properties(bean) => {
            Some(format!("has @JsonFormat with the shape {shape}"))
        }
        Some("ARRAY") if has_properties(bean) => {
            Some("has @JsonFormat with the shape ARRAY".to_owned())
        }
        _ if is_container && bean.text("JsonIgnoreProperties", "value").is_some() => {
            Some("has @JsonIgnoreProperties".to_owned())
        }
        _ => None,
    }
}

/// When `@JsonTypeInfo` has a plain class named, if a schema can state that.
pub fn type_info(bean: &Bean) -> Option<TypeInfo> {
    let find = |annotations| bean.mapper.find(annotations, "JsonTypeInfo");
    let all: Vec<_> =
        bean.hierarchy.files().filter_map(|(_, file)| find(&file.annotations)).collect();
    let is_like_redissons = |info: &&Annotation| {
        let usual = [("use", "CLASS"), ("include", "PROPERTY"), ("property", "@class")];
        info.element_names()
            .all(|name| usual.contains(&(name, info.text(name).unwrap_or_default())))
    };
    match (find(&bean.hierarchy.class.annotations), &all[..]) {
        _ if all.is_empty() || !has_properties(bean) => None,
        // `NONE` counts only on the class itself. On a supertype, it would leave Java not knowing which
        // class to make.
        (Some(own), [_]) if own.text("use") == Some("NONE") => Some(TypeInfo::Omitted),
        _ => all.iter().all(is_like_redissons).then_some(TypeInfo::Always),
    }
}

/// Whether it is a plain class, as opposed to an enum, a container, a date or the like.
pub fn has_properties(bean: &Bean) -> bool {
    let base = bean.hierarchy.base();
    matches!(base, "java.lang.Object" | "java.lang.Record" | "java.lang.Number")
        && !bean.hierarchy.names().any(jdk::is_container)
}
