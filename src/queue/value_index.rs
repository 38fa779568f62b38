//! The index by which `remove` and `contains` find a pending value, and the digests that it files payloads under.
//!
//! [`WantedValues::examine`](super::wanted_values::WantedValues::examine) accepts a payload for what it
//! holds, or for what it holds once it has been decoded and written again. So a payload has a digest for each.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::Deref;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use parking_lot::Mutex;

use super::blocking::BlockingQueue;
use crate::codec::Codec;
use crate::tasks::Index;

/// How closely an index looks at each payload. A greater depth finds all that a lesser one does, and takes
/// longer to build.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Depth {
    /// For a value that only a few payloads can hold, such as a string or a number.
    Bytes,
    /// For one that Java may have written in many ways.
    Content,
    /// For one that the codec cannot write, or whose payloads it cannot compare.
    Value,
}

impl Depth {
    /// The digest of `payload` as it is, and whether a stale schema seems to have read it.
    pub fn digest<T: 'static>(self, codec: &dyn Codec<T>, payload: &[u8]) -> (u64, bool) {
        match (self > Self::Bytes).then(|| codec.comparable(payload)).flatten() {
            Some(content) => (content.fingerprint(), content.seems_misread()),
            None => (BuildHasherDefault::<DefaultHasher>::new().hash_one(payload), false),
        }
    }

    /// A [`Digester`](crate::tasks::Digester).
    fn add_digests<T: 'static>(
        self,
        codec: &dyn Codec<T>,
        payload: &[u8],
        digests: &mut Vec<u64>,
    ) -> bool {
        let (digest, seems_misread) = self.digest(codec, payload);
        digests.push(digest);
        let Ok(value) = codec.decode(payload) else { return false };
        let again = codec.encode(&value).ok().filter(|again| again != payload);
        digests.extend(again.map(|again| self.digest(codec, &again).0));
        if self == Self::Value {
            digests.extend(codec.comparable_value(&value).map(|it| it.fingerprint()));
        }
        !seems_misread
    }
}

/// Empty until the first search.
#[derive(Default)]
pub(super) struct ValueIndex(Mutex<Option<IndexOfValues>>);

#[derive(Clone)]
pub(super) struct IndexOfValues {
    pub depth: Depth,
    index: Arc<Index>,
}

impl ValueIndex {
    /// An index of at least this depth. It replaces one that has less.
    pub fn with_depth<T: 'static>(&self, depth: Depth, queue: &BlockingQueue<T>) -> IndexOfValues {
        let mut current = self.0.lock();
        if let Some(index) = current.as_ref().filter(|index| index.depth >= depth) {
            return index.clone();
        }
        let codec = queue.shared_codec();
        let digester = move |payload: &[u8], digests: &mut Vec<u64>| {
            catch_unwind(AssertUnwindSafe(|| depth.add_digests(&*codec, payload, digests)))
                .unwrap_or(false)
        };
        let index = Arc::new(Index::new(&queue.tasks.store, Arc::new(digester)));
        current.insert(IndexOfValues { depth, index }).clone()
    }
}

impl Deref for IndexOfValues {
    type Target = Index;

    fn deref(&self) -> &Index {
        &self.index
    }
}
