//! A queue's schedules. The hash `schedules` has the fields `rule:NAME` and `value:NAME` for each, and the
//! sorted set `schedule_times` has the time of its next run. While a move hands it over, that is negative.
//!
//! Only a client can work out the next time, so it reads what is due, and then offers each run with a script
//! that checks that nobody else has.

use std::sync::Arc;

use futures::future::try_join_all;

use super::context::Context;
use super::pending::entry::{Id, Row};
use crate::connection::parse;
use crate::{Error, Result};

const MAX_SCHEDULES: usize = 1000;
const MAX_NAME_BYTES: usize = 256;
const MAX_VALUE_BYTES: usize = 64 << 10;

script! {
    EditSchedule<'a> runs edit_schedule.lua
    shared [preflight]
    keys [ready, schedules, schedule_times]
    args { verb: &'a str, name: &'a [u8], rule: &'a [u8], payload: &'a [u8], time: i64, most: usize, channel: &'a str }
}

script! {
    ReadDueRuns runs due_runs.lua
    shared [clock]
    keys [schedules, schedule_times, clock]
    args { now: i64, checks_redis_clock: bool, most: usize }
    returns pub(crate) struct DueRuns {
        /// The time that it went by: the caller's, or Redis's if that is earlier.
        pub now: i64,
        pub due: Vec<DueRun>,
        /// The first run that is not due yet.
        pub next: Option<i64>,
    }
}

script! {
    OfferRun<'a> runs offer_run.lua
    shared [preflight, pending]
    keys [pending, order, drop_mode, key_index, sort_mode, resort_changes, schedules, schedule_times]
    args { name: &'a [u8], time: &'a str, rule: &'a [u8], next: i64, id: &'a [u8], channel: &'a str }
}

pub(crate) struct Schedules(pub(super) Arc<Context>);

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct StoredSchedule {
    pub name: Vec<u8>,
    /// From [`Schedule::to_stored`](crate::Schedule::to_stored).
    pub rule: Vec<u8>,
    pub payload: Vec<u8>,
    pub next_run: i64,
}

pub(crate) struct DueRun {
    /// The schedule's name, and the run's time.
    pub row: Row,
    pub rule: Vec<u8>,
}

impl redis::FromRedisValue for DueRun {
    fn from_redis_value(reply: redis::Value) -> Result<Self, redis::ParsingError> {
        let (member, score, rule) = redis::from_redis_value(reply)?;
        Ok(Self { row: Row { member, score }, rule })
    }
}

impl StoredSchedule {
    pub(crate) fn check_limits(&self) -> Result<()> {
        if !(1..=MAX_NAME_BYTES).contains(&self.name.len()) {
            return Err(Error::invalid(format_args!(
                "a schedule's name needs 1 to {MAX_NAME_BYTES} bytes"
            )));
        } else if self.payload.len() > MAX_VALUE_BYTES {
            return Err(Error::invalid("a schedule's value is limited to 64 KiB"));
        }
        Ok(())
    }
}

impl Schedules {
    /// Stores `schedule`, and says whether that changed anything. One that has the same rule keeps its next run.
    pub(crate) async fn set(
        &self,
        schedule: &StoredSchedule,
        replicas: Option<usize>,
    ) -> Result<bool> {
        Ok(self.store("set", schedule, replicas).await? == "changed")
    }

    /// Stores `schedule`, and says whether the queue has it now. A different one of that name stays.
    pub(crate) async fn add(
        &self,
        schedule: &StoredSchedule,
        replicas: Option<usize>,
    ) -> Result<bool> {
        Ok(self.store("add", schedule, replicas).await? != "taken")
    }

    /// Says whether there was one. After a lost reply that can wrongly be no.
    pub(crate) async fn remove(&self, name: &[u8], replicas: Option<usize>) -> Result<bool> {
        Ok(self.edit(self.script("remove", name), replicas).await? == "changed")
    }

    pub(crate) async fn set_suspended(&self, name: &[u8], is_suspended: bool) -> Result<()> {
        let verb = if is_suspended { "suspend" } else { "resume" };
        self.edit(self.script(verb, name), None).await.map(drop)
    }

    /// With plain commands.
    pub(crate) async fn names(&self) -> Result<Vec<Vec<u8>>> {
        Ok(self.rows().await?.into_iter().map(|row| row.member).collect())
    }

    /// With plain commands, by their next runs. A rule or a value that has been deleted is empty.
    pub(crate) async fn read_all(&self) -> Result<Vec<StoredSchedule>> {
        let read = async |row: Row| {
            let field = |kind: &str| [kind.as_bytes(), &row.member].concat();
            let request = self.0.query("HMGET", &self.0.keys.schedules);
            let [rule, payload]: [Option<Vec<u8>>; 2] =
                self.0.call(request.arg(field("rule:")).arg(field("value:"))).await?;
            let (rule, payload) = (rule.unwrap_or_default(), payload.unwrap_or_default());
            let next_run = row.deadline().saturating_abs().min(crate::clock::MAX_DEADLINE);
            Ok::<_, Error>(StoredSchedule { next_run, name: row.member, rule, payload })
        };
        let mut all = try_join_all(self.rows().await?.into_iter().map(read)).await?;
        // One that has been removed between the two reads looks damaged.
        if all.iter().any(|schedule| schedule.rule.is_empty()) {
            let names = self.names().await?;
            all.retain(|schedule| !schedule.rule.is_empty() || names.contains(&schedule.name));
        }
        all.sort_by_key(|schedule| schedule.next_run);
        Ok(all)
    }

    pub(crate) async fn due_runs(&self, now: i64, checks_redis_clock: bool) -> Result<DueRuns> {
        let script = ReadDueRuns { now, checks_redis_clock, most: MAX_SCHEDULES };
        self.0.call(script.request(&self.0.keys).repeatable()).await
    }

    /// Offers `run`, unless another client has, and has the following one come at `next`.
    pub(crate) async fn offer_run(&self, run: &DueRun, next: i64, id: Id) -> Result<bool> {
        let (DueRun { row, rule }, channel) = (run, &self.0.keys.channel);
        let script = OfferRun { name: &row.member, time: &row.score, rule, next, id: &id, channel };
        self.0.call(script.request(&self.0.keys).repeatable()).await
    }

    async fn rows(&self) -> Result<Vec<Row>> {
        let request = self.0.query("ZRANGE", &self.0.keys.schedule_times);
        self.0.call(request.arg(0).arg(MAX_SCHEDULES - 1).arg("WITHSCORES")).await
    }

    async fn store(
        &self,
        verb: &str,
        schedule: &StoredSchedule,
        replicas: Option<usize>,
    ) -> Result<String> {
        schedule.check_limits()?;
        let StoredSchedule { name, rule, payload, next_run } = schedule;
        let script = EditSchedule { rule, payload, time: *next_run, ..self.script(verb, name) };
        match self.edit(script, replicas).await? {
            full if full == "full" => {
                Err(Error::invalid(format_args!("a queue has {MAX_SCHEDULES} schedules at most")))
            }
            outcome => Ok(outcome),
        }
    }

    fn script<'a>(&'a self, verb: &'a str, name: &'a [u8]) -> EditSchedule<'a> {
        let channel = &self.0.keys.channel;
        EditSchedule { verb, name, rule: &[], payload: &[], time: 0, most: MAX_SCHEDULES, channel }
    }

    async fn edit(&self, script: EditSchedule<'_>, replicas: Option<usize>) -> Result<String> {
        self.0.connection.lifecycle.ensure_open()?;
        let request = script.request(&self.0.keys).repeatable();
        match self.0.connection.replicate(&request, replicas).await {
            Ok(answer) => parse(answer.reply),
            Err(error) => Err(self.0.explain(error).await),
        }
    }
}
