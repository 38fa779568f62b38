//! Reads and edits the ready list. `writes.rs` adds to it, and `pops.rs` takes from it.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use futures::Stream;
use tokio::time::Instant;

use super::bound::Bound;
use super::end::End;
use super::keyspace::Keyspace;
use super::{list_walk, scripts};
use crate::Result;
use crate::connection::{Request, parse};

/// Keeps one call under the argument limit of cloud proxies.
pub(crate) const MAX_FILTER_VALUES: usize = 3000;

pub(crate) struct Ready(pub(super) Arc<Keyspace>);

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
        list_walk::pages(&self.0, &self.0.keys.ready, most)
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
            let request = self.0.script(&scripts::SIFT, &[&self.0.keys.ready]).repeatable();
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
        let request = self.0.script(&scripts::INDEX_OF, &[&self.0.keys.ready]).arg(payloads);
        self.0.call(request.repeatable()).await
    }

    /// Removes the first copy, and says whether there was one.
    pub(crate) async fn remove(&self, payload: &[u8]) -> Result<bool> {
        if self.0.bound == Bound::Bounded {
            return Ok(self.vacate(Some(payload)).await? > 0);
        }
        self.0.call(self.command("LREM").arg(1).arg(payload)).await
    }

    /// Removes every copy of these, and counts them.
    pub(crate) async fn remove_all(&self, payloads: Vec<Vec<u8>>) -> Result<usize> {
        self.filter("remove", payloads).await
    }

    /// Removes all but the copies of these, and counts what went.
    pub(crate) async fn retain_all(&self, payloads: Vec<Vec<u8>>) -> Result<usize> {
        self.filter("keep", payloads).await
    }

    pub(crate) async fn clear(&self) -> Result<()> {
        if self.0.bound == Bound::Bounded {
            return self.vacate(None).await.map(drop);
        }
        // UNLINK alone would also delete a key of another type.
        self.len().await?;
        self.0.call::<usize>(self.command("UNLINK")).await.map(drop)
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
        let request = |name| self.command(name).arg(&target.0.keys.ready).until(deadline);
        let mut moved: Option<Vec<u8>> = self.0.call(request("RPOPLPUSH")).await?;

        let blocking = &request("BRPOPLPUSH").arg(1).blocking(Duration::from_secs(1));
        let attempt = |deadline| async move {
            let link = connection.sockets.check_out(self.0.keys.slot, deadline).await?;
            let reply = connection.attempt_on(&link, blocking, deadline).await;
            connection.sockets.check_in(link);
            reply
        };
        while moved.is_none() && started.elapsed() < timeout {
            connection.lifecycle.ensure_open()?;
            moved = parse(connection.retry(blocking, attempt).await?.reply)?;
        }
        Ok(moved)
    }

    /// For up to [`MAX_FILTER_VALUES`]. Never repeated: a second reply would count none of the removed values.
    /// Removes the first copy of `payload` from a bounded queue, or with `None` all values.
    async fn vacate(&self, payload: Option<&[u8]>) -> Result<usize> {
        let request = self.0.room_script(&scripts::VACATE, &[&self.0.keys.ready], &[]);
        self.0.call(request.arg(payload)).await
    }

    async fn filter(&self, verb: &str, payloads: Vec<Vec<u8>>) -> Result<usize> {
        let request = self.0.script(&scripts::FILTER, &[&self.0.keys.ready]);
        self.0.call(request.arg(verb).arg(payloads)).await
    }

    fn query(&self, name: &'static str) -> Request {
        self.0.query(name, &self.0.keys.ready)
    }

    fn command(&self, name: &'static str) -> Request {
        self.0.command(name, &self.0.keys.ready)
    }
}
