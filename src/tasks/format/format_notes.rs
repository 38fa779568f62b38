//! Stores in Redis the format of the values that this client reads or transfers. A healthy queue is
//! often empty, and would otherwise show a new producer nothing.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

use super::newest_values::NewestValues;
use crate::codec::AnyCodec;
use crate::codec::fit::{Shape, Shapes};
use crate::store::{LARGEST_SAMPLED, Store, entry};

/// In the long run, one value is examined in this time, so that a busy consumer pays next to nothing.
const PAUSE: Duration = Duration::from_millis(100);
/// So much of that time can be spent in advance, so that the first values are all examined.
const BURST: Duration = Duration::from_secs(2);
/// A value counts once more for each so many bytes.
const BYTES_PER_PAUSE: usize = 8192;
/// A format that has been stored is stored again after this long, in case it has been overwritten.
const STORED_FOR: Duration = Duration::from_secs(60);

pub(crate) struct FormatNotes {
    /// Kept here because the transfer task keeps this alive, so that one sample serves many handles.
    pub(in crate::tasks) newest_values: Arc<NewestValues>,
    store: Arc<Store>,
    state: Mutex<State>,
}

struct State {
    /// Each examined value moves this on. While it is over [`BURST`] ahead, values are skipped.
    busy_until: Instant,
    unstored: Shapes,
    stored: Shapes,
    stored_at: Instant,
    is_storing: bool,
}

impl FormatNotes {
    pub(in crate::tasks) fn new(store: Arc<Store>) -> Self {
        let now = Instant::now();
        let (unstored, stored) = Default::default();
        let state = State { busy_until: now, unstored, stored, stored_at: now, is_storing: false };
        Self {
            newest_values: Arc::new(NewestValues::new(Arc::clone(&store))),
            store,
            state: Mutex::new(state),
        }
    }

    /// Notes a member of the pending set that a transfer has just moved, unless this crate wrote
    /// it: our own values say nothing of what Java expects.
    pub(in crate::tasks) fn note_moved(self: &Arc<Self>, member: &[u8]) {
        if let Some((_, payload)) = entry::unpack(member).filter(|(id, _)| !entry::is_universal(id))
        {
            self.note(payload, None);
        }
    }

    /// Notes the format of `payload`. Nearly always this only reads the clock. It never waits or fails.
    pub(crate) fn note(self: &Arc<Self>, payload: &[u8], codec: Option<&AnyCodec>) {
        let now = Instant::now();
        if payload.len() > LARGEST_SAMPLED || !self.state.lock().take_turn(payload.len(), now) {
            return;
        }
        self.store.presence.mark_seen();
        let shape = Shape::of(payload, codec);
        let mut state = self.state.lock();
        if state.stored.knows(&shape) && now < state.stored_at + STORED_FOR {
            return;
        }
        state.unstored.add(shape);
        let was_storing = std::mem::replace(&mut state.is_storing, true);
        drop(state);
        if !was_storing {
            self.store.lifecycle().spawn_note(Arc::clone(self).store_all());
        }
    }

    async fn store_all(self: Arc<Self>) {
        loop {
            let newer = {
                let mut state = self.state.lock();
                state.is_storing = !state.unstored.is_empty();
                std::mem::take(&mut state.unstored)
            };
            if newer.is_empty() {
                return;
            }
            let outcome = self.store.samples.remember(&newer).await;
            let mut state = self.state.lock();
            // A failure counts as stored, or a user who may not write the key would try for every
            // value.
            state.stored = outcome.unwrap_or_else(|_| newer.before(&state.stored));
            state.stored_at = Instant::now();
        }
    }
}

impl State {
    fn take_turn(&mut self, bytes: usize, now: Instant) -> bool {
        let has_turn = self.busy_until < now + BURST;
        if has_turn {
            self.busy_until =
                self.busy_until.max(now) + PAUSE * (1 + bytes / BYTES_PER_PAUSE) as u32;
        }
        has_turn
    }
}
