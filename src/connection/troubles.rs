//! What is going wrong right now, for `Client::health` to show.

use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::sync::Arc;

use parking_lot::Mutex;

#[derive(Clone, Default)]
pub(crate) struct Troubles(Arc<Mutex<Reports>>);

#[derive(Default)]
struct Reports {
    last_id: u64,
    open: HashMap<u64, String>,
}

/// One report. It stands until this is dropped.
pub(crate) struct Trouble {
    troubles: Troubles,
    id: u64,
}

impl Troubles {
    pub(crate) fn report(&self, what: impl fmt::Display) -> Trouble {
        let mut reports = self.0.lock();
        reports.last_id += 1;
        let id = reports.last_id;
        reports.open.insert(id, what.to_string());
        Trouble { troubles: self.clone(), id }
    }

    pub(crate) fn current(&self) -> BTreeSet<String> {
        self.0.lock().open.values().cloned().collect()
    }
}

impl Drop for Trouble {
    fn drop(&mut self) {
        self.troubles.0.lock().open.remove(&self.id);
    }
}
