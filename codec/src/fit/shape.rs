//! The format of a payload, without its content.

use std::collections::BTreeSet;
use std::fmt;

use crate::any::name::{CodecName, WireFormat};
use crate::redact;

/// How many of the newest values decide which codec a queue has. Several are needed to outweigh a stray
/// one.
pub(super) const NEWEST: usize = 3;
const MOST_SHAPES: usize = 12;

// The marks: what a payload shows of the settings of its codec. `json` and `places` have more.
pub(super) const REFERENCES: &str = "references";
pub(super) const NO_REFERENCES: &str = "no-references";
/// Kryo gives the class as its position among the allowed ones.
pub(super) const NUMBERED: &str = "numbered";
/// Kryo gives the class by its name.
pub(super) const NAMED: &str = "named";
/// The framing of Redisson's older `SnappyCodec`.
pub(super) const CHUNKED: &str = "chunked";
pub(super) const FST: &str = "fst";
pub(super) const FASTJSON: &str = crate::formats::fastjson::NAME;

/// A payload's codec, its class and what it shows of the codec's settings.
///
/// Its text form is stored in Redis: the codec's name or `-`, the class or `-`, and the marks, with
/// spaces between them. A mark that a release does not know is ignored.
#[derive(Clone, Debug, PartialEq)]
pub struct Shape {
    /// `None` if no codec of ours has written it.
    pub(super) codec: Option<CodecName>,
    /// The value's class. For JSON that names no class, `json::OBJECT` or `json::ARRAY`.
    pub(super) class: Option<String>,
    pub(super) marks: BTreeSet<String>,
}

impl Shape {
    pub(super) fn new(format: WireFormat, class: Option<&str>) -> Self {
        let class = class.map(|class| redact::class_name(class).replace(' ', "-"));
        let class = class.filter(|class| !class.is_empty());
        Self { codec: Some(format.into()), class, marks: BTreeSet::new() }
    }

    pub(super) fn format(&self) -> Option<WireFormat> {
        self.codec?.format()
    }

    pub(super) fn has(&self, mark: &str) -> bool {
        self.marks.contains(mark)
    }

    pub(super) fn marked(mut self, mark: &str, applies: bool) -> Self {
        if applies {
            self.marks.insert(mark.to_owned());
        }
        self
    }

    /// Whether no known codec has written the value. Such a one may be a stray, and says little about
    /// its queue.
    pub(super) fn is_noise(&self) -> bool {
        self.codec.is_none() && !self.has(FST)
    }

    fn parse(line: &str) -> Option<Self> {
        let mut words = line.split(' ');
        let codec = match words.next()? {
            "-" => None,
            name => Some(name.parse().ok().filter(|name| *name != CodecName::AUTO)?),
        };
        let class = Some(words.next()?).filter(|class| *class != "-").map(crate::redact::brief);
        Some(Self { codec, class, marks: words.map(str::to_owned).collect() })
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.codec {
            Some(name) => write!(f, "{name} ")?,
            None => f.write_str("- ")?,
        }
        f.write_str(self.class.as_deref().unwrap_or("-"))?;
        self.marks.iter().try_for_each(|mark| write!(f, " {mark}"))
    }
}

/// The shapes of a queue's newest few values, and then each other shape once. As text, one a line.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Shapes(pub(super) Vec<Shape>);

impl Shapes {
    /// Reads the text form, and skips what it does not understand.
    pub fn parse(text: &[u8]) -> Self {
        let text = String::from_utf8_lossy(text);
        Self(newest_and_distinct(text.lines().filter_map(Shape::parse), |shape| shape))
    }

    /// Adds the shape of a newer value.
    pub fn add(&mut self, shape: Shape) {
        *self = Self(vec![shape]).before(self);
    }

    /// These shapes, and then the `older` ones.
    #[must_use]
    pub fn before(&self, older: &Self) -> Self {
        Self(newest_and_distinct(self.0.iter().chain(&older.0).cloned(), |shape| shape))
    }

    /// Whether adding `shape` would tell nothing new.
    pub fn knows(&self, shape: &Shape) -> bool {
        self.0.contains(shape) && self.0.iter().take(NEWEST).all(|it| it.codec == shape.codec)
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl fmt::Display for Shapes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|shape| writeln!(f, "{shape}"))
    }
}

/// Of `items`, which come newest first: the first few, and the first of each further shape.
pub(super) fn newest_and_distinct<T>(
    items: impl Iterator<Item = T>,
    shape: impl Fn(&T) -> &Shape,
) -> Vec<T> {
    let mut kept: Vec<T> = Vec::new();
    for item in items {
        if kept.len() < NEWEST || kept.iter().all(|earlier| shape(earlier) != shape(&item)) {
            kept.push(item);
        }
        if kept.len() == MOST_SHAPES {
            break;
        }
    }
    kept
}
