//! The name of every key, in one place.

use super::end::End;
use crate::connection::slot;
use crate::{Error, Result};

const ORDER: &str = "redisson_delay_queue:";
const PENDING: &str = "redisson_delay_queue_timeout:";
const CHANNEL: &str = "redisson_delay_queue_channel:";
/// Holds our format version, and falls under an ACL pattern written for Redisson's keys.
const OURS: &str = "redisson_delay_queue_rs1:";
const ROOM: &str = "redisson_bqs:";
/// `lua/lib/room.lua` derives the channel too.
const ROOM_CHANNEL: &str = "redisson_sc:";
/// Matches every key of every queue, except ready lists: those that start with `redisson_delay_queue`
/// or with `redisson_bqs`.
pub(super) const NAME_PATTERN: &str = "redisson_[db][eq][ls]*";

/// The roles of our keys that are one word. The others have two, or a word and an id, and so must any
/// new one: released clients find the queue's name in a key by this rule.
const ONE_WORD_ROLES: [&str; 8] = ["mode", "keys", "junk", "seen", "inbox", "jobs", "due", "dead"];

const MAX_NAME_BYTES: usize = 4096;

#[derive(Debug)]
pub(super) struct Keys {
    /// Also the queue's full name.
    pub(super) ready: String,
    pub(super) order: String,
    pub(super) pending: String,
    pub(super) channel: String,
    pub(super) mode: String,
    pub(super) index: String,
    pub(super) junk: String,
    pub(super) seen: String,
    pub(super) inbox: String,
    pub(super) jobs: String,
    pub(super) due: String,
    pub(super) dead: String,
    pub(super) retries: String,
    pub(super) controls: String,
    pub(super) outbox: String,
    pub(super) outbox_label: String,
    /// Tells this queue from others of its name, as the target of a move.
    pub(super) identity: String,
    pub(super) sort: SortKeys,
    pub(super) bound: BoundKeys,
    /// Names the client that has just transferred on time.
    pub(super) on_duty: String,
    pub(super) slot: u16,
    /// Exists only while a script runs.
    clock: String,
    wrapped: String,
}

/// The keys of a bounded queue.
#[derive(Debug)]
pub(super) struct BoundKeys {
    /// Redisson's counter. An ACL that was written for a plain queue does not cover it, so only a
    /// bounded handle's scripts name it.
    pub room: String,
    pub channel: String,
    pub capacity: String,
}

/// The keys of one of Redisson's locks.
#[cfg(feature = "lock")]
pub(super) struct LockKeys {
    /// Also the lock's full name.
    pub lock: String,
    pub channel: String,
    pub slot: u16,
}

#[cfg(feature = "lock")]
impl LockKeys {
    pub(super) fn new(lock: String) -> Result<Self> {
        let channel = format!("redisson_lock__channel:{}", wrap(&lock)?);
        Ok(Self { slot: slot(&lock), channel, lock })
    }

    /// Says for a while that `holder` has let go. Java has such keys too, so its ACL covers them.
    pub(super) fn note(&self, holder: &str) -> String {
        format!("redisson_unlock_latch:{}:{holder}", wrap(&self.lock).unwrap_or_default())
    }
}

/// The name as Redisson puts it into other keys, so that they fall in its slot.
fn wrap(name: &str) -> Result<String> {
    if name.len() > MAX_NAME_BYTES {
        return Err(Error::invalid(format_args!("a name is limited to {MAX_NAME_BYTES} bytes")));
    }
    Ok(if name.contains('{') { name.to_owned() } else { format!("{{{name}}}") })
}

/// The keys of Sort mode.
#[derive(Debug)]
pub(super) struct SortKeys {
    /// Exists in that mode, and counts the entries that have been promoted.
    pub mode: String,
    pub lease: String,
    /// This and the rest exist only during a re-sort.
    pub changes: String,
    pub state: String,
    pub copy: String,
    pub extras: String,
}

impl Keys {
    pub(super) fn new(ready: String) -> Result<Self> {
        let wrapped = wrap(&ready)?;
        let ours = |role| format!("{OURS}{role}:{wrapped}");
        Ok(Self {
            order: format!("{ORDER}{wrapped}"),
            pending: format!("{PENDING}{wrapped}"),
            channel: format!("{CHANNEL}{wrapped}"),
            mode: ours("mode"),
            index: ours("keys"),
            junk: ours("junk"),
            seen: ours("seen"),
            inbox: ours("inbox"),
            jobs: ours("jobs"),
            due: ours("due"),
            dead: ours("dead"),
            clock: ours("clock"),
            retries: ours("workers:retries"),
            controls: ours("workers:controls"),
            outbox: ours("move:outbox"),
            outbox_label: ours("move:label"),
            identity: ours("move:identity"),
            bound: BoundKeys {
                room: format!("{ROOM}{wrapped}"),
                channel: format!("{ROOM_CHANNEL}{ROOM}{wrapped}"),
                capacity: ours("bounded:capacity"),
            },
            sort: SortKeys {
                mode: ours("sort:mode"),
                lease: ours("sort:lease"),
                changes: ours("sort:changes"),
                state: ours("sort:state"),
                copy: ours("sort:copy"),
                extras: ours("sort:extras"),
            },
            on_duty: ours("transfer:duty"),
            slot: slot(&ready),
            ready,
            wrapped,
        })
    }

