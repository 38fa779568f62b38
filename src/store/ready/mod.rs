//! Reads and edits the ready list. `write/` adds to it, and `pop/` takes from it. `removal` removes chosen
//! values from a long list in short steps, and `notes/` says since when they have been waiting.

pub(crate) mod end;
pub(super) mod notes;
mod removal;

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use futures::Stream;
use tokio::time::Instant;

use self::end::End;
use super::context::Context;
use super::read::list_scan;
use crate::Result;
use crate::connection::{Request, parse};
use crate::host;

/// Keeps one call under the argument limit of cloud proxies.
pub(crate) const MAX_FILTER_VALUES: usize = 3000;

/// The pause between two looks at a list on which a call cannot block.
pub(crate) const POLL_INTERVAL: Duration = Duration::from_millis(200);

script! {
    ScanReady runs scan_ready.lua
    shared [entry, read_batch, value_filter]
    keys [ready]
    args { passed: usize }
    last_args clues
    returns struct ScanStep {
        read: usize,
        found: Vec<Vec<u8>>,
    }
}

script! {
    IndexOf runs index_of.lua
    shared [read_batch]
    keys [ready]
    last_args values
}

script! {
    RemoveOrClear<'a> runs remove_or_clear.lua
    shared [history, room]
    keys [ready, controls, history]
    last_keys counters
    args { host: &'a str }
    last_args payload
}

script! {
    RemoveAllCopies<'a> runs remove_all_copies.lua
    shared [history, preflight, read_batch, room]
    keys [ready, controls, history]
    last_keys counters
    args { host: &'a str }
    last_args values
}

script! {
    MoveLast<'a> runs move_last.lua
    shared [history, room]
    keys [ready, controls, history]
    given_keys [target]
    last_keys counters
    args { host: &'a str }
    returns struct Moved {
        value: Option<Vec<u8>>,
        /// The queue is paused, bounded or has a history, so a plain command cannot take the script's place.
        needs_script: bool,
    }
}

pub(crate) struct Ready(pub(super) Arc<Context>);

impl Ready {
    pub(crate) async fn len(&self) -> Result<usize> {
        self.0.call(self.query("LLEN")).await
    }

    /// The length from one attempt, or `None` if that fails.
    pub(crate) async fn len_if_reachable(&self) -> Option<usize> {
        parse(self.0.connection.attempt(&self.query("LLEN")).await.ok()?).ok()
    }

    pub(crate) async fn peek(&self, end: End) -> Result<Option<Vec<u8>>> {
        self.0.call(self.query("LINDEX").arg(if end == End::Front { 0 } else { -1 })).await
    }

    pub(crate) async fn to_vec(&self) -> Result<Vec<Vec<u8>>> {
        self.0.call(self.query("LRANGE").arg(0).arg(-1)).await
    }

    /// The list from its head, in steps of at most `most` values.
    pub(crate) fn pages(
        &self,
        most: usize,
    ) -> impl Stream<Item = Result<Vec<Vec<u8>>>> + Send + use<> {
        list_scan::pages(&self.0, &self.0.keys.ready, most)
    }

    /// The distinct payloads that contain all `clues` and that are wanted. It reads in short steps.
    pub(crate) async fn matching(
        &self,
        clues: &[Vec<u8>],
        is_wanted: impl Fn(&[u8]) -> bool,
    ) -> Result<Vec<Vec<u8>>> {
        let mut found = Vec::new();
        let mut met = HashSet::new();
        let mut passed = 0;
        loop {
            let request = ScanReady { passed }.request(&self.0.keys).arg(clues).repeatable();
            let ScanStep { read, found: payloads } = self.0.call(request).await?;
            if read == 0 {
                return Ok(found);
            }
            passed += read;
            found.extend(payloads.into_iter().filter(|it| is_wanted(it) && met.insert(it.clone())));
        }
    }

    /// The position of the first copy of any of these.
    pub(crate) async fn index_of(&self, payloads: &[Vec<u8>]) -> Result<Option<usize>> {
        let request = IndexOf {}.request(&self.0.keys).arg(payloads);
        self.0.call(request.repeatable()).await
    }

    /// Removes the first copy, and says whether there was one.
    pub(crate) async fn remove(&self, payload: &[u8]) -> Result<bool> {
        Ok(self.remove_or_clear(Some(payload)).await? > 0)
    }

    /// Removes every copy of up to [`MAX_FILTER_VALUES`] payloads, and counts them. Never repeated: a
    /// second reply would count none.
    pub(crate) async fn remove_all(&self, payloads: Vec<Vec<u8>>) -> Result<usize> {
        let script =
            RemoveAllCopies { host: host::name(), counters: self.0.found_counters().await? };
        self.0.call(script.request(&self.0.keys).arg(payloads)).await
    }

    pub(crate) async fn clear(&self) -> Result<()> {
        self.remove_or_clear(None).await.map(drop)
    }

    /// Moves the last value to the head of `target`, and waits up to `timeout` for there to be one.
    pub(crate) async fn move_last_to(
        &self,
        target: &Self,
        timeout: Duration,
    ) -> Result<Option<Vec<u8>>> {
        let connection = &self.0.connection;
        let started = Instant::now();
        let deadline = started.checked_add(timeout).filter(|_| !timeout.is_zero());
        let target = &target.0.keys.ready;
        let blocking = self.0.command("BRPOPLPUSH", &self.0.keys.ready).arg(target).arg(1);
        let blocking = &blocking.until(deadline).blocking(Duration::from_secs(1));
        let attempt = |deadline| async move {
            let link = connection.sockets.check_out(self.0.keys.slot, deadline).await?;
            let reply = connection.attempt_on(&link, blocking, deadline).await;
            connection.sockets.check_in(link);
            reply
        };
        self.0.find_counters_by(started, deadline).await?;
        loop {
            let request = MoveLast { host: host::name(), target, counters: self.0.counters() }
                .request(&self.0.keys);
            let Moved { value: mut moved, needs_script } =
                self.0.call(request.until(deadline)).await?;
            if moved.is_some() || started.elapsed() >= timeout {
                return Ok(moved);
            }
            if needs_script {
                tokio::time::sleep(POLL_INTERVAL).await;
                continue;
            }
            moved = parse(connection.retry(blocking, attempt).await?.reply)?;
            if moved.is_some() || started.elapsed() >= timeout {
                return Ok(moved);
            }
        }
    }

    /// Removes the first copy of `payload`, or with `None` all values.
    async fn remove_or_clear(&self, payload: Option<&[u8]>) -> Result<usize> {
        let script = RemoveOrClear { host: host::name(), counters: self.0.found_counters().await? };
        self.0.call(script.request(&self.0.keys).arg(payload)).await
    }

    fn query(&self, name: &'static str) -> Request {
        self.0.query(name, &self.0.keys.ready)
    }
}
