//! Tells which field an accessor shows, if any.

use super::Bean;
use super::accessors::{Accessor, Role};
use crate::jar::bytecode::{FieldKey, Interpreter};
use crate::jar::classfile::Method;
use crate::jar::classfile::code::Value;
use crate::jar::classfile::signature::Type;
use crate::jar::jdk;
use crate::schema::jdk::{BOOLEAN, CHARACTER, LONG, STRING, UUID, unboxed};
use crate::schema::json::Mapper;

/// A field that the schema lists.
pub struct Stored<'a> {
    pub key: FieldKey<'a>,
    /// The name in a schema, which has `super.` in front for each field of a subclass that hides this
    /// one.
    pub name: String,
    pub declared: Type,
}

pub fn stored_fields<'a>(bean: &Bean<'a>) -> Vec<Stored<'a>> {
    let mut all = Vec::new();
    let mut times = std::collections::BTreeMap::<_, usize>::new();
    for (ancestor, file) in bean.hierarchy.lineage() {
        for field in file.fields.iter().filter(|field| field.is_stored()) {
            let hiding = times.entry(&field.name).or_default();
            all.push(Stored {
                key: (&file.name, &field.name),
                name: "super.".repeat(*hiding) + &field.name,
                declared: ancestor.resolve(&field.generic),
            });
            *hiding += 1;
        }
    }
    all
}

pub fn is_scalar(of: &Type) -> bool {
    jdk::is_number(of) || matches!(jdk::boxed(of), Some(BOOLEAN | CHARACTER | STRING | UUID))
}

pub struct Shown<'s, 'a> {
    pub field: &'s Stored<'a>,
    /// False if the getter gives something else in place of null.
    pub keeps_null: bool,
}

/// The field that the accessor is, or that it returns unchanged whenever the field is not null.
pub fn shown<'s, 'a>(
    bean: &Bean<'a>,
    fields: &'s [Stored<'a>],
    accessor: &Accessor<'a>,
) -> Option<Shown<'s, 'a>> {
    let find = |key| fields.iter().find(|field| field.key == key);
    let method = match accessor.role {
        Role::Field(key) => return find(key).map(|field| Shown { field, keeps_null: true }),
        Role::Getter(method) => method,
        Role::Parameter(_) | Role::Setter => return None,
    };
    let field = find(trial(bean, method, None).0.first_read()?)?;
    let returns = |value: &Value| match (value, trial(bean, method, Some((field.key, value))).1) {
        (Value::Int(given) | Value::Boxed(_, given), Value::Int(got) | Value::Boxed(_, got)) => {
            *given == got
        }
        (_, result) => *value == result,
    };
    let samples = match &*field.declared.to_string() {
        "boolean" => vec![Value::Int(0), Value::Int(1)],
        "java.lang.Boolean" => vec![Value::Boxed('Z', 0), Value::Boxed('Z', 1)],
        _ => vec![Value::Tracer],
    };
    let is_same = is_written_alike(bean.mapper, &field.declared, &accessor.declared);
    (is_same && samples.iter().all(returns)).then(|| Shown {
        field,
        keeps_null: field.declared.is_primitive() || returns(&Value::Null),
    })
}

/// Calls the getter on an object of which at most one field is known.
fn trial<'a>(
    bean: &Bean<'a>,
    getter: &Method,
    known: Option<(FieldKey<'a>, &Value)>,
) -> (Interpreter<'a>, Value) {
    let mut interpreter = Interpreter::new(bean.hierarchy.files().map(|(_, file)| file));
    let object = interpreter.object(&bean.hierarchy.class.name);
    if let Some((key, value)) = known {
        interpreter.set(&object, key, value.clone());
    }
    let result = interpreter.call(&object, &getter.name, &getter.descriptor);
    (interpreter, result)
}

/// Whether Jackson writes a value alike under the field's type and under the getter's. The declared type
/// decides where it adds a class name.
fn is_written_alike(mapper: Mapper, field: &Type, getter: &Type) -> bool {
    let are_containers =
        [field, getter].iter().all(|of| of.dims == 0 && jdk::is_container(&of.name));
    let shared_box = jdk::boxed(field).filter(|class| {
        // Redisson has Jackson 2 name the class of a `Long`.
        unboxed(*class).is_some() && (*class != LONG || mapper == Mapper::Three)
    });
    let is_boxing = shared_box.is_some() && shared_box == jdk::boxed(getter);
    field == getter || is_boxing || (are_containers && field.args == getter.args)
}

/// Whether a new object still has zero or null in a field. None if there is no constructor to make one.
pub fn starts_blank<'a>(bean: &Bean<'a>, key: FieldKey<'a>) -> Option<bool> {
    bean.hierarchy.class.method("<init>", "()V")?;
    let mut interpreter = Interpreter::new(bean.hierarchy.files().map(|(_, file)| file));
    let object = interpreter.object(&bean.hierarchy.class.name);
    interpreter.set(&object, key, Value::Null);
    interpreter.call(&object, "<init>", "()V");
    Some(matches!(interpreter.get(&object, key), Value::Null | Value::Int(0)))
}
