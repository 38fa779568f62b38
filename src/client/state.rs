//! What the clones of one client share.

use std::sync::Arc;
use std::time::Duration;

use crate::connection::Connection;
use crate::lifecycle::Unfinished;
use crate::store::Catalog;
use crate::tasks::Registry;

pub(super) struct ClientState {
    pub catalog: Arc<Catalog>,
    pub registry: Registry,
}

impl ClientState {
    pub(super) fn connection(&self) -> &Connection {
        &self.catalog.connection
    }

    pub(super) async fn close(&self, limit: Duration) -> Unfinished {
        let lifecycle = &self.connection().lifecycle;
        lifecycle.closing.cancel();
        self.registry.dismiss_waiters();
        let unfinished = lifecycle.finish(limit).await;
        self.connection().hang_up();
        unfinished
    }
}
