//! Waits until a bounded queue has a value, without taking it.
//!
//! A value has to leave such a queue in the script that gives its room back, and a script cannot block.

use std::sync::Arc;

use futures::FutureExt;
use futures::future::{BoxFuture, Shared};
use parking_lot::Mutex;
use tokio::sync::oneshot;

use crate::store::Store;
use crate::{Error, Result};

type Wait = Shared<BoxFuture<'static, Result<()>>>;

/// Keeps the blocking call that is under way for the next caller, so that a poll which times out
/// costs no socket.
#[derive(Default)]
pub(super) struct Watch(Mutex<Option<Wait>>);

impl Watch {
    /// Ends when the ready list is worth another look. Cancel-safe.
    pub(super) async fn filled(&self, store: &Arc<Store>) -> Result<()> {
        let wait = self.0.lock().get_or_insert_with(|| start(store)).clone();
        let outcome = wait.await;
        *self.0.lock() = None;
        outcome
    }
}

fn start(store: &Arc<Store>) -> Wait {
    let (report, outcome) = oneshot::channel();
    let watched = Arc::clone(store);
    let block = async move {
        let link = watched.check_out().await?;
        watched.pops.watch(&link).await?;
        watched.check_in(link);
        Ok(())
    };
    store.lifecycle().spawn_until_closing(block.map(|outcome| drop(report.send(outcome))));
    outcome.map(|outcome| outcome.unwrap_or_else(|_| Err(Error::closed()))).boxed().shared()
}
