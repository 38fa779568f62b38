//! Fills in `${...}`, by Redisson's rules or by Spring's.
//!
//! A placeholder without a value leaves a mark in the text. The mark is plain YAML wherever it
//! stands, and becomes an error only if we use the setting that holds it.

use std::collections::BTreeMap;
use std::fmt;

use super::document::Document;

/// A private-use character, on either side of the placeholder's name.
const MARK: char = '\u{10fffd}';
/// How the names of random values and of the JVM's own properties start.
const JAVAS_OWN: [&str; 6] = ["random.", "user.name", "user.home", "user.dir", "os.name", "java."];
const MAX_DEPTH: usize = 32;
pub(crate) const MAX_BYTES: usize = 4 << 20;
const MAX_LOOKUPS: usize = 10_000;

pub(crate) const TOO_LONG: &str = "has placeholders that expand to over 4 MiB";

/// The caller's variables, over the environment.
#[derive(Clone, Default)]
pub(crate) struct Variables {
    given: BTreeMap<String, String>,
    /// The given variables and the environment's, by the [`property_key`] of their names.
    by_property: BTreeMap<String, String>,
}

impl Variables {
    pub fn set(&mut self, name: String, value: String) {
        self.by_property.insert(property_key(&name), value.clone());
        self.given.insert(name, value);
    }

    pub fn with_environment(&self) -> Self {
        let mut all = self.clone();
        for (name, value) in std::env::vars_os() {
            if let (Some(name), Ok(value)) = (name.to_str(), value.into_string()) {
                all.by_property.entry(property_key(name)).or_insert(value);
            }
        }
        all
    }

    fn first_of(&self, names: &[&str]) -> Option<String> {
        let given = names.iter().find_map(|name| self.given.get(*name).cloned());
        given.or_else(|| names.iter().find_map(|name| std::env::var(name).ok()))
    }

    /// Spring finds `a.b-c` as `A_BC` and `A_B_C` too, in any letter case.
    pub fn relaxed(&self, name: &str) -> Option<String> {
        let spellings = [variable_name(name), variable_name(&name.replace('-', "_"))];
        self.first_of(&[name, &spellings[0], &spellings[1]]).or_else(|| {
            let mut loose = spellings.iter().filter(|_| is_kebab_case(name));
            loose.find_map(|name| self.by_property.get(&property_key(name)).cloned())
        })
    }

    /// Whether Java has a value for the name that no variable or file shows.
    fn is_javas_own(&self, name: &str) -> bool {
        JAVAS_OWN.iter().any(|start| name.starts_with(start))
            || (name.starts_with("vcap.") && self.relaxed("VCAP_SERVICES").is_some())
    }
}

fn property_key(name: &str) -> String {
    variable_name(name).trim_end_matches('_').to_owned()
}

/// Spring matches other spellings of a name only if the name is in kebab case.
fn is_kebab_case(name: &str) -> bool {
    !name.contains(|c: char| c == '_' || c.is_uppercase())
}

impl fmt::Debug for Variables {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.given.keys()).finish()
    }
}

/// The environment variable that overrides a Spring property.
pub(crate) fn variable_name(property: &str) -> String {
    property.replace(['-', ']'], "").replace(['.', '['], "_").to_uppercase()
}

pub(super) fn is_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
}

/// The error text for the first placeholder without a value in `text`, if there is one.
pub(crate) fn complaint(text: &str) -> Option<String> {
    let name = text.split(MARK).nth(1)?;
    Some(match name.strip_suffix(':') {
        _ if name == "@" => "has a Maven placeholder (@...@); use the copy of this file that the \
                             build writes to target/classes"
            .to_owned(),
        Some(name) if is_name(name) => format!(
            "has a placeholder for {name} that Redisson never fills in; write ${{NAME}} or \
             ${{NAME:-default}}, with no dash in the name and a default that is not empty"
        ),
        None if is_name(name) => format!("needs ${{{name}}}; set the environment variable {name}"),
        _ => "has a placeholder without a value; set its variable".to_owned(),
    })
}

