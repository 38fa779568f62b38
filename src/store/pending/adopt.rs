//! A user's own sorted set of payloads by deadline, which is being moved into a queue.

use std::sync::Arc;

use super::entry;
use crate::connection::slot;
use crate::store::context::Context;
use crate::store::keys::QueueName;
use crate::{Error, ErrorKind, Result};

pub(crate) struct SourceSet {
    queue: Arc<Context>,
    key: String,
    /// The start of the ids that the last step gave out.
    ids: u64,
}

/// How scores become deadlines.
#[derive(Clone, Copy)]
pub(crate) struct Scale {
    pub millis_per_unit: i64,
    /// A deadline above zero and below this is taken for a mistake.
    pub lowest: i64,
    pub highest: i64,
}

script! {
    Adopt<'a> runs adopt.lua
    shared [preflight, read_batch, pending]
    keys [pending, order, drop_mode, key_index, sort_mode, resort_changes]
    given_keys [ready, source]
    args { channel: &'a str, millis_per_unit: i64, lowest: i64, highest: i64, id_start: &'a [u8] }
    returns pub(crate) struct Adopted {
        pub moved: usize,
        /// The score outside the scale that stopped the step.
        pub refused_score: Option<f64>,
    }
}

impl SourceSet {
    pub(in crate::store) fn new(queue: Arc<Context>, key: &str) -> Result<Self> {
        if key == queue.keys.ready {
            return Err(Error::invalid(
                "the queue needs another name than the sorted set: that becomes its ready list",
            ));
        }
        if QueueName::in_key(key).is_some() {
            return Err(Error::invalid(format_args!(
                "{key:?} already belongs to a Redisson queue"
            )));
        }
        if queue.connection.topology.is_cluster() && slot(key) != queue.keys.slot {
            let tagged = if key.contains('{') { key.to_owned() } else { format!("{{{key}}}") };
            return Err(Error::invalid(format_args!(
                "on a Cluster, only a move within one slot is atomic: give the queue a name such as \"{tagged}:queue\""
            )));
        }
        Ok(Self { queue, key: key.to_owned(), ids: fastrand::u64(..1 << 39) })
    }

    pub(crate) fn key(&self) -> &str {
        &self.key
    }

    pub(crate) async fn len(&self) -> Result<usize> {
        let found: String = self.queue.call(self.queue.query("TYPE", &self.key)).await?;
        if found != "zset" && found != "none" {
            let message = format_args!("{:?} is a {found}, not a sorted set", self.key);
            return Err(Error::new(ErrorKind::WrongType, message));
        }
        self.queue.call(self.queue.query("ZCARD", &self.key)).await
    }

    /// The lowest score, the lowest above zero and the highest, as far as they exist.
    pub(crate) async fn extreme_scores(&self) -> Result<Vec<f64>> {
        let mut scores = Vec::new();
        for (name, from, to) in [
            ("ZRANGEBYSCORE", "-inf", "+inf"),
            ("ZRANGEBYSCORE", "(0", "+inf"),
            ("ZREVRANGEBYSCORE", "+inf", "-inf"),
        ] {
            let request = self.queue.query(name, &self.key).arg(from).arg(to).arg("WITHSCORES");
            let first: Vec<(Vec<u8>, f64)> =
                self.queue.call(request.arg("LIMIT").arg(0).arg(1)).await?;
            scores.extend(first.into_iter().map(|(_, score)| score));
        }
        Ok(scores)
    }

    /// Moves the earliest members into the queue. Never repeated: a repeat would reuse the ids.
    pub(crate) async fn step(&mut self, scale: Scale) -> Result<Adopted> {
        self.ids += 1;
        let Scale { millis_per_unit, lowest, highest } = scale;
        let (keys, id_start) = (&self.queue.keys, &entry::id_start(self.ids));
        let (ready, source, channel) = (self.queue.destination(), &self.key, &keys.channel);
        let adopt = Adopt { ready, source, channel, millis_per_unit, lowest, highest, id_start };
        self.queue.call(adopt.request(keys)).await
    }
}
