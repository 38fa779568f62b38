//! The settings that a receiver and a worker share.

use std::time::Duration;

use crate::connection::Settings;
use crate::store::ClaimTerms;
use crate::{Error, Result, clock};

#[derive(Clone, Copy, Debug)]
pub(super) struct LeaseTerms {
    pub lease: Duration,
    pub max_attempts: u32,
    pub dead_retention: Option<Duration>,
}

impl Default for LeaseTerms {
    fn default() -> Self {
        Self { lease: Duration::from_secs(30), max_attempts: 10, dead_retention: None }
    }
}

impl LeaseTerms {
    pub(super) fn check(&self) -> Result<()> {
        if self.lease.is_zero() || self.max_attempts == 0 {
            return Err(Error::invalid("the lease and the number of attempts must be above zero"));
        }
        clock::millis(self.lease).map(drop)
    }

    pub(super) fn lease_millis(&self) -> i64 {
        clock::millis(self.lease).unwrap_or(clock::MAX_DEADLINE)
    }

    /// Nothing tells a worker when another's lease runs out, so it asks at least once a lease.
    pub(super) fn longest_unasked(&self, settings: &Settings) -> Duration {
        settings.fallback_interval.min(self.lease)
    }

    pub(super) fn for_claim(&self) -> ClaimTerms {
        ClaimTerms {
            lease_millis: self.lease_millis(),
            max_attempts: self.max_attempts,
            dead_retention_millis: (self.dead_retention)
                .map(|retention| clock::millis(retention).unwrap_or(clock::MAX_DEADLINE)),
        }
    }
}
