//! The order list: Redisson's second copy of the pending entries, which Java's `remove` and `size` read.
//!
//! This file reads the list and sets its `mode`. `rebuild/` brings it back in step with the pending set, and
//! `sort/` keeps it near deadline order in Sort mode. `numbering/` follows it from the client, to tell
//! where an entry stands. The scripts that remove pending entries take them out
//! of the list with `lua/remove_from_order_list.lua`.

pub(super) mod mode;
pub(super) mod numbering;
mod rebuild;
pub(crate) mod sort;

use std::sync::Arc;

use futures::Stream;

use self::mode::OrderList;
use self::numbering::Numbering;
use self::numbering::finder::PositionFinder;
use self::rebuild::{Rebuild, Rebuilt};
use super::batch_size::BATCH_VALUES;
use super::context::Context;
use super::read::list_scan;
use crate::{Error, Result};

script! {
    SetMode<'a> runs set_mode.lua
    shared [preflight, pending]
    keys [pending, order, drop_mode, key_index, sort_mode, resort_changes, rebuild_seen, resort_state, resort_copy, resort_extras]
    args { mode: &'a str, channel: &'a str }
}

pub(crate) struct Order(pub(super) Arc<Context>);

impl Order {
    pub(crate) async fn mode(&self) -> Result<OrderList> {
        self.0.order_list_mode().await
    }

    /// After Drop, this also fills the list again.
    pub(crate) async fn set_mode(&self, mode: OrderList) -> Result<()> {
        let script = SetMode { mode: mode.word(), channel: &self.0.keys.channel };
        let is_in_step: bool = self.0.call(script.request(&self.0.keys).repeatable()).await?;
        tracing::info!(queue = self.0.name, mode = mode.word(), "set the order list's mode");
        if mode != OrderList::Drop && !is_in_step {
            Rebuild::new(&self.0, "repair").run().await.map_err(Error::uncertain)?;
        }
        Ok(())
    }

    /// Makes the list hold exactly the pending entries, and puts those that it held in our layout.
    pub(crate) async fn rebuild_and_rewrite(&self) -> Result<Rebuilt> {
        Rebuild::new(&self.0, "rewrite").run().await
    }

    /// A numbering that can prove that it lacks no entry. It has read nothing yet.
    pub(crate) fn numbering(&self) -> Numbering {
        Numbering::with_stamp(Arc::clone(&self.0))
    }

    pub(crate) fn position_finder(&self) -> PositionFinder {
        PositionFinder::new(Arc::clone(&self.0))
    }

    /// All members at one instant.
    pub(crate) async fn to_vec(&self) -> Result<Vec<Vec<u8>>> {
        self.0.call(self.0.query("LRANGE", &self.0.keys.order).arg(0).arg(-1)).await
    }

    /// The members from the head, a step at a time.
    pub(crate) fn pages(&self) -> impl Stream<Item = Result<Vec<Vec<u8>>>> + Send + use<> {
        list_scan::pages(&self.0, &self.0.keys.order, BATCH_VALUES)
    }

    /// The rank by deadline of the member at `position`, if there is one and it is pending.
    pub(crate) async fn rank_at(&self, position: usize) -> Result<Option<usize>> {
        let keys = &self.0.keys;
        let member: Option<Vec<u8>> =
            self.0.call(self.0.query("LINDEX", &keys.order).arg(position)).await?;
        self.0.call(self.0.query("ZRANK", &keys.pending).arg(member.unwrap_or_default())).await
    }

    /// Counts what is listed but not pending. `None` if the user may run no script.
    pub(crate) async fn count_stale(&self) -> Result<Option<usize>> {
        rebuild::count_stale(&self.0).await
    }
}
