//! Finds the true cause of a failed read.
//!
//! Kryo's bytes do not describe themselves, so a reader that has lost its place fails at some later
//! field that is not to blame.

use super::read::{self, Failure, UuidLayout};
use super::{Kryo5, references};
use crate::error::{CodecError, error};
use crate::schema::table::Table;
use crate::tree::Tree;

impl Failure {
    #[cold]
    pub fn explain(self, codec: &Kryo5, table: &Table, bytes: &[u8]) -> CodecError {
        if self.has_uuid && has_old_uuids(codec, table, bytes) {
            return error!(
                "the value holds a UUID as only Redisson 3.19.0 writes it, which later versions \
                 cannot read either; let 3.19.0 take the pending values, and upgrade it"
            )
            .in_right_codec();
        }
        if !self.cause.is_certain() && references::fits_other_setting(codec, table, bytes) {
            return references::other_setting(codec);
        }
        match self.first_class {
            None => self.cause,
            Some(_) if self.cause.is_certain() => self.cause.in_right_codec(),
            Some(class) => error!(
                "the bytes do not fit the schema of {}: the class may have changed since the schema \
                 was made, or Java's Kryo options may differ from ours (reading stopped at {})",
                table.name(class),
                self.cause
            )
            .in_right_codec(),
        }
    }
}

fn has_old_uuids(codec: &Kryo5, table: &Table, bytes: &[u8]) -> bool {
    Tree::over(table, bytes)
        .is_ok_and(|mut tree| read::read(codec, &mut tree, bytes, UuidLayout::Variable).is_ok())
}
