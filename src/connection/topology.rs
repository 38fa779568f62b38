//! Which server is the master of each slot, as far as is known now.

use std::sync::Arc;

use futures::FutureExt;
use tokio::sync::{Notify, watch};
use tokio_util::task::AbortOnDropHandle;

use super::dialer::Dialer;
use super::discovery::{Discovery, Masters};
use super::settings::Address;
use crate::Result;
use crate::lifecycle::Lifecycle;

pub(crate) struct Topology {
    masters: watch::Receiver<Masters>,
    doubt: Arc<Notify>,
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
    pub(super) async fn discover(dialer: &Arc<Dialer>, lifecycle: &Lifecycle) -> Result<Self> {
        let mut discovery = Discovery::new(dialer);
        let (publish, masters) = watch::channel(discovery.discover(false).await?);
        let doubt = Arc::new(Notify::new());
        let watching = discovery.watch(publish, Arc::clone(&doubt), Arc::clone(dialer));
        // If this runtime ends, no task of ours can run any more, so calls must fail and not hang.
        let close_with_runtime = lifecycle.closing.clone().drop_guard();
        let watcher = tokio::spawn(watching.map(|()| drop(close_with_runtime)));
        Ok(Self { masters, doubt, watcher: AbortOnDropHandle::new(watcher) })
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

    /// Whether two slots have the same master.
    pub(crate) fn are_together(&self, one: u16, other: u16) -> bool {
        let masters = self.masters.borrow();
        masters.owner(one) == masters.owner(other)
    }

    pub(super) fn snapshot(&self) -> Masters {
        self.masters.borrow().clone()
    }

    pub(super) fn owner(&self, slot: u16) -> Option<Address> {
        self.masters.borrow().owner(slot).cloned()
    }

    /// Has the masters looked up again at once, because a call has failed.
    pub(super) fn doubt(&self) {
        self.doubt.notify_one();
    }

    pub(super) fn stop(&self) {
        self.watcher.abort();
    }

    /// Ends when `address` stops being the master of `slot`.
    pub(super) fn moved(&self, slot: u16, address: &Address) -> impl Future<Output = ()> + use<> {
        let address = address.clone();
        self.wait_for(move |now| now.owner(slot) != Some(&address))
    }

    /// Ends when `address` is the master of no slot.
    pub(super) fn deposed(&self, address: &Address) -> impl Future<Output = ()> + use<> {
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
