//! What is known of every queue. Pages only read it, and `rounds.rs` keeps it fresh.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};
use redisson_queue::inspect::{Finding, Stats};
use redisson_queue::{Error, Result};
use tokio::sync::watch;

pub const HISTORY: Duration = Duration::from_secs(600);
pub const MAX_QUEUES: usize = 20_000;
/// Longer than any round of counts takes, with the rest after it.
const COUNTS_LAST: Duration = Duration::from_secs(60);
/// A queue whose counts have changed since a finding is examined again after this long, and a
/// little longer for each entry that the doctor has to read.
const RECHECK_AFTER: Duration = Duration::from_secs(2);
const RECHECK_PER_ENTRY: Duration = Duration::from_micros(15);

#[derive(Default)]
pub struct Board {
    known: Mutex<Known>,
    /// Changes whenever somebody looks at a page, so that the doctor's findings are worth their cost.
    pub views: watch::Sender<()>,
}

#[derive(Default)]
pub struct Known {
    pub queues: BTreeMap<String, Queue>,
    /// How the last scan for queues went. `None` before the first has ended.
    pub scan: Option<Result<()>>,
    /// Of all masters.
    pub servers: Option<Exam>,
}

#[derive(Clone)]
pub struct Queue {
    /// The last counts that could be read, and when.
    pub counted: Option<(Instant, Stats)>,
    /// Why the last try to count failed.
    pub failure: Option<Error>,
    /// Redis has been away since the last try.
    is_outdated: bool,
    pub master: Option<String>,
    pub history: Arc<VecDeque<Point>>,
    pub exam: Option<Exam>,
    /// The sizes of its states when the last exam started.
    examined_sizes: Option<[usize; 7]>,
    /// False for a name that somebody has only typed into an address.
    pub is_listed: bool,
    /// When it was last found or viewed. `None` if it was named on the command line.
    last_wanted: Option<Instant>,
    /// When it was last changed from here.
    changed: Option<Instant>,
}

#[derive(Clone, Copy)]
pub struct Point {
    pub at: Instant,
    pub lag: f32,
    pub pending: f32,
    pub ready: f32,
}

#[derive(Clone)]
pub struct Exam {
    pub started: Instant,
    /// By then another would have ended, had anybody been looking.
    expires: Instant,
    pub findings: Result<Vec<Finding>>,
}

impl Exam {
    /// It counts for `lasts` from now.
    pub fn new(started: Instant, lasts: Duration, findings: Result<Vec<Finding>>) -> Self {
        Self { started, expires: Instant::now() + lasts, findings }
    }

    pub fn is_current(&self) -> bool {
        Instant::now() < self.expires
    }
}

