//! Starts the handlers of one claim.

use std::convert::Infallible;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures::future::poll_immediate;
use tokio::sync::mpsc;
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;

use super::cancellation::Cancellation;
use super::delivery::Delivery;
use super::failure::Failure;
use super::job::Job;
use super::lease::Lease;

/// Fewer handlers than this are not worth waiting for.
const WORTH_A_WAIT: usize = 8;
/// A handler that computes or blocks can take any time to its first await.
const LONGEST_WAIT: Duration = Duration::from_millis(1);

pub(super) type Outcome = Result<(), Failure>;

/// A handler that has been started.
pub(super) struct Launched {
    pub task: AbortOnDropHandle<Outcome>,
    pub cancellation: Cancellation,
    pub lease: Lease,
}

/// Each handler gets a task of its own, so that its panic or its blocking stops nothing else.
///
/// This returns once they have all ended or reached an await. Quick ones are then acked in one batch,
/// and so free their slots for one claim. Batches that split cost Redis twice the scripts.
pub(super) async fn launch<T, H, F>(deliveries: Vec<Delivery<T>>, handler: &Arc<H>) -> Vec<Launched>
where
    T: Send + 'static,
    H: Fn(Job<T>) -> F + Send + Sync + 'static,
    F: Future<Output = Outcome> + Send + 'static,
{
    let (starting, mut all_started) = mpsc::channel::<Infallible>(1);
    let mut launched = Vec::with_capacity(deliveries.len());
    for Delivery { value, lease, .. } in deliveries {
        let job = Job::new(value, lease.attempt);
        let cancellation = job.cancellation.clone();
        let handler = Arc::clone(handler);
        let starting = starting.clone();
        let task = tokio::spawn(async move {
            let mut handling = pin!(handler(job));
            if let Some(outcome) = poll_immediate(&mut handling).await {
                return outcome;
            }
            drop(starting);
            handling.await
        });
        launched.push(Launched { task: AbortOnDropHandle::new(task), cancellation, lease });
    }
    drop(starting);
    if launched.len() >= WORTH_A_WAIT {
        let _ = timeout(LONGEST_WAIT, all_started.recv()).await;
    }
    launched
}
