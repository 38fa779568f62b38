//! Tells Redis what has become of a job: an ack, a retry, a release, a burial or a longer lease.

pub(crate) mod lease;
pub(crate) mod settler;
