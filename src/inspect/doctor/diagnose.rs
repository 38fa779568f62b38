//! Runs every examination of queues and servers, and collects the findings.

use futures::{StreamExt, TryStreamExt, stream};

use super::finding::Finding;
use super::finding::Problem::Empty;
use super::near_names::nearest_names;
use super::queue::QueueExamination;
use super::server;
use crate::Result;
use crate::inspect::inspector::Inspector;

const QUEUES_AT_ONCE: usize = 16;

impl Inspector {
    /// Looks for problems in `queues` and in every master, and returns a [`Finding`] for each:
    /// first those of the queues, then those of the servers. This changes nothing.
    ///
    /// The call reads every pending entry. If values are overdue, ready or due for a worker, it
    /// takes 2 s longer, to see whether they move. A check that the server or the Redis user's
    /// rights do not allow, such as one that needs a script or `INFO`, gives a finding of
    /// [`Severity::Unknown`](super::Severity::Unknown).
    ///
    /// # Errors
    /// - [`Denied`](crate::ErrorKind::Denied) if the Redis user may not read a queue's keys.
    /// - [`Unavailable`](crate::ErrorKind::Unavailable) if the master of one of `queues` does not
    ///   answer. For any other master, that is a finding.
    /// - The other [usual errors](Inspector#usual-errors). A key of the wrong type is a finding,
    ///   and not an error.
    ///
    /// # Cancel safety
    /// This method only reads, so dropping its future changes nothing.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use redisson_queue::inspect::{Problem, Severity};
    ///
    /// let orders = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?;
    /// orders.put(&7).await?;
    /// orders.receiver().receive().await?.bury("no such order").await?;
    ///
    /// let findings = client.inspector().diagnose(&["orders"]).await?;
    /// assert_eq!(findings[0].queue.as_deref(), Some("orders"));
    /// assert_eq!(findings[0].problem, Problem::DeadLetters);
    /// assert_eq!(findings[0].severity, Severity::Warning);
    /// # Ok(()) });
    /// ```
    pub async fn diagnose(&self, queues: &[impl AsRef<str>]) -> Result<Vec<Finding>> {
        self.catalog.connection.lifecycle.ensure_open()?;
        let stores: Vec<_> =
            queues.iter().map(|name| self.catalog.open(name.as_ref())).collect::<Result<_>>()?;
        let examinations: Vec<_> = stream::iter(stores)
            .map(QueueExamination::start)
            .buffered(QUEUES_AT_ONCE)
            .try_collect()
            .await?;
        let by_queue: Vec<_> = stream::iter(examinations)
            .map(QueueExamination::finish)
            .buffered(QUEUES_AT_ONCE)
            .try_collect()
            .await?;
        let mut findings = by_queue.concat();
        self.suggest_names(&mut findings).await;
        findings.extend(server::diagnose(&self.catalog).await?);
        Ok(findings)
    }

    /// A queue is often empty only because its name is wrong.
    async fn suggest_names(&self, findings: &mut [Finding]) {
        if findings.iter().all(|finding| finding.problem != Empty) {
            return;
        }
        // A user who may not scan gets the finding without a suggestion.
        let existing = self.all_full_names().await.unwrap_or_default();
        for finding in findings.iter_mut().filter(|finding| finding.problem == Empty) {
            let queue = finding.queue.as_deref().unwrap_or_default();
            let full_name = self.catalog.full_name(queue).unwrap_or_default();
            let near = nearest_names(&existing, queue, &full_name);
            if !near.is_empty() {
                finding.cure +=
                    &format!("; in full this name is {full_name:?}, and Redis has {near:?}");
            }
        }
    }
}
