//! Builds and sends the requests on one queue's keys.

use std::sync::Arc;

use parking_lot::Mutex;
use redis::FromRedisValue;

use super::capacity::counters::{Bound, RoomAccess};
use super::keys::Keys;
use super::mode::OrderList;
use super::redis_clock::Readings;
use super::script::Reader;
use super::spelling::Proof;
use super::write::receipt::ReceiptBook;
use crate::connection::{Connection, Request, Script};
use crate::{Error, ErrorKind, Result, clock};

pub(super) struct Requests {
    /// Without the client's prefix.
    pub name: String,
    pub keys: Keys,
    pub bound: Bound,
    /// Whether the name is the one that the queue's consumers use.
    pub proof: Mutex<Proof>,
    pub room_access: Mutex<Option<RoomAccess>>,
    /// When the script that clears held values was last sent as source.
    pub clear_script_sent: Mutex<Option<tokio::time::Instant>>,
    pub connection: Arc<Connection>,
    /// Tells this client from all others.
    pub client_id: Arc<str>,
    pub receipts: Arc<ReceiptBook>,
    pub readings: Arc<Readings>,
}

impl Requests {
    /// A plain command that changes something, and so is not sent twice.
    pub(super) fn command(&self, name: &'static str, key: &str) -> Request {
        Request::command(name, self.keys.slot).arg(key)
    }

    /// A plain command that only reads.
    pub(super) fn query(&self, name: &'static str, key: &str) -> Request {
        self.command(name, key).repeatable()
    }

    pub(super) fn script(&self, script: &'static Script, keys: &[&str]) -> Request {
        Request::script(script, self.keys.slot, keys)
    }

    /// A script with the keys that `lib/pending.lua` names, and then `extra`.
    pub(super) fn pending_script(&self, script: &'static Script, extra: &[&str]) -> Request {
        let mut keys = self.keys.for_pending_script(extra);
        keys[0] = self.destination();
        self.script(script, &keys)
    }

    /// A script with the keys that `resort.lua` names.
    pub(super) fn resort_script(&self, script: &'static Script) -> Request {
        let Keys { seen, sort, .. } = &self.keys;
        self.pending_script(script, &[seen, &sort.state, &sort.copy, &sort.extras])
    }

    /// A script with the keys that `lib/job.lua` names, and then `extra`. That file takes the
    /// clock off the front of the arguments.
    pub(super) fn job_script(&self, script: &'static Script, extra: &[&str]) -> Request {
        self.room_script(script, &self.keys.for_job_script(), extra).arg(clock::now())
    }

    /// For a script that uses `lib/room.lua`. Its keys go between the two lists, so call
    /// [`find_rooms`](Self::find_rooms) first.
    pub(super) fn room_script(
        &self,
        script: &'static Script,
        first: &[&str],
        last: &[&str],
    ) -> Request {
        let rooms: Vec<_> = self.rooms().collect();
        self.script(script, &[first, &rooms, last].concat())
    }

    pub(super) async fn call<R: FromRedisValue>(&self, request: Request) -> Result<R> {
        self.connection.lifecycle.ensure_open()?;
        match self.connection.call(request).await {
            Err(error) => Err(self.explain(error).await),
            reply => reply,
        }
    }

    /// Runs a script that changes nothing, with the arguments that `append` adds, also for a user who
    /// may not write. `None` means that this user may not run it in any form.
    pub(super) async fn read<R: FromRedisValue>(
        &self,
        reader: &Reader,
        keys: &[&str],
        append: impl Fn(Request) -> Request,
    ) -> Result<Option<R>> {
        match self.call(append(self.script(reader.script, keys)).repeatable()).await {
            // EVALSHA needs the right to write to its keys, whatever the script does.
            Err(error) if error.kind() == ErrorKind::Denied => {}
            outcome => return outcome.map(Some),
        }
        let request = Request::command("EVAL_RO", self.keys.slot).arg(reader.source);
        match self.call(append(request.arg(keys.len()).arg(keys)).repeatable()).await {
            // Before Redis 7 the command is unknown.
            Err(error) if matches!(error.kind(), ErrorKind::Denied | ErrorKind::Server) => Ok(None),
            outcome => outcome.map(Some),
        }
    }

    /// With plain commands. If both marks are stored, Drop wins, as it does in the scripts.
    pub(super) async fn order_list_mode(&self) -> Result<OrderList> {
        let mark = |key| self.call::<Option<Vec<u8>>>(self.query("GET", key));
        Ok(
            match futures::future::try_join(mark(&self.keys.mode), mark(&self.keys.sort.mode))
                .await?
            {
                (Some(_), _) => OrderList::Drop,
                (None, Some(_)) => OrderList::Sort,
                (None, None) => OrderList::Keep,
            },
        )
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
        let is_known = self.room_access.lock().is_some();
        let rooms: Vec<_> = self.rooms().chain([&*self.keys.bound.capacity]).collect();
        let bound = rooms.into_iter().filter(|_| is_known).map(|key| (key, "string"));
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
