//! Starts the handlers of one claim.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::mpsc;
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;

use super::handler::{Call, Handler, Outcome, SpanHook};
use crate::tasks::Watched;
use crate::worker::cancellation::Cancellation;
use crate::worker::delivery::Delivery;
use crate::worker::job::Job;
use crate::worker::settle::lease::Lease;
use crate::worker::terms::Terms;

/// Fewer handlers than this are not worth waiting for.
const WORTH_A_WAIT: usize = 8;
/// A handler that computes or blocks can take any time to its first await.
const LONGEST_WAIT: Duration = Duration::from_millis(1);

/// A handler that has been started.
pub(super) struct Launched {
    pub task: AbortOnDropHandle<Outcome>,
    pub cancellation: Cancellation,
    pub lease: Lease,
    pub watched: Watched,
}

/// This returns once they have all ended or reached an await. Quick ones are then acked in one batch,
/// and so free their slots for one claim. Batches that split cost Redis twice the scripts.
pub(super) async fn launch<T>(
    deliveries: Vec<Delivery<T>>,
    handler: &Arc<impl Handler<T>>,
    hook: Option<&SpanHook<T>>,
    terms: &Terms,
) -> Vec<Launched> {
    let (starting, mut all_started) = mpsc::channel(1);
    let mut launched = Vec::with_capacity(deliveries.len());
    for Delivery { value, lease, last_error, .. } in deliveries {
        let cancellation = Cancellation::default();
        let job = Job {
            value,
            attempt: lease.attempt,
            cancellation: cancellation.clone(),
            id: lease.id.clone(),
            queue: lease.queue().to_owned(),
            last_error,
        };
        let call = Call { job, size: lease.size, hook: hook.cloned(), starting: starting.clone() };
        // Before the handler can block the runtime.
        let watched = lease.watch(terms);
        let task = Arc::clone(handler).start(call);
        launched.push(Launched {
            task: AbortOnDropHandle::new(task),
            cancellation,
            lease,
            watched,
        });
    }
    drop(starting);
    if launched.len() >= WORTH_A_WAIT {
        let _ = timeout(LONGEST_WAIT, all_started.recv()).await;
    }
    launched
}
