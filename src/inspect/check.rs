//! Tries a codec on a queue's live values before any consumer depends on it.

use std::collections::{BTreeMap, BTreeSet};

use futures::TryStreamExt;

use super::doctor::Layouts;
use super::inspector::Inspector;
use super::values::State;
use crate::codec::{self, Codec, CodecError, Comparable};
use crate::store::StepSize;
use crate::{Error, Result};

const NO_SAMPLE: &str = "the queue has no values to test";
const KEPT_MISMATCHES: usize = 10;
/// Pending entries are sampled in runs of this many, spread evenly over the deadlines.
const RUN: usize = 10;

/// What [`Inspector::check`] found: three verdicts, and the counts behind them.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Check {
    /// How many values the codec was tried on, pending and ready together.
    pub sampled: usize,
    /// How many of the sampled values did not decode.
    pub failed: usize,
    /// How many decoded, but did not encode to the same bytes again. Java's `remove` would miss
    /// such a value if Rust had offered it.
    pub differed: usize,
    /// The first value that failed or differed for each cause, up to ten causes.
    pub mismatches: Vec<Mismatch>,
    /// How many sampled values look as if each codec wrote them. A key is the codec's name on the
    /// command line, that of an unsupported one such as `fastjson`, or `unknown`.
    pub codecs: BTreeMap<String, usize>,
    /// How many sampled values name each Java class in their bytes.
    pub classes: BTreeMap<String, usize>,
    /// Which Redisson versions can parse the sampled pending entries.
    pub layouts: Layouts,
    /// How many sampled values fit only an [older schema](crate::codec::Schema::with_older). Rust
    /// writes with the newest schema, so these values count only for
    /// [`rust_can_consume`](Self::rust_can_consume).
    pub older: usize,
    /// The enums whose constants the sampled values store by position and not by name, as Kryo
    /// does. The bytes cannot show whether the schema has the constants in Java's order, so no
    /// verdict is yes while an enum is listed here. Clear this set once `redisson-queue schema
    /// --check` has passed on the service's jar.
    pub unconfirmed_enums: BTreeSet<String>,
    causes: Causes,
}

/// A value that did not decode, or did not encode to the same bytes again.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Mismatch {
    /// The encoded value, as Redis holds it.
    pub payload: Vec<u8>,
    /// The codec's error, or the field or offset at which the bytes differ.
    pub reason: String,
    /// How many of the sampled values have this reason, or one that differs only in sizes and positions.
    pub count: usize,
}

/// The answer to one of the questions that a [`Check`] settles.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// It holds for every sampled value.
    Yes,
    /// It does not hold. The text is the cause for the first such value.
    No(String),
    /// The sample cannot tell. The text says why.
    Unknown(String),
}

/// The first cause of each verdict that is not a yes.
#[derive(Clone, Debug, Default)]
struct Causes {
    /// Java's value does not decode.
    failed: Option<String>,
    /// Java would not read the same value from Rust's bytes.
    unreadable: Option<String>,
    /// Rust's bytes are not Java's, and the codec cannot say how they differ.
    unexplained: Option<String>,
    /// Rust's bytes are not Java's, for any reason.
    differed: Option<String>,
}

impl Check {
    /// Whether all three verdicts are [`Verdict::Yes`]. An empty sample does not pass, since the
    /// queue's name may be wrong. See [`Inspector::check`] for an example.
    pub fn passed(&self) -> bool {
        let verdicts = [self.rust_can_consume(), self.java_can_read(), self.java_can_remove()];
        verdicts.iter().all(|verdict| *verdict == Verdict::Yes)
    }

    /// Whether a Rust consumer can decode the values. A consumer needs only this verdict.
    pub fn rust_can_consume(&self) -> Verdict {
        match &self.causes.failed {
            Some(cause) => Verdict::No(cause.clone()),
            None if self.layouts.junk > 0 => {
                Verdict::No("the pending set has junk; see `redisson-queue doctor`".into())
            }
            None if self.sampled == 0 => Verdict::Unknown(NO_SAMPLE.into()),
            None => self.yes_if_enums_are_confirmed(),
        }
    }

