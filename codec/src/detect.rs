//! Guesses which codec wrote a payload.

use std::fmt;

use super::cursor::Cursor;
use super::error::brief;
use super::{
    Codec, JavaSerialization, JavaValue, Kryo5, Marshalling, jackson, kryo, serialization,
};

/// What a payload looks like. It displays as a phrase to follow "these bytes look like".
#[derive(Clone, Debug)]
pub struct Detected {
    codec: String,
    label: String,
    class: Option<String>,
    advice: &'static str,
}

impl Detected {
    fn new(codec: &str, label: &str, class: Option<&str>) -> Self {
        Self {
            codec: codec.to_owned(),
            label: label.to_owned(),
            class: class.map(brief),
            advice: "",
        }
    }

    /// The codec's name on the command line, such as `kryo5` or `lz4+kryo5`.
    pub fn codec_name(&self) -> &str {
        &self.codec
    }

    /// The Java class of the value, if the bytes name one.
    pub fn class(&self) -> Option<&str> {
        self.class.as_deref()
    }
}

impl fmt::Display for Detected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.label)?;
        self.class.iter().try_for_each(|class| write!(f, " of {class}"))?;
        f.write_str(self.advice)
    }
}

/// Guesses which codec wrote `bytes`.
///
/// It sees through the compressors whose features are on. It cannot tell bincode, FST, or Kryo
/// with `allowedClasses` from noise.
///
/// ```
/// use redisson_queue_codec::{Codec, Kryo5, detect};
///
/// let detected = detect(&Kryo5::default().encode(&7_i64)?).unwrap();
/// assert_eq!(detected.to_string(), "Kryo5 of java.lang.Long");
/// # Ok::<(), redisson_queue_codec::CodecError>(())
/// ```
pub fn detect(bytes: &[u8]) -> Option<Detected> {
    // Snappy of three bytes is also Kryo of a string that starts with U+0008.
    (bytes.starts_with(&[3, 8]).then(|| compressed(bytes)).flatten())
        .or_else(|| binary(bytes))
        .or_else(|| compressed(bytes))
        .or_else(|| text(bytes))
}

fn binary(bytes: &[u8]) -> Option<Detected> {
    let by = |codec: &dyn Codec<JavaValue>, name, label| {
        codec.decode(bytes).ok().map(|value| Detected::new(name, label, value.class()))
    };
    if bytes.starts_with(&serialization::HEADER) {
        let label = "JDK serialization";
        return by(&JavaSerialization::default(), "java", label)
            .or_else(|| Some(Detected::new("java", label, None)));
    }
    let with_references =
        || by(&Kryo5::default().use_references(true), "kryo5", "Kryo5 with useReferences");
    // Marshalling of two letters is also Kryo of a float, and a string with references is also
    // one without that starts with U+0001.
    (bytes.starts_with(&[4]).then(|| by(&Marshalling::default(), "marshalling", "Marshalling")))
        .flatten()
        .or_else(|| bytes.starts_with(&[3, 1]).then(with_references)?)
        .or_else(|| by(&Kryo5::default(), "kryo5", "Kryo5"))
        .or_else(with_references)
        .or_else(|| kryo_object(bytes))
        .or_else(|| {
            (bytes.len() > 5 && bytes.starts_with(&[4, 4]))
                .then(|| Detected::new("marshalling", "Marshalling", None))
        })
}

fn kryo_object(bytes: &[u8]) -> Option<Detected> {
    let (mut input, mut class) = (Cursor::new(bytes.strip_prefix(&[1, 0])?), String::new());
    kryo::wire::read_string(&mut input, &mut class).ok()?;
    if class.len() < 2 || !class.chars().all(|c| c.is_alphanumeric() || "._$[;".contains(c)) {
        return None;
    }
    let advice = if class.starts_with("java.") {
        "; pass a schema if it holds objects"
    } else {
        "; pass a schema"
    };
    Some(Detected { advice, ..Detected::new("kryo5", "Kryo5", Some(&class)) })
}

fn compressed(bytes: &[u8]) -> Option<Detected> {
    let wrappers: &[(&str, &str, &dyn Codec<Vec<u8>>)] = &[
        #[cfg(feature = "zstd")]
        ("zstd", "zstd", &super::Zstd::new(super::BytesCodec)),
        #[cfg(feature = "lz4")]
        ("lz4", "LZ4", &super::Lz4::new(super::BytesCodec)),
        #[cfg(feature = "snappy")]
        ("snappy", "Snappy", &super::Snappy::new(super::BytesCodec)),
    ];
    wrappers.iter().find_map(|(name, label, codec)| {
        let plain = codec.decode(bytes).ok()?;
        let inner = binary(&plain).or_else(|| text(&plain))?;
        Some(Detected {
            codec: format!("{name}+{}", inner.codec),
            label: format!("{label} around {}", inner.label),
            ..inner
        })
    })
}

fn text(bytes: &[u8]) -> Option<Detected> {
    let text = std::str::from_utf8(bytes).ok()?;
    if text.parse::<i64>().is_ok_and(|number| number.to_string() == text) {
        return Some(Detected::new("long", "a number in digits (LongCodec or StringCodec)", None));
    }
    match text.starts_with(['{', '[', '"']).then(|| jackson::has_classes(bytes)).flatten() {
        Some((true, class)) => Some(Detected::new("jackson", "Jackson's JSON", class.as_deref())),
        Some((false, _)) => Some(Detected::new("json", "plain JSON", None)),
        None if text.chars().any(|c| c.is_control() && !c.is_whitespace() && c != '\u{1b}') => None,
        None => Some(Detected::new("string", "plain text (StringCodec)", None)),
    }
}
