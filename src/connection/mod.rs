//! Gets a command to the master of its slot, on any topology, and tries again only when that is safe.
//!
//! The `redis` crate supplies the protocol. Its reconnecting and Cluster clients are not used: they
//! send writes twice and miss failovers.

mod discovery;
mod fault;
mod idle;
mod link;
mod request;
mod settings;
mod slot;
mod subscriber;
#[cfg(feature = "tls")]
mod tls;
mod url;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::{BoxFuture, Shared};
use parking_lot::Mutex;
use redis::{FromRedisValue, Value};
use tokio::sync::{Notify, watch};
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;
use tokio_util::task::task_tracker::TrackedFuture;
use tokio_util::task::{AbortOnDropHandle, TaskTracker};

use self::discovery::{Discovery, Masters};
pub(crate) use self::fault::{Fault, Pauses};
use self::idle::Idle;
use self::link::Dialer;
pub(crate) use self::link::Link;
pub(crate) use self::request::{Request, Script, parse};
pub(crate) use self::settings::{Address, DEFAULT_PORT, SENTINEL_PORT, Settings};
pub(crate) use self::slot::slot;
pub(crate) use self::subscriber::{Listener, Subscriber};
#[cfg(feature = "config")]
pub(crate) use self::tls::Pem;
#[cfg(feature = "tls")]
pub use self::tls::{Tls, TlsVerification};
use crate::{Error, ErrorKind, Result};

/// A master that merely gave a slot away still answers what it was asked.
const MOVED_GRACE: Duration = Duration::from_millis(250);