    /// Whether a Java consumer gets the same value when Rust writes it. A Rust producer needs this.
    ///
    /// No Java runs here. The answer is yes if Rust writes Java's own bytes, or differs from them only
    /// in ways that Java's reader accepts, such as the order in a map.
    pub fn java_can_read(&self) -> Verdict {
        match (&self.causes.unreadable, &self.causes.unexplained) {
            (Some(cause), _) => Verdict::No(cause.clone()),
            (None, Some(cause)) => Verdict::Unknown(cause.clone()),
            (None, None) => self.yes_if_all_were_written(),
        }
    }

    /// Whether Java's `remove(value)` finds a value that Rust wrote, which takes exactly Java's bytes.
    /// A Rust producer needs this only while Java still cancels.
    pub fn java_can_remove(&self) -> Verdict {
        match &self.causes.differed {
            Some(cause) => Verdict::No(cause.clone()),
            None => self.yes_if_all_were_written(),
        }
    }

    fn yes_if_all_were_written(&self) -> Verdict {
        if self.sampled == 0 {
            Verdict::Unknown(NO_SAMPLE.into())
        } else if self.failed > 0 {
            Verdict::Unknown("some values do not decode, so they could not be written".into())
        } else if self.older == self.sampled {
            Verdict::Unknown(
                "every value is of an older schema than the one that Rust writes".into(),
            )
        } else {
            self.yes_if_enums_are_confirmed()
        }
    }

    fn yes_if_enums_are_confirmed(&self) -> Verdict {
        let Some(class) = self.unconfirmed_enums.first() else { return Verdict::Yes };
        Verdict::Unknown(format!(
            "Kryo stores a constant of {class} as its position, so only Java's classes can show \
             that the schema has the constants in the right order"
        ))
    }

    fn try_on<T>(&mut self, codec: &impl Codec<T>, payload: &[u8]) {
        self.sampled += 1;
        let detected = codec::detect(payload);
        let name = detected.as_ref().map_or("unknown", |detected| {
            detected.unsupported_codec().unwrap_or(detected.codec_name())
        });
        *self.codecs.entry(name.to_owned()).or_default() += 1;
        if let Some(class) = detected.as_ref().and_then(|detected| detected.class()) {
            *self.classes.entry(class.to_owned()).or_default() += 1;
        }
        let comparable = codec.comparable(payload);
        let enums = comparable.iter().flat_map(Comparable::enums_by_position);
        self.unconfirmed_enums.extend(enums.cloned());
        match codec.decode(payload).map(|value| codec.encode(&value)) {
            Ok(Ok(ours)) if ours == payload => {}
            Ok(_) if comparable.is_some_and(|it| it.is_of_older_schema()) => self.older += 1,
            Ok(ours) => self.differs(codec, payload, ours),
            Err(cause) => {
                let reason = Error::decode(&cause, payload.to_vec()).to_string();
                self.failed += 1;
                let reason = count_mismatch(&mut self.mismatches, payload, reason);
                self.causes.failed.get_or_insert(reason);
            }
        }
    }

    fn differs<T>(
        &mut self,
        codec: &impl Codec<T>,
        javas: &[u8],
        ours: Result<Vec<u8>, CodecError>,
    ) {
        let causes = &mut self.causes;
        let (reason, read_verdict_cause) = match ours
            .and_then(|ours| if_compressed_alike(javas, ours))
        {
            Err(cause) => (Error::encode(&cause).to_string(), Some(&mut causes.unreadable)),
            Ok(ours) => {
                let at = ours.iter().zip(javas).take_while(|(ours, javas)| ours == javas).count();
                let by_offset = format!("it encodes to other bytes, from offset {at} on");
                let both = codec.comparable(javas).zip(codec.comparable(&ours));
                match both.map(|(javas, ours)| javas.difference(&ours)) {
                    Some(Some(difference)) => {
                        let read_verdict_cause =
                            (!difference.is_readable()).then_some(&mut causes.unreadable);
                        (format!("it encodes to other bytes: {difference}"), read_verdict_cause)
                    }
                    Some(None) => (format!("{by_offset}, with the same content"), None),
                    None => (by_offset, Some(&mut causes.unexplained)),
                }
            }
        };
        let reason = count_mismatch(&mut self.mismatches, javas, reason);
        if let Some(cause) = read_verdict_cause {
            cause.get_or_insert_with(|| reason.clone());
        }
        causes.differed.get_or_insert(reason);
        self.differed += 1;
    }
}

