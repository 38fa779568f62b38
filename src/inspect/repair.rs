//! Mends what is safe to mend.

use std::pin::pin;
use std::sync::Arc;

use futures::TryStreamExt;

use super::{Inspector, records};
use crate::layout::entry::{self, Row};
use crate::layout::scripts;
use crate::queue::Core;
use crate::{Error, ErrorKind, OrderList, Result};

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
    /// Entries that were not pending or stood there twice, dropped from the order list.
    pub unlisted: usize,
    /// [Stranded](super::Problem::Stranded) values that the next worker can claim again.
    pub recovered: usize,
    /// Leases, retries and dead letters that were dropped because their value was gone.
    pub rows_dropped: usize,
}

impl Inspector {
    /// Mends a live queue, keeping every value and deadline, and wakes its transfer tasks. It is safe
    /// to interrupt and to repeat. Tickets that were listed for Java's entries stop working.
    ///
    /// A stranded value keeps its count of attempts, and is due at once. If it was a dead letter, it
    /// is tried again. A key of the wrong type is never changed.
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
        row.has_sound_score()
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
    match mend_jobs(core, &mut repairs).await {
        // The pending entries are mended all the same, and a diagnosis names the key.
        Err(error) if error.kind() == ErrorKind::WrongType => {
            tracing::warn!(queue = core.name, %error, "cannot repair what workers hold");
        }
        outcome => outcome?,
    }
    Ok(repairs)
}

async fn mend_jobs(core: &Arc<Core>, repairs: &mut Repairs) -> Result<()> {
    // Rows without a record would hide stranded values from the comparison of counts.
    repairs.rows_dropped = records::drop_rows_without_record(core).await?;
    repairs.recovered = records::recover_stranded(core).await?;
    Ok(())
}
