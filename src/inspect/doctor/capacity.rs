//! Diagnoses the room of a bounded queue.

use super::finding::{Finding, Problem, Severity};
use crate::store::{Occupancy, Store};
use crate::{ErrorKind, Result};

/// The room of a bounded queue at one time.
pub(super) enum RoomSample {
    NotBounded,
    /// With whether the counts changed while they were being read.
    Counted(Occupancy, bool),
    /// With the finding that says why.
    Unreadable(Finding),
}

impl RoomSample {
    pub(super) async fn take(store: &Store) -> Result<Self> {
        let seen = match store.capacity.counters().await?.as_deref() {
            Some([]) => return Ok(Self::NotBounded),
            Some([_]) => best_of_several(store).await,
            Some(both) => {
                let summary = format!("the bounded queue's room is counted in two keys: {both:?}");
                let mut finding = Finding::new(Problem::LostRoom, Severity::Fault, summary);
                finding.cure =
                    "with a prefix, Redisson uses the first since 3.23.4 and the second \
                    before; delete the key that Java does not use"
                        .into();
                return Ok(Self::Unreadable(finding));
            }
            None => {
                let summary =
                    "if the queue is bounded, its room was not examined: this user may not read it";
                let mut finding =
                    Finding::new(Problem::NotExamined, Severity::Unknown, summary.into());
                finding.cure = "allow this user to read the keys redisson_bqs:*".into();
                return Ok(Self::Unreadable(finding));
            }
        };
        match seen {
            Ok(sample) => Ok(sample),
            Err(error) if error.kind() == ErrorKind::WrongType => {
                let summary =
                    format!("wrong type: the room of a bounded queue cannot be read: {error}");
                Ok(Self::Unreadable(Finding::new(Problem::WrongType, Severity::Fault, summary)))
            }
            Err(error) => Err(error),
        }
    }

    /// Whether places seem to be lost or in excess. Java gives room back a moment after each take,
    /// so only a second sample can tell.
    pub(super) fn needs_second_look(&self) -> bool {
        let Self::Counted(seen, _) = self else { return false };
        missing(seen).map_or(seen.room + seen.values <= 0, |places| places != 0)
    }

    /// What is wrong with the room, by this sample and by the `later` one if that was needed.
    pub(super) fn judge(self, later: Option<Self>) -> Option<Finding> {
        let (before, after, is_busy) = match (self, later) {
            (_, Some(Self::Unreadable(finding))) | (Self::Unreadable(finding), _) => {
                return Some(finding);
            }
            (Self::Counted(before, was_busy), Some(Self::Counted(after, is_busy))) => {
                (before, after, was_busy || is_busy || before != after)
            }
            (Self::Counted(only, is_busy), None) => (only, only, is_busy),
            _ => return None,
        };
        let Occupancy { room, values, capacity } = after;
        let has_no_places =
            !is_busy && [before, after].iter().all(|seen| seen.room + seen.values <= 0);
        let state = format!("it holds {values} values and has room for {room}");
        let (problem, severity, summary) = match (capacity, missing(&before), missing(&after)) {
            (Some(capacity), Some(1..), Some(1..)) if is_busy => {
                let summary = format!(
                    "some of the bounded queue's {capacity} places are lost, unless Java's takes are just giving them back: {state}"
                );
                (Problem::LostRoom, Severity::Unknown, summary)
            }
            (Some(capacity), Some(first @ 1..), Some(second @ 1..)) => {
                let lost = first.min(second);
                let summary =
                    format!("{lost} of the bounded queue's {capacity} places are lost: {state}");
                (Problem::LostRoom, Severity::Fault, summary)
            }
            (Some(capacity), Some(..=-1), Some(..=-1)) => {
                let summary =
                    format!("the bounded queue has more than its {capacity} places: {state}");
                (Problem::ExcessRoom, Severity::Warning, summary)
            }
            (Some(_), ..) => return None,
            (None, ..) if has_no_places => (
                Problem::LostRoom,
                Severity::Fault,
                format!("the bounded queue has lost all its places: {state}"),
            ),
            (None, ..) => {
                let summary = format!(
                    "Java does not store a capacity, so room may be lost unless the capacity is {}: {state}",
                    room + values
                );
                (Problem::LostRoom, Severity::Unknown, summary)
            }
        };
        Some(Finding::new(problem, severity, summary))
    }
}

/// Reads the room several times, and keeps the reading with the fewest places missing. That is the
/// one least likely to fall between a Java take and its giving the room back.
async fn best_of_several(store: &Store) -> Result<RoomSample> {
    const LOOKS: usize = 8;
    let mut looks = Vec::new();
    for _ in 0..LOOKS {
        looks.extend(store.capacity.occupancy().await?);
    }
    let is_busy = looks.iter().any(|look| Some(look) != looks.first());
    let best = looks.into_iter().max_by_key(|look| look.room + look.values);
    Ok(best.map_or(RoomSample::NotBounded, |best| RoomSample::Counted(best, is_busy)))
}

/// How many places are neither free nor taken. `None` if the capacity is not known.
fn missing(seen: &Occupancy) -> Option<i64> {
    seen.capacity.map(|capacity| capacity - seen.room - seen.values)
}
