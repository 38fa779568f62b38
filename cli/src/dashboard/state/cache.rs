//! Lets all viewers who want the same thing share one read of Redis.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::sync::OnceCell;

/// As long as a page waits between its refreshes.
const FRESH_FOR: Duration = Duration::from_secs(2);

/// The value, and when its read ended.
type Slot<V> = Arc<OnceCell<(Instant, V)>>;

pub struct Cache<K, V>(Mutex<HashMap<K, Slot<V>>>);

impl<K, V> Default for Cache<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Hash + Eq, V: Clone> Cache<K, V> {
    /// Runs `read` unless another caller has just done so, or is doing so.
    pub async fn get(&self, key: K, read: impl Future<Output = V>) -> V {
        let slot = {
            let mut slots = self.0.lock();
            slots.retain(|_, slot| match slot.get() {
                Some((read_at, _)) => read_at.elapsed() < FRESH_FOR,
                None => Arc::strong_count(slot) > 1,
            });
            Arc::clone(slots.entry(key).or_default())
        };
        let stamped = async {
            let value = read.await;
            (Instant::now(), value)
        };
        slot.get_or_init(|| stamped).await.1.clone()
    }

    pub fn clear(&self) {
        self.0.lock().clear();
    }
}
