//! Reads YAML, and so JSON, into documents.
//!
//! It works on the parser's events, which keep a scalar's exact text and a mapping's class tag, and
//! whose errors quote no line of the file.

use std::collections::{HashMap, HashSet};
use std::fmt::Display;
use std::rc::Rc;

use serde_saphyr::granit_parser::{ErrorKind, Event, Parser, ScalarStyle, ScanError, Tag};

use super::document::Document;
use super::placeholder;
use crate::{Error, Result};

const MAX_DEPTH: usize = 64;
/// This and the next hold for a whole file, with its aliases expanded.
const MAX_NODES: usize = 200_000;
const MAX_FLAT_BYTES: usize = 16 << 20;

/// What a mapping does to an earlier one under the same key.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Repeats {
    Replace,
    Merge,
}

struct Node {
    shape: Shape,
    class: Option<String>,
    line: usize,
    depth: usize,
    size: usize,
    /// A mapping's keys and values alternate.
    children: Vec<Rc<Node>>,
}

#[derive(PartialEq)]
enum Shape {
    Text(String),
    List,
    Map,
}

pub(crate) fn parse(origin: &str, text: &str, repeats: Repeats) -> Result<Vec<Document>> {
    let text = placeholder::mark_maven(text);
    let (origin, mut budget) = (Rc::from(origin), MAX_FLAT_BYTES);
    let mut documents = Vec::new();
    for root in trees(&origin, &text)?.iter().filter(|root| root.shape == Shape::Map) {
        let mut document = Document::new(&origin);
        flatten(root, "", repeats, &mut document, &mut budget)?;
        documents.push(document);
    }
    Ok(documents)
}

fn trees(origin: &str, text: &str) -> Result<Vec<Rc<Node>>> {
    let mut anchors = HashMap::new();
    let mut open: Vec<(usize, Node)> = Vec::new();
    let (mut roots, mut nodes) = (Vec::new(), 0);
    for event in Parser::new_from_str(text) {
        let (event, span) = event.map_err(|error| malformed(origin, &error))?;
        let line = span.start.line();
        let new = |shape, tag: Option<&Tag>| {
            let class = tag.filter(|tag| !tag.is_yaml_core_schema()).map(class_name);
            Node { shape, class, line, depth: 1, size: 1, children: Vec::new() }
        };
        let (anchor, node) = match event {
            Event::SequenceStart { anchor_id, tag, .. } => {
                open.push((anchor_id, new(Shape::List, tag.as_deref())));
                continue;
            }
            Event::MappingStart { anchor_id, tag, .. } => {
                open.push((anchor_id, new(Shape::Map, tag.as_deref())));
                continue;
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => match open.pop() {
                Some((anchor, node)) => (anchor, Rc::new(node)),
                None => continue,
            },
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let is_null = matches!(style, ScalarStyle::Plain { .. })
                    && matches!(&*value, "~" | "null" | "Null" | "NULL");
                let text = if is_null { String::new() } else { value.into_owned() };
                (anchor_id, Rc::new(new(Shape::Text(text), tag.as_deref())))
            }
            Event::Alias { anchor_id, .. } => {
                let node: &Rc<Node> = anchors
                    .get(&anchor_id)
                    .ok_or_else(|| fault(origin, line, "an alias is inside its own anchor"))?;
                nodes += node.size - 1;
                (0, Rc::clone(node))
            }
            _ => continue,
        };
        nodes += 1;
        if nodes > MAX_NODES {
            return Err(fault(origin, line, "over 200,000 keys and values, counting aliases"));
        }
        if node.depth + open.len() > MAX_DEPTH {
            return Err(fault(origin, line, "nested over 64 deep"));
        }
        if anchor != 0 {
            anchors.insert(anchor, Rc::clone(&node));
        }
        match open.last_mut() {
            Some((_, parent)) => {
                parent.depth = parent.depth.max(node.depth + 1);
                parent.size += node.size;
                parent.children.push(node);
            }
            None => roots.push(node),
        }
    }
    Ok(roots)
}

/// `!<name>`, `!name` and `!!name` all name a Java class.
fn class_name(tag: &Tag) -> String {
    tag.suffix().trim_start_matches("tag:yaml.org,2002:").to_owned()
}

/// Adds `node` to `document` under `name`, and its children under dotted names. A class tag becomes
/// a `class` entry, which is how Redisson's JSON spells it.
fn flatten(
    node: &Node,
    name: &str,
    repeats: Repeats,
    document: &mut Document,
    budget: &mut usize,
) -> Result<()> {
    let text = node.text().unwrap_or_default();
    let cost = name.len() + text.len() + node.class.as_ref().map_or(0, String::len);
    *budget = budget.checked_sub(cost).ok_or_else(|| {
        fault(&document.origin, node.line, "over 16 MiB of names and values, counting aliases")
    })?;
    // Text copied from a web page has no-break spaces, and YAML takes them for letters.
    let lost_key = text.split_once(":\u{a0}").is_some_and(|(key, _)| placeholder::is_name(key));
    if lost_key || name.contains('\u{a0}') {
        return Err(fault(&document.origin, node.line, "a no-break space; type a plain one"));
    }
    if repeats == Repeats::Replace || node.shape == Shape::List {
        document.remove(name);
    }
    if let Some(class) = &node.class {
        document.insert(&format!("{name}.class"), class, node.line);
    }
    if node.children.is_empty() {
        document.insert(name, text, node.line);
    } else if node.shape == Shape::List {
        for (index, item) in node.children.iter().enumerate() {
            flatten(item, &format!("{name}[{index}]"), repeats, document, budget)?;
        }
    } else {
        let dot = if name.is_empty() { "" } else { "." };
        for (key, value) in node.entries() {
            flatten(value, &format!("{name}{dot}{key}"), repeats, document, budget)?;
        }
    }
    Ok(())
}

impl Node {
    fn text(&self) -> Option<&str> {
        match &self.shape {
            Shape::Text(text) => Some(text),
            _ => None,
        }
    }

    /// A mapping's own entries, and then those that `<<` adds to them.
    fn entries(&self) -> Vec<(&str, &Node)> {
        let pairs = self.children.iter().step_by(2).zip(self.children.iter().skip(1).step_by(2));
        let (merges, mut entries): (Vec<_>, Vec<_>) = pairs
            .filter_map(|(key, value)| Some((key.text()?, &**value)))
            .partition(|(key, _)| *key == "<<");
        let mut seen: HashSet<_> = entries.iter().map(|(key, _)| *key).collect();
        for (_, merge) in merges {
            let sources = match merge.shape {
                Shape::List => merge.children.iter().map(Rc::as_ref).collect(),
                _ => vec![merge],
            };
            let inherited = sources.into_iter().flat_map(Node::entries);
            entries.extend(inherited.filter(|(key, _)| seen.insert(*key)));
        }
        entries
    }
}

fn malformed(origin: &str, error: &ScanError) -> Error {
    let cause = match error.kind() {
        // The parser would show the character, which may start a password.
        ErrorKind::UnexpectedCharacter { .. } | ErrorKind::UnknownAnchor => {
            "a value that starts with a symbol needs quotes".to_owned()
        }
        _ => error.info(),
    };
    fault(origin, error.marker().line(), format_args!("not valid YAML in UTF-8: {cause}"))
}

fn fault(origin: &str, line: usize, what: impl Display) -> Error {
    Error::invalid(format_args!("{origin}, line {line}: {what}"))
}
