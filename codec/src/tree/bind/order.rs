//! Puts the members of a set or a map in the order that Java would iterate them.
//!
//! A Rust `HashMap` has a new order every time. Written so, equal values would give different
//! bytes, and `remove` would not find them.

use std::cmp::Ordering;

use crate::scalar::{time, utf16};
use crate::schema::class::{Shape, ValueForm};
use crate::schema::jdk;
use crate::tree::coerce::to_double;
use crate::tree::{Data, Node, Order, Span, Tree};

/// `width` is the number of nodes in an entry: 1 for a set, and 2 for a map.
pub(super) fn sort_as_java(
    tree: &mut Tree,
    members: Span,
    width: usize,
    shape: Shape,
    order: Order,
) {
    if !matches!(shape, Shape::Hashed | Shape::Sorted | Shape::Enums) {
        return;
    }
    let given = tree.members(members).to_vec();
    let mut entries: Vec<_> = given.chunks(width).collect();
    // Within one bucket, Java keeps the order of insertion.
    if shape != Shape::Hashed || order == Order::Arbitrary {
        entries.sort_by(|a, b| compare(tree, &a[0], &b[0]));
    }
    if shape == Shape::Hashed {
        let buckets = buckets(entries.len());
        entries.sort_by_cached_key(|entry| {
            let hash = hash_code(tree, &entry[0]);
            (hash ^ (hash >> 16)) as usize & (buckets - 1)
        });
    }
    tree.nodes[members.range()].copy_from_slice(&entries.concat());
}

/// How many buckets a `HashMap` has that was made with no capacity, and then given `size` entries.
pub fn buckets(size: usize) -> usize {
    (size * 4).div_ceil(3).next_power_of_two().max(16)
}

/// Java's natural order for numbers, strings, enums, UUIDs and times, and some fixed order for the rest.
fn compare(tree: &Tree, a: &Node, b: &Node) -> Ordering {
    let rank = |node: &Node| match node.data {
        Data::Null | Data::Refused(_) => 0,
        Data::Bool(_) => 1,
        Data::Int(_) => 2,
        Data::Float(_) | Data::Double(_) | Data::Number(_) => 3,
        Data::Str(_) => 4,
        Data::Bytes(_) => 5,
        Data::List(_) | Data::Map(_) | Data::Object(_) => 6,
    };
    let members = |node: &Node| match node.data {
        Data::List(span) | Data::Map(span) | Data::Object(span) => tree.members(span),
        _ => &[],
    };
    let order = rank(a).cmp(&rank(b)).then_with(|| measure_of(tree, a).cmp(&measure_of(tree, b)));
    order.then_with(|| match (a.data, b.data) {
        (Data::Bool(a), Data::Bool(b)) => a.cmp(&b),
        (Data::Int(a), Data::Int(b)) => a.cmp(&b),
        (Data::Str(a), Data::Str(b)) => utf16::compare(tree.str(a), tree.str(b)),
        (Data::Bytes(a), Data::Bytes(b)) => tree.bytes[a.range()].cmp(&tree.bytes[b.range()]),
        (Data::Float(_) | Data::Double(_) | Data::Number(_), _) => {
            let value = |node| to_double(tree, node).unwrap_or(f64::INFINITY);
            value(a).total_cmp(&value(b))
        }
        _ => {
            let a = members(a);
            let b = members(b);
            let mut orders = a.iter().zip(b).map(|(a, b)| compare(tree, a, b));
            orders.find(|order| order.is_ne()).unwrap_or(a.len().cmp(&b.len()))
        }
    })
}

/// The numbers by which Java orders a UUID or a time, which the tree holds as text.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Measure {
    /// A UUID's high half, or the seconds of an instant or a duration.
    major: i64,
    /// A UUID's low half, or a number that grows with the date.
    minor: i64,
    clock: [u8; 3],
    nanos: u32,
}

fn measure_of(tree: &Tree, node: &Node) -> Option<Measure> {
    let Data::Str(text) = node.data else { return None };
    match tree.form(node)? {
        ValueForm::Uuid => {
            let (high, low) = uuid::Uuid::try_parse(tree.str(text)).ok()?.as_u64_pair();
            Some(Measure { major: high as i64, minor: low as i64, clock: [0; 3], nanos: 0 })
        }
        ValueForm::Time(kind) => {
            let time = time::parse(kind, tree.str(text)).ok()?;
            let day =
                (i64::from(time.year) * 13 + i64::from(time.month)) * 32 + i64::from(time.day);
            Some(Measure { major: time.seconds, minor: day, clock: time.clock, nanos: time.nanos })
        }
        _ => None,
    }
}

/// Java's `hashCode`, or zero for a class whose method we cannot know.
fn hash_code(tree: &Tree, key: &Node) -> u32 {
    let folded = |bits: u64| (bits ^ (bits >> 32)) as u32;
    match (key.known_class(), key.data) {
        (Some(jdk::STRING | jdk::CHARACTER), Data::Str(text)) => tree
            .str(text)
            .encode_utf16()
            .fold(0, |hash: u32, unit| hash.wrapping_mul(31).wrapping_add(unit.into())),
        (Some(jdk::UUID), Data::Str(text)) => {
            let (high, low) =
                uuid::Uuid::try_parse(tree.str(text)).unwrap_or_default().as_u64_pair();
            folded(high ^ low)
        }
        (Some(jdk::BYTE | jdk::SHORT | jdk::INTEGER), Data::Int(value)) => value as u32,
        (Some(jdk::LONG | jdk::DATE), Data::Int(value)) => folded(value as u64),
        (_, Data::Bool(value)) => [1237, 1231][usize::from(value)],
        (_, Data::Float(value)) => value.to_bits(),
        (_, Data::Double(value)) => folded(value.to_bits()),
        _ => 0,
    }
}
