//! The options that choose a codec.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use redisson_queue::codec::{AnyCodec, CodecName, DateFormats, Jackson, WireFormat};
use redisson_queue::config::FileCodec;

use super::{ConsumerFormat, Format, schemas};
use crate::connect::Target;

/// The options of every command that handles values.
#[derive(Clone, Debug, clap::Args)]
pub struct FormatArgs {
    /// How values are encoded: string, long, bytes (shown in hex), json, jackson, jackson3,
    /// jackson-array, kryo5, marshalling or java. Put lz4+, lz4-frame+ (Redisson 3.24), zstd+ or
    /// snappy+ in front if they are compressed. auto detects the codec, and cannot write; take and work
    /// hand on any text as it is, unless you name a Jackson codec or give a schema [default: auto to
    /// read; to write, the codec in the --config file, or else kryo5]
    #[arg(long)]
    pub(super) codec: Option<CodecName>,
    /// A file that describes your Java classes, made by `redisson-queue schema`. Give values as JSON
    /// with it. If the classes have changed, repeat it, newest first: a value is read with the first
    /// that fits
    #[arg(long, value_name = "FILE")]
    pub(super) schema: Vec<PathBuf>,
    /// Read and print every value as JSON. Without this, strings have no quotes
    #[arg(long)]
    pub json: bool,
    /// Print every value as JSON that keeps all Java classes, so that `offer --classes` stores the
    /// same object again
    #[arg(long)]
    pub(super) classes: bool,
    /// The Java type of every value, such as Long or 'List<Date>'
    #[arg(long, value_name = "TYPE")]
    pub(super) class: Option<String>,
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
    /// The pattern in which Java's own Jackson mapper writes a LocalDateTime, or iso [default: iso;
    /// for jackson-array, yyyy-MM-dd HH:mm:ss]
    #[arg(long, value_name = "PATTERN")]
    local_date_time_pattern: Option<String>,
    /// The pattern in which that mapper writes a java.util.Date [default: epoch milliseconds]
    #[arg(long, value_name = "PATTERN", requires = "time_zone")]
    date_pattern: Option<String>,
    /// That mapper's time zone, such as GMT+8 or Asia/Shanghai, for a Date in a pattern
    #[arg(long, value_name = "ZONE")]
    time_zone: Option<String>,
}

impl FormatArgs {
    /// Detects each value's codec, unless --codec names one.
    pub fn reader(&self, target: &Target) -> Result<Format> {
        self.format(target, CodecName::AUTO, self.file_codec(target).unwrap_or_default())
    }

    /// For `take` and `work`, which must hand on text as it is.
    pub fn consumer(&self, target: &Target) -> Result<ConsumerFormat> {
        let in_file = self.file_codec(target).unwrap_or_default().and_then(|it| it.name().format());
        let reads_classes = !self.schema.is_empty()
            || self.classes
            || self.class.is_some()
            || matches!(in_file, Some(WireFormat::Jackson | WireFormat::Jackson3));
        Ok(ConsumerFormat { format: self.reader(target)?, reads_classes })
    }

    /// For `check`: the codec that `offer` would write with. Where that would be just the default, it
    /// detects each value's codec.
    pub fn checker(&self, target: &Target) -> Result<Format> {
        let file = self.file_codec(target).unwrap_or_default();
        self.format(target, file.as_ref().map_or(CodecName::AUTO, FileCodec::name), file)
    }

    pub fn writer(&self, target: &Target) -> Result<Format> {
        let file = self.file_codec(target)?;
        let default = file.as_ref().map_or(WireFormat::Kryo5.into(), FileCodec::name);
        let format = self.format(target, default, file)?;
        if format.codec.name() == CodecName::AUTO {
            bail!("--codec auto only reads; name the codec to write with");
        }
        Ok(format)
    }

    fn file_codec(&self, target: &Target) -> Result<Option<FileCodec>> {
        if self.codec.is_some() { Ok(None) } else { target.file_codec() }
    }

    fn format(
        &self,
        target: &Target,
        default: CodecName,
        file: Option<FileCodec>,
    ) -> Result<Format> {
        let mut schema = schemas::read(&self.schema, target)?;
        let line_reader = Jackson::default().schema(schema.clone());
        if let Some(class) = &self.class {
            schema = schema.expecting(class).context("cannot use --class")?;
        }
        let allowed_classes = match &file {
            Some(file) if self.allowed_classes.is_empty() => file.allowed_classes(),
            _ => &self.allowed_classes,
        };
        let mut codec = AnyCodec::new(self.codec.unwrap_or(default))
            .schema(schema)
            .allowed_classes_in_order(allowed_classes)
            .bare_uuids(self.bare_uuids || file.as_ref().is_some_and(FileCodec::bare_uuids))
            .dates(self.dates()?);
        // Without the option, the setting is only a default, and bytes that fit both are refused.
        if self.use_references || file.as_ref().is_some_and(FileCodec::use_references) {
            codec = codec.use_references(true);
        }
        Ok(Format { codec, queue_codec: None, line_reader, args: self.clone() })
    }

    fn dates(&self) -> Result<DateFormats> {
        let mut dates = DateFormats::default();
        if let Some(pattern) = &self.local_date_time_pattern {
            dates =
                dates.local_date_time(pattern).context("cannot use --local-date-time-pattern")?;
        }
        if let Some(pattern) = &self.date_pattern {
            dates = dates.date(pattern).context("cannot use --date-pattern")?;
        }
        if let Some(zone) = &self.time_zone {
            dates = dates.time_zone(zone).context("cannot use --time-zone")?;
        }
        Ok(dates)
    }

    /// Whether a string too is spelled as JSON.
    pub(super) fn all_is_json(&self) -> bool {
        self.json || self.classes
    }
}
