//! Typed settings from a stack of documents.
//!
//! Errors name a setting and its line but not its value, which may be a misplaced password.

use std::fmt::Display;
use std::str::FromStr;
use std::time::Duration;

use super::input::Input;
use super::source::document::{self, Document, Value};
use super::source::files::Place;
use super::source::placeholder::{self, variable_name};
use crate::{Error, Result};

#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    pub input: &'a Input<'a>,
    /// A later document overrides an earlier one.
    layers: &'a [Document],
    is_spring: bool,
}

pub(super) fn split(list: &str) -> impl Iterator<Item = String> {
    list.split(',').map(str::trim).filter(|item| !item.is_empty()).map(str::to_owned)
}

/// The words that tell both a library's user and the command line's how to skip a setting.
pub(super) fn ignoring(name: &str) -> String {
    format!("`--ignore-setting {name}` (`ConfigFile::ignore`)")
}

impl<'a> View<'a> {
    /// Takes values as they stand.
    pub fn plain(input: &'a Input<'a>, layers: &'a [Document]) -> Self {
        Self { input, layers, is_spring: false }
    }

    /// Fills placeholders in as it reads, and lets variables override properties.
    pub fn spring(input: &'a Input<'a>, layers: &'a [Document]) -> Self {
        Self { input, layers, is_spring: true }
    }

    pub fn error(&self, name: &str, what: impl Display) -> Error {
        Error::invalid(format_args!("{} {what}", self.place_and_name(name)))
    }

    pub fn place_and_name(&self, name: &str) -> String {
        let written = self.layers.iter().rev().find_map(|layer| {
            let value = layer.get(name).or_else(|| Some(layer.below(name).next()?.1))?;
            Some(format!("{}, line {}", layer.origin, value.line))
        });
        let place = match (self.variable(name), written, self.layers.first()) {
            (Some(_), ..) => format!("the variable {}", variable_name(name)),
            (_, Some(place), _) => place,
            (.., Some(layer)) => layer.origin.to_string(),
            _ => self.input.path.display().to_string(),
        };
        format!("{place}: `{name}`")
    }

    /// Whether the setting `name`, or one below it, has a value and is not ignored.
    pub fn has(&self, name: &str) -> bool {
        let is_set = |layer: &Document| {
            let below = layer.below(name).map(|(_, value)| value);
            layer.get(name).into_iter().chain(below).any(|value| !value.text.is_empty())
        };
        !self.input.ignores(name)
            && (self.variable(name).is_some() || self.layers.iter().any(is_set))
    }

    /// Whether a file has the setting `name`, even an ignored one.
    pub fn is_written(&self, name: &str) -> bool {
        self.layers.iter().any(|layer| layer.get(name).is_some())
    }

    /// Whether a file has settings below `name`, even ignored ones.
    pub fn is_nested(&self, name: &str) -> bool {
        self.layers.iter().any(|layer| layer.below(name).next().is_some())
    }

    /// The keys right below `name` that have a value, as [`document::key`] spells them.
    pub fn keys_below(&self, name: &str) -> Vec<String> {
        let start = document::key(name).len() + 1;
        let below = self.layers.iter().flat_map(|layer| layer.below(name));
        let keys = below.filter(|(key, _)| self.has(key)).filter_map(|(key, _)| key.get(start..));
        keys.filter_map(|key| key.split('.').next()).map(str::to_owned).collect()
    }

