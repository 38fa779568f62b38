//! What every call on one queue needs: its keys, the connection, and what the client knows of the queue.

use std::sync::Arc;
use std::sync::atomic::AtomicI64;

use parking_lot::Mutex;
use redis::FromRedisValue;

use super::braces::Proof;
use super::capacity::counters::{Bound, CounterAccess};
use super::keys::Keys;
use super::order_list::mode::OrderList;
use super::redis_clock::Readings;
use super::write::receipt::ReceiptBook;
use crate::connection::{Connection, Request};
use crate::{Error, ErrorKind, Result};

/// What all parts of one queue's [`Store`](super::Store) share.
pub(super) struct Context {
    /// Without the client's prefix.
    pub name: String,
    pub keys: Keys,
    pub bound: Bound,
    /// Whether the name is the one that the queue's consumers use.
    pub proof: Mutex<Proof>,
    pub counter_access: Mutex<Option<CounterAccess>>,
    /// When the script that clears held values was last sent as source.
    pub clear_script_sent: Mutex<Option<tokio::time::Instant>>,
    /// When this client last marked the queue as seen, in epoch milliseconds.
    pub marked_at: AtomicI64,
    pub connection: Arc<Connection>,
    /// Tells this client from all others.
    pub client_id: Arc<str>,
    pub receipts: Arc<ReceiptBook>,
    pub readings: Arc<Readings>,
}

impl Context {
    /// A plain command that changes something, and so is not sent twice.
    pub(super) fn command(&self, name: &'static str, key: &str) -> Request {
        Request::command(name, self.keys.slot).arg(key)
    }

    /// A plain command that only reads.
    pub(super) fn query(&self, name: &'static str, key: &str) -> Request {
        self.command(name, key).repeatable()
    }

    pub(super) async fn call<R: FromRedisValue>(&self, request: Request) -> Result<R> {
        self.connection.lifecycle.ensure_open()?;
        match self.connection.call(request).await {
            Err(error) => Err(self.explain(error).await),
            reply => reply,
        }
    }

    /// With plain commands.
    pub(super) async fn order_list_mode(&self) -> Result<OrderList> {
        let mark = |key| self.call::<Option<Vec<u8>>>(self.query("GET", key));
        let (drop, sort) =
            tokio::try_join!(mark(&self.keys.drop_mode), mark(&self.keys.sort_mode))?;
        Ok(OrderList::from_marks(drop.is_some(), sort.is_some()))
    }

    /// Redis does not say which key has the wrong type, so this looks. Other errors pass unchanged.
    pub(super) async fn explain(&self, error: Error) -> Error {
        if error.kind() != ErrorKind::WrongType {
            return error;
        }
        let faults = Box::pin(self.wrong_types()).await.unwrap_or_default();
        if faults.is_empty() {
            return error;
        }
        let named = Error::new(error.kind(), format_args!("WRONGTYPE: {}", faults.join("; ")));
        if error.may_have_applied() { named.uncertain() } else { named }
    }

    pub(super) async fn wrong_types(&self) -> Result<Vec<String>> {
        let mut faults = Vec::new();
        let is_known = self.counter_access.lock().is_some();
        let bound = self.counters().into_iter().chain([&*self.keys.capacity]);
        let bound = bound.filter(|_| is_known).map(|key| (key, "string"));
        for (key, expected) in self.keys.types().into_iter().chain(bound) {
            let found: String = self.connection.call(self.query("TYPE", key)).await?;
            if found != expected && found != "none" {
                faults.push(format!(
                    "the key {key:?} holds a {found}, where the queue needs a {expected}"
                ));
            }
        }
        Ok(faults)
    }
}
