//! Lists a queue's values as bytes, by state.

use std::collections::{HashSet, VecDeque};
use std::fmt;
use std::sync::Arc;
use std::time::SystemTime;

use futures::stream::BoxStream;
use futures::{Stream, StreamExt, TryStreamExt, stream};
use parking_lot::Mutex;

use super::selector::Selector;
use crate::inspect::inspector::Inspector;
use crate::job_id::JobId;
use crate::store::entry::Row;
use crate::store::{
    BATCH_VALUES, Collection, JobRecord, JobRow, JobSet, Store, has_key, waits_for_key,
};
use crate::{Error, ErrorKind, Result, Ticket, clock};

/// Which of a queue's values [`Inspector::list`] lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum State {
    /// Values in the pending set, overdue ones too, by deadline.
    Pending,
    /// Values in the ready list, which wait for a consumer, from the head.
    Ready,
    /// Values that a worker holds or that wait for a retry, by the end of the lease or the time of
    /// the retry. Before them come any values that have left the ready list for a worker and have
    /// no lease yet. Those have no [`time`](Item::time) and no [`id`](Item::id). Those that
    /// [wait for their key](Item::waits_for_key) come last, or first once their turn has come.
    InFlight,
    /// Dead letters, which workers have given up on, oldest first.
    Dead,
}

/// One value in a [`Listing`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Item {
    /// The encoded value. For a member of the pending set that no Redisson version can parse, the
    /// whole member.
    pub payload: Vec<u8>,
    /// The deadline of a pending value; the end of the lease, or the time of the retry, of a value
    /// in flight; or when a value became a dead letter. `None` for a ready value, and for one that
    /// waits for its key.
    pub time: Option<SystemTime>,
    /// The ticket with which to cancel or reschedule a pending value. `None` in the other states,
    /// and for a member that cannot be parsed.
    pub ticket: Option<Ticket>,
    /// The id of a value in flight or of a dead letter, as [`Inspector::retry_dead`] and
    /// [`Inspector::purge_dead`] take it. `None` for a pending or ready value.
    pub id: Option<JobId>,
    /// How many attempts the value has used, counting one that is under way. 0 for a pending or
    /// ready value.
    pub attempts: u32,
    /// The error of the value's last failed attempt, if there is one.
    pub last_error: Option<String>,
    /// Whether a worker has claimed the value and not settled it, so that [`time`](Self::time) is
    /// the end of a lease. A value in flight that has an [`id`](Self::id) and is not held waits for
    /// a retry or for its key. A [`Search`](crate::inspect::Search) also finds values that a take holds, which have no id.
    pub is_held: bool,
    /// Whether the value [waits for its key](crate::worker::Worker::order_by), or its turn has come and
    /// it has not started yet.
    pub waits_for_key: bool,
    /// The process that holds a running job, or that last held a dead letter: its host's name, a colon
    /// and its process id.
    pub host: Option<String>,
}

impl Item {
    /// What names this value in other calls: its ticket or its id. `None` if it has neither.
    pub fn selector(&self) -> Option<Selector> {
        self.ticket.clone().map(Selector::Ticket).or_else(|| self.id.clone().map(Selector::Job))
    }
}

/// A [`Stream`] of a queue's values in one [`State`], made by [`Inspector::list`]. It reads from
/// Redis a step at a time, and changes nothing. Set its options before you read from it.
///
/// Ready values have no id. While consumers take from the head, the listing finds its place again
/// by the values that it read last. So in a long run of equal values, it can skip or repeat some.
///
/// # Errors
/// The stream ends after its first error, which is one of:
///
/// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if [`since`](Self::since) or
///   [`until`](Self::until) is set for [`State::Ready`], or `since` is over 2^53 ms after 1970.
/// - [`Server`](crate::ErrorKind::Server) if values are added faster than the listing can get past them.
/// - The [errors that any call can give](crate::Error#errors-that-any-call-can-give).
///
/// # Cancel safety
/// Reading is cancel safe: if the future of a `next` is dropped, the listing skips no value.
///
/// # Examples
/// ```
/// # test_support::example(async |client| {
/// use std::time::{Duration, SystemTime};
/// use futures::TryStreamExt;
/// use redisson_queue::inspect::State;
///
/// let orders = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?;
/// let now = SystemTime::now();
/// let in_minutes = |minutes: u64| now + Duration::from_secs(60 * minutes);
/// for minutes in [10, 20, 30, 40] {
///     orders.delayed().offer_at(&(minutes as i64), in_minutes(minutes)).await?;
/// }
///
/// let pending = || client.inspector().list("orders", State::Pending);
/// let some = pending()?.since(in_minutes(15)).until(in_minutes(35));
/// let payloads: Vec<_> = some.map_ok(|item| item.payload).try_collect().await?;
/// assert_eq!(payloads, [b"20", b"30"]);
/// assert_eq!(pending()?.limit(3).try_collect::<Vec<_>>().await?.len(), 3);
/// # Ok(()) });
/// ```
#[must_use = "a listing does nothing unless it is read"]
pub struct Listing {
    store: Arc<Store>,
    state: State,
    since: Option<SystemTime>,
    until: Option<SystemTime>,
    limit: usize,
    steps: Option<BoxStream<'static, Result<Vec<Item>>>>,
    read: VecDeque<Item>,
}

