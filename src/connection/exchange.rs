//! One attempt at one request: how long it waits, and what its failure says of the server.

use std::sync::Arc;
use std::time::Duration;

use redis::{RedisResult, Value};
use tokio::time::{Instant, sleep};

use super::fault::{self, Fault, Sign};
use super::traffic::{GRACE, Patience};
use super::{Address, Connection, Link, Request, Settings};

/// A master that merely gave a slot away still answers what it was asked.
const MOVED_GRACE: Duration = Duration::from_millis(250);
/// A socket of this age that is told to wait is replaced, as its name may lead elsewhere by now.
const REDIAL_AGE: Duration = Duration::from_secs(1);
/// On a slow link, the progress of a larger request shows only now and then.
const SMALL_REQUEST: usize = 64 << 10;

/// Whether a request goes to the owner of its slot, or to the node that imports it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Route {
    Owner,
    Importer,
}

impl Connection {
    /// Sends once, on the socket that all non-blocking calls to that master share.
    pub(crate) async fn attempt(&self, request: &Request) -> Result<Value, Fault> {
        self.attempt_by(request, None).await
    }

    pub(super) async fn attempt_by(
        &self,
        request: &Request,
        deadline: Option<Instant>,
    ) -> Result<Value, Fault> {
        let (mut address, mut route) = (self.owner(request.slot)?, Route::Owner);
        loop {
            let link = self.shared_link(request.slot, &address, route, deadline).await?;
            let give_up = link.silence(self.patience(request, deadline));
            match self.send(&link, request, route, give_up).await {
                Err((_, Sign::Importing(importer))) if route == Route::Owner => {
                    (address, route) = (importer, Route::Importer);
                }
                outcome => return outcome.map_err(|(fault, _)| fault),
            }
        }
    }

    /// Sends once on `link`, and waits for the reply while the socket is not silent for too long.
    pub(crate) async fn exchange(
        &self,
        link: &Link,
        request: &Request,
        deadline: Option<Instant>,
    ) -> Result<Value, Fault> {
        self.exchange_until(link, request, deadline, std::future::pending()).await
    }

    /// Like [`exchange`](Self::exchange), but `give_up` can end the wait sooner.
    pub(crate) async fn exchange_until(
        &self,
        link: &Link,
        request: &Request,
        deadline: Option<Instant>,
        give_up: impl Future<Output = ()>,
    ) -> Result<Value, Fault> {
        let give_up = async {
            tokio::select! {
                biased;
                () = give_up => {}
                () = link.silence(self.patience(request, deadline)) => {}
            }
        };
        self.send(link, request, Route::Owner, give_up).await.map_err(|(fault, _)| fault)
    }

    /// The response timeout, and a second more for each MiB sent: a tunnel may still hold those
    /// bytes, and Redis takes a while over them.
    fn patience(&self, request: &Request, deadline: Option<Instant>) -> Patience {
        let (size, response_timeout) = (request.size(), self.settings().response_timeout);
        let for_its_size = Duration::from_secs_f64(size as f64 / f64::from(1 << 20));
        Patience {
            from: Instant::now() + request.blocks_for,
            silence: response_timeout + for_its_size,
            deadline,
            grace: if size <= SMALL_REQUEST { GRACE } else { response_timeout },
        }
    }

    async fn send(
        &self,
        link: &Link,
        request: &Request,
        route: Route,
        give_up: impl Future<Output = ()>,
    ) -> Result<Value, (Fault, Sign)> {
        let (name, address) = (request.name(), link.address());
        if link.demoted().is_cancelled() {
            return Err((self.not_the_master(address), Sign::Nothing));
        }
        let mut reply = Box::pin(request.send(link, route == Route::Importer));
        let replaced = async {
            tokio::select! {
                biased;
                () = link.demoted().cancelled() => {}
                () = self.moved(request.slot, address), if route == Route::Owner => {}
            }
            self.dialer.abandoned.run_until_cancelled(link.silent_for(MOVED_GRACE)).await;
        };
        let why = tokio::select! {
            biased;
            reply = &mut reply => return reply.map_err(|error| {
                let (fault, sign) = fault::classify(&error, name, address);
                if let (Fault::Lost(_), Some(salvage)) = (&fault, &request.salvage) {
                    salvage(None);
                }
                self.heed(link, fault, sign)
            }),
            () = replaced => "it is no longer the master",
            () = give_up => "timed out",
        };
        self.await_late_reply(request, link, route, reply);
        if self.dialer.abandoned.is_cancelled() {
            return Err((Fault::Lost(crate::Error::out_of_time()), Sign::Nothing));
        }
        Err(self.heed(link, fault::lost(name, address, why), Sign::Broken))
    }

    /// Acts on what a failure says of the socket and its server.
    pub(super) fn heed(&self, link: &Link, fault: Fault, sign: Sign) -> (Fault, Sign) {
        match sign {
            Sign::Broken | Sign::LoggedOut => {
                link.retire();
                // Whatever broke this socket has most likely broken its idle twins.
                self.idle.discard(|idle| idle == link.address());
            }
            Sign::Demoted => {
                link.demoted().cancel();
                self.idle.discard(|idle| idle == link.address());
            }
            Sign::NotYet if link.age() > REDIAL_AGE && !self.is_cluster() => link.retire(),
            _ => {}
        }
        let fault = match fault {
            Fault::Refused(error) if sign == Sign::LoggedOut => Fault::NotRun(error.passing()),
            fault => fault,
        };
        if !matches!(fault, Fault::Refused(_)) {
            self.doubt.notify_one();
        }
        (fault, sign)
    }

    /// A stalled server still runs the pop that we gave up on, so its socket has to stay open.
    fn await_late_reply(
        &self,
        request: &Request,
        link: &Link,
        route: Route,
        reply: impl Future<Output = RedisResult<Value>> + Send + 'static,
    ) {
        let Some(salvage) = request.salvage.clone() else { return };
        let deposed = self.deposed(link.address(), route);
        let (dialer, closing, link) =
            (Arc::clone(&self.dialer), self.closing.clone(), link.clone());
        let &Settings { fallback_interval, response_timeout, .. } = self.settings();
        self.spawn(async move {
            // Once the server answers others again, more silence means that this flow is dead.
            let flow_is_dead = async {
                while dialer.server(link.address()).await.is_err() {
                    sleep(response_timeout).await;
                }
                link.silent_for(fallback_interval + 3 * response_timeout).await;
            };
            let reply = tokio::select! {
                biased;
                // The new master has its own copy of whatever the old one would hand over.
                () = deposed => None,
                () = link.demoted().cancelled() => None,
                reply = reply => match reply {
                    Err(error) if error.code().is_some() => return,
                    reply => reply.ok(),
                },
                () = flow_is_dead => None,
                () = async { closing.cancelled().await; link.silent_for(response_timeout).await } => None,
            };
            salvage(reply);
        });
    }

    /// Ends when `address` is the master of no slot. A node that imports its first never was one.
    fn deposed(&self, address: &Address, route: Route) -> impl Future<Output = ()> + use<> {
        let address = address.clone();
        self.masters_change(move |now| route == Route::Owner && !now.includes(&address))
    }
}
