//! Takes from whichever of several queues has a value first.

use std::time::Duration;

use tokio::time::{Instant, timeout};

use super::BlockingQueue;
use crate::connection::GRACE;
use crate::store::End;
use crate::tasks::{AnyQueuePop, Hit, SCAN_INTERVAL};
use crate::{Error, Result};

/// These calls take from one of several queues, and prefer earlier queues to later ones. The queues
/// may be in different Cluster slots, and may belong to different clients. A queue whose server is
/// slow or away holds up the others only briefly.
impl<T: 'static> BlockingQueue<T> {
    /// Waits until one of `queues` has a ready value, and takes that value. Returns the position of
    /// its queue in `queues`, and the value. This is Java's `pollFromAny` with no time limit.
    ///
    /// The wait goes on through any outage of Redis.
    ///
    /// # Errors
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) if `queues` is empty. The other errors and
    /// cancel safety are as for [`take`](Self::take).
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use redisson_queue::{BlockingQueue, codec::LongCodec};
    ///
    /// let urgent = client.blocking_queue("urgent", LongCodec)?;
    /// let routine = client.blocking_queue("routine", LongCodec)?;
    /// routine.put(&5).await?;
    /// assert_eq!(BlockingQueue::take_any(&[&urgent, &routine]).await?, (1, 5));
    /// # Ok(()) });
    /// ```
    pub async fn take_any(queues: &[&Self]) -> Result<(usize, T)> {
        let taken = Self::pop_any(queues, End::Front, 1, None).await?;
        taken.and_then(|(at, mut values)| Some((at, values.pop()?))).ok_or_else(Error::closed)
    }

    /// Waits up to `timeout` until one of `queues` has a ready value, then takes up to `most`
    /// values from the head of that queue. This is Java's `pollFromAny` and `pollFirstFromAny`.
    ///
    /// Returns the queue's position in `queues` and the values, or `None` if no value came or
    /// `most` is 0. The timeout and a value that does not decode are handled as in
    /// [`poll_many`](Self::poll_many).
    ///
    /// # Errors
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if `queues` is empty.
    /// - [`Unavailable`](crate::ErrorKind::Unavailable) if no value came, and the server of one of
    ///   the queues is away when the time is up.
    /// - The other errors and cancel safety are as for [`take`](Self::take).
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use std::time::Duration;
    /// use redisson_queue::{BlockingQueue, codec::LongCodec};
    ///
    /// let urgent = client.blocking_queue("urgent", LongCodec)?;
    /// let routine = client.blocking_queue("routine", LongCodec)?;
    /// routine.put_many([1, 2, 3]).await?;
    /// let taken = BlockingQueue::poll_any(&[&urgent, &routine], 2, Duration::ZERO).await?;
    /// assert_eq!(taken, Some((1, vec![1, 2])));
    /// # Ok(()) });
    /// ```
    pub async fn poll_any(
        queues: &[&Self],
        most: usize,
        timeout: Duration,
    ) -> Result<Option<(usize, Vec<T>)>> {
        Self::pop_any(queues, End::Front, most, Some(timeout)).await
    }

    /// Works as [`poll_any`](Self::poll_any) does, but takes from the tail of the queue: the last
    /// value comes first. This is Java's `pollLastFromAny`.
    ///
    /// # Errors
    /// Errors and cancel safety are as for [`poll_any`](Self::poll_any).
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use std::time::Duration;
    /// use redisson_queue::{BlockingQueue, codec::LongCodec};
    ///
    /// let urgent = client.blocking_queue("urgent", LongCodec)?;
    /// let routine = client.blocking_queue("routine", LongCodec)?;
    /// routine.put_many([1, 2, 3]).await?;
    /// let taken = BlockingQueue::poll_last_any(&[&urgent, &routine], 2, Duration::ZERO).await?;
    /// assert_eq!(taken, Some((1, vec![3, 2])));
    /// # Ok(()) });
    /// ```
    pub async fn poll_last_any(
        queues: &[&Self],
        most: usize,
        timeout: Duration,
    ) -> Result<Option<(usize, Vec<T>)>> {
        Self::pop_any(queues, End::Back, most, Some(timeout)).await
    }

    pub(crate) async fn pop_any(
        queues: &[&Self],
        end: End,
        most: usize,
        limit: Option<Duration>,
    ) -> Result<Option<(usize, Vec<T>)>> {
        if queues.is_empty() {
            return Err(Error::invalid("no queue was given to take from"));
        }
        if most == 0 {
            return Ok(None);
        }
        let started = Instant::now();
        let left = || limit.map(|limit| limit.saturating_sub(started.elapsed()));
        loop {
            let usable = Self::usable_queues(queues, end, left()).await?;
            let poppers = usable.iter().map(|at| queues[*at].tasks.popper(end)).collect();
            // While some queues are left out, wait in short rounds, so that those can join again.
            let is_last =
                usable.len() == queues.len() || left().is_some_and(|it| it <= SCAN_INTERVAL);
            let wait = if is_last { left() } else { Some(SCAN_INTERVAL) };
            match AnyQueuePop::new(poppers, most, wait).run().await {
                Ok(Some(Hit { at, payloads })) => {
                    let values = queues[usable[at]].decode_taken(end, payloads).await?;
                    return Ok(Some((usable[at], values.hand_over())));
                }
                Ok(None) if is_last => return Ok(None),
                Err(error) if is_last || !error.is_outage() => return Err(error),
                _ => {}
            }
        }
    }

    /// Returns the positions of the queues to take from. A queue is left out while it starts with a run
    /// of values that do not decode. Fails if every queue is left out.
    async fn usable_queues(
        queues: &[&Self],
        end: End,
        limit: Option<Duration>,
    ) -> Result<Vec<usize>> {
        let mut usable = Vec::with_capacity(queues.len());
        for (at, queue) in queues.iter().enumerate() {
            let next_look = || queue.tasks.undecodable.stop().map(|(_, next_look)| next_look);
            if next_look().is_some_and(|time| time <= Instant::now()) {
                // A queue whose server is away must not hold up the others.
                let _ = Box::pin(timeout(GRACE, queue.scan_again(end))).await;
            }
            usable.extend(next_look().is_none().then_some(at));
        }
        if usable.is_empty() {
            Box::pin(queues[0].check_undecodable_run(end, limit)).await?;
            usable.push(0);
        }
        Ok(usable)
    }
}
