//! The name of every key, in one place.

use super::End;
use crate::connection::{Request, Script, slot};
use crate::{Error, Result, clock};

const ORDER: &str = "redisson_delay_queue:";
const PENDING: &str = "redisson_delay_queue_timeout:";
const CHANNEL: &str = "redisson_delay_queue_channel:";
/// Holds our format version, and falls under an ACL pattern written for Redisson's keys.
const OURS: &str = "redisson_delay_queue_rs1:";
/// Matches every key of every queue, except ready lists.
pub(crate) const NAME_PATTERN: &str = "redisson_delay_queue*";

const MAX_NAME_BYTES: usize = 4096;

#[derive(Debug)]
pub(crate) struct Keys {
    /// Also the queue's full name.
    pub ready: String,
    pub order: String,
    pub pending: String,
    pub channel: String,
    pub mode: String,
    pub index: String,
    pub junk: String,
    pub seen: String,
    pub inbox: String,
    pub jobs: String,
    pub due: String,
    pub dead: String,
    pub slot: u16,
    /// Exists only while a script runs.
    clock: String,
    wrapped: String,
}

impl Keys {
    pub(crate) fn new(ready: String) -> Result<Self> {
        if ready.len() > MAX_NAME_BYTES {
            return Err(Error::invalid(format_args!(
                "a queue name is limited to {MAX_NAME_BYTES} bytes"
            )));
        }
        let wrapped = if ready.contains('{') { ready.clone() } else { format!("{{{ready}}}") };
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
            slot: slot(&ready),
            ready,
            wrapped,
        })
    }

    pub(crate) fn receipt(&self, client: &str) -> String {
        self.private("receipt", client)
    }

    pub(crate) fn wake(&self, client: &str, end: End) -> String {
        self.private(&format!("wake-{}", end.word()), client)
    }

    /// The queues `q` and `{q}` share their other keys, but have writers and poppers of their own.
    fn private(&self, role: &str, id: &str) -> String {
        let twin = if self.ready == self.wrapped { "-b" } else { "" };
        format!("{OURS}{role}:{id}{twin}:{}", self.wrapped)
    }

    pub(crate) fn ensure_one_slot(&self) -> Result<()> {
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
    pub(crate) fn types(&self) -> [(&str, &'static str); 11] {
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
        ]
    }

    pub(crate) fn command(&self, name: &'static str, key: &str) -> Request {
        Request::command(name, self.slot).arg(key)
    }

    pub(crate) fn script(&self, script: &'static Script, keys: &[&str]) -> Request {
        Request::script(script, self.slot, keys)
    }

    /// The keys that `lib/pending.lua` names, then `extra`.
    pub(crate) fn pending_keys<'a>(&'a self, extra: &[&'a str]) -> Vec<&'a str> {
        let keys = [&*self.ready, &self.pending, &self.order, &self.mode, &self.index];
        [&keys, extra].concat()
    }

    pub(crate) fn pending_script(&self, script: &'static Script, extra: &[&str]) -> Request {
        self.script(script, &self.pending_keys(extra))
    }

    /// The keys that `lib/job.lua` names, and the clock that it takes off the front of the arguments.
    pub(crate) fn job_script(&self, script: &'static Script) -> Request {
        self.job_script_with(script, &[])
    }

    /// Like [`job_script`](Self::job_script), with `extra` after its keys.
    pub(crate) fn job_script_with(&self, script: &'static Script, extra: &[&str]) -> Request {
        let keys = [&*self.ready, &self.inbox, &self.jobs, &self.due, &self.dead, &self.clock];
        self.script(script, &[&keys, extra].concat()).arg(clock::now())
    }
}

/// The queue that a key or channel belongs to. The queues `q` and `{q}` have the same keys, so the second name
/// is the other candidate, if there is one.
pub(crate) fn names_in(key: &str) -> Option<(&str, Option<&str>)> {
    let wrapped = match key.strip_prefix(OURS) {
        Some(rest) => match rest.split_once(':')? {
            ("mode" | "keys" | "junk" | "seen" | "inbox" | "jobs" | "due" | "dead", wrapped) => {
                wrapped
            }
            (_, rest) => rest.split_once(':')?.1,
        },
        None => [PENDING, ORDER, CHANNEL].iter().find_map(|prefix| key.strip_prefix(prefix))?,
    };
    let inner = wrapped.strip_prefix('{').and_then(|rest| rest.strip_suffix('}'));
    match inner.filter(|inner| !inner.is_empty() && !inner.contains('{')) {
        Some(inner) => Some((inner, Some(wrapped))),
        None => wrapped.contains('{').then_some((wrapped, None)),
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
            let passing = [keys.receipt("c"), keys.wake("c", End::Back)];
            let lasting = keys.types().into_iter().skip(1).map(|(key, _)| key);
            for key in lasting.chain(passing.iter().map(String::as_str)) {
                let (likely, other) = names_in(key).unwrap();
                prop_assert!(likely == name || other == Some(&name), "{key}");
            }
        }
    }
}
