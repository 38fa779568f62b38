//! Dead letters, and the way back from workers to a plain queue.

use std::fmt;
use std::str::FromStr;

use super::inspector::Inspector;
use crate::store::DeadAction;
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
        self.catalog.open(queue)?.jobs.release_all().await
    }

    /// Puts a dead letter at the tail of the ready list, with no attempts used. False if there is
    /// no such letter.
    pub async fn retry_dead(&self, queue: &str, id: &JobId) -> Result<bool> {
        Ok(self.settle_dead(queue, DeadAction::Retry, Some(id)).await? > 0)
    }

    /// [Retries](Self::retry_dead) all dead letters, and counts them.
    pub async fn retry_all_dead(&self, queue: &str) -> Result<usize> {
        self.settle_dead(queue, DeadAction::Retry, None).await
    }

    /// Deletes a dead letter. False if there is no such letter.
    pub async fn purge_dead(&self, queue: &str, id: &JobId) -> Result<bool> {
        Ok(self.settle_dead(queue, DeadAction::Purge, Some(id)).await? > 0)
    }

    /// Deletes all dead letters, and counts them.
    pub async fn purge_all_dead(&self, queue: &str) -> Result<usize> {
        self.settle_dead(queue, DeadAction::Purge, None).await
    }

    async fn settle_dead(
        &self,
        queue: &str,
        action: DeadAction,
        only: Option<&JobId>,
    ) -> Result<usize> {
        self.catalog.open(queue)?.jobs.settle_dead(action, only.map(|id| &id.0[..])).await
    }
}
