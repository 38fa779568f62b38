//! The held lists, in which popped values stay until their callers have them. `held_list.lua` has their
//! layout, and `pop.lua` or a `BLMOVE` fills them.

use std::sync::Arc;
use std::time::Duration;

use futures::future::try_join_all;
use futures::{Stream, StreamExt, TryStreamExt, stream};
use tokio::time::Instant;

use crate::connection::{Deferred, Fault, Queued, Request, parse};
use crate::host;
use crate::job_id::JobId;
use crate::store::context::Context;
use crate::store::jobs::records::record::JobRecord;
use crate::store::jobs::release::LeaseScope;
use crate::store::jobs::settle::MAX_ERROR_CHARS;
use crate::store::ready::end::End;
use crate::{ErrorKind, Result, clock};

/// The longest that a pop into a held list blocks.
pub(super) const LONGEST_BLOCK: Duration = Duration::from_secs(600);
/// Outlasts a pop that the network held up, and that then blocked.
const CLOSED_FOR: Duration = Duration::from_secs(1800);
/// How long Redis is trusted to keep a script. A restart or a failover takes longer.
const SCRIPT_KEPT_FOR: Duration = Duration::from_millis(100);
/// The length of `MARK` in `held_list.lua`.
const MARK_BYTES: usize = 40;

