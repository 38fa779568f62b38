//! Searches, which run in the background and which viewers share.
//!
//! A search selects all its matches. So a bulk action acts on exactly the values that were counted,
//! however many pages they fill.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use redisson_queue::inspect::{Hit, Inspector, Search, State};
use redisson_queue::{Error, Result};
use tokio::sync::{Semaphore, watch};
use tokio_util::task::AbortOnDropHandle;

use super::app::Found;
use crate::dashboard::requests::login::random_text;
use crate::dashboard::rows;
use crate::dashboard::rows::{Row, RowMaker};
use crate::output::matches;
use crate::output::matches::Matches;

/// In each state. The others are counted, and bulk actions cover them.
pub const SHOWN_MATCHES: usize = 1000;
/// Over all searches that are kept: about 200 MB. One search stops at this many matches.
pub const MAX_MATCHES: usize = 5_000_000;
const BYTES_PER_MATCH: usize = 40;
const KEPT_SEARCHES: usize = 32;
const KEPT_FOR: Duration = Duration::from_secs(900);
/// A page that refreshes itself searches again after this long, or after 30 times what the search took.
const REUSED_FOR: Duration = Duration::from_secs(2);
const AT_ONCE: usize = 2;
/// A small queue's page should not show a search that is still running.
const QUICK: Duration = Duration::from_millis(700);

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
    pub sought: Sought,
}

#[derive(Clone, PartialEq)]
pub enum Sought {
    /// What an operator has typed, in all states or in one. An empty text matches every value.
    Text(String, Option<State>),
    /// The first value with this digest, which was last seen in this state.
    Copy(String, State),
}

struct Kept {
    query: Query,
    /// Set for a search that a confirmation shows, which no newer one replaces.
    id: Option<String>,
    started: Instant,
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
    /// What a search for a copy has found.
    pub copy: Option<Found>,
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
    pub first: Vec<Row>,
    pub matches: Matches,
    /// Those of the selected ones that a confirmation shows.
    pub sample: Vec<Row>,
}

impl Searches {
    pub fn new(inspector: Inspector, rows: Arc<RowMaker>) -> Self {
        Self { inspector, rows, turns: Arc::new(Semaphore::new(AT_ONCE)), kept: Mutex::default() }
    }

    /// A search that is new or still running or, if the caller `may_reuse` one, has ended lately.
    pub async fn answer(&self, query: Query, may_reuse: bool) -> Result<watch::Receiver<Progress>> {
        let is_same = |kept: &Kept| kept.id.is_none() && kept.query == query;
        let progress = self.keep_or_start(&query, None, is_same, |it| it.will_do(may_reuse))?;
        let progress = wait_briefly(progress).await;
        for kept in self.kept.lock().iter_mut().filter(|it| it.progress.same_channel(&progress)) {
            kept.was_shown = progress.borrow().end.is_some();
        }
        Ok(progress)
    }

    /// Starts a search for a bulk action, and gives its id.
    pub fn start_count(&self, query: &Query) -> Result<String> {
        let id = random_text();
        self.keep_or_start(query, Some(id.clone()), |_| false, |_| false)?;
        Ok(id)
    }

    /// The search with this id, which starts again if it has failed. `None` if it has been forgotten,
    /// or is of other values.
    pub async fn count(
        &self,
        query: &Query,
        id: &str,
    ) -> Result<Option<watch::Receiver<Progress>>> {
        let is_same = |kept: &Kept| kept.id.as_deref() == Some(id) && kept.query == *query;
        if !self.kept.lock().iter().any(is_same) {
            return Ok(None);
        }
        let will_do = |kept: &Kept| match &kept.progress.borrow().end {
            Some((ended, End::Failed(_))) => ended.elapsed() < REUSED_FOR,
            _ => true,
        };
        let progress = self.keep_or_start(query, Some(id.to_owned()), is_same, will_do)?;
        Ok(Some(wait_briefly(progress).await))
    }

    /// Values that equal the counted ones may come later, so a count serves one change.
    pub fn forget_count(&self, id: &str) {
        self.kept.lock().retain(|search| search.id.as_deref() != Some(id));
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
        let weight = |kept: &VecDeque<Kept>| {
            kept.iter().map(|it| it.progress.borrow().weight()).sum::<usize>()
        };
        while kept.len() > KEPT_SEARCHES || (kept.len() > 1 && weight(&kept) > MAX_MATCHES) {
            kept.pop_front();
        }
    }

    /// Gives the kept search that `is_same` if it `will_do`, and otherwise puts a new one in its place.
    fn keep_or_start(
        &self,
        query: &Query,
        id: Option<String>,
        is_same: impl Fn(&Kept) -> bool,
        will_do: impl Fn(&Kept) -> bool,
    ) -> Result<watch::Receiver<Progress>> {
        let mut kept = self.kept.lock();
        if let Some(search) = kept.iter().find(|it| is_same(it) && will_do(it)) {
            return Ok(search.progress.clone());
        }
        kept.retain(|search| !is_same(search));

        let search = match &query.sought {
            Sought::Text(text, state) => {
                state.iter().copied().fold(self.inspector.find(&query.queue, text)?, Search::only)
            }
            Sought::Copy(_, State::Pending) => self.inspector.find(&query.queue, "")?,
            // No value goes back to the pending set.
            Sought::Copy(..) => self.inspector.find(&query.queue, "")?.without(State::Pending),
        };
        let search = search.codec(self.rows.codec.clone());
        let (report, progress) = watch::channel(Progress::default());
        let (rows, turns) = (Arc::clone(&self.rows), Arc::clone(&self.turns));
        let task = tokio::spawn(run(search, query.sought.clone(), rows, turns, report));
        kept.push_back(Kept {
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
}

impl Kept {
    fn will_do(&self, may_reuse: bool) -> bool {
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
    let _ = tokio::time::timeout(QUICK, progress.wait_for(|it| it.end.is_some())).await;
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

    /// Its memory, counted in matches.
    fn weight(&self) -> usize {
        self.count() + self.copy.as_ref().map_or(0, |copy| copy.1.payload.len() / BYTES_PER_MATCH)
    }

    fn add(&mut self, hit: Hit, sought: &Sought, rows: &RowMaker) {
        let text = match sought {
            Sought::Text(text, _) => text,
            Sought::Copy(digest, _) => {
                if self.copy.is_none() && rows::digest(&hit.item.payload) == *digest {
                    self.copy = Some(Arc::new((hit.state, hit.item)));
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
        if matches!(sought, Sought::Text(_, None)) && found.first.len() < SHOWN_MATCHES {
            found.first.push(row());
        }
    }
}

async fn run(
    mut search: Search,
    sought: Sought,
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
            progress.missing_field = search.missing_fields().next().map(str::to_owned);
            hits.into_iter().for_each(|hit| progress.add(hit, &sought, &rows));
        });
        if report.borrow().copy.is_some() {
            break End::Complete;
        }
        if report.borrow().count() >= MAX_MATCHES {
            break End::TooManyMatches;
        }
    };
    report.send_modify(|progress| progress.end = Some((Instant::now(), end)));
}
