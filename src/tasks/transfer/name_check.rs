//! Finds out whether the consumers read the ready list `q` or `{q}`.
//!
//! The two share their pending set, so a name that comes from a scan of the keys is only a guess. A
//! client that was given the name stores it for the others. One that has guessed tries a value that
//! nobody takes on the other list, to see whether a consumer takes it there.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::{sleep, timeout};

use crate::Result;
use crate::store::{Proof, Store};

/// How often a value is tried on the other list. A consumer there takes it only while it is waiting.
pub(super) const TRIAL_INTERVAL: Duration = Duration::from_millis(250);
/// For how long a caller who runs no transfer task goes on with the trials in the background.
const TRIALS_AFTER_PUSH: Duration = Duration::from_secs(300);
/// How often a given name is stored again, since its key expires.
const RECORD_INTERVAL: Duration = Duration::from_secs(24 * 3600);
const AFTER_FAILURE: Duration = Duration::from_secs(60);

/// Runs beside the transfer task, and keeps the name stored if the user has given it.
pub(super) async fn keep_name_stored(store: &Store) -> Infallible {
    while store.braces.proof() == Proof::Given {
        let is_stored = Box::pin(store.braces.record()).await.is_ok();
        sleep(if is_stored { RECORD_INTERVAL } else { AFTER_FAILURE }).await;
    }
    std::future::pending().await
}

/// Checks a guessed name for a caller who has made values ready, and runs no transfer task.
pub(crate) async fn prove_name_after_push(store: &Arc<Store>) -> Result<()> {
    if store.braces.prove(true).await?.is_settled() {
        return Ok(());
    }
    let guessed = Arc::clone(store);
    let trials = async move {
        sleep(TRIAL_INTERVAL).await;
        while !guessed.braces.prove(true).await.is_ok_and(Proof::is_settled) {
            sleep(TRIAL_INTERVAL).await;
        }
    };
    store.lifecycle().spawn_until_closing(async { drop(timeout(TRIALS_AFTER_PUSH, trials).await) });
    Ok(())
}
