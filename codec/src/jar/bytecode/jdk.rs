//! What a few methods of the JDK return.

use super::{FieldKey, Interpreter};
use crate::jar::classfile::code::{Dispatch, Member, Value};

const MAX_TEXT: usize = 1024;
const NAME: FieldKey = ("java.lang.Enum", "name");
const ORDINAL: FieldKey = ("java.lang.Enum", "ordinal");
/// Each class of boxes, with the letter of its primitive and the method that unboxes it.
const BOXES: [(&str, char, &str); 8] = [
    ("java.lang.Boolean", 'Z', "booleanValue"),
    ("java.lang.Byte", 'B', "byteValue"),
    ("java.lang.Short", 'S', "shortValue"),
    ("java.lang.Integer", 'I', "intValue"),
    ("java.lang.Long", 'J', "longValue"),
    ("java.lang.Character", 'C', "charValue"),
    ("java.lang.Float", 'F', "floatValue"),
    ("java.lang.Double", 'D', "doubleValue"),
];

pub fn constant(field: &Member) -> Option<Value> {
    match (&*field.class, &*field.name) {
        ("java.lang.Boolean", "FALSE") => Some(Value::Boxed('Z', 0)),
        ("java.lang.Boolean", "TRUE") => Some(Value::Boxed('Z', 1)),
        _ => None,
    }
}

pub fn call(
    interpreter: &mut Interpreter,
    dispatch: Dispatch,
    called: &Member,
    args: &[Value],
) -> Value {
    let found = match (&*called.class, &*called.name, args) {
        ("java.lang.Enum", "<init>", [object, name, ordinal]) => {
            interpreter.set(object, NAME, name.clone());
            interpreter.set(object, ORDINAL, ordinal.clone());
            None
        }
        (_, "name" | "toString", [object @ Value::Object(_)]) if dispatch != Dispatch::Static => {
            Some(interpreter.get(object, NAME))
        }
        (_, "ordinal", [object @ Value::Object(_)]) if dispatch != Dispatch::Static => {
            Some(interpreter.get(object, ORDINAL))
        }
        ("java.util.Objects", "requireNonNull", [value, ..]) => Some(value.clone()),
        ("java.util.Collections", "unmodifiableMap", [map]) if interpreter.sees_through_views => {
            Some(map.clone())
        }
        ("java.lang.String", ..) => of_string(called, args),
        _ => of_box(called, args),
    };
    found.unwrap_or(Value::Unknown)
}

fn of_box(called: &Member, args: &[Value]) -> Option<Value> {
    let (_, letter, unboxing) = BOXES.into_iter().find(|(class, ..)| *class == called.class)?;
    let takes_primitive = called.descriptor.starts_with(&format!("({letter})"));
    Some(match (&*called.name, args) {
        ("valueOf", [Value::Int(number)]) if takes_primitive => Value::Boxed(letter, *number),
        ("valueOf", [Value::Tracer]) if takes_primitive => Value::Tracer,
        (name, [Value::Boxed(_, number)]) if name == unboxing => Value::Int(*number),
        // Java throws on null, so it writes nothing that could contradict this.
        (name, [value @ (Value::Tracer | Value::Null)]) if name == unboxing => value.clone(),
        ("equals", [own @ Value::Boxed(..), other @ (Value::Boxed(..) | Value::Null)]) => {
            Value::Int((own == other).into())
        }
        ("toString", [Value::Int(number) | Value::Boxed(_, number)]) if "BSIJ".contains(letter) => {
            Value::Text(number.to_string())
        }
        _ => return None,
    })
}

fn of_string(called: &Member, args: &[Value]) -> Option<Value> {
    let letter = |code: &i64| char::from_u32(u32::try_from(*code).ok()?).map(String::from);
    let replace = |text: &str, old: &str, new: &str| {
        (text.len().max(new.len()) <= MAX_TEXT && !old.is_empty()).then(|| text.replace(old, new))
    };
    let takes_number = ["(I)", "(J)"].iter().any(|start| called.descriptor.starts_with(start));
    let text = match (&*called.name, args) {
        ("valueOf" | "toString" | "intern", [Value::Text(text)]) => text.clone(),
        ("valueOf", [Value::Int(number)]) if takes_number => number.to_string(),
        ("valueOf", [Value::Boxed('B' | 'S' | 'I' | 'J', number)]) => number.to_string(),
        ("toLowerCase", [Value::Text(text), ..]) if text.is_ascii() => text.to_lowercase(),
        ("toUpperCase", [Value::Text(text), ..]) if text.is_ascii() => text.to_uppercase(),
        ("replace", [Value::Text(text), Value::Text(old), Value::Text(new)]) => {
            replace(text, old, new)?
        }
        ("replace", [Value::Text(text), Value::Int(old), Value::Int(new)]) => {
            replace(text, &letter(old)?, &letter(new)?)?
        }
        _ => return None,
    };
    (text.len() <= MAX_TEXT).then_some(Value::Text(text))
}
