//! One queue in Redis, and the calls on each of its parts.

use std::sync::Arc;

use super::backup::batch::Freight;
use super::backup::outbox::Outbox;
use super::capacity::Room;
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
use super::read::page::Windows;
use super::read::samples::Samples;
use super::read::stats::Census;
use super::ready::Ready;
use super::redis_clock::RedisClock;
use super::requests::Keyspace;
use super::spelling::Spelling;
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
    pub spelling: Spelling,
    pub jobs: Jobs,
    pub records: Records,
    pub census: Census,
    pub controls: Controls,
    pub room: Room,
    pub clock: RedisClock,
    pub freight: Freight,
    pub outbox: Outbox,
    pub windows: Windows,
    pub samples: Samples,
    space: Arc<Keyspace>,
}

impl Store {
    pub(super) fn new(space: Keyspace) -> Self {
        let space = Arc::new(space);
        Self {
            writes: Writes(Arc::clone(&space)),
            pending: Pending(Arc::clone(&space)),
            order: Order(Arc::clone(&space)),
            sorting: Sorting(Arc::clone(&space)),
            transfers: Transfers(Arc::clone(&space)),
            ready: Ready(Arc::clone(&space)),
            pops: Pops::new(Arc::clone(&space)),
            held: Held(Arc::clone(&space)),
            spelling: Spelling(Arc::clone(&space)),
            jobs: Jobs(Arc::clone(&space)),
            records: Records(Arc::clone(&space)),
            census: Census(Arc::clone(&space)),
            controls: Controls(Arc::clone(&space)),
            room: Room(Arc::clone(&space)),
            clock: RedisClock(Arc::clone(&space)),
            freight: Freight(Arc::clone(&space)),
            outbox: Outbox(Arc::clone(&space)),
            windows: Windows(Arc::clone(&space)),
            samples: Samples(Arc::clone(&space)),
            space,
        }
    }

    /// Without the client's prefix.
    pub(crate) fn name(&self) -> &str {
        &self.space.name
    }

    pub(crate) fn slot(&self) -> u16 {
        self.space.keys.slot
    }

    pub(crate) fn is_of_same_client(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.space.connection, &other.space.connection)
    }

    /// The sorted set to which entries are moved that no Redisson can parse.
    pub(crate) fn junk_key(&self) -> &str {
        &self.space.keys.junk
    }

    pub(crate) fn connection(&self) -> &Connection {
        &self.space.connection
    }

    pub(crate) fn lifecycle(&self) -> &Lifecycle {
        &self.space.connection.lifecycle
    }

    pub(crate) fn settings(&self) -> &Settings {
        self.space.connection.settings()
    }

    /// A sentence for each key that holds another type than the queue needs.
    pub(crate) async fn wrong_types(&self) -> Result<Vec<String>> {
        self.space.wrong_types().await
    }

    /// A user's sorted set, whose members are to be moved into this queue.
    pub(crate) fn source_set(&self, key: &str) -> Result<SourceSet> {
        SourceSet::new(Arc::clone(&self.space), key)
    }

    /// A socket to the queue's master for the caller alone, to block on, if one is at hand.
    pub(crate) fn idle_link(&self) -> Option<Link> {
        self.space.connection.sockets.take_idle(self.space.keys.slot)
    }

    /// A socket to the queue's master for the caller alone, to block on.
    pub(crate) async fn check_out(&self) -> Result<Link, Fault> {
        self.space.connection.sockets.check_out(self.space.keys.slot, None).await
    }

    /// Takes back a socket on which no reply is outstanding.
    pub(crate) fn check_in(&self, link: Link) {
        self.space.connection.sockets.check_in(link);
    }

    /// Whether bytes have just moved on the socket that this queue's non-blocking calls use.
    pub(crate) fn is_busy(&self) -> bool {
        self.space.connection.sockets.is_busy(self.space.keys.slot)
    }
}
