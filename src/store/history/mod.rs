//! A queue's history: its limit, and reading its events. `lua/history.lua` writes them.

pub(super) mod event;
pub(super) mod limit;

use std::sync::Arc;

use redis::Value;

use self::event::Event;
use self::limit::{Gap, HistoryLimit};
use super::context::Context;
use super::jobs::controls::{ControlState, read_fields};
use super::read::step_size::StepSize;
use crate::connection::parse;
use crate::{Result, clock, host};

/// One step reads no more, which is 16 MiB if each event has the largest value that is recorded.
const STEP_EVENTS: usize = 256;

script! {
    SetHistory<'a> runs set_history.lua
    shared [history, preflight]
    keys [controls, history]
    args { host: &'a str, limit: String, now: i64 }
}

pub(crate) struct History(pub(super) Arc<Context>);

/// Reads the events that the history had at the first step, oldest first.
pub(crate) struct EventReader {
    queue: Arc<Context>,
    step_size: StepSize,
    /// The id that was read last, and the last one to read.
    range: Option<(Option<String>, String)>,
    /// `None` while the history is off.
    pub limit: Option<HistoryLimit>,
    pub gap: Option<Gap>,
    /// The time from which on no event has been passed over.
    pub since: Option<i64>,
}

impl History {
    /// Never repeated: a second copy could undo what somebody else has set in between.
    pub(crate) async fn set_limit(&self, limit: Option<HistoryLimit>) -> Result<()> {
        let limit = limit.map(HistoryLimit::stored).transpose()?.unwrap_or_default();
        loop {
            let now = self.0.estimate_redis_time().min(clock::now());
            let script = SetHistory { host: host::name(), limit: limit.clone(), now };
            if self.0.call(script.request(&self.0.keys)).await? {
                return Ok(());
            }
        }
    }

    pub(crate) async fn reader(&self) -> Result<EventReader> {
        let queue = Arc::clone(&self.0);
        let ControlState { history: limit, history_gap: gap, .. } =
            read_fields(&queue).await?.into();
        let newest = queue.query("XREVRANGE", &queue.keys.history).arg("+").arg("-");
        let newest = match limit {
            Some(_) => entries(queue.call(newest.arg("COUNT").arg(1)).await?)?.pop(),
            None => None,
        };
        let (range, step_size) =
            (newest.map(|(id, _)| (None, id)), StepSize::for_script(STEP_EVENTS));
        Ok(EventReader { queue, step_size, range, limit, gap, since: None })
    }
}

impl EventReader {
    /// `None` at the end. If the future is dropped, no event is skipped.
    pub(crate) async fn step(&mut self) -> Result<Option<Vec<Event>>> {
        let Some((read, last)) = &mut self.range else { return Ok(None) };
        // Only a write deletes old events, and an idle queue has none.
        let oldest_kept = match self.limit {
            Some(HistoryLimit::Age(age)) => self.queue.estimate_redis_time() - clock::millis(age)?,
            _ => 0,
        };
        // The entry that was read last is read again, to see whether a trim has overtaken this reader.
        let from = read.clone().unwrap_or_else(|| oldest_kept.max(0).to_string());
        let request = self.queue.query("XRANGE", &self.queue.keys.history).arg(&from).arg(&*last);
        let request = request.arg("COUNT").arg(self.step_size.count() + 1);
        let mut entries = entries(self.queue.call(request).await?)?;
        if read.is_some() && entries.first().is_some_and(|(id, _)| *id == from) {
            entries.remove(0);
        } else {
            self.since = entries.first().and_then(|(id, _)| event::time_of(id));
        }
        let Some((id, _)) = entries.last() else {
            self.range = None;
            return Ok(None);
        };
        *read = Some(id.clone());
        self.step_size.record(entries.iter().flat_map(|(_, fields)| fields).map(Vec::len));
        Ok(Some(entries.into_iter().map(|(id, fields)| Event::parse(&id, fields)).collect()))
    }
}

/// Each entry's id, and its names and values in turn.
fn entries(reply: Vec<Value>) -> Result<Vec<(String, Vec<Vec<u8>>)>> {
    reply.into_iter().map(parse).collect()
}
