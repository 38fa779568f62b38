//! Finds the map whose entries `@JsonAnyGetter` spreads among the properties.

use super::Bean;
use super::accessors::{Accessor, Role};
use super::getter::Stored;
use super::properties::Candidate;
use crate::jar::bytecode::Interpreter;
use crate::jar::classfile::code::Value;

/// Each of these changes how the entries are written.
const UNSUPPORTED: &str = "JsonSerialize JsonSerializeAs JsonFormat JsonFilter JsonInclude \
    JsonTypeInfo JsonPropertyOrder JsonIgnoreProperties JsonIncludeProperties JsonUnwrapped";

/// The name of the map's field, if the last candidate is the only any-getter and plainly shows a field.
pub fn spread<'a>(
    bean: &Bean<'a>,
    fields: &[Stored<'a>],
    candidates: &[Candidate<'a>],
) -> Option<String> {
    let is_any_getter = |it: &&Accessor| bean.mapper.has(&it.annotations, "JsonAnyGetter");
    let all = candidates.iter().flat_map(|candidate| &candidate.accessors);
    let accessor = candidates.last()?.accessors.iter().find(is_any_getter)?;
    let annotations = candidates.last()?.annotations();
    let is_plain = UNSUPPORTED.split(' ').all(|it| bean.mapper.find(&annotations, it).is_none());
    let field = shown(bean, fields, accessor)?;
    let of = &field.declared;
    let has_text_keys = matches!(&of.args[..], [key, _] if key.is_any(&["java.lang.String"]));
    let is_alike = of.name.starts_with("java.util.") && of.args == accessor.declared.args;
    (is_plain && has_text_keys && is_alike && all.filter(is_any_getter).count() == 1)
        .then(|| field.name.clone())
}

/// The field that the accessor is, or that it returns as it is or in a read-only view.
fn shown<'s, 'a>(
    bean: &Bean<'a>,
    fields: &'s [Stored<'a>],
    accessor: &Accessor<'a>,
) -> Option<&'s Stored<'a>> {
    fields.iter().find(|field| match accessor.role {
        Role::Field(key) => field.key == key,
        Role::Getter(method) => {
            let mut interpreter = Interpreter::new(bean.hierarchy.files().map(|(_, file)| file));
            interpreter.sees_through_views = true;
            let object = interpreter.object(&bean.hierarchy.class.name);
            interpreter.set(&object, field.key, Value::Tracer);
            interpreter.call(&object, &method.name, &method.descriptor) == Value::Tracer
        }
        Role::Parameter(_) | Role::Setter => false,
    })
}
