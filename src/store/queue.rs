//! One queue in Redis, and the calls on each of its parts.

use std::sync::Arc;

use super::backup::batch::Backup;
use super::backup::outbox::Outbox;
use super::braces::Braces;
use super::capacity::Capacity;
use super::context::Context;
use super::discovery::presence::Presence;
use super::history::History;
use super::jobs::Jobs;
use super::jobs::controls::Controls;
use super::jobs::records::Records;
use super::order_list::Order;
use super::order_list::sort::Sorting;
use super::pending::Pending;
use super::pending::adopt::SourceSet;
use super::pending::transfer::Transfers;
use super::pop::Pops;
use super::pop::held::Held;
use super::read::page::Pages;
use super::read::samples::Samples;
use super::read::stats::Stats;
use super::ready::Ready;
use super::redis_clock::RedisClock;
use super::schedules::Schedules;
use super::write::apply::Writes;
use crate::Result;
use crate::connection::{Connection, Fault, Link, Settings};
use crate::lifecycle::Lifecycle;

/// One queue in Redis. Each field has the calls on one part of it.
pub(crate) struct Store {
    pub writes: Writes,
    pub pending: Pending,
    pub order: Order,
    pub sorting: Sorting,
    pub transfers: Transfers,
    pub ready: Ready,
    pub pops: Pops,
    pub held: Held,
    pub braces: Braces,
    pub jobs: Jobs,
    pub records: Records,
    pub stats: Stats,
    pub controls: Controls,
    pub history: History,
    pub capacity: Capacity,
    pub clock: RedisClock,
    pub backup: Backup,
    pub outbox: Outbox,
    pub pages: Pages,
    pub samples: Samples,
    pub presence: Presence,
    pub schedules: Schedules,
    queue: Arc<Context>,
}

impl Store {
    pub(super) fn new(queue: Context) -> Self {
        let queue = Arc::new(queue);
        Self {
            writes: Writes(Arc::clone(&queue)),
            pending: Pending(Arc::clone(&queue)),
            order: Order(Arc::clone(&queue)),
            sorting: Sorting(Arc::clone(&queue)),
            transfers: Transfers(Arc::clone(&queue)),
            ready: Ready(Arc::clone(&queue)),
            pops: Pops::new(Arc::clone(&queue)),
            held: Held(Arc::clone(&queue)),
            braces: Braces(Arc::clone(&queue)),
            jobs: Jobs(Arc::clone(&queue)),
            records: Records(Arc::clone(&queue)),
            stats: Stats(Arc::clone(&queue)),
            controls: Controls(Arc::clone(&queue)),
            history: History(Arc::clone(&queue)),
            capacity: Capacity(Arc::clone(&queue)),
            clock: RedisClock(Arc::clone(&queue)),
            backup: Backup(Arc::clone(&queue)),
            outbox: Outbox(Arc::clone(&queue)),
            pages: Pages(Arc::clone(&queue)),
            samples: Samples(Arc::clone(&queue)),
            presence: Presence(Arc::clone(&queue)),
            schedules: Schedules(Arc::clone(&queue)),
            queue,
        }
    }

    /// Without the client's prefix.
    pub(crate) fn name(&self) -> &str {
        &self.queue.name
    }

    pub(crate) fn slot(&self) -> u16 {
        self.queue.keys.slot
    }

    pub(crate) fn is_of_same_client(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.queue.connection, &other.queue.connection)
    }

    /// The sorted set to which entries are moved that no Redisson can parse.
    pub(crate) fn junk_key(&self) -> &str {
        &self.queue.keys.junk
    }

    pub(crate) fn connection(&self) -> &Arc<Connection> {
        &self.queue.connection
    }

    pub(crate) fn lifecycle(&self) -> &Lifecycle {
        &self.queue.connection.lifecycle
    }

    pub(crate) fn settings(&self) -> &Settings {
        self.queue.connection.settings()
    }

    /// A sentence for each key that holds another type than the queue needs.
    pub(crate) async fn wrong_types(&self) -> Result<Vec<String>> {
        self.queue.wrong_types().await
    }

    /// A user's sorted set, whose members are to be moved into this queue.
    pub(crate) fn source_set(&self, key: &str) -> Result<SourceSet> {
        SourceSet::new(Arc::clone(&self.queue), key)
    }

    /// A socket to the queue's master for the caller alone, to block on, if one is at hand.
    pub(crate) fn idle_link(&self) -> Option<Link> {
        self.queue.connection.sockets.take_idle(self.queue.keys.slot)
    }

    /// A socket to the queue's master for the caller alone, to block on.
    pub(crate) async fn check_out(&self) -> Result<Link, Fault> {
        self.queue.connection.sockets.check_out(self.queue.keys.slot, None).await
    }

    /// Takes back a socket on which no reply is outstanding.
    pub(crate) fn check_in(&self, link: Link) {
        self.queue.connection.sockets.check_in(link);
    }

    /// Whether bytes have just moved on the socket that this queue's non-blocking calls use.
    pub(crate) fn is_busy(&self) -> bool {
        self.queue.connection.sockets.is_busy(self.queue.keys.slot)
    }
}
