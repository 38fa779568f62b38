//! Gets a command to the master of its slot, on any topology, and tries again only when that is safe.
//!
//! The `redis` crate supplies the protocol. Its reconnecting and Cluster clients are not used: they
//! send writes twice and miss failovers.

mod credentials;
mod dialer;
mod discovery;
mod exchange;
mod fault;
mod idle;
mod link;
mod race;
mod request;
mod role;
mod settings;
mod slot;
mod subscriber;
#[cfg(feature = "tls")]
mod tls;
mod traffic;
mod troubles;
mod url;

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::{BoxFuture, Shared};
use parking_lot::Mutex;
use redis::{FromRedisValue, Value};
use tokio::sync::{Notify, watch};
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep_until, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::task_tracker::TrackedFuture;
use tokio_util::task::{AbortOnDropHandle, TaskTracker};

pub use self::credentials::Credentials;
pub(crate) use self::credentials::Provider;
use self::dialer::Dialer;
use self::discovery::{Discovery, Masters};
use self::exchange::Route;
use self::fault::Sign;
pub(crate) use self::fault::{Fault, Pauses};
use self::idle::Idle;
pub(crate) use self::link::Link;
pub(crate) use self::request::{Request, Script, parse};
pub(crate) use self::settings::{Address, DEFAULT_PORT, SENTINEL_PORT, Settings};
pub(crate) use self::slot::slot;
pub(crate) use self::subscriber::{Listener, Subscriber};
#[cfg(feature = "config")]
pub(crate) use self::tls::Pem;
#[cfg(feature = "tls")]
pub use self::tls::{Tls, TlsVerification};
pub(crate) use self::traffic::GRACE;
use self::traffic::Patience;
pub(crate) use self::troubles::Trouble;
use crate::{Error, ErrorKind, Result};

/// How long tasks get to note what they leave undone, once `close` has run out of time.
const LAST_WORDS: Duration = Duration::from_millis(250);

/// A dial, which runs in a task so that a caller who leaves holds up no other.
type SharedLink = Shared<BoxFuture<'static, Result<Link, Fault>>>;

pub(crate) struct Connection {
    dialer: Arc<Dialer>,
    masters: watch::Receiver<Masters>,
    doubt: Arc<Notify>,
    discovery: AbortOnDropHandle<()>,
    shared: Mutex<HashMap<Address, SharedLink>>,
    idle: Arc<Idle>,
    runtime: tokio::runtime::Handle,
    tasks: TaskTracker,
    pub closing: CancellationToken,
}

/// A reply, and whether an earlier attempt may have run too.
pub(crate) struct Answer {
    pub reply: Value,
    pub repeated: bool,
}

impl Connection {
    pub(crate) async fn open(settings: Settings) -> Result<Self> {
        let dialer = Arc::new(Dialer::new(settings)?);
        let mut discovery = Discovery::new(&dialer);
        let (publish, masters) = watch::channel(discovery.discover(false).await?);
        let doubt = Arc::new(Notify::new());
        let closing = CancellationToken::new();
        let watching = discovery.watch(publish, Arc::clone(&doubt), Arc::clone(&dialer));
        // If this runtime ends, no task of ours can run any more, so calls must fail and not hang.
        let close_with_runtime = closing.clone().drop_guard();
        let discovery = tokio::spawn(watching.map(|()| drop(close_with_runtime)));
        Ok(Self {
            dialer,
            masters,
            doubt,
            discovery: AbortOnDropHandle::new(discovery),
            shared: Mutex::default(),
            idle: Arc::default(),
            runtime: tokio::runtime::Handle::current(),
            tasks: TaskTracker::new(),
            closing,
        })
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.dialer.settings
    }

    pub(crate) fn is_cluster(&self) -> bool {
        self.masters.borrow().is_cluster
    }

    /// Each master's address, with one of its slots.
    pub(crate) fn masters(&self) -> Vec<(String, u16)> {
        let masters = self.masters.borrow();
        let mut all: Vec<_> =
            masters.all().into_iter().map(|(at, slot)| (at.to_string(), slot)).collect();
        all.sort();
        all
    }

    pub(crate) fn ensure_open(&self) -> Result<()> {
        if self.closing.is_cancelled() { Err(Error::closed()) } else { Ok(()) }
    }

