//! What is known of every queue. Pages only read it, and `rounds.rs` keeps it fresh.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};
use redisson_queue::Result;
use redisson_queue::inspect::{Finding, Problem, Severity, Stats};
use tokio::sync::Notify;

pub const HISTORY: Duration = Duration::from_secs(600);
pub const MAX_QUEUES: usize = 20_000;
/// As in the manual's alert.
const LATE_AFTER: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Board {
    known: Mutex<Known>,
    /// Somebody looks at a page, so the doctor's findings are worth their cost.
    pub viewed: Notify,
}

#[derive(Default)]
pub struct Known {
    pub queues: BTreeMap<String, Queue>,
    /// How the last scan for queues went. `None` before the first has ended.
    pub scan: Option<Result<()>>,
    pub server_findings: Vec<Finding>,
}

#[derive(Clone)]
pub struct Queue {
    pub stats: Option<Result<Stats>>,
    pub history: Arc<VecDeque<Point>>,
    exam: Option<Exam>,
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

/// In the order in which queues are listed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Fault,
    Warning,
    Unknown,
    Good,
    Idle,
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

    /// Keeps the queue on the board, and gives what is known of it. `None` if the board is full.
    pub fn view(&self, name: &str) -> Option<Queue> {
        self.known().want(name, false).cloned()
    }

    pub fn note_stats(&self, name: &str, stats: Result<Stats>) {
        let mut known = self.known();
        let Some(queue) = known.queues.get_mut(name) else { return };
        if let Ok(Stats { lag, pending, ready, .. }) = stats {
            let history = Arc::make_mut(&mut queue.history);
            while history.front().is_some_and(|point| point.at.elapsed() > HISTORY) {
                history.pop_front();
            }
            let (pending, ready) = (pending as f32, ready as f32);
            history.push_back(Point { at: Instant::now(), lag: lag.as_secs_f32(), pending, ready });
        }
        queue.stats = Some(stats);
    }

    /// The queues that have not been examined for `interval`, or since they were changed.
    pub fn due_for_exam(&self, interval: Duration) -> Vec<String> {
        let is_due = |queue: &Queue| match &queue.exam {
            Some(Exam { started, findings: Ok(_), .. }) => {
                started.elapsed() > interval || queue.changed > Some(*started)
            }
            _ => true,
        };
        self.known()
            .queues
            .iter()
            .filter(|(_, queue)| is_due(queue))
            .map(|(name, _)| name.clone())
            .collect()
    }

    pub fn note_exam(
        &self,
        names: &[String],
        started: Instant,
        interval: Duration,
        outcome: Result<Vec<Finding>>,
    ) {
        let mut known = self.known();
        let expires = Instant::now() + 2 * (interval + started.elapsed());
        let mut by_queue = BTreeMap::<_, Vec<_>>::new();
        for finding in outcome.iter().flatten() {
            by_queue.entry(finding.queue.as_ref()).or_default().push(finding.clone());
        }
        if outcome.is_ok() {
            known.server_findings = by_queue.remove(&None).unwrap_or_default();
        }
        for name in names {
            let own = by_queue.remove(&Some(name)).unwrap_or_default();
            let findings = outcome.as_ref().map(|_| own).map_err(Clone::clone);
            if let Some(queue) = known.queues.get_mut(name) {
                queue.exam = Some(Exam { started, expires, findings });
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
            stats: None,
            history: Arc::default(),
            exam: None,
            is_listed,
            last_wanted,
            changed: None,
        }
    }

    pub fn stats(&self) -> Option<&Stats> {
        self.stats.as_ref()?.as_ref().ok()
    }

    pub fn current_exam(&self) -> Option<&Exam> {
        self.exam.as_ref().filter(|exam| Instant::now() < exam.expires)
    }

    /// Without those that the counts show, which are fresher.
    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        let all = self.current_exam().into_iter().flat_map(|exam| exam.findings.iter().flatten());
        all.filter(|finding| match finding.problem {
            Problem::Paused | Problem::RateLimited | Problem::Empty => false,
            Problem::DeadLetters => self.stats().is_some_and(|stats| stats.dead > 0),
            _ => true,
        })
    }

    /// It says "Healthy" only if the counts are current and the doctor has seen all.
    pub fn health(&self, is_connected: bool) -> (Level, &'static str) {
        let stats = match &self.stats {
            _ if !is_connected => return (Level::Unknown, "Unknown"),
            None => return (Level::Unknown, "Not counted yet"),
            Some(Err(_)) => return (Level::Fault, "Unreadable"),
            Some(Ok(stats)) => stats,
        };
        let worst = self.findings().map(|finding| finding.severity).max();
        match self.current_exam() {
            _ if worst == Some(Severity::Fault) => (Level::Fault, "Fault"),
            _ if stats.lag > LATE_AFTER => (Level::Fault, "Late"),
            _ if stats.paused => (Level::Warning, "Paused"),
            _ if worst == Some(Severity::Warning) || stats.dead > 0 => (Level::Warning, "Warning"),
            None => (Level::Unknown, "Not examined yet"),
            Some(exam) if worst.is_some() || exam.findings.is_err() => (Level::Unknown, "Unknown"),
            _ if stats.pending + stats.ready + stats.in_flight + stats.held + stats.moving == 0 => {
                (Level::Idle, "Empty")
            }
            _ => (Level::Good, "Healthy"),
        }
    }
}
