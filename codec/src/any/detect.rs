//! Guesses which codec wrote a payload.

use std::fmt;

use super::name::{CodecName, WireFormat};
use crate::compress::Compression;
use crate::cursor::Cursor;
use crate::error::CodecError;
use crate::formats::fastjson;
use crate::formats::jackson::{self, Typing};
use crate::formats::kryo::{self, Kryo5};
use crate::formats::marshalling::{self, Marshalling};
use crate::formats::serialization::{self, JavaSerialization};
use crate::value::JavaValue;
use crate::{Codec, Schema, redact};

/// How Snappy starts for a value of three bytes. Kryo starts a string whose first character is U+0008
/// alike.
const SHORT_SNAPPY: [u8; 2] = [3, 8];

/// The codec that [`detect`] takes a payload to be of.
///
/// It displays as a phrase for people, such as `Kryo5 of java.lang.Long`.
#[derive(Clone, Debug)]
pub struct Detected {
    pub(crate) name: CodecName,
    printed_name: String,
    label: String,
    class: Option<String>,
    advice: &'static str,
    unsupported: Option<&'static str>,
}

impl Detected {
    fn new(format: WireFormat, label: &str, class: Option<&str>) -> Self {
        let name = CodecName::from(format);
        Self {
            name,
            printed_name: name.to_string(),
            label: label.to_owned(),
            class: class.map(redact::class_name),
            advice: "",
            unsupported: None,
        }
    }

    /// The codec's name, such as `kryo5` or `lz4+kryo5`. It parses as a [`CodecName`].
    pub fn codec_name(&self) -> &str {
        &self.printed_name
    }

    /// The name of a codec that this crate lacks, such as `fastjson`, if the bytes look like its text.
    /// [`codec_name`](Self::codec_name) is then a codec that only shows that text.
    pub fn unsupported_codec(&self) -> Option<&str> {
        self.unsupported
    }

    /// The Java class of the value, if the bytes name one.
    pub fn class(&self) -> Option<&str> {
        self.class.as_deref()
    }

    /// Adds "these bytes look like" and this guess to an error from decoding the same payload.
    /// An error that already has a guess is returned as it is.
    #[doc(hidden)]
    pub fn explain(&self, error: CodecError) -> CodecError {
        error.with_likely_codec(self)
    }
}

impl fmt::Display for Detected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.label)?;
        if let Some(class) = &self.class {
            write!(f, " of {class}")?;
        }
        f.write_str(self.advice)
    }
}

/// Guesses which codec wrote `bytes`.
///
/// It also recognises payloads that are compressed with LZ4, zstd or Snappy, if the matching
/// feature is on. It returns `None` if the bytes fit no codec. It cannot recognise bincode, FST, or
/// Kryo with `allowedClasses`.
///
/// ```
/// use redisson_queue_codec::{Codec, Kryo5, detect};
///
/// let detected = detect(&Kryo5::default().encode(&7_i64)?).unwrap();
/// assert_eq!(detected.to_string(), "Kryo5 of java.lang.Long");
/// # Ok::<(), redisson_queue_codec::CodecError>(())
/// ```
pub fn detect(bytes: &[u8]) -> Option<Detected> {
    detect_with(bytes, Schema::builtins())
}

/// [`detect`] with a schema, without which a class of the default package looks like any word in JSON.
pub(crate) fn detect_with(bytes: &[u8], schema: &Schema) -> Option<Detected> {
    if bytes.starts_with(&SHORT_SNAPPY)
        && let Some(detected) = compressed(bytes, schema)
    {
        return Some(detected);
    }
    binary(bytes).or_else(|| compressed(bytes, schema)).or_else(|| text(bytes, schema))
}

