//! Mends what is safe to mend.

use std::pin::pin;
use std::sync::Arc;

use futures::TryStreamExt;

use super::Inspector;
use crate::layout::entry::{self, Row};
use crate::layout::scripts;
use crate::queue::Core;
use crate::{Error, OrderList, Result, clock};

/// What [`Inspector::repair`] changed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Repairs {
    /// Entries put in the layout that every Redisson reads.
    pub rewritten: usize,
    /// Entries in neither layout, moved to the junk set.
    pub junk_set_aside: usize,
    /// Scores rounded up to a whole millisecond or, if negative or huge, set to the far future.
    pub rescored: usize,
    /// Pending entries added to the order list.
    pub listed: usize,
    /// Entries that were not pending, dropped from the order list.
    pub unlisted: usize,
}

pub(super) fn has_sound_score(row: &Row) -> bool {
    row.score.parse::<f64>().is_ok_and(|score| {
        score.fract() == 0.0 && (0.0..=clock::MAX_DEADLINE as f64).contains(&score)
    })
}

impl Inspector {
    /// Mends a live queue, keeping every value and deadline, and wakes its transfer tasks. It is safe
    /// to interrupt and to repeat. Tickets that were listed for Java's entries stop working.
    pub async fn repair(&self, queue: &str) -> Result<Repairs> {
        let core = self.context.queue(queue)?;
        let keep = core.order_list().await? == OrderList::Keep;
        let repairs = mend_all(&core, keep).await.map_err(Error::uncertain)?;
        tracing::info!(queue, ?repairs, "repaired");
        Ok(repairs)
    }
}

async fn mend_all(core: &Arc<Core>, keep: bool) -> Result<Repairs> {
    // With an order list, an entry is rewritten where it stands in that list.
    let sound = |row: &Row| {
        has_sound_score(row)
            && entry::unpack(&row.member).is_some_and(|(id, _)| keep || entry::is_universal(id))
    };
    let mend = async |members: Vec<Vec<u8>>| {
        let request = core.keys.pending_script(&scripts::MEND, &[&core.keys.junk]).repeatable();
        core.call::<(usize, usize, usize)>(request.arg(&core.keys.channel).arg(members)).await
    };

    let mut repairs = Repairs::default();
    let mut steps = pin!(core.scan_all());
    while let Some(rows) = steps.try_next().await? {
        let members: Vec<_> =
            rows.into_iter().filter(|row| !sound(row)).map(|row| row.member).collect();
        if !members.is_empty() {
            let (junk, rescored, rewritten) = mend(members).await?;
            repairs.junk_set_aside += junk;
            repairs.rescored += rescored;
            repairs.rewritten += rewritten;
        }
    }
    // Entries that the first round adds to the list are rewritten by a second.
    for _ in 0..2 {
        let audit = core.relist(true).await?;
        repairs.rewritten += audit.rewritten;
        repairs.listed += audit.unlisted;
        repairs.unlisted += audit.ghosts;
        if audit.unlisted == 0 {
            break;
        }
    }
    mend(Vec::new()).await?;
    Ok(repairs)
}
