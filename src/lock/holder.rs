//! One try at a lock, which leaves nothing behind in Redis.

use std::sync::Arc;
use std::time::Duration;

use tokio::task::JoinHandle;
use tokio::time::Instant;

use crate::connection::Connection;
use crate::store::{Holder, LockAttempt, LockStore};
use crate::{Result, clock};

/// Lets go when it is dropped, if it may have the lock or may still get it.
pub(super) struct Hold {
    pub store: Arc<LockStore>,
    lease: Duration,
    holder: Holder,
    has_won: bool,
    /// A call to take the lock has had no reply, so it may have run, or may run yet.
    is_in_doubt: bool,
}

impl Hold {
    pub(super) fn new(store: Arc<LockStore>, lease: Duration) -> Self {
        Self { store, lease, holder: Holder::new(), has_won: false, is_in_doubt: false }
    }

    pub(super) async fn take(&mut self, deadline: Option<Instant>) -> Result<LockAttempt> {
        let lease_millis = clock::millis(self.lease)?;
        let outcome = self.store.take(&self.holder, lease_millis, deadline).await;
        match &outcome {
            Ok(bid) => {
                self.has_won = bid.is_won;
                self.is_in_doubt |= bid.was_repeated;
            }
            Err(error) => self.is_in_doubt |= error.may_have_applied(),
        }
        outcome
    }

    pub(super) fn renewal(&self) -> Renewal {
        Renewal { store: Arc::clone(&self.store), holder: self.holder.clone(), lease: self.lease }
    }

    /// Lets go in a task, which `close` waits for. The task says whether the lock was still ours.
    pub(super) fn release(&mut self) -> JoinHandle<Result<bool>> {
        self.has_won = false;
        let is_in_doubt = std::mem::take(&mut self.is_in_doubt);
        let store = Arc::clone(&self.store);
        let holder = self.holder.clone();
        self.store.connection.lifecycle.spawn(async move {
            store.release(&holder, is_in_doubt).await.inspect_err(|error| {
                let lock = store.name();
                tracing::warn!(lock, %error, "cannot unlock; the lock is free when its lease ends");
            })
        })
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        if self.has_won || self.is_in_doubt {
            self.release();
        }
    }
}

/// What it takes to renew a [`Hold`]'s lease.
pub(super) struct Renewal {
    pub store: Arc<LockStore>,
    pub lease: Duration,
    holder: Holder,
}

impl Renewal {
    /// The same renewal on another connection.
    pub(super) fn through(&self, connection: &Arc<Connection>) -> Result<Self> {
        let store = Arc::new(self.store.through(Arc::clone(connection))?);
        Ok(Self { store, lease: self.lease, holder: self.holder.clone() })
    }

    /// Says whether the lock was still ours.
    pub(super) async fn send(&self) -> Result<bool> {
        self.store.renew(&self.holder, clock::millis(self.lease)?).await
    }
}
