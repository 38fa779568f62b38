//! The handle of the pending values, Java's `RDelayedQueue`, and the settings of its queue. Each file
//! adds the methods of one job.
//!
//! | File | Methods |
//! |---|---|
//! | `offer`, `offer_keyed` | store a value with a deadline |
//! | `cancel` | cancel by ticket or by key; cancel the oldest value, or all values |
//! | `cancel_by_value` | search for a value by its content, and cancel it: Java's `remove` |
//! | `find_value` | the search behind `remove` and `contains`: by the index, or else by a scan |
//! | `reschedule` | change a deadline, or deliver a value at once |
//! | `schedule` | offer a value again and again |
//! | `read` | count and read, without a change |

// The API reference lists the methods in this order. The blank line keeps rustfmt from sorting it.
mod offer;
pub(super) mod offer_keyed;

mod cancel;
pub(super) mod cancel_by_value;
mod find_value;
#[cfg(test)]
mod model_test;
mod read;
mod reschedule;
mod schedule;

use std::fmt;

use super::blocking::BlockingQueue;
use crate::store::entry::Row;
use crate::store::{OrderList, Store};
use crate::tasks::QueueTasks;
use crate::{Result, Ticket};

/// A queue of values that wait for their deadline: Java's `RDelayedQueue`. Get one from
/// [`BlockingQueue::delayed`]. Clones are cheap.
///
/// An *offer* stores a value with a deadline, and returns a [`Ticket`] for it. The value is then
/// *pending*, until it is cancelled or moved to the [`ready`](Self::ready) queue, where consumers
/// take it. From its deadline on, a pending value is *due*.
///
/// An offer is stored **exactly once**, even if its reply is lost and it has to be sent again. If
/// Redis stays away for the whole [retry timeout](crate::ClientBuilder::retry_timeout), the error
/// says [whether the value may have been stored](crate::Error::may_have_applied), and then has the
/// value's [ticket](crate::Error::tickets).
///
/// Calls such as [`remove`](Self::remove) compare values by [content](crate::codec::Comparable), where
/// Java compares their encoded bytes.
///
/// # The index
/// [`remove`](Self::remove) and [`contains`](Self::contains) find a value through an index in this process.
/// The first such call reads all pending values to build it. Later calls read only what has been offered
/// since, by Java or by Rust. The index belongs to the handle that
/// [`Client::blocking_queue`](crate::Client::blocking_queue) has returned, and to its clones.
///
/// The index never changes a result. Where it cannot prove one, the call scans the queue, in short steps.
/// [Performance](crate::manual::performance#the-index) says when that is, and how much memory the index takes.
///
/// # The transfer task
/// Redis does not move due values by itself. A background task in a Java or Rust client does that:
/// the *transfer task*. While no process runs that task, nothing becomes ready.
///
/// Every change to a pending value is atomic against the transfer: a value is cancelled or
/// delivered, never both, and the result of the call says which.
///
/// # Examples
/// ```
/// # test_support::example(async |client| {
/// use std::time::Duration;
///
/// let ready = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?;
/// let delayed = ready.delayed();
/// let paid = delayed.offer(&1, Duration::from_secs(1800)).await?;
/// delayed.offer(&2, Duration::from_millis(20)).await?;
///
/// assert!(delayed.cancel(&paid).await?);
/// assert_eq!(ready.take().await?, 2);
/// # Ok(()) });
/// ```
pub struct DelayedQueue<T> {
    pub(super) ready: BlockingQueue<T>,
}

/// A pending value and its ticket, as read from a [`DelayedQueue`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Entry<T> {
    /// The decoded value.
    pub value: T,
    /// The ticket that cancels or reschedules this value, even if Java offered it.
    /// [`Ticket::deadline`] says when the value is due.
    pub ticket: Ticket,
}

impl<T: 'static> BlockingQueue<T> {
    /// Returns the delayed queue whose values go to this queue when they are due. This is Java's
    /// `getDelayedQueue(queue)`.
    ///
    /// The call starts the queue's [transfer task](crate::DelayedQueue#the-transfer-task), unless
    /// [`ClientBuilder::transfer`](crate::ClientBuilder::transfer) turned that off. The task runs
    /// until you hold no handle to the queue and nothing is pending, or until the client is closed.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use std::time::Duration;
    ///
    /// let queue = client.blocking_queue("numbers", redisson_queue::codec::LongCodec)?;
    /// queue.delayed().offer(&7, Duration::from_millis(20)).await?;
    /// assert_eq!(queue.take().await?, 7);
    /// # Ok(()) });
    /// ```
    pub fn delayed(&self) -> DelayedQueue<T> {
        self.tasks.transfer.start();
        DelayedQueue { ready: self.clone() }
    }
}

