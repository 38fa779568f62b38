//! What all handles of one client, and of one queue, share.

use std::collections::HashMap;
use std::sync::atomic::{AtomicI64, AtomicU64};
use std::sync::{Arc, Once, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use redis::FromRedisValue;
use tokio::sync::Semaphore;

use super::Unfinished;
use super::popper::Popper;
use super::transfer::Alarm;
use super::writer::Writer;
use crate::connection::{Connection, Request, Subscriber};
use crate::layout::entry::Ids;
use crate::layout::{End, Keys};
use crate::{Error, ErrorKind, Result};

#[derive(Clone, Debug)]
pub(crate) struct Options {
    pub prefix: String,
    pub prefix_unless_present: bool,
    pub transfer: bool,
    pub min_replicas: usize,
    pub write_buffer: u32,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            prefix: String::new(),
            prefix_unless_present: false,
            transfer: true,
            min_replicas: 0,
            write_buffer: 64 << 20,
        }
    }
}

impl Options {
    fn full_name(&self, name: &str) -> String {
        let present = self.prefix_unless_present && name.starts_with(&self.prefix);
        format!("{}{name}", if present { "" } else { &self.prefix })
    }

    /// The name that this client would open `full_name` by.
    pub(crate) fn short_name<'a>(&self, full_name: &'a str) -> Option<&'a str> {
        let names = [full_name.strip_prefix(&self.prefix)?, full_name];
        names.into_iter().find(|name| !name.is_empty() && self.full_name(name) == full_name)
    }
}

/// One client.
pub(crate) struct Context {
    pub connection: Arc<Connection>,
    pub subscriber: Arc<Subscriber>,
    pub options: Options,
    pub last_transfer: AtomicI64,
    pub(super) id: String,
    pub(super) entry_ids: Ids,
    /// Counted here, since a receipt outlives the [`Core`] that wrote it.
    pub(super) batches: AtomicU64,
    /// A permit for each byte that may still wait to be written.
    pub(super) write_room: Arc<Semaphore>,
    unfinished: Mutex<Unfinished>,
    /// By full name: two writers must never share a receipt.
    queues: Mutex<HashMap<String, Weak<Core>>>,
}

impl Context {
    pub(crate) fn new(connection: Connection, options: Options) -> Arc<Self> {
        let connection = Arc::new(connection);
        Arc::new(Self {
            subscriber: Subscriber::new(Arc::clone(&connection)),
            connection,
            write_room: Arc::new(Semaphore::new(options.write_buffer as usize)),
            unfinished: Mutex::default(),
            options,
            last_transfer: AtomicI64::new(0),
            id: uuid::Uuid::new_v4().simple().to_string(),
            entry_ids: Ids::new(),
            batches: AtomicU64::new(1),
            queues: Mutex::default(),
        })
    }

    pub(crate) fn queue(self: &Arc<Self>, name: &str) -> Result<Arc<Core>> {
        if name.is_empty() {
            return Err(Error::invalid("the queue name is empty"));
        }
        let full_name = self.options.full_name(name);
        let mut queues = self.queues.lock();
        if let Some(core) = queues.get(&full_name).and_then(Weak::upgrade) {
            return Ok(core);
        }
        let keys = Keys::new(full_name)?;
        if self.connection.is_cluster() {
            keys.ensure_one_slot()?;
        }
        let core = Arc::new(Core {
            name: name.to_owned(),
            context: Arc::clone(self),
            handles: Arc::new(()),
            writer: Writer::new(keys.receipt(&self.id)),
            returner: Writer::new(keys.receipt(&format!("{}-back", self.id))),
            counters: Once::new(),
            poppers: [End::Front, End::Back].map(|end| Popper::new(keys.wake(&self.id, end))),
            alarm: Arc::default(),
            keys,
        });
        queues.insert(core.keys.ready.clone(), Arc::downgrade(&core));
        Ok(core)
    }

    pub(crate) async fn close(&self, limit: Duration) -> Unfinished {
        self.connection.closing.cancel();
        let queues: Vec<_> = self.queues.lock().values().filter_map(Weak::upgrade).collect();
        for core in queues {
            core.dismiss_waiters();
        }
        let running_tasks = self.connection.finish(limit).await;
        Unfinished { running_tasks, ..self.unfinished.lock().clone() }
    }

    /// Adds to the report of `close`, if the client is closing.
    pub(crate) fn note_unfinished(&self, add: impl FnOnce(&mut Unfinished)) {
        if self.connection.closing.is_cancelled() {
            add(&mut self.unfinished.lock());
        }
    }
}

/// One queue of one client. Its tasks keep it alive while they have work.
pub(crate) struct Core {
    /// Without the prefix.
    pub name: String,
    pub keys: Keys,
    pub context: Arc<Context>,
    /// Every public handle holds a clone, and no task does.
    pub(super) handles: Arc<()>,
    pub(super) writer: Writer,
    /// Puts popped values back. They must not wait behind offers, for room or for replicas.
    pub(super) returner: Writer,
    /// Registers the queue's metrics.
    pub(super) counters: Once,
    pub(super) poppers: [Popper; 2],
    pub(super) alarm: Arc<Alarm>,
}

impl Core {
    pub(crate) fn connection(&self) -> &Connection {
        &self.context.connection
    }

    pub(crate) async fn call<R: FromRedisValue>(&self, request: Request) -> Result<R> {
        self.connection().ensure_open()?;
        self.explain(self.connection().call(request).await).await
    }

    /// Redis does not say which key has the wrong type, so this looks.
    pub(crate) async fn explain<R>(&self, outcome: Result<R>) -> Result<R> {
        match outcome {
            Err(error) if error.kind() == ErrorKind::WrongType => {
                let faults = Box::pin(self.wrong_types()).await.unwrap_or_default();
                if faults.is_empty() {
                    return Err(error);
                }
                let named = Error::new(
                    ErrorKind::WrongType,
                    format_args!("WRONGTYPE: {}", faults.join("; ")),
                );
                Err(if error.may_have_applied() { named.uncertain() } else { named })
            }
            outcome => outcome,
        }
    }

    pub(crate) async fn wrong_types(&self) -> Result<Vec<String>> {
        let mut faults = Vec::new();
        for (key, expected) in self.keys.types() {
            let request = self.keys.command("TYPE", key).repeatable();
            let found: String = self.connection().call(request).await?;
            if found != expected && found != "none" {
                faults.push(format!(
                    "the key {key:?} holds a {found}, where the queue needs a {expected}"
                ));
            }
        }
        Ok(faults)
    }
}

impl Drop for Core {
    fn drop(&mut self) {
        let mut queues = self.context.queues.lock();
        if queues.get(&self.keys.ready).is_some_and(|core| core.strong_count() == 0) {
            queues.remove(&self.keys.ready);
        }
    }
}
