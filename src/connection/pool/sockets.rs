//! The sockets to the masters: one that all non-blocking calls to a master share, and others that a
//! blocking call checks out for itself.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::{BoxFuture, Shared};
use parking_lot::Mutex;
use tokio::time::{Instant, sleep_until};
use tokio_util::task::AbortOnDropHandle;

use super::deferred::Deferred;
use super::idle::Idle;
use crate::connection::discovery::topology::Topology;
use crate::connection::fault::{self, Cause, Fault};
use crate::connection::socket::dialer::Dialer;
use crate::connection::socket::traffic::{GRACE, SilenceLimit};
use crate::connection::{Address, Link};
use crate::lifecycle::Lifecycle;
use crate::{Error, ErrorKind};

/// A socket of this age is replaced if its server says that it cannot serve yet, as with `LOADING`:
/// the host name may lead to another server by now.
const REDIAL_AGE: Duration = Duration::from_secs(1);

/// A dial, which runs in a task so that a caller who leaves holds up no other.
type SharedDial = Shared<BoxFuture<'static, Result<Link, Fault>>>;

pub(crate) struct Sockets {
    pub(in crate::connection) dialer: Arc<Dialer>,
    pub(in crate::connection) topology: Arc<Topology>,
    pub(in crate::connection) lifecycle: Arc<Lifecycle>,
    pub deferred: Arc<Deferred>,
    shared: Mutex<HashMap<Address, SharedDial>>,
    idle: Arc<Idle>,
}

impl Sockets {
    pub(in crate::connection) fn new(
        dialer: Arc<Dialer>,
        topology: Arc<Topology>,
        lifecycle: Arc<Lifecycle>,
    ) -> Self {
        let (deferred, shared, idle) = Default::default();
        Self { dialer, topology, lifecycle, deferred, shared, idle }
    }

    /// A socket for the caller alone, to block on, if one is at hand.
    pub(crate) fn take_idle(&self, slot: u16) -> Option<Link> {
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
        self.check_out_at(Some(slot), self.owner(slot)?, deadline).await
    }

    /// A socket to `address` for the caller alone. With a `slot`, the wait for the socket ends once
    /// that slot has another master.
    pub(in crate::connection) async fn check_out_at(
        &self,
        slot: Option<u16>,
        address: Address,
        deadline: Option<Instant>,
    ) -> Result<Link, Fault> {
        let link = async {
            match self.idle.take(&address) {
                Some(link) => self.check_role(link).await,
                None => self.open_link(address.clone()).await,
            }
        };
        Box::pin(self.dial(slot, &address, deadline, link)).await
    }

    /// Takes back a socket on which no reply is outstanding.
    pub(crate) fn check_in(&self, link: Link) {
        if link.is_usable() && !self.lifecycle.is_closing() {
            self.idle.put(link);
        }
    }

    /// Whether bytes have just moved on the socket that the calls for `slot` share.
    pub(crate) fn is_busy(&self, slot: u16) -> bool {
        self.shared_for(slot).is_some_and(|link| link.is_busy())
    }

    /// The socket that the calls for `slot` share, if it has been opened.
    pub(crate) fn shared_for(&self, slot: u16) -> Option<Link> {
        self.shared_if_open(&self.topology.owner(slot)?)
    }

    /// The socket that all non-blocking calls to `address` share. With a `slot`, the wait for it
    /// ends once that slot has another master.
    pub(in crate::connection) async fn shared(
        &self,
        slot: Option<u16>,
        address: &Address,
        deadline: Option<Instant>,
    ) -> Result<Link, Fault> {
        let open = self.shared_if_open(address).filter(Link::is_usable);
        if let Some(link) = open.filter(|link| !self.role_check_is_due(link)) {
            return Ok(link);
        }
        let link = async { self.check_role(self.shared_dial(address).await?).await };
        Box::pin(self.dial(slot, address, deadline, link)).await
    }

    pub(in crate::connection) fn clear(&self) {
        self.shared.lock().clear();
        self.idle.discard(|_| true);
    }

    /// The masters that refuse new sockets, or have turned out to be replicas.
    pub(in crate::connection) fn troubles(&self) -> Vec<Error> {
        let mut troubles = Vec::new();
        for address in self.topology.snapshot().all().into_keys() {
            troubles.extend(self.dialer.recent_failure(address));
            if self.shared_if_open(address).is_some_and(|link| link.is_replica()) {
                troubles.push(fault::replica(address).into());
            }
        }
        troubles
    }

    pub(in crate::connection) fn owner(&self, slot: u16) -> Result<Address, Fault> {
        self.topology.owner(slot).ok_or_else(|| {
            self.topology.refresh();
            match self.topology.ensure_found() {
                Ok(()) => self.not_run(format_args!("no Cluster node serves slot {slot}")),
                Err(error) => self.not_run(error),
            }
        })
    }

    pub(in crate::connection) fn not_the_master(&self, address: &Address) -> Fault {
        self.not_run(format_args!("{address} is no longer the master"))
    }

