//! What is known of every queue: its counts, their history and the doctor's findings. `poller`
//! keeps that fresh, and pages are drawn from it.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};
use redisson_queue::inspect::{Finding, Stats};
use redisson_queue::{Error, Result};
use tokio::sync::watch;

pub const HISTORY: Duration = Duration::from_secs(600);
pub const MAX_QUEUES: usize = 20_000;
/// How long counts are current: longer than it takes to count all queues, and to rest after that.
const COUNTS_LAST: Duration = Duration::from_secs(60);
/// A queue whose counts have changed since a finding is examined again after this long, and a
/// little longer for each entry that the doctor has to read.
const RECHECK_AFTER: Duration = Duration::from_secs(2);
const RECHECK_PER_ENTRY: Duration = Duration::from_micros(15);

#[derive(Default)]
pub struct SharedSnapshot {
    inner: Mutex<Snapshot>,
    /// Signals each view of a page. The doctor works only while somebody looks.
    pub page_views: watch::Sender<()>,
}

#[derive(Default)]
pub struct Snapshot {
    pub queues: BTreeMap<String, Queue>,
    /// How the last scan for queues went. `None` before the first has ended.
    pub scan: Option<Result<()>>,
    /// The last diagnosis of all masters.
    pub servers: Option<Diagnosis>,
}

#[derive(Clone, Default)]
pub struct Queue {
    /// The last counts that could be read, and when.
    pub counted: Option<(Instant, Stats)>,
    /// Why the last try to count failed.
    pub failure: Option<Error>,
    /// Redis has been away since the last try.
    is_outdated: bool,
    pub master: Option<String>,
    pub history: Arc<VecDeque<Point>>,
    pub diagnosis: Option<Diagnosis>,
    /// The sizes of its states when its last diagnosis started.
    examined_sizes: Option<[usize; 7]>,
    /// Whether the overview lists the queue. False for a name that somebody has only typed into a
    /// URL.
    pub is_listed: bool,
    /// When it was last found or viewed. `None` if it was named on the command line.
    last_wanted: Option<Instant>,
    /// When this dashboard last changed the queue.
    changed: Option<Instant>,
}

#[derive(Clone, Copy)]
pub struct Point {
    pub at: Instant,
    pub lag: f32,
    pub pending: f32,
    pub ready: f32,
    /// Jobs a second since the point before.
    pub done: f32,
    pub failed: f32,
}

#[derive(Clone)]
pub struct Diagnosis {
    pub started: Instant,
    /// When the findings stop being current. By then a newer diagnosis would have ended, had
    /// anybody been looking.
    expires: Instant,
    pub findings: Result<Vec<Finding>>,
}

impl Diagnosis {
    /// A diagnosis that is current for `lasts` from now.
    pub fn new(started: Instant, lasts: Duration, findings: Result<Vec<Finding>>) -> Self {
        Self { started, expires: Instant::now() + lasts, findings }
    }

    pub fn is_current(&self) -> bool {
        Instant::now() < self.expires
    }
}

