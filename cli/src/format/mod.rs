//! Turns payloads into lines, and lines into payloads.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use redisson_queue::codec::{Codec, Kryo5, LongCodec, StringCodec, detect};

/// The options of every command that handles values.
#[derive(Clone, Debug, clap::Args)]
pub struct FormatArgs {
    /// The codec of the values [default: auto to read, kryo5 to write]
    #[arg(long, value_parser = ["auto", "string", "long", "bytes", "kryo5"])]
    codec: Option<String>,
    /// A file from `redisson-queue schema`
    #[arg(long, value_name = "FILE")]
    schema: Option<PathBuf>,
    /// Read and print strings as JSON too
    #[arg(long)]
    json: bool,
}

impl FormatArgs {
    pub fn reader(&self) -> Result<Format> {
        Ok(Format { codec: self.codec.clone().unwrap_or("auto".into()), json: self.json })
    }

    pub fn writer(&self) -> Result<Format> {
        if self.codec.as_deref() == Some("auto") {
            bail!("--codec auto only reads; name the codec to write with");
        }
        Ok(Format { codec: self.codec.clone().unwrap_or("kryo5".into()), json: self.json })
    }

    pub fn codec_given(&self) -> bool {
        self.codec.is_some()
    }
}

#[derive(Clone, Debug)]
pub struct Format {
    codec: String,
    json: bool,
}

impl Format {
    fn resolve(&self, payload: &[u8]) -> Result<Self> {
        let mut format = self.clone();
        if self.codec == "auto" {
            format.codec = detect(payload).context("unknown codec")?.codec_name().to_owned();
        }
        Ok(format)
    }

    /// One line, without its newline.
    pub fn render(&self, payload: &[u8]) -> Result<Vec<u8>> {
        let kryo = Kryo5::default();
        let text: String = match self.resolve(payload)?.codec.as_str() {
            "bytes" => hex::encode(payload),
            "long" => return Ok(LongCodec.decode(payload)?.to_string().into()),
            "string" => StringCodec.decode(payload)?,
            _ => match Codec::<i64>::decode(&kryo, payload) {
                Ok(number) => return Ok(number.to_string().into()),
                Err(_) => kryo.decode(payload)?,
            },
        };
        if self.json || text.contains(['\n', '\r']) {
            return Ok(serde_json::to_vec(&text)?);
        }
        Ok(text.into())
    }

    /// The payload for a line that the user gave.
    pub fn parse(&self, line: &[u8]) -> Result<Vec<u8>> {
        let text =
            if self.json { serde_json::from_slice(line)? } else { StringCodec.decode(line)? };
        Ok(match self.codec.as_str() {
            "bytes" => hex::decode(text)?,
            "long" => LongCodec.encode(&text.parse()?)?,
            "string" => text.into(),
            _ => Kryo5::default().encode(&text)?,
        })
    }

    /// Decodes a payload and encodes it again in the same codec.
    pub fn reencode(&self, payload: &[u8]) -> Result<Vec<u8>> {
        let format = self.resolve(payload)?;
        format.parse(&format.render(payload)?)
    }
}
