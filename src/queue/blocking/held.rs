//! Popped values on their way to a caller: decoding them, and what becomes of those that do not decode.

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
/// have passed them on. Made by [`BlockingQueue::poll_held`]. Dropping it puts them back.
#[must_use = "values that are not confirmed go back to the queue"]
pub struct HeldValues<T> {
    values: Vec<T>,
    /// One for each of `values`.
    in_hand: InHand,
}

/// Popped values that go back if their caller leaves.
struct InHand {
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
        self.in_hand.let_go(count, Taken::confirm);
    }

    pub(super) fn hand_over(mut self) -> Vec<T> {
        self.in_hand.let_go(usize::MAX, Taken::hand_over);
        self.values
    }
}

impl InHand {
    fn let_go(&mut self, count: usize, clear: fn(&[Taken])) {
        let count = count.min(self.taken.len());
        Counter::Taken.add(self.popper.queue(), count);
        clear(&self.taken[..count]);
        self.taken.drain(..count);
    }
}

impl Drop for InHand {
    fn drop(&mut self) {
        if !self.taken.is_empty() {
            self.popper.give_back(std::mem::take(&mut self.taken));
        }
    }
}

impl<T: 'static> BlockingQueue<T> {
    /// Works as [`poll_many`](Self::poll_many) does, but the values stay in Redis until you confirm
    /// them. Use this to pass values on to a file or a pipe, where a write can fail halfway. If the
    /// process dies first, they return to the ready list. So they do if you block the runtime for their
    /// whole lease, which is 30 s by default.
    ///
    /// # Errors
    /// As for [`poll_many`](Self::poll_many).
    ///
    /// # Cancel safety
    /// As for [`poll_many`](Self::poll_many).
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// let queue = client.blocking_queue("numbers", redisson_queue::codec::LongCodec)?;
    /// queue.put_many([1, 2, 3]).await?;
    /// let held = queue.poll_held(3, std::time::Duration::ZERO).await?;
    /// assert_eq!(held.values(), [1, 2, 3]);
    /// held.confirm(2);
    /// assert_eq!(queue.take().await?, 3);
    /// # Ok(()) }
    /// ```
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
            Box::pin(self.wait_out_stop(end, limit)).await?;
            limit = limit.map(|limit| limit.saturating_sub(started.elapsed()));
        }
        self.decode_taken(end, self.tasks.popper(end).pop(most, limit).await?).await
    }

    /// Fails if the queue still starts with a run of values that do not decode. It first waits for the
    /// next look, or for `limit`, so that a caller who tries again at once does not spin.
    pub(super) async fn wait_out_stop(&self, end: End, limit: Option<Duration>) -> Result<()> {
        let undecodable = &self.tasks.undecodable;
        if let Some((_, next_look)) = undecodable.stop() {
            let deadline = limit.and_then(|limit| Instant::now().checked_add(limit));
            let pause = sleep_until(deadline.map_or(next_look, |deadline| deadline.min(next_look)));
            self.store().lifecycle().closing.run_until_cancelled(pause).await;
        }
        match timeout(GRACE, self.look_again(end)).await {
            Ok(Err(error)) if !error.is_outage() => Err(error),
            _ => undecodable.stop().map_or(Ok(()), |(error, _)| Err(error)),
        }
    }

    pub(crate) async fn look_again(&self, end: End) -> Result<()> {
        self.tasks.undecodable.look_again(end, &|payload| self.try_decode(payload).is_ok()).await
    }

    /// For `count` values from `end` that do not decode, of which the first gave `error`.
    pub(crate) async fn judge(
        &self,
        count: usize,
        error: &Error,
        end: End,
    ) -> Result<UndecodableOutcome> {
        let decodes = |payload: &[u8]| self.try_decode(payload).is_ok();
        self.tasks.undecodable.judge(count, error, end, &decodes).await
    }

    /// Decodes popped values, up to one that does not decode.
    pub(super) async fn decode_taken(&self, end: End, taken: Vec<Taken>) -> Result<HeldValues<T>> {
        let mut in_hand = InHand { popper: Arc::clone(self.tasks.popper(end)), taken };
        let (good, cause) = match self.decode_start(&in_hand.taken) {
            (values, None) => return Ok(HeldValues { values, in_hand }),
            // `T` need not be `Send`, so no value is kept across the waits below.
            (values, Some(cause)) => (values.len(), cause),
        };
        let rest = in_hand.taken.split_off(good.max(1));
        if !rest.is_empty() {
            // A program may well end at the error that follows. After a failure, the popper keeps trying.
            let _ = Box::pin(in_hand.popper.give_back_now(rest)).await;
        }
        if good == 0 {
            return Err(Box::pin(self.set_aside(in_hand, &cause, end)).await);
        }
        let (values, _) = self.decode_start(&in_hand.taken);
        // Only a codec that changes its mind leaves any.
        drop(InHand {
            popper: Arc::clone(&in_hand.popper),
            taken: in_hand.taken.split_off(values.len()),
        });
        Ok(HeldValues { values, in_hand })
    }

    /// Buries or puts back the one value in hand, which does not decode. Gives the error for its caller.
    async fn set_aside(&self, mut in_hand: InHand, cause: &CodecError, end: End) -> Error {
        let payload = in_hand.taken.first().map(|value| value.payload.clone());
        let error = Error::decode(cause, payload.unwrap_or_default());
        let fate = self.judge(1, &error, end).await;
        let Some(value) = in_hand.taken.pop() else { return error };
        if !matches!(fate, Ok(UndecodableOutcome::Bury)) {
            let _ = in_hand.popper.give_back_now(vec![value]).await;
            let left = || error.explained("it stays in the ready list");
            return self.tasks.undecodable.stop().map_or_else(left, |(error, _)| error);
        }
        match in_hand.popper.bury(value, error.to_string()).await {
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

    /// The values before the first that does not decode, and why that one does not.
    fn decode_start(&self, taken: &[Taken]) -> (Vec<T>, Option<CodecError>) {
        let mut values = Vec::with_capacity(taken.len());
        let decode = |it: &Taken| self.try_decode(&it.payload).map(|value| values.push(value));
        let cause = taken.iter().try_for_each(decode).err();
        if let Some(last) = values.len().checked_sub(1) {
            self.note_decoded(&taken[last].payload);
        }
        (values, cause)
    }

    /// A consumer has decoded `payload`.
    pub(crate) fn note_decoded(&self, payload: &[u8]) {
        self.note_read(payload);
        self.tasks.undecodable.note_decoded();
    }
}

impl<T: fmt::Debug> fmt::Debug for HeldValues<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("HeldValues").field(&self.values).finish()
    }
}
