//! Gives all handles of one queue in one client the same tasks.
//!
//! A task lives on after the last handle while it has work. A handle that is opened then must join
//! that task, or it would overtake values on their way back to the list, and a program that opens a
//! queue for each offer would gain a transfer task each time.

use std::collections::{BTreeSet, HashMap};
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::canceller::Canceller;
use super::channel_wait::ChannelWaits;
use super::format::format_notes::FormatNotes;
use super::pop::popper::Popper;
use super::pop::put_back::PutBackWriter;
use super::transfer::{KeepRunning, Transfer};
use super::undecodable::Undecodable;
use super::watchdog::Watchdog;
use super::write::write_buffer::WriteBuffer;
use super::write::writer::Writer;
use crate::Result;
use crate::store::entry::Ids;
use crate::store::{Bound, Catalog, End, Store};
use crate::telemetry::Counter;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct TaskOptions {
    pub transfer: bool,
    pub guard_writes: bool,
    pub at_most_once: bool,
    /// `None` waits for one replica where there is one.
    pub min_replicas: Option<usize>,
    pub write_buffer: u32,
}

impl Default for TaskOptions {
    fn default() -> Self {
        Self {
            transfer: true,
            guard_writes: true,
            at_most_once: false,
            min_replicas: None,
            write_buffer: 64 << 20,
        }
    }
}

/// The tasks of one queue, as its public handles hold them. No task holds this, so tasks can tell
/// when the last handle has gone.
pub(crate) struct QueueTasks {
    pub store: Arc<Store>,
    pub writer: Arc<Writer>,
    pub canceller: Arc<Canceller>,
    pub put_backs: Arc<PutBackWriter>,
    pub transfer: Arc<Transfer>,
    pub format: Arc<FormatNotes>,
    pub guards_writes: bool,
    /// This and the watchdog are shared by all queues of the client.
    pub entry_ids: Arc<Ids>,
    pub watchdog: Arc<Watchdog>,
    /// Of this handle and its clones only, since another handle may have another codec.
    pub undecodable: Undecodable,
    poppers: [Arc<Popper>; 2],
    _keep_running: KeepRunning,
}

impl QueueTasks {
    pub(crate) fn popper(&self, end: End) -> &Arc<Popper> {
        &self.poppers[end as usize]
    }
}

pub(crate) struct Registry {
    pub options: TaskOptions,
    buffer: WriteBuffer,
    entry_ids: Arc<Ids>,
    last_transfer: Arc<AtomicI64>,
    pub channel_waits: Arc<ChannelWaits>,
    pub watchdog: Arc<Watchdog>,
    /// By full name. A bounded handle insists on counting room, so it shares nothing with a plain one.
    queues: Mutex<HashMap<(String, Bound), LiveParts>>,
}

/// The parts of a queue that may still be alive. The store lives for as long as any other part does.
#[derive(Default)]
struct LiveParts {
    store: Weak<Store>,
    format: Weak<FormatNotes>,
    writer: Weak<Writer>,
    canceller: Weak<Canceller>,
    put_backs: Weak<PutBackWriter>,
    transfer: Weak<Transfer>,
    poppers: [Weak<Popper>; 2],
}

impl Registry {
    pub(crate) fn new(options: TaskOptions, catalog: &Catalog) -> Self {
        Self {
            options,
            buffer: WriteBuffer::new(options.write_buffer),
            entry_ids: Arc::new(Ids::new()),
            last_transfer: Arc::default(),
            channel_waits: Arc::default(),
            watchdog: Arc::new(Watchdog::new(catalog)),
            queues: Mutex::default(),
        }
    }

    pub(crate) fn open(&self, catalog: &Catalog, name: &str, bound: Bound) -> Result<QueueTasks> {
        let full_name = catalog.full_name(name)?;
        let mut queues = self.queues.lock();
        // Dead queues are dropped only when the map would otherwise grow, which is O(1) on average.
        if queues.len() == queues.capacity() {
            queues.retain(|_, known| known.store.strong_count() > 0);
            let alive = queues.len();
            queues.reserve(alive);
        }
        let known = queues.entry((full_name, bound)).or_default();
        let is_new = known.store.strong_count() == 0;
        let store = match known.store.upgrade() {
            Some(store) => store,
            None => {
                let store = Arc::new(catalog.open_as(name, bound)?);
                known.store = Arc::downgrade(&store);
                store
            }
        };

        let format = get_or_make(&mut known.format, || FormatNotes::new(Arc::clone(&store)));
        let transfer = get_or_make(&mut known.transfer, || {
            Transfer::new(
                Arc::clone(&store),
                Arc::clone(&format),
                self.options.transfer,
                Arc::clone(&self.last_transfer),
            )
        });
        let new_writer = |replicas| {
            let (transfer, newest_values) =
                (Arc::clone(&transfer), Arc::clone(&format.newest_values));
            Writer::new(Arc::clone(&store), transfer, newest_values, self.buffer.clone(), replicas)
        };
        let writer = get_or_make(&mut known.writer, || new_writer(self.options.min_replicas));
        let canceller = get_or_make(&mut known.canceller, || Canceller::new(Arc::clone(&store)));
        let put_backs = get_or_make(&mut known.put_backs, || {
            PutBackWriter::new(Arc::clone(&store), new_writer(Some(0)))
        });
        let poppers = [End::Front, End::Back].map(|end| {
            get_or_make(&mut known.poppers[end as usize], || {
                Popper::new(
                    Arc::clone(&store),
                    end,
                    Arc::clone(&transfer),
                    Arc::clone(&put_backs),
                    self.options.at_most_once,
                )
            })
        });
        // The metrics recorder is the user's code, so it must not run under the lock.
        drop(queues);
        if is_new {
            Counter::register_all(name);
        }
        Ok(QueueTasks {
            _keep_running: transfer.keep_running(),
            entry_ids: Arc::clone(&self.entry_ids),
            watchdog: Arc::clone(&self.watchdog),
            undecodable: Undecodable::new(Arc::clone(&store)),
            guards_writes: self.options.guard_writes,
            store,
            format,
            writer,
            canceller,
            put_backs,
            transfer,
            poppers,
        })
    }

    /// The names of the queues that have a handle or a task.
    pub(crate) fn names(&self) -> BTreeSet<String> {
        let stores: Vec<_> =
            self.queues.lock().values().filter_map(|known| known.store.upgrade()).collect();
        stores.iter().map(|store| store.name().to_owned()).collect()
    }

    /// When a transfer last worked, in epoch milliseconds.
    pub(crate) fn last_transfer(&self) -> Option<i64> {
        Some(self.last_transfer.load(Ordering::Relaxed)).filter(|time| *time > 0)
    }

    /// Ends every take and poll, because the client closes.
    pub(crate) fn end_waits(&self) {
        let queues = self.queues.lock();
        let poppers: Vec<_> =
            queues.values().flat_map(|known| &known.poppers).filter_map(Weak::upgrade).collect();
        drop(queues);
        for popper in poppers {
            popper.end_waits();
        }
    }
}

/// The part that is still alive, or else a new one.
fn get_or_make<T>(known: &mut Weak<T>, new: impl FnOnce() -> T) -> Arc<T> {
    known.upgrade().unwrap_or_else(|| {
        let part = Arc::new(new());
        *known = Arc::downgrade(&part);
        part
    })
}
