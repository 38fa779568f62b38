//! Dates in the patterns of an application's own mapper, or of `@JsonFormat`.

use std::sync::LazyLock;

use crate::error::{CodecError, Result, bail};
use crate::scalar::time::pattern::{DatePattern, Zone};
use crate::scalar::time::{self, Time, TimeClass};
use crate::schema::class::ValueForm;
use crate::schema::json::{Mapper, Property};
use crate::tree::{Data, Node, Tree};

/// What RuoYi-Vue-Plus, and most mappers with wrapper arrays, have for a `LocalDateTime`.
static USUAL_PATTERN: LazyLock<Option<DatePattern>> =
    LazyLock::new(|| DatePattern::new("yyyy-MM-dd HH:mm:ss").ok());

/// How an application's own Jackson mapper writes dates. See [`Jackson::dates`](crate::Jackson::dates).
///
/// Rust's side does not change: a `Date` is epoch milliseconds, and a `LocalDateTime` is ISO 8601
/// text. As in Java, writing drops what a pattern has no place for, such as a second's fraction.
///
/// A pattern may have `yyyy`, `MM`, `M`, `dd`, `d`, `HH`, `H`, `mm`, `ss`, `SSS`, `Z`, `XXX`,
/// punctuation, and text in single quotes.
///
/// ```
/// use redisson_queue_codec::{Codec, DateFormats, Jackson};
///
/// let dates = DateFormats::default().date("yyyy-MM-dd HH:mm:ss")?.time_zone("GMT+8")?;
/// let codec = Jackson::array().dates(dates);
/// let millis: i64 = codec.decode(br#"["java.util.Date","1970-01-01 08:00:05"]"#)?;
/// assert_eq!(millis, 5000);
/// # Ok::<(), redisson_queue_codec::CodecError>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct DateFormats {
    local_date_time: LocalFormat,
    date: Option<DatePattern>,
    zone: Option<Zone>,
}

#[derive(Clone, Debug, Default)]
enum LocalFormat {
    #[default]
    Unset,
    Iso,
    Pattern(DatePattern),
}

impl DateFormats {
    /// Sets the pattern of the mapper's `LocalDateTimeSerializer`. The word `iso` stands for no
    /// pattern, which is the default except in [`Jackson::array`](crate::Jackson::array).
    ///
    /// # Errors
    ///
    /// If the pattern has a letter that is not supported.
    pub fn local_date_time(self, pattern: &str) -> Result<Self, CodecError> {
        let local_date_time = if pattern.eq_ignore_ascii_case("iso") {
            LocalFormat::Iso
        } else {
            LocalFormat::Pattern(DatePattern::new(pattern)?)
        };
        Ok(Self { local_date_time, ..self })
    }

    /// Sets the pattern of the mapper's `setDateFormat`, which is for `java.util.Date`. It also
    /// needs the [`time_zone`](Self::time_zone).
    ///
    /// # Errors
    ///
    /// If the pattern has a letter that is not supported.
    pub fn date(self, pattern: &str) -> Result<Self, CodecError> {
        Ok(Self { date: Some(DatePattern::new(pattern)?), ..self })
    }

    /// Sets the mapper's time zone, such as `UTC`, `GMT+8` or `Asia/Shanghai`. It also serves a
    /// `@JsonFormat` that names none.
    ///
    /// The zone is never guessed. Without it, a `Date` in a pattern stays text, and milliseconds are
    /// written as a number, which Java reads too.
    ///
    /// # Errors
    ///
    /// If `id` is no offset from GMT, and is not in the system's database of zones.
    pub fn time_zone(self, id: &str) -> Result<Self, CodecError> {
        Ok(Self { zone: Some(Zone::new(id)?), ..self })
    }
}

/// The formats as one codec applies them.
#[derive(Clone, Copy)]
pub(super) struct Dates<'d> {
    local_date_time: Option<&'d DatePattern>,
    date: Option<&'d DatePattern>,
    zone: Option<&'d Zone>,
}

/// The pattern of one value.
#[derive(Clone, Copy)]
pub(super) struct Format<'d> {
    kind: TimeClass,
    is_date: bool,
    pattern: &'d DatePattern,
    zone: Option<&'d Zone>,
}

impl<'d> Dates<'d> {
    pub fn new(formats: &'d DateFormats, has_usual_pattern: bool) -> Self {
        let local_date_time = match &formats.local_date_time {
            LocalFormat::Pattern(pattern) => Some(pattern),
            LocalFormat::Unset if has_usual_pattern => USUAL_PATTERN.as_ref(),
            LocalFormat::Unset | LocalFormat::Iso => None,
        };
        Self { local_date_time, date: formats.date.as_ref(), zone: formats.zone.as_ref() }
    }

    pub fn has_patterns(self) -> bool {
        self.local_date_time.is_some() || self.date.is_some()
    }

    #[inline]
    pub fn format(self, form: ValueForm, property: Option<&'d Property>) -> Option<Format<'d>> {
        let (kind, of_mapper) = match form {
            ValueForm::Date => (TimeClass::Instant, self.date),
            ValueForm::Time(kind @ TimeClass::LocalDateTime) => (kind, self.local_date_time),
            ValueForm::Time(kind) => (kind, None),
            _ => return None,
        };
        Some(Format {
            kind,
            is_date: form == ValueForm::Date,
            pattern: property.and_then(|it| it.pattern.as_ref()).or(of_mapper)?,
            zone: property.and_then(|it| it.zone.as_ref()).or(self.zone),
        })
    }

    /// Converts every date that is in its pattern. The tree must have its declared classes.
    pub fn read_all<'a: 'd>(
        self,
        tree: &mut Tree<'a>,
        node: Node<'a>,
        mapper: Mapper,
        property: Option<&'d Property>,
    ) -> Node<'a> {
        let table = tree.table;
        match node.data {
            Data::Str(text) => {
                let format = self.format(table.form(node.likely_class()), property);
                let time = format.and_then(|format| format.parse(tree.str(text)));
                let data = match (format, time) {
                    (Some(Format { is_date: true, .. }), Some(time)) => {
                        time.millis().map(Data::Int)
                    }
                    (_, Some(time)) => Some(Data::Str(tree.print(time))),
                    (_, None) => None,
                };
                Node { data: data.unwrap_or(node.data), ..node }
            }
            Data::List(members) | Data::Map(members) | Data::Object(members) => {
                let properties = table.class(node.likely_class()).json(mapper).properties();
                for index in members.range() {
                    let member = tree.nodes[index];
                    // A property's pattern also holds for the elements of its container.
                    let own = properties.iter().find(|it| it.name == tree.key(&member));
                    let property = if properties.is_empty() { property } else { own };
                    tree.nodes[index] = self.read_all(tree, member, mapper, property);
                }
                node
            }
            _ => node,
        }
    }
}

impl Format<'_> {
    fn parse(self, text: &str) -> Option<Time> {
        self.pattern.parse(self.kind, text, self.zone)
    }

    /// The text for a bound node, or `None` if the node is to be written as it is.
    pub fn print(self, tree: &Tree, node: &Node) -> Result<Option<String>> {
        let time = match node.data {
            Data::Int(millis) if self.is_date && self.zone.is_some() => Time::from_millis(millis),
            Data::Str(text) => match time::parse(self.kind, tree.str(text)) {
                Ok(time) => time,
                Err(_) if self.pattern.fits(tree.str(text)) => return Ok(None),
                Err(_) => bail!("the time is neither ISO 8601 nor in Java's pattern"),
            },
            _ => return Ok(None),
        };
        self.pattern.print(&time, self.zone).map(Some)
    }
}
