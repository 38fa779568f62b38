//! Pops from the ready list. A pop is sent once, since a repeat would pop other values. `held` sees to the
//! lists in which popped values stay until their callers have them.

pub(crate) mod held;

use std::pin::pin;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use redis::Value;
use tokio::time::timeout;

use self::held::{Held, HeldList, LONGEST_BLOCK};
use super::context::Context;
use super::ready::end::End;
use crate::connection::{Fault, Link, Request, parse};
use crate::host;
use crate::{Result, clock};

/// Redis rounds a timeout down to milliseconds, and takes zero for no limit.
const SHORTEST_BLOCK: Duration = Duration::from_millis(3);

pub(crate) type Payloads = Vec<Vec<u8>>;

/// Where a script leaves a copy of what it pops.
#[derive(Clone, Copy)]
pub(crate) enum Hold<'a> {
    /// Nowhere. The value that a `BLPOP` has just taken, if there is one, is put back first.
    Nowhere(Option<&'a [u8]>),
    In(&'a HeldList),
    /// The list is leased even if nothing is popped, since a blocking pop is to fill it next.
    InAndLease(&'a HeldList),
}

script! {
    Pop<'a> runs pop.lua
    shared [history, preflight, clock, room, read_batch]
    local ["held_list", "put_back"]
    keys [ready, held_leases, clock, controls, history]
    given_keys [held]
    last_keys counters
    args { host: &'a str, sent_at: i64, list_id: &'a str, side: &'a str, most: usize, lease: u128, hold: &'a str }
    last_args taken
    returns #[derive(Default)] pub(crate) struct Popped {
        /// The value that was nearest the popped end comes first.
        pub values: Payloads,
        /// More can be popped at once.
        pub has_more: bool,
        pub is_paused: bool,
        /// The queue has a capacity or controls, which only the script sees to.
        pub needs_script: bool,
        /// The held list has been closed, so nothing was popped.
        pub is_closed: bool,
    }
}

script! {
    Wake<'a> runs wake.lua
    shared [preflight]
    keys []
    given_keys [wake]
}

/// What a pop with a plain command brought.
pub(crate) struct PoppedOne {
    pub value: Option<Vec<u8>>,
    /// The queue may be bounded or paused, so the value has to go through the pop script.
    pub needs_script: bool,
}

/// A pop that holds nothing takes an `on_late`. If it gives up on its reply, `on_late` is called
/// afterwards with the values that still come, or with `None` once it is clear that the reply is lost.
pub(crate) struct Pops {
    queue: Arc<Context>,
    /// For each end, a list that a `BLPOP` waits on too, so that we can end that pop.
    wake_keys: OnceLock<[String; 2]>,
}

impl Pops {
    pub(super) fn new(queue: Arc<Context>) -> Self {
        Self { queue, wake_keys: OnceLock::new() }
    }

    /// Pops up to `most` values without blocking.
    pub(crate) async fn pop(
        &self,
        end: End,
        most: usize,
        hold: Hold<'_>,
        on_late: impl Fn(Option<Payloads>) + Send + Sync + 'static,
    ) -> Result<Popped, Fault> {
        let queue = &self.queue;
        queue.try_to_find_counters().await?;
        let script = |list: &HeldList, lease: Duration, hold| {
            let (held, list_id, side) = (&list.key, &list.id, list.end.word());
            let (counters, sent_at, lease) = (queue.counters(), clock::now(), lease.as_millis());
            Pop { host: host::name(), held, counters, sent_at, list_id, side, most, lease, hold }
                .request(&queue.keys)
        };
        let request = match hold {
            Hold::In(list) => script(list, queue.held_lease(), "held"),
            Hold::InAndLease(list) => script(list, queue.held_lease(), "held, will block"),
            Hold::Nowhere(taken) => {
                let unused = Held(Arc::clone(queue)).new_list(end);
                let values = |reply| parse::<Popped>(reply).map(|popped| popped.values);
                with_late_reply(
                    script(&unused, Duration::ZERO, "unheld").arg(taken),
                    values,
                    on_late,
                )
            }
        };
        let attempt = pin!(queue.connection.attempt(&request));
        self.finish(queue.connection.sockets.deferred.write_with(attempt).await, parse).await
    }

    /// The shared socket, if the clearing of an earlier pop is about to be written there.
    pub(crate) fn link_with_clearing(&self) -> Option<Link> {
        let sockets = &self.queue.connection.sockets;
        let link = sockets.deferred.has_writes().then(|| sockets.shared_for(self.queue.keys.slot));
        link.flatten().filter(Link::is_usable)
    }

    /// Moves one value, if there is any, to `list`, which has a lease. `link` is the
    /// [shared socket](Self::link_with_clearing).
    pub(crate) async fn move_one(
        &self,
        link: &Link,
        end: End,
        list: &HeldList,
    ) -> Result<PoppedOne, Fault> {
        let request = self.request_to_move("LMOVE", end, list);
        let attempt = pin!(self.send_move(link, request));
        self.queue.connection.sockets.deferred.write_with(attempt).await
    }

    /// How long a blocking pop on `link` may wait: the fallback interval, or `wanted` if that is less.
    pub(crate) fn block_time(&self, link: &Link, wanted: Option<Duration>) -> Duration {
        let fallback = self.queue.connection.settings().fallback_interval;
        let longest = link.longest_block(fallback.min(LONGEST_BLOCK));
        wanted.map_or(longest, |wanted| wanted.clamp(SHORTEST_BLOCK, longest))
    }

    /// Blocks on `link` for up to `wait`, until it has moved one value to `list`, which has a lease.
    /// Only hanging up ends that sooner.
    pub(crate) async fn block_holding(
        &self,
        link: &Link,
        end: End,
        list: &HeldList,
        wait: Duration,
    ) -> Result<PoppedOne, Fault> {
        let request = self.request_to_move("BLMOVE", end, list);
        self.send_move(link, request.arg(format!("{:.3}", wait.as_secs_f64())).blocking(wait)).await
    }

    /// Whether the ready list is empty, and no blocking pop has moved a value to `list`.
    pub(crate) async fn is_empty_with(&self, list: &HeldList) -> Result<bool> {
        let request = self.queue.query("EXISTS", &self.queue.keys.ready).arg(&list.key);
        Ok(parse::<usize>(self.queue.connection.attempt(&request).await?)? == 0)
    }

    /// Blocks in `BLPOP` on `link` for one value, for the fallback interval at most, or until
    /// `interrupt` ends.
    pub(crate) async fn block(
        &self,
        link: &Link,
        end: End,
        interrupt: impl Future<Output = ()>,
        on_late: impl Fn(Option<Payloads>) + Send + Sync + 'static,
    ) -> Result<PoppedOne, Fault> {
        let Context { keys, connection, .. } = &*self.queue;
        let settings = connection.settings();
        let wake_key = self.wake_key(end);
        // The wake key is the longer one, whatever the queue's name.
        let name_len = keys.ready.len();
        let read = move |reply| {
            read_one(reply, |popped| {
                let popped: Option<(Vec<u8>, Vec<u8>)> = parse(popped)?;
                Ok(popped.filter(|(key, _)| key.len() == name_len).map(|(_, value)| value))
            })
        };
        let wait = link.longest_block(settings.fallback_interval);
        let command = if end == End::Front { "BLPOP" } else { "BRPOP" };
        let request = self.queue.command(command, &keys.ready).arg(wake_key).arg(wait.as_secs());
        let request = request.blocking(wait).followed_by(self.check_for_rules());
        let values = move |reply| read(reply).map(|popped| popped.value.into_iter().collect());
        let request = with_late_reply(request, values, on_late);

        let interrupted_in_vain = async {
            interrupt.await;
            let wake = Wake { wake: wake_key }.request(keys).repeatable();
            let wake = timeout(settings.response_timeout, connection.call::<Value>(wake));
            let silence = link.silent_for(settings.response_timeout);
            let _ = Box::pin(futures::future::join(wake, silence)).await;
        };
        let reply = connection.attempt_until(link, &request, interrupted_in_vain).await;
        self.finish(reply, read).await
    }

    /// Whether the check after a plain command knows which keys to look at. A pop script finds them.
    pub(crate) fn can_check(&self) -> bool {
        self.queue.counter_access.lock().is_some()
    }

    fn request_to_move(&self, command: &'static str, end: End, list: &HeldList) -> Request {
        let request = self.queue.command(command, &self.queue.keys.ready).arg(&list.key);
        request.arg(if end == End::Front { "LEFT" } else { "RIGHT" }).arg("RIGHT")
    }

    async fn send_move(&self, link: &Link, request: Request) -> Result<PoppedOne, Fault> {
        let request = request.followed_by(self.check_for_rules());
        let reply = self.queue.connection.attempt_on(link, &request, None).await?;
        read_one(reply, parse).map_err(|error| Fault::Refused(error.uncertain()))
    }

    /// A queue can be paused, or get a capacity, at any time, and a plain command sees neither.
    fn check_for_rules(&self) -> Request {
        self.queue.query("EXISTS", &self.queue.keys.controls).arg(self.queue.counters())
    }

    async fn finish<R>(
        &self,
        reply: Result<Value, Fault>,
        read: impl Fn(Value) -> Result<R>,
    ) -> Result<R, Fault> {
        match reply {
            Ok(reply) => read(reply).map_err(|error| Fault::Refused(error.uncertain())),
            Err(Fault::Refused(error)) => Err(Fault::Refused(self.queue.explain(error).await)),
            Err(fault) => Err(fault),
        }
    }

    fn wake_key(&self, end: End) -> &str {
        let both = self.wake_keys.get_or_init(|| {
            [End::Front, End::Back].map(|end| self.queue.keys.wake(&self.queue.client_id, end))
        });
        &both[end as usize]
    }
}

/// Reads the replies to a plain pop and to the check that follows it.
fn read_one(
    reply: Value,
    value_in: impl Fn(Value) -> Result<Option<Vec<u8>>>,
) -> Result<PoppedOne> {
    let mut replies = reply.into_sequence().unwrap_or_default().into_iter();
    let value = value_in(replies.next().unwrap_or_default())?;
    Ok(PoppedOne { value, needs_script: replies.next() != Some(Value::Int(0)) })
}

fn with_late_reply(
    request: Request,
    read: impl Fn(Value) -> Result<Payloads> + Send + Sync + 'static,
    on_late: impl Fn(Option<Payloads>) + Send + Sync + 'static,
) -> Request {
    request.on_late_reply(move |reply| on_late(reply.and_then(|reply| read(reply).ok())))
}
