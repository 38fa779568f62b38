//! Lists a queue's values as bytes, by state.

use std::collections::VecDeque;
use std::fmt;
use std::time::SystemTime;

use futures::stream::BoxStream;
use futures::{Stream, StreamExt, TryStreamExt};

use super::inspector::Inspector;
use super::jobs::JobId;
use crate::store::entry::Row;
use crate::store::{JobRecord, JobRow, JobSet, Store};
use crate::{Error, Result, Ticket, clock};

/// Where a value is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum State {
    /// Waiting for its deadline.
    Pending,
    /// Waiting for a consumer.
    Ready,
    /// Held by a worker, or waiting for a retry.
    InFlight,
    /// A dead letter.
    Dead,
}

/// One listed value.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Item {
    /// The encoded value. For junk, the whole member.
    pub payload: Vec<u8>,
    /// The deadline, the end of the lease, the time of the retry or the time of death.
    pub time: Option<SystemTime>,
    /// For a pending value, unless it is junk.
    pub ticket: Option<Ticket>,
    /// For a value that a worker has claimed.
    pub id: Option<JobId>,
    /// How often a worker has been given it.
    pub attempts: u32,
    /// Why its last attempt failed.
    pub last_error: Option<String>,
}

/// The values in one state, in order, from [`Inspector::list`]. It reads a step at a time, and
/// changes nothing.
///
/// Ready values are read by position, so some are skipped while consumers take from the head.
#[must_use = "a listing does nothing unless it is read"]
pub struct Listing {
    store: Store,
    state: State,
    since: Option<SystemTime>,
    until: Option<SystemTime>,
    limit: usize,
    steps: Option<BoxStream<'static, Result<Vec<Item>>>>,
    read: VecDeque<Item>,
}

impl Inspector {
    /// Starts a listing.
    ///
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// use futures::TryStreamExt;
    /// use redisson_queue::inspect::State;
    ///
    /// let mut letters = client.inspector().list("orders", State::Dead)?.limit(20);
    /// while let Some(letter) = letters.try_next().await? {
    ///     println!("{} attempts: {:?}", letter.attempts, letter.last_error);
    /// }
    /// # Ok(()) }
    /// ```
    pub fn list(&self, queue: &str, state: State) -> Result<Listing> {
        Ok(Listing {
            store: self.catalog.open(queue)?,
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
    /// Ends after this many values.
    pub fn limit(mut self, values: usize) -> Self {
        self.limit = values;
        self
    }

    /// Starts at this [time](Item::time). Ready values have none, so for them it is an error.
    pub fn since(mut self, time: SystemTime) -> Self {
        self.since = Some(time);
        self
    }

    /// Ends after this [time](Item::time). Ready values have none, so for them it is an error.
    pub fn until(mut self, time: SystemTime) -> Self {
        self.until = Some(time);
        self
    }

    fn start(&self) -> Result<BoxStream<'static, Result<Vec<Item>>>> {
        let store = &self.store;
        let is_timed = self.since.or(self.until).is_some();
        let from = self.since.map(clock::deadline_at).transpose()?;
        let jobs = |set| {
            let steps = store.records.walk(set, from, self.limit);
            steps.map_ok(|rows| rows.into_iter().filter_map(job).collect())
        };
        Ok(match self.state {
            State::Ready if is_timed => {
                return Err(Error::invalid("ready values have no time to select by"));
            }
            State::Ready => store.ready.pages(self.limit).map_ok(plain).boxed(),
            State::Pending => store
                .pending
                .scan(from)
                .map_ok(|rows| rows.into_iter().map(pending).collect())
                .boxed(),
            State::InFlight if is_timed => jobs(JobSet::Due).boxed(),
            State::InFlight => {
                store.jobs.inbox_pages(self.limit).map_ok(plain).chain(jobs(JobSet::Due)).boxed()
            }
            State::Dead => jobs(JobSet::Dead).boxed(),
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

fn plain(payloads: Vec<Vec<u8>>) -> Vec<Item> {
    payloads.into_iter().map(|payload| Item { payload, ..Item::default() }).collect()
}

fn pending(row: Row) -> Item {
    let time = Some(clock::time(row.deadline()));
    match row.open() {
        Some((ticket, payload)) => {
            Item { payload: payload.to_vec(), time, ticket: Some(ticket), ..Item::default() }
        }
        None => Item { payload: row.member, time, ..Item::default() },
    }
}

/// `None` for a row whose record is gone.
fn job(JobRow { row, record }: JobRow) -> Option<Item> {
    let record = record?;
    let JobRecord { attempts, last_error, payload } = JobRecord::unpack(&record);
    Some(Item {
        payload: payload.to_vec(),
        time: Some(clock::time(row.deadline())),
        ticket: None,
        id: Some(JobId(row.member)),
        attempts,
        last_error: (!last_error.is_empty()).then(|| String::from_utf8_lossy(last_error).into()),
    })
}
