//! The pending set: the entries that wait for their deadline, as bytes. `write/` adds to it.
//!
//! | File | Job |
//! |---|---|
//! | `entry` | the bytes of an entry |
//! | `transfer` | moves due entries to the ready list |
//! | `cancel` | takes entries out before their deadline, to cancel them or to deliver them at once |
//! | `reschedule` | gives an entry another deadline |
//! | `find/` | finds entries |
//! | `repair` | sets junk aside, and corrects scores |
//! | `adopt` | takes over a user's own sorted set |

pub(super) mod adopt;
pub(super) mod cancel;
pub(crate) mod entry;
pub(super) mod find;
mod repair;
mod reschedule;
pub(super) mod transfer;

use std::sync::Arc;

use self::entry::Row;
use super::context::Context;
use crate::{Result, Ticket, host};

script! {
    ClearPending<'a> runs clear_pending.lua
    shared [history]
    keys [pending, order, key_index, controls, history]
    args { host: &'a str }
}

pub(crate) struct Pending(pub(super) Arc<Context>);

/// Names one pending entry, as `locate_any.lua` takes it.
pub(crate) struct Locator {
    score: String,
    id: Vec<u8>,
    /// Where the entry is expected in the order list.
    position: Option<usize>,
}

impl Locator {
    pub(crate) fn key(key: &str) -> Self {
        Self { score: String::new(), id: entry::digest(key).into(), position: None }
    }

    /// Only while the entry has this score and these very bytes.
    pub(crate) fn exactly(row: Row) -> Self {
        Self { score: row.score, id: row.member, position: None }
    }

    /// Follows the entry through a reschedule or a repair.
    pub(crate) fn member(member: Vec<u8>, position: Option<usize>) -> Self {
        Self { score: "member".into(), id: member, position }
    }

    /// The bytes that it adds to a request, roughly.
    pub(crate) fn size(&self) -> usize {
        self.id.len()
    }
}

impl From<&Ticket> for Locator {
    fn from(ticket: &Ticket) -> Self {
        Self { score: ticket.score().to_string(), id: ticket.id().to_vec(), position: None }
    }
}

impl From<Row> for Locator {
    fn from(row: Row) -> Self {
        Self::member(row.member, None)
    }
}

impl Pending {
    pub(crate) async fn len(&self) -> Result<usize> {
        self.0.call(self.0.query("ZCARD", &self.0.keys.pending)).await
    }

    /// The members with these ranks by deadline.
    pub(crate) async fn by_rank(&self, ranks: std::ops::Range<usize>) -> Result<Vec<Vec<u8>>> {
        let request = self.0.query("ZRANGE", &self.0.keys.pending);
        self.0.call(request.arg(ranks.start).arg(ranks.end - 1)).await
    }

    /// All members at one instant, in deadline order.
    pub(crate) async fn to_vec(&self) -> Result<Vec<Vec<u8>>> {
        self.0.call(self.0.query("ZRANGE", &self.0.keys.pending).arg(0).arg(-1)).await
    }

    /// Never repeated: that could delete what was offered in between.
    pub(crate) async fn clear(&self) -> Result<()> {
        let request = ClearPending { host: host::name() }.request(&self.0.keys);
        self.0.call::<usize>(request).await.map(drop)
    }
}
