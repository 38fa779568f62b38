//! Converts a scalar to what a Java class holds, or fails if that would change it.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::slot::{Role, Target};
use super::{ClassRef, Data, Node, Tree};
use crate::error::{Result, bail, error};
use crate::scalar::decimal::Decimal;
use crate::scalar::parse_uuid;
use crate::scalar::time::{Time, TimeClass};
use crate::schema::class::{ClassId, ValueForm};
use crate::schema::jdk;
use crate::schema::table::is_class_name;

pub(super) fn coerce<'a>(
    tree: &mut Tree<'a>,
    node: &Node<'a>,
    class: ClassId,
    role: Role,
    target: Target,
) -> Result<Data> {
    let mut node = *node;
    // JSON can only have strings as keys.
    if role == Role::MapKey {
        node.data = unquoted(tree, &node, class);
    }
    let data = match (tree.table.form(class), node.data) {
        (ValueForm::Boolean, Data::Bool(_))
        | (ValueForm::Text | ValueForm::Uri | ValueForm::Time(_), Data::Str(_))
        | (ValueForm::Date, Data::Int(_)) => Some(node.data),
        (ValueForm::Integer(bits), _) => to_integer(tree, &node, class, bits)?.map(Data::Int),
        (ValueForm::Float, _) => to_float(tree, &node).map(Data::Float),
        (ValueForm::Double, _) => to_double(tree, &node).map(Data::Double),
        (ValueForm::Character, Data::Str(text)) => {
            if tree.str(text).encode_utf16().count() != 1 {
                bail!("the string is not one Java char");
            }
            Some(node.data)
        }
        (ValueForm::ClassName, Data::Str(text)) => {
            if !is_class_name(tree.str(text)) {
                bail!("the string is not the name of a class, as `Class.getName` gives it");
            }
            Some(node.data)
        }
        (ValueForm::Uuid, Data::Str(text)) => {
            let uuid = parse_uuid(tree.str(text))?;
            Some(Data::Str(tree.store(uuid.hyphenated().encode_lower(&mut [0; 36]))))
        }
        (ValueForm::BigInteger | ValueForm::BigDecimal, _) => decimal(tree, &node, class)?,
        (ValueForm::Date, Data::Str(text)) => match Time::parse_millis(tree.str(text)) {
            Some(millis) => Some(Data::Int(millis)),
            None if target.is_json() => Some(node.data),
            None => bail!("the string is not an ISO 8601 time with an offset"),
        },
        (ValueForm::Time(_), Data::Int(_) | Data::Number(_) | Data::List(_))
            if target.is_json() =>
        {
            Some(node.data)
        }
        (ValueForm::Time(TimeClass::Year), Data::Int(year)) => Some(Data::Str(tree.print(year))),
        (ValueForm::Array, _) if class == jdk::BYTES => byte_array(tree, &node),
        (ValueForm::Array, _) => char_array(tree, &node),
        (ValueForm::Opaque, _) => return Err(tree.table.unsupported(class)),
        _ => None,
    };
    data.ok_or_else(|| tree.mismatch(&node, class))
}

/// The number or boolean that a string stands for, if `class` holds such a value.
pub(super) fn unquoted(tree: &Tree, node: &Node, class: ClassId) -> Data {
    let Data::Str(text) = node.data else { return node.data };
    match (tree.table.form(class), tree.str(text)) {
        (ValueForm::Primitive(boxed, _), _) => unquoted(tree, node, boxed),
        (ValueForm::Boolean, word @ ("true" | "false")) => Data::Bool(word == "true"),
        (ValueForm::Integer(_) | ValueForm::Float | ValueForm::Double, _) => Data::Number(text),
        (ValueForm::Date, digits) => digits.parse().map_or(node.data, Data::Int),
        _ => node.data,
    }
}

