//! Codecs that are chosen while the program runs.
//!
//! [`AnyCodec`] is the codec of a `name`, or of what `detect` guesses from a payload. `reencode` serves
//! the command's `check`.

pub(crate) mod detect;
pub(crate) mod name;
mod reencode;

use std::borrow::Cow;

use self::detect::{Detected, detect_with};
use self::name::{CodecName, WireFormat};
pub use self::reencode::Rewritten;
use crate::compress::Compression;
use crate::error::{CodecError, Result, bail, error};
use crate::formats::jackson::{DateFormats, Jackson};
use crate::formats::kryo::{self, Kryo5};
use crate::formats::marshalling::Marshalling;
use crate::formats::plain::{LongCodec, StringCodec};
use crate::formats::serialization::JavaSerialization;
use crate::java_format::{self, JavaFormat};
use crate::schema::Schema;
use crate::value::JavaValue;
use crate::{Codec, Comparable, compare};

/// The codec that a [`CodecName`] names, for tools that learn the name while they run.
///
/// Its values are [`JavaValue`]s. With [`CodecName::AUTO`] it [detects](crate::detect) the codec of each
/// payload, and cannot encode. A setting that does not apply to the format is ignored.
///
/// ```
/// use redisson_queue_codec::{AnyCodec, Codec, CodecName, JavaValue};
///
/// let payload = AnyCodec::new("kryo5".parse()?).encode(&JavaValue::Long(7))?;
/// assert_eq!(AnyCodec::new(CodecName::AUTO).decode(&payload)?, JavaValue::Long(7));
/// # Ok::<(), redisson_queue_codec::CodecError>(())
/// ```
#[derive(Clone, Debug)]
pub struct AnyCodec {
    name: CodecName,
    pub(crate) schema: Schema,
    pub(crate) kryo: Kryo5,
    pub(crate) bare_uuids: bool,
    dates: DateFormats,
}

impl AnyCodec {
    /// The codec of this name, with Redisson's default settings.
    pub fn new(name: CodecName) -> Self {
        Self {
            name,
            schema: Schema::default(),
            kryo: Kryo5::default(),
            bare_uuids: false,
            dates: DateFormats::default(),
        }
    }

    /// Describes the service's own classes, and the class to write if the schema is
    /// [`expecting`](Schema::expecting) one.
    #[must_use]
    pub fn schema(self, schema: Schema) -> Self {
        Self { kryo: self.kryo.schema(schema.clone()), schema, ..self }
    }

    /// See [`Kryo5::use_references`].
    #[must_use]
    pub fn use_references(self, references: bool) -> Self {
        Self { kryo: self.kryo.use_references(references), ..self }
    }

    /// See [`Kryo5::allowed_classes_in_order`]. `auto` needs this to recognise such payloads.
    #[must_use]
    pub fn allowed_classes_in_order(self, names: impl IntoIterator<Item: AsRef<str>>) -> Self {
        Self { kryo: self.kryo.allowed_classes_in_order(names), ..self }
    }

    /// See [`Jackson::bare_uuids`].
    #[must_use]
    pub fn bare_uuids(self, bare_uuids: bool) -> Self {
        Self { bare_uuids, ..self }
    }

    /// See [`Jackson::dates`].
    #[must_use]
    pub fn dates(self, dates: DateFormats) -> Self {
        Self { dates, ..self }
    }

    /// The name that this codec was made with.
    pub fn name(&self) -> CodecName {
        self.name
    }
}

// For the library and the command.
#[doc(hidden)]
impl AnyCodec {
    /// Changes the name, and keeps the settings.
    #[must_use]
    pub fn renamed(self, name: CodecName) -> Self {
        Self { name, ..self }
    }

    /// The name of the codec that would decode `payload`: [`name`](Self::name), or what `auto`
    /// detects. It is `None` if `auto` cannot tell.
    pub fn name_for(&self, payload: &[u8]) -> Option<CodecName> {
        if !self.is_auto() {
            return Some(self.name);
        }
        // With allowed classes Kryo writes numbers for names, which `detect` cannot recognise.
        if self.kryo.has_allowed_classes()
            && Codec::<JavaValue>::decode(&self.kryo, payload).is_ok()
        {
            return Some(WireFormat::Kryo5.into());
        }
        self.detect(payload).map(|detected| detected.name)
    }

    /// Guesses which codec wrote `payload`, as [`detect`](crate::detect) does, whatever this codec's
    /// name is. With a schema it also knows the classes of the default package.
    pub fn detect(&self, payload: &[u8]) -> Option<Detected> {
        detect_with(payload, &self.schema)
    }