script! {
    RenewHeld<'a> runs renew_held.lua
    shared [preflight, clock]
    local ["held_list"]
    keys [ready, held_leases, clock]
    given_keys [held]
    args { sent_at: i64, list_id: &'a str, lease: u128 }
}

script! {
    SettleHeld<'a> runs settle_held.lua
    shared [history, preflight, room]
    local ["held_list", "put_back"]
    keys [ready, controls, history]
    given_keys [held]
    last_keys counters
    args { host: &'a str, side: &'a str, verb: &'a str }
    last_args positions
}

script! {
    CloseHeld<'a> runs close_held.lua
    shared [history, preflight, clock, room]
    local ["held_list", "put_back"]
    keys [ready, held_leases, clock, controls, history]
    given_keys [held]
    last_keys counters
    args { host: &'a str, sent_at: i64, list_id: &'a str, side: &'a str, closed_for: u128, when: &'a str }
}

script! {
    BuryTaken<'a> runs bury_taken.lua
    shared [history, preflight, clock]
    local ["../jobs/records/job_record", "held_list"]
    keys [ready, clock, jobs, dead, controls, history]
    given_keys [held]
    args { host: &'a str, sent_at: i64, id: &'a [u8], record: Vec<u8> }
    last_args position
}

pub(crate) struct Held(pub(in crate::store) Arc<Context>);

/// Names one held list.
pub(crate) struct HeldList {
    pub(super) id: String,
    pub(super) key: String,
    /// The end of the ready list that its values come from, and go back to.
    pub(super) end: End,
}

/// Why a held list is closed.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Closing {
    /// Its owner has had the reply to every pop into it.
    Done,
    /// A pop into it may yet run, and must then take nothing.
    InDoubt,
    /// The lease on it has run out, unless that has been renewed since.
    Expired,
}

/// The values in all held lists of a queue.
#[derive(Clone, Copy, Default)]
pub(crate) struct HeldCount {
    pub values: usize,
    /// Those whose lease has run out.
    pub abandoned: usize,
}

impl Held {
    /// How long a list stays its owner's without a renewal: time to replace several silent sockets.
    pub(crate) fn lease(&self) -> Duration {
        self.0.held_lease()
    }

    /// Sends nothing to Redis.
    pub(crate) fn new_list(&self, end: End) -> HeldList {
        let random = uuid::Uuid::new_v4().as_u64_pair().1;
        self.list(format!("{}-{random:016x}", self.0.client_id), end)
    }

    /// Says whether the list is still open.
    pub(crate) async fn renew(&self, list: &HeldList) -> Result<bool> {
        let (held, list_id, lease) = (&list.key, &list.id, self.lease().as_millis());
        let request =
            RenewHeld { held, sent_at: clock::now(), list_id, lease }.request(&self.0.keys);
        parse(self.0.connection.attempt(&request).await?)
    }

    /// Where a clearing waits until its caller has the values.
    pub(crate) fn deferred(&self) -> &Arc<Deferred> {
        &self.0.connection.sockets.deferred
    }

    /// Forgets values that a caller has: those at `positions`, or with `None` all. The future sends the
    /// command again until Redis has it or the client is closed. It says whether one command was
    /// enough, so that no copy of it can still be under way.
    pub(crate) fn clear(
        &self,
        list: &HeldList,
        positions: Option<&[usize]>,
    ) -> (Queued, impl Future<Output = Result<bool>> + use<>) {
        let request = match positions {
            // Unlike UNLINK, this cannot reopen a list that has been closed.
            None => self.0.query("LTRIM", &list.key).arg(1).arg(0),
            Some(positions) => self.request_to_clear(list, positions),
        };
        let connection = Arc::clone(&self.0.connection);
        let (queued, is_confirmed) = connection.enqueue(&request);
        let clearing = async move {
            if is_confirmed.await {
                return Ok(true);
            }
            loop {
                match Box::pin(connection.call_unparsed(&request)).await {
                    Err(error) if error.is_outage() && !connection.lifecycle.is_closing() => {
                        crate::connection::Pauses::new().wait().await;
                    }
                    outcome => return outcome.map(|_| false),
                }
            }
        };
        (queued, clearing)
    }

    /// Puts the values at `positions` back on the ready list, in one attempt.
    pub(crate) async fn give_back(&self, list: &HeldList, positions: &[usize]) -> Result<()> {
        let request = self.request_to_settle(list, "return", positions);
        Ok(self.0.connection.attempt(&request).await.map(drop)?)
    }

    /// Makes a dead letter of a popped value, which is at `place` if it is held. `None` if it has gone
    /// back to the ready list meanwhile.
    pub(crate) async fn bury(
        &self,
        payload: &[u8],
        place: Option<(&HeldList, usize)>,
        error: &str,
    ) -> Result<Option<JobId>> {
        let keys = &self.0.keys;
        let id = uuid::Uuid::now_v7().into_bytes().to_vec();
        let error: String = error.chars().take(MAX_ERROR_CHARS).collect();
        let unheld = self.new_list(End::Front);
        let held = &place.map_or(&unheld, |(list, _)| list).key;
        let record = JobRecord::pack_unheld(1, &error, host::name(), payload);
        let request =
            BuryTaken { host: host::name(), held, sent_at: clock::now(), id: &id, record }
                .request(keys);
        let request = request.arg(place.map(|(_, position)| position)).repeatable();
        Ok(self.0.connection.call::<bool>(request).await?.then_some(JobId(id)))
    }

    /// Returns what is left in `list` to the ready list and ends its lease, in one attempt.
    pub(crate) async fn try_to_close(&self, list: &HeldList, why: Closing) -> Result<(), Fault> {
        self.0.connection.attempt(&self.request_to_close(list, why)).await.map(drop)
    }

    /// Like [`try_to_close`](Self::try_to_close), for a runtime that is shutting down: the command is
    /// written at once, and nothing waits for its reply.
    pub(crate) fn close_at_exit(&self, list: &HeldList) {
        let request = self.request_to_close(list, Closing::InDoubt).with_source();
        self.0.connection.enqueue(&request).0.write_before_exit();
    }

    /// The lists that have leases within `scope`, the one that was leased first in front.
    pub(crate) async fn lists_within(&self, scope: LeaseScope) -> Result<Vec<HeldList>> {
        let mut lists = self.leases().await?;
        if scope == LeaseScope::Expired {
            let now = self.0.estimate_redis_time();
            lists.retain(|(_, lease_end)| *lease_end <= now);
        }
        Ok(lists.into_iter().map(|(list, _)| list).collect())
    }

    /// Closes these lists, if their leases are still within `scope`, and counts the values that go back.
    pub(crate) async fn close_all(&self, lists: &[HeldList], scope: LeaseScope) -> Result<usize> {
        let why = if scope == LeaseScope::All { Closing::InDoubt } else { Closing::Expired };
        let mut count = 0;
        // The list that was leased first has the oldest values, so it goes in front.
        for list in lists.iter().rev() {
            self.0.find_counters(Instant::now()).await?;
            let closed = self.0.call::<usize>(self.request_to_close(list, why).repeatable()).await;
            count += closed.map_err(|error| error.after_changing(count))?;
        }
        Ok(count)
    }

    /// Returns the values of the consumers whose leases are within `scope`, and counts them.
    pub(crate) async fn release(&self, scope: LeaseScope) -> Result<usize> {
        self.close_all(&self.lists_within(scope).await?, scope).await
    }

    /// With plain commands, and so not at one instant.
    pub(in crate::store) async fn count(&self) -> Result<HeldCount> {
        let leases = self.leases().await?;
        let sizes = try_join_all(leases.iter().map(|(list, _)| self.size(list))).await?;
        let now = self.0.estimate_redis_time();
        let expired = sizes.iter().zip(&leases).filter(|(_, (_, lease_end))| *lease_end <= now);
        Ok(HeldCount { values: sizes.iter().sum(), abandoned: expired.map(|(size, _)| size).sum() })
    }

    /// The values of each list that has a lease when the first is read.
    pub(crate) fn pages(&self) -> impl Stream<Item = Result<Vec<Vec<u8>>>> + Send + use<> {
        let this = Self(Arc::clone(&self.0));
        let start = async move {
            let lists = this.lists_within(LeaseScope::All).await?;
            let read = move |list| {
                let this = Self(Arc::clone(&this.0));
                async move { this.values(&list).await }
            };
            Ok::<_, crate::Error>(stream::iter(lists).then(read))
        };
        stream::once(start).try_flatten()
    }

    /// The values in `list`, which has one batch at most.
    async fn values(&self, list: &HeldList) -> Result<Vec<Vec<u8>>> {
        let mark = sha1_smol::Sha1::from(&list.key).digest().to_string();
        let mut elements: Vec<Vec<u8>> =
            self.read(self.0.query("LRANGE", &list.key).arg(0).arg(-1)).await?;
        elements.retain(|element| !element.starts_with(mark.as_bytes()));
        Ok(elements)
    }

    async fn size(&self, list: &HeldList) -> Result<usize> {
        let length: usize = self.read(self.0.query("LLEN", &list.key)).await?;
        if length < 2 {
            return Ok(length);
        }
        let ending: Vec<u8> = self.read(self.0.query("LINDEX", &list.key).arg(-1)).await?;
        let count = ending.get(MARK_BYTES..).and_then(|digits| str::from_utf8(digits).ok());
        Ok(count.and_then(|digits| digits.parse().ok()).unwrap_or(0).min(length))
    }

    /// A list that has just been closed counts as empty.
    async fn read<R: redis::FromRedisValue + Default>(&self, request: Request) -> Result<R> {
        match self.0.connection.call(request).await {
            Err(error) if error.kind() == ErrorKind::WrongType => Ok(R::default()),
            outcome => outcome,
        }
    }

    async fn leases(&self) -> Result<Vec<(HeldList, i64)>> {
        let request =
            self.0.query("ZRANGE", &self.0.keys.held_leases).arg(0).arg(-1).arg("WITHSCORES");
        let rows: Vec<(String, f64)> = self.0.call(request).await?;
        Ok(rows.into_iter().map(|(id, end)| (self.list(id, End::Front), end as i64)).collect())
    }

    fn list(&self, id: String, end: End) -> HeldList {
        HeldList { key: self.0.keys.held(&id), id, end }
    }

    /// A program that ends now cannot answer a `NOSCRIPT`, so the script is sent along now and then.
    fn request_to_clear(&self, list: &HeldList, positions: &[usize]) -> Request {
        let request = self.request_to_settle(list, "clear", positions);
        let mut sent = self.0.clear_script_sent.lock();
        if sent.is_some_and(|at| at.elapsed() < SCRIPT_KEPT_FOR) {
            return request;
        }
        *sent = Some(Instant::now());
        request.with_source()
    }

    fn request_to_settle(&self, list: &HeldList, verb: &str, positions: &[usize]) -> Request {
        let (held, counters, side) = (&list.key, self.0.counters(), list.end.word());
        SettleHeld { host: host::name(), held, counters, side, verb }
            .request(&self.0.keys)
            .arg(positions)
            .repeatable()
    }

    fn request_to_close(&self, list: &HeldList, why: Closing) -> Request {
        let script = CloseHeld {
            host: host::name(),
            held: &list.key,
            counters: self.0.counters(),
            sent_at: clock::now(),
            list_id: &list.id,
            side: list.end.word(),
            closed_for: if why == Closing::Done { 0 } else { CLOSED_FOR.as_millis() },
            when: if why == Closing::Expired { "if expired" } else { "always" },
        };
        script.request(&self.0.keys)
    }
}

impl Context {
    pub(super) fn held_lease(&self) -> Duration {
        (6 * self.connection.settings().response_timeout).max(Duration::from_secs(3))
    }
}
