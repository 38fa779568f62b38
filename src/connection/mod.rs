//! Gets a command to the master of its slot, on any topology, and tries again only when that is safe.
//!
//! A `request` goes to `retry`, which makes each attempt as an `exchange`. That takes a socket from
//! the `pool/`, to the master that `discovery/` has found. `fault` says whether a failed attempt
//! may have run, and `replicas` makes a write wait for them. `socket/` opens the sockets, with
//! `login/` and `tls/`. `subscriber` has the one socket for pub/sub.
//!
//! The `redis` crate supplies the protocol. Its reconnecting and Cluster clients are not used: they
//! send writes twice and miss failovers.

mod discovery;
mod exchange;
mod fault;
mod login;
mod pool;
mod replicas;
mod request;
mod retry;
mod settings;
mod slot;
mod socket;
mod subscriber;
#[cfg(feature = "tls")]
mod tls;
mod url;

use std::collections::BTreeSet;
use std::sync::Arc;

use futures::FutureExt;
use redis::{FromRedisValue, Value};
use tokio::task::unconstrained;
use tokio::time::Instant;

pub(crate) use self::discovery::topology::Master;
use self::discovery::topology::Topology;
use self::exchange::Exchange;
pub(crate) use self::fault::{Fault, Pauses};
pub use self::login::credentials::Credentials;
pub(crate) use self::login::provider::Provider;
pub(crate) use self::pool::deferred::Deferred;
pub(crate) use self::pool::queued::Queued;
use self::pool::sockets::Sockets;
use self::replicas::Replicas;
pub(crate) use self::request::{Request, Script, parse};
pub(crate) use self::settings::{Address, DEFAULT_PORT, Login, SENTINEL_PORT, Settings};
pub(crate) use self::slot::slot;
use self::socket::dialer::Dialer;
pub(crate) use self::socket::link::Link;
pub(crate) use self::socket::traffic::GRACE;
use self::subscriber::Subscriber;
pub(crate) use self::subscriber::{Listener, Subscription};
#[cfg(feature = "config")]
pub(crate) use self::tls::Pem;
#[cfg(feature = "tls")]
pub use self::tls::{Tls, TlsVerification};
pub(crate) use self::url::apply_url;
use crate::lifecycle::Lifecycle;
use crate::{Error, Result};

pub(crate) struct Connection {
    pub lifecycle: Arc<Lifecycle>,
    pub topology: Arc<Topology>,
    pub sockets: Arc<Sockets>,
    pub subscriber: Arc<Subscriber>,
    replicas: Replicas,
}

/// A reply, and whether an earlier attempt may have run too.
pub(crate) struct Answer {
    pub reply: Value,
    pub repeated: bool,
}

impl Connection {
    pub(crate) async fn open(settings: Settings, lifecycle: Arc<Lifecycle>) -> Result<Self> {
        let dialer = Arc::new(Dialer::new(settings, &lifecycle)?);
        let topology = Topology::discover(&dialer, &lifecycle).await?;
        Ok(Self::new(dialer, topology, lifecycle))
    }

    /// Looks for the masters in the background. Until they are found, all is as in an outage.
    pub(crate) fn open_lazily(settings: Settings, lifecycle: Arc<Lifecycle>) -> Result<Self> {
        let dialer = Arc::new(Dialer::new(settings, &lifecycle)?);
        let topology = Topology::discover_later(&dialer, &lifecycle);
        Ok(Self::new(dialer, topology, lifecycle))
    }

    fn new(dialer: Arc<Dialer>, topology: Topology, lifecycle: Arc<Lifecycle>) -> Self {
        let topology = Arc::new(topology);
        let sockets = Arc::new(Sockets::new(dialer, Arc::clone(&topology), Arc::clone(&lifecycle)));
        let subscriber = Subscriber::new(Arc::clone(&sockets));
        Self { subscriber, lifecycle, topology, sockets, replicas: Replicas::default() }
    }

    /// All masters. If none has been found yet, this waits as a call would.
    pub(crate) async fn masters(&self) -> Result<Vec<Master>> {
        let found = tokio::time::timeout(self.settings().retry_timeout, self.topology.found());
        self.lifecycle.closing.run_until_cancelled(found).await;
        self.lifecycle.ensure_open()?;
        self.topology.ensure_found()?;
        Ok(self.topology.masters())
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.sockets.dialer.settings
    }