impl Inspector {
    /// Makes a stream of the values of `queue` that are in `state`, still encoded. Nothing is sent
    /// to Redis until you read the stream.
    ///
    /// # Errors
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) if `queue` is not a
    /// [valid name](Inspector#queue-names). Errors from Redis come through the [`Listing`].
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use futures::TryStreamExt;
    /// use redisson_queue::inspect::State;
    ///
    /// let orders = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?;
    /// orders.put(&7).await?;
    /// orders.receiver().receive().await?.bury("no such order").await?;
    ///
    /// let letters: Vec<_> = client.inspector().list("orders", State::Dead)?.try_collect().await?;
    /// assert_eq!(letters[0].payload, b"7");
    /// assert_eq!(letters[0].attempts, 1);
    /// assert_eq!(letters[0].last_error.as_deref(), Some("no such order"));
    /// # Ok(()) });
    /// ```
    pub fn list(&self, queue: &str, state: State) -> Result<Listing> {
        Ok(Listing {
            store: Arc::new(self.catalog.open(queue)?),
            state,
            since: None,
            until: None,
            limit: usize::MAX,
            steps: None,
            read: VecDeque::new(),
        })
    }
}

impl Listing {
    /// Ends the listing after this many values. Default: no limit.
    pub fn limit(mut self, values: usize) -> Self {
        self.limit = values;
        self
    }

    /// Lists only values whose [`Item::time`] is `time` or later. Ready values have no time, so a
    /// listing of [`State::Ready`] then fails when it is read.
    pub fn since(mut self, time: SystemTime) -> Self {
        self.since = Some(time);
        self
    }

    /// Lists only values whose [`Item::time`] is `time` or earlier. Ready values have no time, so a
    /// listing of [`State::Ready`] then fails when it is read.
    pub fn until(mut self, time: SystemTime) -> Self {
        self.until = Some(time);
        self
    }

    /// Lists instead the values that takes have popped and not yet returned.
    pub(super) fn of_held_lists(mut self) -> Self {
        let held = |payload| Item { payload, is_held: true, ..Item::default() };
        let items = move |payloads: Vec<_>| payloads.into_iter().map(held).collect();
        self.steps = Some(self.store.held.pages().map_ok(items).boxed());
        self
    }

    fn start(&self) -> Result<BoxStream<'static, Result<Vec<Item>>>> {
        let store = &self.store;
        let is_timed = self.since.or(self.until).is_some();
        let from = self.since.map(clock::deadline_at).transpose()?;
        let jobs = |set, collection| {
            let items = move |rows: Vec<JobRow>| {
                let items = rows.into_iter().filter_map(job_item);
                items.filter(|item| !is_timed || item.time.is_some()).collect()
            };
            limit_scan(store, collection, store.records.walk(set, from, self.limit).map_ok(items))
        };
        Ok(match self.state {
            State::Ready if is_timed => {
                return Err(Error::invalid("ready values have no time to select by"));
            }
            State::Ready => store.ready.pages(self.limit).map_ok(payload_items).boxed(),
            State::Pending => {
                let steps = store.pending.scan(from);
                let steps = steps.map_ok(|rows| rows.into_iter().map(pending_item).collect());
                limit_scan(store, Collection::Pending, steps)
            }
            State::InFlight if is_timed => jobs(JobSet::Due, Collection::Due),
            State::InFlight => {
                let in_inbox = store.jobs.inbox_pages(self.limit).map_ok(payload_items);
                let [first, second] = [(); 2].map(|()| jobs(JobSet::Due, Collection::Due));
                in_inbox.chain(with_second_pass(store, first, second)).boxed()
            }
            State::Dead => jobs(JobSet::Dead, Collection::Dead),
        })
    }
}

impl Stream for Listing {
    type Item = Result<Item>;

