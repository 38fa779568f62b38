//! Switches the order list off and on, and brings it back in step with the pending set.

use super::Core;
use crate::Result;
use crate::layout::scripts;

/// Whether a queue maintains the list in which Redisson keeps pending entries in offer order.
///
/// It is a setting of the queue, stored in Redis, so every Rust client follows it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum OrderList {
    /// The list is exact after every script. All of Java's calls work.
    #[default]
    Keep,
    /// **Java's `remove(value)` returns false, and the value is delivered anyway.** Its `size`,
    /// `contains`, `peek` and `poll` see nothing. It still offers, transfers and takes.
    ///
    /// In return, transfers and cancels are O(log n) for Java and Rust alike.
    Drop,
}

/// How the order list differed from the pending set.
#[derive(Clone, Copy, Default)]
pub(crate) struct Audit {
    /// Listed, but not pending.
    pub ghosts: usize,
    /// Pending, but not listed. Counted only when mending.
    pub unlisted: usize,
    pub rewritten: usize,
}

impl Core {
    pub(crate) async fn order_list(&self) -> Result<OrderList> {
        let mode: Option<Vec<u8>> =
            self.call(self.keys.command("GET", &self.keys.mode).repeatable()).await?;
        Ok(if mode.is_some() { OrderList::Drop } else { OrderList::Keep })
    }

    pub(crate) async fn set_order_list(&self, mode: OrderList) -> Result<()> {
        let word = if mode == OrderList::Drop { "drop" } else { "keep" };
        let request = self.keys.pending_script(&scripts::SET_MODE, &[]).arg(word).repeatable();
        let in_step: bool = self.call(request).await?;
        tracing::info!(queue = self.name, mode = word, "set the order list's mode");
        if mode == OrderList::Keep && !in_step {
            self.relist(false).await?;
        }
        Ok(())
    }

    pub(crate) async fn count_ghosts(&self) -> Result<usize> {
        Ok(self.audit(&self.keys.listed("none"), "count").await?.ghosts)
    }

    /// Makes the list hold exactly the pending entries. With `rewrite`, all end up in our layout.
    pub(crate) async fn relist(&self, rewrite: bool) -> Result<Audit> {
        let seen = self.keys.listed(&uuid::Uuid::new_v4().simple().to_string());
        let mut audit = self.audit(&seen, if rewrite { "rewrite" } else { "mend" }).await?;
        let mut cursor = Some((Vec::<u8>::new(), String::new()));
        while let Some((member, score)) = cursor {
            let request = self.keys.pending_script(&scripts::RELIST, &[&seen]).repeatable();
            let (added, next): (usize, _) = self.call(request.arg(score).arg(member)).await?;
            (audit.unlisted, cursor) = (audit.unlisted + added, next);
        }
        self.call::<usize>(self.keys.command("UNLINK", &seen).repeatable()).await?;
        Ok(audit)
    }

    async fn audit(&self, seen: &str, verb: &str) -> Result<Audit> {
        let (mut audit, mut position) = (Audit::default(), -1);
        while position != 0 {
            let request = self.keys.pending_script(&scripts::AUDIT, &[seen]).repeatable();
            let (next, ghosts, rewritten): (i64, usize, usize) =
                self.call(request.arg(position).arg(verb)).await?;
            position = next;
            audit.ghosts += ghosts;
            audit.rewritten += rewritten;
        }
        Ok(audit)
    }
}
