//! What the clones of one client share.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

use crate::connection::Connection;
use crate::lifecycle::Unfinished;
use crate::store::Catalog;
use crate::tasks::Registry;

pub(super) struct ClientState {
    pub catalog: Arc<Catalog>,
    pub registry: Registry,
    pub watch: Watch,
}

/// What the client's monitor knows.
#[derive(Default)]
pub(super) struct Watch {
    pub is_started: AtomicBool,
    /// The outcome of the last check of the masters, and when that came.
    pub last_check: Mutex<Option<(Instant, Check)>>,
    /// Queues to report on although the client has not opened them.
    pub queues: Mutex<BTreeSet<String>>,
}

/// What asking every master gave.
#[derive(Clone)]
pub(super) struct Check {
    pub failures: Vec<String>,
    pub clock_skew_millis: Option<i64>,
}

impl ClientState {
    pub(super) fn connection(&self) -> &Connection {
        &self.catalog.connection
    }

    pub(super) async fn close(&self, limit: Duration) -> Unfinished {
        let lifecycle = &self.connection().lifecycle;
        lifecycle.closing.cancel();
        self.connection().sockets.deferred.write_all();
        self.registry.dismiss_waiters();
        let unfinished = lifecycle.finish(limit).await;
        self.connection().hang_up();
        unfinished
    }
}
