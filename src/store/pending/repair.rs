//! Repairs the members of the pending set at which Java's transfer task would stop.

use super::Pending;
use crate::Result;

script! {
    RepairPending<'a> runs repair_pending.lua
    shared [preflight, entry, pending, rewrite]
    keys [pending, order, drop_mode, key_index, sort_mode, resort_changes, junk]
    args { channel: &'a str }
    last_args members
    returns pub(crate) struct Repaired {
        pub junk: usize,
        pub rescored: usize,
        pub rewritten: usize,
    }
}

impl Pending {
    /// Sets junk among `members` aside and corrects their scores. With or without any, it wakes the
    /// queue's transfer tasks.
    pub(crate) async fn repair(&self, members: Vec<Vec<u8>>) -> Result<Repaired> {
        let request = RepairPending { channel: &self.0.keys.channel }.request(&self.0.keys);
        self.0.call(request.arg(members).repeatable()).await
    }
}
