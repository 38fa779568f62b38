//! Finds the keys in which a queue's room may be counted.
//!
//! Java decides by the handle whether a queue is bounded. We decide by Redis: each script that adds or
//! removes ready values is given these keys, and counts room in those that exist. So all that a client
//! has to find out is which of them it may name.

use std::time::Duration;

use tokio::time::Instant;

use crate::connection::{Fault, Request};
use crate::store::context::Context;
use crate::{Error, Result};

/// How long a refusal of a key is trusted. An ACL can change.
const REFUSED_FOR: Duration = Duration::from_secs(60);

script! {
    ProbeCounter<'a> runs probe_counter.lua
    keys [ready]
    given_keys [counter]
}

/// What a handle's owner has said of the queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Bound {
    /// A key that Redis refuses is left out, as an ACL for a plain queue does not cover it.
    Unknown,
    /// The key is named even so, which makes the call fail instead of losing room.
    Bounded,
}

/// For each of the queue's possible counters, whether scripts are given it.
#[derive(Clone, Copy)]
pub(in crate::store) struct CounterAccess {
    is_named: [bool; 2],
    /// When to ask again. `None` if nothing was refused.
    until: Option<Instant>,
}

impl Context {
    /// The counters that `lua/room.lua` is given. Call [`find_counters`](Self::find_counters) first.
    pub(in crate::store) fn counters(&self) -> Vec<&str> {
        let is_named = self.counter_access.lock().map_or([true, false], |access| access.is_named);
        let all = self.keys.counters.iter().zip(is_named);
        all.filter(|(_, is_named)| *is_named).map(|(key, _)| key.as_str()).collect()
    }

    /// Finds the counters and returns them, for a call that a closing client refuses.
    pub(in crate::store) async fn found_counters(&self) -> Result<Vec<&str>> {
        self.connection.lifecycle.ensure_open()?;
        self.find_counters(Instant::now()).await?;
        Ok(self.counters())
    }

    /// Mostly sends nothing. The retry timeout counts from `since`.
    pub(in crate::store) async fn find_counters(&self, since: Instant) -> Result<()> {
        self.find_counters_by(since, None).await
    }

    /// Like [`find_counters`](Self::find_counters), for a call that has a timeout of its own.
    pub(in crate::store) async fn find_counters_by(
        &self,
        since: Instant,
        deadline: Option<Instant>,
    ) -> Result<()> {
        if self.knows_counters() {
            return Ok(());
        }
        let timing = Request::command("EVALSHA", self.keys.slot).since(since).until(deadline);
        let attempt =
            async |deadline| self.ask_for_counters(deadline).await.map(|()| redis::Value::Nil);
        Box::pin(self.connection.retry(&timing, attempt)).await.map(drop).map_err(Error::harmless)
    }

    /// Like [`find_counters`](Self::find_counters), in one attempt.
    pub(in crate::store) async fn try_to_find_counters(&self) -> Result<(), Fault> {
        if self.knows_counters() { Ok(()) } else { Box::pin(self.ask_for_counters(None)).await }
    }

    fn knows_counters(&self) -> bool {
        let access = *self.counter_access.lock();
        access.is_some_and(|access| access.until.is_none_or(|until| Instant::now() < until))
    }

    async fn ask_for_counters(&self, deadline: Option<Instant>) -> Result<(), Fault> {
        let mut access = CounterAccess { is_named: [false; 2], until: None };
        for (at, counter) in self.keys.counters.iter().enumerate() {
            let request = ProbeCounter { counter }.request(&self.keys);
            match self.connection.attempt_by(&request, deadline).await {
                Ok(_) => access.is_named[at] = true,
                Err(Fault::Refused(error)) if error.is_forbidden() => {
                    access.until = Some(Instant::now() + REFUSED_FOR);
                }
                Err(Fault::Lost(error)) => return Err(Fault::NotRun(error)),
                Err(fault) => return Err(fault),
            }
        }
        access.is_named[0] |= self.bound == Bound::Bounded && !access.is_named[1];
        *self.counter_access.lock() = Some(access);
        Ok(())
    }
}
