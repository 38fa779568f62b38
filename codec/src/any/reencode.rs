//! Reads a payload and writes its value again, to learn whether Rust would write what Java did.

use super::AnyCodec;
use super::name::{CodecName, WireFormat};
use crate::error::{CodecError, Result, bail, error};
use crate::fit::{Pairs, Shape};
use crate::formats::fastjson;
use crate::formats::jackson::Jackson;
use crate::formats::kryo::versions::shifted_field;
use crate::java_format::{self, JavaFormat};
use crate::redact::brief;
use crate::rust_types::{self, Rebuilt};
use crate::tree::Tree;
use crate::value::JavaValue;

/// What [`AnyCodec::reencode_as_generated`] has made of a payload.
#[derive(Clone, Debug)]
#[doc(hidden)]
#[non_exhaustive]
pub struct Rewritten {
    /// What the generated types write for the value, or why they cannot write it.
    pub payload: Result<Vec<u8>, CodecError>,
    /// What a Rust producer has to do to write that, beyond filling in the fields. Each is a phrase
    /// such as `set com.shop.Reply.success as Java computes it`.
    pub duties: Vec<String>,
    /// Why the payload may have been misread, although it fits. Kryo's bytes can fit a stale schema.
    pub doubt: Option<CodecError>,
}

const FASTJSON_DUTY: &str =
    "parse and write fastjson's text yourself, since the values look like that";
const PAIRS_DUTY: &str = "write only while the queue has or remembers one of Java's values, which \
    show that a UUID or a time goes in a pair with its class";

#[doc(hidden)]
impl AnyCodec {
    /// Reads `payload` as the types of [`Schema::rust_types`](crate::Schema::rust_types) would, and
    /// writes the value again in the same codec, even under `auto`. The command's `check` uses this.
    ///
    /// # Errors
    ///
    /// If those types cannot read the payload, or would silently lose a part of it.
    ///
    /// # Examples
    ///
    /// ```
    /// use redisson_queue_codec::AnyCodec;
    ///
    /// let schema = "redisson-queue schema 1 class shop.Order { java.util.List<Tag> tags; } enum Tag { A; }";
    /// let codec = AnyCodec::new("jackson".parse()?).schema(schema.parse()?);
    /// let javas = br#"{"@class":"shop.Order","tags":["java.util.LinkedList",["A"]]}"#;
    ///
    /// // A `Vec` does not remember which list it was.
    /// let ours = codec.reencode_as_generated(javas)?.payload?;
    /// assert_eq!(ours, br#"{"@class":"shop.Order","tags":["java.util.ArrayList",["A"]]}"#);
    /// # Ok::<(), redisson_queue_codec::CodecError>(())
    /// ```
    pub fn reencode_as_generated(&self, payload: &[u8]) -> Result<Rewritten, CodecError> {
        let (name, format) = self.resolve(payload)?;
        let plain = name.decompress(payload)?;
        let mut duties = Vec::new();
        if fastjson::is_likely(&plain) {
            if self.is_auto() || !matches!(format, WireFormat::String | WireFormat::Bytes) {
                bail!(
                    "these bytes look like fastjson, which is not supported; if Java has StringCodec, \
                     name the codec `string`"
                );
            }
            duties.push(FASTJSON_DUTY.to_owned());
        }
        // A queue's write guard would learn from this payload which UUIDs and times go in a pair with
        // their class.
        let pairs = Pairs::learn(format, &self.schema, &[Shape::of(&plain, Some(self))]);
        duties.extend(pairs.as_ref().map(|_| PAIRS_DUTY.to_owned()));
        let paired = |ours: Vec<u8>| match &pairs {
            Some(pairs) => Ok(pairs.apply(&ours)?.unwrap_or(ours)),
            None => Ok(ours),
        };
        let rebuild = |format: &dyn JavaFormat| -> Result<Rebuilt> {
            let rebuilt = rust_types::rebuild(format, &plain)?;
            Ok(Rebuilt { payload: rebuilt.payload.and_then(paired), ..rebuilt })
        };
        let has_types = format != WireFormat::Json || !self.schema.table().roots.is_empty();
        let Some(reader) = self.reader_of(format, &plain).filter(|_| has_types) else {
            let value =
                self.decode_plain(format, &plain).map_err(|cause| self.explain(cause, payload))?;
            let ours =
                self.refuse_missing_classes(format, payload).and(self.encode_plain(format, &value));
            let payload = ours.and_then(paired).and_then(|ours| name.compress(ours));
            return Ok(Rewritten { payload, duties, doubt: None });
        };
        let mut rebuilt = rebuild(&*reader).map_err(|cause| self.explain(cause, payload))?;
        let doubt = if format == WireFormat::Kryo5 {
            doubt(&*reader, &plain).map(|text| CodecError::new(text).in_right_codec())
        } else {
            None
        };
        let is_same =
            |rebuilt: &Rebuilt| rebuilt.payload.as_deref().is_ok_and(|ours| *ours == *plain);
        let usual_fits = self.java_format(format).and_then(|it| rebuild(&*it).ok());
        if !usual_fits.is_some_and(|usual| is_same(&usual)) {
            for (variant, duty) in self.variants(format) {
                if let Some(better) = rebuild(&*variant).ok().filter(is_same) {
                    rebuilt = better;
                    rebuilt.duties.insert(duty.to_owned());
                    break;
                }
            }
        }
        if format == WireFormat::Json {
            rebuilt.duties.insert("use the codec Jackson::typed(), not Json".to_owned());
        }
        let ours = self.refuse_missing_classes(format, payload).and(rebuilt.payload);
        let payload = ours.and_then(|ours| name.compress(ours));
        duties.extend(rebuilt.duties);
        Ok(Rewritten { payload, duties, doubt })
    }

