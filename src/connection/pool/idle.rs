//! Sockets that wait for the next blocking call.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

use crate::connection::{Address, Link};

/// This many idle sockets stay open for good.
const KEPT: usize = 8;
/// The rest stay this long, so that a take from many queues does not dial again for every value.
const LINGER: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(super) struct Idle(Mutex<State>);

#[derive(Default)]
struct State {
    /// The oldest comes first.
    links: VecDeque<(Link, Instant)>,
    trimming: bool,
}

impl Idle {
    pub(super) fn take(&self, address: &Address) -> Option<Link> {
        let links = &mut self.0.lock().links;
        loop {
            let (link, _) =
                links.remove(links.iter().rposition(|(link, _)| link.address() == address)?)?;
            if link.is_usable() {
                return Some(link);
            }
        }
    }

    pub(super) fn put(self: &Arc<Self>, link: Link) {
        let mut state = self.0.lock();
        state.links.push_back((link, Instant::now()));
        if state.links.len() > KEPT && !std::mem::replace(&mut state.trimming, true) {
            let idle = Arc::downgrade(self);
            tokio::spawn(async move {
                while idle.upgrade().is_some_and(|idle| idle.trim()) {
                    tokio::time::sleep(LINGER / 2).await;
                }
            });
        }
    }

    pub(super) fn discard(&self, which: impl Fn(&Address) -> bool) {
        self.0.lock().links.retain(|(link, _)| !which(link.address()));
    }

    /// Closes the surplus sockets that are old enough, and says whether there are still too many.
    fn trim(&self) -> bool {
        let mut state = self.0.lock();
        let surplus = state.links.len().saturating_sub(KEPT);
        let oldest = state.links.iter().take(surplus);
        let old = oldest.take_while(|(_, since)| since.elapsed() > LINGER).count();
        state.links.drain(..old);
        state.trimming = old < surplus;
        state.trimming
    }
}