    /// Names a bounded queue's room as older versions of Redisson do under a `NameMapper`.
    pub(super) fn with_prefix_before_room(
        mut self,
        prefix: &str,
        short_name: &str,
    ) -> Result<Self> {
        self.bound.room = format!("{prefix}{ROOM}{}", wrap(short_name)?);
        self.bound.channel = format!("{ROOM_CHANNEL}{}", self.bound.room);
        Ok(self)
    }

    pub(super) fn receipt(&self, id: &str) -> String {
        self.private("receipt", id)
    }

    /// Says how many parcels of an import's or a move's series have been stored.
    pub(super) fn mark(&self, series: &str) -> String {
        self.private("import", series)
    }

    pub(super) fn wake(&self, id: &str, end: End) -> String {
        self.private(&format!("wake-{}", end.word()), id)
    }

    /// The queues `q` and `{q}` share their other keys, but have writers and poppers of their own.
    fn private(&self, role: &str, id: &str) -> String {
        let twin = if self.ready == self.wrapped { "-b" } else { "" };
        format!("{OURS}{role}:{id}{twin}:{}", self.wrapped)
    }

    pub(super) fn ensure_one_slot(&self) -> Result<()> {
        if self.types().iter().all(|(key, _)| slot(key) == self.slot) {
            return Ok(());
        }
        Err(Error::invalid(format_args!(
            "on a Cluster, the keys of the queue {:?} would fall in different slots: \
             use a name without braces, or with one non-empty {{tag}}",
            self.ready
        )))
    }

    /// Each key that all clients share, and what `TYPE` should say of it.
    pub(super) fn types(&self) -> [(&str, &'static str); 15] {
        [
            (&self.ready, "list"),
            (&self.order, "list"),
            (&self.pending, "zset"),
            (&self.mode, "string"),
            (&self.index, "zset"),
            (&self.junk, "zset"),
            (&self.inbox, "list"),
            (&self.jobs, "hash"),
            (&self.due, "zset"),
            (&self.dead, "zset"),
            (&self.seen, "set"),
            (&self.sort.mode, "string"),
            (&self.retries, "zset"),
            (&self.controls, "hash"),
            (&self.outbox, "list"),
        ]
    }

    /// The keys that `lib/pending.lua` names, then `extra`.
    pub(super) fn for_pending_script<'a>(&'a self, extra: &[&'a str]) -> Vec<&'a str> {
        let keys = [&*self.ready, &self.pending, &self.order, &self.mode, &self.index];
        let sort = [&*self.sort.mode, &self.sort.changes];
        [&keys, &sort[..], extra].concat()
    }

    /// The keys that `lib/parcel.lua` names, then `extra`.
    pub(super) fn for_parcel_script<'a>(&'a self, extra: &[&'a str]) -> Vec<&'a str> {
        let keys = [&*self.junk, &self.jobs, &self.due, &self.dead, &self.retries];
        self.for_pending_script(&[&keys, extra].concat())
    }

    /// The keys that `lib/job.lua` names for a plain queue.
    pub(super) fn for_job_script(&self) -> [&str; 7] {
        [&self.ready, &self.inbox, &self.jobs, &self.due, &self.dead, &self.clock, &self.retries]
    }
}

/// A key that is never written, for a health check to read.
pub(super) fn probe_key(tag: u32) -> String {
    format!("{OURS}probe:{{{tag}}}")
}

/// A queue's full name, as far as one of its keys tells it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct QueueName {
    pub likely: String,
    /// The queues `q` and `{q}` have the same keys, so `{q}` is possible too.
    pub other: Option<String>,
}

impl QueueName {
    /// The queue that a key or channel belongs to.
    pub(super) fn in_key(key: &str) -> Option<Self> {
        let wrapped = match key.strip_prefix(OURS) {
            Some(rest) => match rest.split_once(':')? {
                (role, wrapped) if ONE_WORD_ROLES.contains(&role) => wrapped,
                (_, id_and_name) => id_and_name.split_once(':')?.1,
            },
            None => [PENDING, ORDER, CHANNEL, ROOM]
                .iter()
                .find_map(|prefix| key.strip_prefix(prefix))?,
        };
        let inner = wrapped.strip_prefix('{').and_then(|rest| rest.strip_suffix('}'));
        match inner.filter(|inner| !inner.is_empty() && !inner.contains('{')) {
            Some(inner) => Some(Self { likely: inner.into(), other: Some(wrapped.into()) }),
            None => wrapped.contains('{').then(|| Self { likely: wrapped.into(), other: None }),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_queue_is_recognised_by_any_of_its_keys(name in "[a:{}*订]{1,6}") {
            let keys = Keys::new(name.clone()).unwrap();
            let passing = [keys.receipt("c"), keys.wake("c", End::Back), keys.bound.room.clone()];
            let lasting = keys.types().into_iter().skip(1).map(|(key, _)| key);
            for key in lasting.chain(passing.iter().map(String::as_str)) {
                let QueueName { likely, other } = QueueName::in_key(key).unwrap();
                prop_assert!(likely == name || other.as_ref() == Some(&name), "{key}");
            }
        }
    }
}
