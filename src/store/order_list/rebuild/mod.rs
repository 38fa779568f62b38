//! Brings the order list back in step with the pending set, on a live queue.

use crate::connection::{Pauses, Request, Script};
use crate::store::requests::Requests;
use crate::store::script;
use crate::{Error, ErrorKind, Result};

/// A rebuild gives up after this many rounds that bring the list no closer to the pending set.
const FRUITLESS_ROUNDS: usize = 16;

/// What a rebuild changed.
#[derive(Clone, Copy, Default)]
pub(crate) struct Rebuilt {
    /// Members that were not pending, or were listed twice.
    pub removed: usize,
    /// Pending entries that the list lacked.
    pub added: usize,
    /// Entries that were put in our layout.
    pub rewritten: usize,
}

pub(super) struct Rebuild<'a> {
    queue: &'a Requests,
    /// What `audit.lua` is to do.
    verb: &'static str,
    /// The name under which it holds the lock.
    run: String,
    changes: Rebuilt,
}

impl<'a> Rebuild<'a> {
    pub(super) fn new(queue: &'a Requests) -> Self {
        let run = uuid::Uuid::new_v4().to_string();
        Self { queue, verb: "mend", run, changes: Rebuilt::default() }
    }

    /// Also puts the listed entries in our layout.
    pub(super) fn rewriting(self) -> Self {
        Self { verb: "rewrite", ..self }
    }

    /// If another process is rebuilding the list, this waits its turn.
    ///
    /// An entry that is put off during a round can move behind that round's cursor. So rounds follow
    /// each other until one ends with the list in step; each has only the last one's misses to add.
    pub(super) async fn run(mut self) -> Result<Rebuilt> {
        let mut pauses = Pauses::new();
        let mut smallest_gap = usize::MAX;
        let mut fruitless = 0;
        while fruitless < FRUITLESS_ROUNDS {
            match self.round().await? {
                None => pauses.wait().await,
                Some(0) => return Ok(self.changes),
                Some(gap) if gap < smallest_gap => {
                    smallest_gap = gap;
                    fruitless = 0;
                }
                Some(_) => fruitless += 1,
            }
        }
        Err(Error::new(
            ErrorKind::Server,
            "the order list falls out of step as fast as it is rebuilt, as when Java's transfer is \
             jammed: `redisson-queue doctor` names the cause",
        ))
    }

    /// By how much the lengths of the list and the pending set then differ. `None` if another run
    /// holds the lock.
    async fn round(&mut self) -> Result<Option<usize>> {
        let holds_lock = self.remove_stale().await? && self.add_missing().await?;
        if holds_lock { self.remove_doubles().await } else { Ok(None) }
    }

    /// False if another run holds the lock.
    async fn remove_stale(&mut self) -> Result<bool> {
        let mut position = -1;
        while position != 0 {
            let request = self.script(&script::AUDIT).arg(position).arg(self.verb).arg(&self.run);
            let step: Option<(i64, Vec<u64>, usize, u64)> = self.queue.call(request).await?;
            let Some((next, ghosts, rewritten, _)) = step else { return Ok(false) };
            position = next;
            self.changes.removed += ghosts.len();
            self.changes.rewritten += rewritten;
        }
        Ok(true)
    }

    /// False if another run holds the lock.
    async fn add_missing(&mut self) -> Result<bool> {
        let mut cursor = Some((Vec::<u8>::new(), String::new()));
        while let Some((member, score)) = cursor {
            let request = self.script(&script::RELIST).arg(score).arg(member).arg(&self.run);
            let step: Option<(usize, _)> = self.queue.call(request).await?;
            let Some((added, next)) = step else { return Ok(false) };
            self.changes.added += added;
            cursor = next;
        }
        Ok(true)
    }

    /// Gives what [`round`](Self::round) does.
    async fn remove_doubles(&mut self) -> Result<Option<usize>> {
        let mut position = 0;
        let mut stop = -1;
        loop {
            let request = self.script(&script::DEDUPE).arg(position).arg(stop).arg(&self.run);
            let step: Option<(i64, i64, usize, usize)> = self.queue.call(request).await?;
            let Some((next, end, doubles, gap)) = step else { return Ok(None) };
            self.changes.removed += doubles;
            if next < 0 {
                return Ok(Some(gap));
            }
            position = next;
            stop = end;
        }
    }

    fn script(&self, script: &'static Script) -> Request {
        self.queue.pending_script(script, &[&self.queue.keys.seen]).repeatable()
    }
}
