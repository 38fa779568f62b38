//! Lets a payload pass, rewrites it with the queue's settings, or refuses it.

use std::borrow::Cow;

use super::evidence::Evidence;
use super::json::{self, ScalarField};
use super::kind::{self, Kind};
use super::pairs::Pairs;
use super::payload::decompress;
use super::places;
use super::readable::{self, Verdict};
use super::shape::{FASTJSON, NAMED, NEWEST, NO_REFERENCES, REFERENCES, Shape};
use crate::any::name::WireFormat;
use crate::compare::position;
use crate::compress::Compression;
use crate::error::{CodecError, Result, bail};
use crate::formats::kryo::probe::{Fit, probe};
use crate::{AnyCodec, CodecName, Schema, redact};

const MOST_PREFIXES: usize = 32;
/// The name of a payload's class is within so many bytes of its start.
const LONGEST_PREFIX: usize = 512;

const NEW_SCHEMA: &str = "make the schema again from Java's jar or, if Rust's is the newer one and no \
    Java consumer still has the old class, give the codec the old schema too (`Schema::with_older`, or a second --schema)";

/// Checks the payloads of one codec against the [`Evidence`] of one queue.
#[derive(Debug)]
pub struct Guard {
    codec: Option<AnyCodec>,
    /// The shapes that show which codec the queue has, newest first.
    codec_samples: Vec<Shape>,
    /// The queue is empty, so `codec_samples` has only what readers have noted of earlier values.
    is_from_memory: bool,
    /// The shapes that show which kinds of value the consumers take. Empty if they take any.
    kind_samples: Vec<Shape>,
    /// The values that may be Java's, newest first, and not compressed.
    javas: Vec<(Shape, Vec<u8>)>,
    setting: Option<Setting>,
    pairs: Option<Pairs>,
    /// The writer makes LZ4 blocks, and `codec` has been changed to the queue's frames.
    needs_frames: bool,
    /// The queue was empty when this writer began, so what is not known to be Java's may be its own.
    was_first: bool,
    /// The starts of the payloads that are known to fit. With these, nearly no payload has to be parsed.
    fitting_prefixes: Vec<Vec<u8>>,
}

/// A setting that the queue's values show and that the writer's codec lacks, with a codec that has it.
#[derive(Debug)]
struct Setting {
    codec: AnyCodec,
    /// The user has turned the setting on, and the values without it may be Rust's. Neither side can be
    /// trusted, so a write that depends on the setting is refused.
    is_disputed: bool,
    advice: String,
}