    /// Fails if the codec is `json` and Java's payload names classes. `json` copies those names as data,
    /// but would leave them out of a new value.
    fn refuse_missing_classes(&self, format: WireFormat, payload: &[u8]) -> Result<()> {
        let detected = (format == WireFormat::Json).then(|| self.detect(payload)).flatten();
        let names_classes = |name: &CodecName| {
            matches!(name.format(), Some(WireFormat::Jackson | WireFormat::JacksonArray))
        };
        match detected.map(|it| it.name).filter(names_classes) {
            Some(name) => Err(error!(
                "Java's JSON names classes, which the codec {name} writes and json does not"
            )),
            None => Ok(()),
        }
    }

    /// The settings that Java may have had, and that detection cannot see. Each comes with the duty that
    /// tells the user to set it too.
    fn variants(&self, format: WireFormat) -> Vec<(Box<dyn JavaFormat>, &'static str)> {
        let (two, three) = (self.jackson(Jackson::default()), self.jackson(Jackson::v3()));
        match format {
            _ if !self.is_auto() => Vec::new(),
            WireFormat::Jackson => vec![
                (Box::new(two.bare_uuids(true)), "set bare_uuids on the codec"),
                (Box::new(three.clone()), "use the codec Jackson::v3()"),
                (Box::new(three.bare_uuids(true)), "use the codec Jackson::v3(), with bare_uuids"),
            ],
            WireFormat::Kryo5 => {
                let duty = "set use_references on the codec, also to read";
                vec![(Box::new(self.kryo_with_references()), duty)]
            }
            _ => Vec::new(),
        }
    }
}

/// Why a Kryo payload that decodes may have been misread, if there is a sign of that.
fn doubt(kryo: &dyn JavaFormat, plain: &[u8]) -> Option<String> {
    let versions = kryo.versions_for(plain).ok()?;
    let mut tree = Tree::for_reading(versions.first()?, plain).ok()?;
    kryo.read(&mut tree, plain).ok()?;
    if let Some(field) = shifted_field(&tree) {
        return Some(format!(
            "the string in `{}` starts with a control character, so the class may have changed since \
             the schema was made",
            brief(field)
        ));
    }
    // Two versions of the schema can read different values, as when an enum's constants have moved.
    let read = |schema| java_format::decode_with::<_, JavaValue>(kryo, schema, plain).ok();
    let mut readings = versions.into_iter().filter_map(read).map(|value| value.to_string());
    let first = readings.next()?;
    let other = readings.find(|other| *other != first)?;
    Some(format!(
        "the value fits two versions of the schema, as {} and as {}, and would be read as the first",
        brief(&first),
        brief(&other)
    ))
}
