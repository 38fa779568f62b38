//! The handle of a lock: takes the lock, and waits while another holder has it.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::guard::LockGuard;
use super::holder::LockHolder;
use crate::store::LockStore;
use crate::tasks::{ChannelWaits, Try, Watchdog};
use crate::{Error, Result, clock};

/// A lock in Redis that one holder at a time can have: Java's `RLock`. Made by
/// [`Client::lock`](crate::Client::lock).
///
/// Java's lock belongs to a thread, which can take it again while it has it. This lock belongs to a
/// [`LockGuard`], and is **not reentrant**: a task that asks for a lock which it holds waits for
/// itself. Pass the guard on instead.
///
/// # Examples
/// ```
/// # test_support::example(async |client| {
/// use std::time::Duration;
///
/// let lock = client.lock("order:7")?.lease(Duration::from_secs(10));
/// let guard = lock.lock().await?;
/// tokio::select! {
///     () = cancel_order(7) => guard.unlock().await?,
///     () = guard.lost() => eprintln!("somebody else may have the order now"),
/// }
/// # async fn cancel_order(_: i64) {}
/// # Ok(()) });
/// ```
#[derive(Clone)]
#[must_use]
pub struct Lock {
    store: Arc<LockStore>,
    channel_waits: Arc<ChannelWaits>,
    watchdog: Arc<Watchdog>,
    lease: Duration,
}

impl Lock {
    pub(crate) fn new(
        store: LockStore,
        channel_waits: Arc<ChannelWaits>,
        watchdog: Arc<Watchdog>,
    ) -> Self {
        Self { store: Arc::new(store), channel_waits, watchdog, lease: Duration::from_secs(30) }
    }

    /// Sets how long the lock outlasts a holder that has died or lost Redis. A living guard renews
    /// the lease each time a third has passed, so it can hold the lock for any time. This is Java's
    /// `lockWatchdogTimeout`. Default: 30 s.
    pub fn lease(mut self, lease: Duration) -> Self {
        self.lease = lease;
        self
    }

    /// Waits until the lock is free, and takes it.
    ///
    /// # Errors
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if the [`lease`](Self::lease) is zero or
    ///   over 2^53 ms.
    /// - [`WrongType`](crate::ErrorKind::WrongType) if the name is that of a key which is no lock.
    /// - The other [errors that any call can give](crate::Error#errors-that-any-call-can-give).
    ///
    /// # Cancel safety
    /// This method is cancel safe. A lock that was taken for a dropped future, or by a call that
    /// failed, is released in the background.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// let guard = client.lock("order:7")?.lock().await?;
    /// assert!(guard.is_held());
    /// # Ok(()) });
    /// ```
    pub async fn lock(&self) -> Result<LockGuard> {
        self.try_lock_for(Duration::MAX).await?.ok_or_else(Error::closed)
    }

    /// Takes the lock if it is free, and otherwise returns `None`.
    ///
    /// # Errors
    /// Errors and cancel safety are as for [`lock`](Self::lock).
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// let lock = client.lock("order:7")?;
    /// let first = lock.try_lock().await?;
    /// assert!(first.is_some() && lock.try_lock().await?.is_none());
    /// # Ok(()) });
    /// ```
    pub async fn try_lock(&self) -> Result<Option<LockGuard>> {
        self.try_lock_for(Duration::ZERO).await
    }

    /// Takes the lock if it is free within `timeout`, and otherwise returns `None`.
    ///
    /// If Redis has not answered half a second after `timeout`, the call fails with
    /// [`Unavailable`](crate::ErrorKind::Unavailable). With a timeout of zero, this is
    /// [`try_lock`](Self::try_lock), which has no such limit.
    ///
    /// # Errors
    /// Errors and cancel safety are as for [`lock`](Self::lock).
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// let lock = client.lock("order:7")?;
    /// let _guard = lock.lock().await?;
    /// assert!(lock.try_lock_for(std::time::Duration::from_millis(10)).await?.is_none());
    /// # Ok(()) });
    /// ```
    pub async fn try_lock_for(&self, timeout: Duration) -> Result<Option<LockGuard>> {
        if clock::millis(self.lease)? == 0 {
            return Err(Error::invalid("a lock's lease must be above zero"));
        }
        let connection = &self.store.connection;
        let deadline = Instant::now().checked_add(timeout);
        let try_once = || async {
            connection.lifecycle.ensure_open()?;
            // In a task, the reply is read even if the caller's future is dropped. The task then drops
            // the guard, which unlocks.
            let attempt = self.clone().try_once(deadline.filter(|_| !timeout.is_zero()));
            connection.lifecycle.spawn(attempt).await.unwrap_or_else(|_| Err(Error::closed()))
        };
        let channel = async { Ok(self.store.channel().to_owned()) };
        self.channel_waits.wait(connection, channel, deadline, try_once).await
    }

    async fn try_once(self, deadline: Option<Instant>) -> Result<Try<LockGuard>> {
        let mut holder = LockHolder::new(Arc::clone(&self.store), self.lease);
        let mut asked = Instant::now();
        let mut attempt = holder.take(deadline).await?;
        // A slow reply may have used up much of the lease. Taking the lock again starts a new lease.
        if attempt.is_won && asked.elapsed() > self.lease / 3 {
            asked = Instant::now();
            attempt = holder.take(deadline).await?;
        }
        Ok(if attempt.is_won {
            Try::Done(LockGuard::new(holder, asked, &self.watchdog))
        } else {
            Try::NotYet(attempt.busy_for)
        })
    }
}

impl fmt::Debug for Lock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Lock")
            .field("name", &self.store.name())
            .field("lease", &self.lease)
            .finish()
    }
}