impl<T: 'static> DelayedQueue<T> {
    /// Returns the queue that values go to when they are due, and that consumers take from.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use std::time::Duration;
    ///
    /// let delayed = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?.delayed();
    /// delayed.offer(&7, Duration::ZERO).await?;
    /// assert_eq!(delayed.ready().take().await?, 7);
    /// # Ok(()) });
    /// ```
    pub fn ready(&self) -> &BlockingQueue<T> {
        &self.ready
    }

    /// Moves every value that is due now to the ready queue, and returns how many it moved.
    ///
    /// The [transfer task](crate::DelayedQueue#the-transfer-task) does this by itself, so you need
    /// this call only on a client that [runs no such task](crate::ClientBuilder::transfer).
    ///
    /// Under [`OrderList::Sort`] this call also puts the next entries at the head of the order list,
    /// and sorts a list that is scattered, which takes a few seconds for a million entries.
    ///
    /// # Errors
    /// The [errors that any call can give](crate::Error#errors-that-any-call-can-give). Some values
    /// may have been moved before the error. If only the sorting fails, all that is due is moved
    /// first, and the error says so.
    ///
    /// # Cancel safety
    /// Cancel safe. Values move in atomic batches, so if the future is dropped, each value is
    /// either ready or still pending.
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?; let url = server.url();
    /// use std::time::Duration;
    /// use redisson_queue::{Client, codec::LongCodec};
    ///
    /// let client = Client::builder().url(&url).transfer(false).connect().await?;
    /// let delayed = client.blocking_queue("orders", LongCodec)?.delayed();
    /// delayed.offer(&1, Duration::ZERO).await?;
    /// delayed.offer(&2, Duration::from_secs(60)).await?;
    /// assert_eq!(delayed.transfer_due().await?, 1);
    /// assert_eq!(delayed.ready().to_vec().await?, [1]);
    /// # Ok(()) }
    /// ```
    #[doc(hidden)] // For `transfer --once` and `take`.
    pub async fn transfer_due(&self) -> Result<usize> {
        self.tasks().transfer.move_all_due().await
    }

    /// Returns what this queue does with its *order list*: the second copy of the pending values
    /// that Java's `remove` and `size` read. See [`OrderList`].
    ///
    /// # Errors
    /// The [errors that any call can give](crate::Error#errors-that-any-call-can-give).
    ///
    /// # Cancel safety
    /// Cancel safe: this call only reads.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use redisson_queue::OrderList;
    ///
    /// let delayed = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?.delayed();
    /// assert_eq!(delayed.order_list().await?, OrderList::Keep);
    /// # Ok(()) });
    /// ```
    pub async fn order_list(&self) -> Result<OrderList> {
        self.store().order.mode().await
    }

    /// Sets what this queue does with the list that Java's `remove` and `size` read. The setting is
    /// stored in Redis, for all clients, and any mode can follow any other while the queue is in use.
    /// Read first what [`OrderList::Sort`] and [`OrderList::Drop`] do to Java.
    ///
    /// A change from Drop to another mode rebuilds the list in deadline order, in short steps. A change
    /// from Sort to Keep leaves the list as it is, so the order of the earlier offers does not
    /// come back.
    ///
    /// # Errors
    /// - [`Server`](crate::ErrorKind::Server) if a rebuild cannot make the list agree with the
    ///   pending set, because the two keep drifting apart. `redisson-queue doctor` names the cause.
    /// - The [errors that any call can give](crate::Error#errors-that-any-call-can-give).
    ///
    /// # Cancel safety
    /// If the future is dropped, the setting may or may not be changed, and a rebuild stops
    /// halfway. Call this method again to finish, as after an error.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use redisson_queue::OrderList;
    ///
    /// let delayed = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?.delayed();
    /// delayed.set_order_list(OrderList::Drop).await?;
    /// assert_eq!(delayed.order_list().await?, OrderList::Drop);
    /// # Ok(()) });
    /// ```
    pub async fn set_order_list(&self, mode: OrderList) -> Result<()> {
        self.store().order.set_mode(mode).await
    }

    pub(super) fn tasks(&self) -> &QueueTasks {
        &self.ready.tasks
    }

    pub(super) fn store(&self) -> &Store {
        self.ready.store()
    }

    /// Decodes a member of the pending set. Returns `None` for junk: a member in no known layout.
    pub(super) fn decode_row(&self, row: &Row) -> Option<Result<Entry<T>>> {
        let (ticket, payload) = row.open()?;
        Some(self.ready.decode(payload.to_vec()).map(|value| Entry { value, ticket }))
    }
}

impl<T> Clone for DelayedQueue<T> {
    fn clone(&self) -> Self {
        Self { ready: self.ready.clone() }
    }
}

impl<T> fmt::Debug for DelayedQueue<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("DelayedQueue").field(&self.ready.name()).finish()
    }
}
