//! Tries a codec on a queue's live values before any consumer depends on it.

use std::collections::BTreeMap;

use futures::TryStreamExt;

use super::inspector::Inspector;
use super::list::State;
use crate::codec::{self, Codec};
use crate::store::{Pace, entry};
use crate::{Error, Result};

const KEPT_MISMATCHES: usize = 10;
/// Pending entries are sampled in runs of this many, spread evenly over the deadlines.
const RUN: usize = 10;

/// What [`Inspector::check`] found.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Check {
    /// Values tried, pending and ready.
    pub sampled: usize,
    /// Those that did not decode.
    pub failed: usize,
    /// Those that decoded, but encode to other bytes. They can be taken, but not removed by value.
    pub differed: usize,
    /// The first ten of both kinds.
    pub mismatches: Vec<Mismatch>,
    /// How many look like each codec, by its name on the command line, or `unknown`.
    pub codecs: BTreeMap<String, usize>,
    /// How many name each Java class.
    pub classes: BTreeMap<String, usize>,
    /// The layouts of the pending ones.
    pub layouts: Layouts,
}

/// A value that did not survive decoding and encoding.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Mismatch {
    /// Its bytes.
    pub payload: Vec<u8>,
    /// What went wrong.
    pub reason: String,
}

/// Pending entries by layout.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Layouts {
    /// Readable only by Redisson up to 3.21.0.
    pub old: usize,
    /// Readable only by Redisson since 3.21.1.
    pub new: usize,
    /// Readable by both, as this crate writes them.
    pub universal: usize,
    /// Readable by neither.
    pub junk: usize,
}

impl Layouts {
    /// Counts a member, and gives its payload.
    pub(super) fn count<'a>(&mut self, member: &'a [u8]) -> Option<&'a [u8]> {
        let parts = entry::unpack(member);
        match parts {
            None => self.junk += 1,
            Some((id, _)) if entry::is_universal(id) => self.universal += 1,
            Some((id, _)) if id.len() == 8 => self.old += 1,
            Some(_) => self.new += 1,
        }
        parts.map(|(_, payload)| payload)
    }
}

impl Check {
    /// Whether every sampled entry was whole, decoded, and encoded to the same bytes.
    pub fn passed(&self) -> bool {
        self.failed + self.differed + self.layouts.junk == 0
    }

    fn try_on<T>(&mut self, codec: &impl Codec<T>, payload: &[u8]) {
        self.sampled += 1;
        let detected = codec::detect(payload);
        let name = detected.as_ref().map_or("unknown", |detected| detected.codec_name());
        *self.codecs.entry(name.to_owned()).or_default() += 1;
        if let Some(class) = detected.as_ref().and_then(|detected| detected.class()) {
            *self.classes.entry(class.to_owned()).or_default() += 1;
        }
        let (count, reason) = match codec.decode(payload).map(|value| codec.encode(&value)) {
            Ok(Ok(bytes)) if bytes == payload => return,
            Ok(Ok(bytes)) => {
                let at =
                    bytes.iter().zip(payload).take_while(|(ours, theirs)| ours == theirs).count();
                (&mut self.differed, format!("it encodes to other bytes, from offset {at} on"))
            }
            Ok(Err(cause)) => (&mut self.differed, Error::encode(&cause).to_string()),
            Err(cause) => (&mut self.failed, Error::decode(&cause, payload.to_vec()).to_string()),
        };
        *count += 1;
        if self.mismatches.len() < KEPT_MISMATCHES {
            self.mismatches.push(Mismatch { payload: payload.to_vec(), reason });
        }
    }
}

impl Inspector {
    /// Decodes and encodes again up to `sample` pending values, spread over all deadlines, and as
    /// many ready ones. It changes nothing.
    pub async fn check<T>(
        &self,
        queue: &str,
        codec: impl Codec<T>,
        sample: usize,
    ) -> Result<Check> {
        let store = self.catalog.open(queue)?;
        let mut check = Check::default();
        let pending = store.census.count().await?.pending;
        let wanted = sample.min(pending);
        let mut pace = Pace::new(RUN);
        for done in (0..wanted).step_by(RUN) {
            let count = RUN.min(wanted - done);
            // Unsampled entries are shared out between the runs, so the last ends at the last entry.
            let gaps = (wanted.div_ceil(RUN) - 1).max(1);
            let mut first = done + (pending - wanted) * (done / RUN) / gaps;
            let end = first + count;
            while first < end {
                let next = end.min(first + pace.count());
                let members = store.pending.by_rank(first..next).await?;
                pace.record(members.iter().map(Vec::len));
                for member in members {
                    if let Some(payload) = check.layouts.count(&member) {
                        check.try_on(&codec, payload);
                    }
                }
                first = next;
            }
        }
        let mut ready = self.list(queue, State::Ready)?.limit(sample);
        while let Some(item) = ready.try_next().await? {
            check.try_on(&codec, &item.payload);
        }
        Ok(check)
    }
}
