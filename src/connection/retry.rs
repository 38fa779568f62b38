//! Sends a request again after a failure, for as long as that is safe and the retry timeout allows.

use redis::Value;
use tokio::time::{Instant, sleep_until};

use super::{Answer, Connection, Fault, Pauses, Request};
use crate::{Error, ErrorKind, Result};

impl Connection {
    /// Repeats `attempt`, which sends `request`, until it works or the request's time is up. Each
    /// attempt is given that deadline. With a retry timeout of zero there is one, with no deadline.
    pub(crate) async fn retry<F: Future<Output = Result<Value, Fault>>>(
        &self,
        request: &Request,
        attempt: impl Fn(Option<Instant>) -> F,
    ) -> Result<Answer> {
        let retry_timeout = self.settings().retry_timeout;
        let end = request.since.unwrap_or_else(Instant::now) + retry_timeout;
        let end = request.deadline.map_or(end, |deadline| deadline.min(end));
        let deadline = if retry_timeout.is_zero() { request.deadline } else { Some(end) };
        let mut pauses = None;
        let mut trouble = None;
        let mut repeated = false;
        loop {
            let fault = match attempt(deadline).await {
                Ok(reply) => return Ok(Answer { reply, repeated }),
                Err(fault) => fault,
            };
            repeated |= matches!(fault, Fault::Lost(_));
            let may_try_again = match fault {
                Fault::NotRun(_) => true,
                Fault::Lost(_) => request.repeatable,
                Fault::Refused(_) => false,
            };
            let error = Error::from(fault);
            if !may_try_again || Instant::now() >= end {
                return Err(if repeated { error.uncertain() } else { error });
            }
            let is_first_failure = trouble.replace(self.lifecycle.report(&error)).is_none();
            if is_first_failure && error.kind() != ErrorKind::Closed {
                tracing::warn!(%error, "a call to Redis failed; trying again");
            }
            let pause = pauses.get_or_insert_with(Pauses::new).wait().deadline().min(end);
            Box::pin(self.lifecycle.abandoned.run_until_cancelled(sleep_until(pause))).await;
        }
    }
}
