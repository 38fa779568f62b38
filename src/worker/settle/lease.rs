//! The lease on one claimed job.

use std::sync::Arc;

use tokio::time::Instant;

use super::settler::Settler;
use crate::Result;
use crate::job_id::JobId;
use crate::store::{Fence, Settlement, Verdict};
use crate::tasks::WatchedLease;
use crate::worker::lease_terms::LeaseTerms;

pub(crate) struct Lease {
    pub settler: Arc<Settler>,
    pub id: JobId,
    /// The token of this claim. Redis ignores a verdict whose fence is not that of the job's last
    /// claim.
    pub fence: Fence,
    pub attempt: u32,
    /// The size of the payload, in bytes.
    pub size: usize,
    /// True until the user has the job or it is settled, so that a cancelled receive costs no attempt.
    pub release_on_drop: bool,
}

impl Lease {
    pub(crate) fn queue(&self) -> &str {
        self.settler.queue()
    }

    /// Whether this claim took the value from the ready list, and put it into no line. Only such a job
    /// has an id that starts with its fence.
    pub(crate) fn started_without_key(&self) -> bool {
        self.id.0.starts_with(&self.fence)
    }

    /// Sends `verdict`, even if the returned future is dropped.
    pub(crate) fn submit(&self, verdict: Verdict) -> impl Future<Output = Result<()>> + use<> {
        let settlement = Settlement { id: self.id.0.clone(), fence: self.fence, verdict };
        self.settler.submit(settlement, self.size)
    }

    /// Has the watchdog renew the lease whenever its owner does not get to.
    pub(crate) fn watch(&self, terms: &LeaseTerms) -> WatchedLease {
        let (store, id, fence) = (Arc::clone(&self.settler.store), self.id.0.clone(), self.fence);
        let millis = terms.lease_millis();
        self.settler.watchdog.watch(terms.lease, Instant::now(), move |catalog| {
            let store = catalog.open(store.name());
            let renewal = Settlement { id: id.clone(), fence, verdict: Verdict::Extend { millis } };
            Box::pin(async move {
                let store = store?;
                let receipt = store.writes.new_receipt();
                let settled =
                    store.jobs.settle(&[&renewal], &receipt, Instant::now(), false).await?;
                Ok(settled.was_held == [true])
            })
        })
    }

    /// Sends the verdict that ends the lease.
    pub(crate) fn settle(mut self, verdict: Verdict) -> impl Future<Output = Result<()>> + use<> {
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
