//! Takes from whichever of several queues has a value first.

use std::time::Duration;

use super::blocking::BlockingQueue;
use crate::store::End;
use crate::tasks::{Hit, Race};
use crate::{Error, Result};

/// These calls are cancel-safe too. They prefer earlier queues to later ones, give the position in
/// `queues` of the one that they took from, and work across Cluster slots and across clients. A
/// queue whose server is slow or away holds up the others only briefly.
impl<T: 'static> BlockingQueue<T> {
    /// Waits for the first value of any queue.
    ///
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// use redisson_queue::{BlockingQueue, codec::LongCodec};
    ///
    /// let urgent = client.blocking_queue("urgent", LongCodec)?;
    /// let routine = client.blocking_queue("routine", LongCodec)?;
    /// routine.put(&5).await?;
    /// assert_eq!(BlockingQueue::take_any(&[&urgent, &routine]).await?, (1, 5));
    /// # Ok(()) }
    /// ```
    pub async fn take_any(queues: &[&Self]) -> Result<(usize, T)> {
        let taken = Self::pop_any(queues, End::Front, 1, None).await?;
        taken.and_then(|(at, mut values)| Some((at, values.pop()?))).ok_or_else(Error::closed)
    }

    /// Waits up to `timeout` for any queue, then takes up to `most` values from its head.
    pub async fn poll_any(
        queues: &[&Self],
        most: usize,
        timeout: Duration,
    ) -> Result<Option<(usize, Vec<T>)>> {
        Self::pop_any(queues, End::Front, most, Some(timeout)).await
    }

    /// Like [`poll_any`](Self::poll_any) from the tail: the last value comes first.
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
        let poppers = queues.iter().map(|queue| queue.tasks.popper(end)).collect();
        match Race::new(poppers, most, limit).run().await? {
            Some(Hit { at, payloads }) => {
                Ok(Some((at, queues[at].hand_over(end, payloads).await?)))
            }
            None => Ok(None),
        }
    }
}
