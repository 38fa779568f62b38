//! Receipts, which let a batch be sent twice and apply once. `lua/receipt.lua` keeps them.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;

use crate::connection::Settings;
use crate::store::keys::Keys;

/// The ids and batch numbers of one client's receipts. No other client may share them, not even one
/// in a fork of this process: its batches would pass for repeats.
#[derive(Default)]
pub(in crate::store) struct ReceiptBook {
    /// Ids that no task uses now. Reusing them keeps a program that opens a queue or a receiver for
    /// each value from leaving a key in Redis for each.
    spare_ids: Mutex<Vec<String>>,
    /// Shared by all ids, so that the numbers under a reused id still only grow.
    last_batch: AtomicU64,
}

/// The right to one receipt key. The key records only the last batch, so its holder must send one
/// batch at a time.
pub(crate) struct Receipt {
    book: Arc<ReceiptBook>,
    id: String,
    key: String,
    /// In milliseconds: far longer than a batch can be sent again.
    lifetime: u64,
}

impl Receipt {
    pub(in crate::store) fn new(book: Arc<ReceiptBook>, keys: &Keys, settings: &Settings) -> Self {
        let spare = book.spare_ids.lock().pop();
        let id = spare.unwrap_or_else(|| uuid::Uuid::new_v4().simple().to_string());
        let lifetime = lifetime_millis(settings);
        Self { book, key: keys.receipt(&id), id, lifetime }
    }

    /// The receipt's key, a new batch number and the receipt's lifetime. A script that is given these
    /// is safe to repeat.
    pub(in crate::store) fn next_batch(&self) -> (&str, u64, u64) {
        (&self.key, self.book.last_batch.fetch_add(1, Ordering::Relaxed) + 1, self.lifetime)
    }
}

/// Long enough to outlive every copy of a call.
pub(in crate::store) fn lifetime_millis(settings: &Settings) -> u64 {
    let resending = settings.retry_timeout + settings.response_timeout;
    (3 * resending).as_secs().max(60) * 1000
}

impl Drop for Receipt {
    fn drop(&mut self) {
        self.book.spare_ids.lock().push(std::mem::take(&mut self.id));
    }
}
