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
    /// How many values the codec was tried on, pending and ready together.
    pub sampled: usize,
    /// How many of the sampled values did not decode.
    pub failed: usize,
    /// How many decoded, but did not encode to the same bytes again. Such a value can be taken, but
    /// not removed by value.
    pub differed: usize,
    /// The first ten values that failed or differed.
    pub mismatches: Vec<Mismatch>,
    /// How many sampled values look as if each codec wrote them. A key is the codec's name on the
    /// command line, or `unknown`.
    pub codecs: BTreeMap<String, usize>,
    /// How many sampled values name each Java class in their bytes.
    pub classes: BTreeMap<String, usize>,
    /// Which Redisson versions can parse the sampled pending entries.
    pub layouts: Layouts,
}

/// A value that did not decode, or did not encode to the same bytes again.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Mismatch {
    /// The encoded value, as Redis holds it.
    pub payload: Vec<u8>,
    /// The codec's error, or the offset from which the bytes differ.
    pub reason: String,
}

/// Counts of pending entries by their byte layout, which decides which Redisson versions can parse
/// them. This crate reads all but `junk`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Layouts {
    /// Entries that only Redisson up to 3.21.0 can parse.
    pub old: usize,
    /// Entries that only Redisson since 3.21.1 can parse.
    pub new: usize,
    /// Entries that both old and new Redisson can parse. This crate writes these.
    pub universal: usize,
    /// Members of the pending set that no Redisson version can parse. The codec is not tried on
    /// these.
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
    /// Whether every sampled entry could be parsed, and every value decoded and encoded to the same
    /// bytes again. An empty sample passes. See [`Inspector::check`] for an example.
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
    /// Tests whether `codec` fits the values in `queue`, by decoding a sample and encoding it
    /// again. This changes nothing.
    ///
    /// The sample is up to `sample` pending values, spread over all deadlines, and up to `sample`
    /// values from the head of the ready list. A value that does not decode is counted in the
    /// result, and is not an error.
    ///
    /// # Errors
    /// - [`ErrorKind::InvalidInput`] if `queue` is not a [valid name](Inspector#queue-names).
    /// - The [errors that any call can give][any].
    ///
    /// # Cancel safety
    /// This method only reads, so dropping its future changes nothing.
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// use redisson_queue::codec::{LongCodec, StringCodec};
    ///
    /// client.blocking_queue("orders", StringCodec)?.put(&"order-7".into()).await?;
    ///
    /// let inspector = client.inspector();
    /// assert!(inspector.check("orders", StringCodec, 100).await?.passed());
    /// let wrong = inspector.check("orders", LongCodec, 100).await?;
    /// assert_eq!((wrong.passed(), wrong.sampled, wrong.failed), (false, 1, 1));
    /// # Ok(()) }
    /// ```
    ///
    /// [`ErrorKind::InvalidInput`]: crate::ErrorKind::InvalidInput
    /// [any]: crate::Error#errors-that-any-call-can-give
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
