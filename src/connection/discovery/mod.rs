//! Finds the master of each slot, and keeps that up to date.
//!
//! A [`Discovery`] asks the `nodes` themselves or the `sentinels`, and its answer is a map of
//! `masters`. `topology` runs it in a task, and shows the rest of the client the latest map.

mod masters;
mod nodes;
mod sentinels;
pub(super) mod topology;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::{Notify, watch};
use tokio::time::sleep;

use self::masters::Masters;
use self::nodes::Nodes;
use self::sentinels::Sentinels;
use super::socket::dialer::Dialer;
use super::{Address, Link, Pauses};
use crate::{Error, ErrorKind, Result};

/// The least time between two look-ups, which spares the servers when many calls fail at once.
const SHORTEST_GAP: Duration = Duration::from_millis(100);

/// Who is asked for the masters.
enum Discovery {
    /// Nobody: this is the master.
    Fixed(Address),
    Nodes(Nodes),
    Sentinels(Sentinels),
}

/// The pauses between two look-ups.
struct Intervals {
    /// The pause while no call fails.
    usual: Duration,
    shortest: Duration,
}

impl Discovery {
    fn new(dialer: &Arc<Dialer>) -> Self {
        let settings = &dialer.settings;
        match (&settings.master_name, &settings.addresses[..]) {
            (Some(name), _) => Self::Sentinels(Sentinels::new(Arc::clone(dialer), name.clone())),
            (None, [only]) if settings.single_server => Self::Fixed(only.clone()),
            (None, _) => Self::Nodes(Nodes::new(Arc::clone(dialer))),
        }
    }

    /// Looks the masters up once. If `calls_fail`, the last answer may be wrong, and so may its source.
    async fn discover(&mut self, calls_fail: bool) -> Result<Masters> {
        match self {
            Self::Fixed(address) => Ok(Masters::one(address.clone())),
            Self::Nodes(nodes) => nodes.discover(calls_fail).await,
            Self::Sentinels(sentinels) => sentinels.discover(calls_fail).await.map(Masters::one),
        }
    }

    /// Tries until it works, and keeps the cause of each failure in `last_failure`.
    async fn discover_until_found(&mut self, last_failure: &Mutex<Option<Error>>) -> Masters {
        let mut pauses = Pauses::new();
        loop {
            match self.discover(false).await {
                Ok(found) => return found,
                Err(error) => {
                    if last_failure.lock().replace(error.clone()).is_none() {
                        tracing::warn!(%error, "cannot reach Redis yet; trying again");
                    }
                }
            }
            pauses.wait().await;
        }
    }

    /// Keeps `masters` up to date: by a look-up now and then, and at once when `refresh` is notified.
    async fn watch(
        mut self,
        masters: watch::Sender<Masters>,
        refresh: Arc<Notify>,
        dialer: Arc<Dialer>,
    ) {
        let mut trouble = None;
        loop {
            let calls_fail = tokio::select! {
                () = refresh.notified() => true,
                () = sleep(self.intervals().usual) => false,
            };
            match self.discover(calls_fail).await {
                Ok(found) => {
                    trouble = None;
                    if found != *masters.borrow() {
                        let list: Vec<_> =
                            found.all().into_keys().map(Address::to_string).collect();
                        tracing::info!(masters = ?list, "the Redis topology changed");
                        dialer.forget_all_but(|address| found.includes(address));
                        masters.send_replace(found);
                    }
                }
                // One server is asked only after a failure, so no later look-up would clear this.
                Err(_) if self.intervals().usual == Duration::MAX => {}
                Err(error) => {
                    let report = format!("a failover would go unnoticed: {error}");
                    if trouble.replace(dialer.troubles.report(report)).is_none() {
                        tracing::warn!(%error, "cannot look up the master");
                    }
                }
            }
            sleep(self.intervals().shortest).await;
        }
    }

    fn intervals(&self) -> Intervals {
        match self {
            // Often, since after a planned failover the old master takes writes that it will discard.
            Self::Sentinels(_) => {
                Intervals { usual: Duration::from_millis(150), shortest: SHORTEST_GAP }
            }
            Self::Nodes(nodes) if !nodes.is_one_server() => {
                Intervals { usual: Duration::from_millis(500), shortest: SHORTEST_GAP }
            }
            // For one server, a look-up can only show that it has become a Cluster.
            _ => Intervals { usual: Duration::MAX, shortest: Duration::from_secs(1) },
        }
    }
}

/// Sockets that are kept between look-ups. A look-up takes its socket out and puts it back when it
/// has an answer, so that giving the look-up up closes a silent socket.
#[derive(Default)]
struct KeptLinks(Mutex<HashMap<Address, Link>>);

impl KeptLinks {
    fn take(&self, address: &Address) -> Option<Link> {
        self.0.lock().remove(address).filter(Link::is_usable)
    }

    fn put(&self, link: Link) {
        self.0.lock().insert(link.address().clone(), link);
    }

    fn retain(&self, is_kept: impl Fn(&Address) -> bool) {
        self.0.lock().retain(|address, _| is_kept(address));
    }
}

/// One error for all that were asked. A refusal tells more than a server that is away.
fn combine(errors: Vec<Error>) -> Error {
    const MOST_NAMED: usize = 5;
    let (away, mut refusals): (Vec<_>, Vec<_>) =
        errors.into_iter().partition(|error| error.kind() == ErrorKind::Unavailable);
    let all_away = || away.into_iter().take(MOST_NAMED).reduce(|all, next| all.explained(next));
    refusals.pop().or_else(all_away).unwrap_or_else(|| Error::invalid("no address was given"))
}
