//! Turns payloads into lines, and lines into payloads.

mod misfit;
mod name;

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail};
use redisson_queue::codec::{
    Codec, Jackson, JavaSerialization, JavaValue, Kryo5, LongCodec, Marshalling, Schema,
    StringCodec, detect,
};

use self::name::{Base, CodecName};

/// The options of every command that handles values.
#[derive(Clone, Debug, clap::Args)]
pub struct FormatArgs {
    /// string, long, bytes (in hex), json, jackson, jackson3, kryo5, marshalling or java, perhaps
    /// after lz4+, zstd+ or snappy+ [default: auto to read, kryo5 to write]
    #[arg(long)]
    codec: Option<CodecName>,
    /// A file from `redisson-queue schema`; values are then given as JSON
    #[arg(long, value_name = "FILE")]
    schema: Option<PathBuf>,
    /// Read and print strings as JSON too
    #[arg(long)]
    pub json: bool,
    /// The Java type of every value, such as Long or 'List<Date>'
    #[arg(long, value_name = "TYPE")]
    class: Option<String>,
    /// The Java service's Kryo5Codec has useReferences on
    #[arg(long)]
    use_references: bool,
    /// Its allowedClasses, sorted by name from Redisson 4.1 on, and before that in its set's order
    #[arg(long, value_name = "CLASS", value_delimiter = ',')]
    allowed_classes: Vec<String>,
    /// Write UUIDs as the Jackson codecs of Redisson before 4.2 need them
    #[arg(long)]
    bare_uuids: bool,
}

impl FormatArgs {
    pub fn reader(&self) -> Result<Format> {
        self.format(Base::Auto)
    }

    pub fn writer(&self) -> Result<Format> {
        let format = self.format(Base::Kryo5)?;
        if format.codec.base == Base::Auto {
            bail!("--codec auto only reads; name the codec to write with");
        }
        Ok(format)
    }

    fn format(&self, default: Base) -> Result<Format> {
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
        let kryo = Kryo5::default()
            .schema(schema.clone())
            .use_references(self.use_references)
            .allowed_classes_in_order(&self.allowed_classes);
        Ok(Format {
            codec: self.codec.unwrap_or(CodecName::bare(default)),
            kryo,
            schema,
            args: self.clone(),
        })
    }
}

#[derive(Clone, Debug)]
pub struct Format {
    codec: CodecName,
    kryo: Kryo5,
    schema: Schema,
    args: FormatArgs,
}

type Dynamic = Box<dyn Codec<JavaValue>>;

impl Format {
    /// One line, without its newline.
    pub fn render(&self, payload: &[u8]) -> Result<Vec<u8>> {
        let codec = self.codec_of(payload)?;
        let value = self.decode(codec.base, &codec.decompress(payload)?);
        let line = match value.map_err(|cause| self.explain(cause, payload))? {
            JavaValue::String(text) if !self.args.json && !text.contains(['\n', '\r']) => text,
            value @ JavaValue::String(_) if !self.args.json => {
                tracing::warn!(
                    "a string holds a line break, so it is given as JSON; pass --json to have every string so"
                );
                value.to_string()
            }
            value => value.to_string(),
        };
        Ok(line.into_bytes())
    }

    /// The payload for a line that the user gave.
    pub fn parse(&self, line: &[u8]) -> Result<Vec<u8>> {
        let (text, base) = (StringCodec.decode(line)?, self.codec.base);
        let json = || Jackson::default().decode(line).context("the value is not JSON");
        let bare = || JavaValue::String(text.clone());
        let string = || match if self.args.json { json()? } else { bare() } {
            JavaValue::String(text) => Ok(text),
            _ if base == Base::String => Ok(text.clone()),
            _ => Err(anyhow!("bytes are given as a string of hex digits")),
        };
        let plain = match base {
            Base::String => string()?.into_bytes(),
            Base::Bytes => hex::decode(string()?).context("bytes are given in hex")?,
            Base::Long => LongCodec.encode(&LongCodec.decode(line.trim_ascii())?)?,
            Base::Json => match Codec::<JavaValue>::decode(&Jackson::typed(), line) {
                Ok(_) => line.to_vec(),
                Err(cause) if self.args.json || text.starts_with(['{', '[']) => {
                    return Err(cause.into());
                }
                Err(_) => bare().to_string().into_bytes(),
            },
            Base::Marshalling | Base::Java if self.args.class.is_some() => {
                // These take no schema, so Kryo gives the value its class.
                let kryo = Kryo5::default().schema(self.schema.clone());
                let value = self.value_of(&text, json)?;
                self.codecs(base)[0].encode(&kryo.decode(&kryo.encode(&value)?)?)?
            }
            _ => self.codecs(base)[0].encode(&self.value_of(&text, json)?)?,
        };
        Ok(self.codec.wrapper().encode(&plain)?)
    }

