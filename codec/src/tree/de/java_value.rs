//! From a tree to a [`JavaValue`], which keeps the classes that serde would drop.

use crate::error::{CodecError, Result, bail};
use crate::schema::class::ValueForm;
use crate::schema::jdk;
use crate::tree::{Data, Node, Tree, spread};
use crate::value::JavaValue;

pub fn from_node<'a>(tree: &Tree<'a>, node: &Node<'a>) -> Result<JavaValue> {
    let class = Some(tree.class_name(node.class).into_owned()).filter(|name| !name.is_empty());
    match node.data {
        Data::List(span) => {
            let mut items = Vec::with_capacity(span.len());
            for item in tree.members(span) {
                items.push(from_node(tree, item)?);
            }
            Ok(JavaValue::List { class, items })
        }
        Data::Map(span) => {
            let mut entries = Vec::with_capacity(span.len() / 2);
            for [key, value] in tree.members(span).as_chunks().0 {
                entries.push((from_node(tree, key)?, from_node(tree, value)?));
            }
            Ok(JavaValue::Map { class, entries })
        }
        Data::Object(span) => {
            let own = tree.table.class(node.likely_class());
            // An entry that has the name of a field would be taken for it, so it goes in its map.
            let parted = spread::part(tree, tree.members(span), own).filter(|parted| {
                parted.entries.iter().any(|entry| own.members.contains_key(tree.key(entry)))
            });
            let mut fields = Vec::with_capacity(span.len());
            for field in parted.as_ref().map_or(tree.members(span), |parted| &parted.properties) {
                let name = tree.key(field);
                let locate = |cause| tree.locate(cause, node, field);
                fields.push((name.to_owned(), from_node(tree, field).map_err(locate)?));
            }
            if let Some(parted) = parted.filter(|parted| !parted.has_map) {
                fields.push((parted.field.name.clone(), map_of(tree, &parted.entries)?));
            }
            Ok(JavaValue::Object { class, fields })
        }
        _ => scalar(tree, node, class),
    }
}

/// A map of members, each under its name.
pub fn map_of<'a>(tree: &Tree<'a>, members: &[Node<'a>]) -> Result<JavaValue> {
    let entry = |node| Ok((JavaValue::String(tree.key(node).into()), from_node(tree, node)?));
    Ok(JavaValue::Map { class: None, entries: members.iter().map(entry).collect::<Result<_>>()? })
}

fn scalar(tree: &Tree, node: &Node, class: Option<String>) -> Result<JavaValue> {
    Ok(match (node.data, node.known_class(), class) {
        (Data::Bool(value), ..) => JavaValue::Boolean(value),
        (Data::Int(value), Some(jdk::BYTE), _) => {
            JavaValue::Byte(value.try_into().map_err(CodecError::new)?)
        }
        (Data::Int(value), Some(jdk::SHORT), _) => {
            JavaValue::Short(value.try_into().map_err(CodecError::new)?)
        }
        (Data::Int(value), Some(jdk::LONG), _) => JavaValue::Long(value),
        (Data::Int(millis), _, Some(class)) if tree.form(node) == Some(ValueForm::Date) => {
            JavaValue::Date { class, millis }
        }
        (Data::Int(value), Some(jdk::INTEGER), _) | (Data::Int(value), _, None) => {
            value.try_into().map_or(JavaValue::Long(value), JavaValue::Integer)
        }
        (Data::Int(value), _, class) => JavaValue::Decimal { class, digits: value.to_string() },
        (Data::Float(value), ..) => JavaValue::Float(value),
        (Data::Double(value), ..) => JavaValue::Double(value),
        (Data::Number(text), _, class) => {
            JavaValue::Decimal { class, digits: tree.str(text).into() }
        }
        (Data::Str(text), Some(jdk::CHARACTER), _) => {
            JavaValue::Character(tree.str(text).parse().map_err(CodecError::new)?)
        }
        (Data::Str(text), Some(jdk::STRING), _) | (Data::Str(text), _, None) => {
            JavaValue::String(tree.str(text).into())
        }
        (Data::Str(text), _, Some(class)) => JavaValue::Text { class, text: tree.str(text).into() },
        (Data::Bytes(span), ..) => JavaValue::Bytes(tree.bytes[span.range()].to_vec()),
        (Data::Refused(reason), ..) => bail!("{}", tree.str(reason)),
        (Data::Null | Data::List(_) | Data::Map(_) | Data::Object(_), ..) => JavaValue::Null,
    })
}
