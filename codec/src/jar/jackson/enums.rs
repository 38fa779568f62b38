//! What Jackson writes for the constants of an enum.

use std::collections::{BTreeMap, BTreeSet};

use super::accessors::{Accessor, Role};
use super::{Bean, json_value};
use crate::error::Result;
use crate::jar::bytecode::Interpreter;
use crate::jar::class::Class;
use crate::jar::class_path::ClassPath;
use crate::jar::classfile::code::Value;
use crate::jar::classfile::signature::Type;
use crate::jar::json::Json;
use crate::schema::json::{Literal, Mapper};

/// The types of a `@JsonValue` that Jackson writes as a bare scalar, which Rust holds exactly.
const BARE: [&str; 9] = [
    "java.lang.String",
    "java.lang.Integer",
    "java.lang.Boolean",
    "boolean",
    "byte",
    "short",
    "int",
    "long",
    "char",
];

/// `value` is the member with `@JsonValue`, if there is one.
pub fn describe(
    bean: &Bean,
    class: &Class,
    value: Option<&Accessor>,
    class_path: &mut ClassPath,
) -> Result<Json> {
    let mut bodies = Vec::new();
    for body in class.constants.iter().filter_map(|(_, body)| body.as_ref()) {
        let Some(file) = class_path.class(body)? else {
            return Ok(Json::Refused(format!("has a constant whose class {body} was not found")));
        };
        bodies.push(file);
    }
    let files = bean.hierarchy.files().map(|(_, file)| file);
    let mut interpreter = Interpreter::new(files.chain(bodies.iter().map(|body| &**body)));
    interpreter.initialise(&bean.hierarchy.class);

    let mut constants = Vec::new();
    for (ordinal, (name, _)) in class.constants.iter().enumerate() {
        let json = match value {
            Some(accessor) => of_accessor(bean, &mut interpreter, name, accessor),
            None => of_name(bean, &mut interpreter, name, ordinal),
        };
        match json {
            Ok(json) => constants.push((name.clone(), json)),
            Err(whole) => return Ok(whole),
        }
    }
    Ok(ambiguity(&constants).map_or(Json::Constants(constants), Json::Refused))
}

/// The JSON that the `@JsonValue` member `accessor` gives for the constant `name`. If there is none, the
/// error is the `Verbatim` or `Refused` to state for the whole enum.
fn of_accessor<'a>(
    bean: &Bean<'a>,
    interpreter: &mut Interpreter<'a>,
    name: &'a str,
    accessor: &Accessor<'a>,
) -> Result<Literal, Json> {
    if !json_value::is_plain(bean, accessor) {
        return Err(Json::Refused("has a @JsonValue with a format of its own".to_owned()));
    }
    let constant = interpreter.static_field((&bean.hierarchy.class.name, name));
    let value = match accessor.role {
        Role::Getter(method) => interpreter.call(&constant, &method.name, &method.descriptor),
        Role::Field(key) => interpreter.get(&constant, key),
        Role::Parameter(_) | Role::Setter => Value::Unknown,
    };
    if names_its_class(bean.mapper, &accessor.declared, &value) {
        return Err(Json::Refused("has a @JsonValue that is written with its class".to_owned()));
    }
    let json = match (value, &*accessor.declared.name) {
        (Value::Text(text), _) => Some(Literal::Text(text)),
        (Value::Int(number), "boolean") | (Value::Boxed('Z', number), _) => {
            Some(Literal::Bare((number != 0).to_string()))
        }
        (Value::Int(code), "char") | (Value::Boxed('C', code), _) => {
            u32::try_from(code).ok().and_then(char::from_u32).map(|it| Literal::Text(it.into()))
        }
        (Value::Int(number) | Value::Boxed(_, number), _) => {
            Some(Literal::Bare(number.to_string()))
        }
        _ => None,
    };
    let unknown = if accessor.declared.is_any(&BARE) { Json::Verbatim } else { Json::Refused };
    json.ok_or_else(|| {
        unknown(format!("has a @JsonValue for {name} that only running it would tell"))
    })
}

/// Whether the value is written as a pair such as `["java.lang.Long",1]`.
fn names_its_class(mapper: Mapper, declared: &Type, value: &Value) -> bool {
    let is_final = declared.is_any(&["java.lang.Byte", "java.lang.Short", "java.lang.Character"])
        || (declared.is_any(&["java.lang.Long"]) && mapper == Mapper::Three);
    matches!(value, Value::Boxed('B' | 'S' | 'J' | 'C', _)) && !is_final
}

fn of_name<'a>(
    bean: &Bean<'a>,
    interpreter: &mut Interpreter<'a>,
    name: &'a str,
    ordinal: usize,
) -> Result<Literal, Json> {
    let class = &*bean.hierarchy.class;
    let shape = bean.text("JsonFormat", "shape").unwrap_or_default();
    if shape.starts_with("NUMBER") || shape == "ARRAY" {
        return Ok(Literal::Bare(ordinal.to_string()));
    }
    let annotations = class.field(name).map(|field| &field.annotations);
    if let Some(given) = annotations.and_then(|all| bean.mapper.find(all, "JsonProperty")) {
        return match given.list("value") {
            [text] => Ok(Literal::Text(text.clone())),
            _ => Err(Json::Refused(format!("has a @JsonProperty without a name on {name}"))),
        };
    }
    if bean.mapper == Mapper::Two {
        return Ok(Literal::Text(name.into()));
    }
    let constant = interpreter.static_field((&class.name, name));
    match interpreter.call(&constant, "toString", "()Ljava/lang/String;") {
        Value::Text(text) => Ok(Literal::Text(text)),
        _ if !interpreter.declares("toString", "()Ljava/lang/String;") => {
            Ok(Literal::Text(name.into()))
        }
        _ => Err(Json::Verbatim(format!(
            "has a toString for {name} that only running it would tell"
        ))),
    }
}

/// The first JSON that is written for two constants.
pub fn shared_json(constants: &[(String, Literal)]) -> Option<&Literal> {
    let mut seen = BTreeSet::new();
    constants.iter().map(|(_, json)| json).find(|json| !seen.insert(json.to_string()))
}

/// Why Rust could mistake one constant for another, if it could. Rust takes a constant's name as well as
/// its JSON, quoted or not.
fn ambiguity(constants: &[(String, Literal)]) -> Option<String> {
    let names: BTreeSet<_> = constants.iter().map(|(name, _)| name.as_str()).collect();
    let mut seen = BTreeMap::new();
    constants.iter().find_map(|(name, json)| {
        let text = json.text();
        if text != name && names.contains(text) {
            Some(format!("writes {name} as {json}, the name of another constant"))
        } else {
            let other = seen.insert(text, json).filter(|other| *other != json);
            other.map(|other| format!("writes two constants as {other} and {json}"))
        }
    })
}
