//! The queues of one client, by the names that its user knows.

use std::collections::HashSet;
use std::sync::Arc;

use parking_lot::Mutex;

use super::braces::Proof;
use super::capacity::counters::Bound;
use super::context::Context;
use super::keys::Keys;
#[cfg(feature = "lock")]
use super::lock::LockStore;
use super::queue::Store;
use super::redis_clock::Readings;
use super::write::receipt::ReceiptBook;
use crate::connection::Connection;
use crate::{Error, Result};

/// Text that a client puts before every queue's name.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Prefix {
    pub text: String,
    /// Leaves a name alone that already starts with the text, as Redisson's `PrefixNameMapper` does.
    pub unless_present: bool,
}

pub(crate) struct Catalog {
    pub connection: Arc<Connection>,
    pub prefix: Prefix,
    pub(super) readings: Arc<Readings>,
    /// The names that scans have given, and that may lack their braces.
    pub(super) guessed: Mutex<HashSet<String>>,
    client_id: Arc<str>,
    receipts: Arc<ReceiptBook>,
}

impl Catalog {
    pub(crate) fn new(connection: Arc<Connection>, prefix: Prefix) -> Self {
        let client_id = uuid::Uuid::new_v4().simple().to_string().into();
        let (guessed, receipts, readings) = Default::default();
        Self { connection, prefix, client_id, guessed, receipts, readings }
    }

    /// The name under which Redis knows the queue.
    pub(crate) fn full_name(&self, name: &str) -> Result<String> {
        if name.is_empty() {
            return Err(Error::invalid("the queue name is empty"));
        }
        let Prefix { text, unless_present } = &self.prefix;
        let is_present = *unless_present && name.starts_with(text);
        Ok(if is_present { name.to_owned() } else { format!("{text}{name}") })
    }

    /// The name that this client would open `full_name` by.
    pub(crate) fn short_name<'a>(&self, full_name: &'a str) -> Option<&'a str> {
        let names = [full_name.strip_prefix(&self.prefix.text)?, full_name];
        names.into_iter().find(|name| self.full_name(name).is_ok_and(|full| full == full_name))
    }

    /// Sends nothing to Redis.
    pub(crate) fn open(&self, name: &str) -> Result<Store> {
        self.open_as(name, Bound::Unknown)
    }

    #[cfg(feature = "lock")]
    pub(crate) fn open_lock(&self, name: &str, min_replicas: Option<usize>) -> Result<LockStore> {
        if name.is_empty() {
            return Err(Error::invalid("the lock's name is empty"));
        }
        LockStore::new(Arc::clone(&self.connection), self.full_name(name)?, min_replicas)
    }

    pub(crate) fn open_as(&self, name: &str, bound: Bound) -> Result<Store> {
        let is_guess = self.guessed.lock().contains(name);
        self.open_with(name, bound, is_guess)
    }

    /// For a name that may have been copied from the result of a scan, in any process.
    pub(crate) fn open_as_guess(&self, name: &str) -> Result<Store> {
        self.open_with(name, Bound::Unknown, true)
    }

    fn open_with(&self, name: &str, bound: Bound, is_guess: bool) -> Result<Store> {
        let mut keys = Keys::new(self.full_name(name)?)?;
        if !self.prefix.text.is_empty() && !self.connection.topology.is_cluster() {
            keys = keys.with_old_room(&self.prefix.text, name)?;
        }
        if self.connection.topology.is_cluster() {
            keys.ensure_one_slot()?;
        }
        let may_lack_braces = is_guess && !keys.ready.contains('{');
        Ok(Store::new(Context {
            proof: Mutex::new(if may_lack_braces { Proof::Unasked } else { Proof::Given }),
            name: name.to_owned(),
            keys,
            bound,
            counter_access: Mutex::default(),
            clear_script_sent: Mutex::default(),
            marked_at: Default::default(),
            readings: Arc::clone(&self.readings),
            connection: Arc::clone(&self.connection),
            client_id: Arc::clone(&self.client_id),
            receipts: Arc::clone(&self.receipts),
        }))
    }
}
