//! The serial forms of the JDK's collections and maps.
//!
//! Where a form shows a capacity, it is that of a container that was made with no arguments and
//! then filled.

use super::{layout, sorted};
use crate::error::{Result, bail};
use crate::formats::serialization::form::{Component, Object, Value};
use crate::formats::serialization::jdk_layouts::{
    ENUM_SET_PROXY, IMMUTABLE_PROXY, NONFAIR_SYNC, SEGMENT,
};
use crate::schema::class::{ClassId, Shape, ValueForm};
use crate::schema::jdk::*;
use crate::tree::bind::buckets;
use crate::tree::{ClassRef, Data, Node, Tree};

const LOAD_FACTOR: u32 = 0.75_f32.to_bits();

/// `class` is the JDK's class that the node has or extends.
pub fn describe<'t>(tree: &'t Tree<'t>, node: &'t Node<'t>, class: ClassId) -> Result<Value<'t>> {
    let table = tree.table;
    let (shape, members, width) = match (table.form(class), node.data) {
        (ValueForm::Collection(shape), Data::List(items)) => (shape, tree.members(items), 1),
        (ValueForm::Map(shape), Data::Map(entries)) => (shape, tree.members(entries), 2),
        _ => return Err(tree.mismatch(node, class)),
    };
    let name = table.class(class).name.as_str();
    // Java would refuse the null, or take it for the end of the members.
    let forbids_null = matches!(
        class,
        ARRAY_DEQUE
            | CONCURRENT_QUEUE
            | HASHTABLE
            | PROPERTIES
            | CONCURRENT_HASH_MAP
            | SKIP_LIST_MAP
    );
    if forbids_null && members.iter().any(Node::is_null) {
        bail!("a {name} cannot hold a null");
    }
    let size = members.len() / width;
    let values = match shape {
        Shape::Sorted => sorted::in_natural_order(tree, members, width)?,
        _ => members.iter().map(Value::Node).collect(),
    };
    let of = if let ClassRef::OfEnum(_, of) = node.class { of } else { ENUM };
    Ok(match (class, shape) {
        (SUB_LIST, _) => return Err(layout::not_serializable(name)),
        (_, Shape::Immutable) => immutable(class, values),
        (_, Shape::Empty) => Value::from(Object::new(name, values)).shared_as(class, Some(0)),
        (_, Shape::Singleton) => Object::new(name, values).into(),
        (ENUM_SET, _) => {
            let constants = Value::Array(Component::of(table, ENUM), values);
            // Every empty set gives the same array.
            let constants = constants.shared_as(ENUM_SET, (size == 0).then_some(0));
            Object::new(ENUM_SET_PROXY, vec![Value::class(&tree.table.class(of).name), constants])
                .into()
        }
        (ENUM_MAP, _) => {
            counted(name, vec![Value::class(&tree.table.class(of).name)], size, values).into()
        }
        (AS_LIST, _) => {
            let component = Component::of(table, element_class(tree, members));
            Object::new(name, vec![Value::Array(component, values)]).into()
        }
        _ if width == 1 => collection(name, class, values).into(),
        _ => map(name, class, values).into(),
    })
}

fn collection<'t>(name: &'t str, class: ClassId, mut items: Vec<Value<'t>>) -> Object<'t> {
    let size = items.len();
    let bare = Object::new(name, Vec::new());
    match class {
        ARRAY_LIST => counted(name, vec![Value::size(size)], size, items),
        VECTOR | STACK => {
            items.resize_with(size.div_ceil(10).next_power_of_two() * 10, || Value::Null);
            let elements = Value::Array(Component { name: "java.lang.Object", dims: 0 }, items);
            Object::new(name, vec![Value::int(0), Value::size(size), elements])
        }
        HASH_SET | LINKED_HASH_SET => {
            let header = Value::ints([buckets(size), LOAD_FACTOR as usize, size]);
            bare.followed_by([header]).followed_by(items)
        }
        TREE_SET => bare.followed_by([NO_COMPARATOR, Value::ints([size])]).followed_by(items),
        PRIORITY_QUEUE => {
            counted(name, vec![Value::size(size), NO_COMPARATOR], (size + 1).max(2), items)
        }
        COPY_ON_WRITE_SET => {
            let list = "java.util.concurrent.CopyOnWriteArrayList";
            Object::new(name, vec![counted(list, Vec::new(), size, items).into()])
        }
        CONCURRENT_QUEUE => bare.followed_by(items).followed_by([Value::Null]),
        _ => counted(name, Vec::new(), size, items),
    }
}

