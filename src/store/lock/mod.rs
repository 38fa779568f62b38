//! One of Redisson's locks: a hash that names its holder, and expires with the holder's lease.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::keys::LockKeys;
use super::write::receipt::lifetime_millis;
use crate::connection::{Connection, Request, parse, slot};
use crate::{Error, ErrorKind, Result};

script! {
    Lock<'a> runs lock.lua
    shared [preflight]
    keys in LockKeys [lock]
    given_keys [unlock_note]
    args { holder: &'a str, lease: i64 }
}

script! {
    RenewLock<'a> runs renew_lock.lua
    keys in LockKeys [lock]
    args { holder: &'a str, lease: i64 }
}

script! {
    Unlock<'a> runs unlock.lua
    keys in LockKeys [lock]
    given_keys [unlock_note]
    args { holder: &'a str, lifetime: u64, channel: &'a str }
}

pub(crate) struct LockStore {
    pub connection: Arc<Connection>,
    keys: LockKeys,
    /// How many replicas have to know of a lease before it counts.
    min_replicas: Option<usize>,
}

/// Names one try at the lock. Java's holders are a client's id and a thread's, with a colon between.
#[derive(Clone)]
pub(crate) struct Holder(String);

impl Holder {
    pub(crate) fn new() -> Self {
        Self(format!("{}:1", uuid::Uuid::new_v4()))
    }
}

/// What a try at the lock found.
pub(crate) struct LockAttempt {
    pub is_won: bool,
    /// How long the lease of whoever else has the lock lasts, if it ends.
    pub busy_for: Option<Duration>,
    /// The call was sent more than once, so a copy may still be on its way.
    pub was_repeated: bool,
}

impl LockStore {
    pub(super) fn new(
        connection: Arc<Connection>,
        full_name: String,
        min_replicas: Option<usize>,
    ) -> Result<Self> {
        let keys = LockKeys::new(full_name)?;
        if connection.topology.is_cluster() && slot(&keys.note("")) != keys.slot {
            return Err(Error::invalid(format_args!(
                "on a Cluster, the keys of the lock {:?} would fall in different slots: \
                 use a name without braces, or with one non-empty {{tag}}",
                keys.lock
            )));
        }
        Ok(Self { connection, keys, min_replicas })
    }

    /// The same lock on another connection.
    pub(crate) fn through(&self, connection: Arc<Connection>) -> Result<Self> {
        Self::new(connection, self.keys.lock.clone(), self.min_replicas)
    }

    /// With the client's prefix.
    pub(crate) fn name(&self) -> &str {
        &self.keys.lock
    }

    /// Where Java and our scripts announce that the lock is free.
    pub(crate) fn channel(&self) -> &str {
        &self.keys.channel
    }

    /// Takes the lock if it is free.
    pub(crate) async fn take(
        &self,
        holder: &Holder,
        lease_millis: i64,
        deadline: Option<Instant>,
    ) -> Result<LockAttempt> {
        let (holder, unlock_note) = (&holder.0, &self.keys.note(&holder.0));
        let request =
            Lock { unlock_note, holder, lease: lease_millis }.request(&self.keys).repeatable();
        let answer = self.connection.replicate(&request.until(deadline), self.min_replicas).await;
        let answer = answer.map_err(|error| self.explain(error))?;
        let left: Option<i64> = parse(answer.reply).map_err(Error::uncertain)?;
        let busy_for = left.and_then(|millis| millis.try_into().ok()).map(Duration::from_millis);
        Ok(LockAttempt { is_won: left.is_none(), busy_for, was_repeated: answer.repeated })
    }

    /// Starts the lease again. Says whether `holder` still had the lock.
    pub(crate) async fn renew(&self, holder: &Holder, lease_millis: i64) -> Result<bool> {
        let request =
            RenewLock { holder: &holder.0, lease: lease_millis }.request(&self.keys).repeatable();
        parse(self.connection.replicate(&request, self.min_replicas).await?.reply)
    }

    /// Says whether `holder` still had the lock. From then on `holder` cannot take it, which matters
    /// if a call of [`take`](Self::take) `may_be_under_way`. It works on a closing client too.
    pub(crate) async fn release(&self, holder: &Holder, may_be_under_way: bool) -> Result<bool> {
        let lifetime = lifetime_millis(self.connection.settings());
        let (unlock_note, channel) = (&self.keys.note(&holder.0), &self.keys.channel);
        let request = Unlock { unlock_note, holder: &holder.0, lifetime, channel }
            .request(&self.keys)
            .repeatable();
        let answer =
            self.connection.call_unparsed(&request).await.map_err(|error| self.explain(error))?;
        if !may_be_under_way {
            let unlink = Request::command("UNLINK", self.keys.slot).arg(unlock_note);
            let connection = Arc::clone(&self.connection);
            // The note expires in any case. This only keeps a busy lock from leaving thousands.
            self.connection.lifecycle.spawn(async move { drop(connection.attempt(&unlink).await) });
        }
        parse(answer.reply).map_err(Error::uncertain)
    }

    fn explain(&self, error: Error) -> Error {
        match error.kind() {
            ErrorKind::WrongType => error.explained(format_args!(
                "the key {:?} holds something other than a lock",
                self.keys.lock
            )),
            _ => error,
        }
    }
}