impl Guard {
    /// `codec` is the result of [`Codec::to_any_codec`](crate::Codec::to_any_codec). If there is none,
    /// `decodes` says whether the writer's codec reads a payload. `earlier` is the guard to be replaced.
    pub fn new(
        codec: Option<AnyCodec>,
        decodes: &dyn Fn(&[u8]) -> bool,
        evidence: &Evidence,
        earlier: Option<&Self>,
    ) -> Self {
        let sample = &evidence.0;
        let shapes = |payloads: &[Vec<u8>]| -> Vec<_> {
            payloads.iter().map(|payload| Shape::of(payload, codec.as_ref())).collect()
        };
        let (mut javas, mut rusts, mut ready) =
            (shapes(&sample.javas), shapes(&sample.rusts), shapes(&sample.ready));
        let (likely_javas, likely_shapes) = match (&javas[..], &rusts[..]) {
            ([], []) => (&sample.ready[..], ready.clone()),
            _ => (&sample.javas[..], javas.clone()),
        };
        // Up to two values in no known codec may be strays, unless it is known who offered them.
        let mut remembered = sample.remembered.0.clone();
        for of_unknown_writer in [&mut ready, &mut remembered] {
            if of_unknown_writer.iter().filter(|shape| shape.is_noise()).count() < NEWEST {
                of_unknown_writer.retain(|shape| !shape.is_noise());
            }
        }
        let format = codec.as_ref().and_then(|codec| codec.name().format());
        if format.is_none() {
            // Bytes of any format can look like a short value of Java's by chance.
            let is_unmistakable = |shape: &Shape| {
                shape.has(NAMED)
                    || shape.has(json::CLASS_PROPERTY)
                    || shape.format() == Some(WireFormat::JavaSerialization)
            };
            for shapes in [&mut ready, &mut rusts, &mut remembered] {
                shapes.retain(is_unmistakable);
            }
            if sample.javas.iter().any(|payload| decodes(payload)) {
                javas.retain(is_unmistakable);
            }
        }
        if codec.as_ref().is_some_and(|codec| codec.kryo.has_allowed_classes()) {
            // A reader without the allowed classes takes Kryo's numbered payloads for text, or for no
            // codec.
            remembered.retain(|shape| shape.format().is_some_and(|format| !format.is_text()));
        }
        if format == Some(WireFormat::String) {
            // Text that Rust wrote, or may have written, says nothing about a consumer's parser.
            for shape in rusts.iter_mut().chain(&mut remembered) {
                if shape.format().is_some_and(WireFormat::is_text) {
                    shape.class = Some(json::OBJECT.to_owned());
                }
            }
        }

        // Java's values decide the codec. Failing those, the other live ones do, and then the remembered ones.
        let live = [&ready[..], &rusts].concat();
        let is_from_memory = javas.is_empty() && live.is_empty();
        let codec_samples = match (&javas[..], live.len()) {
            ([_, ..], _) => javas.clone(),
            ([], NEWEST..) => live,
            ([], _) => [&live[..], &remembered].concat(),
        };
        let was_first = earlier.map_or(codec_samples.is_empty(), |earlier| earlier.was_first);
        let setting_samples = [&likely_shapes[..], &remembered].concat();
        let compression = |name: Option<CodecName>| name?.compression;
        let needs_frames = compression(codec.as_ref().map(AnyCodec::name))
            == Some(Compression::Lz4)
            && compression(codec_samples.iter().find_map(|it| it.codec))
                == Some(Compression::Lz4Frame);
        let codec = codec.map(|codec| match needs_frames {
            true => codec.clone().renamed(codec.name().with_compression(Compression::Lz4Frame)),
            false => codec,
        });
        // Rust's values count here too: they have a pair only if an earlier guard learnt it from Java's.
        let pairs = codec.as_ref().zip(format).and_then(|(codec, format)| {
            Pairs::learn(format, &codec.schema, &[&setting_samples[..], &rusts].concat())
        });
        let setting =
            codec.as_ref().and_then(|it| Setting::learn(it, &setting_samples, !javas.is_empty()));
        // If the queue has free text, its consumers take any text, so kinds do not matter.
        let is_free_text = |shape: &Shape| shape.format() == Some(WireFormat::String);
        let takes_any_text =
            format.is_some_and(WireFormat::is_text) && codec_samples.iter().any(is_free_text);
        let has_kinds = !matches!(format, None | Some(WireFormat::String)) && !takes_any_text;
        let kind_samples = if has_kinds && (!was_first || !javas.is_empty()) {
            kind_samples(&[javas, ready, remembered].concat(), rusts)
        } else {
            Vec::new()
        };
        let plain = |payload: &Vec<u8>| match &codec {
            Some(codec) => decompress(payload, codec).1.into_owned(),
            None => Vec::new(),
        };
        let javas = likely_shapes.into_iter().zip(likely_javas.iter().map(plain)).collect();
        let codec_samples =
            if format == Some(WireFormat::Bytes) { Vec::new() } else { codec_samples };
        Self {
            codec,
            codec_samples,
            is_from_memory,
            kind_samples,
            javas,
            setting,
            pairs,
            needs_frames,
            was_first,
            fitting_prefixes: Vec::new(),
        }
    }

    /// Whether the queue is empty, so that a refusal rests on what is remembered of its last values.
    pub fn is_from_memory(&self) -> bool {
        self.is_from_memory
    }

