//! Renews leases that the client's runtime has failed to renew, as when handlers block all its threads.
//!
//! The client's sockets are served by that runtime too. So the watchdog has a thread of its own and,
//! only while it has something to renew, a connection of its own.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures::future::{BoxFuture, join_all};
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::{Instant, timeout};
use tokio_util::sync::CancellationToken;

use crate::Result;
use crate::connection::{Connection, Settings};
use crate::lifecycle::Lifecycle;
use crate::store::{Catalog, Prefix};

/// How long the thread stays with no lease to watch, and the connection with none to renew.
const LINGER: Duration = Duration::from_secs(10);
/// How often the thread checks the leases, in the length of the shortest.
const CHECKS_PER_LEASE: u32 = 12;

/// Renews one lease through the watchdog's connection, and says whether the lease was still held.
type Renew = Box<dyn Fn(&Catalog) -> BoxFuture<'static, Result<bool>> + Send + Sync>;

pub(crate) struct Watchdog {
    settings: Settings,
    prefix: Prefix,
    /// The client has closed, and has given up its last calls.
    abandoned: CancellationToken,
    state: Mutex<State>,
    /// Notified when a new lease needs a check sooner than the thread had planned.
    hurry: Notify,
}

#[derive(Default)]
struct State {
    leases: HashMap<u64, Arc<Lease>>,
    last_id: u64,
    /// The time between two checks. `None` while there is no thread.
    interval: Option<Duration>,
}

struct Lease {
    span: Duration,
    /// When the last renewal was sent that Redis has confirmed. The lease began no earlier.
    confirmed: Mutex<Instant>,
    renew: Renew,
}

/// A lease that the watchdog looks after until this is dropped.
pub(crate) struct WatchedLease {
    watchdog: Arc<Watchdog>,
    id: u64,
    lease: Arc<Lease>,
}

impl Watchdog {
    pub(super) fn new(catalog: &Catalog) -> Self {
        Self {
            settings: catalog.connection.settings().clone(),
            prefix: catalog.prefix.clone(),
            abandoned: catalog.connection.lifecycle.abandoned.clone(),
            state: Mutex::default(),
            hurry: Notify::new(),
        }
    }

    /// Watches a lease of length `span` that began at `confirmed`. Its owner should renew it after
    /// a third of that, and the watchdog calls `renew` after half.
    pub(crate) fn watch(
        self: &Arc<Self>,
        span: Duration,
        confirmed: Instant,
        renew: impl Fn(&Catalog) -> BoxFuture<'static, Result<bool>> + Send + Sync + 'static,
    ) -> WatchedLease {
        let lease = Arc::new(Lease { span, confirmed: confirmed.into(), renew: Box::new(renew) });
        let wanted = (span / CHECKS_PER_LEASE).clamp(Duration::from_millis(1), LINGER);
        let mut state = self.state.lock();
        state.last_id += 1;
        let id = state.last_id;
        state.leases.insert(id, Arc::clone(&lease));
        if state.interval.is_none_or(|interval| wanted < interval) {
            match state.interval.replace(wanted) {
                Some(_) => self.hurry.notify_one(),
                None => Arc::clone(self).start(),
            }
        }
        WatchedLease { watchdog: Arc::clone(self), id, lease }
    }

    fn start(self: Arc<Self>) {
        let complain = |error: std::io::Error| {
            tracing::warn!(%error, "no thread can renew leases while the runtime is blocked");
        };
        let run = move || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
            runtime.map_or_else(complain, |runtime| runtime.block_on(self.run()));
        };
        let thread = std::thread::Builder::new().name("redisson-queue-watchdog".into()).spawn(run);
        thread.map_or_else(complain, drop);
    }

    async fn run(&self) {
        let mut spare: Option<(Catalog, Instant)> = None;
        let mut last_busy = (0, Instant::now());
        loop {
            let (interval, overdue) = {
                let mut state = self.state.lock();
                if !state.leases.is_empty() || state.last_id != last_busy.0 {
                    last_busy = (state.last_id, Instant::now());
                } else if last_busy.1.elapsed() >= LINGER {
                    state.interval = None;
                    return;
                }
                let is_overdue = |lease: &Lease| lease.confirmed.lock().elapsed() > lease.span / 2;
                let overdue = state.leases.iter().filter(|(_, lease)| is_overdue(lease));
                let overdue: Vec<_> = overdue.map(|(id, it)| (*id, Arc::clone(it))).collect();
                (state.interval.unwrap_or(LINGER), overdue)
            };
            if overdue.is_empty() {
                if let Some((catalog, _)) = spare.take_if(|(_, used)| used.elapsed() >= LINGER) {
                    catalog.connection.lifecycle.closing.cancel();
                    catalog.connection.hang_up();
                }
            } else if let Some(catalog) = spare.take().map(|(it, _)| it).or_else(|| self.connect())
            {
                join_all(overdue.iter().map(|(id, lease)| self.renew(*id, lease, &catalog))).await;
                spare = Some((catalog, Instant::now()));
            }
            let pause = timeout(interval, self.hurry.notified());
            if self.abandoned.run_until_cancelled(pause).await.is_none() {
                return;
            }
        }
    }

    fn connect(&self) -> Option<Catalog> {
        tracing::warn!(
            "leases are not renewed in time, as when code blocks the runtime; a thread takes over"
        );
        let connection = Connection::open_lazily(self.settings.clone(), Arc::new(Lifecycle::new()));
        let connection =
            connection.inspect_err(|error| tracing::warn!(%error, "cannot take over")).ok()?;
        Some(Catalog::new(Arc::new(connection), self.prefix.clone()))
    }

    async fn renew(&self, id: u64, lease: &Lease, catalog: &Catalog) {
        let asked = Instant::now();
        match timeout(lease.span / 3, (lease.renew)(catalog)).await {
            Ok(Ok(true)) => lease.confirm(asked),
            // The lease is lost, which its owner finds out at its own next renewal.
            Ok(Ok(false)) => drop(self.state.lock().leases.remove(&id)),
            Ok(Err(_)) | Err(_) => {}
        }
    }
}

impl Lease {
    fn confirm(&self, asked: Instant) {
        let mut confirmed = self.confirmed.lock();
        *confirmed = (*confirmed).max(asked);
    }
}

impl WatchedLease {
    /// How much of the lease is certainly left, whoever has renewed it.
    pub(crate) fn time_left(&self) -> Duration {
        self.lease.span.saturating_sub(self.lease.confirmed.lock().elapsed())
    }

    /// The owner's renewal, which was sent at `asked`, has worked.
    pub(crate) fn confirm(&self, asked: Instant) {
        self.lease.confirm(asked);
    }

    /// Lets the lease run out.
    pub(crate) fn give_up(&self) {
        self.watchdog.state.lock().leases.remove(&self.id);
    }
}

impl Drop for WatchedLease {
    fn drop(&mut self) {
        self.give_up();
    }
}
