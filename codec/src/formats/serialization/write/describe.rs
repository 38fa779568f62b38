//! Gives each node of a bound tree its serial form.

use super::layout::{self, Format};
use super::{containers, scalars, time};
use crate::error::{Result, bail};
use crate::formats::serialization::form::{Component, Object, Value, bits, characters, put_bits};
use crate::schema::class::{ClassId, ValueForm};
use crate::schema::jdk;
use crate::tree::{Data, Node, Tree};

/// Gives the form of one node of a bound tree. Its members stay nodes.
#[inline(never)]
pub fn describe<'t>(tree: &'t Tree<'t>, node: &'t Node<'t>, format: Format) -> Result<Value<'t>> {
    let table = tree.table;
    let Some(class) = node.known_class().filter(|_| !node.is_null()) else {
        return Ok(Value::Null);
    };
    let name = table.class(class).name.as_str();
    Ok(match (table.form(class), node.data) {
        (_, Data::Str(text)) if class == jdk::STRING => Value::text(tree.str(text)),
        (ValueForm::Object | ValueForm::Record, Data::Object(fields)) => {
            let object = Object::new(name, tree.members(fields).iter().map(Value::Node).collect());
            // The JDK's only such classes here are comparators, which are singletons.
            Value::from(object).shared_as(class, jdk::is_builtin(class).then_some(0))
        }
        (ValueForm::Enum | ValueForm::Constant(_), Data::Int(ordinal)) => {
            let of = table.declaring(class);
            let constant = &table.class(of).constants[ordinal as usize];
            Value::Constant(of, &constant.name).shared_as(of, Some(ordinal))
        }
        (ValueForm::Array, _) => array(tree, node, class)?,
        (ValueForm::Time(kind), Data::Str(text)) => {
            time::describe(class, kind, tree.str(text), format)?
        }
        (ValueForm::Collection(_) | ValueForm::Map(_) | ValueForm::Date, _) => {
            extensible(tree, node, class)?
        }
        (ValueForm::Optional, _) => return Err(layout::not_serializable(name)),
        _ => scalars::describe(tree, node, class)?,
    })
}

/// A collection, a map or a date, which may be of an application's subclass.
fn extensible<'t>(tree: &'t Tree<'t>, node: &'t Node<'t>, class: ClassId) -> Result<Value<'t>> {
    let table = tree.table;
    let name = table.class(class).name.as_str();
    let base = layout::lineage(table, class).last().unwrap_or(class);
    if !jdk::is_builtin(base) || table.form(base) != table.form(class) {
        bail!("{name} keeps its members in fields of its own, so only Java can write it");
    }
    if table.class(class).has_unwritten_fields {
        let base = table.name(base);
        bail!("{name} adds fields to {base}, which the value does not hold");
    }
    let value = match node.data {
        Data::Int(millis) => scalars::date(table, base, millis)?,
        _ => containers::describe(tree, node, base)?,
    };
    match value {
        _ if class == base => Ok(value),
        Value::Object(object) if object.class == table.name(base) => {
            Ok(Object { class: name, ..object }.into())
        }
        _ => bail!("{name} cannot extend {}", table.name(base)),
    }
}

fn array<'t>(tree: &'t Tree<'t>, node: &'t Node<'t>, class: ClassId) -> Result<Value<'t>> {
    let of = class.component();
    Ok(match (tree.table.form(of), node.data) {
        (_, Data::Bytes(span)) => Value::Primitives(of, tree.bytes[span.range()].into()),
        (_, Data::Str(text)) => characters(tree.str(text), 0),
        (ValueForm::Primitive(_, letter), Data::List(items)) => {
            let mut bytes = Vec::new();
            for item in tree.members(items) {
                put_bits(&mut bytes, letter as u8, bits(tree, item));
            }
            Value::Primitives(of, bytes.into())
        }
        (_, Data::List(items)) => {
            let items = tree.members(items).iter().map(Value::Node).collect();
            Value::Array(Component::of(tree.table, of), items)
        }
        _ => return Err(tree.mismatch(node, class)),
    })
}
