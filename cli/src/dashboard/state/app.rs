//! What all requests share.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::MutexGuard;
use redisson_queue::codec::AnyCodec;
use redisson_queue::inspect::{Cursor, Inspector, Page, Scheduled, Selector, State};
use redisson_queue::{Client, Monitor, Result};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::cache::Cache;
use super::notices::Notices;
use super::searches::Searches;
use super::snapshot::{Queue, SharedSnapshot, Snapshot};
use crate::dashboard::links::Links;
use crate::dashboard::rows::{Found, Row, RowMaker};

pub const PAGE_ROWS: usize = 50;
/// How long after the start Redis never counts as away. The client has just connected, and its
/// monitor needs a moment to see that.
const FIRST_CHECK: Duration = Duration::from_millis(500);

/// A page of values, with rows in place of its items.
pub struct Rows {
    pub rows: Vec<Row>,
    pub page: Page,
}

pub struct App {
    pub inspector: Inspector,
    pub links: Links,
    pub allows_changes: bool,
    pub snapshot: SharedSnapshot,
    pub searches: Searches,
    pub notices: Notices,
    pub rows: Arc<RowMaker>,
    /// The changes that are under way. It is closed once the command is to stop.
    pub changes: TaskTracker,
    /// Cancelling this stops those changes halfway.
    pub cut_short: CancellationToken,
    monitor: Monitor,
    started: Instant,
    counts: Cache<String, ()>,
    charts: Cache<(String, Duration), Result<Vec<usize>>>,
    schedules: Cache<String, Result<Arc<[Scheduled]>>>,
    pages: Cache<(String, State, Cursor), Result<Arc<Rows>>>,
    values: Cache<(String, Selector), Result<Option<Found>>>,
}

impl App {
    pub fn new(client: &Client, codec: AnyCodec, links: Links, allows_changes: bool) -> Self {
        let rows = Arc::new(RowMaker { codec });
        Self {
            inspector: client.inspector(),
            links,
            allows_changes,
            snapshot: SharedSnapshot::default(),
            searches: Searches::new(client.inspector(), Arc::clone(&rows)),
            notices: Notices::default(),
            rows,
            changes: TaskTracker::new(),
            cut_short: CancellationToken::new(),
            monitor: client.monitor(),
            started: Instant::now(),
            counts: Cache::default(),
            charts: Cache::default(),
            schedules: Cache::default(),
            pages: Cache::default(),
            values: Cache::default(),
        }
    }

    /// Why Redis counts as away, if it does.
    pub fn outage(&self) -> Option<String> {
        let health = self.monitor.health();
        let is_away = !health.connected && self.started.elapsed() > FIRST_CHECK;
        is_away.then(|| health.problems.into_iter().next().unwrap_or_default())
    }

    pub fn may_be_connected(&self) -> bool {
        self.outage().is_none()
    }

    /// Fails if `queue` is not a valid name. This sends nothing to Redis.
    pub fn check_name(&self, queue: &str) -> Result<()> {
        self.inspector.list(queue, State::Ready).map(drop)
    }

    /// Locks the snapshot for a page. While Redis is away, this first marks all its counts as out
    /// of date.
    pub fn current_snapshot(&self) -> MutexGuard<'_, Snapshot> {
        let is_away = !self.may_be_connected();
        let mut snapshot = self.snapshot.lock();
        if is_away {
            snapshot.note_outage();
        }
        snapshot
    }

    pub async fn count(&self, queue: &str) {
        let stats = self.inspector.stats(queue).await;
        self.snapshot.note_stats(queue, stats, self.inspector.master_of(queue));
    }

    /// What the snapshot has of a queue that a viewer asks for. A queue that is new there is
    /// counted first. `None` if the snapshot is full.
    pub async fn view(&self, queue: &str) -> Option<Queue> {
        if self.snapshot.lock().view(queue)?.is_new() && self.may_be_connected() {
            self.counts.get(queue.to_owned(), self.count(queue)).await;
        }
        self.current_snapshot().view(queue).cloned()
    }

    pub async fn upcoming(&self, queue: &str, span: Duration, bars: usize) -> Result<Vec<usize>> {
        self.charts.get((queue.to_owned(), span), self.inspector.upcoming(queue, span, bars)).await
    }

    pub async fn schedules(&self, queue: &str) -> Result<Arc<[Scheduled]>> {
        let read = async { Ok(self.inspector.schedules(queue).await?.into()) };
        self.schedules.get(queue.to_owned(), read).await
    }

    pub async fn page(&self, queue: &str, state: State, cursor: Cursor) -> Result<Arc<Rows>> {
        let read = async {
            let mut page = self.inspector.browse(queue, state, &cursor, PAGE_ROWS).await?;
            let rows = page.items.drain(..).map(|item| self.rows.make(state, &item)).collect();
            Ok(Arc::new(Rows { rows, page }))
        };
        self.pages.get((queue.to_owned(), state, cursor.clone()), read).await
    }

    pub async fn look_up(&self, queue: &str, value: &Selector) -> Result<Option<Found>> {
        let read = async { Ok(self.inspector.look_up(queue, value).await?.map(Arc::new)) };
        self.values.get((queue.to_owned(), value.clone()), read).await
    }

    /// Forgets what has been read before a change to `queue`, so that the next page shows the
    /// change.
    pub async fn note_change(&self, queue: &str) {
        self.charts.clear();
        self.pages.clear();
        self.values.clear();
        self.searches.outdate(queue);
        self.snapshot.note_change(queue);
        self.count(queue).await;
    }
}