impl SharedSnapshot {
    pub fn lock(&self) -> MutexGuard<'_, Snapshot> {
        self.inner.lock()
    }

    /// Adds a queue that was named on the command line, and so is never dropped.
    pub fn pin(&self, name: &str) {
        self.lock().queues.insert(name.to_owned(), Queue { is_listed: true, ..Queue::default() });
    }

    /// Adds the queues that a scan has found. They stay when they empty, while there is room. Any other
    /// is dropped once it has been neither found nor viewed for as long as the history lasts, unless it may
    /// have ready values: a scan cannot find a queue that has nothing else.
    pub fn note_scan(&self, found: Result<Vec<String>>) {
        let mut snapshot = self.lock();
        for name in found.iter().flatten() {
            snapshot.keep(name, true);
        }
        if found.is_ok() {
            let has_room = snapshot.queues.len() < MAX_QUEUES / 2;
            snapshot.queues.retain(|_, queue| {
                queue.last_wanted.is_none_or(|at| at.elapsed() < HISTORY)
                    || (queue.is_listed
                        && (has_room || queue.stats().is_none_or(|stats| stats.ready > 0)))
            });
        }
        snapshot.scan = Some(found.map(drop));
    }

    pub fn note_stats(&self, name: &str, stats: Result<Stats>, master: Option<String>) {
        let mut snapshot = self.lock();
        let Some(queue) = snapshot.queues.get_mut(name) else { return };
        (queue.failure, queue.is_outdated, queue.master) = (stats.clone().err(), false, master);
        let Ok(stats) = stats else { return };
        let history = Arc::make_mut(&mut queue.history);
        while history.front().is_some_and(|point| point.at.elapsed() > HISTORY) {
            history.pop_front();
        }
        let (at, lag) = (Instant::now(), stats.lag.as_secs_f32());
        let rate = |total: fn(&Stats) -> u64| match &queue.counted {
            // The totals start again from zero once a day.
            Some((then, old)) => {
                let added = total(&stats).checked_sub(total(old)).unwrap_or(total(&stats));
                added as f32 / (at - *then).as_secs_f32().max(1.0)
            }
            None => 0.0,
        };
        history.push_back(Point {
            done: rate(|stats| stats.jobs_done),
            failed: rate(|stats| stats.jobs_failed),
            at,
            lag,
            pending: stats.pending as f32,
            ready: stats.ready as f32,
        });
        queue.counted = Some((at, stats));
    }

    /// Returns the queues that need a diagnosis now, and notes their sizes. Those are the ones
    /// whose last diagnosis failed or is older than `interval`, that have been changed from here,
    /// or whose findings may no longer hold.
    pub fn start_diagnoses(&self, interval: Duration) -> Vec<String> {
        let mut snapshot = self.lock();
        let due = snapshot.queues.iter_mut().filter(|(_, queue)| queue.needs_diagnosis(interval));
        let start = |(name, queue): (&String, &mut Queue)| {
            queue.examined_sizes = queue.sizes();
            name.clone()
        };
        due.map(start).collect()
    }

    pub fn note_diagnoses(
        &self,
        names: &[String],
        started: Instant,
        interval: Duration,
        outcome: Result<Vec<Finding>>,
    ) {
        let mut snapshot = self.lock();
        let lasts = 2 * (interval + started.elapsed());
        let mut by_queue = BTreeMap::<_, Vec<_>>::new();
        for finding in outcome.iter().flatten() {
            let mut named = finding.clone();
            crate::output::wording::name_the_queue(&mut named);
            by_queue.entry(finding.queue.as_ref()).or_default().push(named);
        }
        for name in names {
            let own = by_queue.remove(&Some(name)).unwrap_or_default();
            let findings = outcome.as_ref().map(|_| own).map_err(Clone::clone);
            if let Some(queue) = snapshot.queues.get_mut(name) {
                queue.diagnosis = Some(Diagnosis::new(started, lasts, findings));
            }
        }
    }

    pub fn note_change(&self, name: &str) {
        if let Some(queue) = self.lock().queues.get_mut(name) {
            queue.changed = Some(Instant::now());
        }
    }
}

impl Snapshot {
    /// Notes that a viewer wants this queue, and gives what is known of it. `None` if the queue is
    /// new and the snapshot is full.
    pub fn view(&mut self, name: &str) -> Option<&Queue> {
        self.keep(name, false)
    }

    /// `None` before the first scan has ended, and its error if the last one has failed.
    pub fn listed_queues(&self) -> Option<Result<Vec<String>>> {
        let listed = self.queues.iter().filter(|(_, queue)| queue.is_listed);
        Some(self.scan.clone()?.map(|()| listed.map(|(name, _)| name.clone()).collect()))
    }

    pub fn note_outage(&mut self) {
        self.queues.values_mut().for_each(|queue| queue.is_outdated = true);
    }

    fn keep(&mut self, name: &str, is_found: bool) -> Option<&Queue> {
        if !self.queues.contains_key(name) && self.queues.len() < MAX_QUEUES {
            let queue = Queue { last_wanted: Some(Instant::now()), ..Queue::default() };
            self.queues.insert(name.to_owned(), queue);
        }
        let queue = self.queues.get_mut(name)?;
        queue.is_listed |= is_found;
        queue.last_wanted = queue.last_wanted.map(|_| Instant::now());
        Some(queue)
    }
}

impl Queue {
    /// Whether nobody has tried to count it yet.
    pub fn is_new(&self) -> bool {
        self.counted.is_none() && self.failure.is_none()
    }

    /// `None` unless the counts are current.
    pub fn stats(&self) -> Option<&Stats> {
        let (at, stats) = self.counted.as_ref()?;
        (self.failure.is_none() && !self.is_outdated && at.elapsed() < COUNTS_LAST).then_some(stats)
    }

    /// False for a name that somebody has only typed into a URL, and of which Redis has no trace.
    pub fn may_exist(&self) -> bool {
        let has_settings = self.stats().is_some_and(|it| {
            it.paused || it.rate_limit.is_some() || it.history.is_some() || it.schedules > 0
        });
        self.is_listed || has_settings || self.sizes() != Some([0; 7])
    }

    fn sizes(&self) -> Option<[usize; 7]> {
        let Stats { pending, overdue, ready, in_flight, dead, moving, held, .. } = *self.stats()?;
        Some([pending, overdue, ready, in_flight, dead, moving, held])
    }

    fn needs_diagnosis(&self, interval: Duration) -> bool {
        let Some(Diagnosis { started, findings: Ok(findings), .. }) = &self.diagnosis else {
            return true;
        };
        let entries = self.stats().map_or(0, |stats| stats.pending).try_into().unwrap_or(u32::MAX);
        let may_be_outdated = !findings.is_empty() && self.sizes() != self.examined_sizes;
        started.elapsed() > interval
            || self.changed > Some(*started)
            || (may_be_outdated && started.elapsed() > RECHECK_AFTER + RECHECK_PER_ENTRY * entries)
    }
}
