//! Counts pending entries by their byte layout.

use crate::store::entry;

/// Counts of pending entries by their byte layout, which decides which Redisson versions can parse
/// them. This crate reads all but `junk`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Layouts {
    /// Entries that only Redisson up to 3.21.0 can parse.
    pub old: usize,
    /// Entries that only Redisson since 3.21.1 can parse.
    pub new: usize,
    /// Entries that both old and new Redisson can parse. This crate writes these.
    pub universal: usize,
    /// Members of the pending set that no Redisson version can parse. The codec is not tried on
    /// these.
    pub junk: usize,
}

impl Layouts {
    /// Counts a member of the pending set, and returns its payload. `None` for junk.
    pub(in crate::inspect) fn count<'a>(&mut self, member: &'a [u8]) -> Option<&'a [u8]> {
        let parts = entry::unpack(member);
        match parts {
            None => self.junk += 1,
            Some((id, _)) if entry::is_universal(id) => self.universal += 1,
            Some((id, _)) if id.len() == 8 => self.old += 1,
            Some(_) => self.new += 1,
        }
        parts.map(|(_, payload)| payload)
    }
}
