//! Judges a queue by its counts, by the doctor's findings on it, and by those on its master.

use std::time::Duration;

use redisson_queue::ErrorKind;
use redisson_queue::inspect::{Finding, Problem, Severity, Stats};

use super::snapshot::{Exam, Queue};

/// As in the manual's alert.
const LATE_AFTER: Duration = Duration::from_secs(10);

/// In the order in which queues are listed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Fault,
    Warning,
    Unknown,
    Good,
    Idle,
}

/// The findings of an exam that still counts.
pub fn current_findings(exam: Option<&Exam>) -> impl Iterator<Item = &Finding> {
    exam.filter(|exam| exam.is_current())
        .into_iter()
        .flat_map(|exam| exam.findings.iter().flatten())
}

/// Without those that the counts show, or show to be cured, since counts are fresher.
pub fn own_findings(queue: &Queue) -> impl Iterator<Item = &Finding> {
    let may_have = |count: fn(&Stats) -> usize| queue.stats().is_none_or(|stats| count(stats) > 0);
    current_findings(queue.exam.as_ref()).filter(move |finding| match finding.problem {
        Problem::Paused | Problem::RateLimited | Problem::Empty => false,
        Problem::NotTransferred => may_have(|stats| stats.overdue),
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

/// Its own findings, and those on its master that stop it or may do so. Advice on the master's
/// settings is only on the first page.
pub fn findings<'q>(
    queue: &'q Queue,
    servers: Option<&'q Exam>,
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

/// It says "Healthy" only if the counts are current and the doctor has seen all.
pub fn health(queue: &Queue, servers: Option<&Exam>) -> (Level, &'static str) {
    let Some(stats) = queue.stats() else {
        return match &queue.failure {
            Some(error) if error.kind() != ErrorKind::Unavailable => (Level::Fault, "Unreadable"),
            _ => (Level::Unknown, "Unknown"),
        };
    };
    let worst = findings(queue, servers).map(|finding| finding.severity).max();
    let exams = [queue.exam.as_ref(), servers].map(|exam| exam.filter(|exam| exam.is_current()));
    match exams {
        _ if worst == Some(Severity::Fault) => (Level::Fault, "Fault"),
        _ if stats.lag > LATE_AFTER => (Level::Fault, "Late"),
        _ if stats.paused => (Level::Warning, "Paused"),
        _ if worst == Some(Severity::Warning) || stats.dead > 0 => (Level::Warning, "Warning"),
        [None, _] | [_, None] => (Level::Unknown, "Not examined yet"),
        _ if worst.is_some() || exams.iter().flatten().any(|exam| exam.findings.is_err()) => {
            (Level::Unknown, "Unknown")
        }
        _ if stats.pending + stats.ready + stats.in_flight + stats.held + stats.moving == 0 => {
            (Level::Idle, "Empty")
        }
        _ => (Level::Good, "Healthy"),
    }
}
