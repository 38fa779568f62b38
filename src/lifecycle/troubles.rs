//! What is going wrong right now, for `Client::health` to show.

use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

/// How long a failure counts against the client's health if nothing tries again.
pub(crate) const REMEMBERED: Duration = Duration::from_secs(10);

#[derive(Clone, Default)]
pub(crate) struct Troubles(Arc<Mutex<Reports>>);

#[derive(Default)]
struct Reports {
    last_id: u64,
    /// Each report's text, and when it stops counting if it is [`fading`](Trouble::fading).
    open: HashMap<u64, (String, Option<Instant>)>,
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
        reports.open.insert(id, (what.to_string(), None));
        Trouble { troubles: self.clone(), id }
    }

    pub(crate) fn current(&self) -> BTreeSet<String> {
        let reports = self.0.lock();
        let standing =
            reports.open.values().filter(|(_, end)| end.is_none_or(|end| Instant::now() < end));
        standing.map(|(text, _)| text.clone()).collect()
    }
}

impl Trouble {
    /// Ends the report after [`REMEMBERED`] at the latest, for a failure that nothing may try again.
    pub(crate) fn fading(self) -> Self {
        if let Some((_, end)) = self.troubles.0.lock().open.get_mut(&self.id) {
            *end = Some(Instant::now() + REMEMBERED);
        }
        self
    }
}

impl Drop for Trouble {
    fn drop(&mut self) {
        self.troubles.0.lock().open.remove(&self.id);
    }
}
