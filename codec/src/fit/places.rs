//! The marks of a shape that say which fields hold a UUID or a time, and in which form.
//!
//! A mark is `bare-uuid`, `bare-time`, `paired-uuid`, or `paired-` and the simple name of a time's class;
//! then a colon and the field's [`Place`].

use std::collections::{BTreeSet, HashSet};

use super::shape::Shape;
use crate::formats::jackson::Pairable;
use crate::schema::class::ClassId;
use crate::schema::table::{Head, Type, simple_name};
use crate::schema::{Schema, jdk};
use crate::tree::{ClassRef, Data, Node, Tree};

const MOST_MARKS: usize = 16;

/// A field, as a hash of its class and its name. Shapes are stored, and the name may be a map's key,
/// which is content.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Place(u32);

impl Place {
    /// `class` is empty if the JSON does not name it.
    fn new(class: &str, field: &str) -> Self {
        let [a, b, c, d, ..] = sha1_smol::Sha1::from(format!("{class}.{field}")).digest().bytes();
        Self(u32::from_be_bytes([a, b, c, d]))
    }

    pub fn of_root() -> Self {
        Self::new("", "")
    }

    pub fn of_field<'a>(tree: &Tree<'a>, object: &Node, field: &Node<'a>) -> Self {
        Self::new(&tree.class_name(object.class), tree.key(field))
    }
}

/// The marks for the UUIDs and times in a value. If there are too many, those for pairs are kept first,
/// and a UUID's before a time's.
pub fn marks<'a>(tree: &Tree<'a>, root: &Node<'a>) -> impl Iterator<Item = String> {
    let mark = |form: String, Place(digest)| format!("{form}:{digest:08x}");
    let of_fields = fields(tree, root).filter_map(|(object, field)| {
        Some(mark(form(tree, field)?, Place::of_field(tree, object, field)))
    });
    let of_root = form(tree, root).map(|form| mark(form, Place::of_root()));
    of_fields.chain(of_root).collect::<BTreeSet<_>>().into_iter().rev().take(MOST_MARKS)
}

/// The places where `shape` has a value of `class` in a pair.
pub fn paired(shape: &Shape, class: ClassId) -> HashSet<Place> {
    in_form(shape, &paired_form(class))
}

/// The places where `shape` has what looks like a value of `class`, without a pair.
pub fn bare(shape: &Shape, class: ClassId) -> HashSet<Place> {
    Pairable::of_class(class).map(|kind| in_form(shape, bare_form(kind))).unwrap_or_default()
}

/// The places where the schema has `class`, by itself or in containers.
pub fn declared(schema: &Schema, class: ClassId) -> HashSet<Place> {
    let mut places = HashSet::new();
    for owner in &schema.table().classes {
        let holding = owner.fields.iter().filter(|field| holds(&field.declared, class));
        for name in holding.filter_map(|field| field.json_name.as_ref()) {
            places.insert(Place::new(&owner.name, name));
            places.extend(owner.is_final.then(|| Place::new("", name)));
        }
    }
    places
}

/// Whether the mapper that wrote `shape` leaves the class of a `UUID` out, if it shows that. Only the
/// schema tells a bare `UUID` from a `String`.
pub fn has_bare_uuids(shape: &Shape, schema: &Schema) -> Option<bool> {
    let has_any = |places: HashSet<Place>| {
        !places.is_empty() && !places.is_disjoint(&declared(schema, jdk::UUID))
    };
    if has_any(paired(shape, jdk::UUID)) {
        return Some(false);
    }
    has_any(bare(shape, jdk::UUID)).then_some(true)
}

/// Each field of each object, with that object.
pub fn fields<'t, 'a>(
    tree: &'t Tree<'a>,
    root: &'t Node<'a>,
) -> impl Iterator<Item = (&'t Node<'a>, &'t Node<'a>)> {
    [root].into_iter().chain(&tree.nodes).flat_map(|object| {
        let fields = if let Data::Object(span) = object.data { tree.members(span) } else { &[] };
        fields.iter().map(move |field| (object, field))
    })
}

fn holds(of: &Type, class: ClassId) -> bool {
    let Head::Class(head) = of.head else { return false };
    head == class || (jdk::is_builtin(head) && of.args.last().is_some_and(|it| holds(it, class)))
}

fn in_form(shape: &Shape, form: &str) -> HashSet<Place> {
    let digests = shape.marks.iter().filter_map(|it| it.strip_prefix(form)?.strip_prefix(':'));
    digests.filter_map(|digest| u32::from_str_radix(digest, 16).ok().map(Place)).collect()
}

/// The part of a mark before the colon, if the node is a UUID or a time, or a container whose last
/// member is one.
fn form(tree: &Tree, node: &Node) -> Option<String> {
    let own = match node.class {
        ClassRef::None => Pairable::by_looks(tree, node).map(|kind| bare_form(kind).to_owned()),
        _ => Pairable::of_node(node).and(node.known_class()).map(paired_form),
    };
    own.or_else(|| match node.data {
        Data::List(members) | Data::Map(members) => form(tree, tree.members(members).last()?),
        _ => None,
    })
}

fn paired_form(class: ClassId) -> String {
    match class {
        jdk::UUID => "paired-uuid".to_owned(),
        _ => format!("paired-{}", simple_name(&Schema::builtins().table().name(class))),
    }
}

fn bare_form(kind: Pairable) -> &'static str {
    match kind {
        Pairable::Uuid => "bare-uuid",
        Pairable::Time => "bare-time",
    }
}
