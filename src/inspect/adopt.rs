//! Moves a hand-written sorted-set queue into a Redisson one.

use std::fmt;
use std::sync::Arc;
use std::time::SystemTime;

use super::Inspector;
use crate::connection::slot;
use crate::layout::{self, entry, scripts};
use crate::queue::Core;
use crate::{Error, ErrorKind, Result, clock};

/// As epoch milliseconds these are 1973 and 5138, so a score outside them is in another unit.
const BELIEVABLE: (i64, i64) = (100_000_000_000, 100_000_000_000_000);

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
    core: Arc<Core>,
    source: String,
    unit: Option<ScoreUnit>,
    ids: u64,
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
        let core = self.context.queue(queue)?;
        if source == core.keys.ready {
            return Err(Error::invalid(
                "the queue needs another name than the sorted set: that becomes its ready list",
            ));
        }
        if layout::names_in(source).is_some() {
            return Err(Error::invalid(format_args!(
                "{source:?} already belongs to a Redisson queue"
            )));
        }
        if self.context.connection.is_cluster() && slot(source) != core.keys.slot {
            let tagged =
                if source.contains('{') { source.to_owned() } else { format!("{{{source}}}") };
            return Err(Error::invalid(format_args!(
                "on a Cluster, only a move within one slot is atomic: give the queue a name such as \"{tagged}:queue\""
            )));
        }
        Ok(Adoption { core, source: source.to_owned(), unit: None, ids: fastrand::u64(..1 << 39) })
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
        let command = |name| self.core.keys.command(name, &self.source).repeatable();
        let kind: String = self.core.call(command("TYPE")).await?;
        if kind != "zset" && kind != "none" {
            return Err(Error::new(
                ErrorKind::WrongType,
                format_args!("{:?} is a {kind}, not a sorted set", self.source),
            ));
        }
        let values = self.core.call(command("ZCARD")).await?;
        let mut deadlines = Vec::new();
        // A score of zero or less is due now in any unit, so the first above it is tried too.
        for (name, from, to) in [
            ("ZRANGEBYSCORE", "-inf", "+inf"),
            ("ZRANGEBYSCORE", "(0", "+inf"),
            ("ZREVRANGEBYSCORE", "+inf", "-inf"),
        ] {
            let request =
                command(name).arg(from).arg(to).arg("WITHSCORES").arg("LIMIT").arg(0).arg(1);
            for (_, score) in self.core.call::<Vec<(Vec<u8>, f64)>>(request).await? {
                deadlines.push(clock::time(self.deadline(score)?));
            }
        }
        Ok(AdoptionPlan {
            values,
            deadlines: deadlines.first().copied().zip(deadlines.last().copied()),
        })
    }

    /// Moves the earliest values, up to 1,000, and counts them. Zero means that the source is empty.
    /// Call it in a loop to follow a source that is still written to.
    pub async fn step(&mut self) -> Result<usize> {
        let (keys, (factor, lowest, highest)) = (&self.core.keys, self.scale());
        self.ids += 1;
        let request = keys.pending_script(&scripts::ADOPT, &[&self.source]).arg(&keys.channel);
        let request =
            request.arg(factor).arg(lowest).arg(highest).arg(&entry::id_start(self.ids)[..]);
        match self.core.call::<(usize, Option<f64>)>(request).await? {
            (0, Some(score)) => self.deadline(score).map(|_| 0),
            (moved, _) => Ok(moved),
        }
    }

    /// Checks the source, then moves as many values as it has now. Returns how many.
    pub async fn run(mut self) -> Result<usize> {
        let (values, mut moved) = (self.plan().await?.values, 0);
        while moved < values {
            match self.step().await.map_err(|error| error.after_changing(moved))? {
                0 => break,
                count => moved += count,
            }
        }
        Ok(moved)
    }

    /// Milliseconds in a unit, and the lowest and highest deadline to accept.
    fn scale(&self) -> (i64, i64, i64) {
        match self.unit {
            None => (1, BELIEVABLE.0, BELIEVABLE.1),
            Some(ScoreUnit::Milliseconds) => (1, 0, clock::MAX_DEADLINE),
            Some(ScoreUnit::Seconds) => (1000, 0, BELIEVABLE.1),
        }
    }

    fn deadline(&self, score: f64) -> Result<i64> {
        let (factor, lowest, highest) = self.scale();
        let problem = match ((score * factor as f64).ceil() as i64).max(0) {
            deadline if deadline > highest => "is too large for a deadline in this unit",
            deadline if deadline > 0 && deadline < lowest => {
                "looks like epoch seconds, not milliseconds: say which unit it is in"
            }
            deadline => return Ok(deadline),
        };
        Err(Error::invalid(format_args!("the score {score} in {:?} {problem}", self.source)))
    }
}

impl fmt::Debug for Adoption {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Adoption")
            .field("source", &self.source)
            .field("queue", &self.core.name)
            .finish_non_exhaustive()
    }
}
