//! The hold on one claimed job.

use std::sync::Arc;

use super::settler::Settler;
use crate::Result;
use crate::job_id::JobId;
use crate::store::{Fence, Settlement, Verdict};

pub(super) struct Lease {
    pub settler: Arc<Settler>,
    pub id: JobId,
    pub fence: Fence,
    pub attempt: u32,
    /// Of the payload, in bytes.
    pub size: usize,
    /// True until the user has it or it is settled: a cancelled receive must cost no attempt.
    pub release_on_drop: bool,
}

impl Lease {
    pub(super) fn queue(&self) -> &str {
        self.settler.queue()
    }

    /// Goes ahead even if the returned future is dropped.
    pub(super) fn submit(&self, verdict: Verdict) -> impl Future<Output = Result<()>> + use<> {
        let settlement = Settlement { id: self.id.0.clone(), fence: self.fence, verdict };
        self.settler.submit(settlement, self.size)
    }

    /// Submits the last verdict.
    pub(super) fn settle(mut self, verdict: Verdict) -> impl Future<Output = Result<()>> + use<> {
        self.release_on_drop = false;
        self.submit(verdict)
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if self.release_on_drop {
            drop(self.submit(Verdict::Release));
        }
    }
}
