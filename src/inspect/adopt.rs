//! Moves a hand-written sorted-set queue into a Redisson one.

use std::fmt;
use std::time::SystemTime;

use super::inspector::Inspector;
use crate::store::{Scale, SourceSet};
use crate::{Error, Result, clock};

/// As epoch milliseconds these are 1973 and 5138, so a score outside them is in another unit.
const EARLIEST_BELIEVABLE: i64 = 100_000_000_000;
const LATEST_BELIEVABLE: i64 = 100_000_000_000_000;

/// What the scores of an adopted sorted set count, from the epoch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ScoreUnit {
    /// Milliseconds, even if that puts them in 1970.
    Milliseconds,
    /// Seconds.
    Seconds,
}

/// The move of a sorted set whose members are payloads and whose scores are deadlines, from
/// [`Inspector::adopt`].
///
/// Each step is atomic, so a value is always in exactly one of the two. Old producers may go on
/// adding, but can no longer change or remove a member that has moved.
#[must_use = "an adoption does nothing until it is run"]
pub struct Adoption {
    queue: String,
    source: SourceSet,
    unit: Option<ScoreUnit>,
}

/// What an [`Adoption`] would move.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct AdoptionPlan {
    /// How many values.
    pub values: usize,
    /// The first and last deadline.
    pub deadlines: Option<(SystemTime, SystemTime)>,
}

impl Inspector {
    /// Prepares to move the sorted set `source`, whose name gets no prefix, into `queue`.
    ///
    /// # Errors
    /// If `source` is a key of a queue or, on a Cluster, in another slot than this one.
    pub fn adopt(&self, source: &str, queue: &str) -> Result<Adoption> {
        let source = self.catalog.open(queue)?.source_set(source)?;
        Ok(Adoption { queue: queue.to_owned(), source, unit: None })
    }
}

impl Adoption {
    /// Says what the scores count. Without it they must look like milliseconds.
    pub fn unit(mut self, unit: ScoreUnit) -> Self {
        self.unit = Some(unit);
        self
    }

    /// Checks the source, and says what would move. It changes nothing.
    ///
    /// # Errors
    /// If the source is no sorted set, or the unit of its scores is in doubt.
    pub async fn plan(&self) -> Result<AdoptionPlan> {
        let values = self.source.len().await?;
        let mut deadlines = Vec::new();
        // A score of zero or less is due now in any unit, so the first above it is tried too.
        for score in self.source.extreme_scores().await? {
            deadlines.push(clock::time(self.deadline(score)?));
        }
        Ok(AdoptionPlan {
            values,
            deadlines: deadlines.first().copied().zip(deadlines.last().copied()),
        })
    }

    /// Moves the earliest values, up to 1,000, and counts them. Zero means that the source is empty.
    /// Call it in a loop to follow a source that is still written to.
    pub async fn step(&mut self) -> Result<usize> {
        let step = self.source.step(self.scale()).await?;
        match step.refused_score {
            Some(score) if step.moved == 0 => self.deadline(score).map(|_| 0),
            _ => Ok(step.moved),
        }
    }

    /// Checks the source, then moves as many values as it has now. Returns how many.
    pub async fn run(mut self) -> Result<usize> {
        let values = self.plan().await?.values;
        let mut moved = 0;
        while moved < values {
            match self.step().await.map_err(|error| error.after_changing(moved))? {
                0 => break,
                count => moved += count,
            }
        }
        Ok(moved)
    }

    fn scale(&self) -> Scale {
        match self.unit {
            None => Scale {
                millis_per_unit: 1,
                lowest: EARLIEST_BELIEVABLE,
                highest: LATEST_BELIEVABLE,
            },
            Some(ScoreUnit::Milliseconds) => {
                Scale { millis_per_unit: 1, lowest: 0, highest: clock::MAX_DEADLINE }
            }
            Some(ScoreUnit::Seconds) => {
                Scale { millis_per_unit: 1000, lowest: 0, highest: LATEST_BELIEVABLE }
            }
        }
    }

    fn deadline(&self, score: f64) -> Result<i64> {
        let Scale { millis_per_unit, lowest, highest } = self.scale();
        let problem = match ((score * millis_per_unit as f64).ceil() as i64).max(0) {
            deadline if deadline > highest => "is too large for a deadline in this unit",
            deadline if deadline > 0 && deadline < lowest => {
                "looks like epoch seconds, not milliseconds: say which unit it is in"
            }
            deadline => return Ok(deadline),
        };
        Err(Error::invalid(format_args!("the score {score} in {:?} {problem}", self.source.key())))
    }
}

impl fmt::Debug for Adoption {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Adoption")
            .field("source", &self.source.key())
            .field("queue", &self.queue)
            .finish_non_exhaustive()
    }
}
