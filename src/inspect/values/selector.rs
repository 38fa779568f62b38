//! The ways to name one value.

use crate::Ticket;
use crate::job_id::JobId;
use crate::store::Locator;

/// Names one value for an [`Inspector`](crate::inspect::Inspector). A ready value has no name.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Selector {
    /// A pending value, by its ticket.
    Ticket(Ticket),
    /// A pending value, by the key under which it was offered.
    Key(String),
    /// A value in flight or a dead letter, by its id.
    Job(JobId),
}

impl Selector {
    /// `None` for a value that is not pending.
    pub(crate) fn locator(&self) -> Option<Locator> {
        match self {
            Self::Ticket(ticket) => Some(ticket.into()),
            Self::Key(key) => Some(Locator::key(key)),
            Self::Job(_) => None,
        }
    }
}
