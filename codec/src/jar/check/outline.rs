//! A schema file as plain words, without its comments and spacing. The codec has already parsed it.

use std::collections::{BTreeMap, BTreeSet};

const PUNCTUATION: &str = "{}<>[],;?=";

/// Members by name, in their order.
pub type Members = Vec<(String, String)>;

#[derive(Default)]
pub struct Outline {
    pub is_version_1: bool,
    pub roots: BTreeSet<String>,
    pub classes: BTreeMap<String, Declaration>,
    pub serials: BTreeMap<String, String>,
    /// By the class, and `json` or `json3`.
    pub json: BTreeMap<(String, String), Json>,
}

#[derive(Clone, Default)]
pub struct Declaration {
    /// All that stands before the members.
    pub header: String,
    pub superclass: Option<String>,
    /// Each with its type.
    pub fields: Members,
    /// The fields that Jackson writes, each with its quoted name.
    pub json_names: Members,
    /// Each with the class of its body, or nothing.
    pub constants: Members,
}

#[derive(Clone, PartialEq)]
pub enum Json {
    Members(Members),
    /// `value`, `verbatim` or `refused`, and what follows.
    Whole(String),
}

fn words(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    let mut rest = text.trim_start();
    while !rest.is_empty() {
        let mut strings = serde_json::Deserializer::from_str(rest).into_iter::<serde_json::Value>();
        let length = if rest.starts_with("//") || rest.starts_with('#') {
            rest.find(['\n', '\r']).unwrap_or(rest.len())
        } else if let Some(Ok(string)) = rest.starts_with('"').then(|| strings.next()).flatten() {
            words.push(string.to_string());
            strings.byte_offset()
        } else {
            let end = rest.find(|c: char| c.is_whitespace() || PUNCTUATION.contains(c));
            let end = end.map_or(rest.len(), |end| end.max(1));
            words.push(rest[..end].to_owned());
            end
        };
        rest = rest[length..].trim_start();
    }
    words
}

/// With the spaces that Java would have.
fn joined(words: &[&str]) -> String {
    let mut text = String::new();
    for word in words {
        if !text.is_empty() && !text.ends_with('<') && !["<", ">", "[", "]", ","].contains(word) {
            text.push(' ');
        }
        text.push_str(word);
    }
    text
}

impl Outline {
    pub fn new(text: &str) -> Self {
        let words = words(text);
        let words: Vec<_> = words.iter().map(String::as_str).collect();
        let mut outline = Self { is_version_1: words.get(2) == Some(&"1"), ..Self::default() };
        let mut rest = words.get(3..).unwrap_or_default();
        while let Some(end) = rest.iter().position(|word| matches!(*word, ";" | "{")) {
            let closing =
                rest.iter().position(|word| *word == if rest[end] == "{" { "}" } else { ";" });
            let closing = closing.unwrap_or(end).max(end);
            let body = rest.get(end + 1..closing).unwrap_or_default();
            let members: Vec<_> =
                body.split(|word| *word == ";").filter(|it| !it.is_empty()).collect();
            outline.add(&rest[..end], &members);
            rest = &rest[closing + 1..];
        }
        outline
    }

    fn add(&mut self, head: &[&str], members: &[&[&str]]) {
        match head {
            ["root", name @ ..] => _ = self.roots.insert(joined(name)),
            ["serial", name, rest @ ..] => {
                _ = self.serials.insert((*name).to_owned(), joined(rest))
            }
            ["json", "json3", rest @ ..] | ["json3", "json", rest @ ..] if !rest.is_empty() => {
                self.add_json("json", rest, members);
                self.add_json("json3", rest, members);
            }
            [keyword @ ("json" | "json3"), rest @ ..] => self.add_json(keyword, rest, members),
            ["final" | "abstract", _, name, ..] | [_, name, ..] => {
                self.classes.insert((*name).to_owned(), Declaration::new(head, members));
            }
            _ => {}
        }
    }

    fn add_json(&mut self, keyword: &str, head: &[&str], members: &[&[&str]]) {
        let json = match head {
            [_] => Json::Members(members.iter().filter_map(|member| named(member)).collect()),
            _ => Json::Whole(joined(head.get(1..).unwrap_or_default())),
        };
        self.json.insert((joined(head.get(..1).unwrap_or_default()), keyword.to_owned()), json);
    }

    /// The statement of a class, or what its declaration implies in place of one.
    pub fn json_of(&self, class: &str, keyword: &str) -> Json {
        if let Some(stated) = self.json.get(&(class.to_owned(), keyword.to_owned())) {
            return stated.clone();
        }
        let own = self.classes.get(class);
        let lineage = std::iter::successors(own, |it| self.classes.get(it.superclass.as_ref()?));
        let mut members = Members::new();
        let mut hidden = BTreeSet::new();
        for declaration in lineage.take(self.classes.len()) {
            let shown = declaration.json_names.iter().filter(|(field, _)| !hidden.contains(field));
            members.extend(shown.map(|(field, name)| (name.clone(), format!("= {field}"))));
            hidden.extend(declaration.fields.iter().map(|(field, _)| field));
        }
        if keyword == "json" || !own.is_some_and(|own| own.header.starts_with("record ")) {
            members
                .sort_by_key(|(name, _)| name.trim_matches('"').encode_utf16().collect::<Vec<_>>());
        }
        let constants = own.iter().flat_map(|own| &own.constants);
        members.extend(constants.map(|(name, _)| (name.clone(), format!("= \"{name}\""))));
        Json::Members(members)
    }
}

fn named(member: &[&str]) -> Option<(String, String)> {
    let (name, rest) = member.split_first()?;
    Some(((*name).to_owned(), joined(rest)))
}

impl Declaration {
    pub fn is_opaque(&self) -> bool {
        self.header.starts_with("opaque ")
    }

    fn new(head: &[&str], members: &[&[&str]]) -> Self {
        let mut declaration = Self { header: joined(head), ..Self::default() };
        let mut depth = 0;
        for pair in head.windows(2) {
            match pair[0] {
                "<" => depth += 1,
                ">" => depth -= 1,
                "extends" if depth == 0 => declaration.superclass = Some(pair[1].to_owned()),
                _ => {}
            }
        }
        for member in members {
            if head.first() == Some(&"enum") {
                declaration.constants.extend(named(member));
                continue;
            }
            let (of, name, json_name) = match member {
                [of @ .., name, "json", "ignore"] if !of.is_empty() => (of, name, None),
                [of @ .., name, "json", given] if !of.is_empty() => {
                    (of, name, Some((*given).to_owned()))
                }
                [of @ .., name] => (of, name, Some(format!("\"{name}\""))),
                [] => continue,
            };
            declaration.fields.push(((*name).to_owned(), joined(of)));
            declaration.json_names.extend(json_name.map(|given| ((*name).to_owned(), given)));
        }
        declaration
    }
}
