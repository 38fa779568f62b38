//! One would-be holder of a lock: takes the lock, renews it and unlocks it under one id.

use std::sync::Arc;
use std::time::Duration;

use tokio::task::JoinHandle;
use tokio::time::Instant;

use crate::connection::Connection;
use crate::store::{Holder, LockAttempt, LockStore};
use crate::{Result, clock};

/// Each try at a lock has a new holder. Dropping a holder unlocks if the holder has the lock, or may
/// have it or still get it. So a try that fails or is cancelled leaves no lock behind.
pub(super) struct LockHolder {
    pub store: Arc<LockStore>,
    lease: Duration,
    id: Holder,
    has_won: bool,
    /// A call to take the lock has had no reply, so that call may have run, or may still run.
    is_in_doubt: bool,
}

impl LockHolder {
    pub(super) fn new(store: Arc<LockStore>, lease: Duration) -> Self {
        Self { store, lease, id: Holder::new(), has_won: false, is_in_doubt: false }
    }

    pub(super) async fn take(&mut self, deadline: Option<Instant>) -> Result<LockAttempt> {
        let lease_millis = clock::millis(self.lease)?;
        let outcome = self.store.take(&self.id, lease_millis, deadline).await;
        match &outcome {
            Ok(attempt) => {
                self.has_won = attempt.is_won;
                self.is_in_doubt |= attempt.was_repeated;
            }
            Err(error) => self.is_in_doubt |= error.may_have_applied(),
        }
        outcome
    }

    pub(super) fn renewal(&self) -> Renewal {
        Renewal { store: Arc::clone(&self.store), id: self.id.clone(), lease: self.lease }
    }

    /// Unlocks in a task, which `Client::close` waits for. The task returns whether the lock was still ours.
    pub(super) fn release(&mut self) -> JoinHandle<Result<bool>> {
        self.has_won = false;
        let is_in_doubt = std::mem::take(&mut self.is_in_doubt);
        let store = Arc::clone(&self.store);
        let id = self.id.clone();
        self.store.connection.lifecycle.spawn(async move {
            store.release(&id, is_in_doubt).await.inspect_err(|error| {
                let lock = store.name();
                tracing::warn!(lock, %error, "cannot unlock; the lock is free when its lease ends");
            })
        })
    }
}

impl Drop for LockHolder {
    fn drop(&mut self) {
        if self.has_won || self.is_in_doubt {
            self.release();
        }
    }
}

/// The request that renews a [`LockHolder`]'s lease. Dropping this does not unlock.
pub(super) struct Renewal {
    pub store: Arc<LockStore>,
    pub lease: Duration,
    id: Holder,
}

impl Renewal {
    /// The same request on another connection: the watchdog's thread has its own.
    pub(super) fn through(&self, connection: &Arc<Connection>) -> Result<Self> {
        let store = Arc::new(self.store.through(Arc::clone(connection))?);
        Ok(Self { store, lease: self.lease, id: self.id.clone() })
    }

    /// Renews the lease, and returns whether the lock was still ours.
    pub(super) async fn send(&self) -> Result<bool> {
        self.store.renew(&self.id, clock::millis(self.lease)?).await
    }
}
