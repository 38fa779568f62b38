//! The name of every key, in one place.

use super::ready::end::End;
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
/// new one: the queue's name is found in a key by this rule.
const ONE_WORD_ROLES: [&str; 8] = ["mode", "keys", "junk", "seen", "inbox", "jobs", "due", "dead"];

/// The roles of keys that expire long after a queue has emptied, and so do not show that it exists.
const NOTE_ROLES: [&str; 3] = ["name", "format", "held"];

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
    /// The parcels that a move has sent, until it ends.
    pub(super) copies: String,
    /// Which keyed entries have come by a move.
    pub(super) moved_keys: String,
    /// Tells this queue from others of its name, as the target of a move.
    pub(super) identity: String,
    /// The format of the values that were last seen, with no content.
    pub(super) format: String,
    /// The ids of the held lists, by the end of their leases.
    pub(super) takers: String,
    pub(super) spelling: SpellingKeys,
    pub(super) sort: SortKeys,
    pub(super) bound: BoundKeys,
    /// Names the client that has just transferred on time.
    pub(super) on_duty: String,
    pub(super) slot: u16,
    /// Exists only while a script runs.
    pub(super) clock: String,
    wrapped: String,
}

/// What tells the queues `q` and `{q}` apart, which share all of Redisson's keys but their ready lists.
#[derive(Debug)]
pub(super) struct SpellingKeys {
    /// The other one's ready list. `None` for a name such as `{a}b`, which has no other spelling.
    pub other: Option<String>,
    /// Says which of the two is in use. See `prove_name.lua`.
    pub name: String,
    pub trial: String,
}

pub(super) fn stored_name_key(wrapped: &str) -> String {
    format!("{OURS}name:ready:{wrapped}")
}

fn other_spelling(name: &str) -> Option<String> {
    if !name.contains('{') {
        return Some(format!("{{{name}}}"));
    }
    let inner = name.strip_prefix('{')?.strip_suffix('}')?;
    (!inner.is_empty() && !inner.contains('{')).then(|| inner.to_owned())
}

/// The queues `q` and `{q}` have writers and poppers of their own.
fn private(role: &str, id: &str, ready: &str, wrapped: &str) -> String {
    let twin = if ready == wrapped { "-b" } else { "" };
    format!("{OURS}{role}:{id}{twin}:{wrapped}")
}

/// The keys of a bounded queue.
#[derive(Debug)]
pub(super) struct BoundKeys {
    /// Redisson's counter and, under a prefix, the name that it has before Redisson 3.23.4.
    pub rooms: Vec<String>,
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
            copies: ours("move:copies"),
            moved_keys: ours("move:keys"),
            identity: ours("move:identity"),
            format: ours("format:last"),
            takers: private("takers", "leases", &ready, &wrapped),
            spelling: SpellingKeys {
                other: other_spelling(&ready),
                name: stored_name_key(&wrapped),
                trial: ours("name:trial"),
            },
            bound: BoundKeys {
                rooms: vec![format!("{ROOM}{wrapped}")],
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

    /// Adds the name that older versions of Redisson give a bounded queue's room under a `NameMapper`.
    pub(super) fn with_old_room(mut self, prefix: &str, short_name: &str) -> Result<Self> {
        self.bound.rooms.push(format!("{prefix}{ROOM}{}", wrap(short_name)?));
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

    pub(super) fn held(&self, id: &str) -> String {
        self.private("held", id)
    }

    fn private(&self, role: &str, id: &str) -> String {
        private(role, id, &self.ready, &self.wrapped)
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
    pub(super) fn types(&self) -> [(&str, &'static str); 16] {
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
            (&self.takers, "zset"),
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

/// Where Java and our scripts announce that there is room.
pub(super) fn room_channel(room: &str) -> String {
    format!("{ROOM_CHANNEL}{room}")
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
        wrapped.contains('{').then(|| match other_spelling(wrapped) {
            Some(inner) => Self { likely: inner, other: Some(wrapped.into()) },
            None => Self { likely: wrapped.into(), other: None },
        })
    }

    /// Like [`in_key`](Self::in_key), for a key that shows that the queue is in use.
    pub(super) fn shown_by(key: &str) -> Option<Self> {
        let role = key.strip_prefix(OURS).and_then(|rest| rest.split(':').next());
        Self::in_key(key).filter(|_| !role.is_some_and(|role| NOTE_ROLES.contains(&role)))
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
            let passing = [keys.receipt("c"), keys.wake("c", End::Back), keys.bound.rooms[0].clone()];
            let lasting = keys.types().into_iter().skip(1).map(|(key, _)| key);
            for key in lasting.chain(passing.iter().map(String::as_str)) {
                let QueueName { likely, other } = QueueName::in_key(key).unwrap();
                prop_assert!(likely == name || other.as_ref() == Some(&name), "{key}");
            }
        }
    }
}
