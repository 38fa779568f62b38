//! Since when ready values have been waiting. `lua/ready_notes.lua` keeps a note for each.

use super::Ready;
use crate::{Result, clock};

/// In place of a check: the note's time is right for the value, but need not be its deadline.
const UNCHECKED: &[u8] = b"--------";

script! {
    UpdateNotes runs update_notes.lua
    shared [ready_notes]
    keys [ready, ready_notes]
    args { now: i64 }
}

/// What a script has noted of one ready value.
#[derive(Clone, Copy)]
pub(crate) struct Note {
    check: [u8; 8],
    /// In epoch ms.
    pub time: i64,
}

impl Note {
    pub(in crate::store) fn parse(text: &[u8]) -> Option<Self> {
        let (check, time) = text.split_first_chunk()?;
        let time = u64::from_str_radix(str::from_utf8(time).ok()?, 16).ok()?;
        Some(Self { check: *check, time: i64::try_from(time).ok()?.min(clock::MAX_DEADLINE) })
    }

    /// The deadline of `payload`, if this is its note and has one.
    pub(in crate::store) fn deadline_of(self, payload: &[u8]) -> Option<i64> {
        (self.check == check(payload)).then_some(self.time)
    }

    /// Whether a value with this check has been waiting since just this time. If not, it may have for longer.
    pub(in crate::store) fn is_exact_for(self, check: &[u8]) -> bool {
        self.check == check || self.check == UNCHECKED
    }
}

/// As `check_of` in `lua/ready_notes.lua`.
fn check(payload: &[u8]) -> [u8; 8] {
    let mut hash = sha1_smol::Sha1::from(&payload[..payload.len().min(1024)]);
    hash.update(&payload[payload.len().saturating_sub(1024).max(payload.len().min(1024))..]);
    let mut digits = [0; 8];
    // Four bytes always fit.
    let _ = hex::encode_to_slice(&hash.digest().bytes()[..4], &mut digits);
    digits
}

impl Ready {
    /// Has the values that Java has pushed count as waiting from now on. A transfer task does that by itself.
    pub(crate) async fn update_notes(&self) -> Result<()> {
        let request = UpdateNotes { now: clock::now() }.request(&self.0.keys);
        Ok(self.0.connection.attempt(&request).await.map(drop)?)
    }
}