fn to_integer(tree: &Tree, node: &Node, class: ClassId, bits: u8) -> Result<Option<i64>> {
    let unfit = || error!("the number does not fit a {}", tree.table.name(class));
    let value: i64 = match node.data {
        Data::Int(value) => value,
        Data::Number(text) => tree.str(text).parse().map_err(|_| unfit())?,
        _ => return Ok(None),
    };
    match value >> (bits - 1) {
        0 | -1 => Ok(Some(value)),
        _ => Err(unfit()),
    }
}

/// Text that JSON uses for a floating-point number.
fn float_text<'t>(tree: &'t Tree, node: &Node) -> Option<&'t str> {
    match (node.data, node.class) {
        (Data::Number(text), _) | (Data::Str(text), ClassRef::None) => Some(tree.str(text)),
        (Data::Str(text), _) => Some(tree.str(text)).filter(|text| is_special(text)),
        _ => None,
    }
}

#[inline]
pub fn to_double(tree: &Tree, node: &Node) -> Option<f64> {
    match node.data {
        Data::Double(value) => Some(value),
        Data::Float(value) => Some(value.into()),
        Data::Int(value) => Some(value as f64).filter(|near| *near as i128 == i128::from(value)),
        _ => {
            let text = float_text(tree, node)?;
            text.parse().ok().filter(|value: &f64| value.is_finite() || is_special(text))
        }
    }
}

pub fn to_float(tree: &Tree, node: &Node) -> Option<f32> {
    match node.data {
        Data::Float(value) => Some(value),
        // A float and a double that print alike, such as 0.1, count as the same, although they are not
        // equal.
        Data::Double(wide) => Some(wide as f32).filter(|narrow| {
            f64::from(*narrow) == wide || wide.is_nan() || narrow.to_string().parse() == Ok(wide)
        }),
        Data::Int(value) => Some(value as f32).filter(|near| *near as i128 == i128::from(value)),
        _ => {
            let text = float_text(tree, node)?;
            let vanishes = |value| value == 0.0 && to_double(tree, node) != Some(0.0);
            let fits = |value: &f32| value.is_finite() && !vanishes(*value);
            text.parse().ok().filter(|value| fits(value) || is_special(text))
        }
    }
}

fn decimal(tree: &mut Tree, node: &Node, class: ClassId) -> Result<Option<Data>> {
    let decimal = match node.data {
        Data::Number(text) | Data::Str(text) => Decimal::parse(tree.str(text))?,
        Data::Int(value) => Decimal::parse(&value.to_string())?,
        Data::Float(value) => Decimal::parse(&format!("{value:?}"))?,
        Data::Double(value) => Decimal::parse(&format!("{value:?}"))?,
        _ => return Ok(None),
    };
    if class == jdk::BIG_INTEGER && decimal.scale != 0 {
        bail!("the number is not written as a whole one");
    }
    Ok(Some(Data::Number(tree.print(decimal))))
}

fn byte_array(tree: &mut Tree, node: &Node) -> Option<Data> {
    let byte = |item: &Node| match item.data {
        Data::Int(value @ -128..=255) => Some(value as u8),
        _ => None,
    };
    let bytes = match node.data {
        Data::Bytes(_) => return Some(node.data),
        Data::Str(text) => BASE64_STANDARD.decode(tree.str(text)).ok()?,
        Data::List(items) => tree.members(items).iter().map(byte).collect::<Option<_>>()?,
        _ => return None,
    };
    Some(Data::Bytes(tree.store_bytes(&bytes)))
}

fn char_array(tree: &mut Tree, node: &Node) -> Option<Data> {
    let character = |item: &Node| match item.data {
        Data::Str(text) => tree.str(text).parse::<char>().ok(),
        _ => None,
    };
    let text: String = match node.data {
        Data::Str(_) => return Some(node.data),
        Data::List(items) => tree.members(items).iter().map(character).collect::<Option<_>>()?,
        _ => return None,
    };
    Some(Data::Str(tree.store(&text)))
}

fn is_special(text: &str) -> bool {
    matches!(text, "NaN" | "Infinity" | "-Infinity")
}
