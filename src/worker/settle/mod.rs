//! Tells Redis what has become of a job: an ack, a retry, a release, a burial or a longer lease.
//! Each job's `lease` hands that *verdict* to its queue's `settler`, which sends verdicts in batches.

pub(super) mod lease;
pub(super) mod settler;