    /// Stops looking for masters, and lets the sockets go.
    pub(crate) fn hang_up(&self) {
        self.topology.stop();
        self.sockets.clear();
    }

    /// All that is known to be going wrong.
    pub(crate) fn troubles(&self) -> BTreeSet<String> {
        let mut troubles = self.lifecycle.troubles.current();
        troubles.extend(self.sockets.troubles().iter().map(Error::to_string));
        if let Err(error) = self.topology.ensure_found() {
            troubles.insert(error.to_string());
        } else if let unserved @ 1.. = self.topology.snapshot().unserved_slots() {
            troubles.insert(format!("no Cluster node serves {unserved} of the slots"));
        }
        troubles
    }

    /// Sends `request` until it works or its time is up, and parses the reply.
    pub(crate) async fn call<R: FromRedisValue>(&self, request: Request) -> Result<R> {
        // The call has run, even if its reply makes no sense.
        parse(self.call_unparsed(&request).await?.reply).map_err(Error::uncertain)
    }

    /// Like [`call`](Self::call), but gives the reply unparsed, and says whether it may have run twice.
    pub(crate) async fn call_unparsed(&self, request: &Request) -> Result<Answer> {
        self.retry(request, |deadline| self.attempt_by(request, deadline)).await
    }

    /// Like [`call_unparsed`](Self::call_unparsed), for a write that so many `replicas` have to
    /// confirm. With no number, that is one if the master has a replica online, and otherwise none.
    pub(crate) async fn replicate(
        &self,
        request: &Request,
        replicas: Option<usize>,
    ) -> Result<Answer> {
        let attempt = |deadline| self.replicas.attempt(&self.sockets, request, replicas, deadline);
        self.retry(request, attempt).await
    }

    /// Sends once, on the socket that all non-blocking calls to that master share.
    pub(crate) async fn attempt(&self, request: &Request) -> Result<Value, Fault> {
        self.attempt_by(request, None).await
    }

    /// Like [`attempt`](Self::attempt), for one of the attempts of [`retry`](Self::retry).
    pub(crate) async fn attempt_by(
        &self,
        request: &Request,
        deadline: Option<Instant>,
    ) -> Result<Value, Fault> {
        Exchange::new(&self.sockets, request, deadline).on_shared_socket().await
    }

    /// Queues `request` on the shared socket, if that is open. The future says whether Redis has
    /// promptly confirmed the request. Only polling that future needs a runtime.
    pub(crate) fn enqueue(
        &self,
        request: &Request,
    ) -> (Queued, impl Future<Output = bool> + use<>) {
        let link = self.sockets.shared_for(request.slot);
        let queued = Queued::new(link.clone(), Arc::clone(&self.lifecycle));
        let sent = link.map(|link| {
            let mut reply = Box::pin(request.send(&link, false).fuse());
            let early = unconstrained(&mut reply).now_or_never();
            (link, reply, early)
        });
        let is_confirmed = async move {
            match sent {
                None => false,
                Some((_, _, Some(early))) => early.is_ok(),
                Some((link, reply, None)) => tokio::select! {
                    biased;
                    reply = reply => reply.is_ok(),
                    () = link.silent_for(GRACE) => false,
                },
            }
        };
        (queued, is_confirmed)
    }

    /// Sends once on `link`, and waits for the reply while the socket is not silent for too long.
    pub(crate) async fn attempt_on(
        &self,
        link: &Link,
        request: &Request,
        deadline: Option<Instant>,
    ) -> Result<Value, Fault> {
        Exchange::new(&self.sockets, request, deadline).on(link, std::future::pending()).await
    }

    /// Like [`attempt_on`](Self::attempt_on), but `give_up` can end the wait sooner.
    pub(crate) async fn attempt_until(
        &self,
        link: &Link,
        request: &Request,
        give_up: impl Future<Output = ()>,
    ) -> Result<Value, Fault> {
        Exchange::new(&self.sockets, request, None).on(link, give_up).await
    }
}