    /// Returns `None` if `payload` fits as it is, and otherwise the payload to store in its place.
    ///
    /// # Errors
    ///
    /// If the queue's consumers could not read the value. The message says what to change.
    pub fn admit(&mut self, payload: &[u8]) -> Result<Option<Vec<u8>>, CodecError> {
        if self.codec_samples.is_empty() {
            return Ok(None);
        }
        let plain = match &self.codec {
            Some(codec) => codec.name().decompress(payload).ok(),
            None => Some(Cow::Borrowed(payload)),
        };
        // Our own payload fails to decompress only if it is over the limit on size. It passes unchecked.
        let Some(plain) = plain else { return Ok(None) };
        // Pairs are added first, since one around the whole value changes its kind. If adding them
        // fails, that error waits until `examine` has had the chance to name a wrong codec.
        let paired = self.with_pairs(&plain);
        let shown = paired.as_ref().ok().and_then(Option::as_deref).unwrap_or(&plain[..]);
        if !self.fitting_prefixes.iter().any(|prefix| shown.starts_with(prefix)) {
            let prefix = self.examine(payload, shown)?;
            self.fitting_prefixes.extend(
                prefix.filter(|_| self.fitting_prefixes.len() < MOST_PREFIXES).map(<[u8]>::to_vec),
            );
        }
        let Some(codec) = &self.codec else { return Ok(None) };
        let with_setting = self.setting.as_ref().map(|it| it.apply(codec, &plain)).transpose()?;
        let rewritten = match with_setting.flatten() {
            Some(rewritten) => self.with_pairs(&rewritten)?.or(Some(rewritten)),
            None => paired?,
        };
        let rewritten = rewritten.or_else(|| self.needs_frames.then(|| plain.into_owned()));
        rewritten.map(|plain| codec.name().compress_like(payload, plain)).transpose()
    }

    fn with_pairs(&self, plain: &[u8]) -> Result<Option<Vec<u8>>> {
        self.pairs.as_ref().map_or(Ok(None), |pairs| pairs.apply(plain))
    }

