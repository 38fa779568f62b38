//! What a payload shows of its writer's settings and classes, even if it does not decode.

use super::read::{self, UuidLayout};
use super::references::may_hold_marker;
use super::versions::shifted_field;
use super::{FIRST_ID, FIRST_NAMED_CLASS, Kryo5, NOT_NULL, REGISTERED, wire};
use crate::cursor::Cursor;
use crate::tree::Tree;

pub struct Probe {
    /// The class of the whole value.
    pub class: Option<String>,
    /// That class is given as its position among the allowed classes.
    pub is_numbered: bool,
    /// Whether the writer had `useReferences`, if the bytes tell.
    pub references: Option<bool>,
    pub fit: Fit,
}

/// How a payload fits a codec's schemas, the best first.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    Whole,
    /// It holds something that we cannot read, which says nothing about the schema.
    Unknown,
    /// The fields of this class, or of one inside it, are not those of the schema.
    Stale(String),
}

pub fn probe(codec: &Kryo5, bytes: &[u8]) -> Probe {
    let (without, has_marker) = attempt(codec, false, bytes);
    let (with, _) = attempt(codec, true, bytes);
    let (class, is_numbered, body) = root(codec, bytes);
    let references = match (without == Fit::Whole, with == Fit::Whole) {
        (true, true) => has_marker.then_some(true),
        (true, false) => Some(false),
        (false, true) => Some(true),
        // An enum's constant, which is shorter, has no marker either way.
        (false, false) => matches!(body, [first, _, _, ..] if *first != NOT_NULL).then_some(false),
    };
    let fit = match references.unwrap_or(codec.references) {
        true => with,
        false => without,
    };
    Probe { class, is_numbered, references, fit }
}

/// How `bytes` fit with this value of `useReferences`, and whether a string in them starts with what may
/// be the marker of a reference.
fn attempt(codec: &Kryo5, references: bool, bytes: &[u8]) -> (Fit, bool) {
    let codec = codec.clone().use_references(references);
    let with_schema = |schema| {
        let Ok(mut tree) = Tree::for_reading(schema, bytes) else { return (Fit::Unknown, false) };
        let (suspect, is_whole) = match read::read(&codec, &mut tree, bytes, UuidLayout::Fixed) {
            Ok(root) => (root.known_class().filter(|_| shifted_field(&tree).is_some()), true),
            Err(failure) => (failure.first_class.filter(|_| !failure.cause.is_certain()), false),
        };
        let fit = match suspect {
            Some(class) => Fit::Stale(tree.table.name(class).into()),
            None if is_whole => Fit::Whole,
            None => Fit::Unknown,
        };
        (fit, may_hold_marker(&tree.text))
    };
    codec.schema.versions().map(with_schema).min().unwrap_or((Fit::Unknown, false))
}

/// The class of the whole value, whether it is numbered, and the bytes after it.
fn root<'b>(codec: &Kryo5, bytes: &'b [u8]) -> (Option<String>, bool, &'b [u8]) {
    if let Some(rest) = bytes.strip_prefix(&FIRST_NAMED_CLASS) {
        let (mut input, mut name) = (Cursor::new(rest), String::new());
        let name = wire::read_string(&mut input, &mut name).ok().map(|_| name);
        return (name, false, input.rest());
    }
    let mut input = Cursor::new(bytes);
    let id = wire::read_u32(&mut input).ok().and_then(|tag| (tag as usize).checked_sub(FIRST_ID));
    let Some(id) = id else { return (None, false, &[]) };
    match id.checked_sub(REGISTERED.len()) {
        None => (Some(codec.schema.table().name(REGISTERED[id]).into()), false, &[]),
        Some(position) => {
            (codec.allowed.get(position).map(|class| class.name.clone()), true, input.rest())
        }
    }
}
