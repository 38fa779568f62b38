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
/// `lua/room.lua` derives the channel too.
const ROOM_CHANNEL: &str = "redisson_sc:";
/// Matches every key of every queue, except ready lists: those that start with `redisson_delay_queue`
/// or with `redisson_bqs`.
pub(super) const NAME_PATTERN: &str = "redisson_[db][eq][ls]*";

/// The roles of our keys that are one word. The others have two, or a word and an id, and so must any
/// new one: the queue's name is found in a key by this rule.
const ONE_WORD_ROLES: [&str; 8] = ["mode", "keys", "junk", "seen", "inbox", "jobs", "due", "dead"];

/// The roles of keys that expire long after a queue has emptied, and so do not show that it exists.
const NOTE_ROLES: [&str; 4] = ["name", "format", "held", "live"];

pub(super) const MAX_NAME_BYTES: usize = 4096;

/// The keys of one queue. Scripts know them by these names, and `docs/architecture.md` says what each holds.
#[derive(Debug)]
pub(super) struct Keys {
    /// Also the queue's full name.
    pub ready: String,
    pub order: String,
    pub pending: String,
    pub channel: String,
    /// Exists in Drop mode.
    pub drop_mode: String,
    /// The digests of the keys of offers, by deadline.
    pub key_index: String,
    pub junk: String,
    /// Exists only while the order list is rebuilt.
    pub rebuild_seen: String,
    /// Exists in Sort mode, and counts the entries that have been promoted.
    pub sort_mode: String,
    pub sort_lease: String,
    /// This and the next two exist only during a re-sort.
    pub resort_changes: String,
    pub resort_copy: String,
    pub resort_extras: String,
    /// The state of a re-sort, and the stamps of those who read the order list for an index.
    pub resort_state: String,
    pub inbox: String,
    pub jobs: String,
    pub due: String,
    pub dead: String,
    pub retries: String,
    /// The jobs that have a key, by that key.
    pub lines: String,
    /// The pause, the rate limit and the history's limit.
    pub controls: String,
    pub history: String,
    /// Since when the ready values have been waiting.
    pub ready_notes: String,
    /// The workers that are running, by the time until which they count.
    pub workers: String,
    /// How many attempts have been done, and how many have failed.
    pub totals: String,
    pub schedules: String,
    pub schedule_times: String,
    pub outbox: String,
    pub outbox_label: String,
    /// The values that a move has sent, until it ends.
    pub copies: String,
    /// Which keyed entries have come by a move.
    pub moved_keys: String,
    /// Tells this queue from others of its name, as the target of a move.
    pub identity: String,
    /// Keeps a queue that has emptied in the result of a scan.
    pub seen: String,
    /// The format of the values that were last seen, with no content.
    pub format: String,
    /// The ids of the held lists, by the end of their leases.
    pub held_leases: String,
    /// The queues `q` and `{q}` share all of Redisson's keys but their ready lists. This is the other
    /// one's, or `None` for a name such as `{a}b`. `prove_name.lua` uses the next two to tell them apart.
    pub other_spelling: Option<String>,
    pub stored_name: String,
    pub trial: String,
    /// Redisson's counter of a bounded queue's room and, under a prefix, its name before Redisson 3.23.4.
    pub counters: Vec<String>,
    pub capacity: String,
    /// Names the client that has just transferred on time.
    pub on_duty: String,
    /// Exists only while a script runs.
    pub clock: String,
    pub slot: u16,
    wrapped: String,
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

impl Keys {
    pub(super) fn new(ready: String) -> Result<Self> {
        let wrapped = wrap(&ready)?;
        let ours = |role| format!("{OURS}{role}:{wrapped}");
        Ok(Self {
            order: format!("{ORDER}{wrapped}"),
            pending: format!("{PENDING}{wrapped}"),
            channel: format!("{CHANNEL}{wrapped}"),
            drop_mode: ours("mode"),
            key_index: ours("keys"),
            junk: ours("junk"),
            rebuild_seen: ours("seen"),
            inbox: ours("inbox"),
            jobs: ours("jobs"),
            due: ours("due"),
            dead: ours("dead"),
            clock: ours("clock"),
            retries: ours("workers:retries"),
            lines: ours("workers:lines"),
            controls: ours("workers:controls"),
            history: ours("history:events"),
            ready_notes: ours("live:ready"),
            workers: ours("live:workers"),
            totals: ours("live:totals"),
            schedules: ours("schedules:rules"),
            schedule_times: ours("schedules:due"),
            outbox: ours("move:outbox"),
            outbox_label: ours("move:label"),
            copies: ours("move:copies"),
            moved_keys: ours("move:keys"),
            identity: ours("move:identity"),
            seen: ours("queue:seen"),
            format: ours("format:last"),
            held_leases: private("takers", "leases", &ready, &wrapped),
            other_spelling: other_spelling(&ready),
            stored_name: stored_name_key(&wrapped),
            trial: ours("name:trial"),
            counters: vec![format!("{ROOM}{wrapped}")],
            capacity: ours("bounded:capacity"),
            sort_mode: ours("sort:mode"),
            sort_lease: ours("sort:lease"),
            resort_changes: ours("sort:changes"),
            resort_state: ours("sort:state"),
            resort_copy: ours("sort:copy"),
            resort_extras: ours("sort:extras"),
            on_duty: ours("transfer:duty"),
            slot: slot(&ready),
            ready,
            wrapped,
        })
    }

    /// Adds the name that older versions of Redisson give a bounded queue's room under a `NameMapper`.
    pub(super) fn with_old_room(mut self, prefix: &str, short_name: &str) -> Result<Self> {
        self.counters.push(format!("{prefix}{ROOM}{}", wrap(short_name)?));
        Ok(self)
    }

    pub(super) fn receipt(&self, id: &str) -> String {
        self.private("receipt", id)
    }

    /// Says how many values of an import's or a move's series have been stored.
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
    pub(super) fn types(&self) -> [(&str, &'static str); 20] {
        [
            (&self.ready, "list"),
            (&self.order, "list"),
            (&self.pending, "zset"),
            (&self.drop_mode, "string"),
            (&self.key_index, "zset"),
            (&self.junk, "zset"),
            (&self.inbox, "list"),
            (&self.jobs, "hash"),
            (&self.due, "zset"),
            (&self.dead, "zset"),
            (&self.rebuild_seen, "set"),
            (&self.sort_mode, "string"),
            (&self.retries, "zset"),
            (&self.lines, "zset"),
            (&self.controls, "hash"),
            (&self.history, "stream"),
            (&self.schedules, "hash"),
            (&self.schedule_times, "zset"),
            (&self.outbox, "list"),
            (&self.held_leases, "zset"),
        ]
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
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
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
        #![proptest_config(test_support::seeded())]

        #[test]
        fn a_queue_is_recognised_by_any_of_its_keys(name in "[a:{}*订]{1,6}") {
            let keys = Keys::new(name.clone()).unwrap();
            let passing = [keys.receipt("c"), keys.wake("c", End::Back), keys.counters[0].clone()];
            let lasting = keys.types().into_iter().skip(1).map(|(key, _)| key);
            for key in lasting.chain(passing.iter().map(String::as_str)) {
                let QueueName { likely, other } = QueueName::in_key(key).unwrap();
                prop_assert!(likely == name || other.as_ref() == Some(&name), "{key}");
            }
        }
    }
}
