//! A class or an enum that `@JsonValue` has written as one of its members.

use super::accessors::Accessor;
use super::class_annotations::{has_properties, type_info};
use super::{Bean, getter, property_annotations};
use crate::jar::json::Json;
use crate::schema::syntax::formats::PropertyFormat;

/// The member with `@JsonValue`.
pub fn accessor<'s, 'a>(bean: &Bean, all: &'s [Accessor<'a>]) -> Option<&'s Accessor<'a>> {
    let readers = all.iter().filter(|accessor| accessor.is_getter() || accessor.is_field());
    let marked = readers.filter(|accessor| bean.mapper.has(&accessor.annotations, "JsonValue"));
    marked.min_by_key(|accessor| accessor.rank())
}

/// A class that is written as the value of `accessor`.
pub fn describe<'a>(bean: &Bean<'a>, accessor: &Accessor<'a>) -> Json {
    if type_info(bean).is_some() {
        return Json::Refused("has @JsonTypeInfo".to_owned());
    }
    let fields = getter::stored_fields(bean);
    let shown = getter::shown(bean, &fields, accessor).filter(|shown| {
        shown.keeps_null && getter::is_scalar(&shown.field.declared) && has_properties(bean)
    });
    match (shown, is_plain(bean, accessor)) {
        (Some(shown), true) => Json::Value(shown.field.name.clone()),
        (Some(_), false) => Json::Refused("has a @JsonValue with a format of its own".to_owned()),
        (None, _) => Json::Refused("has a @JsonValue that is not one scalar field".to_owned()),
    }
}

/// Whether the value is written as its type is by default.
pub fn is_plain(bean: &Bean, accessor: &Accessor) -> bool {
    property_annotations::format(bean.mapper, &accessor.annotations, &accessor.declared)
        == Ok(PropertyFormat::default())
        && !bean.mapper.has(&accessor.annotations, "JsonRawValue")
}
