//! A value held under a lease.

use std::fmt;
use std::time::Duration;

use super::lease::Lease;
use crate::store::Verdict;
use crate::{Result, clock};

/// A value that is ours until its lease runs out, from a [`Receiver`](super::Receiver).
///
/// If it is dropped unsettled, the lease runs out and any worker gets it again. Once another holder
/// has it, every call here fails with [`ErrorKind::LeaseLost`](crate::ErrorKind::LeaseLost) and
/// changes nothing. A call whose reply is lost is sent again, and reports what its first try did.
#[must_use = "a delivery that is not settled is delivered again"]
pub struct Delivery<T> {
    pub(super) value: T,
    pub(super) lease: Lease,
    pub(super) max_attempts: u32,
}

impl<T> Delivery<T> {
    /// The decoded value.
    pub fn value(&self) -> &T {
        &self.value
    }

    /// 1 the first time that this value is delivered.
    pub fn attempt(&self) -> u32 {
        self.lease.attempt
    }

    /// Marks the value as done, and forgets it.
    pub async fn ack(self) -> Result<()> {
        self.lease.settle(Verdict::Ack).await
    }

    /// Counts this attempt as failed, and has the value delivered again after `delay`. After the
    /// last attempt it becomes a dead letter instead.
    pub async fn retry(self, delay: Duration, error: &str) -> Result<()> {
        let verdict = if self.attempt() < self.max_attempts {
            Verdict::Retry { millis: clock::millis(delay)?, error: error.to_owned() }
        } else {
            Verdict::Bury { error: error.to_owned() }
        };
        self.lease.settle(verdict).await
    }

    /// Makes the lease end `lease` from now.
    pub async fn extend(&self, lease: Duration) -> Result<()> {
        self.lease.submit(Verdict::Extend { millis: clock::millis(lease)? }).await
    }

    /// Gives the value back at once, without using up an attempt.
    pub async fn release(self) -> Result<()> {
        self.lease.settle(Verdict::Release).await
    }

    /// Makes the value a dead letter. The first 2,000 characters of `error` are kept with it.
    pub async fn bury(self, error: &str) -> Result<()> {
        self.lease.settle(Verdict::Bury { error: error.to_owned() }).await
    }
}

impl<T: fmt::Debug> fmt::Debug for Delivery<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Delivery")
            .field("value", &self.value)
            .field("attempt", &self.attempt())
            .finish()
    }
}