impl Board {
    pub fn known(&self) -> MutexGuard<'_, Known> {
        self.known.lock()
    }

    pub fn pin(&self, name: &str) {
        self.known()
            .queues
            .insert(name.to_owned(), Queue { last_wanted: None, ..Queue::new(true) });
    }

    /// A queue that has emptied is no longer found, and stays for as long as its history lasts. Nor is
    /// one found that has only ready values and no transfer task, which has to stay.
    pub fn note_scan(&self, found: Result<Vec<String>>) {
        let mut known = self.known();
        for name in found.iter().flatten() {
            known.want(name, true);
        }
        if found.is_ok() {
            known.queues.retain(|_, queue| {
                queue.last_wanted.is_none_or(|at| at.elapsed() < HISTORY)
                    || (queue.is_listed && queue.stats().is_none_or(|stats| stats.ready > 0))
            });
        }
        known.scan = Some(found.map(drop));
    }

    pub fn note_stats(&self, name: &str, stats: Result<Stats>, master: Option<String>) {
        let mut known = self.known();
        let Some(queue) = known.queues.get_mut(name) else { return };
        (queue.failure, queue.is_outdated, queue.master) = (stats.clone().err(), false, master);
        let Ok(stats) = stats else { return };
        let history = Arc::make_mut(&mut queue.history);
        while history.front().is_some_and(|point| point.at.elapsed() > HISTORY) {
            history.pop_front();
        }
        let (at, lag) = (Instant::now(), stats.lag.as_secs_f32());
        history.push_back(Point {
            at,
            lag,
            pending: stats.pending as f32,
            ready: stats.ready as f32,
        });
        queue.counted = Some((at, stats));
    }

    /// The queues that have not been examined for `interval`, or whose findings may have been cured.
    pub fn start_exams(&self, interval: Duration) -> Vec<String> {
        let mut known = self.known();
        let due = known.queues.iter_mut().filter(|(_, queue)| queue.is_due_for_exam(interval));
        let start = |(name, queue): (&String, &mut Queue)| {
            queue.examined_sizes = queue.sizes();
            name.clone()
        };
        due.map(start).collect()
    }

    pub fn note_exams(
        &self,
        names: &[String],
        started: Instant,
        interval: Duration,
        outcome: Result<Vec<Finding>>,
    ) {
        let mut known = self.known();
        let lasts = 2 * (interval + started.elapsed());
        let mut by_queue = BTreeMap::<_, Vec<_>>::new();
        for finding in outcome.iter().flatten() {
            let mut named = finding.clone();
            crate::output::shell_commands::name_the_queue(&mut named);
            by_queue.entry(finding.queue.as_ref()).or_default().push(named);
        }
        for name in names {
            let own = by_queue.remove(&Some(name)).unwrap_or_default();
            let findings = outcome.as_ref().map(|_| own).map_err(Clone::clone);
            if let Some(queue) = known.queues.get_mut(name) {
                queue.exam = Some(Exam::new(started, lasts, findings));
            }
        }
    }

    pub fn note_change(&self, name: &str) {
        if let Some(queue) = self.known().queues.get_mut(name) {
            queue.changed = Some(Instant::now());
        }
    }
}

impl Known {
    /// Keeps the queue on the board, and gives what is known of it. `None` if the board is full.
    pub fn view(&mut self, name: &str) -> Option<&Queue> {
        self.want(name, false)
    }

    pub fn note_outage(&mut self) {
        self.queues.values_mut().for_each(|queue| queue.is_outdated = true);
    }

    fn want(&mut self, name: &str, is_found: bool) -> Option<&Queue> {
        if !self.queues.contains_key(name) && self.queues.len() < MAX_QUEUES {
            self.queues.insert(name.to_owned(), Queue::new(false));
        }
        let queue = self.queues.get_mut(name)?;
        queue.is_listed |= is_found;
        queue.last_wanted = queue.last_wanted.map(|_| Instant::now());
        Some(queue)
    }
}

impl Queue {
    fn new(is_listed: bool) -> Self {
        let last_wanted = Some(Instant::now());
        Self {
            counted: None,
            failure: None,
            is_outdated: false,
            master: None,
            examined_sizes: None,
            history: Arc::default(),
            exam: None,
            is_listed,
            last_wanted,
            changed: None,
        }
    }

    /// Whether nobody has tried to count it yet.
    pub fn is_new(&self) -> bool {
        self.counted.is_none() && self.failure.is_none()
    }

    /// `None` unless the counts are current.
    pub fn stats(&self) -> Option<&Stats> {
        let (at, stats) = self.counted.as_ref()?;
        (self.failure.is_none() && !self.is_outdated && at.elapsed() < COUNTS_LAST).then_some(stats)
    }

    /// False for a name that only an address has, and of which Redis has no trace.
    pub fn may_exist(&self) -> bool {
        let has_settings = self.stats().is_some_and(|it| it.paused || it.rate_limit.is_some());
        self.is_listed || has_settings || self.sizes() != Some([0; 7])
    }

    fn sizes(&self) -> Option<[usize; 7]> {
        let Stats { pending, overdue, ready, in_flight, dead, moving, held, .. } = *self.stats()?;
        Some([pending, overdue, ready, in_flight, dead, moving, held])
    }

    fn is_due_for_exam(&self, interval: Duration) -> bool {
        let Some(Exam { started, findings: Ok(findings), .. }) = &self.exam else { return true };
        let entries = self.stats().map_or(0, |stats| stats.pending).try_into().unwrap_or(u32::MAX);
        let may_be_cured = !findings.is_empty() && self.sizes() != self.examined_sizes;
        started.elapsed() > interval
            || self.changed > Some(*started)
            || (may_be_cured && started.elapsed() > RECHECK_AFTER + RECHECK_PER_ENTRY * entries)
    }
}
