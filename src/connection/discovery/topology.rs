//! Which server is the master of each slot, as far as is known now.

use std::sync::Arc;

use futures::FutureExt;
use parking_lot::Mutex;
use tokio::sync::{Notify, watch};
use tokio_util::task::AbortOnDropHandle;

use super::{Discovery, Masters};
use crate::connection::settings::Address;
use crate::connection::socket::dialer::Dialer;
use crate::lifecycle::Lifecycle;
use crate::{Error, ErrorKind, Result};

pub(crate) struct Topology {
    masters: watch::Receiver<Masters>,
    /// Notified to have the masters looked up at once.
    refresh: Arc<Notify>,
    /// Why the first look-up has not worked yet.
    last_failure: Arc<Mutex<Option<Error>>>,
    watcher: AbortOnDropHandle<()>,
}

/// One master, for the calls that concern a server and not a queue.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Master {
    pub address: String,
    /// One of its slots, by which a request reaches it.
    pub slot: u16,
}

impl Topology {
    /// Finds the masters, and goes on watching them.
    pub(in crate::connection) async fn discover(
        dialer: &Arc<Dialer>,
        lifecycle: &Lifecycle,
    ) -> Result<Self> {
        let mut discovery = Discovery::new(dialer);
        let first = discovery.discover(false).await?;
        Ok(Self::watch(discovery, first, dialer, lifecycle))
    }

    /// Starts with no master, and keeps looking until it has one.
    pub(in crate::connection) fn discover_later(
        dialer: &Arc<Dialer>,
        lifecycle: &Lifecycle,
    ) -> Self {
        Self::watch(Discovery::new(dialer), Masters::default(), dialer, lifecycle)
    }

    fn watch(
        mut discovery: Discovery,
        first: Masters,
        dialer: &Arc<Dialer>,
        lifecycle: &Lifecycle,
    ) -> Self {
        let (publish, masters) = watch::channel(first);
        let refresh = Arc::new(Notify::new());
        let last_failure = Arc::new(Mutex::new(None));
        let watching = {
            let refresh = Arc::clone(&refresh);
            let last_failure = Arc::clone(&last_failure);
            let dialer = Arc::clone(dialer);
            async move {
                if publish.borrow().is_empty() {
                    publish.send_replace(discovery.discover_until_found(&last_failure).await);
                }
                discovery.watch(publish, refresh, dialer).await;
            }
        };
        // If this runtime ends, no task of ours can run any more, so calls must fail and not hang.
        let close_with_runtime = lifecycle.closing.clone().drop_guard();
        let watcher = tokio::spawn(watching.map(|()| drop(close_with_runtime)));
        Self { masters, refresh, last_failure, watcher: AbortOnDropHandle::new(watcher) }
    }

    /// Fails until the first look-up has worked.
    pub(crate) fn ensure_found(&self) -> Result<()> {
        if !self.masters.borrow().is_empty() {
            return Ok(());
        }
        let cause = self.last_failure.lock().as_ref().map(|error| format!(": {error}"));
        let message = format!("Redis has not been reached yet{}", cause.unwrap_or_default());
        Err(Error::new(ErrorKind::Unavailable, message))
    }

    /// Ends when the first look-up has worked.
    pub(in crate::connection) fn found(&self) -> impl Future<Output = ()> + use<> {
        self.wait_for(|now| !now.is_empty())
    }

    pub(crate) fn is_cluster(&self) -> bool {
        self.masters.borrow().is_cluster
    }

    /// In the order of their addresses.
    pub(crate) fn masters(&self) -> Vec<Master> {
        let master =
            |(address, slot): (&Address, u16)| Master { address: address.to_string(), slot };
        let mut all: Vec<_> = self.masters.borrow().all().into_iter().map(master).collect();
        all.sort();
        all
    }

    pub(crate) fn master_of(&self, slot: u16) -> Option<Master> {
        Some(Master { address: self.owner(slot)?.to_string(), slot })
    }

    /// Whether two slots have the same master.
    pub(crate) fn are_together(&self, one: u16, other: u16) -> bool {
        let masters = self.masters.borrow();
        masters.owner(one) == masters.owner(other)
    }

    pub(in crate::connection) fn snapshot(&self) -> Masters {
        self.masters.borrow().clone()
    }

    pub(in crate::connection) fn owner(&self, slot: u16) -> Option<Address> {
        self.masters.borrow().owner(slot).cloned()
    }

    /// Has the masters looked up again at once, because a call has failed.
    pub(in crate::connection) fn refresh(&self) {
        self.refresh.notify_one();
    }

    pub(in crate::connection) fn stop(&self) {
        self.watcher.abort();
    }

    /// Ends when `address` stops being the master of `slot`.
    pub(in crate::connection) fn moved(
        &self,
        slot: u16,
        address: &Address,
    ) -> impl Future<Output = ()> + use<> {
        let address = address.clone();
        self.wait_for(move |now| now.owner(slot) != Some(&address))
    }

    /// Ends when `address` is the master of no slot.
    pub(in crate::connection) fn no_longer_master(
        &self,
        address: &Address,
    ) -> impl Future<Output = ()> + use<> {
        let address = address.clone();
        self.wait_for(move |now| !now.includes(&address))
    }

    fn wait_for<C: FnMut(&Masters) -> bool>(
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
}
