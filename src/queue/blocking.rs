//! The ready list: Java's `RBlockingQueue`.

use std::borrow::Borrow;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::waiters::Payloads;
use super::{Core, DelayedQueue, Values};
use crate::codec::{Codec, CodecError};
use crate::connection::parse;
use crate::layout::{End, entry, scripts};
use crate::telemetry::Counter;
use crate::worker::{Receiver, Worker};
use crate::{Error, Result};

/// Keeps one call under the argument limit of cloud proxies.
const MAX_FILTER_VALUES: usize = 3000;

/// The values that are ready to be taken: Java's `RBlockingQueue`. Clones are cheap.
///
/// Every call that takes values is **cancel-safe**: if its future is dropped, what it popped goes to
/// the next caller or back to the list. A value is still lost if the process or the reply dies after
/// the pop; a [`worker`](Self::worker) closes that gap.
///
/// A value that does not decode is taken all the same, and comes back in [`Error::bytes`], so that it
/// cannot block those behind it. Values are compared by their encoded bytes, as in Java.
///
/// ```
/// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// # let server = redisson_queue::testing::RedisServer::start()?;
/// # let client = redisson_queue::Client::connect(server.url()).await?;
/// use std::time::Duration;
/// use redisson_queue::codec::LongCodec;
///
/// let queue = client.blocking_queue("numbers", LongCodec)?;
/// queue.put_many([1, 2, 3]).await?;
/// assert_eq!(queue.take().await?, 1);
/// assert_eq!(queue.poll_many(10, Duration::from_secs(1)).await?, [2, 3]);
/// assert_eq!(queue.poll().await?, None);
/// # Ok(()) }
/// ```
pub struct BlockingQueue<T> {
    pub(crate) core: Arc<Core>,
    codec: Arc<dyn Codec<T>>,
    handle: Arc<()>,
}

impl<T> BlockingQueue<T> {
    pub(crate) fn new(core: Arc<Core>, codec: Arc<dyn Codec<T>>) -> Self {
        core.counters.call_once(|| Counter::register_all(&core.name));
        Self { handle: Arc::clone(&core.handles), core, codec }
    }

    /// The name that it was opened with, without the client's prefix.
    pub fn name(&self) -> &str {
        &self.core.name
    }
}

