//! The codec that a file names.

use super::source::document;
use super::version::Version;
use super::view::View;
use crate::codec::{AnyCodec, CodecName, WireFormat};
use crate::{Error, Result};

const KEY: &str = "codec";
const CURE: &str = "to choose a codec yourself, pass `--codec`";
const KRYO: &str = "org.redisson.codec.Kryo5Codec";

/// Redisson's classes, and our names for their bytes.
const CODECS: [(&str, &str); 13] = [
    (KRYO, "kryo5"),
    ("org.redisson.codec.JsonJacksonCodec", "jackson"),
    ("org.redisson.codec.JsonJackson3Codec", "jackson3"),
    ("org.redisson.codec.MarshallingCodec", "marshalling"),
    ("org.redisson.codec.SerializationCodec", "java"),
    ("org.redisson.client.codec.StringCodec", "string"),
    ("org.redisson.client.codec.LongCodec", "long"),
    ("org.redisson.client.codec.IntegerCodec", "long"),
    ("org.redisson.client.codec.ByteArrayCodec", "bytes"),
    // These two came after Kryo had become the default.
    ("org.redisson.codec.LZ4CodecV2", "lz4+kryo5"),
    ("org.redisson.codec.ZStdCodec", "zstd+kryo5"),
    // What these two wrap depends on the version.
    ("org.redisson.codec.LZ4Codec", "lz4+"),
    ("org.redisson.codec.SnappyCodecV2", "snappy+"),
];

/// Where services keep a codec's name for their own code. Redisson's starter reads none of these.
const OWN_KEYS: [&str; 4] = [
    "redisson.codec",
    "spring.redisson.codec",
    "spring.redis.redisson.codec",
    "spring.data.redis.redisson.codec",
];

/// The codec of a config file, with the settings that change its bytes.
///
/// # Examples
/// ```
/// # fn main() -> Result<(), Box<dyn std::error::Error>> {
/// # let folder = tempfile::tempdir()?; let path = folder.path().join("redisson.yml");
/// use redisson_queue::codec::{Codec, JavaValue};
/// use redisson_queue::config::ConfigFile;
///
/// let yaml = "
/// singleServerConfig:
///   address: redis://cache:6379
/// codec: !<org.redisson.codec.Kryo5Codec>
///   useReferences: true
///   allowedClasses: [com.shop.Order, com.shop.Item]";
/// std::fs::write(&path, yaml)?;
/// let codec = ConfigFile::new(&path).read()?.codec()?.unwrap();
///
/// assert_eq!(codec.name().to_string(), "kryo5");
/// assert!(codec.use_references() && !codec.bare_uuids());
/// assert_eq!(codec.allowed_classes(), ["com.shop.Item", "com.shop.Order"]);
/// let payload = codec.to_codec().encode(&JavaValue::Long(7))?;
/// # Ok(()) }
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileCodec {
    name: CodecName,
    use_references: bool,
    allowed_classes: Vec<String>,
    bare_uuids: bool,
}

impl FileCodec {
    /// The format and the compression. See [`FileCodec`] for an example.
    pub fn name(&self) -> CodecName {
        self.name
    }

    /// Kryo's `useReferences`, for [`AnyCodec::use_references`].
    pub fn use_references(&self) -> bool {
        self.use_references
    }

    /// Kryo's `allowedClasses`, in the order that [`AnyCodec::allowed_classes_in_order`] needs.
    pub fn allowed_classes(&self) -> &[String] {
        &self.allowed_classes
    }

    /// Whether this is a Jackson codec of a Redisson that is known to be older than 4.2, for
    /// [`AnyCodec::bare_uuids`].
    pub fn bare_uuids(&self) -> bool {
        self.bare_uuids
    }

    /// The codec with all of these settings. See [`FileCodec`] for an example.
    pub fn to_codec(&self) -> AnyCodec {
        AnyCodec::new(self.name)
            .use_references(self.use_references)
            .allowed_classes_in_order(&self.allowed_classes)
            .bare_uuids(self.bare_uuids)
    }

    /// Whether this is Redisson's default codec, so that to name it is the same as to name none.
    pub(super) fn is_default(&self) -> bool {
        *self == Self::new(WireFormat::Kryo5.into(), None)
    }

