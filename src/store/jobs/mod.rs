//! Jobs: the values that workers have claimed. `job.lua` describes how they are stored.
//!
//! | File | Job |
//! |---|---|
//! | `claim` | leases ready values and due retries to a worker |
//! | `settle` | ends a lease: acks the job, schedules its retry, releases it or buries it |
//! | `edit_job` | an operator cancels a job, or gives a waiting retry another time |
//! | `waiting_retries` | applies a cancel, a delivery or a reschedule to several retries |
//! | `dead_letters` | an operator retries or purges dead letters |
//! | `release` | returns what workers hold to the ready list |
//! | `controls` | the pause and the rate limit |
//! | `activity/` | which workers run, and how many jobs they have ended |
//! | `lines/` | order per key |
//! | `records/` | reads and repairs the jobs' records |

mod activity;
pub(super) mod claim;
pub(super) mod controls;
pub(super) mod dead_letters;
pub(super) mod edit_job;
pub(super) mod lines;
pub(super) mod records;
pub(super) mod release;
pub(super) mod settle;
pub(super) mod waiting_retries;

use std::sync::Arc;

use futures::Stream;

use super::context::Context;
use super::read::list_scan;
use crate::Result;

pub(crate) struct Jobs(pub(super) Arc<Context>);

impl Jobs {
    /// The inbox from its head, in steps of at most `most` values.
    pub(crate) fn inbox_pages(
        &self,
        most: usize,
    ) -> impl Stream<Item = Result<Vec<Vec<u8>>>> + Send + use<> {
        list_scan::pages(&self.0, &self.0.keys.inbox, most)
    }
}