    /// Fails if the payload does not fit. Otherwise gives a prefix with which other payloads fit too, if
    /// there is one.
    fn examine<'p>(&self, payload: &[u8], plain: &'p [u8]) -> Result<Option<&'p [u8]>> {
        let ours = match &self.codec {
            Some(codec) => Shape::of_own(payload, plain, codec),
            None => Shape::of(payload, None),
        };
        self.check_codec(&ours)?;
        self.check_kind(&ours, plain)?;
        let is_settled = self.check_schema(&ours, plain)?;
        Ok(self.telling_prefix(&ours, plain).filter(|_| is_settled))
    }

    fn check_codec(&self, ours: &Shape) -> Result<()> {
        let verdicts = self
            .codec_samples
            .iter()
            .map(|theirs| (readable::judge(ours, theirs, self.format(), self.schema()), theirs));
        let newest: Vec<_> = verdicts.filter(|(it, _)| *it != Verdict::Open).take(NEWEST).collect();
        match newest.first() {
            Some((_, theirs)) if newest.iter().all(|(it, _)| *it == Verdict::Fails) => {
                bail!("{}", readable::advice(ours, theirs))
            }
            _ => Ok(()),
        }
    }

    fn check_kind(&self, ours: &Shape, plain: &[u8]) -> Result<()> {
        let is_large = || str::from_utf8(plain).is_ok_and(|digits| digits.parse::<i32>().is_err());
        let is_like = |theirs: &Shape| {
            // Jackson reads a bare number as a `Long` only if it is too large for an `Integer`.
            let is_long = ours.format() == Some(WireFormat::Long)
                && theirs.class.as_deref() == Some("java.lang.Long");
            kind::is_like(ours, theirs, self.schema()) || (is_long && is_large())
        };
        match self.kind_samples.first() {
            Some(theirs) if !self.kind_samples.iter().any(is_like) => {
                bail!("{}", kind::advice(ours, theirs))
            }
            _ => Ok(()),
        }
    }

    /// Compares our schema with Java's newest value of the class. False if the outcome depends on more
    /// than the class, so that the next payload of it has to be looked at too.
    fn check_schema(&self, ours: &Shape, plain: &[u8]) -> Result<bool> {
        let (Some(codec), Some(format)) = (&self.codec, self.format()) else { return Ok(true) };
        let of_class = self.javas.iter().filter(|(theirs, _)| {
            theirs.class == ours.class || theirs.class.as_deref() == Some(json::OBJECT)
        });
        let mut of_class = of_class.map(|(_, payload)| &payload[..]);
        match format {
            WireFormat::Kryo5 => {
                let mut fits = of_class.map(|payload| probe(&codec.kryo, payload).fit);
                let Some(Fit::Stale(class)) = fits.find(|fit| *fit != Fit::Unknown) else {
                    return Ok(true);
                };
                if ours.class.as_ref() == Some(&class) || find_name(plain, &class).is_some() {
                    bail!("Java's newest {class} does not fit the schema: {NEW_SCHEMA}");
                }
                Ok(false)
            }
            WireFormat::Marshalling | WireFormat::JavaSerialization => {
                let (Some(javas), Some(reader)) = (of_class.next(), codec.java_format(format))
                else {
                    return Ok(true);
                };
                let mut stale = reader.serial_versions(javas);
                stale.retain(|class, version| {
                    codec.schema.has_other_serial_version(class, *version)
                });
                if let Some(class) = stale.keys().find(|class| find_name(plain, class).is_some()) {
                    let class = redact::class_name(class);
                    bail!(
                        "Java's {class} has another serialVersionUID than the schema: {NEW_SCHEMA}"
                    );
                }
                Ok(stale.is_empty())
            }
            _ if codec.schema.has_older() => Ok(true),
            _ => {
                let fields = |text| json::scalar_fields(text, &codec.schema, ours.class.as_deref());
                let (javas, own) = (of_class.next().map(fields).unwrap_or_default(), fields(plain));
                let differs = |theirs: &&ScalarField| {
                    own.iter().any(|it| it.name == theirs.name && it.is_paired != theirs.is_paired)
                };
                if let Some(ScalarField { name: field, .. }) = javas.iter().find(differs) {
                    bail!(
                        "Java has {field} in another form, and could not read ours: if Java has the \
                         other one of jackson and jackson3, use that codec; if its mapper names more \
                         classes than Redisson's, we cannot write for it; otherwise {NEW_SCHEMA}"
                    );
                }
                // A field that is null in this payload may differ in the next.
                let pairs_boxed = format == WireFormat::Jackson;
                Ok(javas.iter().all(|it| it.is_paired == (it.is_boxed_long && pairs_boxed)))
            }
        }
    }

    /// The start of a payload, as far as it decides whether the payload fits: mostly up to the end of
    /// its class's name. `None` if all of the payload matters.
    fn telling_prefix<'p>(&self, ours: &Shape, plain: &'p [u8]) -> Option<&'p [u8]> {
        let is_like_ours = |theirs: &Shape| theirs.format() == ours.format();
        let start = &plain[..plain.len().min(LONGEST_PREFIX)];
        let name = ours.class.as_deref().filter(|_| ours.format() != Some(WireFormat::Json));
        let name_end = name.and_then(|name| Some(find_name(start, name)? + name.len()));
        let length = match (ours.format(), name_end) {
            _ if self.format() == Some(WireFormat::String) => {
                return self.codec_samples.iter().all(readable::may_be_any_text).then_some(&[]);
            }
            // Beside fastjson's values, whether a payload fits depends on all of its text.
            _ if self.codec_samples.iter().any(|it| it.has(FASTJSON)) => return None,
            (Some(WireFormat::Long), _) if !self.kind_samples.iter().all(is_like_ours) => {
                return None;
            }
            (Some(WireFormat::Jackson | WireFormat::JacksonArray), _)
                if !self.codec_samples.iter().any(is_like_ours) =>
            {
                return None;
            }
            // The closing quote tells the name from a longer one.
            (Some(format), Some(end)) => end + usize::from(format.is_text()),
            (Some(WireFormat::Marshalling), None) => 2,
            (Some(WireFormat::JavaSerialization), None) => 5,
            _ => 1,
        };
        plain.get(..length)
    }

    fn format(&self) -> Option<WireFormat> {
        self.codec.as_ref()?.name().format()
    }

    fn schema(&self) -> &Schema {
        self.codec.as_ref().map_or(Schema::builtins(), |codec| &codec.schema)
    }
}

