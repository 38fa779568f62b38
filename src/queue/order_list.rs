//! Switches the order list off and on, and brings it back in step with the pending set.

use super::Core;
use crate::connection::Pauses;
use crate::layout::scripts;
use crate::{Error, ErrorKind, Result};

/// A rebuild gives up after this many rounds that bring the list no closer to the pending set.
const FRUITLESS_ROUNDS: usize = 16;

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
    /// Listed, but not pending or listed twice.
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

    /// Counts what is listed but not pending. `None` if the user may run no script.
    pub(crate) async fn count_ghosts(&self) -> Result<Option<usize>> {
        let keys = self.keys.pending_keys(&[&self.keys.seen]);
        let (mut position, mut total) = (-1, 0);
        while position != 0 {
            let step: Option<(i64, usize, usize)> = self
                .read(&scripts::AUDIT_READER, &keys, |request| request.arg(position).arg("count"))
                .await?;
            let Some((next, ghosts, _)) = step else { return Ok(None) };
            (position, total) = (next, total + ghosts);
        }
        Ok(Some(total))
    }

    /// Makes the list hold exactly the pending entries. With `rewrite`, all end up in our layout.
    /// If another process is at it, this waits its turn.
    ///
    /// An entry that is put off during a round can move behind that round's cursor. So rounds follow
    /// each other until one ends with the list in step; each has only the last one's misses to add.
    pub(crate) async fn relist(&self, rewrite: bool) -> Result<Audit> {
        let verb = if rewrite { "rewrite" } else { "mend" };
        let run = uuid::Uuid::new_v4().to_string();
        let (mut audit, mut pauses) = (Audit::default(), Pauses::new());
        let (mut smallest_gap, mut fruitless) = (usize::MAX, 0);
        while fruitless < FRUITLESS_ROUNDS {
            match self.rebuild_once(verb, &run, &mut audit).await? {
                None => pauses.wait().await,
                Some(0) => return Ok(audit),
                Some(gap) if gap < smallest_gap => (smallest_gap, fruitless) = (gap, 0),
                Some(_) => fruitless += 1,
            }
        }
        Err(Error::new(
            ErrorKind::Server,
            "the order list falls out of step as fast as it is rebuilt, as when Java's transfer is \
             jammed: `redisson-queue doctor` names the cause",
        ))
    }

    /// By how much the lengths of the list and the pending set then differ. `None` if the run does not
    /// hold the lock.
    async fn rebuild_once(
        &self,
        verb: &str,
        run: &str,
        audit: &mut Audit,
    ) -> Result<Option<usize>> {
        if !(self.audit(verb, run, audit).await? && self.add_unlisted(run, audit).await?) {
            return Ok(None);
        }
        let (mut position, mut stop) = (0, -1);
        loop {
            let request =
                self.keys.pending_script(&scripts::DEDUPE, &[&self.keys.seen]).repeatable();
            let step: Option<(i64, i64, usize, usize)> =
                self.call(request.arg(position).arg(stop).arg(run)).await?;
            let Some((next, end, dropped, gap)) = step else { return Ok(None) };
            audit.ghosts += dropped;
            if next < 0 {
                return Ok(Some(gap));
            }
            (position, stop) = (next, end);
        }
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
