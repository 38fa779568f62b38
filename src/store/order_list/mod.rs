//! Reads the order list, sets its mode, and compares it with the pending set.

mod rebuild;
pub(crate) mod sort;

use std::collections::HashSet;
use std::sync::Arc;

use futures::Stream;

use self::rebuild::{Rebuild, Rebuilt};
use super::batch_size::BATCH_VALUES;
use super::mode::OrderList;
use super::read::list_scan;
use super::requests::Requests;
use super::script;
use crate::connection::Request;
use crate::{Error, Result};

pub(crate) struct Order(pub(super) Arc<Requests>);

impl Order {
    pub(crate) async fn mode(&self) -> Result<OrderList> {
        self.0.order_list_mode().await
    }

    /// After Drop, this also fills the list again.
    pub(crate) async fn set_mode(&self, mode: OrderList) -> Result<()> {
        let request = self.0.resort_script(&script::SET_MODE).arg(mode.word());
        let is_in_step: bool = self.0.call(request.arg(&self.0.keys.channel).repeatable()).await?;
        tracing::info!(queue = self.0.name, mode = mode.word(), "set the order list's mode");
        if mode != OrderList::Drop && !is_in_step {
            Rebuild::new(&self.0).run().await.map_err(Error::uncertain)?;
        }
        Ok(())
    }

    /// Makes the list hold exactly the pending entries, and puts those that it held in our layout.
    pub(crate) async fn rebuild_and_rewrite(&self) -> Result<Rebuilt> {
        Rebuild::new(&self.0).rewriting().run().await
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
        let keys = self.0.keys.for_pending_script(&[&self.0.keys.seen]);
        let mut position = -1;
        let mut promoted = 0;
        // A step may read again what the last one has read.
        let mut distinct = HashSet::new();
        while position != 0 {
            let append = |request: Request| request.arg(position).arg("count").arg(promoted);
            let step: Option<(i64, Vec<u64>, usize, u64)> =
                self.0.read(&script::AUDIT_READER, &keys, append).await?;
            let Some((next, ghosts, _, promoted_by_now)) = step else { return Ok(None) };
            position = next;
            promoted = promoted_by_now;
            distinct.extend(ghosts);
        }
        Ok(Some(distinct.len()))
    }
}
