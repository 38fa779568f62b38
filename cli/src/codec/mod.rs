//! Turns payloads into lines, and lines into payloads.
//!
//! `args` has the options that choose a codec. `schemas` reads the files of `--schema`, and `jar` compares
//! them with the service's classes. `queue_codec` finds the codec of a queue for `take` and `work`, and
//! `wanted` finds the value of `cancel --value`.

mod args;
mod jar;
mod queue_codec;
mod schemas;
mod wanted;

use std::sync::Arc;

use anyhow::{Context, Result};
use redisson_queue::codec::{
    AnyCodec, Codec, CodecError, Jackson, JavaValue, LongCodec, Rewritten, StringCodec, WireFormat,
};

pub use self::args::FormatArgs;
pub use self::jar::{Jar, class_path};
pub use self::queue_codec::ConsumerFormat;
use self::queue_codec::QueueCodec;
pub use self::wanted::Wanted;

/// A codec, and how the options say that its values are spelled as lines.
#[derive(Clone, Debug)]
pub struct Format {
    pub codec: AnyCodec,
    /// Decodes in place of `codec`, for a consumer that was given none.
    queue_codec: Option<Arc<QueueCodec>>,
    /// Reads the JSON of a line.
    line_reader: Jackson,
    args: FormatArgs,
}

impl Format {
    /// The payload as one line, without its newline.
    pub fn render(&self, payload: &[u8]) -> Result<Vec<u8>, CodecError> {
        let value = self.decode(payload)?;
        if let (JavaValue::String(text), false) = (&value, self.args.classes) {
            let is_one_line = !text.contains(['\n', '\r']);
            let is_json = || self.queue_codec.as_ref().is_some_and(|it| it.is_json_text(payload));
            if self.args.json && is_one_line && is_json() {
                return Ok(text.clone().into_bytes());
            }
            if !self.args.json && !is_one_line {
                tracing::warn!(
                    "a string holds a line break, so it is given as JSON; pass --json to have every string so"
                );
            }
        }
        Ok(self.line(value))
    }

    pub fn decode(&self, payload: &[u8]) -> Result<JavaValue, CodecError> {
        let value = match &self.queue_codec {
            Some(codec) => codec.decode(payload),
            None => self.codec.decode(payload),
        };
        Ok(match value.map_err(|cause| self.advise(cause, payload))? {
            JavaValue::Bytes(bytes) if self.codec.name().format() == Some(WireFormat::Bytes) => {
                JavaValue::String(hex::encode(bytes))
            }
            value => value,
        })
    }

    fn line(&self, value: JavaValue) -> Vec<u8> {
        let line = match value {
            _ if self.args.classes => value.with_classes().to_string(),
            JavaValue::String(text) if !self.args.json && !text.contains(['\n', '\r']) => text,
            _ => value.to_string(),
        };
        line.into_bytes()
    }

    /// The payload for a line that the user gave.
    pub fn parse(&self, line: &[u8]) -> Result<Vec<u8>> {
        let text = StringCodec.decode(line)?;
        let name = self.codec.name();
        let value = match name.format() {
            Some(WireFormat::String) => JavaValue::String(self.string(&text)?.unwrap_or(text)),
            Some(WireFormat::Bytes) => {
                let digits =
                    self.string(&text)?.context("bytes are given as a string of hex digits")?;
                JavaValue::Bytes(hex::decode(digits).context("bytes are given in hex")?)
            }
            Some(WireFormat::Long) => JavaValue::Long(LongCodec.decode(line.trim_ascii())?),
            Some(WireFormat::Json) => match Codec::<JavaValue>::decode(&Jackson::typed(), line) {
                // The user's spacing and escapes are kept, since Java's `remove` compares bytes.
                Ok(_) => return Ok(name.compress(line.to_vec())?),
                Err(cause) if self.args.all_is_json() || text.starts_with(['{', '[']) => {
                    return Err(cause.into());
                }
                Err(_) => JavaValue::String(text),
            },
            _ => self.java_value(&text)?,
        };
        Ok(self.codec.encode(&value)?)
    }

    /// What the generated Rust types would write for the value in a payload.
    pub fn rewrite(&self, payload: &[u8]) -> Result<Rewritten, CodecError> {
        self.codec.reencode_as_generated(payload).map_err(|cause| self.advise(cause, payload))
    }

    /// The string that a line gives, or `None` if `--json` makes it another kind of value.
    fn string(&self, text: &str) -> Result<Option<String>> {
        if !self.args.all_is_json() {
            return Ok(Some(text.to_owned()));
        }
        Ok(match self.parse_json(text)? {
            JavaValue::String(string) => Some(string),
            _ => None,
        })
    }

    fn java_value(&self, text: &str) -> Result<JavaValue> {
        let bare = || JavaValue::String(text.to_owned());
        match self.args.class.as_deref() {
            _ if self.args.all_is_json() => self.parse_json(text),
            Some("String" | "java.lang.String") => Ok(bare()),
            // A UUID or a date needs no quotes.
            Some(_) if !text.starts_with(['{', '[']) => {
                Ok(self.parse_json(text).unwrap_or_else(|_| bare()))
            }
            None if self.args.schema.is_empty() => Ok(bare()),
            _ => self.parse_json(text),
        }
    }

    /// Names the options that help, where `auto` could not tell the codec.
    fn advise(&self, cause: CodecError, payload: &[u8]) -> CodecError {
        match self.codec.name_for(payload) {
            Some(_) => cause,
            None => CodecError::new(format_args!(
                "{cause}; name it with --codec, or see them with --codec bytes"
            )),
        }
    }

    fn parse_json(&self, text: &str) -> Result<JavaValue> {
        self.line_reader.decode(text.as_bytes()).context("the value is not JSON")
    }
}

/// Leaves payloads as they are, and tells the queue which format they have.
pub struct Payloads(pub Format);

impl Codec<Vec<u8>> for Payloads {
    fn encode(&self, payload: &Vec<u8>) -> Result<Vec<u8>, CodecError> {
        Ok(payload.clone())
    }

    fn decode(&self, payload: &[u8]) -> Result<Vec<u8>, CodecError> {
        Ok(payload.to_vec())
    }

    fn to_any_codec(&self) -> Option<AnyCodec> {
        Some(self.0.codec.clone())
    }
}
