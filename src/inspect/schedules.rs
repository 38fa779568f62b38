//! Lists a queue's schedules.

use std::time::SystemTime;

use super::inspector::Inspector;
use crate::store::StoredSchedule;
use crate::{Result, Schedule, clock};

/// One schedule of a queue, from [`Inspector::schedules`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Scheduled {
    /// The name that it is stored under.
    pub name: String,
    /// `None` if the stored rule is damaged, or has a zone that this host does not know. This host then
    /// cannot run it.
    pub schedule: Option<Schedule>,
    /// The encoded value that each run offers.
    pub payload: Vec<u8>,
    /// When the next run is due. It is in the past while no Rust transfer task runs for the queue.
    pub next_run: SystemTime,
}

impl Scheduled {
    /// The times of the runs to come, from [`next_run`](Self::next_run) on. If that is overdue, the runs that
    /// were missed since are left out.
    pub fn next_runs(&self) -> impl Iterator<Item = SystemTime> + '_ {
        let now = clock::now();
        let following = move |last: &i64| self.schedule.as_ref()?.next(*last, now);
        std::iter::successors(clock::deadline_at(self.next_run).ok(), following).map(clock::time)
    }
}

impl Inspector {
    /// Lists the [schedules](crate::DelayedQueue::schedule) of `queue`, by their next runs.
    ///
    /// # Errors
    /// The [usual errors](Inspector#usual-errors).
    ///
    /// # Cancel safety
    /// This method only reads, so dropping its future changes nothing.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// let hourly = redisson_queue::Schedule::cron("@hourly", "UTC")?;
    /// let syncs = client.blocking_queue("syncs", redisson_queue::codec::LongCodec)?.delayed();
    /// syncs.schedule("prices", &hourly, &7).await?;
    ///
    /// let found = client.inspector().schedules("syncs").await?;
    /// assert_eq!((&*found[0].name, found[0].next_runs().take(3).count()), ("prices", 3));
    /// # Ok(()) });
    /// ```
    pub async fn schedules(&self, queue: &str) -> Result<Vec<Scheduled>> {
        let scheduled = |StoredSchedule { name, rule, payload, next_run }| Scheduled {
            name: String::from_utf8_lossy(&name).into(),
            schedule: Schedule::from_stored(&rule).ok(),
            payload,
            next_run: clock::time(next_run),
        };
        Ok(self
            .catalog
            .open(queue)?
            .schedules
            .read_all()
            .await?
            .into_iter()
            .map(scheduled)
            .collect())
    }
}