/// Counts a value under its cause, and returns the reason as the first value with that cause gave it.
fn count_mismatch(mismatches: &mut Vec<Mismatch>, payload: &[u8], reason: String) -> String {
    fn words(reason: &str) -> impl Iterator<Item = &str> {
        reason.split(|c: char| !c.is_alphanumeric()).filter(|word| word.parse::<u64>().is_err())
    }
    if let Some(known) = mismatches.iter_mut().find(|it| words(&it.reason).eq(words(&reason))) {
        known.count += 1;
        return known.reason.clone();
    }
    if mismatches.len() < KEPT_MISMATCHES {
        mismatches.push(Mismatch { payload: payload.to_vec(), reason: reason.clone(), count: 1 });
    }
    reason
}

/// Returns `ours`, unless it is compressed in another way than Java's bytes are. Our codec may read
/// both ways where Java's reads only one, so equal content is not enough.
fn if_compressed_alike(javas: &[u8], ours: Vec<u8>) -> Result<Vec<u8>, CodecError> {
    let (Some(wanted), Some(written)) = (codec::detect(javas), codec::detect(&ours)) else {
        return Ok(ours);
    };
    let (wanted, written) = (wanted.codec_name(), written.codec_name());
    match (wanted.split_once('+'), written.split_once('+')) {
        (Some((a, _)), Some((b, _))) if a != b => Err(CodecError::new(format_args!(
            "Java's value is in the codec {wanted}, and Rust writes {written}"
        ))),
        _ => Ok(ours),
    }
}

impl Inspector {
    /// Tests whether `codec` and your type `T` fit the values in `queue`, by decoding a sample and
    /// encoding it again. This changes nothing.
    ///
    /// The sample is up to `sample` pending values, spread over all deadlines, and up to `sample`
    /// values from the head of the ready list. A value that does not decode is counted in the
    /// result, and is not an error.
    ///
    /// # Errors
    /// The [usual errors](Inspector#usual-errors).
    ///
    /// # Cancel safety
    /// This method only reads, so dropping its future changes nothing.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use redisson_queue::codec::{LongCodec, StringCodec};
    ///
    /// client.blocking_queue("orders", StringCodec)?.put(&"order-7".into()).await?;
    ///
    /// let inspector = client.inspector();
    /// assert!(inspector.check("orders", StringCodec, 100).await?.passed());
    /// let wrong = inspector.check("orders", LongCodec, 100).await?;
    /// assert_eq!((wrong.passed(), wrong.sampled, wrong.failed), (false, 1, 1));
    /// # Ok(()) });
    /// ```
    pub async fn check<T>(
        &self,
        queue: &str,
        codec: impl Codec<T>,
        sample: usize,
    ) -> Result<Check> {
        let store = self.catalog.open(queue)?;
        let mut check = Check::default();
        let pending = store.stats.count().await?.pending;
        let wanted = sample.min(pending);
        let mut step_size = StepSize::new(RUN);
        for done in (0..wanted).step_by(RUN) {
            let count = RUN.min(wanted - done);
            // Spread the entries that are skipped evenly between the runs, so that the last run
            // ends at the last entry.
            let gaps = (wanted.div_ceil(RUN) - 1).max(1);
            let mut first = done + (pending - wanted) * (done / RUN) / gaps;
            let end = first + count;
            while first < end {
                let next = end.min(first + step_size.count());
                let members = store.pending.by_rank(first..next).await?;
                step_size.record(members.iter().map(Vec::len));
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
