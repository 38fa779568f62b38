//! Gives a pending entry another deadline.

use super::{Locator, Pending};
use crate::Result;
use crate::host;

script! {
    Reschedule<'a> runs reschedule.lua
    shared [history, entry, pending, binary_search, locate]
    local ["find/locate_any"]
    keys [pending, order, drop_mode, key_index, sort_mode, resort_changes, controls, history]
    args { host: &'a str, score: String, id: Vec<u8>, deadline: i64, channel: &'a str }
}

impl Pending {
    /// Says whether the entry was still pending. Never repeated: a second reply would say no.
    pub(crate) async fn reschedule(&self, locator: Locator, deadline: i64) -> Result<bool> {
        let (Locator { score, id, .. }, keys) = (locator, &self.0.keys);
        self.0
            .call(
                Reschedule { host: host::name(), score, id, deadline, channel: &keys.channel }
                    .request(keys),
            )
            .await
    }
}