/// The shapes of which a new value has to be like one. `rusts` are those that Rust offered, and `others`
/// the rest. The result is empty if `others` are of mixed kinds, since their consumers take any
/// `Object`.
fn kind_samples(others: &[Shape], rusts: Vec<Shape>) -> Vec<Shape> {
    let has_kind = |shape: &&Shape| Kind::of(shape, Schema::builtins()).is_some();
    let others: Vec<_> = others.iter().filter(has_kind).collect();
    let is_like = |a, b| kind::is_like(a, b, Schema::builtins());
    if others.windows(2).any(|two| !is_like(two[0], two[1]) && !is_like(two[1], two[0])) {
        return Vec::new();
    }
    others.into_iter().chain(rusts.iter().filter(has_kind)).cloned().collect()
}

/// Where `payload` has the name of `class`. The last letter is not compared, since Kryo sets a bit in
/// it.
fn find_name(payload: &[u8], class: &str) -> Option<usize> {
    position(payload, class.as_bytes().split_last()?.1)
}

impl Setting {
    /// Learns `useReferences`, or the form of a UUID, from the newest of `shapes` that shows it. `None`
    /// if `codec` already has that setting.
    fn learn(codec: &AnyCodec, shapes: &[Shape], are_javas: bool) -> Option<Self> {
        let (theirs, ours, name, learnt): (_, _, _, fn(AnyCodec, bool) -> AnyCodec) = match codec
            .name()
            .format()?
        {
            WireFormat::Kryo5 => {
                let shown = shapes.iter().find(|it| it.has(REFERENCES) || it.has(NO_REFERENCES));
                let ours = codec.kryo.has_references();
                (shown?.has(REFERENCES), ours, "use_references", AnyCodec::use_references)
            }
            WireFormat::Jackson | WireFormat::Jackson3 => {
                let shown = shapes.iter().find_map(|it| places::has_bare_uuids(it, &codec.schema));
                (shown?, codec.bare_uuids, "bare_uuids", AnyCodec::bare_uuids)
            }
            _ => return None,
        };
        let (verb, option) = (if theirs { "pass" } else { "leave out" }, name.replace('_', "-"));
        (theirs != ours).then(|| Self {
            codec: learnt(codec.clone(), theirs),
            is_disputed: ours && !are_javas,
            advice: format!(
                "the queue's values are written with another setting: {verb} --{option}, or give the \
                 codec `{name}({theirs})`"
            ),
        })
    }

    /// Writes the payload `plain` again with the setting. `None` if its bytes stay the same.
    fn apply(&self, ours: &AnyCodec, plain: &[u8]) -> Result<Option<Vec<u8>>> {
        let Some(format) = ours.name().format() else { return Ok(None) };
        let rewrite = || {
            let value = ours.decode_plain(format, plain).ok()?;
            // JSON leaves classes out, so a value is rewritten only if reading it has provably lost
            // nothing.
            let is_whole = !format.is_text() || ours.encode_plain(format, &value).ok()? == plain;
            self.codec.encode_plain(format, &value).ok().filter(|_| is_whole)
        };
        match rewrite() {
            Some(rewritten) if rewritten == plain => Ok(None),
            Some(rewritten) if !self.is_disputed => Ok(Some(rewritten)),
            _ => bail!("{}", self.advice),
        }
    }
}
