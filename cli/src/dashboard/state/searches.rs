//! Searches, which run in the background and which viewers share.
//!
//! A search selects all its matches. So a bulk action acts on exactly the values that were counted,
//! however many pages they fill.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::future::BoxFuture;
use parking_lot::Mutex;
use redisson_queue::inspect::{Hit, Inspector, Search, State};
use redisson_queue::{Error, ErrorKind, Result};
use tokio::sync::{Semaphore, watch};
use tokio_util::task::AbortOnDropHandle;

use super::traces::{Traces, trace};
use crate::dashboard::random::random_text;
use crate::dashboard::rows::{self, Found, Row, RowMaker};
use crate::output::matches::{self, Matches};

/// How many matches are listed in each state. The others are counted, and bulk actions cover them.
pub const SHOWN_MATCHES: usize = 1000;
/// The most matches that all kept searches hold together, which is about 200 MB. One search also
/// stops at this many.
pub const MAX_MATCHES: usize = 5_000_000;
const BYTES_PER_MATCH: usize = 40;
const KEPT_SEARCHES: usize = 32;
const KEPT_FOR: Duration = Duration::from_secs(900);
/// A page that refreshes itself searches again after this long or, if that is longer, after 30
/// times what the search took.
const REUSED_FOR: Duration = Duration::from_secs(2);
const AT_ONCE: usize = 2;
/// How long a request waits for a search to end, so that a small queue's page does not show one
/// that is still running.
const FIRST_WAIT: Duration = Duration::from_millis(700);

pub struct Searches {
    inspector: Inspector,
    rows: Arc<RowMaker>,
    turns: Arc<Semaphore>,
    /// The oldest first.
    kept: Mutex<VecDeque<KeptSearch>>,
}

#[derive(Clone, PartialEq)]
pub struct Query {
    /// Empty for a search of all queues.
    pub queue: String,
    pub search_for: SearchFor,
}

#[derive(Clone, PartialEq)]
pub enum SearchFor {
    /// What an operator has typed, in all states or in one. An empty text matches every value.
    Text(String, Option<State>),
    /// The first value whose payload has this digest. The state is the one in which the value was
    /// last seen.
    Digest(String, State),
    /// A text, in all of these queues and their histories.
    Traces(String, Vec<String>),
}

impl Query {
    /// A queue that turns up during a search of all must not start that search again.
    fn is_like(&self, other: &Self) -> bool {
        match (&self.search_for, &other.search_for) {
            (SearchFor::Traces(text, _), SearchFor::Traces(other, _)) => text == other,
            _ => self == other,
        }
    }
}

struct KeptSearch {
    query: Query,
    /// Set for a search that a confirmation shows, which no newer one replaces.
    id: Option<String>,
    started: Instant,
    /// Whether a page has shown the search after its end.
    was_shown: bool,
    is_outdated: bool,
    progress: watch::Receiver<Progress>,
    _task: AbortOnDropHandle<()>,
}

#[derive(Default)]
pub struct Progress {
    pub searched: usize,
    pub undecoded: usize,
    /// A field that was asked for, and that no value had.
    pub missing_field: Option<String>,
    pub states: HashMap<State, InState>,
    /// What a search by digest has found.
    pub by_digest: Option<Found>,
    /// What a search of all queues has found.
    pub traces: Traces,
    /// `None` while it runs.
    pub end: Option<(Instant, End)>,
}

pub enum End {
    Complete,
    TooManyMatches,
    Failed(Error),
}

/// The matches in one state.
#[derive(Default)]
pub struct InState {
    pub count: usize,
    /// The first [`SHOWN_MATCHES`] matches.
    pub first: Vec<Row>,
    pub matches: Matches,
    /// The few selected matches that a confirmation shows.
    pub sample: Vec<Row>,
}

impl Searches {
    pub fn new(inspector: Inspector, rows: Arc<RowMaker>) -> Self {
        Self { inspector, rows, turns: Arc::new(Semaphore::new(AT_ONCE)), kept: Mutex::default() }
    }

