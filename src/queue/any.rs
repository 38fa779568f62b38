//! Takes from whichever of several queues has a value first.

use std::time::Duration;

use super::blocking::BlockingQueue;
use crate::store::End;
use crate::tasks::{Hit, Race};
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
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if `queues` is empty.
    /// - [`Decode`](crate::ErrorKind::Decode) if the value does not decode. The value is taken all
    ///   the same, and [`Error::bytes`] has the only copy.
    /// - The [errors that any call can give](crate::Error#errors-that-any-call-can-give), except
    ///   [`Unavailable`](crate::ErrorKind::Unavailable).
    ///
    /// # Cancel safety
    /// Cancel safe. If the future is dropped, the values that it has already popped go to the next
    /// caller, or back to their list.
    ///
    /// # Examples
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

    /// Waits up to `timeout` until one of `queues` has a ready value, then takes up to `most`
    /// values from the head of that queue. This is Java's `pollFromAny` and `pollFirstFromAny`.
    ///
    /// Returns the queue's position in `queues` and the values, or `None` if no value came or
    /// `most` is 0. The timeout and a value that does not decode are handled as in
    /// [`poll_many`](Self::poll_many).
    ///
    /// # Errors
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if `queues` is empty.
    /// - [`Decode`](crate::ErrorKind::Decode) if the first value does not decode. That value is
    ///   taken all the same, and [`Error::bytes`] has the only copy.
    /// - [`Unavailable`](crate::ErrorKind::Unavailable) if no value came, and the server of one of
    ///   the queues is away when the time is up.
    /// - The [errors that any call can give](crate::Error#errors-that-any-call-can-give).
    ///
    /// # Cancel safety
    /// Cancel safe. If the future is dropped, the values that it has already popped go to the next
    /// caller, or back to their list.
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// use std::time::Duration;
    /// use redisson_queue::{BlockingQueue, codec::LongCodec};
    ///
    /// let urgent = client.blocking_queue("urgent", LongCodec)?;
    /// let routine = client.blocking_queue("routine", LongCodec)?;
    /// routine.put_many([1, 2, 3]).await?;
    /// let taken = BlockingQueue::poll_any(&[&urgent, &routine], 2, Duration::ZERO).await?;
    /// assert_eq!(taken, Some((1, vec![1, 2])));
    /// # Ok(()) }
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
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if `queues` is empty.
    /// - [`Decode`](crate::ErrorKind::Decode) if the last value does not decode. That value is
    ///   taken all the same, and [`Error::bytes`] has the only copy.
    /// - [`Unavailable`](crate::ErrorKind::Unavailable) if no value came, and the server of one of
    ///   the queues is away when the time is up.
    /// - The [errors that any call can give](crate::Error#errors-that-any-call-can-give).
    ///
    /// # Cancel safety
    /// Cancel safe. If the future is dropped, the values that it has already popped go to the next
    /// caller, or back to their list.
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// use std::time::Duration;
    /// use redisson_queue::{BlockingQueue, codec::LongCodec};
    ///
    /// let urgent = client.blocking_queue("urgent", LongCodec)?;
    /// let routine = client.blocking_queue("routine", LongCodec)?;
    /// routine.put_many([1, 2, 3]).await?;
    /// let taken = BlockingQueue::poll_last_any(&[&urgent, &routine], 2, Duration::ZERO).await?;
    /// assert_eq!(taken, Some((1, vec![3, 2])));
    /// # Ok(()) }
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
        let poppers = queues.iter().map(|queue| queue.tasks.popper(end)).collect();
        match Race::new(poppers, most, limit).run().await? {
            Some(Hit { at, payloads }) => {
                Ok(Some((at, queues[at].hand_over(end, payloads).await?)))
            }
            None => Ok(None),
        }
    }
}
