//! Spells statements as a schema file has them. A new file is made of these spellings, and so are the
//! messages on how two schemas differ.

use std::fmt::{self, Display, Formatter};

use super::formats::{JsonBody, PropertyDeclaration, PropertyFormat, PropertySource};
use super::{Declaration, Keyword, TypeName, Wildcard};
use crate::schema::json::{Inclusion, Literal, TypeInfo};

/// The lines of a block, in their order: each member's name, and the rest of what is said of it.
pub type Members = Vec<(String, String)>;

/// What a `json` statement has after the name of its class.
#[derive(Clone, PartialEq)]
pub enum JsonText {
    /// Properties or constants, such as `("\"no\"", "= number")`.
    Members(Members),
    /// `value`, `verbatim` or `refused`, and what follows that word.
    Whole(String),
}

pub fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// The items with commas between them, inside `before` and `after`. Nothing if there are no items.
fn list(before: &str, items: impl IntoIterator<Item: Display>, after: &str) -> String {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    if items.is_empty() { String::new() } else { format!("{before}{}{after}", items.join(", ")) }
}

fn block(lines: impl Iterator<Item = String>) -> Option<String> {
    let lines: String = lines.map(|line| format!("    {line};\n")).collect();
    (!lines.is_empty()).then(|| format!("{{\n{lines}}}"))
}

impl Display for TypeName<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let wildcard = match self.wildcard {
            None => "",
            Some(Wildcard::Any) => return f.write_str("?"),
            Some(Wildcard::Extends) => "? extends ",
            Some(Wildcard::Super) => "? super ",
        };
        let (args, dims) = (list("<", &self.args, ">"), "[]".repeat(self.dims.into()));
        write!(f, "{wildcard}{}{args}{dims}", self.name)
    }
}

impl Declaration<'_> {
    /// All that stands before the fields or the constants.
    pub fn header(&self) -> String {
        let keyword = match self.keyword {
            Keyword::Class => "class",
            Keyword::Final => "final class",
            Keyword::Abstract => "abstract class",
            Keyword::Interface => "interface",
            Keyword::Record => "record",
            Keyword::Enum => "enum",
            Keyword::Opaque => "opaque",
        };
        let parameters = self.parameters.iter();
        let parameters =
            parameters.map(|(name, bound)| name.to_string() + &list(" extends ", bound, ""));
        format!(
            "{keyword} {}{}{}{}",
            self.name,
            list("<", parameters, ">"),
            list(" extends ", &self.superclass, ""),
            list(" implements ", &self.interfaces, "")
        )
    }
}

impl Display for Declaration<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let fields = self.fields.iter().map(|field| {
            let json = match &field.json_name {
                None => " json ignore".to_owned(),
                Some(name) if name != field.name => format!(" json {}", quoted(name)),
                Some(_) => String::new(),
            };
            format!("{} {}{json}", field.type_name, field.name)
        });
        let constants = self.constants.iter().map(|(name, body)| match body {
            Some(body) => format!("{name} = {body}"),
            None => name.to_string(),
        });
        match block(fields.chain(constants)) {
            Some(members) => write!(f, "{} {members}", self.header()),
            None => write!(f, "{};", self.header()),
        }
    }
}

impl<T: Display> JsonBody<T> {
    pub fn text(&self) -> JsonText {
        match self {
            Self::Value(field) => JsonText::Whole(format!("value {field}")),
            Self::Verbatim(reason) => JsonText::Whole(format!("verbatim {}", quoted(reason))),
            Self::Refused(reason) => JsonText::Whole(format!("refused {}", quoted(reason))),
            Self::Constants(all) => {
                let constants = all.iter().map(|(name, json)| (name.clone(), format!("= {json}")));
                JsonText::Members(constants.collect())
            }
            Self::Properties(all) => {
                let mut members: Members =
                    all.named.iter().map(|it| (quoted(&it.name), after_name(it))).collect();
                for (position, info) in all.type_info.iter().rev() {
                    let word = if *info == TypeInfo::Omitted { "omitted" } else { "always" };
                    members.insert(*position, (quoted("@class"), word.to_owned()));
                }
                members
                    .extend(all.spread.iter().map(|field| ("*".to_owned(), format!("= {field}"))));
                JsonText::Members(members)
            }
        }
    }
}

fn after_name(property: &PropertyDeclaration<impl Display>) -> String {
    let option = |keyword, text: &Option<String>| {
        text.as_ref().map(|text| format!(" {keyword} {}", quoted(text))).unwrap_or_default()
    };
    let source = match &property.source {
        PropertySource::Field(name) => format!("= {name}"),
        PropertySource::Computed(of) => format!("computed {of}"),
    };
    let PropertyFormat { is_text, pattern, zone } = &property.format;
    let text = if *is_text { " text" } else { "" };
    let (pattern, zone) = (option("pattern", pattern), option("zone", zone));
    let include = match property.inclusion {
        Inclusion::NonNull => "",
        Inclusion::Always => " include always",
        Inclusion::NonEmpty => " include non-empty",
        Inclusion::NonDefault => " include non-default",
    };
    format!("{source}{text}{pattern}{zone}{include}{}", option("refused", &property.refusal))
}

impl Display for Literal {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => f.write_str(&quoted(text)),
            Self::Bare(text) => f.write_str(text),
        }
    }
}

impl Display for JsonText {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Whole(text) => write!(f, "{text};"),
            Self::Members(members) => {
                let lines = members.iter().map(|(name, rest)| format!("{name} {rest}"));
                f.write_str(block(lines).as_deref().unwrap_or("{}"))
            }
        }
    }
}