    /// The search that a queue's or a value's page shows. A search of the same query is shared if
    /// it still runs, or has ended lately and either has not been shown yet or the caller
    /// `may_reuse` it. Otherwise a new one starts.
    pub async fn for_page(
        &self,
        query: Query,
        may_reuse: bool,
    ) -> Result<watch::Receiver<Progress>> {
        let is_same = |kept: &KeptSearch| kept.id.is_none() && kept.query.is_like(&query);
        let progress = self.keep_or_start(&query, None, is_same, |it| it.is_reusable(may_reuse))?;
        let progress = wait_briefly(progress).await;
        for kept in self.kept.lock().iter_mut().filter(|it| it.progress.same_channel(&progress)) {
            kept.was_shown = progress.borrow().end.is_some();
        }
        Ok(progress)
    }

    /// Starts a search for a bulk action, and gives its id.
    pub fn start_for_bulk_action(&self, query: &Query) -> Result<String> {
        let id = random_text();
        self.keep_or_start(query, Some(id.clone()), |_| false, |_| false)?;
        Ok(id)
    }

    /// The search with this id, which starts again if it has failed. `None` if it has been forgotten,
    /// or is of other values.
    pub async fn for_bulk_action(
        &self,
        query: &Query,
        id: &str,
    ) -> Result<Option<watch::Receiver<Progress>>> {
        let is_same = |kept: &KeptSearch| kept.id.as_deref() == Some(id) && kept.query == *query;
        if !self.kept.lock().iter().any(is_same) {
            return Ok(None);
        }
        let is_reusable = |kept: &KeptSearch| match &kept.progress.borrow().end {
            Some((ended, End::Failed(_))) => ended.elapsed() < REUSED_FOR,
            _ => true,
        };
        let progress = self.keep_or_start(query, Some(id.to_owned()), is_same, is_reusable)?;
        Ok(Some(wait_briefly(progress).await))
    }

    /// Makes sure that a search serves only one change. A second use could reach ready values that
    /// have come since, and have the same bytes.
    pub fn forget_bulk_action(&self, id: &str) {
        self.kept.lock().retain(|search| search.id.as_deref() != Some(id));
    }

    /// The queue has been changed, so no later viewer is given an earlier search.
    pub fn outdate(&self, queue: &str) {
        for search in
            self.kept.lock().iter_mut().filter(|search| [queue, ""].contains(&&*search.query.queue))
        {
            search.is_outdated = true;
        }
    }

    /// Drops the searches that are too old, and then the oldest until the rest are within the
    /// limits.
    pub fn forget_old(&self) {
        let mut kept = self.kept.lock();
        kept.retain(|search| search.started.elapsed() < KEPT_FOR);
        let size = |kept: &VecDeque<KeptSearch>| {
            kept.iter().map(|it| it.progress.borrow().size()).sum::<usize>()
        };
        while kept.len() > KEPT_SEARCHES || (kept.len() > 1 && size(&kept) > MAX_MATCHES) {
            kept.pop_front();
        }
    }

    /// Gives the kept search that `is_same`, if it `is_reusable`. Otherwise starts a new one in its
    /// place.
    fn keep_or_start(
        &self,
        query: &Query,
        id: Option<String>,
        is_same: impl Fn(&KeptSearch) -> bool,
        is_reusable: impl Fn(&KeptSearch) -> bool,
    ) -> Result<watch::Receiver<Progress>> {
        let mut kept = self.kept.lock();
        if let Some(search) = kept.iter().find(|it| is_same(it) && is_reusable(it)) {
            return Ok(search.progress.clone());
        }
        kept.retain(|search| !is_same(search));

        let (report, progress) = watch::channel(Progress::default());
        let task = self.work(query, report)?;
        let turns = Arc::clone(&self.turns);
        let task = tokio::spawn(async move {
            let _turn = turns.acquire().await;
            task.await;
        });
        kept.push_back(KeptSearch {
            query: query.clone(),
            id,
            started: Instant::now(),
            was_shown: false,
            is_outdated: false,
            progress: progress.clone(),
            _task: AbortOnDropHandle::new(task),
        });
        drop(kept);
        self.forget_old();
        Ok(progress)
    }

    fn work(
        &self,
        query: &Query,
        report: watch::Sender<Progress>,
    ) -> Result<BoxFuture<'static, ()>> {
        let (inspector, rows) = (self.inspector.clone(), Arc::clone(&self.rows));
        let search = match query.search_for.clone() {
            SearchFor::Text(text, state) => {
                state.into_iter().fold(inspector.find(&query.queue, &text)?, Search::only)
            }
            SearchFor::Digest(_, State::Pending) => inspector.find(&query.queue, "")?,
            // No value goes back to the pending set.
            SearchFor::Digest(..) => inspector.find(&query.queue, "")?.without(State::Pending),
            SearchFor::Traces(text, queues) => {
                return Ok(Box::pin(run_on_all(inspector, text, queues, rows, report)));
            }
        };
        Ok(Box::pin(run(search.codec(rows.codec.clone()), query.search_for.clone(), rows, report)))
    }
}

