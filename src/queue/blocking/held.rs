//! Decodes popped values, which Redis still holds, and hands them to their caller.
//!
//! A value that does not decode is buried, unless it is part of a *run*: several such values in a
//! row, which point to a wrong codec. `tasks::Undecodable` tells the two apart.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, sleep_until, timeout};

use super::BlockingQueue;
use crate::codec::CodecError;
use crate::connection::GRACE;
use crate::store::End;
use crate::tasks::{Popper, Taken, UndecodableOutcome};
use crate::telemetry::Counter;
use crate::{Error, Result};

/// Values that have been popped, and that stay in Redis until you [confirm](Self::confirm) that you
/// have passed them on. Made by [`BlockingQueue::poll_held`]. If you drop this, the values go back.
#[doc(hidden)]
#[must_use = "values that are not confirmed go back to the queue"]
pub struct HeldValues<T> {
    values: Vec<T>,
    /// The payload of each of `values`, in the same order.
    unconfirmed: Unconfirmed,
}

/// Popped payloads. If this is dropped, they go to the next caller, or back to the ready list.
struct Unconfirmed {
    popper: Arc<Popper>,
    taken: Vec<Taken>,
}

impl<T> HeldValues<T> {
    /// The values, in the order of the queue. Empty if none came in time.
    pub fn values(&self) -> &[T] {
        &self.values
    }

    /// Removes the first `count` values from Redis for good, and puts the others back at the head of
    /// the ready list. This does not wait for Redis.
    pub fn confirm(mut self, count: usize) {
        self.unconfirmed.remove_from_redis(count, Taken::confirm);
    }

    /// Gives all the values to a take that is about to return them.
    pub(super) fn hand_over(mut self) -> Vec<T> {
        self.unconfirmed.remove_from_redis(usize::MAX, Taken::hand_over);
        self.values
    }
}

impl Unconfirmed {
    fn remove_from_redis(&mut self, count: usize, clear: fn(&[Taken])) {
        let count = count.min(self.taken.len());
        Counter::Taken.add(self.popper.queue(), count);
        clear(&self.taken[..count]);
        self.taken.drain(..count);
    }
}

impl Drop for Unconfirmed {
    fn drop(&mut self) {
        if !self.taken.is_empty() {
            self.popper.give_back(std::mem::take(&mut self.taken));
        }
    }
}

