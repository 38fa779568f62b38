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
    pub monitor: MonitorState,
}

/// What all the [`Monitor`](super::Monitor) handles of one client share.
#[derive(Default)]
pub(super) struct MonitorState {
    pub is_started: AtomicBool,
    /// The outcome of the last check of the masters, and when that check ended.
    pub last_check: Mutex<Option<(Instant, MasterCheck)>>,
    /// Queues to report on although the client has not opened them.
    pub queues: Mutex<BTreeSet<String>>,
}

/// The outcome of sending a read to every master.
#[derive(Clone)]
pub(super) struct MasterCheck {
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
        self.registry.end_waits();
        let unfinished = lifecycle.finish(limit).await;
        self.connection().hang_up();
        unfinished
    }
}