    /// All that the files set, apart from what is ignored.
    pub fn written(&self) -> impl Iterator<Item = &'a Value> {
        let values = self.layers.iter().flat_map(Document::all);
        values
            .filter(|(key, value)| !value.text.is_empty() && !self.input.ignores(key))
            .map(|(_, value)| value)
    }

    /// The start of a name such as `shop.redis.host`, up to the part that speaks of Redis.
    pub fn own_redis_key(&self) -> Option<String> {
        let is_place = |part: &str| {
            ["host", "address", "url", "uri", "nodes"].iter().any(|word| part.contains(word))
        };
        self.layers.iter().flat_map(Document::all).find_map(|(key, value)| {
            let redis = key.split('.').position(|part| part.contains("redis"))?;
            let name = value.name.split('.').take(redis + 1).collect::<Vec<_>>().join(".");
            (key.split('.').skip(redis).any(is_place) && self.has(key)).then_some(name)
        })
    }

    /// A setting's text, with its placeholders filled in or marked, but not [checked](Self::check).
    pub fn raw(&self, name: &str) -> Result<Option<String>> {
        if self.input.ignores(name) {
            return Ok(None);
        }
        let written = self.layers.iter().rev().find_map(|layer| layer.get(name));
        let text = match (self.variable(name), written) {
            (Some(text), _) => text,
            (None, Some(value)) => self.fill(name, &value.text)?,
            (None, None) => return Ok(None),
        };
        Ok(Some(text).filter(|text| !text.is_empty()))
    }

    /// A setting's checked text, with the spaces around it, as a password needs.
    pub fn exact(&self, name: &str) -> Result<Option<String>> {
        match self.raw(name)? {
            Some(text) => self.check(name, text).map(Some),
            None if self.is_nested(name) && !self.input.ignores(name) => {
                Err(self.error(name, "must be one value; put it in quotes"))
            }
            None => Ok(None),
        }
    }

    pub fn text(&self, name: &str) -> Result<Option<String>> {
        Ok(self.exact(name)?.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty()))
    }

    pub fn required(&self, name: &str) -> Result<String> {
        self.text(name)?.ok_or_else(|| self.error(name, "is missing"))
    }

    /// A list, or one value with commas. As in Spring, the lists of two layers never mix.
    pub fn list(&self, name: &str) -> Result<Vec<String>> {
        Ok(self.items(name)?.iter().flat_map(|item| split(item)).collect())
    }

    /// A list whose items may hold commas.
    pub fn items(&self, name: &str) -> Result<Vec<String>> {
        if self.input.ignores(name) {
            return Ok(Vec::new());
        }
        let numbered = (0..).map_while(|index| self.variable(&format!("{name}[{index}]")));
        let mut items: Vec<_> = self.variable(name).into_iter().chain(numbered).collect();
        if items.is_empty() {
            let mut lists = self.layers.iter().rev().map(|layer| layer.items(name));
            let written = lists.find(|list| !list.is_empty()).unwrap_or_default();
            if written.len() > 1000 {
                return Err(self.error(name, "has over 1,000 items"));
            }
            let mut bytes = 0;
            for value in written {
                let item = self.fill(name, &value.text)?;
                bytes += item.len();
                if bytes > placeholder::MAX_BYTES {
                    return Err(self.error(name, placeholder::TOO_LONG));
                }
                items.push(item);
            }
        }
        items.retain(|item| !item.trim().is_empty());
        items.into_iter().map(|item| self.check(name, item)).collect()
    }

    pub fn number<T: FromStr>(&self, name: &str) -> Result<Option<T>> {
        self.parsed(name, "a whole number in range", |text| text.parse().ok())
    }

    pub fn flag(&self, name: &str) -> Result<Option<bool>> {
        self.parsed(name, "true or false", |text| match text.to_lowercase().as_str() {
            "true" | "yes" | "on" | "1" => Some(true),
            "false" | "no" | "off" | "0" => Some(false),
            _ => None,
        })
    }

    /// A timeout. `None` also for zero or less, by which Java means no limit: this client needs a
    /// limit to notice a dead socket.
    pub fn timeout(&self, name: &str) -> Result<Option<Duration>> {
        let expected = "milliseconds, or a duration such as 10s or PT10S";
        let span = self.parsed(name, expected, duration)?.filter(|span| span.is_positive());
        Ok(span.map(|span| span.min(jiff::SignedDuration::from_hours(24)).unsigned_abs()))
    }

    pub fn parsed<T>(
        &self,
        name: &str,
        expected: &str,
        parse: impl FnOnce(&str) -> Option<T>,
    ) -> Result<Option<T>> {
        let wrong = || self.error(name, format_args!("must be {expected}"));
        // In properties, quotes are part of the value.
        let text = self.text(name)?;
        text.map(|text| parse(text.trim_matches(['"', '\''])).ok_or_else(wrong)).transpose()
    }

    /// Where the resource is that a setting names.
    pub fn locate(&self, name: &str, resource: &str) -> Result<Place<'a>> {
        self.input.locate(resource).ok_or_else(|| {
            let cure = format!("save a copy and name that, or skip it with {}", ignoring(name));
            self.error(name, format_args!("names something other than a local file; {cure}"))
        })
    }

    fn variable(&self, name: &str) -> Option<String> {
        self.is_spring.then(|| self.input.variables.relaxed(name)).flatten()
    }

    pub fn fill(&self, name: &str, text: &str) -> Result<String> {
        if !self.is_spring {
            return Ok(text.to_owned());
        }
        placeholder::fill_spring(text, &self.input.variables, self.layers)
            .map_err(|what| self.error(name, what))
    }

    /// Refuses a `text` that has a placeholder without a value, is encrypted, or is damaged.
    pub fn check(&self, name: &str, text: String) -> Result<String> {
        let start = text.trim_start();
        if let Some(complaint) = placeholder::complaint(&text) {
            Err(self.error(name, complaint))
        } else if start.starts_with("ENC(")
            || start.starts_with("{cipher}")
            || text.contains(":ENC(")
        {
            let cure = if self.is_spring {
                format!("set the environment variable {}", variable_name(name))
            } else {
                "write ${NAME} in its place, and set the environment variable NAME".to_owned()
            };
            let what = "is encrypted with ENC(...) or {cipher}, which only Java can undo";
            Err(self.error(name, format_args!("{what}; {cure} to the plain text")))
        } else if text.contains(char::REPLACEMENT_CHARACTER) {
            Err(self.error(name, "has bytes that are no text; save the file as UTF-8"))
        } else {
            Ok(text)
        }
    }
}

fn duration(text: &str) -> Option<jiff::SignedDuration> {
    let whole = |text: &str| text.parse::<i32>().ok().map(i64::from);
    let days = || text.strip_suffix(['d', 'D']).and_then(whole);
    (text.parse().ok().map(jiff::SignedDuration::from_millis))
        .or_else(|| days().map(|days| jiff::SignedDuration::from_hours(24 * days)))
        .or_else(|| text.to_lowercase().parse().ok())
}
