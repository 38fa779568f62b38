//! The pause and the rate limit of a queue's workers, which `controls.lua` applies. The history's settings share
//! their hash, so that a blocking pop notices them too.

use std::sync::Arc;

use crate::store::context::Context;
use crate::store::history::limit::{Gap, HistoryLimit};
use crate::{Rate, Result};

pub(crate) struct Controls(pub(in crate::store) Arc<Context>);

/// The fields `paused`, `count`, `period`, `last`, `history` and `history:gap`.
pub(in crate::store) type Fields = [Option<Vec<u8>>; 6];

#[derive(Clone, Copy, Default)]
pub(crate) struct ControlState {
    pub is_paused: bool,
    pub limit: Option<Rate>,
    /// The earliest time, in epoch ms, at which the limit lets another job start.
    pub next_start: Option<f64>,
    pub history: Option<HistoryLimit>,
    pub history_gap: Option<Gap>,
}

impl Controls {
    pub(crate) async fn pause(&self) -> Result<()> {
        self.change("HSET", ("paused", 1)).await
    }

    pub(crate) async fn resume(&self) -> Result<()> {
        self.change("HDEL", "paused").await
    }

    pub(crate) async fn set_limit(&self, limit: Option<Rate>) -> Result<()> {
        match limit {
            Some(rate) => {
                let period = rate.period().as_millis();
                self.change("HSET", ("count", rate.count(), "period", period)).await
            }
            None => self.change("HDEL", &["count", "period", "last"]).await,
        }
    }

    /// Never repeated: a second copy could undo what somebody else has changed in between.
    async fn change(&self, command: &'static str, fields: impl redis::ToRedisArgs) -> Result<()> {
        let request = self.0.command(command, &self.0.keys.controls).arg(fields);
        self.0.call::<usize>(request).await.map(drop)
    }
}

pub(in crate::store) async fn read_fields(queue: &Context) -> Result<Fields> {
    let request = queue.query("HMGET", &queue.keys.controls);
    queue.call(request.arg(&["paused", "count", "period", "last", "history", "history:gap"])).await
}

impl From<Fields> for ControlState {
    fn from([paused, count, period, last, history, gap]: Fields) -> Self {
        fn number<N: std::str::FromStr>(field: Option<Vec<u8>>) -> Option<N> {
            str::from_utf8(&field?).ok()?.parse().ok()
        }
        let period = number(period).map(std::time::Duration::from_millis);
        let limit = number(count).zip(period).and_then(|(count, span)| Rate::new(count, span).ok());
        let next_start =
            limit.zip(number::<f64>(last)).map(|(rate, last)| last + 1000.0 / rate.as_per_second());
        let history = history.and_then(|stored| HistoryLimit::parse(&stored));
        let history_gap = gap.and_then(|stored| Gap::parse(&stored));
        Self { is_paused: paused.is_some(), limit, next_start, history, history_gap }
    }
}