/// Any caller can finish the dial, so one that stops polling holds up no other.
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
        let mut discovery = Discovery::new(Arc::clone(&dialer));
        let (publish, masters) = watch::channel(discovery.discover().await?);
        let doubt = Arc::new(Notify::new());
        let closing = CancellationToken::new();
        let watching = discovery.watch(publish, Arc::clone(&doubt));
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

    /// Waits for the tasks, then lets the sockets go.
    pub(crate) async fn finish(&self) {
        self.tasks.close();
        self.tasks.wait().await;
        self.discovery.abort();
        self.shared.lock().clear();
        self.idle.discard(|_| true);
    }

    pub(crate) async fn call<R: FromRedisValue>(&self, request: Request) -> Result<R> {
        parse(self.persist(&request).await?.reply)
    }

    pub(crate) async fn persist(&self, request: &Request) -> Result<Answer> {
        self.retry(request, || self.attempt(request)).await
    }

    /// Repeats `attempt`, which sends `request`, until it works or the retry timeout has passed.
    pub(crate) async fn retry<F: Future<Output = Result<Value, Fault>>>(
        &self,
        request: &Request,
        attempt: impl Fn() -> F,
    ) -> Result<Answer> {
        let started = Instant::now();
        let (mut pauses, mut repeated) = (None, false);
        loop {
            let fault = match attempt().await {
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
            if !again || started.elapsed() >= self.settings().retry_timeout {
                return Err(if repeated { error.uncertain() } else { error });
            }
            if pauses.is_none() {
                tracing::warn!(%error, "a call to Redis failed; trying again");
            }
            pauses.get_or_insert_with(Pauses::new).wait().await;
        }
    }

    /// Sends once, on the socket that all non-blocking calls to that master share.
    pub(crate) async fn attempt(&self, request: &Request) -> Result<Value, Fault> {
        let address = self.owner(request.slot)?;
        let shared = self.shared_link(&address);
        let link = match shared.peek() {
            Some(dialled) => dialled.clone()?,
            None => Box::pin(self.dial(request.slot, &address, shared)).await?,
        };
        self.exchange(&link, request, sleep(self.patience(request))).await
    }

    /// The response timeout, and a second more for each MiB to send.
    pub(crate) fn patience(&self, request: &Request) -> Duration {
        self.settings().response_timeout + Duration::from_secs(request.size() as u64 >> 20)
    }

    /// A socket for the caller alone, to block on.
    pub(crate) async fn check_out(&self, slot: u16) -> Result<Link, Fault> {
        let address = self.owner(slot)?;
        match self.idle.take(&address) {
            Some(link) => Ok(link),
            None => Box::pin(self.dial(slot, &address, self.dialer.server(&address))).await,
        }
    }

    /// Takes back a socket on which no reply is outstanding.
    pub(crate) fn check_in(&self, link: Link) {
        if link.is_usable() && !self.closing.is_cancelled() {
            self.idle.put(link);
        }
    }

    /// Sends once on `link`, and waits for the reply until `give_up` or a change of master.
    pub(crate) async fn exchange(
        &self,
        link: &Link,
        request: &Request,
        give_up: impl Future<Output = ()>,
    ) -> Result<Value, Fault> {
        let (name, address) = (request.name(), link.address());
        let mut reply = Box::pin(request.send(link));
        let moved = self.moved(request.slot, address);
        let (fault, suspect) = tokio::select! {
            biased;
            reply = &mut reply => match reply {
                Ok(reply) => return Ok(reply),
                Err(error) => fault::classify(&error, name, address),
            },
            () = async { moved.await; sleep(MOVED_GRACE).await } => {
                (fault::lost(name, address, "it is no longer the master"), true)
            }
            () = give_up => {
                self.await_late_reply(request, address, reply);
                (fault::lost(name, address, "timed out"), true)
            }
        };
        if suspect {
            link.retire();
            // Whatever broke this socket has most likely broken its idle twins.
            self.idle.discard(|idle| idle == address);
            self.doubt.notify_one();
        }
        Err(fault)
    }

    /// A stalled server still runs the pop that we gave up on, so its socket has to stay open.
    fn await_late_reply(
        &self,
        request: &Request,
        address: &Address,
        reply: impl Future<Output = redis::RedisResult<Value>> + Send + 'static,
    ) {
        let Some(salvage) = request.salvage.clone() else { return };
        let (moved, closing) = (self.moved(request.slot, address), self.closing.clone());
        let (dialer, address) = (Arc::clone(&self.dialer), address.clone());
        let &Settings { fallback_interval, response_timeout, .. } = self.settings();
        // Once the server answers others again, more silence means that this flow is dead.
        let flow_is_dead = async move {
            while dialer.server(&address).await.is_err() {
                sleep(response_timeout).await;
            }
            sleep(fallback_interval + 3 * response_timeout).await;
        };
        self.spawn(async move {
            tokio::select! {
                biased;
                // The new master has its own copy of whatever the old one would hand over.
                () = moved => return,
                reply = reply => return reply.into_iter().for_each(&*salvage),
                () = flow_is_dead => {}
                () = async { closing.cancelled().await; sleep(response_timeout).await } => {}
            }
            tracing::warn!("a pop never got its reply; what a take may have popped is lost");
        });
    }

    fn owner(&self, slot: u16) -> Result<Address, Fault> {
        self.masters.borrow().owner(slot).cloned().ok_or_else(|| {
            let message = format_args!("no Cluster node serves slot {slot}");
            Fault::NotRun(Error::new(ErrorKind::Unavailable, message))
        })
    }

    /// Ends when `address` stops being the master of `slot`.
    fn moved(&self, slot: u16, address: &Address) -> impl Future<Output = ()> + use<> {
        let (mut masters, address) = (self.masters.clone(), address.clone());
        async move {
            if masters.wait_for(|now| now.owner(slot) != Some(&address)).await.is_err() {
                std::future::pending::<()>().await;
            }
        }
    }

    /// Runs `connect`, but does not sit out its timeout on a master that has been replaced.
    async fn dial<C>(
        &self,
        slot: u16,
        address: &Address,
        connect: impl Future<Output = Result<C, Fault>>,
    ) -> Result<C, Fault> {
        let outcome = tokio::select! {
            outcome = connect => outcome,
            () = self.moved(slot, address) => {
                let message = format!("cannot connect to {address}: it is no longer the master");
                Err(Fault::NotRun(Error::new(ErrorKind::Unavailable, message)))
            }
        };
        outcome.inspect_err(|_| self.doubt.notify_one())
    }

    fn shared_link(&self, address: &Address) -> SharedLink {
        let masters = self.masters.borrow();
        let mut shared = self.shared.lock();
        let good = |link: &&SharedLink| {
            link.peek().is_none_or(|done| done.as_ref().is_ok_and(Link::is_usable))
        };
        if let Some(link) = shared.get(address).filter(good) {
            return link.clone();
        }
        let current = masters.all();
        shared.retain(|address, _| current.contains_key(address));
        let (dialer, target) = (Arc::clone(&self.dialer), address.clone());
        let link = async move { dialer.server(&target).await }.boxed().shared();
        shared.insert(address.clone(), link.clone());
        link
    }
}
