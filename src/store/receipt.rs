//! Receipts, which let a batch be sent twice and apply once. `lua/lib/receipt.lua` keeps them.

use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;

use super::keys::Keys;
use crate::connection::{Request, Settings};

/// Ids that no task uses now. Reusing them keeps a program that opens a queue or a receiver for each
/// value from leaving a key in Redis for each.
static SPARE_IDS: Mutex<Vec<String>> = Mutex::new(Vec::new());
/// Shared by all ids, so that the numbers under a reused id still only grow.
static NEXT_BATCH: AtomicU64 = AtomicU64::new(1);

/// The right to one receipt key. The key records only the last batch, so its holder must send one
/// batch at a time.
pub(crate) struct Receipt {
    id: String,
    key: String,
    /// In milliseconds: far longer than a batch can be sent again.
    lifetime: u64,
}

impl Receipt {
    pub(super) fn new(keys: &Keys, settings: &Settings) -> Self {
        let spare = SPARE_IDS.lock().pop();
        let id = spare.unwrap_or_else(|| uuid::Uuid::new_v4().simple().to_string());
        let resending = settings.retry_timeout + settings.response_timeout;
        Self { key: keys.receipt(&id), id, lifetime: (3 * resending).as_secs().max(60) * 1000 }
    }

    /// The last key of a script that keeps a receipt.
    pub(super) fn key(&self) -> &str {
        &self.key
    }

    /// Appends a new batch number and the receipt's lifetime, which make the request safe to repeat.
    pub(super) fn stamp(&self, request: Request) -> Request {
        let number = NEXT_BATCH.fetch_add(1, Ordering::Relaxed);
        request.arg(number).arg(self.lifetime).repeatable()
    }
}

impl Drop for Receipt {
    fn drop(&mut self) {
        SPARE_IDS.lock().push(std::mem::take(&mut self.id));
    }
}
