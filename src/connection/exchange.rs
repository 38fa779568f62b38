//! One attempt at one request: how long it waits, and what becomes of a reply that comes too late.

use std::sync::Arc;
use std::time::Duration;

use redis::{RedisResult, Value};
use tokio::time::{Instant, sleep};

use super::fault::{self, Cause, Fault};
use super::pool::sockets::Sockets;
use super::socket::traffic::{GRACE, SilenceLimit};
use super::{Link, Request, Settings};
use crate::Error;

/// How long a socket may be silent once its server has lost the slot. A master that merely gave the
/// slot away still answers what it was asked.
const MOVED_GRACE: Duration = Duration::from_millis(250);
/// A larger request gets more time past its deadline: on a slow link, its progress shows only now
/// and then.
const SMALL_REQUEST: usize = 64 << 10;

pub(super) struct Exchange<'a> {
    sockets: &'a Sockets,
    request: &'a Request,
    deadline: Option<Instant>,
    /// The request follows an `ASK` to the node that imports its slot, and not to the slot's owner.
    is_redirected: bool,
}

impl<'a> Exchange<'a> {
    pub(super) fn new(
        sockets: &'a Sockets,
        request: &'a Request,
        deadline: Option<Instant>,
    ) -> Self {
        sockets.deferred.write_all();
        Self { sockets, request, deadline, is_redirected: false }
    }

    /// Sends on the socket that all non-blocking calls to the master share.
    pub(super) async fn on_shared_socket(mut self) -> Result<Value, Fault> {
        let mut address = self.sockets.owner(self.request.slot)?;
        loop {
            let owned_slot = (!self.is_redirected).then_some(self.request.slot);
            let link = self.sockets.shared(owned_slot, &address, self.deadline).await?;
            match self.send(&link, link.silence(self.silence_limit())).await {
                Err((_, Cause::Importing(importer))) if !self.is_redirected => {
                    address = importer;
                    self.is_redirected = true;
                }
                outcome => return outcome.map_err(|(fault, _)| fault),
            }
        }
    }

    /// Sends on a socket for the caller alone, who is to check it in.
    pub(super) async fn on_own_socket(&mut self) -> Result<(Value, Link), Fault> {
        let mut link = self.sockets.check_out(self.request.slot, self.deadline).await?;
        loop {
            let (fault, cause) = match self.send(&link, link.silence(self.silence_limit())).await {
                Ok(reply) => return Ok((reply, link)),
                Err(failure) => failure,
            };
            self.sockets.check_in(link);
            let (Cause::Importing(importer), false) = (cause, self.is_redirected) else {
                return Err(fault);
            };
            link = self.sockets.check_out_at(None, importer, self.deadline).await?;
            self.is_redirected = true;
        }
    }

    /// An exchange for another request to the node that has answered this one.
    pub(super) fn next(self, request: &'a Request) -> Self {
        Self { request, ..self }
    }

    /// Sends on `link`, and waits until the socket has been silent for too long or `give_up` ends.
    pub(super) async fn on(
        self,
        link: &Link,
        give_up: impl Future<Output = ()>,
    ) -> Result<Value, Fault> {
        let give_up = async {
            tokio::select! {
                biased;
                () = give_up => {}
                () = link.silence(self.silence_limit()) => {}
            }
        };
        self.send(link, give_up).await.map_err(|(fault, _)| fault)
    }

    /// The response timeout, and a second more for each MiB sent: a tunnel may still hold those
    /// bytes, and Redis takes a while over them.
    fn silence_limit(&self) -> SilenceLimit {
        let size = self.request.size();
        let response_timeout = self.sockets.dialer.settings.response_timeout;
        let for_its_size = Duration::from_secs_f64(size as f64 / f64::from(1 << 20));
        SilenceLimit {
            from: Instant::now() + self.request.blocks_for,
            silence: response_timeout + for_its_size,
            deadline: self.deadline,
            grace: if size <= SMALL_REQUEST { GRACE } else { response_timeout },
        }
    }

    async fn send(
        &self,
        link: &Link,
        give_up: impl Future<Output = ()>,
    ) -> Result<Value, (Fault, Cause)> {
        let Self { sockets, request, is_redirected, .. } = *self;
        let address = link.address();
        if link.demoted().is_cancelled() {
            return Err((sockets.not_the_master(address), Cause::Other));
        }
        let mut reply = Box::pin(request.send(link, is_redirected));
        let replaced = async {
            tokio::select! {
                biased;
                () = link.demoted().cancelled() => {}
                () = sockets.topology.moved(request.slot, address), if !is_redirected => {}
            }
            sockets.lifecycle.abandoned.run_until_cancelled(link.silent_for(MOVED_GRACE)).await;
        };
        let why = tokio::select! {
            biased;
            reply = &mut reply => return reply.map_err(|error| {
                let (fault, cause) = fault::classify(&error, request.name, address);
                if let (Fault::Lost(_), Some(on_late_reply)) = (&fault, &request.on_late_reply) {
                    on_late_reply(None);
                }
                (sockets.react_to(link, fault, &cause), cause)
            }),
            () = replaced => "it is no longer the master",
            () = give_up => "timed out",
        };
        self.await_late_reply(link, reply);
        if sockets.lifecycle.abandoned.is_cancelled() {
            return Err((Fault::Lost(Error::out_of_time()), Cause::Other));
        }
        let lost = fault::lost(request.name, address, why);
        Err((sockets.react_to(link, lost, &Cause::Broken), Cause::Broken))
    }

    /// Keeps waiting in a task, if the request wants a late reply. A stalled server still runs a
    /// pop that we have given up on, and closing the socket would lose the popped values.
    fn await_late_reply(
        &self,
        link: &Link,
        reply: impl Future<Output = RedisResult<Value>> + Send + 'static,
    ) {
        let Some(on_late_reply) = self.request.on_late_reply.clone() else { return };
        let no_longer_master = self.sockets.topology.no_longer_master(link.address());
        // A node that imports its first slot never was a master.
        let was_master = !self.is_redirected;
        let dialer = Arc::clone(&self.sockets.dialer);
        let closing = self.sockets.lifecycle.closing.clone();
        let link = link.clone();
        self.sockets.lifecycle.spawn(async move {
            let Settings { fallback_interval, response_timeout, .. } = dialer.settings;
            // Once the server answers new sockets, more silence means that this socket is dead.
            let flow_is_dead = async {
                while dialer.server(link.address()).await.is_err() {
                    sleep(response_timeout).await;
                }
                link.silent_for(fallback_interval + 3 * response_timeout).await;
            };
            let silent_at_close = async {
                closing.cancelled().await;
                link.silent_for(response_timeout).await;
            };
            let reply = tokio::select! {
                biased;
                // The new master has its own copy of whatever the old one would hand over.
                () = no_longer_master, if was_master => None,
                () = link.demoted().cancelled() => None,
                reply = reply => match reply {
                    Err(error) if error.code().is_some() => return,
                    reply => reply.ok(),
                },
                () = flow_is_dead => None,
                () = silent_at_close => None,
            };
            on_late_reply(reply);
        });
    }
}