impl KeptSearch {
    fn is_reusable(&self, may_reuse: bool) -> bool {
        let lasts = match &self.progress.borrow().end {
            None => return !self.is_outdated,
            Some((ended, End::Failed(_))) => *ended + REUSED_FOR,
            Some((ended, _)) => *ended + REUSED_FOR.max(30 * (*ended - self.started)),
        };
        // Whoever reloads a page to see a slow search end must not start it again.
        !self.is_outdated && (may_reuse || !self.was_shown) && Instant::now() < lasts
    }
}

async fn wait_briefly(mut progress: watch::Receiver<Progress>) -> watch::Receiver<Progress> {
    let _ = tokio::time::timeout(FIRST_WAIT, progress.wait_for(|it| it.end.is_some())).await;
    progress
}

impl Progress {
    pub fn count(&self) -> usize {
        self.states.values().map(|matches| matches.count).sum()
    }

    pub fn count_in(&self, state: State) -> usize {
        self.states.get(&state).map_or(0, |matches| matches.count)
    }

    /// Whether the search has seen every value that it was to see.
    pub fn is_complete(&self) -> bool {
        matches!(self.end, Some((_, End::Complete)))
    }

    /// The memory that this search holds, in units of one match.
    fn size(&self) -> usize {
        self.count()
            + self.by_digest.as_ref().map_or(0, |found| found.1.payload.len() / BYTES_PER_MATCH)
    }

    fn add(&mut self, hit: Hit, search_for: &SearchFor, rows: &RowMaker) {
        let text = match search_for {
            SearchFor::Text(text, _) | SearchFor::Traces(text, _) => text,
            SearchFor::Digest(digest, _) => {
                if self.by_digest.is_none() && rows::digest(&hit.item.payload) == *digest {
                    self.by_digest = Some(Arc::new((hit.state, hit.item)));
                }
                return;
            }
        };
        let row = || {
            let matched = if text.is_empty() { Vec::new() } else { matches::places(&hit) };
            Row { matched, ..rows.make(hit.state, &hit.item) }
        };
        let found = self.states.entry(hit.state).or_default();
        found.count += 1;
        if found.matches.add(&hit) {
            found.sample.push(row());
        }
        // A confirmation, which searches one state, shows only the sample.
        if matches!(search_for, SearchFor::Text(_, None)) && found.first.len() < SHOWN_MATCHES {
            found.first.push(row());
        }
    }
}

async fn run(
    mut search: Search,
    search_for: SearchFor,
    rows: Arc<RowMaker>,
    report: watch::Sender<Progress>,
) {
    let end = loop {
        let hits = match search.next_step().await {
            Ok(Some(hits)) => hits,
            Ok(None) => break End::Complete,
            Err(error) => break End::Failed(error),
        };
        report.send_modify(|progress| {
            progress.searched = search.searched();
            progress.undecoded = search.undecoded();
            progress.missing_field = search.missing_fields().next().map(str::to_owned);
            hits.into_iter().for_each(|hit| progress.add(hit, &search_for, &rows));
        });
        if report.borrow().by_digest.is_some() {
            break End::Complete;
        }
        if report.borrow().count() >= MAX_MATCHES {
            break End::TooManyMatches;
        }
    };
    report.send_modify(|progress| progress.end = Some((Instant::now(), end)));
}

async fn run_on_all(
    inspector: Inspector,
    text: String,
    queues: Vec<String>,
    rows: Arc<RowMaker>,
    report: watch::Sender<Progress>,
) {
    report.send_modify(|progress| progress.traces.queues = queues.len());
    for queue in &queues {
        let outcome = trace(&inspector, &rows, queue, &text).await;
        // In an outage each further queue would take the whole retry timeout.
        let outage =
            outcome.as_ref().err().filter(|it| it.kind() == ErrorKind::Unavailable).cloned();
        report.send_modify(|progress| progress.traces.add(queue, outcome));
        if let Some(error) = outage {
            return report.send_modify(|it| it.end = Some((Instant::now(), End::Failed(error))));
        }
    }
    report.send_modify(|progress| progress.end = Some((Instant::now(), End::Complete)));
}
