//! The queues that a group has at this moment, and the task that keeps them up to date with a pattern.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use futures::future::{BoxFuture, join_all};
use tokio::sync::watch;
use tokio::time::{Instant, sleep};

use super::MAX_QUEUES;
use crate::lifecycle::Trouble;
use crate::queue::BlockingQueue;
use crate::store::{Catalog, NamePattern, Searcher};
use crate::{Error, Result};

/// How often the task looks for new queues: by a scan or, in between, by their transfer tasks.
const INTERVAL: Duration = Duration::from_secs(1);
/// A scan reads every key of the database. So the rest after one is this many times as long as it took, up to
/// a limit.
const REST_FACTOR: u32 = 50;
/// A scan also returns several keys of each queue that is already known, and those cost Redis the most.
const REST_FOR_EACH_QUEUE: Duration = Duration::from_millis(8);
const LONGEST_REST: Duration = Duration::from_secs(60);
/// New queues are opened in batches with a pause between, since their first calls take much memory at once.
const OPENED_AT_ONCE: usize = 100;
const PAUSE_BETWEEN_BATCHES: Duration = Duration::from_millis(10);

pub(crate) struct Members<T> {
    pub queues: Vec<BlockingQueue<T>>,
    /// How the last search for queues ended. `None` until the first has.
    pub search: Option<Result<()>>,
}

/// Opens the queue with this name.
pub(crate) type Opener<T> =
    Box<dyn Fn(String) -> BoxFuture<'static, Result<BlockingQueue<T>>> + Send + Sync>;

pub(super) struct PatternSearch<T> {
    pub catalog: Arc<Catalog>,
    pub pattern: NamePattern,
    pub open: Opener<T>,
    pub members: watch::Sender<Members<T>>,
}

impl<T> PatternSearch<T> {
    /// Ends when the group and all its workers are gone.
    pub(super) async fn run(self) {
        tokio::select! {
            () = self.keep_searching() => {}
            () = self.members.closed() => {}
        }
    }

    async fn keep_searching(&self) {
        let Self { catalog, pattern, .. } = self;
        let mut known = BTreeSet::new();
        let (mut next_scan, mut last_scan_took) = (Instant::now(), Duration::ZERO);
        let mut trouble: Option<Trouble> = None;
        let mut left_out = None;
        loop {
            let started = Instant::now();
            let scans = started >= next_scan;
            let found = if scans {
                let found = catalog.queues_matching(pattern, Searcher::Consumer(&known)).await;
                if found.is_ok() {
                    // One scan can be slow because Redis was away. A large database makes all of them slow.
                    let cost = std::mem::replace(&mut last_scan_took, started.elapsed())
                        .min(started.elapsed());
                    let rest = (REST_FACTOR * cost).max(REST_FOR_EACH_QUEUE * known.len() as u32);
                    next_scan = Instant::now() + rest.clamp(2 * INTERVAL, LONGEST_REST);
                }
                found
            } else {
                let new = catalog.new_queues_with_listeners(pattern, &known).await;
                new.map(|new| &new | &known)
            };
            let problem = match found {
                Ok(names) => {
                    // Only a scan shows that no queue is left out any more.
                    let earlier = left_out.take().filter(|_| !scans);
                    left_out = self.update(&mut known, names).await.err().or(earlier);
                    left_out.clone()
                }
                Err(error) => {
                    let error = error.explained("so new queues that match are not found");
                    self.members.send_modify(|members| members.search = Some(Err(error.clone())));
                    Some(error)
                }
            };
            let pattern = pattern.as_str();
            if let Some(error) = problem.as_ref().filter(|_| trouble.is_none()) {
                tracing::error!(pattern, %error, "cannot serve all queues that match");
            }
            let lifecycle = &catalog.connection.lifecycle;
            trouble = problem.map(|it| lifecycle.report(format_args!("{pattern:?}: {it}")));
            sleep(INTERVAL).await;
        }
    }

    /// Makes `names` the members. Fails if some had to be left out.
    async fn update(&self, known: &mut BTreeSet<String>, names: BTreeSet<String>) -> Result<()> {
        if names == *known && matches!(self.members.borrow().search, Some(Ok(()))) {
            return Ok(());
        }
        let before = self.members.borrow().queues.clone();
        let staying = before.into_iter().filter(|queue| names.contains(queue.name()));
        let mut queues: BTreeMap<_, _> = staying.map(|it| (it.name().to_owned(), it)).collect();
        let mut outcome = Ok(());
        let mut new: Vec<_> = names.difference(known).cloned().collect();
        if names.len() > MAX_QUEUES {
            let count = names.len();
            let message =
                format_args!("{count} queues match, and a group has {MAX_QUEUES} at most");
            outcome = Err(Error::invalid(message));
            new.truncate(MAX_QUEUES - queues.len());
        }
        for (number, batch) in new.chunks(OPENED_AT_ONCE).enumerate() {
            if number > 0 {
                sleep(PAUSE_BETWEEN_BATCHES).await;
            }
            for (name, queue) in
                batch.iter().zip(join_all(batch.iter().cloned().map(&self.open)).await)
            {
                match queue {
                    Ok(queue) => {
                        queue.tasks.transfer.start();
                        queues.insert(name.clone(), queue);
                    }
                    Err(error) => {
                        outcome = Err(error.explained(format_args!("in the queue {name:?}")))
                    }
                }
            }
        }
        *known = queues.keys().cloned().collect();
        let queues = queues.into_values().collect();
        self.members.send_replace(Members { queues, search: Some(Ok(())) });
        outcome
    }
}