/// Marks each `key: @name@` of a source tree, which is not YAML until Maven has filled it in.
pub(super) fn mark_maven(text: &str) -> String {
    let mark = |line: &str| {
        let (key, rest) = line.split_once(" @")?;
        let (name, rest) = rest.split_once('@')?;
        let starts_value = key.trim() == "-" || key.trim_end().ends_with(':');
        let unquoted = starts_value && !key.contains(['"', '\'']);
        (unquoted && is_name(name)).then(|| format!("{key} {MARK}@{MARK}{rest}"))
    };
    text.split_inclusive('\n').map(|line| mark(line).unwrap_or_else(|| line.to_owned())).collect()
}

/// Fills in `${NAME}` and `${NAME:-default}` in a whole file. `None` if the text grows too long.
pub(crate) fn fill_redisson(text: &str, variables: &Variables) -> Option<String> {
    let mut filled = String::new();
    for piece in text.split_inclusive(['}', '\n']) {
        let Some((before, body)) = piece.strip_suffix('}').and_then(|open| open.split_once("${"))
        else {
            filled += piece;
            continue;
        };
        let (name, default) = body.split_once(':').map_or((body, None), |(a, b)| (a, Some(b)));
        let usable = default.and_then(|text| text.strip_prefix('-')).filter(|d| !d.is_empty());
        filled += before;
        filled += &if !is_name(name) {
            format!("${{{body}}}")
        } else if name.contains('-') || default.is_some() != usable.is_some() {
            format!("{MARK}{name}:{MARK}")
        } else {
            let value = variables.first_of(&[name]).or_else(|| usable.map(str::to_owned));
            value.unwrap_or_else(|| format!("{MARK}{name}{MARK}"))
        };
        if filled.len() > MAX_BYTES {
            return None;
        }
    }
    Some(filled)
}

/// Fills in `${name}` and `${name:default}` in one value. They nest, and may name other properties.
pub(crate) fn fill_spring(
    text: &str,
    variables: &Variables,
    layers: &[Document],
) -> Result<String, &'static str> {
    Spring { variables, layers, bytes: 0, lookups: 0 }.fill(text, 0)
}

struct Spring<'a> {
    variables: &'a Variables,
    layers: &'a [Document],
    bytes: usize,
    lookups: usize,
}

impl Spring<'_> {
    fn fill(&mut self, mut text: &str, depth: usize) -> Result<String, &'static str> {
        if depth > MAX_DEPTH {
            return Err("has placeholders that refer to each other, or nest over 32 deep");
        }
        self.spend(text)?;
        let mut filled = String::new();
        while let Some((before, rest)) = text.split_once("${") {
            let Some((body, after)) = split_outside_braces(rest, '}') else { break };
            filled += before;
            filled += &self.value(body, depth + 1)?;
            text = after;
        }
        Ok(filled + text)
    }

    fn value(&mut self, body: &str, depth: usize) -> Result<String, &'static str> {
        self.lookups += 1;
        if self.lookups > MAX_LOOKUPS {
            return Err("expands to over 10,000 placeholders");
        }
        let split = split_outside_braces(body, ':');
        let name = self.fill(split.map_or(body, |(name, _)| name), depth)?;
        if let Some(value) = self.variables.relaxed(&name) {
            return self.spend(&value).map(|()| value);
        }
        // Other names must match exactly, so `redisHost: ${REDIS_HOST:x}` is no cycle.
        let loose = is_kebab_case(&name);
        let mut properties = self.layers.iter().rev().filter_map(|layer| layer.get(&name));
        let property = properties.find(|value| loose || value.name == name);
        let default =
            split.map(|(_, default)| default).filter(|_| !self.variables.is_javas_own(&name));
        match property.map(|value| value.text.as_str()).or(default) {
            Some(text) => self.fill(text, depth),
            None if name.contains(MARK) => Ok(name),
            None if is_name(&name) => Ok(format!("{MARK}{name}{MARK}")),
            None => Ok(format!("${{{body}}}")),
        }
    }

    fn spend(&mut self, text: &str) -> Result<(), &'static str> {
        self.bytes += text.len();
        if self.bytes > MAX_BYTES { Err(TOO_LONG) } else { Ok(()) }
    }
}

fn split_outside_braces(text: &str, separator: char) -> Option<(&str, &str)> {
    let mut depth = 0_usize;
    for (at, c) in text.char_indices() {
        match c {
            _ if c == separator && depth == 0 => {
                return Some((text.get(..at)?, text.get(at + 1..)?));
            }
            '{' => depth += 1,
            '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    None
}
