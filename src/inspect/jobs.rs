//! Dead letters, and the way back from workers to a plain queue.

use std::fmt;
use std::str::FromStr;

use super::Inspector;
use crate::layout::scripts;
use crate::{Error, Result};

/// Names a value that a worker has claimed. Its text form is hexadecimal.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct JobId(pub(super) Vec<u8>);

impl fmt::Display for JobId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(&self.0))
    }
}

impl FromStr for JobId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let id = hex::decode(text.trim()).ok().filter(|id| !id.is_empty());
        id.map(Self)
            .ok_or_else(|| Error::invalid("not a job id: one is a run of hexadecimal digits"))
    }
}

impl Inspector {
    /// Returns all that workers hold, waiting retries too, to the head of the ready list, and counts
    /// it. Attempt counts are forgotten; dead letters stay.
    ///
    /// Stop the workers first: a running one loses its leases, so its values are handled twice.
    pub async fn release(&self, queue: &str) -> Result<usize> {
        let core = self.context.queue(queue)?;
        let (mut released, mut held) = (0, None);
        loop {
            let request = core.keys.job_script(&scripts::RELEASE).arg("all").repeatable();
            let (count, left): (usize, usize) =
                core.call(request).await.map_err(|error| error.after_changing(released))?;
            released += count;
            // Running workers claim again, so there may never be none left.
            if left == 0 || released >= *held.get_or_insert(count + left) {
                return Ok(released);
            }
        }
    }

    /// Puts a dead letter at the tail of the ready list, with no attempts used. False if there is
    /// no such letter.
    pub async fn retry_dead(&self, queue: &str, id: &JobId) -> Result<bool> {
        Ok(self.settle_dead(queue, "retry", Some(id)).await? > 0)
    }

    /// [Retries](Self::retry_dead) all dead letters, and counts them.
    pub async fn retry_all_dead(&self, queue: &str) -> Result<usize> {
        self.settle_dead(queue, "retry", None).await
    }

    /// Deletes a dead letter. False if there is no such letter.
    pub async fn purge_dead(&self, queue: &str, id: &JobId) -> Result<bool> {
        Ok(self.settle_dead(queue, "purge", Some(id)).await? > 0)
    }

    /// Deletes all dead letters, and counts them.
    pub async fn purge_all_dead(&self, queue: &str) -> Result<usize> {
        self.settle_dead(queue, "purge", None).await
    }

    async fn settle_dead(&self, queue: &str, verb: &str, only: Option<&JobId>) -> Result<usize> {
        let core = self.context.queue(queue)?;
        // Letters that die after the first step are left alone, or a retry could go on for ever.
        let (mut settled, mut cut_off) = (0, String::new());
        loop {
            let request = core.keys.job_script(&scripts::SETTLE_DEAD).arg(verb).arg(cut_off);
            let (count, left): (usize, usize);
            (count, left, cut_off) = core
                .call(request.arg(only.map(|id| &id.0)))
                .await
                .map_err(|error| error.after_changing(settled))?;
            settled += count;
            if left == 0 || only.is_some() {
                return Ok(settled);
            }
        }
    }
}
