//! The map of a `@JsonAnyGetter`, whose entries stand among the properties of its object.

use std::collections::HashSet;

use super::{Node, Tree};
use crate::schema::table::{Class, Field};

/// The members of an object that was read from JSON, sorted into properties and entries.
pub struct Parted<'a> {
    /// The map's field.
    pub field: &'a Field,
    pub properties: Vec<Node<'a>>,
    pub entries: Vec<Node<'a>>,
    /// The map is among the properties as well, so the entries only repeat it.
    pub has_map: bool,
}

/// None unless the class spreads a map in the JSON that the tree was read from.
#[inline]
pub fn part<'a>(tree: &Tree<'a>, given: &[Node<'a>], class: &'a Class) -> Option<Parted<'a>> {
    let form = class.json(tree.mapper?);
    let position = form.spread()?;
    let names: HashSet<_> = given.iter().map(|node| tree.key(node)).collect();
    // `auto` reads Jackson 3's JSON as Jackson 2's, so a missing field may be under its other name.
    let by_other_name = |name: &str| {
        let other = class.json.iter().find_map(|form| form.property(name))?;
        let own = form.properties().iter().find(|it| !it.is_spread && it.member == other.member)?;
        (!names.contains(own.name.as_str())).then_some(own)
    };
    let member = |node: &Node<'a>| {
        let name = tree.key(node);
        form.property(name).or_else(|| by_other_name(name)).map(|property| property.member)
    };
    let (properties, entries) = given.iter().partition(|node| member(node).is_some());
    let has_map = given.iter().any(|node| member(node) == Some(position));
    Some(Parted { field: &class.fields[position], properties, entries, has_map })
}
