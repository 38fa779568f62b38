//! Decides which version of a schema a payload is of.
//!
//! Kryo's bytes do not say, and can fit the wrong one by chance: a number that is added before a string
//! takes that string's first letter.

use super::Kryo5;
use crate::Schema;
use crate::error::{Result, bail};
use crate::java_format::JavaFormat;
use crate::tree::{Data, Node, Tree};

struct Reading<'s> {
    schema: &'s Schema,
    values: usize,
    seems_shifted: bool,
}

/// The versions that may be the payload's, newest first.
pub fn fitting<'c>(codec: &'c Kryo5, bytes: &[u8]) -> Result<Vec<&'c Schema>> {
    let read = |schema| {
        let mut tree = Tree::for_reading(schema, bytes).ok()?;
        codec.read(&mut tree, bytes).ok()?;
        Some(Reading {
            schema,
            values: tree.nodes.len(),
            seems_shifted: shifted_field(&tree).is_some(),
        })
    };
    let mut readings: Vec<_> = codec.schema.versions().filter_map(read).collect();
    if readings.iter().any(|reading| !reading.seems_shifted) {
        readings.retain(|reading| !reading.seems_shifted);
    }
    // If all readings have the same number of values, the versions differ only in names or in an enum's
    // order.
    if readings.iter().any(|reading| reading.values != readings[0].values) {
        bail!(
            "the bytes fit two versions of the schema that have different fields, and Kryo does not \
             record which is right; read the value with one schema at a time"
        );
    }
    Ok(readings.into_iter().map(|reading| reading.schema).collect())
}

/// The first field whose string starts with a control character. A wrong schema causes that, by reading
/// a small number as the string's first letter.
pub fn shifted_field<'t>(tree: &'t Tree) -> Option<&'t str> {
    let is_shifted = |node: &&Node| match node.data {
        Data::Str(text) if !tree.key(node).is_empty() => tree.str(text).starts_with(|c: char| {
            c.is_ascii_control() && !c.is_ascii_whitespace() && c != '\u{1b}'
        }),
        _ => false,
    };
    tree.nodes.iter().find(is_shifted).map(|node| tree.key(node))
}
