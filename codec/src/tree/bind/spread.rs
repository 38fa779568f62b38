//! Prepares the map of a `@JsonAnyGetter` for writing. `tree::spread` is its counterpart for reading.

use std::collections::HashMap;

use crate::error::{Result, bail};
use crate::schema::jdk;
use crate::schema::json::JsonForm;
use crate::schema::table::Class;
use crate::tree::{ClassRef, Data, Key, Node, Order, Span, Tree, de};
use crate::value::JavaValue;

/// Moves the members that the class lacks into its map, for writing.
///
/// The fields of a Rust struct stay, so that a misspelt one is still an error.
pub(super) fn gather(tree: &mut Tree, given: Span, class: &Class, form: &JsonForm) -> Result<Span> {
    let Some(position) = form.spread() else { return Ok(given) };
    let (loose, mut kept): (Vec<Node>, Vec<Node>) = tree.members(given).iter().partition(|node| {
        matches!(node.key, Key::Stored(_)) && !class.members.contains_key(tree.key(node))
    });
    if loose.is_empty() {
        return Ok(given);
    }
    let is_map = |node: &Node| class.members.get(tree.key(node)) == Some(&position);
    let own =
        kept.iter().position(|node| is_map(node) && !node.is_null()).map(|at| kept.remove(at));
    let mut entries = match own.map(|map| (map, tree.fields_of(&map))) {
        Some((_, Some(entries))) => tree.members(entries).to_vec(),
        Some((map, None)) => return Err(tree.mismatch(&map, jdk::MAP)),
        None => Vec::new(),
    };
    let known: HashMap<_, _> = entries.iter().map(|entry| (tree.key(entry), *entry)).collect();
    let value = |node| de::deserialize::<JavaValue>(tree, &node);
    for entry in loose {
        let name = tree.key(&entry);
        match known.get(name) {
            None => entries.push(entry),
            Some(other) if value(*other)? == value(entry)? => {}
            Some(_) => bail!("an entry of {} is given twice", class.name),
        }
    }
    tree.charge((kept.len() + 3 * entries.len()) * size_of::<Node>())?;
    let entries = tree.rearranged(entries);
    let data = Data::Map(tree.entries_of(entries));
    let blank = Node { key: Key::Stored(tree.store(&class.fields[position].name)), ..Node::NULL };
    kept.retain(|node| !(node.is_null() && class.members.get(tree.key(node)) == Some(&position)));
    kept.push(Node { data, order: Order::Given, ..own.unwrap_or(blank) });
    Ok(tree.rearranged(kept))
}

/// JSON does not name the class of a map that is only spread, so the order given is the best guide.
pub(super) fn keep_order(map: &mut Node) {
    if matches!(map.class, ClassRef::None) && map.order != Order::Arbitrary {
        map.class = ClassRef::Known(jdk::LINKED_HASH_MAP);
    }
}
