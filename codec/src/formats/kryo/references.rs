//! Notices a payload that was written with the other value of `useReferences`.
//!
//! A payload does not record the setting. With it, a marker of 01 comes before each string, and a
//! reader without it takes that for the first character of a short one.

use super::read::{self, UuidLayout};
use super::{Kryo5, NOT_NULL, REFERENCED_STRING, wire};
use crate::error::{CodecError, Result, error};
use crate::schema::table::Table;
use crate::tree::Tree;

#[inline]
pub fn may_hold_marker(text: &str) -> bool {
    text.as_bytes().contains(&NOT_NULL)
}

/// Fails for a payload that was read into `tree` without references, and has more likely got them.
#[inline]
pub fn refuse_stray_marker(codec: &Kryo5, tree: &Tree, bytes: &[u8]) -> Result<()> {
    let is_suspect = !codec.is_references_set && may_hold_marker(&tree.text);
    if is_suspect && fits_other_setting(codec, tree.table, bytes) {
        return Err(other_setting(codec));
    }
    Ok(())
}

#[cold]
pub fn fits_other_setting(codec: &Kryo5, table: &Table, bytes: &[u8]) -> bool {
    let other = codec.clone().use_references(!codec.references);
    Tree::over(table, bytes)
        .is_ok_and(|mut tree| read::read(&other, &mut tree, bytes, UuidLayout::Fixed).is_ok())
}

#[cold]
pub fn other_setting(codec: &Kryo5) -> CodecError {
    let (state, cure) = match codec.references {
        false => ("on", "`use_references(true)`, or pass --use-references"),
        true => ("off", "`use_references(false)`, or leave --use-references out"),
    };
    error!(
        "the bytes fit Kryo with useReferences {state}: if Java has that, give the codec {cure}; \
         otherwise the class may have changed since the schema was made"
    )
    .in_right_codec()
}

/// Gives a string that starts with U+0001 its length, so that nobody takes that for a marker. Java
/// reads either form.
#[inline]
pub fn disambiguate(codec: &Kryo5, payload: Vec<u8>) -> Vec<u8> {
    if codec.is_references_set || !payload.starts_with(&REFERENCED_STRING) {
        return payload;
    }
    let (tag, text) = payload.split_at(1);
    let mut out = tag.to_vec();
    wire::write_flagged(&mut out, true, text.len() + 1);
    out.extend(text.iter().map(|byte| byte & 0x7f));
    out
}