    /// Starts a task that `close` waits for. Works on any thread, so also in `Drop`.
    pub(crate) fn spawn<T: Send + 'static>(
        &self,
        task: impl Future<Output = T> + Send + 'static,
    ) -> JoinHandle<T> {
        self.tasks.spawn_on(task, &self.runtime)
    }

    /// Makes `close` wait for a future that is not a task yet.
    pub(crate) fn track<F: Future>(&self, future: F) -> TrackedFuture<F> {
        self.tasks.track_future(future)
    }

    pub(crate) fn enter(&self) -> tokio::runtime::EnterGuard<'_> {
        self.runtime.enter()
    }

    /// Waits for the tasks, then lets the sockets go. After `limit`, all their calls fail at once.
    /// Returns how many tasks have not ended even so.
    pub(crate) async fn finish(&self, limit: Duration) -> usize {
        self.tasks.close();
        if timeout(limit, self.tasks.wait()).await.is_err() {
            self.dialer.abandoned.cancel();
            let _ = timeout(LAST_WORDS, self.tasks.wait()).await;
        }
        self.discovery.abort();
        self.shared.lock().clear();
        self.idle.discard(|_| true);
        self.tasks.len()
    }

    /// Puts something on the list that `Client::health` shows, until the result is dropped.
    pub(crate) fn report(&self, what: impl std::fmt::Display) -> Trouble {
        self.dialer.troubles.report(what)
    }

    /// All that is known to be going wrong.
    pub(crate) fn troubles(&self) -> BTreeSet<String> {
        let mut troubles = self.dialer.troubles.current();
        let masters = self.masters.borrow().clone();
        for address in masters.all().into_keys() {
            troubles.extend(self.dialer.recent_failure(address).map(|error| error.to_string()));
            if self.open_shared_link(address).is_some_and(|link| link.is_replica()) {
                troubles.insert(Error::from(fault::replica(address)).to_string());
            }
        }
        if let unserved @ 1.. = masters.unserved_slots() {
            troubles.insert(format!("no Cluster node serves {unserved} of the slots"));
        }
        troubles
    }

    /// Whether two slots have the same master.
    pub(crate) fn are_together(&self, one: u16, other: u16) -> bool {
        let masters = self.masters.borrow();
        masters.owner(one) == masters.owner(other)
    }

    pub(crate) async fn call<R: FromRedisValue>(&self, request: Request) -> Result<R> {
        // The call has run, even if its reply makes no sense.
        parse(self.persist(&request).await?.reply).map_err(Error::uncertain)
    }

    pub(crate) async fn persist(&self, request: &Request) -> Result<Answer> {
        self.retry(request, |deadline| self.attempt_by(request, deadline)).await
    }

    /// Repeats `attempt`, which sends `request`, until it works or the request's time is up. Each
    /// attempt is given that deadline. With a retry timeout of zero there is one, with no deadline.
    pub(crate) async fn retry<F: Future<Output = Result<Value, Fault>>>(
        &self,
        request: &Request,
        attempt: impl Fn(Option<Instant>) -> F,
    ) -> Result<Answer> {
        let retry_timeout = self.settings().retry_timeout;
        let end = request.since.unwrap_or_else(Instant::now) + retry_timeout;
        let end = request.deadline.map_or(end, |deadline| deadline.min(end));
        let deadline = if retry_timeout.is_zero() { request.deadline } else { Some(end) };
        let (mut pauses, mut trouble, mut repeated) = (None, None, false);
        loop {
            let fault = match attempt(deadline).await {
                Ok(reply) => return Ok(Answer { reply, repeated }),
                Err(fault) => fault,
            };
            repeated |= matches!(fault, Fault::Lost(_));
            let again = match fault {
                Fault::NotRun(_) => true,
                Fault::Lost(_) => request.repeatable,
                Fault::Refused(_) => false,
            };
            let error = Error::from(fault);
            if !again || Instant::now() >= end {
                return Err(if repeated { error.uncertain() } else { error });
            }
            if trouble.replace(self.report(&error)).is_none() && error.kind() != ErrorKind::Closed {
                tracing::warn!(%error, "a call to Redis failed; trying again");
            }
            let pause = pauses.get_or_insert_with(Pauses::new).wait().deadline().min(end);
            Box::pin(self.dialer.abandoned.run_until_cancelled(sleep_until(pause))).await;
        }
    }

    /// A socket for the caller alone, to block on, if one is at hand.
    pub(crate) fn idle_link(&self, slot: u16) -> Option<Link> {
        let link = self.idle.take(&self.owner(slot).ok()?)?;
        if self.role_check_is_due(&link) {
            self.idle.put(link);
            return None;
        }
        Some(link)
    }

    /// A socket for the caller alone, to block on.
    pub(crate) async fn check_out(
        &self,
        slot: u16,
        deadline: Option<Instant>,
    ) -> Result<Link, Fault> {
        let address = self.owner(slot)?;
        let link = async {
            match self.idle.take(&address) {
                Some(link) => self.check_role(link).await,
                None => self.open_link(address.clone()).await,
            }
        };
        Box::pin(self.dial(Some(slot), &address, deadline, link)).await
    }

    /// Takes back a socket on which no reply is outstanding.
    pub(crate) fn check_in(&self, link: Link) {
        if link.is_usable() && !self.closing.is_cancelled() {
            self.idle.put(link);
        }
    }

    /// Whether bytes have just moved on the socket that the calls for `slot` share.
    pub(crate) fn is_busy(&self, slot: u16) -> bool {
        let link = self.owner(slot).ok().and_then(|address| self.open_shared_link(&address));
        link.is_some_and(|link| link.is_busy())
    }

    fn owner(&self, slot: u16) -> Result<Address, Fault> {
        self.masters.borrow().owner(slot).cloned().ok_or_else(|| {
            self.doubt.notify_one();
            let message = format_args!("no Cluster node serves slot {slot}");
            self.unless_abandoned(Fault::NotRun(Error::new(ErrorKind::Unavailable, message)))
        })
    }

    /// Ends when `address` stops being the master of `slot`.
    fn moved(&self, slot: u16, address: &Address) -> impl Future<Output = ()> + use<> {
        let address = address.clone();
        self.masters_change(move |now| now.owner(slot) != Some(&address))
    }

    fn masters_change<C: FnMut(&Masters) -> bool>(
        &self,
        condition: C,
    ) -> impl Future<Output = ()> + use<C> {
        let mut masters = self.masters.clone();
        async move {
            if masters.wait_for(condition).await.is_err() {
                std::future::pending::<()>().await;
            }
        }
    }

    fn not_the_master(&self, address: &Address) -> Fault {
        let message = format_args!("{address} is no longer the master");
        self.unless_abandoned(Fault::NotRun(Error::new(ErrorKind::Unavailable, message)))
    }

    fn unless_abandoned(&self, fault: Fault) -> Fault {
        if self.dialer.abandoned.is_cancelled() {
            Fault::Refused(Error::out_of_time())
        } else {
            fault
        }
    }

    /// Runs `connect`, but not past the deadline, nor once `slot` has another master.
    async fn dial<C>(
        &self,
        slot: Option<u16>,
        address: &Address,
        deadline: Option<Instant>,
        connect: impl Future<Output = Result<C, Fault>>,
    ) -> Result<C, Fault> {
        let last_moment = deadline.unwrap_or_else(Instant::now).max(Instant::now() + GRACE);
        let outcome = tokio::select! {
            biased;
            () = self.dialer.abandoned.cancelled() => Err(Fault::Refused(Error::out_of_time())),
            outcome = connect => outcome,
            () = self.moved(slot.unwrap_or(0), address), if slot.is_some() => {
                Err(self.not_the_master(address))
            }
            () = sleep_until(last_moment), if deadline.is_some() => {
                let message = format!("cannot connect to {address}: timed out");
                Err(Fault::NotRun(Error::new(ErrorKind::Unavailable, message)))
            }
        };
        outcome.inspect_err(|_| self.doubt.notify_one())
    }

    fn open_link(&self, address: Address) -> impl Future<Output = Result<Link, Fault>> + use<> {
        let (dialer, is_cluster) = (Arc::clone(&self.dialer), self.is_cluster());
        async move {
            // A Cluster's replica answers every call for a queue with MOVED.
            if is_cluster { dialer.server(&address).await } else { dialer.master(&address).await }
        }
    }

    fn role_check_is_due(&self, link: &Link) -> bool {
        link.role_check_is_due(self.settings().fallback_interval) && !self.is_cluster()
    }

    /// A demoted server goes on answering reads, so a socket that lives long has to ask.
    async fn check_role(&self, link: Link) -> Result<Link, Fault> {
        if !self.role_check_is_due(&link) {
            return Ok(link);
        }
        link.start_role_check();
        let patience = Patience::of(self.settings().response_timeout);
        match self.dialer.roles.is_replica(&link, patience).await {
            // It was one from the start. The next call dials again, in case that the name has moved.
            Ok(_) if link.is_replica() => link.retire(),
            Ok(false) => {}
            Ok(true) => {
                return Err(self.heed(&link, fault::replica(link.address()), Sign::Demoted).0);
            }
            Err(fault) => return Err(self.heed(&link, fault, Sign::Broken).0),
        }
        Ok(link)
    }

    fn open_shared_link(&self, address: &Address) -> Option<Link> {
        self.shared.lock().get(address)?.peek()?.as_ref().ok().cloned()
    }

    /// The socket that all non-blocking calls to `address` share.
    async fn shared_link(
        &self,
        slot: u16,
        address: &Address,
        route: Route,
        deadline: Option<Instant>,
    ) -> Result<Link, Fault> {
        let open = self.open_shared_link(address).filter(Link::is_usable);
        if let Some(link) = open.filter(|link| !self.role_check_is_due(link)) {
            return Ok(link);
        }
        let link = async { self.check_role(self.shared_dial(address).await?).await };
        Box::pin(self.dial((route == Route::Owner).then_some(slot), address, deadline, link)).await
    }

    fn shared_dial(&self, address: &Address) -> SharedLink {
        let masters = self.masters.borrow().clone();
        let opening = self.open_link(address.clone());
        let mut shared = self.shared.lock();
        // A dial may have ended since the last caller left.
        let good = |dial: &&SharedLink| {
            let outcome = (*dial).clone().now_or_never();
            outcome.is_none_or(|outcome| outcome.is_ok_and(|link| link.is_usable()))
        };
        if let Some(dial) = shared.get(address).filter(good) {
            return dial.clone();
        }
        shared.retain(|address, _| masters.includes(address));
        let task = AbortOnDropHandle::new(self.runtime.spawn(opening));
        let dial = task.map(|outcome| outcome.unwrap_or(Err(Fault::Refused(Error::closed()))));
        let dial = dial.boxed().shared();
        shared.insert(address.clone(), dial.clone());
        dial
    }
}
