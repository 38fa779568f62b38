//! Takes values from one ready list, and decodes them.

use std::sync::Arc;
use std::time::Duration;

use super::blocking::BlockingQueue;
use crate::codec::CodecError;
use crate::store::{End, Payloads};
use crate::tasks::Popper;
use crate::telemetry::Counter;
use crate::{Error, Result};

impl<T: 'static> BlockingQueue<T> {
    /// Waits for the first value, through any outage.
    pub async fn take(&self) -> Result<T> {
        self.pop(End::Front, 1, None).await?.pop().ok_or_else(Error::closed)
    }

    /// Takes the first value, if there is one now.
    pub async fn poll(&self) -> Result<Option<T>> {
        self.poll_timeout(Duration::ZERO).await
    }

    /// Waits up to `timeout` for the first value. Zero does not wait, but looks once.
    ///
    /// Any other timeout is overrun by half a second at most. A value that is still arriving then
    /// goes to the next caller, or back to the list.
    ///
    /// # Errors
    /// [`ErrorKind::Unavailable`](crate::ErrorKind::Unavailable) if Redis is away when the time is
    /// up, or has not answered once. Java's `poll` gives null there.
    pub async fn poll_timeout(&self, timeout: Duration) -> Result<Option<T>> {
        Ok(self.poll_many(1, timeout).await?.pop())
    }

    /// Waits up to `timeout` for one value, then takes those that are there, up to `most`.
    ///
    /// The batch ends before a value that does not decode, and the next call reports that one.
    /// Either call returns only once the rest of its batch is back in Redis, which can take the
    /// retry timeout on top of `timeout`.
    pub async fn poll_many(&self, most: usize, timeout: Duration) -> Result<Vec<T>> {
        self.pop(End::Front, most, Some(timeout)).await
    }

    /// Takes the last value, if there is one now.
    pub async fn poll_last(&self) -> Result<Option<T>> {
        Ok(self.poll_last_many(1, Duration::ZERO).await?.pop())
    }

    /// Like [`poll_many`](Self::poll_many) from the tail: the last value comes first.
    pub async fn poll_last_many(&self, most: usize, timeout: Duration) -> Result<Vec<T>> {
        self.pop(End::Back, most, Some(timeout)).await
    }

    /// Atomically moves the last value to the head of `target`, and returns it. A `timeout` other
    /// than zero is rounded up to whole seconds. On a Cluster, both names need the same `{tag}`.
    ///
    /// If the future is dropped, the value is in one queue or the other.
    pub async fn move_last_to(&self, target: &Self, timeout: Duration) -> Result<Option<T>> {
        if !self.store().is_of_same_client(target.store()) {
            return Err(Error::invalid("the two queues belong to different clients"));
        }
        self.tasks.transfer.start();
        let moved = self.store().ready.move_last_to(&target.store().ready, timeout).await?;
        let decode =
            |payload| self.decode(payload).map_err(|error| error.after("it has been moved"));
        moved.map(decode).transpose()
    }

    async fn pop(&self, end: End, most: usize, limit: Option<Duration>) -> Result<Vec<T>> {
        self.hand_over(end, self.tasks.popper(end).pop(most, limit).await?).await
    }

    /// Decodes popped values, up to one that does not decode.
    pub(super) async fn hand_over(&self, end: End, mut payloads: Payloads) -> Result<Vec<T>> {
        let (good, cause) = match self.decode_start(&payloads) {
            (values, None) => {
                Counter::Taken.add(self.name(), values.len());
                return Ok(values);
            }
            // `T` need not be `Send`, so no value is held across the wait below.
            (values, Some(cause)) => (values.len(), cause),
        };
        let rest = payloads.split_off(good.max(1));
        let count = rest.len();
        let popper = self.tasks.popper(end);
        let mut in_hand = InHand { popper, payloads };
        // A program may well end at this error, and take our tasks with it.
        let put_back = match count {
            0 => Ok(()),
            _ => Box::pin(popper.give_back_now(rest)).await,
        };
        let mut payloads = std::mem::take(&mut in_hand.payloads);
        Counter::Taken.add(self.name(), payloads.len());
        if good > 0 {
            let (values, _) = self.decode_start(&payloads);
            // Only a codec that changes its mind leaves any.
            in_hand.payloads = payloads.split_off(values.len());
            return Ok(values);
        }
        let error = Error::decode(&cause, payloads.remove(0)).after("it has been taken");
        Err(match put_back {
            Ok(()) => error,
            Err(why) => error.explained(format_args!("{count} more are not back in Redis: {why}")),
        })
    }

    /// The values before the first that does not decode, and why that one does not.
    fn decode_start(&self, payloads: &[Vec<u8>]) -> (Vec<T>, Option<CodecError>) {
        let mut values = Vec::with_capacity(payloads.len());
        let decode = |payload: &Vec<u8>| self.try_decode(payload).map(|value| values.push(value));
        let cause = payloads.iter().try_for_each(decode).err();
        (values, cause)
    }
}

/// Popped values that go back if their caller leaves.
struct InHand<'a> {
    popper: &'a Arc<Popper>,
    payloads: Payloads,
}

impl Drop for InHand<'_> {
    fn drop(&mut self) {
        if !self.payloads.is_empty() {
            self.popper.give_back(std::mem::take(&mut self.payloads));
        }
    }
}
