//! The table from the digests of payloads to the numbers of their entries.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use tokio::task::{JoinHandle, spawn_blocking};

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

/// Decoding takes longer than reading, so up to this many steps are decoded on other threads meanwhile.
const STEPS_AT_ONCE: usize = 3;
/// Fewer entries than this are not worth another thread.
const FEW: usize = 100;

/// An entry's number, and its member.
type Numbered = (u32, Vec<u8>);
type Filed = (Short, u32);

pub(super) struct Digests {
    digester: Digester,
    /// A tree, since thousands of entries may share a digest, and are wanted in order.
    table: BTreeSet<Filed>,
    /// The entries that are not in the table yet: those that wait, and those that other threads are decoding.
    waiting: Vec<Numbered>,
    decoding: VecDeque<(Vec<u32>, JoinHandle<Vec<Filed>>)>,
}

impl Digests {
    pub(super) fn new(digester: Digester) -> Self {
        Self { digester, table: BTreeSet::new(), waiting: Vec::new(), decoding: VecDeque::new() }
    }

    pub(super) fn clear(&mut self) {
        (self.table, self.waiting, self.decoding) = Default::default();
    }

    /// The entry is in the table after the next [`finish`](Self::finish).
    pub(super) fn add(&mut self, number: u32, member: &[u8]) {
        self.waiting.push((number, member.to_vec()));
    }

    /// Begins to decode what has been added, while the caller reads on.
    pub(super) async fn begin(&mut self) {
        let entries = std::mem::take(&mut self.waiting);
        if entries.len() < FEW {
            self.table.extend(digests_of(&self.digester, entries));
            return;
        }
        let (numbers, digester) =
            (entries.iter().map(|(number, _)| *number).collect(), Arc::clone(&self.digester));
        self.decoding.push_back((numbers, spawn_blocking(move || digests_of(&digester, entries))));
        self.wait_until(STEPS_AT_ONCE - 1).await;
    }

    pub(super) async fn finish(&mut self) {
        self.begin().await;
        self.wait_until(0).await;
    }

    /// Waits until only `left` steps are being decoded.
    async fn wait_until(&mut self, left: usize) {
        while self.decoding.len() > left {
            let (numbers, step) = &mut self.decoding[0];
            // The thread fails only when the runtime ends.
            let all_unclear = |_| numbers.iter().map(|number| (UNCLEAR, *number)).collect();
            self.table.extend(step.await.unwrap_or_else(all_unclear));
            self.decoding.pop_front();
        }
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

/// Junk is left out, as a scan passes over it too.
fn digests_of(digester: &Digester, entries: Vec<Numbered>) -> Vec<Filed> {
    let (mut filed, mut digests) = (Vec::with_capacity(entries.len()), Vec::new());
    for (number, member) in entries {
        let is_clear =
            entry::unpack(&member).is_none_or(|(_, payload)| digester(payload, &mut digests));
        filed.extend((!is_clear).then_some((UNCLEAR, number)));
        filed.extend(digests.drain(..).map(|digest| (shorten(digest), number)));
    }
    filed
}
