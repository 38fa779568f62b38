//! Moves a hand-written sorted-set queue into a Redisson one.

use std::fmt;
use std::time::SystemTime;

use super::inspector::Inspector;
use crate::store::{Scale, SourceSet};
use crate::{Error, Result, clock};

/// As epoch milliseconds these are 1973 and 5138, so a score outside them is in another unit.
const EARLIEST_BELIEVABLE: i64 = 100_000_000_000;
const LATEST_BELIEVABLE: i64 = 100_000_000_000_000;

/// The unit of the scores in a sorted set that is [adopted](Inspector::adopt).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ScoreUnit {
    /// Milliseconds since the Unix epoch, even if that puts the deadlines in 1970.
    Milliseconds,
    /// Seconds since the Unix epoch.
    Seconds,
}

/// Moves the members of your own sorted set, the *source*, into a queue as pending values. Each
/// member must be an encoded value, and its score the deadline. Made by [`Inspector::adopt`].
///
/// Each step is atomic, so a value is always in exactly one of the source and the queue. Old
/// producers may go on adding to the source, but can no longer change or remove a member that has
/// moved.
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
    /// How many members the source has.
    pub values: usize,
    /// The earliest and the latest deadline, or `None` if the source is empty.
    pub deadlines: Option<(SystemTime, SystemTime)>,
}

impl Inspector {
    /// Prepares to move the members of the sorted set `source` into `queue`. `source` is a whole
    /// Redis key, which does not get the client's prefix. This sends nothing to Redis.
    ///
    /// # Errors
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) if:
    /// - `queue` is not a [valid name](Inspector#queue-names);
    /// - `source` is the key of the queue's ready list, or one of the `redisson_delay_queue*` keys
    ///   of any queue;
    /// - on a Cluster, `source` is in another slot than the queue.
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// let mut redis = redis::Client::open(server.url())?;
    /// redis::cmd("ZADD").arg("timeouts").arg(1_700_000_000_000_i64).arg("7").exec(&mut redis)?;
    ///
    /// assert_eq!(client.inspector().adopt("timeouts", "orders")?.run().await?, 1);
    /// let orders = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?;
    /// assert_eq!(orders.take().await?, 7);
    /// # Ok(()) }
    /// ```
    pub fn adopt(&self, source: &str, queue: &str) -> Result<Adoption> {
        let source = self.catalog.open(queue)?.source_set(source)?;
        Ok(Adoption { queue: queue.to_owned(), source, unit: None })
    }
}

impl Adoption {
    /// Sets the unit of the source's scores. Without this call, each score must look like
    /// milliseconds: a time between the years 1973 and 5138. A score of zero or less is due at once
    /// in any unit.
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// use redisson_queue::inspect::ScoreUnit;
    ///
    /// let mut redis = redis::Client::open(server.url())?;
    /// redis::cmd("ZADD").arg("timeouts").arg(1_700_000_000).arg("7").exec(&mut redis)?;
    ///
    /// let adoption = client.inspector().adopt("timeouts", "orders")?;
    /// assert!(adoption.plan().await.is_err());
    /// assert_eq!(adoption.unit(ScoreUnit::Seconds).run().await?, 1);
    /// # Ok(()) }
    /// ```
    pub fn unit(mut self, unit: ScoreUnit) -> Self {
        self.unit = Some(unit);
        self
    }

    /// Checks the source's type and scores, and reports what would move. This changes nothing.
    ///
    /// # Errors
    /// - [`WrongType`](crate::ErrorKind::WrongType) if the source exists and is not a sorted set.
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if a score is too large for a deadline, or
    ///   if no [`unit`](Self::unit) is set and a score looks like seconds.
    /// - The other [errors that any call can give](crate::Error#errors-that-any-call-can-give).
    ///
    /// # Cancel safety
    /// This method only reads, so dropping its future changes nothing.
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// use std::time::{Duration, UNIX_EPOCH};
    ///
    /// let mut redis = redis::Client::open(server.url())?;
    /// redis::cmd("ZADD").arg("timeouts").arg(1_700_000_000_000_i64).arg("7").exec(&mut redis)?;
    ///
    /// let plan = client.inspector().adopt("timeouts", "orders")?.plan().await?;
    /// let deadline = UNIX_EPOCH + Duration::from_secs(1_700_000_000);
    /// assert_eq!((plan.values, plan.deadlines), (1, Some((deadline, deadline))));
    /// # Ok(()) }
    /// ```
    pub async fn plan(&self) -> Result<AdoptionPlan> {
        let values = self.source.len().await?;
        let mut deadlines = Vec::new();
        // These are the lowest score, the lowest above zero and the highest. A score of zero or
        // less is due now in any unit, so it says nothing about the unit.
        for score in self.source.extreme_scores().await? {
            deadlines.push(clock::time(self.deadline(score)?));
        }
        Ok(AdoptionPlan {
            values,
            deadlines: deadlines.first().copied().zip(deadlines.last().copied()),
        })
    }

    /// Moves the source's earliest members, up to 1,000, and returns how many. Zero means that the
    /// source is empty. Call this in a loop to follow a source that is still written to.
    ///
    /// # Errors
    /// As for [`plan`](Self::plan), but a bad score fails the call only once its member is the earliest.
    /// That member and those after it stay in the source. After any error it is safe to call again.
    ///
    /// # Cancel safety
    /// If the future is dropped, the step happens either wholly or not at all. Only its count is
    /// lost.
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// let mut redis = redis::Client::open(server.url())?;
    /// redis::cmd("ZADD").arg("timeouts").arg(1_700_000_000_000_i64).arg("7").exec(&mut redis)?;
    ///
    /// let mut adoption = client.inspector().adopt("timeouts", "orders")?;
    /// assert_eq!(adoption.step().await?, 1);
    /// assert_eq!(adoption.step().await?, 0);
    /// # Ok(()) }
    /// ```
    pub async fn step(&mut self) -> Result<usize> {
        let step = self.source.step(self.scale()).await?;
        match step.refused_score {
            Some(score) if step.moved == 0 => self.deadline(score).map(|_| 0),
            _ => Ok(step.moved),
        }
    }

    /// Checks the source as [`plan`](Self::plan) does, then takes [steps](Self::step) until as many
    /// members have moved as the source had, or the source is empty. Returns how many moved.
    /// See [`Inspector::adopt`] for an example.
    ///
    /// # Errors
    /// As for [`plan`](Self::plan). [`Error::may_have_applied`] is true if some members may have moved
    /// before the error.
    ///
    /// # Cancel safety
    /// If the future is dropped, some members may have moved, and the rest are still in the source.
    /// A new adoption moves those.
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
