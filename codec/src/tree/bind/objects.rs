//! Finds the members of one of the application's classes, by the names that a value gives.

use super::spread;
use crate::error::{Result, bail, error};
use crate::redact::brief;
use crate::schema::class::ClassId;
use crate::schema::jdk;
use crate::schema::json::JsonForm;
use crate::schema::table::{Class, Field};
use crate::tree::slot::Target;
use crate::tree::{ClassRef, Data, Key, Node, Span, Tree};

/// The value's fields in the order declared, and for JSON its computed properties after them.
#[inline]
pub(super) fn members<'a>(
    tree: &mut Tree<'a>,
    node: &Node<'a>,
    class_id: ClassId,
    target: Target,
) -> Result<Span> {
    let class = tree.table.class(class_id);
    check_not_refused(class, target)?;
    let given = match (tree.fields_of(node), class.json_value()) {
        (Some(given), _) => given,
        // Jackson writes such an object as one of its fields.
        (None, Some(position)) => {
            let key = Key::Borrowed(&class.fields[position].name);
            tree.rearranged([Node { key, ..Node::new(ClassRef::None, node.data) }])
        }
        (None, None) => return Err(tree.mismatch(node, class_id)),
    };
    let given = match target {
        Target::Json { mapper, .. } if tree.table.has_spreads => {
            spread::gather(tree, given, class, class.json(mapper))?
        }
        _ => given,
    };
    let count = class.fields.len() + if target.is_json() { class.computed.len() } else { 0 };
    let is_named = |(node, field): (&Node<'a>, &Field)| tree.key(node) == field.name;
    let in_order = count == class.fields.len()
        && given.len() == count
        && tree.members(given).iter().zip(&class.fields).all(is_named);
    if in_order { Ok(given) } else { put_in_order(tree, given, class, count, target) }
}

/// Fails if the schema says that Rust cannot write the class as JSON. Call this before fields are
/// matched, or the error would blame a field.
#[inline]
pub(super) fn check_not_refused(class: &Class, target: Target) -> Result<()> {
    if let Target::Json { mapper, .. } = target
        && let JsonForm::Refused(reason) = class.json(mapper)
    {
        bail!("{} {reason}, so it cannot be written", class.name);
    }
    Ok(())
}

#[inline(never)]
fn put_in_order(
    tree: &mut Tree,
    given: Span,
    class: &Class,
    count: usize,
    target: Target,
) -> Result<Span> {
    tree.charge(count * size_of::<Node>())?;
    // A field that is left out is null, even an `Optional`.
    let members = tree.rearranged((0..count).map(|_| Node::of(jdk::OBJECT, Data::Null)));
    for index in given.range() {
        let node = tree.nodes[index];
        let name = tree.key(&node);
        let position = position_of(class, name, node.key, target)?;
        // Only JSON has computed properties.
        if position >= count {
            continue;
        }
        let place = members.range().start + position;
        if tree.nodes[place].is_null() {
            tree.nodes[place] = node;
        } else if !is_shown_twice(class, position) {
            bail!("the field `{}` of {} is given twice", brief(name), class.name);
        }
    }
    Ok(members)
}

fn position_of(class: &Class, name: &str, key: Key, target: Target) -> Result<usize> {
    // A property can have the name of another field. In JSON that was read, the property is meant.
    let property = match (key, target) {
        (Key::Stored(_), Target::Json { mapper, .. })
            if class.members.len() > class.fields.len() =>
        {
            class.json(mapper).property(name)
        }
        _ => None,
    };
    let position = property
        .map(|property| property.member)
        .or_else(|| class.fields.iter().take(16).position(|field| field.name == name))
        .or_else(|| class.members.get(name).copied());
    position.ok_or_else(|| {
        if let Some(reason) = source_of_other_properties(class, target) {
            return error!("a further property cannot be written, since {} {reason}", class.name);
        }
        let names: Vec<_> = class.fields.iter().map(|field| field.name.as_str()).collect();
        error!(
            "{} has no field `{}`; it has: {}",
            class.name,
            brief(name),
            brief(&names.join(", "))
        )
    })
}

/// The refusal of a member for which Jackson writes properties that the class does not declare.
fn source_of_other_properties(class: &Class, target: Target) -> Option<&str> {
    let Target::Json { mapper, .. } = target else { return None };
    let properties = class.json(mapper).properties().iter();
    let mut refusals = properties.filter_map(|property| property.refusal.as_deref());
    refusals.find(|reason| matches!(*reason, "has @JsonAnyGetter" | "has @JsonUnwrapped"))
}

fn is_shown_twice(class: &Class, position: usize) -> bool {
    let mut properties = class.json.iter().flat_map(|form| form.properties());
    properties
        .any(|property| property.is_repeat && !property.is_spread && property.member == position)
}
