//! Decides what a Rust struct or map is given, so that none silently reads as empty.

use std::borrow::Cow;
use std::collections::HashSet;

use crate::error::{Result, bail};
use crate::redact;
use crate::schema::class::ValueForm;
use crate::schema::table::{Class, is_qualified};
use crate::tree::{ClassRef, Data, Key, Node, Tree, spread};

/// What a struct is given of an object whose class spreads a map among its properties.
pub struct Gathered<'a> {
    pub members: Vec<Node<'a>>,
    /// The name of the map's field and its entries, if the struct wants it and the members lack it.
    pub map: Option<(&'a str, Vec<Node<'a>>)>,
}

/// The members for the struct `rust_name`, if the object's class has a `@JsonAnyGetter`. Otherwise
/// `None`, and [`fields`] applies.
#[inline(never)]
pub fn gathered<'a>(
    tree: &Tree<'a>,
    node: &Node<'a>,
    rust_name: &str,
    wanted: &[&str],
) -> Result<Option<Gathered<'a>>> {
    let Data::Object(span) = node.data else { return Ok(None) };
    let class = node.known_class().or_else(|| tree.table.find_loosely(rust_name));
    let class = tree.table.class(class.unwrap_or(node.declared_class()));
    let Some(parted) = spread::part(tree, tree.members(span), class) else { return Ok(None) };
    check_class(tree, node, rust_name)?;
    let mut members = renamed(tree, &parted.properties, class, wanted);
    // A struct may have a field for an entry, but an entry never fills one of the class's fields.
    members.extend(parted.entries.iter().filter(|entry| {
        wanted.contains(&tree.key(entry)) && !class.members.contains_key(tree.key(entry))
    }));
    let name = parted.field.name.as_str();
    let map = (!parted.has_map && wanted.contains(&name)).then_some((name, parted.entries));
    Ok(Some(Gathered { members, map }))
}

/// The members for the struct `rust_name`, whose fields are `wanted`. `None` if the node is no object.
#[inline]
pub fn fields<'t, 'a>(
    tree: &'t Tree<'a>,
    node: &Node<'a>,
    rust_name: &str,
    wanted: &[&str],
) -> Result<Option<Cow<'t, [Node<'a>]>>> {
    let table = tree.table;
    let class =
        || node.known_class().or_else(|| table.find_loosely(rust_name)).map(|it| table.class(it));
    Ok(match node.data {
        Data::Object(span) => {
            check_class(tree, node, rust_name)?;
            let given = tree.members(span);
            Some(match class().filter(|class| class.members.len() > class.fields.len()) {
                Some(class) => Cow::Owned(renamed(tree, given, class, wanted)),
                None => Cow::Borrowed(given),
            })
        }
        Data::Map(span) => {
            check_keys(tree, node, tree.members(span), rust_name, wanted)?;
            Some(Cow::Borrowed(tree.members(span)))
        }
        Data::Null | Data::List(_) | Data::Refused(_) => None,
        // Jackson writes some objects as one of their fields.
        _ => class().and_then(|class| {
            let key = Key::Borrowed(&class.fields[class.json_value()?].name);
            Some(Cow::Owned(vec![Node { key, ..Node::new(ClassRef::None, node.data) }]))
        }),
    })
}

/// Gives each property the name of its field, where the struct knows only that name.
fn renamed<'a>(
    tree: &Tree<'a>,
    given: &[Node<'a>],
    class: &'a Class,
    wanted: &[&str],
) -> Vec<Node<'a>> {
    let position = |node: &Node<'a>| class.members.get(tree.key(node)).copied();
    let is_wanted = |node: &Node<'a>| wanted.contains(&tree.key(node));
    let mut supplied: HashSet<_> =
        given.iter().filter(|node| is_wanted(node)).filter_map(position).collect();
    let rename = |node: &Node<'a>| match position(node) {
        Some(position) if supplied.insert(position) => {
            Node { key: Key::Borrowed(&class.member(position).name), ..*node }
        }
        _ => *node,
    };
    given.iter().map(rename).collect()
}

/// Refuses to read one class into the Rust type of another, even if their fields agree.
#[inline]
pub fn check_class(tree: &Tree, node: &Node, rust_name: &str) -> Result<()> {
    let table = tree.table;
    let found = tree.class_name(node.class);
    let package = found.strip_suffix(rust_name);
    if found.is_empty() || package.is_some_and(|p| p.is_empty() || p.ends_with(['.', '$'])) {
        return Ok(());
    }
    let differs = match (node.known_class(), table.find_loosely(rust_name)) {
        (Some(class), Some(wanted)) => !table.is_assignable(class, wanted),
        _ => is_qualified(rust_name),
    };
    if differs {
        bail!("expected a {rust_name}, found a {}", redact::class_name(&found));
    }
    Ok(())
}

/// Fails for a struct that has the private fields of a map class, since it would read with every entry
/// gone.
fn check_keys<'a>(
    tree: &Tree<'a>,
    map: &Node,
    entries: &[Node<'a>],
    rust_name: &str,
    wanted: &[&str],
) -> Result<()> {
    let is_wanted = |key: &Node| tree.scalar_text(key).is_some_and(|key| wanted.contains(&&*key));
    let is_its_class =
        map.known_class().is_some() && tree.table.find_loosely(rust_name) == map.known_class();
    if is_its_class && !entries.is_empty() && !entries.iter().step_by(2).any(is_wanted) {
        bail!("{rust_name} is a map, and the struct has none of its keys; read it as a map");
    }
    Ok(())
}

/// The class of a node that is read as a map. Fails if the payload has its fields, not its entries.
pub fn map_class(tree: &Tree, node: &Node) -> Result<Option<String>> {
    let class = tree.class_name(node.class);
    if let (Some(ValueForm::Map(_)), Data::Object(_)) = (tree.form(node), node.data) {
        bail!("this format stores a {class} as its private fields; read it as a JavaValue");
    }
    Ok((!class.is_empty()).then(|| class.into_owned()))
}
