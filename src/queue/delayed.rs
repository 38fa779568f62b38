//! The handle of the pending values, Java's `RDelayedQueue`, and the settings of its queue.

use std::fmt;

use super::blocking::BlockingQueue;
use crate::store::entry::Row;
use crate::store::{OrderList, Store};
use crate::tasks::QueueTasks;
use crate::{Result, Ticket};

/// The values that wait for their deadline: Java's `RDelayedQueue`. Clones are cheap.
///
/// An offer is stored **exactly once**, even if its reply is lost and it has to be sent again. Once
/// polled, it goes ahead even if its future is dropped. If Redis stays away for the whole retry
/// timeout, the error says [whether it may have been stored](crate::Error::may_have_applied), and
/// has its [ticket](crate::Error::tickets).
///
/// Every change is atomic against the transfer: a value is cancelled or delivered, never both, and
/// the result says which. Values are compared by their encoded bytes, as in Java.
///
/// ```
/// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// # let server = redisson_queue::testing::RedisServer::start()?;
/// # let client = redisson_queue::Client::connect(server.url()).await?;
/// use std::time::Duration;
///
/// let ready = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?;
/// let delayed = ready.delayed();
/// let paid = delayed.offer(&1, Duration::from_secs(1800)).await?;
/// delayed.offer(&2, Duration::from_millis(20)).await?;
///
/// assert!(delayed.cancel(&paid).await?);
/// assert_eq!(ready.take().await?, 2);
/// # Ok(()) }
/// ```
pub struct DelayedQueue<T> {
    pub(super) ready: BlockingQueue<T>,
}

/// A pending value.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Entry<T> {
    /// The decoded value.
    pub value: T,
    /// Holds the deadline, and names the entry even if Java offered it.
    pub ticket: Ticket,
}

impl<T: 'static> BlockingQueue<T> {
    /// The delayed queue that feeds this one. This starts its transfer task.
    pub fn delayed(&self) -> DelayedQueue<T> {
        self.tasks.transfer.start();
        DelayedQueue { ready: self.clone() }
    }
}

impl<T: 'static> DelayedQueue<T> {
    /// The queue that values go to when they are due.
    pub fn ready(&self) -> &BlockingQueue<T> {
        &self.ready
    }

    /// Moves all that is due now, and counts it. The transfer task does this by itself, so this is
    /// for a client that has [none](crate::ClientBuilder::transfer).
    pub async fn transfer_due(&self) -> Result<usize> {
        self.tasks().transfer.move_all_due().await
    }

    /// The queue's mode.
    pub async fn order_list(&self) -> Result<OrderList> {
        self.store().order.mode().await
    }

    /// Sets the queue's mode, for all clients. Read what [`OrderList::Drop`] does to Java first.
    ///
    /// Going back to Keep rebuilds the list in deadline order, in short steps, on the live queue. If
    /// that is interrupted, call it again.
    pub async fn set_order_list(&self, mode: OrderList) -> Result<()> {
        self.store().order.set_mode(mode).await
    }

    pub(super) fn tasks(&self) -> &QueueTasks {
        &self.ready.tasks
    }

    pub(super) fn store(&self) -> &Store {
        self.ready.store()
    }

    /// `None` for junk.
    pub(super) fn open(&self, row: &Row) -> Option<Result<Entry<T>>> {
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
