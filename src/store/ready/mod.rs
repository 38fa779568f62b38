//! Reads and edits the ready list. `writes.rs` adds to it, and `pops.rs` takes from it.

pub(crate) mod end;
mod removal;

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use futures::Stream;
use tokio::time::Instant;

use self::end::End;
use super::read::list_scan;
use super::requests::Requests;
use super::script;
use crate::Result;
use crate::connection::{Request, Script, parse};

/// Keeps one call under the argument limit of cloud proxies.
pub(crate) const MAX_FILTER_VALUES: usize = 3000;

/// The pause between two looks at a list on which a call cannot block.
pub(crate) const POLL_INTERVAL: Duration = Duration::from_millis(200);

pub(crate) struct Ready(pub(super) Arc<Requests>);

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
    pub(crate) async fn sift(
        &self,
        clues: &[Vec<u8>],
        is_wanted: impl Fn(&[u8]) -> bool,
    ) -> Result<Vec<Vec<u8>>> {
        let mut found = Vec::new();
        let mut met = HashSet::new();
        let mut passed = 0;
        loop {
            let request = self.0.script(&script::SIFT, &[&self.0.keys.ready]).repeatable();
            let (read, payloads): (usize, Vec<Vec<u8>>) =
                self.0.call(request.arg(passed).arg(clues)).await?;
            if read == 0 {
                return Ok(found);
            }
            passed += read;
            found.extend(payloads.into_iter().filter(|it| is_wanted(it) && met.insert(it.clone())));
        }
    }

    /// The position of the first copy of any of these.
    pub(crate) async fn index_of(&self, payloads: &[Vec<u8>]) -> Result<Option<usize>> {
        let request = self.0.script(&script::INDEX_OF, &[&self.0.keys.ready]).arg(payloads);
        self.0.call(request.repeatable()).await
    }

    /// Removes the first copy, and says whether there was one.
    pub(crate) async fn remove(&self, payload: &[u8]) -> Result<bool> {
        Ok(self.vacate(Some(payload)).await? > 0)
    }

    /// Removes every copy of up to [`MAX_FILTER_VALUES`] payloads, and counts them. Never repeated: a
    /// second reply would count none.
    pub(crate) async fn remove_all(&self, payloads: Vec<Vec<u8>>) -> Result<usize> {
        self.0.call(self.counting_room(&script::FILTER).await?.arg(payloads)).await
    }

    pub(crate) async fn clear(&self) -> Result<()> {
        self.vacate(None).await.map(drop)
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
        let blocking = self.command("BRPOPLPUSH").arg(target).arg(1).until(deadline);
        let blocking = &blocking.blocking(Duration::from_secs(1));
        let attempt = |deadline| async move {
            let link = connection.sockets.check_out(self.0.keys.slot, deadline).await?;
            let reply = connection.attempt_on(&link, blocking, deadline).await;
            connection.sockets.check_in(link);
            reply
        };
        self.0.find_rooms_by(started, deadline).await?;
        loop {
            let last = [&*self.0.keys.controls, target];
            let request = self.0.room_script(&script::MOVE_LAST, &[&self.0.keys.ready], &last);
            let (mut moved, needs_script): (Option<Vec<u8>>, bool) =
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
    async fn vacate(&self, payload: Option<&[u8]>) -> Result<usize> {
        self.0.call(self.counting_room(&script::VACATE).await?.arg(payload)).await
    }

    pub(super) async fn counting_room(&self, script: &'static Script) -> Result<Request> {
        self.0.connection.lifecycle.ensure_open()?;
        self.0.find_rooms(Instant::now()).await?;
        Ok(self.0.room_script(script, &[&self.0.keys.ready], &[]))
    }

    fn query(&self, name: &'static str) -> Request {
        self.0.query(name, &self.0.keys.ready)
    }

    fn command(&self, name: &'static str) -> Request {
        self.0.command(name, &self.0.keys.ready)
    }
}
