//! Tries several servers, without waiting out one that is silent.

use std::time::Duration;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use tokio::time::timeout;

/// How long one server may be silent before the next is tried too.
pub(crate) const NEXT_AFTER: Duration = Duration::from_millis(300);

/// Starts the attempts in order, each when an earlier one has failed or taken too long. Gives the
/// first success, or else every error.
pub(crate) async fn first_success<T, E>(
    attempts: impl IntoIterator<Item = impl Future<Output = Result<T, E>>>,
) -> Result<T, Vec<E>> {
    let mut unstarted = attempts.into_iter();
    let mut running = FuturesUnordered::new();
    let mut errors = Vec::new();
    loop {
        running.extend(unstarted.next());
        match timeout(NEXT_AFTER, running.next()).await {
            Ok(Some(Ok(success))) => return Ok(success),
            Ok(Some(Err(error))) => errors.push(error),
            Ok(None) => return Err(errors),
            Err(_) => {}
        }
    }
}