const NO_COMPARATOR: Value = Value::Null;

fn map<'t>(name: &'t str, class: ClassId, entries: Vec<Value<'t>>) -> Object<'t> {
    let size = entries.len() / 2;
    match class {
        TREE_MAP => counted(name, vec![NO_COMPARATOR], size, entries),
        IDENTITY_MAP => counted(name, vec![Value::size(size)], size, entries),
        SKIP_LIST_MAP => {
            Object::new(name, vec![NO_COMPARATOR]).followed_by(entries).followed_by([Value::Null])
        }
        CONCURRENT_HASH_MAP => Object::new(name, segment_fields())
            .followed_by(entries)
            .followed_by([Value::Null, Value::Null]),
        _ => {
            let slots = match class {
                HASHTABLE => hashtable_slots(size),
                PROPERTIES => properties_slots(size),
                _ => buckets(size),
            };
            // A `HashMap` has no table, and so no threshold, before its first entry.
            let is_lazy = size == 0 && matches!(class, HASH_MAP | LINKED_HASH_MAP);
            let threshold = if is_lazy { 0 } else { slots * 3 / 4 };
            let mut fields = vec![Value::Bits(LOAD_FACTOR.into()), Value::size(threshold)];
            match class {
                LINKED_HASH_MAP => fields.push(Value::Bits(false.into())),
                PROPERTIES => fields.push(Value::Null),
                _ => {}
            }
            Object::new(name, fields).followed_by([Value::ints([slots, size])]).followed_by(entries)
        }
    }
}

/// The most common form: fields, a number, and then the members.
fn counted<'t>(
    name: &'t str,
    fields: Vec<Value<'t>>,
    count: usize,
    members: Vec<Value<'t>>,
) -> Object<'t> {
    Object::new(name, fields).followed_by([Value::ints([count])]).followed_by(members)
}

/// What `List.of`, `Set.of` or `Map.of` gives.
fn immutable(class: ClassId, members: Vec<Value>) -> Value {
    let (tag, empty) = match class {
        SET_12 | SET_N => (2, SET_N),
        MAP_1 | MAP_N => (3, MAP_N),
        _ => (1, LIST_N),
    };
    let count = members.len();
    let proxy = counted(IMMUTABLE_PROXY, vec![Value::int(tag)], count, members);
    Value::from(proxy).shared_as(empty, (count == 0).then_some(0))
}

/// `Arrays.asList(a, b)` makes an array of the list's declared element class.
fn element_class(tree: &Tree, items: &[Node]) -> ClassId {
    let table = tree.table;
    let declared = items.first().map_or(OBJECT, |item| ClassId { id: item.declared, dims: 0 });
    let mut classes = items.iter().filter(|item| !item.is_null()).filter_map(Node::known_class);
    // `declared` has lost its dimensions, so it is wrong for a list of arrays.
    let fits = classes.all(|class| table.is_assignable(table.declaring(class), declared));
    let is_primitive = matches!(table.form(declared), ValueForm::Primitive(..));
    if fits && !is_primitive { declared } else { OBJECT }
}

fn hashtable_slots(size: usize) -> usize {
    let mut slots = 11;
    while size > slots * 3 / 4 {
        slots = slots * 2 + 1;
    }
    slots
}

/// The capacity that `Properties` writes. It has no hash table of its own, and makes up an odd size for
/// one.
fn properties_slots(size: usize) -> usize {
    let slots = size * 4 / 3 + size / 20 + 3;
    if slots.is_multiple_of(2) { slots - 1 } else { slots }
}

/// A `ConcurrentHashMap` still writes the 16 empty locks that it had in Java 7.
fn segment_fields<'t>() -> Vec<Value<'t>> {
    let segment = |_| {
        let unlocked = Object::new(NONFAIR_SYNC, vec![Value::int(0)]);
        Object::new(SEGMENT, vec![unlocked.into(), Value::Bits(LOAD_FACTOR.into())]).into()
    };
    let segments =
        Value::Array(Component { name: SEGMENT, dims: 0 }, (0..16).map(segment).collect());
    let (mask, shift) = (15, 28);
    vec![Value::int(mask), Value::int(shift), segments]
}