impl<T: 'static> BlockingQueue<T> {
    /// The delayed queue that feeds this one. This starts its transfer task.
    pub fn delayed(&self) -> DelayedQueue<T> {
        self.core.start_transfers();
        DelayedQueue::new(self.clone())
    }

    /// Runs a handler on each value, at least once, with retries and dead letters.
    pub fn worker(&self) -> Worker<T> {
        Worker::new(vec![self.clone()])
    }

    /// Receives values with a lease, to be settled by hand.
    pub fn receiver(&self) -> Receiver<T> {
        Receiver::new(vec![self.clone()])
    }

    /// Appends a value, exactly once. Once polled, it goes ahead even if its future is dropped,
    /// unless it is still waiting for room in the [write buffer](crate::ClientBuilder::write_buffer).
    pub async fn put(&self, value: &T) -> Result<()> {
        self.core.push(End::Back, false, vec![self.encode(value)?]).await
    }

    /// Appends values in order. If one cannot be encoded, none is stored; after any other error,
    /// [`Error::stored`] says how far it got. If the future is dropped, the batches that have not
    /// been started are not stored.
    pub async fn put_many(&self, values: impl IntoIterator<Item = impl Borrow<T>>) -> Result<()> {
        self.core.push(End::Back, false, self.encode_all(values)?).await
    }

    /// Puts a value at the head, so that it is taken next.
    pub async fn put_first(&self, value: &T) -> Result<()> {
        self.core.push(End::Front, false, vec![self.encode(value)?]).await
    }

    /// Undoes a take: the values return to the head, in this order. Unlike a put, it works on a full
    /// Redis and a closed client. Once polled, it goes ahead even if its future is dropped.
    pub async fn restore(&self, values: impl IntoIterator<Item = impl Borrow<T>>) -> Result<()> {
        let mut payloads = self.encode_all(values)?;
        payloads.reverse();
        let (core, count) = (Arc::clone(&self.core), payloads.len());
        let pushing = self.core.connection().spawn(async move {
            let outcome = core.push(End::Front, true, payloads.clone()).await;
            // The caller may have left, and then nobody else would know.
            outcome.inspect_err(|error| core.mourn(payloads.split_off(error.stored()), error))
        });
        // The last go back first, so how far it got says nothing about the first.
        pushing
            .await
            .unwrap_or_else(|_| Err(Error::closed()))
            .map_err(|error| error.after_storing(0, count))
    }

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

    /// Takes values one by one, as a [`Stream`](futures::Stream).
    pub fn stream(&self) -> Values<T>
    where
        T: Send,
    {
        Values::new(self.clone())
    }

    /// Atomically moves the last value to the head of `target`, and returns it. A `timeout` other
    /// than zero is rounded up to whole seconds. On a Cluster, both names need the same `{tag}`.
    ///
    /// If the future is dropped, the value is in one queue or the other.
    pub async fn move_last_to(&self, target: &Self, timeout: Duration) -> Result<Option<T>> {
        let (core, connection) = (&self.core, self.core.connection());
        if !Arc::ptr_eq(&core.context, &target.core.context) {
            return Err(Error::invalid("the two queues belong to different clients"));
        }
        core.start_transfers();
        let request = |name| core.keys.command(name, &core.keys.ready).arg(&target.core.keys.ready);
        let started = Instant::now();
        let deadline = started.checked_add(timeout).filter(|_| !timeout.is_zero());
        let mut moved: Option<Vec<u8>> = core.call(request("RPOPLPUSH").until(deadline)).await?;
        let blocking =
            request("BRPOPLPUSH").arg(1).blocking(Duration::from_secs(1)).until(deadline);
        while moved.is_none() && started.elapsed() < timeout {
            connection.ensure_open()?;
            let blocking = &blocking;
            let attempt = |deadline| async move {
                let link = connection.check_out(core.keys.slot, deadline).await?;
                let reply = connection.exchange(&link, blocking, deadline).await;
                connection.check_in(link);
                reply
            };
            moved = parse(connection.retry(blocking, attempt).await?.reply)?;
        }
        let decode =
            |payload| self.decode(payload).map_err(|error| error.after("it has been moved"));
        moved.map(decode).transpose()
    }

    /// Reads the first value, and leaves it there.
    pub async fn peek(&self) -> Result<Option<T>> {
        self.peek_at(0).await
    }

    /// Reads the last value, and leaves it there.
    pub async fn peek_last(&self) -> Result<Option<T>> {
        self.peek_at(-1).await
    }

    /// How many values are ready.
    pub async fn len(&self) -> Result<usize> {
        self.core.call(self.command("LLEN").repeatable()).await
    }

    /// Whether no value is ready.
    pub async fn is_empty(&self) -> Result<bool> {
        Ok(self.len().await? == 0)
    }

    /// Reads all values at one instant. O(n), in one command.
    pub async fn to_vec(&self) -> Result<Vec<T>> {
        let all: Vec<Vec<u8>> =
            self.core.call(self.command("LRANGE").arg(0).arg(-1).repeatable()).await?;
        all.into_iter().map(|payload| self.decode(payload)).collect()
    }

    /// The position of the first copy of a value. O(n), in one script.
    pub async fn index_of(&self, value: &T) -> Result<Option<usize>> {
        let keys = &self.core.keys;
        let request = keys.script(&scripts::INDEX_OF, &[&keys.ready]).arg(self.encode(value)?);
        self.core.call(request.repeatable()).await
    }

    /// Whether a value is ready. O(n), in one script.
    pub async fn contains(&self, value: &T) -> Result<bool> {
        Ok(self.index_of(value).await?.is_some())
    }

    /// Removes the first copy of a value, and says whether there was one. O(n).
    pub async fn remove(&self, value: &T) -> Result<bool> {
        self.core.call(self.command("LREM").arg(1).arg(self.encode(value)?)).await
    }

    /// Removes every copy of up to 3,000 values, and counts them. O(n), in one script.
    pub async fn remove_all(
        &self,
        values: impl IntoIterator<Item = impl Borrow<T>>,
    ) -> Result<usize> {
        self.filter("remove", self.encode_all(values)?).await
    }

    /// Removes all but the copies of up to 3,000 values, and counts what went. O(n), in one script.
    pub async fn retain_all(
        &self,
        values: impl IntoIterator<Item = impl Borrow<T>>,
    ) -> Result<usize> {
        self.filter("keep", self.encode_all(values)?).await
    }

    /// Deletes all ready values. Pending ones, and those that workers hold, stay.
    pub async fn clear(&self) -> Result<()> {
        // UNLINK alone would also delete a key of another type.
        self.len().await?;
        self.core.call::<usize>(self.command("UNLINK")).await.map(drop)
    }

    fn command(&self, name: &'static str) -> crate::connection::Request {
        self.core.keys.command(name, &self.core.keys.ready)
    }

    async fn peek_at(&self, position: i64) -> Result<Option<T>> {
        let payload: Option<Vec<u8>> =
            self.core.call(self.command("LINDEX").arg(position).repeatable()).await?;
        payload.map(|payload| self.decode(payload)).transpose()
    }

    async fn filter(&self, verb: &str, payloads: Vec<Vec<u8>>) -> Result<usize> {
        if payloads.len() > MAX_FILTER_VALUES {
            return Err(Error::invalid(format_args!(
                "one call takes {MAX_FILTER_VALUES} values at most"
            )));
        }
        let keys = &self.core.keys;
        self.core.call(keys.script(&scripts::FILTER, &[&keys.ready]).arg(verb).arg(payloads)).await
    }

    pub(crate) async fn pop(
        &self,
        end: End,
        most: usize,
        limit: Option<Duration>,
    ) -> Result<Vec<T>> {
        self.hand_over(end, self.core.pop(end, most, limit).await?).await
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
        let (count, mut in_hand) = (rest.len(), InHand { core: &self.core, end, payloads });
        // A program may well end at this error, and take our tasks with it.
        let put_back = match count {
            0 => Ok(()),
            _ => Box::pin(self.core.give_back_now(end, rest)).await,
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

    pub(crate) fn encode(&self, value: &T) -> Result<Vec<u8>> {
        let payload = self.codec.encode(value).map_err(|cause| Error::encode(&cause))?;
        entry::check_size(&payload)?;
        Ok(payload)
    }

    pub(crate) fn encode_all(
        &self,
        values: impl IntoIterator<Item = impl Borrow<T>>,
    ) -> Result<Vec<Vec<u8>>> {
        values.into_iter().map(|value| self.encode(value.borrow())).collect()
    }

    /// A codec's panic would otherwise take a whole popped batch with it.
    fn try_decode(&self, payload: &[u8]) -> Result<T, CodecError> {
        let outcome = catch_unwind(AssertUnwindSafe(|| self.codec.decode(payload)));
        outcome.unwrap_or_else(|_| Err(CodecError::new("the codec panicked")))
    }

    pub(crate) fn decode(&self, payload: Vec<u8>) -> Result<T> {
        self.try_decode(&payload).map_err(|cause| Error::decode(&cause, payload))
    }
}

/// Popped values that go back if their caller leaves.
struct InHand<'a> {
    core: &'a Arc<Core>,
    end: End,
    payloads: Payloads,
}

impl Drop for InHand<'_> {
    fn drop(&mut self) {
        if !self.payloads.is_empty() {
            self.core.give_back(self.end, std::mem::take(&mut self.payloads));
        }
    }
}

impl<T> Clone for BlockingQueue<T> {
    fn clone(&self) -> Self {
        Self {
            core: Arc::clone(&self.core),
            codec: Arc::clone(&self.codec),
            handle: Arc::clone(&self.handle),
        }
    }
}

impl<T> fmt::Debug for BlockingQueue<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("BlockingQueue").field(&self.name()).finish()
    }
}
