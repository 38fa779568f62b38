//! Renews a lock's lease, and tells the caller when the lock is lost.

use std::fmt;
use std::sync::Arc;

use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::holder::{LockHolder, Renewal};
use crate::tasks::{Watchdog, WatchedLease};
use crate::{Error, ErrorKind, Result};

/// Holds a [`Lock`](super::Lock), and renews its lease in the background. Dropping the guard
/// unlocks in the background; [`unlock`](Self::unlock) waits for that, and reports a lost lock.
///
/// # Losing the lock
/// Wait for [`lost`](Self::lost) beside your work, or check [`is_held`](Self::is_held) before each
/// step, and stop the work when the lock is lost. The guard does not stop your code.
///
/// The lock counts as lost, for good, once any of these has happened:
///
/// - Redis has confirmed no renewal for a whole lease, as when it cannot be reached. `lost` then
///   completes by the time that the lock expires in Redis.
/// - A renewal finds the lock gone, as after Java's `forceUnlock` or a failover to a replica that
///   lacked the lock. The guard can learn this up to a third of the lease late.
/// - The client is closed.
#[must_use = "dropping the guard unlocks at once"]
pub struct LockGuard {
    lease: Arc<Lease>,
    _renewing: AbortOnDropHandle<()>,
    holder: LockHolder,
}

/// What a guard shares with the task that renews its lease.
struct Lease {
    renewal: Renewal,
    /// Knows when the lease ends, and has a thread renew it if the runtime is blocked.
    watched: WatchedLease,
    lost: CancellationToken,
}

impl LockGuard {
    /// `asked` is when the call that won the lock was first sent.
    pub(super) fn new(holder: LockHolder, asked: Instant, watchdog: &Arc<Watchdog>) -> Self {
        let lifecycle = &holder.store.connection.lifecycle;
        let lost = lifecycle.closing.child_token();
        let (renewal, is_lost) = (holder.renewal(), lost.clone());
        let watched = watchdog.watch(renewal.lease, asked, move |catalog| {
            let renewal = renewal.through(&catalog.connection);
            let is_lost = is_lost.is_cancelled();
            Box::pin(async move { Ok(!is_lost && renewal?.send().await?) })
        });
        let lease = Arc::new(Lease { renewal: holder.renewal(), watched, lost });
        let renewing = lifecycle.spawn(Arc::clone(&lease).keep_renewing());
        Self { lease, _renewing: AbortOnDropHandle::new(renewing), holder }
    }

    /// Returns false once the lock is [lost](Self#losing-the-lock). This sends nothing to Redis.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// let guard = client.lock("order:7")?.lock().await?;
    /// assert!(guard.is_held());
    /// client.close().await;
    /// assert!(!guard.is_held());
    /// # Ok(()) });
    /// ```
    pub fn is_held(&self) -> bool {
        // After the process was suspended, the renewing task may not have noticed the loss yet.
        if self.lease.watched.time_left().is_zero() {
            self.lease.lost.cancel();
        }
        !self.lease.lost.is_cancelled()
    }

    /// Waits until the lock is [lost](Self#losing-the-lock). While the lock is held, this does not return.
    ///
    /// # Cancel safety
    /// This method is cancel safe: once the lock is lost, every call returns at once.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// let guard = client.lock("order:7")?.lock().await?;
    /// client.close().await;
    /// guard.lost().await;
    /// # Ok(()) });
    /// ```
    pub async fn lost(&self) {
        self.lease.lost.cancelled().await;
    }

    /// Unlocks, and wakes the callers that wait for the lock, in Java and in Rust.
    ///
    /// # Errors
    /// - [`LeaseLost`](crate::ErrorKind::LeaseLost) if Redis no longer had this guard as the
    ///   holder, so that others may have held the lock meanwhile. Their lock is left alone.
    /// - The [errors that any call can give](crate::Error#errors-that-any-call-can-give). The
    ///   lock is then free when its lease ends, at the latest.
    ///
    /// # Cancel safety
    /// This method is cancel safe: the lock is released even if the future is dropped.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// let lock = client.lock("order:7")?;
    /// lock.lock().await?.unlock().await?;
    /// assert!(lock.try_lock().await?.is_some());
    /// # Ok(()) });
    /// ```
    pub async fn unlock(mut self) -> Result<()> {
        let name = self.holder.store.name().to_owned();
        let release = self.holder.release();
        drop(self);
        if release.await.unwrap_or_else(|_| Err(Error::closed()))? {
            return Ok(());
        }
        let message = format_args!("the lock {name:?} had been lost before it was let go");
        Err(Error::new(ErrorKind::LeaseLost, message))
    }
}

impl Lease {
    async fn keep_renewing(self: Arc<Self>) {
        if let Some(why) = self.lost.run_until_cancelled(self.renew()).await {
            tracing::warn!(lock = self.renewal.store.name(), "a lock is lost: {why}");
            self.lost.cancel();
        }
    }

    /// Renews the lease each time a third has passed. Returns only when the lock is lost, with the cause.
    async fn renew(&self) -> String {
        let third = self.renewal.lease / 3;
        let mut cause = "Redis confirmed no renewal for a whole lease".to_owned();
        loop {
            sleep(third.min(self.watched.time_left())).await;
            let asked = Instant::now();
            let outcome = timeout(self.watched.time_left(), self.renewal.send()).await;
            if self.watched.time_left().is_zero() {
                return cause;
            }
            match outcome {
                Ok(Ok(true)) => self.watched.confirm(asked),
                Ok(Ok(false)) => return "Redis no longer has it".to_owned(),
                Ok(Err(error)) => cause = error.to_string(),
                Err(_) => {}
            }
        }
    }
}

impl fmt::Debug for LockGuard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LockGuard")
            .field("name", &self.holder.store.name())
            .field("is_held", &self.is_held())
            .finish()
    }
}
