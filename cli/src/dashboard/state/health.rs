//! Judges a queue by its counts, by the doctor's findings on it, and by those on its master.

use std::time::Duration;

use redisson_queue::ErrorKind;
use redisson_queue::inspect::{Finding, Problem, Severity, Stats};

use super::snapshot::{Diagnosis, Queue};

/// The lag from which a queue is late, as in the alert `DelayedValuesAreLate` of
/// `docs/monitoring.md`.
const LATE_AFTER: Duration = Duration::from_secs(10);
/// The age of a ready value from which its queue is behind, as in the alert `ReadyValuesAreOld`.
const BEHIND_AFTER: Duration = Duration::from_secs(60);

/// In the order in which queues are listed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Fault,
    Warning,
    Unknown,
    Good,
    Idle,
}

/// The findings of a diagnosis, unless it has expired.
pub fn current_findings(diagnosis: Option<&Diagnosis>) -> impl Iterator<Item = &Finding> {
    diagnosis.filter(|it| it.is_current()).into_iter().flat_map(|it| it.findings.iter().flatten())
}

/// The findings on the queue itself. The counts are fresher than those, so this leaves out what the
/// counts show anyway, or show to be over.
pub fn own_findings(queue: &Queue) -> impl Iterator<Item = &Finding> {
    let may_have = |count: fn(&Stats) -> usize| queue.stats().is_none_or(|stats| count(stats) > 0);
    current_findings(queue.diagnosis.as_ref()).filter(move |finding| match finding.problem {
        Problem::Paused | Problem::RateLimited | Problem::Empty => false,
        Problem::NotTransferred => may_have(|stats| stats.overdue),
        Problem::ScheduleNotRun => may_have(|stats| stats.schedules),
        Problem::NotTaken => may_have(|stats| stats.ready),
        Problem::NotClaimed => may_have(|stats| stats.in_flight),
        Problem::DeadLetters => may_have(|stats| stats.dead),
        Problem::UnfinishedMove if finding.severity == Severity::Fault => {
            may_have(|stats| stats.moving)
        }
        Problem::AbandonedTake => may_have(|stats| stats.held),
        _ => true,
    })
}

/// The queue's own findings, and those on its master that stop the queue or may do so. Advice on
/// the master's settings is only on the overview.
pub fn findings<'q>(
    queue: &'q Queue,
    servers: Option<&'q Diagnosis>,
) -> impl Iterator<Item = &'q Finding> {
    let concerns = |finding: &&Finding| {
        let may_stop = match (finding.severity, finding.problem) {
            // The eviction policy is unknown where the master says nothing of its memory.
            (Severity::Unknown, problem) => {
                matches!(problem, Problem::RefusesWrites | Problem::Eviction)
            }
            (severity, _) => severity == Severity::Fault,
        };
        may_stop && (queue.master.is_none() || finding.master == queue.master)
    };
    own_findings(queue).chain(current_findings(servers).filter(concerns))
}

/// The level and the label of a queue's badge. That says "Healthy" only if the counts are current
/// and the doctor could make every check.
pub fn health(queue: &Queue, servers: Option<&Diagnosis>) -> (Level, &'static str) {
    let Some(stats) = queue.stats() else {
        return match &queue.failure {
            Some(error) if error.kind() != ErrorKind::Unavailable => (Level::Fault, "Unreadable"),
            _ => (Level::Unknown, "Unknown"),
        };
    };
    let worst = findings(queue, servers).map(|finding| finding.severity).max();
    let diagnoses =
        [queue.diagnosis.as_ref(), servers].map(|diagnosis| diagnosis.filter(|it| it.is_current()));
    match diagnoses {
        _ if worst == Some(Severity::Fault) => (Level::Fault, "Fault"),
        _ if stats.lag > LATE_AFTER => (Level::Fault, "Late"),
        _ if stats.paused => (Level::Warning, "Paused"),
        _ if stats.oldest_ready > Some(BEHIND_AFTER) => (Level::Warning, "Behind"),
        _ if worst == Some(Severity::Warning) || stats.dead > 0 => (Level::Warning, "Warning"),
        [None, _] | [_, None] => (Level::Unknown, "Not examined yet"),
        _ if worst.is_some() || diagnoses.iter().flatten().any(|it| it.findings.is_err()) => {
            (Level::Unknown, "Unknown")
        }
        _ if stats.oldest_ready.is_none() && !was_empty_lately(queue) => {
            (Level::Unknown, "Age unknown")
        }
        _ if stats.pending + stats.ready + stats.in_flight + stats.held + stats.moving == 0 => {
            (Level::Idle, "Empty")
        }
        _ => (Level::Good, "Healthy"),
    }
}

/// If so, no ready value can have waited for long, even if its age is not known.
fn was_empty_lately(queue: &Queue) -> bool {
    let mut recent = queue.history.iter().rev().take_while(|it| it.at.elapsed() < BEHIND_AFTER);
    recent.any(|point| point.ready == 0.0)
}