fn binary(bytes: &[u8]) -> Option<Detected> {
    let decodes = |codec: &dyn Codec<JavaValue>, format, label| {
        let value = codec.decode(bytes).ok()?;
        Some(Detected::new(format, label, value.class()))
    };
    if bytes.starts_with(&serialization::HEADER) {
        let format = WireFormat::JavaSerialization;
        let label = "JDK serialization";
        return decodes(&JavaSerialization::default(), format, label)
            .or_else(|| Some(Detected::new(format, label, None)));
    }
    // Before Kryo, because Marshalling of two letters is also Kryo of a float.
    if bytes.starts_with(&[marshalling::VERSION])
        && let Some(detected) =
            decodes(&Marshalling::default(), WireFormat::Marshalling, "Marshalling")
    {
        return Some(detected);
    }
    let with_references = || {
        let codec = Kryo5::default().use_references(true);
        decodes(&codec, WireFormat::Kryo5, "Kryo5 with useReferences")
    };
    if bytes.starts_with(&kryo::REFERENCED_STRING)
        && let Some(detected) = with_references()
    {
        return Some(detected);
    }
    decodes(&Kryo5::default(), WireFormat::Kryo5, "Kryo5")
        .or_else(with_references)
        .or_else(|| kryo_object(bytes))
        .or_else(|| marshalled_object(bytes))
}

/// An object that does not decode, but starts as Marshalling's do.
fn marshalled_object(bytes: &[u8]) -> Option<Detected> {
    // Kryo of a float can start the same way, and has five bytes.
    (bytes.len() > 5 && bytes.starts_with(&[marshalling::VERSION, marshalling::NEW_OBJECT]))
        .then(|| Detected::new(WireFormat::Marshalling, "Marshalling", None))
}

/// An object that does not decode without a schema, but starts with the name of its class.
fn kryo_object(bytes: &[u8]) -> Option<Detected> {
    let mut input = Cursor::new(bytes.strip_prefix(&kryo::FIRST_NAMED_CLASS)?);
    let mut class = String::new();
    kryo::wire::read_string(&mut input, &mut class).ok()?;
    if class.len() < 2 || !class.chars().all(|c| c.is_alphanumeric() || "._$[;".contains(c)) {
        return None;
    }
    let advice = if class.starts_with("java.") {
        "; pass a schema if it holds objects"
    } else {
        "; pass a schema"
    };
    Some(Detected { advice, ..Detected::new(WireFormat::Kryo5, "Kryo5", Some(&class)) })
}

fn compressed(bytes: &[u8], schema: &Schema) -> Option<Detected> {
    Compression::ALL.into_iter().filter(|it| it.as_in(bytes) == *it).find_map(|compression| {
        let plain = compression.codec().ok()?.decode(bytes).ok()?;
        let inner = binary(&plain).or_else(|| text(&plain, schema))?;
        let name = inner.name.with_compression(compression);
        let outer = match compression {
            Compression::Zstd => "zstd",
            Compression::Lz4 => "LZ4",
            Compression::Lz4Frame => "an LZ4 frame",
            Compression::Snappy => "Snappy",
        };
        let label = format!("{outer} around {}", inner.label);
        Some(Detected { name, printed_name: name.to_string(), label, ..inner })
    })
}

fn text(bytes: &[u8], schema: &Schema) -> Option<Detected> {
    let detected = supported_text(bytes, schema)?;
    if !fastjson::is_likely(bytes) {
        return Some(detected);
    }
    let label = format!("{}, which is not supported", fastjson::NAME);
    Some(Detected { label, class: None, unsupported: Some(fastjson::NAME), ..detected })
}

fn supported_text(bytes: &[u8], schema: &Schema) -> Option<Detected> {
    let text = std::str::from_utf8(bytes).ok()?;
    if text.parse::<i64>().is_ok_and(|number| number.to_string() == text) {
        let label = "a number in digits (LongCodec or StringCodec)";
        return Some(Detected::new(WireFormat::Long, label, None));
    }
    if text.starts_with(['{', '[', '"'])
        && let Some((typing, class)) = jackson::typing_of(bytes, schema)
    {
        let (format, label) = match typing {
            Typing::Classes => (WireFormat::Jackson, "Jackson's JSON"),
            Typing::Arrays => (WireFormat::JacksonArray, "Jackson's JSON with wrapper arrays"),
            Typing::Plain => (WireFormat::Json, "plain JSON"),
        };
        return Some(Detected::new(format, label, class.as_deref()));
    }
    let is_binary = text.chars().any(|c| c.is_control() && !c.is_whitespace() && c != '\u{1b}');
    (!is_binary).then(|| Detected::new(WireFormat::String, "plain text (StringCodec)", None))
}