    /// The bytes inside a compressed payload, whether or not they decode. Any other payload is
    /// returned as it is.
    pub fn decompress<'p>(&self, payload: &'p [u8]) -> Cow<'p, [u8]> {
        let plain = self.name_for(payload).and_then(|name| name.decompress(payload).ok());
        plain.unwrap_or(Cow::Borrowed(payload))
    }
}

impl AnyCodec {
    pub(crate) fn of_kryo(kryo: &Kryo5) -> Self {
        let schema = kryo.classes().clone();
        Self { schema, kryo: kryo.clone(), ..Self::new(WireFormat::Kryo5.into()) }
    }

    /// This codec inside `compression`. `None` if it is compressed already, since a name has only one
    /// prefix.
    #[cfg_attr(
        not(any(feature = "lz4", feature = "snappy", feature = "zstd")),
        allow(dead_code, reason = "only the compressing codecs call it")
    )]
    pub(crate) fn compressed(self, compression: Compression) -> Option<Self> {
        let name = self.name.with_compression(compression);
        self.name.compression.is_none().then(|| self.renamed(name))
    }

    fn is_auto(&self) -> bool {
        self.name == CodecName::AUTO
    }

    fn resolve(&self, payload: &[u8]) -> Result<(CodecName, WireFormat)> {
        self.name_for(payload)
            .and_then(|name| Some((name, name.format()?)))
            .ok_or_else(|| error!("cannot tell the codec of these bytes"))
    }

    fn jackson(&self, dialect: Jackson) -> Jackson {
        dialect.schema(self.schema.clone()).bare_uuids(self.bare_uuids).dates(self.dates.clone())
    }

    fn kryo_with_references(&self) -> Kryo5 {
        self.kryo.clone().use_references(true)
    }

    /// `None` for a format that has no Java objects.
    pub(crate) fn java_format(&self, format: WireFormat) -> Option<Box<dyn JavaFormat>> {
        let schema = self.schema.clone();
        Some(match format {
            WireFormat::String | WireFormat::Long | WireFormat::Bytes => return None,
            WireFormat::Json => Box::new(self.jackson(Jackson::typed())),
            WireFormat::Jackson => Box::new(self.jackson(Jackson::default())),
            WireFormat::Jackson3 => Box::new(self.jackson(Jackson::v3())),
            WireFormat::JacksonArray => Box::new(self.jackson(Jackson::array())),
            WireFormat::Kryo5 => Box::new(self.kryo.clone()),
            WireFormat::Marshalling => Box::new(Marshalling::default().schema(schema)),
            WireFormat::JavaSerialization => Box::new(JavaSerialization::default().schema(schema)),
        })
    }

    pub(crate) fn encode_plain(&self, format: WireFormat, value: &JavaValue) -> Result<Vec<u8>> {
        match (format, value) {
            (WireFormat::String, JavaValue::String(text)) => StringCodec.encode(text),
            (WireFormat::String, _) => bail!("the codec `string` writes only strings"),
            (WireFormat::Bytes, JavaValue::Bytes(bytes)) => Ok(bytes.clone()),
            (WireFormat::Bytes, _) => bail!("the codec `bytes` writes only bytes"),
            (WireFormat::Long, _) => match value.as_i64() {
                Some(number) => LongCodec.encode(&number),
                None => bail!("the codec `long` writes only integers"),
            },
            (WireFormat::Json, _) => Ok(value.to_string().into_bytes()),
            (WireFormat::Jackson, _) => self.jackson(Jackson::default()).encode(value),
            (WireFormat::Jackson3, _) => self.jackson(Jackson::v3()).encode(value),
            (WireFormat::JacksonArray, _) => self.jackson(Jackson::array()).encode(value),
            (WireFormat::Kryo5, _) => self.kryo.encode(value),
            (WireFormat::Marshalling, _) => {
                Marshalling::default().schema(self.schema.clone()).encode(value)
            }
            (WireFormat::JavaSerialization, _) => {
                JavaSerialization::default().schema(self.schema.clone()).encode(value)
            }
        }
    }

    pub(crate) fn decode_plain(&self, format: WireFormat, plain: &[u8]) -> Result<JavaValue> {
        match format {
            WireFormat::String => StringCodec.decode(plain).map(JavaValue::String),
            WireFormat::Bytes => Ok(JavaValue::Bytes(plain.to_vec())),
            WireFormat::Long => LongCodec.decode(plain).map(JavaValue::Long),
            WireFormat::Json => Jackson::typed().decode(plain),
            WireFormat::Jackson => self.jackson(Jackson::default()).decode(plain),
            WireFormat::Jackson3 => self.jackson(Jackson::v3()).decode(plain),
            WireFormat::JacksonArray => self.jackson(Jackson::array()).decode(plain),
            WireFormat::Kryo5 if self.is_auto() => {
                self.decode_any_kryo(plain).map(|(value, _)| value)
            }
            WireFormat::Kryo5 => self.kryo.decode(plain),
            WireFormat::Marshalling => {
                Marshalling::default().schema(self.schema.clone()).decode(plain)
            }
            WireFormat::JavaSerialization => {
                JavaSerialization::default().schema(self.schema.clone()).decode(plain)
            }
        }
    }

    /// Kryo's bytes do not show `useReferences`, so this tries both settings.
    fn decode_any_kryo(&self, plain: &[u8]) -> Result<(JavaValue, Kryo5)> {
        let attempt = |codec: Kryo5| codec.decode(plain).map(|value| (value, codec));
        if plain.starts_with(&kryo::REFERENCED_STRING) {
            return attempt(self.kryo_with_references()).or_else(|_| attempt(self.kryo.clone()));
        }
        attempt(self.kryo.clone())
            .or_else(|cause| attempt(self.kryo_with_references()).map_err(|_| cause))
    }

    /// The Java format that reads the uncompressed bytes `plain`. Under `auto`, Kryo gets the
    /// `useReferences` that fits them.
    fn reader_of(&self, format: WireFormat, plain: &[u8]) -> Option<Box<dyn JavaFormat>> {
        match (format == WireFormat::Kryo5 && self.is_auto()).then(|| self.decode_any_kryo(plain)) {
            Some(Ok((_, codec))) => Some(Box::new(codec)),
            _ => self.java_format(format),
        }
    }

    /// Points out a payload that seems to be of another codec than the one that was named.
    fn explain(&self, cause: CodecError, payload: &[u8]) -> CodecError {
        if self.is_auto() {
            return cause;
        }
        match self.detect(payload) {
            Some(detected) if detected.name != self.name => detected.explain(cause),
            _ => cause,
        }
    }
}

