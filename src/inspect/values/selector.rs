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
    /// How the store finds the pending entry. `None` for a job, which is not pending.
    pub(super) fn locator(&self) -> Option<Locator> {
        match self {
            Self::Ticket(ticket) => Some(ticket.into()),
            Self::Key(key) => Some(Locator::key(key)),
            Self::Job(_) => None,
        }
    }
}

/// Splits `values` into the pending entries and the jobs that they name.
pub(in crate::inspect) fn split_selectors(values: &[Selector]) -> (Vec<Locator>, Vec<JobId>) {
    let jobs = values.iter().filter_map(|value| match value {
        Selector::Job(id) => Some(id.clone()),
        _ => None,
    });
    (values.iter().filter_map(Selector::locator).collect(), jobs.collect())
}
