//! Turns payloads into lines, and lines into payloads.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use redisson_queue::Client;
use redisson_queue::codec::{
    AnyCodec, BytesCodec, Codec, CodecError, CodecName, Jackson, JavaValue, LongCodec, Schema,
    StringCodec, WireFormat,
};

/// How many live values are compared with the default codec before a write.
const SAMPLE: usize = 10;

/// The options of every command that handles values.
#[derive(Clone, Debug, clap::Args)]
pub struct FormatArgs {
    /// How values are encoded: string, long, bytes (shown in hex), json, jackson, jackson3, kryo5,
    /// marshalling or java. Put lz4+, zstd+ or snappy+ in front if they are compressed. auto detects
    /// the codec of each value, and cannot write [default: auto to read, kryo5 to write]
    #[arg(long)]
    codec: Option<CodecName>,
    /// A file that describes your Java classes, made by `redisson-queue schema`. Give values as JSON
    /// with it
    #[arg(long, value_name = "FILE")]
    schema: Option<PathBuf>,
    /// Read and print every value as JSON. Without this, strings have no quotes
    #[arg(long)]
    pub json: bool,
    /// The Java type of every value, such as Long or 'List<Date>'
    #[arg(long, value_name = "TYPE")]
    class: Option<String>,
    /// Match a Java Kryo5Codec that has useReferences on
    #[arg(long)]
    use_references: bool,
    /// Match a Java Kryo5Codec's allowedClasses, separated by commas. For Redisson 4.1 and later, sort
    /// them by name; for earlier versions, give them in the order that Java's set iterates them
    #[arg(long, value_name = "CLASS", value_delimiter = ',')]
    allowed_classes: Vec<String>,
    /// Write a UUID without its class name, as the Jackson codecs of Redisson before 4.2 require
    #[arg(long)]
    bare_uuids: bool,
}

impl FormatArgs {
    pub fn reader(&self) -> Result<Format> {
        self.format(CodecName::AUTO)
    }

    pub fn writer(&self) -> Result<Format> {
        let format = self.format(WireFormat::Kryo5.into())?;
        if format.codec.name() == CodecName::AUTO {
            bail!("--codec auto only reads; name the codec to write with");
        }
        Ok(format)
    }

    fn format(&self, default: CodecName) -> Result<Format> {
        let mut schema = match &self.schema {
            Some(path) => {
                let read = || anyhow::Ok(std::fs::read_to_string(path)?.parse()?);
                read().with_context(|| format!("cannot read the schema {}", path.display()))?
            }
            None => Schema::default(),
        };
        if let Some(class) = &self.class {
            schema = schema.expecting(class).context("cannot use --class")?;
        }
        let codec = AnyCodec::new(self.codec.unwrap_or(default))
            .schema(schema)
            .use_references(self.use_references)
            .allowed_classes_in_order(&self.allowed_classes)
            .bare_uuids(self.bare_uuids);
        Ok(Format { codec, args: self.clone() })
    }

    /// Fails if the live values are plainly of another codec or class than the default one, so that
    /// the defaults do not write values that the queue's consumers cannot use.
    pub async fn refuse_misfit(&self, client: &Client, queue: &str) -> Result<()> {
        if self.codec.is_some() {
            return Ok(());
        }
        let mut live = client.inspector().check(queue, BytesCodec, SAMPLE).await?;
        live.codecs.remove("unknown");
        if let Some((name, _)) = live.codecs.iter().max_by_key(|(_, count)| **count)
            && !live.codecs.contains_key("kryo5")
        {
            bail!(
                "the values on {queue:?} look like the codec {name}, and the default is kryo5: \
                 pass --codec {name}, or --codec kryo5 to insist"
            );
        }
        // Bare text would be a String, and a small number in JSON an Integer.
        let misfits = |class: &str| {
            if self.json { class == "java.lang.Long" } else { class != "java.lang.String" }
        };
        if let Some((class, _)) = live.classes.iter().find(|(_, count)| **count == live.sampled)
            && self.class.is_none()
            && self.schema.is_none()
            && misfits(class)
        {
            let option = if class.starts_with("java.") {
                format!("--class {class}")
            } else {
                "--schema".into()
            };
            bail!(
                "the values on {queue:?} are of {class}: pass {option}, or --codec kryo5 to insist"
            );
        }
        Ok(())
    }
}

/// A codec, and how the options say that its values are spelled as lines.
#[derive(Clone, Debug)]
pub struct Format {
    codec: AnyCodec,
    args: FormatArgs,
}

impl Format {
    /// The payload as one line, without its newline.
    pub fn render(&self, payload: &[u8]) -> Result<Vec<u8>, CodecError> {
        let value = match self.codec.decode(payload).map_err(|cause| self.advise(cause, payload))? {
            JavaValue::Bytes(bytes) if self.codec.name().format() == Some(WireFormat::Bytes) => {
                JavaValue::String(hex::encode(bytes))
            }
            value => value,
        };
        let line = match value {
            JavaValue::String(text) if !self.args.json && !text.contains(['\n', '\r']) => text,
            JavaValue::String(_) if !self.args.json => {
                tracing::warn!(
                    "a string holds a line break, so it is given as JSON; pass --json to have every string so"
                );
                value.to_string()
            }
            _ => value.to_string(),
        };
        Ok(line.into_bytes())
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
                // The user's spacing and escapes are kept, since `cancel` compares bytes.
                Ok(_) => return Ok(name.compress(line.to_vec())?),
                Err(cause) if self.args.json || text.starts_with(['{', '[']) => {
                    return Err(cause.into());
                }
                Err(_) => JavaValue::String(text),
            },
            _ => self.java_value(&text)?,
        };
        Ok(self.codec.encode(&value)?)
    }

    /// Decodes a payload and encodes it again in the same codec.
    pub fn reencode(&self, payload: &[u8]) -> Result<Vec<u8>, CodecError> {
        self.codec.reencode(payload).map_err(|cause| self.advise(cause, payload))
    }

    /// The string that a line gives, or `None` if `--json` makes it another kind of value.
    fn string(&self, text: &str) -> Result<Option<String>> {
        if !self.args.json {
            return Ok(Some(text.to_owned()));
        }
        Ok(match parse_json(text)? {
            JavaValue::String(string) => Some(string),
            _ => None,
        })
    }

    fn java_value(&self, text: &str) -> Result<JavaValue> {
        let bare = || JavaValue::String(text.to_owned());
        match self.args.class.as_deref() {
            _ if self.args.json => parse_json(text),
            Some("String" | "java.lang.String") => Ok(bare()),
            // A UUID or a date needs no quotes.
            Some(_) if !text.starts_with(['{', '[']) => {
                Ok(parse_json(text).unwrap_or_else(|_| bare()))
            }
            None if self.args.schema.is_none() => Ok(bare()),
            _ => parse_json(text),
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
}

fn parse_json(text: &str) -> Result<JavaValue> {
    Jackson::default().decode(text.as_bytes()).context("the value is not JSON")
}