    /// Decodes a payload and encodes it again in the same codec.
    pub fn reencode(&self, payload: &[u8]) -> Result<Vec<u8>> {
        let codec = self.codec_of(payload)?;
        let plain = codec.decompress(payload)?.into_owned();
        let value =
            self.decode(codec.base, &plain).map_err(|cause| self.explain(cause, payload))?;
        let again = match codec.base {
            Base::String | Base::Bytes => plain,
            Base::Long | Base::Json => value.to_string().into_bytes(),
            base => {
                let mut results: Vec<_> =
                    self.codecs(base).iter().map(|codec| codec.encode(&value)).collect();
                let same = results
                    .iter()
                    .position(|again| again.as_ref().is_ok_and(|again| *again == plain));
                results.swap_remove(same.unwrap_or(0))?
            }
        };
        Ok(codec.wrapper().encode(&again)?)
    }

    fn value_of(&self, text: &str, json: impl Fn() -> Result<JavaValue>) -> Result<JavaValue> {
        let bare = || JavaValue::String(text.to_owned());
        match self.args.class.as_deref() {
            _ if self.args.json => json(),
            Some("String" | "java.lang.String") => Ok(bare()),
            // A UUID or a date needs no quotes.
            Some(_) if !text.starts_with(['{', '[']) => Ok(json().unwrap_or_else(|_| bare())),
            None if self.args.schema.is_none() => Ok(bare()),
            _ => json(),
        }
    }

    fn codec_of(&self, payload: &[u8]) -> Result<CodecName> {
        if self.codec.base != Base::Auto {
            return Ok(self.codec);
        }
        // Kryo's numbered classes cannot be detected.
        if !self.args.allowed_classes.is_empty()
            && Codec::<JavaValue>::decode(&self.kryo, payload).is_ok()
        {
            return Ok(CodecName::bare(Base::Kryo5));
        }
        let detected = detect(payload).context("cannot tell the codec of these bytes; name it with --codec, or see them with --codec bytes")?;
        detected.codec_name().parse().map_err(anyhow::Error::msg)
    }

    /// The codec as the options have it, and under `auto` the variants that bytes do not tell apart.
    fn codecs(&self, base: Base) -> Vec<Dynamic> {
        let jackson = |codec: Jackson, bare: bool| -> Dynamic {
            Box::new(codec.schema(self.schema.clone()).bare_uuids(bare || self.args.bare_uuids))
        };
        let mut codecs: Vec<Dynamic> = match base {
            Base::Json => vec![Box::new(Jackson::typed())],
            Base::Jackson => vec![
                jackson(Jackson::default(), false),
                jackson(Jackson::default(), true),
                jackson(Jackson::v3(), false),
                jackson(Jackson::v3(), true),
            ],
            Base::Jackson3 => vec![jackson(Jackson::v3(), false)],
            Base::Marshalling => vec![Box::new(Marshalling::default())],
            Base::Java => vec![Box::new(JavaSerialization::default())],
            _ => {
                vec![Box::new(self.kryo.clone()), Box::new(self.kryo.clone().use_references(true))]
            }
        };
        if self.codec.base != Base::Auto {
            codecs.truncate(1);
        }
        codecs
    }

    fn decode(&self, base: Base, plain: &[u8]) -> Result<JavaValue> {
        let with_references = || self.kryo.clone().use_references(true).decode(plain);
        Ok(match (base, self.codec.base) {
            (Base::String, _) => JavaValue::String(StringCodec.decode(plain)?),
            (Base::Long, _) => JavaValue::Long(LongCodec.decode(plain)?),
            (Base::Bytes, _) => JavaValue::String(hex::encode(plain)),
            // A string with references also reads as one without, after a stray U+0001.
            (Base::Kryo5, Base::Auto) if plain.starts_with(&[3, 1]) => {
                with_references().or_else(|_| self.kryo.decode(plain))?
            }
            (Base::Kryo5, Base::Auto) => {
                self.kryo.decode(plain).or_else(|cause| with_references().map_err(|_| cause))?
            }
            _ => self.codecs(base)[0].decode(plain)?,
        })
    }

    fn explain(&self, cause: anyhow::Error, payload: &[u8]) -> anyhow::Error {
        let other = detect(payload).filter(|found| {
            self.codec.base != Base::Auto && found.codec_name().parse() != Ok(self.codec)
        });
        match other {
            Some(found) => anyhow!("{cause}; these bytes look like {found}"),
            None => cause,
        }
    }
}
