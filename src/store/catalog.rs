//! The queues of one client, by the names that its user knows.

use std::sync::Arc;

use super::bound::Bound;
use super::keys::Keys;
use super::keyspace::Keyspace;
use super::queue::Store;
use super::receipt::ReceiptBook;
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
    /// The prefix goes before the whole key of a bounded queue's room, and not before the name in it.
    pub is_prefix_before_room: bool,
    client_id: Arc<str>,
    receipts: Arc<ReceiptBook>,
}

impl Catalog {
    pub(crate) fn new(
        connection: Arc<Connection>,
        prefix: Prefix,
        is_prefix_before_room: bool,
    ) -> Self {
        let client_id = uuid::Uuid::new_v4().simple().to_string().into();
        Self { connection, prefix, is_prefix_before_room, client_id, receipts: Arc::default() }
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
        self.open_as(name, Bound::Plain)
    }

    /// Opens the queue as bounded if it has a capacity, for a caller who has no handle to go by.
    pub(crate) async fn open_as_found(&self, name: &str) -> Result<Store> {
        let plain = self.open(name)?;
        match plain.room.is_counted().await? {
            Some(true) => self.open_as(name, Bound::Bounded),
            _ => Ok(plain),
        }
    }

    #[cfg(feature = "lock")]
    pub(crate) fn open_lock(
        &self,
        name: &str,
        min_replicas: usize,
    ) -> Result<super::lock::LockStore> {
        if name.is_empty() {
            return Err(Error::invalid("the lock's name is empty"));
        }
        super::lock::LockStore::new(
            Arc::clone(&self.connection),
            self.full_name(name)?,
            min_replicas,
        )
    }

    pub(crate) fn open_as(&self, name: &str, bound: Bound) -> Result<Store> {
        self.open_with(name, bound, self.is_prefix_before_room)
    }

    /// Whether the queue has a room that is named as the other generation of Redisson does it.
    pub(crate) async fn has_room_by_other_name(&self, name: &str) -> Result<bool> {
        if self.prefix.text.is_empty() || self.connection.topology.is_cluster() {
            return Ok(false);
        }
        let other = self.open_with(name, Bound::Plain, !self.is_prefix_before_room)?;
        Ok(other.room.is_counted().await? == Some(true))
    }

    fn open_with(&self, name: &str, bound: Bound, is_prefix_before_room: bool) -> Result<Store> {
        let mut keys = Keys::new(self.full_name(name)?)?;
        if is_prefix_before_room {
            keys = keys.with_prefix_before_room(&self.prefix.text, name)?;
        }
        if self.connection.topology.is_cluster() {
            keys.ensure_one_slot()?;
        }
        Ok(Store::new(Keyspace {
            name: name.to_owned(),
            keys,
            bound,
            connection: Arc::clone(&self.connection),
            client_id: Arc::clone(&self.client_id),
            receipts: Arc::clone(&self.receipts),
        }))
    }
}
