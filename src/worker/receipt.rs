//! Names and numbers for the receipts that let a batch of settlements be sent twice.

use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;

/// Ids that no settler uses now. Reusing them keeps a program that makes a receiver for each value
/// from leaving a key in Redis for each.
static SPARE_IDS: Mutex<Vec<String>> = Mutex::new(Vec::new());
/// Shared by all ids, so that the numbers under a reused id still only grow.
static NEXT_BATCH: AtomicU64 = AtomicU64::new(1);

/// The right to one receipt key. A receipt records only the last batch, so each settler needs its own.
pub(super) struct Receipt {
    id: String,
}

impl Receipt {
    pub(super) fn new() -> Self {
        let spare = SPARE_IDS.lock().pop();
        Self { id: spare.unwrap_or_else(|| uuid::Uuid::new_v4().simple().to_string()) }
    }

    pub(super) fn id(&self) -> &str {
        &self.id
    }

    pub(super) fn next_batch(&self) -> u64 {
        NEXT_BATCH.fetch_add(1, Ordering::Relaxed)
    }
}

impl Drop for Receipt {
    fn drop(&mut self) {
        SPARE_IDS.lock().push(std::mem::take(&mut self.id));
    }
}
