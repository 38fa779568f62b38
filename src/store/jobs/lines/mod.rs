//! Order per key. `line.lua` describes how the lines are stored, and `admit.lua` how values join them.
//! This file has the client's part: the keys of the values that come next.

use std::collections::HashMap;

use crate::store::BATCH_VALUES;

/// The length of the id of a job that has a key.
const ID_BYTES: usize = 22;

/// Stands for a key in Redis. Two keys with the same hash share a line, which keeps the order of both.
#[derive(Clone, Copy)]
pub(crate) struct KeyHash([u8; 6]);

impl KeyHash {
    pub(crate) fn of(key: &str) -> Self {
        let [a, b, c, d, e, f, ..] = sha1_smol::Sha1::from(key).digest().bytes();
        Self([a, b, c, d, e, f])
    }
}

pub(crate) fn has_key(id: &[u8]) -> bool {
    id.len() == ID_BYTES
}

/// Whether the job with this id and this score in the due set has a key, and has not started yet.
pub(crate) fn waits_for_key(id: &[u8], score: &str) -> bool {
    has_key(id) && matches!(score, "inf" | "0")
}

/// What one receiver has learnt from its last claim on a queue.
#[derive(Default)]
pub(crate) struct KnownKeys {
    /// By the payload's SHA-1, in hex as scripts have it. `None` for a value whose key cannot be worked out.
    by_digest: HashMap<[u8; 40], Option<KeyHash>>,
    look_ahead: usize,
}

impl KnownKeys {
    /// How many values a claim for `most` jobs is to consider. Some will have to wait, and a claim that
    /// leaves slots free costs another.
    pub(super) fn look_ahead(&self, most: usize) -> usize {
        if most == 0 {
            0
        } else {
            self.look_ahead.max(most.saturating_add(most / 4)).min(BATCH_VALUES)
        }
    }

    pub(super) fn pairs(&self) -> impl Iterator<Item = (&[u8], &[u8])> {
        self.by_digest
            .iter()
            .map(|(digest, key)| (&digest[..], key.as_ref().map_or(&[][..], |it| &it.0)))
    }

    /// Works out the keys of `upcoming`, and forgets all others. The claim had asked for `most` jobs,
    /// and got `started`.
    pub(crate) fn learn(
        &mut self,
        upcoming: &[Vec<u8>],
        (most, started): (usize, usize),
        key_of: &dyn Fn(&[u8]) -> Option<KeyHash>,
    ) {
        // Slots stay free when other workers have taken the values that we knew, or many had to wait.
        let fell_short = started < most && !upcoming.is_empty();
        let used = self.look_ahead(most);
        self.look_ahead = if fell_short { 2 * used } else { used - used.div_ceil(32) };
        let with_key = |payload: &Vec<u8>| {
            let mut digest = [0; 40];
            let _ =
                hex::encode_to_slice(sha1_smol::Sha1::from(payload).digest().bytes(), &mut digest);
            (digest, self.by_digest.get(&digest).copied().unwrap_or_else(|| key_of(payload)))
        };
        self.by_digest = upcoming.iter().map(with_key).collect();
    }
}
