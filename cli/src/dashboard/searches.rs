//! Searches, which run in the background and which viewers share.
//!
//! A search keeps the names of all its matches. So a bulk action acts on exactly the values that were
//! counted, however many pages they fill.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use redisson_queue::inspect::{Hit, Inspector, Search, Selector, State};
use redisson_queue::{Error, Result};
use tokio::sync::{Semaphore, watch};
use tokio_util::task::AbortOnDropHandle;

use super::rows::{KEPT_BYTES, Row, RowMaker};

/// In each state. The others are counted, and bulk actions cover them.
pub const SHOWN_MATCHES: usize = 1000;
/// Over all searches that are kept: about 200 MB. One search stops at this many matches.
pub const MAX_MATCHES: usize = 5_000_000;
const KEPT_SEARCHES: usize = 32;
const KEPT_FOR: Duration = Duration::from_secs(900);
/// Who searches for the same text this soon after a search has ended gets its result.
const SHARED_FOR: Duration = Duration::from_secs(5);
const AT_ONCE: usize = 2;
/// A small queue's page should not show a search that is still running.
const QUICK: Duration = Duration::from_millis(300);

pub struct Searches {
    inspector: Inspector,
    rows: Arc<RowMaker>,
    turns: Arc<Semaphore>,
    /// The oldest first.
    kept: Mutex<VecDeque<Kept>>,
}

#[derive(Clone, PartialEq)]
pub struct Query {
    pub queue: String,
    pub text: String,
    pub only: Option<State>,
}

struct Kept {
    id: String,
    query: Query,
    started: Instant,
    is_outdated: bool,
    progress: watch::Receiver<Progress>,
    _task: AbortOnDropHandle<()>,
}

#[derive(Default)]
pub struct Progress {
    pub searched: usize,
    pub undecoded: usize,
    pub matches: HashMap<State, Matches>,
    /// `None` while it runs.
    pub end: Option<(Instant, End)>,
}

pub enum End {
    Complete,
    TooManyMatches,
    Failed(Error),
}

#[derive(Default)]
pub struct Matches {
    pub count: usize,
    pub first: Vec<Row>,
    /// Of their payloads.
    bytes: usize,
    /// Of those that an action can reach.
    pub selectors: Vec<Selector>,
}

impl Searches {
    pub fn new(inspector: Inspector, rows: Arc<RowMaker>) -> Self {
        Self { inspector, rows, turns: Arc::new(Semaphore::new(AT_ONCE)), kept: Mutex::default() }
    }

    /// Gives the id of a search that is new, or as good as new.
    pub async fn start(&self, query: Query) -> Result<String> {
        let (id, mut progress) = self.join_or_start(query)?;
        let _ = tokio::time::timeout(QUICK, progress.wait_for(|it| it.end.is_some())).await;
        Ok(id)
    }

    /// `None` if the search has been forgotten, or is of another queue.
    pub fn get(&self, queue: &str, id: &str) -> Option<(Query, watch::Receiver<Progress>)> {
        let kept = self.kept.lock();
        let search = kept.iter().find(|search| search.id == id && search.query.queue == queue)?;
        Some((search.query.clone(), search.progress.clone()))
    }

    /// The queue has been changed, so no later viewer is given an earlier search.
    pub fn outdate(&self, queue: &str) {
        for search in self.kept.lock().iter_mut().filter(|search| search.query.queue == queue) {
            search.is_outdated = true;
        }
    }

    pub fn forget_old(&self) {
        let mut kept = self.kept.lock();
        kept.retain(|search| search.started.elapsed() < KEPT_FOR);
        let matches = |kept: &VecDeque<Kept>| {
            kept.iter().map(|it| it.progress.borrow().count()).sum::<usize>()
        };
        while kept.len() > KEPT_SEARCHES || (kept.len() > 1 && matches(&kept) > MAX_MATCHES) {
            kept.pop_front();
        }
    }

    fn join_or_start(&self, query: Query) -> Result<(String, watch::Receiver<Progress>)> {
        self.forget_old();
        let mut kept = self.kept.lock();
        let is_current = |search: &&Kept| {
            let is_fresh = match &search.progress.borrow().end {
                Some((ended, End::Complete)) => ended.elapsed() < SHARED_FOR,
                end => end.is_none(),
            };
            search.query == query && !search.is_outdated && is_fresh
        };
        if let Some(search) = kept.iter().find(is_current) {
            return Ok((search.id.clone(), search.progress.clone()));
        }

        let search = self.inspector.find(&query.queue, &query.text)?.codec(self.rows.codec.clone());
        let search = query.only.into_iter().fold(search, Search::only);
        let (report, progress) = watch::channel(Progress::default());
        let task =
            tokio::spawn(run(search, Arc::clone(&self.rows), Arc::clone(&self.turns), report));
        let id = uuid::Uuid::new_v4().simple().to_string();
        kept.push_back(Kept {
            id: id.clone(),
            query,
            started: Instant::now(),
            is_outdated: false,
            progress: progress.clone(),
            _task: AbortOnDropHandle::new(task),
        });
        Ok((id, progress))
    }
}

impl Progress {
    pub fn count(&self) -> usize {
        self.matches.values().map(|matches| matches.count).sum()
    }

    pub fn count_in(&self, state: State) -> usize {
        self.matches.get(&state).map_or(0, |matches| matches.count)
    }

    /// `None` unless the search has seen every value.
    pub fn selectors(&self, state: State) -> Option<&[Selector]> {
        let all = self.matches.get(&state).map_or(&[][..], |matches| &matches.selectors);
        matches!(self.end, Some((_, End::Complete))).then_some(all)
    }

    fn add(&mut self, Hit { state, item, .. }: Hit, rows: &RowMaker) {
        let matches = self.matches.entry(state).or_default();
        matches.count += 1;
        matches.selectors.extend(item.selector().filter(|_| !item.is_held));
        if matches.first.len() < SHOWN_MATCHES {
            // Later matches must not push the first page out.
            matches.bytes += item.payload.len();
            let keeps = matches.first.is_empty() || matches.bytes < KEPT_BYTES / 2;
            matches.first.push(rows.make_keeping(state, item, keeps));
        }
    }
}

async fn run(
    mut search: Search,
    rows: Arc<RowMaker>,
    turns: Arc<Semaphore>,
    report: watch::Sender<Progress>,
) {
    let _turn = turns.acquire().await;
    let end = loop {
        let hits = match search.next_step().await {
            Ok(Some(hits)) => hits,
            Ok(None) => break End::Complete,
            Err(error) => break End::Failed(error),
        };
        report.send_modify(|progress| {
            progress.searched = search.searched();
            progress.undecoded = search.undecoded();
            hits.into_iter().for_each(|hit| progress.add(hit, &rows));
        });
        if report.borrow().count() >= MAX_MATCHES {
            break End::TooManyMatches;
        }
    };
    report.send_modify(|progress| progress.end = Some((Instant::now(), end)));
}