    /// Runs `connect`, but not past the deadline, nor once `slot` has another master.
    pub(in crate::connection) async fn dial<C>(
        &self,
        slot: Option<u16>,
        address: &Address,
        deadline: Option<Instant>,
        connect: impl Future<Output = Result<C, Fault>>,
    ) -> Result<C, Fault> {
        let last_moment = deadline.unwrap_or_else(Instant::now).max(Instant::now() + GRACE);
        let outcome = tokio::select! {
            biased;
            () = self.lifecycle.abandoned.cancelled() => Err(Fault::Refused(Error::out_of_time())),
            outcome = connect => outcome,
            () = self.topology.moved(slot.unwrap_or(0), address), if slot.is_some() => {
                Err(self.not_the_master(address))
            }
            () = sleep_until(last_moment), if deadline.is_some() => {
                Err(self.not_run(format!("cannot connect to {address}: timed out")))
            }
        };
        outcome.inspect_err(|_| self.topology.refresh())
    }

    /// Stops using the sockets that `cause` shows to be bad, and has the masters looked up again
    /// unless the fault is a lasting refusal. Gives the fault to report.
    pub(in crate::connection) fn react_to(
        &self,
        link: &Link,
        fault: Fault,
        cause: &Cause,
    ) -> Fault {
        match cause {
            Cause::Broken | Cause::LoggedOut => {
                link.retire();
                // Whatever broke this socket has most likely broken its idle twins.
                self.idle.discard(|idle| idle == link.address());
            }
            Cause::Demoted => {
                link.demoted().cancel();
                self.idle.discard(|idle| idle == link.address());
            }
            Cause::NotYet if link.age() > REDIAL_AGE && !self.topology.is_cluster() => {
                link.retire()
            }
            _ => {}
        }
        let fault = match fault {
            Fault::Refused(error) if *cause == Cause::LoggedOut => Fault::NotRun(error.passing()),
            fault => fault,
        };
        if !matches!(fault, Fault::Refused(_)) {
            self.topology.refresh();
        }
        fault
    }

    /// A failure that is worth another try, unless `close` has run out of time.
    fn not_run(&self, message: impl fmt::Display) -> Fault {
        if self.lifecycle.abandoned.is_cancelled() {
            Fault::Refused(Error::out_of_time())
        } else {
            Fault::NotRun(Error::new(ErrorKind::Unavailable, message))
        }
    }

    fn open_link(&self, address: Address) -> impl Future<Output = Result<Link, Fault>> + use<> {
        let dialer = Arc::clone(&self.dialer);
        let is_cluster = self.topology.is_cluster();
        async move {
            // No role check in a Cluster, where a replica answers every call for a queue with MOVED.
            if is_cluster { dialer.server(&address).await } else { dialer.master(&address).await }
        }
    }

    fn role_check_is_due(&self, link: &Link) -> bool {
        link.role_check_is_due(self.dialer.settings.fallback_interval)
            && !self.topology.is_cluster()
    }

    /// Asks now and then whether the server is still a master, since a demoted one goes on
    /// answering reads.
    async fn check_role(&self, link: Link) -> Result<Link, Fault> {
        if !self.role_check_is_due(&link) {
            return Ok(link);
        }
        link.start_role_check();
        let limit = SilenceLimit::of(self.dialer.settings.response_timeout);
        match self.dialer.roles.is_replica(&link, limit).await {
            // It was a replica from the start. The next call dials again, as the name may have moved.
            Ok(_) if link.is_replica() => link.retire(),
            Ok(false) => {}
            Ok(true) => {
                return Err(self.react_to(&link, fault::replica(link.address()), &Cause::Demoted));
            }
            Err(fault) => return Err(self.react_to(&link, fault, &Cause::Broken)),
        }
        Ok(link)
    }

    fn shared_if_open(&self, address: &Address) -> Option<Link> {
        self.shared.lock().get(address)?.peek()?.as_ref().ok().cloned()
    }

    fn shared_dial(&self, address: &Address) -> SharedDial {
        let masters = self.topology.snapshot();
        let opening = self.open_link(address.clone());
        let mut shared = self.shared.lock();
        // A dial is good while it is under way, and afterwards while its socket is usable.
        let is_good = |dial: &&SharedDial| {
            let outcome = (*dial).clone().now_or_never();
            outcome.is_none_or(|outcome| outcome.is_ok_and(|link| link.is_usable()))
        };
        if let Some(dial) = shared.get(address).filter(is_good) {
            return dial.clone();
        }
        shared.retain(|address, _| masters.includes(address));
        let _runtime = self.lifecycle.enter();
        let task = AbortOnDropHandle::new(tokio::spawn(opening));
        let dial = task.map(|outcome| outcome.unwrap_or(Err(Fault::Refused(Error::closed()))));
        let dial = dial.boxed().shared();
        shared.insert(address.clone(), dial.clone());
        dial
    }
}
