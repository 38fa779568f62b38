//! Since when ready values have been waiting. `ready_notes.lua` keeps a note for each, from which
//! `head_time.lua` works out the age of the list, and `deadlines.lua` the deadlines of jobs.

use super::Ready;
use crate::{Result, clock};

script! {
    UpdateNotes runs update_notes.lua
    local ["ready_notes"]
    keys [ready, ready_notes]
    args { now: i64 }
}

/// A note that has a deadline, as a job's record keeps it.
#[derive(Clone, Copy)]
pub(crate) struct Note {
    check: [u8; 8],
    /// In epoch ms.
    deadline: i64,
}

impl Note {
    pub(in crate::store) fn parse(text: &[u8]) -> Option<Self> {
        let (check, rest) = text.split_first_chunk()?;
        let digits = str::from_utf8(rest.strip_prefix(b"d")?).ok()?;
        let deadline = i64::from_str_radix(digits, 16).ok()?.clamp(0, clock::MAX_DEADLINE);
        Some(Self { check: *check, deadline })
    }

    /// `None` if this is another value's note.
    pub(in crate::store) fn deadline_of(self, payload: &[u8]) -> Option<i64> {
        (self.check == check(payload)).then_some(self.deadline)
    }
}

/// As `check_of` in `ready_notes.lua`.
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