    fn poll_next(
        mut self: std::pin::Pin<&mut Self>,
        cx: &mut std::task::Context<'_>,
    ) -> std::task::Poll<Option<Self::Item>> {
        while self.limit > 0 {
            if let Some(item) = self.read.pop_front() {
                if self.until.is_some_and(|until| item.time > Some(until)) {
                    break;
                }
                self.limit -= 1;
                return Some(Ok(item)).into();
            }
            let step = match &mut self.steps {
                Some(steps) => std::task::ready!(steps.poll_next_unpin(cx)),
                None => {
                    Some(self.start().map(|steps| self.steps = Some(steps)).map(|()| Vec::new()))
                }
            };
            match step {
                Some(Ok(items)) => self.read = items.into(),
                Some(Err(error)) => {
                    self.limit = 0;
                    return Some(Err(error)).into();
                }
                None => break,
            }
        }
        self.limit = 0;
        None.into()
    }
}

impl fmt::Debug for Listing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Listing")
            .field("queue", &self.store.name())
            .field("state", &self.state)
            .finish_non_exhaustive()
    }
}

/// Keeps the scan of a sorted set from going on for ever while clients add to the set faster than
/// it is read. The scan ends once it has given twice as many values as the set had at its start,
/// and one batch more. It fails if by then it has not passed the latest time that the set had at
/// its start.
fn limit_scan(
    store: &Arc<Store>,
    collection: Collection,
    steps: impl Stream<Item = Result<Vec<Item>>> + Send + 'static,
) -> BoxStream<'static, Result<Vec<Item>>> {
    let store = Arc::clone(store);
    let start = async move {
        let (size, last) = store.pages.size_and_last_time(collection).await?;
        let (mut left, mut has_passed_last) = (2 * size + BATCH_VALUES, false);
        Ok::<_, Error>(steps.try_take_while(move |items| {
            let goes_on = match (left, has_passed_last) {
                (0, false) => {
                    Err(Error::new(ErrorKind::Server, "the queue grows faster than it can be read"))
                }
                _ => Ok(left > 0),
            };
            left = left.saturating_sub(items.len());
            has_passed_last |= items.last().is_some_and(|item| item.time > last.map(clock::time));
            std::future::ready(goes_on)
        }))
    };
    stream::once(start).try_flatten().boxed()
}

/// Follows `first` with those jobs of `second` that have a key and that it has missed, because they got their
/// turn meanwhile.
fn with_second_pass(
    store: &Arc<Store>,
    first: BoxStream<'static, Result<Vec<Item>>>,
    second: BoxStream<'static, Result<Vec<Item>>>,
) -> impl Stream<Item = Result<Vec<Item>>> + use<> {
    let (store, met) = (Arc::clone(store), Arc::new(Mutex::new(HashSet::new())));
    let keep_new = move |keeps_keyless: bool| {
        let met = Arc::clone(&met);
        move |mut items: Vec<Item>| {
            items.retain(|item| match item.id.as_ref().filter(|id| has_key(&id.0)) {
                Some(id) => met.lock().insert(id.clone()),
                None => keeps_keyless,
            });
            items
        }
    };
    let (first, second) = (first.map_ok(keep_new(true)), second.map_ok(keep_new(false)));
    let if_needed = async move {
        let steps = if store.records.has_lines().await? { usize::MAX } else { 0 };
        Ok::<_, Error>(second.take(steps))
    };
    first.chain(stream::once(if_needed).try_flatten())
}

fn payload_items(payloads: Vec<Vec<u8>>) -> Vec<Item> {
    payloads.into_iter().map(|payload| Item { payload, ..Item::default() }).collect()
}

pub(super) fn pending_item(row: Row) -> Item {
    let time = Some(clock::time(row.deadline()));
    match row.open() {
        Some((ticket, payload)) => {
            Item { payload: payload.to_vec(), time, ticket: Some(ticket), ..Item::default() }
        }
        None => Item { payload: row.member, time, ..Item::default() },
    }
}

/// `None` for a row whose record is gone.
pub(super) fn job_item(JobRow { row, record }: JobRow) -> Option<Item> {
    let record = record?;
    let JobRecord { is_held, attempts, details, payload } = JobRecord::unpack(&record);
    let waits_for_key = waits_for_key(&row.member, &row.score);
    Some(Item {
        payload: payload.to_vec(),
        time: (!waits_for_key).then(|| clock::time(row.deadline())),
        waits_for_key,
        ticket: None,
        id: Some(JobId(row.member)),
        attempts,
        last_error: details.last_error,
        host: details.host,
        is_held,
    })
}
