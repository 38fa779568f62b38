//! Decides which Java class a value is written as.

use crate::error::{CodecError, Result, bail, error};
use crate::redact::brief;
use crate::scalar::decimal::as_double;
use crate::scalar::time::Time;
use crate::schema::class::{ClassId, ValueForm};
use crate::schema::jdk;
use crate::schema::table::is_qualified;
use crate::tree::slot::{Role, Slot, Target};
use crate::tree::{ClassRef, Data, Node, Order, Span, Tree};

pub struct Choice {
    pub class: ClassId,
    /// The value came from Java, so its members are already in Java's order.
    pub ordered: bool,
    /// The value names a JDK collection that is not in the table. That name is written, and `class`
    /// only says how to treat the members.
    pub keeps_name: bool,
}

/// Takes the first of these that applies:
///
/// 1. the declared class, if it is final;
/// 2. the class that the value names, if it fits the slot;
/// 3. the declared class, or its usual implementation;
/// 4. the class that suits the data.
#[inline]
pub(super) fn choose<'a>(
    tree: &mut Tree<'a>,
    node: &Node<'a>,
    slot: &Slot,
    target: Target,
) -> Result<Choice> {
    let table = tree.table;
    let chosen = |class| Ok(Choice { class, ordered: false, keeps_name: false });
    let form = table.form(slot.class);
    if let ValueForm::Primitive(boxed, _) = form {
        return chosen(boxed);
    }
    if table.class(slot.class).is_final && node.known_class() != Some(slot.class) {
        if let (ValueForm::Object | ValueForm::Record, Data::Object(_)) = (form, node.data) {
            let name = tree.class_name(node.class);
            if name != table.name(slot.class) && is_qualified(&name) {
                return Err(tree.mismatch(node, slot.class));
            }
        }
        return chosen(slot.class);
    }
    let named = match node.class {
        ClassRef::Named(name) => table.find_loosely(tree.str(name)),
        _ => node.known_class(),
    };
    let named = named.map(|class| table.declaring(class));
    if let Some(class) = named.filter(|class| table.is_assignable(*class, slot.class)) {
        let is_open = form == ValueForm::Abstract(None);
        match table.form(class) {
            _ if class == jdk::SET && node.order == Order::Kept && is_open => {
                return chosen(jdk::LINKED_HASH_SET);
            }
            ValueForm::Abstract(Some(usual)) => return chosen(usual),
            ValueForm::Abstract(None) | ValueForm::Primitive(..) => {}
            _ => {
                let ordered = node.known_class().is_some();
                return Ok(Choice { class, ordered, keeps_name: false });
            }
        }
    } else if !matches!(node.class, ClassRef::None)
        && named.is_none_or(|class| !jdk::is_builtin(class))
        && let Some(choice) = unknown_or_unfit(tree, node, named, slot, target)?
    {
        return Ok(choice);
    }
    let class =
        match (form, node.data) {
            (_, Data::Str(zone)) if slot.class == jdk::ZONE_ID => {
                if Time::is_offset(tree.str(zone)) { jdk::ZONE_OFFSET } else { jdk::ZONE_REGION }
            }
            (ValueForm::Abstract(Some(usual)), _) => usual,
            (ValueForm::Abstract(None), _) => by_data(tree, node, slot, target)?,
            (ValueForm::Object, Data::Object(fields)) if !has_fields(tree, slot.class, fields) => {
                by_fields(tree, fields, &[slot.class], Fit::Loose).unwrap_or(slot.class)
            }
            _ => slot.class,
        };
    match table.class(class).twin {
        Some(twin) if is_bare_json(node, target) => Err(ambiguous(tree, &[class, twin])),
        _ => chosen(class),
    }
}

/// Whether the node is a JSON object that names no class, while the format has to name one.
fn is_bare_json(node: &Node, target: Target) -> bool {
    matches!((node.class, node.data), (ClassRef::None, Data::Object(_))) && target.names_classes()
}

#[cold]
fn ambiguous(tree: &Tree, classes: &[ClassId]) -> CodecError {
    let names: Vec<_> = classes.iter().map(|class| tree.table.name(*class)).collect();
    error!(
        "cannot tell whether the object is a {}; give the JSON an \"@class\", as `take --classes` does",
        brief(&names.join(" or a "))
    )
}

/// Deals with a value that names a class which is unknown, or does not fit its slot.
fn unknown_or_unfit(
    tree: &Tree,
    node: &Node,
    found: Option<ClassId>,
    slot: &Slot,
    target: Target,
) -> Result<Option<Choice>> {
    let name = tree.class_name(node.class);
    if !is_qualified(&name) {
        return Ok(None);
    }
    let class = match (found, name.starts_with("java.util."), node.data) {
        (None, true, Data::List(_)) => jdk::ARRAY_LIST,
        (None, true, Data::Map(_) | Data::Object(_)) => jdk::LINKED_HASH_MAP,
        (None, ..) => return Err(tree.table.unknown(&name)),
        (Some(_), ..) => return Err(tree.mismatch(node, slot.class)),
    };
    Ok(target.is_json().then_some(Choice { class, ordered: true, keeps_name: true }))
}

/// Whether a double prints exactly as this decimal does. No double prints as `1.50`, for example.
fn is_double(text: &str) -> bool {
    let has_spare_zero = text.ends_with('0') && !text.ends_with(".0") && !text.contains(['e', 'E']);
    !has_spare_zero && as_double(text).is_some()
}