    fn new(name: CodecName, redisson: Option<Version>) -> Self {
        let is_jackson = matches!(name.format(), Some(WireFormat::Jackson | WireFormat::Jackson3));
        let bare_uuids = is_jackson && redisson.is_some_and(|version| version < Version(4, 2, 0));
        Self { name, use_references: false, allowed_classes: Vec::new(), bare_uuids }
    }
}

/// The `codec` of one of Redisson's own files.
pub(super) fn named(view: View) -> Result<Option<FileCodec>> {
    let Some(class) = class(view, KEY)? else { return default(view) };
    let refuse = |what: &str| view.error(KEY, format_args!("is {class}, {what}; {CURE}"));
    let redisson = view.input.versions.redisson;
    let known = CODECS.into_iter().find(|(known, _)| *known == class);
    let name = match known.ok_or_else(|| refuse("which this client lacks"))?.1 {
        _ if class.ends_with(".LZ4CodecV2")
            && redisson.is_some_and(|it| it < Version(3, 25, 0)) =>
        {
            "lz4-frame+kryo5".to_owned()
        }
        wrapper if wrapper.ends_with('+') => {
            let version = redisson.ok_or_else(|| {
                refuse(
                    "which wraps Kryo from Redisson 3.19 on, and other codecs before; give the \
                     version with `--redisson-version` (`ConfigFile::redisson_version`)",
                )
            })?;
            let inner =
                wrapped(version).ok_or_else(|| refuse("which wraps FST in that version"))?;
            format!("{wrapper}{inner}")
        }
        name => name.to_owned(),
    };
    let name = name.parse().map_err(|cause| refuse(&format!("but {cause}")))?;
    let mut codec = FileCodec::new(name, redisson);

    // Jackson's `allowedClasses` only limits what Java reads.
    let understood = ["class", "allowedClasses", "useReferences"].map(document::key);
    let settings = view.keys_below(KEY);
    if settings.iter().any(|key| !understood.contains(key)) {
        return Err(refuse("with settings that this client does not know"));
    }
    if class == KRYO {
        codec.use_references = view.flag("codec.useReferences")?.unwrap_or(false);
        codec.allowed_classes = view.items("codec.allowedClasses")?;
        codec.allowed_classes.sort_by(|a, b| a.encode_utf16().cmp(b.encode_utf16()));
        let has_settings = codec.use_references || !codec.allowed_classes.is_empty();
        if has_settings && redisson.is_some_and(|version| version < Version(4, 6, 0)) {
            return Err(refuse("with settings that Redisson reads from a file only from 4.6 on"));
        }
    }
    Ok(Some(codec))
}

/// Refuses a codec under one of [`OWN_KEYS`], since the service's code may or may not apply it.
pub(super) fn refuse_own_keys(view: View) -> Result<()> {
    for key in OWN_KEYS {
        if let Some(class) = class(view, key)?.filter(|class| class != KRYO) {
            let what = format!("is {class}, but only the service's own code can read it; {CURE}");
            return Err(view.error(key, what));
        }
    }
    Ok(())
}

/// Redisson's default, where it is known not to be Kryo.
pub(super) fn default(view: View) -> Result<Option<FileCodec>> {
    let redisson = view.input.versions.redisson;
    let Some(version) = redisson.filter(|version| *version < Version(3, 19, 0)) else {
        return Ok(None);
    };
    let format = match version {
        Version(3, 13.., _) => WireFormat::Marshalling,
        Version(3, 10.., _) | Version(2, 15.., _) => {
            return Err(Error::invalid(format_args!(
                "{} names no codec, and Redisson {version} defaults to FST, which this client \
                 lacks; {CURE}",
                view.input.path.display()
            )));
        }
        _ => WireFormat::Jackson,
    };
    Ok(Some(FileCodec::new(format.into(), redisson)))
}

/// What a compressing codec wraps by default, or none for FST.
fn wrapped(redisson: Version) -> Option<&'static str> {
    match redisson {
        Version(3, 13..=18, _) => Some("marshalling"),
        _ if redisson >= Version(3, 12, 3) => Some("kryo5"),
        _ => None,
    }
}

/// The class in a tag, in a `class` entry or in plain text.
fn class(view: View, key: &str) -> Result<Option<String>> {
    match view.text(&format!("{key}.class"))? {
        None if view.has(key) => view.text(key),
        class => Ok(class),
    }
}
