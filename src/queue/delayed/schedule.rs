//! Stores and removes schedules.

use super::DelayedQueue;
use crate::store::StoredSchedule;
use crate::{Error, Result, Schedule};

impl<T: 'static> DelayedQueue<T> {
    /// Has `value` offered at each time of `schedule`, until [`unschedule`](Self::unschedule) is called.
    /// Returns whether that changed anything.
    ///
    /// The schedule is stored in Redis under `name`, and replaces one of that name. Storing the same again
    /// changes nothing, so every replica of a service can call this at its start. A new value alone keeps the
    /// time of the next run.
    ///
    /// Each run is offered **once**, by whichever Rust [transfer task](Self#the-transfer-task) of this queue
    /// comes first, and is then a value like any other, for Java's consumers too. If no such task was
    /// running, one run makes up for all that were missed.
    ///
    /// # Errors
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if `name` is empty or over 256 bytes, the encoded
    ///   value is over 64 KiB, or the queue has 1,000 other schedules.
    /// - The errors of [`offer`](Self::offer).
    ///
    /// # Cancel safety
    /// If the future is dropped, the schedule may or may not be stored. Call this again.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use redisson_queue::{Schedule, codec::StringCodec};
    ///
    /// let reports = client.blocking_queue::<String>("reports", StringCodec)?.delayed();
    /// let nightly = Schedule::cron("0 3 * * *", "Asia/Shanghai")?;
    /// assert!(reports.schedule("sales", &nightly, &"sales".to_owned()).await?);
    /// assert!(!reports.schedule("sales", &nightly, &"sales".to_owned()).await?);
    /// assert!(reports.unschedule("sales").await?);
    /// # Ok(()) });
    /// ```
    pub async fn schedule(&self, name: &str, schedule: &Schedule, value: &T) -> Result<bool> {
        let (tasks, payload) = (self.tasks(), self.ready.encode(value)?);
        let rule = schedule.to_stored().into_bytes();
        let mut stored = StoredSchedule { name: name.into(), rule, payload, next_run: 0 };
        stored.check_limits()?;
        if let Some(guard) = self.ready.write_guard() {
            stored.payload = tasks.writer.fit(stored.payload, &guard).await?;
        }
        let now = tasks.store.clock.now().await?;
        let next_run = schedule.next(now, now);
        stored.next_run =
            next_run.ok_or_else(|| Error::invalid("the schedule has no further run"))?;
        let outcome = tasks.store.schedules.set(&stored, tasks.writer.min_replicas).await;
        tasks.transfer.expect_deadline(0);
        outcome
    }

    /// Removes the schedule with this name. A run that has been offered stays. Returns whether there was
    /// such a schedule, which after a lost reply can wrongly be false. See [`schedule`](Self::schedule) for an
    /// example.
    ///
    /// # Errors
    /// The [errors that any call can give](crate::Error#errors-that-any-call-can-give).
    ///
    /// # Cancel safety
    /// If the future is dropped, the schedule may or may not be removed. Call this again.
    pub async fn unschedule(&self, name: &str) -> Result<bool> {
        self.store().schedules.remove(name.as_bytes(), self.tasks().writer.min_replicas).await
    }
}