fn by_data<'a>(
    tree: &mut Tree<'a>,
    node: &Node<'a>,
    slot: &Slot,
    target: Target,
) -> Result<ClassId> {
    let class = match (node.data, node.class) {
        (Data::Bool(_), _) => jdk::BOOLEAN,
        (Data::Int(value), _) if i32::try_from(value).is_ok() => jdk::INTEGER,
        (Data::Int(_), _) => jdk::LONG,
        (Data::Float(_), _) => jdk::FLOAT,
        (Data::Number(text), _) if !tree.str(text).contains(['.', 'e', 'E']) => jdk::BIG_INTEGER,
        (Data::Number(text), _) if !is_double(tree.str(text)) => jdk::BIG_DECIMAL,
        (Data::Double(_) | Data::Number(_), _) => jdk::DOUBLE,
        (Data::Str(_), ClassRef::Named(name)) => {
            return Err(tree.table.unknown(tree.str(name)));
        }
        (Data::Str(_), _) => jdk::STRING,
        (Data::Bytes(_), _) => jdk::BYTES,
        (Data::List(_), _) => jdk::ARRAY_LIST,
        (Data::Map(_) | Data::Object(_), _) => object_or_map(tree, node, slot, target)?,
        (Data::Null | Data::Refused(_), _) => return Err(tree.mismatch(node, slot.class)),
    };
    if !tree.table.is_assignable(class, slot.class) {
        return Err(tree.mismatch(node, slot.class));
    }
    Ok(class)
}

fn object_or_map<'a>(
    tree: &mut Tree<'a>,
    node: &Node<'a>,
    slot: &Slot,
    target: Target,
) -> Result<ClassId> {
    let table = tree.table;
    let own = [slot.class];
    let at_root = slot.role == Role::Root && jdk::is_builtin(slot.class) && !table.roots.is_empty();
    let bounds = if at_root { &table.roots[..] } else { &own[..] };
    // Where only an object will do, a near miss gives a better error than a map would.
    let needs_object = at_root || !jdk::is_builtin(slot.class);
    let fit = if needs_object { Fit::Loose } else { Fit::Exact };
    if (needs_object || matches!(node.data, Data::Object(_)))
        && let Some(fields) = tree.fields_of(node)
        && let Some(class) = by_fields(tree, fields, bounds, fit)
    {
        return Ok(class);
    }
    match (node.class, bounds) {
        (_, [only]) if matches!(table.form(*only), ValueForm::Object | ValueForm::Record) => {
            Ok(*only)
        }
        _ if needs_object => {
            let names: Vec<_> = bounds.iter().map(|class| table.name(*class)).collect();
            bail!(
                "cannot tell which class {} is, among {} and their subclasses; rename the \
                     Rust type to the class, or give the JSON an \"@class\"",
                tree.describe(node),
                brief(&names.join(", "))
            )
        }
        (ClassRef::Named(name), _) if !is_qualified(tree.str(name)) => {
            Err(table.unknown(tree.str(name)))
        }
        _ if node.order == Order::Kept => Ok(jdk::LINKED_HASH_MAP),
        _ => refuse_likely_object(tree, node, bounds, target).map(|()| jdk::HASH_MAP),
    }
}

/// Fails for JSON that is about to become a map, but that could be what an object prints as.
fn refuse_likely_object(
    tree: &Tree,
    node: &Node,
    bounds: &[ClassId],
    target: Target,
) -> Result<()> {
    let Data::Object(fields) = node.data else { return Ok(()) };
    if !is_bare_json(node, target) || fields.len() == 0 {
        return Ok(());
    }
    let mut likely = fitting(tree, fields, bounds);
    // Only Jackson leaves null fields out.
    likely
        .retain(|class| target.is_json() || tree.table.class(*class).fields.len() == fields.len());
    if likely.is_empty() {
        return Ok(());
    }
    likely.push(jdk::HASH_MAP);
    Err(ambiguous(tree, &likely))
}

fn has_fields(tree: &Tree, class: ClassId, fields: Span) -> bool {
    tree.members(fields)
        .iter()
        .all(|field| tree.table.class(class).members.contains_key(tree.key(field)))
}

/// How closely a class's fields must match a value's.
#[derive(Clone, Copy, PartialEq)]
enum Fit {
    Exact,
    /// The class may have more fields than the value.
    Loose,
}

/// The classes that have all of these fields, among `bounds` and their subclasses.
fn fitting(tree: &Tree, fields: Span, bounds: &[ClassId]) -> Vec<ClassId> {
    let table = tree.table;
    (jdk::BUILTINS.len()..table.classes.len())
        .map(|id| ClassId { id: id as u16, dims: 0 })
        .filter(|class| matches!(table.form(*class), ValueForm::Object | ValueForm::Record))
        .filter(|class| bounds.iter().any(|bound| table.is_assignable(*class, *bound)))
        .filter(|class| has_fields(tree, *class, fields))
        .collect()
}

/// The class that fits these fields, among `bounds` and their subclasses, if there is only one.
fn by_fields(tree: &Tree, fields: Span, bounds: &[ClassId], fit: Fit) -> Option<ClassId> {
    let table = tree.table;
    let fitting = fitting(tree, fields, bounds);
    let mut exact =
        fitting.iter().filter(|class| table.class(**class).fields.len() == fields.len());
    match (exact.next(), exact.next(), &fitting[..]) {
        (Some(class), None, _) if fit == Fit::Loose || fields.len() > 0 => Some(*class),
        (None, _, [class]) if fit == Fit::Loose => Some(*class),
        _ => None,
    }
}