impl<T: 'static> BlockingQueue<T> {
    /// Works as [`poll_many`](Self::poll_many) does, but the values stay in Redis until you confirm
    /// them. Use this to pass values on to a file or a pipe, where a write can fail halfway. The
    /// values return to the ready list if the process dies first, or if you block the runtime for their
    /// whole lease, which is 30 s by default.
    ///
    /// # Errors
    /// Errors and cancel safety are as for [`poll_timeout`](Self::poll_timeout).
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// let queue = client.blocking_queue("numbers", redisson_queue::codec::LongCodec)?;
    /// queue.put_many([1, 2, 3]).await?;
    /// let held = queue.poll_held(3, std::time::Duration::ZERO).await?;
    /// assert_eq!(held.values(), [1, 2, 3]);
    /// held.confirm(2);
    /// assert_eq!(queue.take().await?, 3);
    /// # Ok(()) });
    /// ```
    #[doc(hidden)] // For the `take` command.
    pub async fn poll_held(&self, most: usize, timeout: Duration) -> Result<HeldValues<T>> {
        self.pop_held(End::Front, most, Some(timeout)).await
    }

    pub(super) async fn pop_held(
        &self,
        end: End,
        most: usize,
        mut limit: Option<Duration>,
    ) -> Result<HeldValues<T>> {
        if most > 0 && self.tasks.undecodable.stop().is_some() {
            let started = Instant::now();
            Box::pin(self.check_undecodable_run(end, limit)).await?;
            limit = limit.map(|limit| limit.saturating_sub(started.elapsed()));
        }
        self.decode_taken(end, self.tasks.popper(end).pop(most, limit).await?).await
    }

    /// Fails if the queue still starts with a run of values that do not decode. Before it reads the
    /// list, this waits up to a second, or for `limit`, so that a caller's retry loop does not spin.
    pub(super) async fn check_undecodable_run(
        &self,
        end: End,
        limit: Option<Duration>,
    ) -> Result<()> {
        let undecodable = &self.tasks.undecodable;
        if let Some((_, next_look)) = undecodable.stop() {
            let deadline = limit.and_then(|limit| Instant::now().checked_add(limit));
            let pause = sleep_until(deadline.map_or(next_look, |deadline| deadline.min(next_look)));
            self.store().lifecycle().closing.run_until_cancelled(pause).await;
        }
        match timeout(GRACE, self.scan_again(end)).await {
            Ok(Err(error)) if !error.is_outage() => Err(error),
            _ => undecodable.stop().map_or(Ok(()), |(error, _)| Err(error)),
        }
    }

    /// Lets consumers that stand before a run go on, if the list is empty now or has a value that decodes.
    pub(super) async fn scan_again(&self, end: End) -> Result<()> {
        self.tasks.undecodable.scan_again(end, &|payload| self.try_decode(payload).is_ok()).await
    }

    /// Decides whether to bury `count` values from `end` that do not decode, or to leave them in the
    /// ready list. `error` is that of the first value.
    async fn decide(&self, count: usize, error: &Error, end: End) -> Result<UndecodableOutcome> {
        let decodes = |payload: &[u8]| self.try_decode(payload).is_ok();
        self.tasks.undecodable.decide(count, error, end, &decodes).await
    }

    /// Decodes popped values up to the first that does not decode, and puts the rest back. Fails if the
    /// very first value does not decode.
    pub(super) async fn decode_taken(&self, end: End, taken: Vec<Taken>) -> Result<HeldValues<T>> {
        let mut unconfirmed = Unconfirmed { popper: Arc::clone(self.tasks.popper(end)), taken };
        let (good, cause) = match self.decode_prefix(&unconfirmed.taken) {
            (values, None) => return Ok(HeldValues { values, unconfirmed }),
            // `T` need not be `Send`, so no `T` may live across the awaits below. The good values are
            // decoded again afterwards.
            (values, Some(cause)) => (values.len(), cause),
        };
        let rest = unconfirmed.taken.split_off(good.max(1));
        if !rest.is_empty() {
            // Wait until the rest is back, since a program may exit on the decode error. If Redis
            // refuses, the popper keeps trying.
            let _ = Box::pin(unconfirmed.popper.give_back_now(rest)).await;
        }
        if good == 0 {
            return Err(Box::pin(self.bury_or_put_back(unconfirmed, &cause, end)).await);
        }
        let (values, _) = self.decode_prefix(&unconfirmed.taken);
        // If the codec has failed on a payload that it decoded before, that payload and the rest go back.
        drop(Unconfirmed {
            popper: Arc::clone(&unconfirmed.popper),
            taken: unconfirmed.taken.split_off(values.len()),
        });
        Ok(HeldValues { values, unconfirmed })
    }

    /// Deals with the one value in `unconfirmed`, which does not decode. Returns the error for the take.
    async fn bury_or_put_back(
        &self,
        mut unconfirmed: Unconfirmed,
        cause: &CodecError,
        end: End,
    ) -> Error {
        let payload = unconfirmed.taken.first().map(|value| value.payload.clone());
        let error = Error::decode(cause, payload.unwrap_or_default());
        let outcome = self.decide(1, &error, end).await;
        let Some(value) = unconfirmed.taken.pop() else { return error };
        if !matches!(outcome, Ok(UndecodableOutcome::Bury)) {
            let _ = unconfirmed.popper.give_back_now(vec![value]).await;
            let left = || error.explained("it stays in the ready list");
            return self.tasks.undecodable.stop().map_or_else(left, |(error, _)| error);
        }
        match unconfirmed.popper.bury(value, error.to_string()).await {
            Ok(Some(id)) => {
                tracing::error!(queue = self.name(), %id, %error, "buried a value that does not decode");
                Counter::Buried.add(self.name(), 1);
                error.after("it is now a dead letter")
            }
            Ok(None) => error.explained("it stays in the ready list"),
            Err(why) => error
                .explained(format_args!("it may not have become a dead letter: {why}"))
                .uncertain(),
        }
    }

    /// Returns the values before the first payload that does not decode, and that payload's error.
    fn decode_prefix(&self, taken: &[Taken]) -> (Vec<T>, Option<CodecError>) {
        let mut values = Vec::with_capacity(taken.len());
        let decode = |it: &Taken| self.try_decode(&it.payload).map(|value| values.push(value));
        let cause = taken.iter().try_for_each(decode).err();
        if let Some(last) = values.len().checked_sub(1) {
            self.note_decoded(&taken[last].payload);
        }
        (values, cause)
    }

    /// Records that a consumer has decoded `payload`. That ends any run of values that do not decode,
    /// and shows the queue's format, against which later writes are checked.
    pub(crate) fn note_decoded(&self, payload: &[u8]) {
        self.tasks.format.note(payload, self.guard().codec());
        self.tasks.undecodable.note_decoded();
    }
}

impl<T: fmt::Debug> fmt::Debug for HeldValues<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("HeldValues").field(&self.values).finish()
    }
}
