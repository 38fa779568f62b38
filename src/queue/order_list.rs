//! Switches the order list off and on, and brings it back in step with the pending set.

use super::Core;
use crate::connection::Pauses;
use crate::layout::scripts;
use crate::{Error, Result};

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
        let request =
            self.keys.pending_script(&scripts::SET_MODE, &[&self.keys.seen]).arg(word).repeatable();
        let in_step: bool = self.call(request).await?;
        tracing::info!(queue = self.name, mode = word, "set the order list's mode");
        if mode == OrderList::Keep && !in_step {
            self.relist(false).await.map_err(Error::uncertain)?;
        }
        Ok(())
    }

    pub(crate) async fn count_ghosts(&self) -> Result<usize> {
        let mut audit = Audit::default();
        self.audit("count", "", &mut audit).await?;
        Ok(audit.ghosts)
    }

    /// Makes the list hold exactly the pending entries. With `rewrite`, all end up in our layout.
    /// If another process is at it, this waits its turn.
    pub(crate) async fn relist(&self, rewrite: bool) -> Result<Audit> {
        let (verb, run) =
            (if rewrite { "rewrite" } else { "mend" }, uuid::Uuid::new_v4().to_string());
        let (mut audit, mut pauses) = (Audit::default(), Pauses::new());
        while !(self.audit(verb, &run, &mut audit).await?
            && self.add_unlisted(&run, &mut audit).await?)
        {
            pauses.wait().await;
        }
        Ok(audit)
    }

    /// False if the run does not hold the lock.
    async fn audit(&self, verb: &str, run: &str, audit: &mut Audit) -> Result<bool> {
        let mut position = -1;
        while position != 0 {
            let request =
                self.keys.pending_script(&scripts::AUDIT, &[&self.keys.seen]).repeatable();
            let step: Option<(i64, usize, usize)> =
                self.call(request.arg(position).arg(verb).arg(run)).await?;
            let Some((next, ghosts, rewritten)) = step else { return Ok(false) };
            position = next;
            audit.ghosts += ghosts;
            audit.rewritten += rewritten;
        }
        Ok(true)
    }

    /// False if the run does not hold the lock.
    async fn add_unlisted(&self, run: &str, audit: &mut Audit) -> Result<bool> {
        let mut cursor = Some((Vec::<u8>::new(), String::new()));
        while let Some((member, score)) = cursor {
            let request =
                self.keys.pending_script(&scripts::RELIST, &[&self.keys.seen]).repeatable();
            let step: Option<(usize, _)> =
                self.call(request.arg(score).arg(member).arg(run)).await?;
            let Some((added, next)) = step else { return Ok(false) };
            (audit.unlisted, cursor) = (audit.unlisted + added, next);
        }
        Ok(true)
    }
}