impl Codec<JavaValue> for AnyCodec {
    fn encode(&self, value: &JavaValue) -> Result<Vec<u8>, CodecError> {
        let plain = match self.name.format() {
            None => bail!("`auto` only reads; name the codec to write with"),
            Some(format) => self.encode_plain(format, value)?,
        };
        self.name.compress(plain)
    }

    fn decode(&self, payload: &[u8]) -> Result<JavaValue, CodecError> {
        let (name, format) = self.resolve(payload)?;
        self.decode_plain(format, &name.decompress(payload)?)
            .map_err(|cause| self.explain(cause, payload))
    }

    fn comparable(&self, payload: &[u8]) -> Option<Comparable> {
        let (name, format) = self.resolve(payload).ok()?;
        let plain = name.decompress(payload).ok()?;
        let inner =
            self.reader_of(format, &plain).and_then(|it| java_format::comparable(&*it, &plain));
        match name.compression {
            Some(_) => Some(Comparable::compressed(inner, plain.into_owned())),
            None => inner,
        }
    }

    fn comparable_value(&self, value: &JavaValue) -> Option<Comparable> {
        compare::of_value(value)
    }

    fn to_any_codec(&self) -> Option<AnyCodec> {
        Some(self.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn auto_reads_and_rewrites_what_a_named_codec_wrote() {
        let auto = AnyCodec::new(CodecName::AUTO);
        let value = JavaValue::String("order-1".into());
        for name in ["string", "json", "kryo5", "marshalling", "java"] {
            for references in [false, true] {
                let codec = AnyCodec::new(name.parse().unwrap()).use_references(references);
                let payload = codec.encode(&value).unwrap();
                assert_eq!(auto.name_for(&payload), Some(codec.name()));
                assert_eq!(auto.decode(&payload).unwrap(), value, "{name}");
                let again = auto.reencode_as_generated(&payload).unwrap().payload;
                assert_eq!(again.unwrap(), payload, "{name}");
            }
        }
        assert!(auto.encode(&value).is_err());
    }

    #[test]
    fn an_error_names_the_likely_codec_once() {
        let payload = Kryo5::default().encode(&7_i64).unwrap();
        let error = AnyCodec::new(WireFormat::Json.into()).decode(&payload).unwrap_err();
        let again = crate::detect(&payload).unwrap().explain(error);
        assert_eq!(again.to_string().matches("look like Kryo5").count(), 1, "{again}");
    }
}
