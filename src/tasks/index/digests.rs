//! The table from the digests of payloads to the numbers of their entries.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::store::entry;

/// Adds the digests of a payload to the list. Returns false if the payload is *unclear*: it does not decode,
/// so it may hold what some caller looks for, whatever its digests are.
pub(crate) type Digester = Arc<dyn Fn(&[u8], &mut Vec<u64>) -> bool + Send + Sync>;

/// A digest as the table keeps it. Equal ones only make a false candidate, which the caller rejects.
pub(super) type Short = u32;

/// What all unclear payloads are filed under.
pub(super) const UNCLEAR: Short = 0;

pub(super) fn shorten(digest: u64) -> Short {
    ((digest ^ (digest >> 32)) as Short).max(UNCLEAR + 1)
}

pub(super) struct Digests {
    digester: Digester,
    /// A tree, since thousands of entries may share a digest, and are wanted in order.
    table: BTreeSet<(Short, u32)>,
    scratch: Vec<u64>,
}

impl Digests {
    pub(super) fn new(digester: Digester) -> Self {
        Self { digester, table: BTreeSet::new(), scratch: Vec::new() }
    }

    pub(super) fn clear(&mut self) {
        self.table.clear();
    }

    /// Junk is left out, as a scan passes over it too.
    pub(super) fn add(&mut self, number: u32, member: &[u8]) {
        let Some((_, payload)) = entry::unpack(member) else { return };
        if !(self.digester)(payload, &mut self.scratch) {
            self.table.insert((UNCLEAR, number));
        }
        self.table.extend(self.scratch.drain(..).map(|digest| (shorten(digest), number)));
    }

    /// The lowest `most` numbers that have any of `digests`, in order.
    pub(super) fn first(&self, digests: &[Short], most: usize) -> Vec<u32> {
        let with = |&digest: &Short| self.table.range((digest, 0)..=(digest, u32::MAX)).take(most);
        let mut numbers: Vec<_> =
            digests.iter().flat_map(with).map(|(_, number)| *number).collect();
        numbers.sort_unstable();
        numbers.dedup();
        numbers.truncate(most);
        numbers
    }

    pub(super) fn remove(&mut self, digests: &[Short], number: u32) {
        for digest in digests {
            self.table.remove(&(*digest, number));
        }
    }
}
