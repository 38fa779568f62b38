//! Searches the values that have left the pending set. They have no index, since they are few unless the
//! consumers are behind. Calls that run at the same time share one search.

use std::collections::HashMap;
use std::sync::Arc;

use super::digests::Digester;
use super::shared_read::{Read, SharedRead};
use crate::Result;
use crate::store::{Delivered, Store};

pub(crate) struct DeliveredSearch(SharedRead<Searcher>);

struct Searcher {
    store: Arc<Store>,
    digester: Digester,
}

impl DeliveredSearch {
    pub(crate) fn new(store: &Arc<Store>, digester: Digester) -> Self {
        Self(SharedRead::new(Arc::clone(store), Searcher { store: Arc::clone(store), digester }))
    }

    /// The values that have this digest, and one that is unclear if there is any.
    pub(crate) async fn find(&self, digest: u64) -> Result<Vec<Delivered>> {
        self.0.ask(digest).await
    }
}

impl Read for Searcher {
    type Query = u64;
    type Answer = Vec<Delivered>;

    async fn answer(&mut self, queries: &[&u64]) -> Result<Vec<Vec<Delivered>>> {
        let mut by_digest: HashMap<u64, Vec<Delivered>> =
            queries.iter().map(|it| (**it, Vec::new())).collect();
        let (mut digests, mut has_unclear) = (Vec::new(), false);
        // The class `None` is for an unclear value. One is enough to make a call fail.
        let classify = |payload: &[u8]| {
            digests.clear();
            if (self.digester)(payload, &mut digests) {
                digests.iter().find(|it| by_digest.contains_key(it)).map(|it| Some(*it))
            } else {
                (!std::mem::replace(&mut has_unclear, true)).then_some(None)
            }
        };
        let mut unclear = Vec::new();
        for (class, value) in self.store.ready.delivered(classify).await? {
            class.and_then(|it| by_digest.get_mut(&it)).unwrap_or(&mut unclear).push(value);
        }
        let answer = |digest: &&u64| {
            by_digest.get(digest).into_iter().flatten().chain(&unclear).cloned().collect()
        };
        Ok(queries.iter().map(answer).collect())
    }
}
