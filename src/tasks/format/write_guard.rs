//! Checks the writes of one handle against the format of its queue.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

use super::newest_values::Sample;
use crate::codec::AnyCodec;
use crate::codec::fit::Guard;
use crate::store::{Store, Write};
use crate::{Error, Result};

/// A handle's first write may use another handle's sample of up to this age. Otherwise a program
/// that opens a handle for each offer would read a sample for each.
const SHARED_FOR: Duration = Duration::from_secs(1);
/// A later write waits for a new sample if the last is older than this.
const TRUSTED_FOR: Duration = Duration::from_secs(60);

type Decodes = Box<dyn Fn(&[u8]) -> bool + Send + Sync>;

pub(crate) struct WriteGuard {
    codec: Option<AnyCodec>,
    decodes: Decodes,
    /// The rules for a write, and the sample that they were made from.
    current: Mutex<Option<(Arc<Sample>, Guard)>>,
}

impl WriteGuard {
    /// `decodes` says whether the handle reads a payload.
    pub(crate) fn new(codec: Option<AnyCodec>, decodes: Decodes) -> Self {
        Self { codec, decodes, current: Mutex::default() }
    }

    pub(crate) fn codec(&self) -> Option<&AnyCodec> {
        self.codec.as_ref()
    }

    /// Whether a write can go by `sample`, without waiting for a new one.
    pub(in crate::tasks) fn trusts(&self, sample: &Sample, now: Instant) -> bool {
        match self.current.lock().is_some() {
            true => now < sample.at + TRUSTED_FOR,
            false => now < sample.at + SHARED_FOR && sample.evidence.has_values(),
        }
    }

    /// Fails if one of the values does not fit the queue. Otherwise it rewrites those whose codec
    /// settings differ from the queue's, and says whether there were any.
    pub(in crate::tasks) fn admit(
        &self,
        write: &mut Write,
        sample: &Arc<Sample>,
        store: &Store,
    ) -> Result<bool> {
        let mut current = self.current.lock();
        let guard = match current.take() {
            Some((known, guard)) if Arc::ptr_eq(&known, sample) => (known, guard),
            earlier => {
                let earlier = earlier.as_ref().map(|(_, guard)| guard);
                let guard =
                    Guard::new(self.codec.clone(), &self.decodes, &sample.evidence, earlier);
                (Arc::clone(sample), guard)
            }
        };
        let (_, guard) = current.insert(guard);
        write.replace_payloads(|payload| {
            guard.admit(payload).map_err(|cause| {
                let way_out = match guard.is_from_memory() {
                    true => format!(
                        "The queue is empty, and the key {:?} remembers its last values: delete that key if \
                         they are of a former format.",
                        store.samples.format_key()
                    ),
                    false => "If the difference is meant, use `offer --force` or \
                              `ClientBuilder::guard_writes(false)`."
                        .to_owned(),
                };
                Error::misfit(store.name(), format_args!("{cause}. {way_out}"))
            })
        })
    }
}
