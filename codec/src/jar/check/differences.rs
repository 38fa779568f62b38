//! How two schemas differ, in plain words.

use std::collections::BTreeSet;

use crate::jar::statements::{ClassStatements, Statements};
use crate::schema::json::Mapper;
use crate::schema::syntax::print::{JsonText, Members};
use crate::schema::syntax::{Declaration, Keyword};

/// One line for each way in which the classes (`new`) differ from the file (`old`).
pub fn between(old: &Statements, new: &Statements) -> Vec<String> {
    let mut lines = Vec::new();
    let [old_roots, new_roots] = [&old.roots, &new.roots].map(BTreeSet::from_iter);
    for root in new_roots.difference(&old_roots) {
        lines.push(format!("{root}: it is not a root in the file"));
    }
    for root in old_roots.difference(&new_roots) {
        lines.push(format!("{root}: it is a root in the file, but this command does not name it"));
    }
    for name in old.classes.keys().filter(|name| !new.classes.contains_key(*name)) {
        lines.push(format!("{name}: the class was removed, or is no longer used"));
    }
    for (name, is) in &new.classes {
        let is_opaque = is.declaration.keyword == Keyword::Opaque;
        let changes = match old.classes.get(name) {
            None => vec!["the class was added".to_owned()],
            Some(was) if is_opaque && is.declaration.header() != was.declaration.header() => {
                vec!["the class was not found, or now customises how Kryo writes it".to_owned()]
            }
            Some(was) => {
                let is_enum = is.declaration.keyword == Keyword::Enum;
                let [two, three] = [Mapper::Two, Mapper::Three]
                    .map(|mapper| json(old.json_of(was, mapper), new.json_of(is, mapper), is_enum));
                let declared = declaration(&was.declaration, &is.declaration);
                [declared, serial(was, is), of_both_mappers(&two, &three)].concat()
            }
        };
        lines.extend(changes.iter().map(|change| format!("{name}: {change}")));
    }
    lines
}

enum Change<'a> {
    Added(&'a str),
    Removed,
    Altered { was: &'a str, is: &'a str },
}

fn find<'a>(members: &'a Members, name: &str) -> Option<&'a str> {
    members.iter().find(|(own, _)| own == name).map(|(_, detail)| detail.as_str())
}

fn changes<'a>(old: &'a Members, new: &'a Members) -> impl Iterator<Item = (&'a str, Change<'a>)> {
    let removed = old.iter().filter(|(name, _)| find(new, name).is_none());
    let others = new.iter().filter_map(|(name, is)| match find(old, name) {
        None => Some((name.as_str(), Change::Added(is))),
        Some(was) => (was != is).then_some((name.as_str(), Change::Altered { was, is })),
    });
    removed.map(|(name, _)| (name.as_str(), Change::Removed)).chain(others)
}

/// Whether the members that both have stand in another order.
fn is_reordered(old: &Members, new: &Members) -> bool {
    let shared = |own: &Members, other: &Members| -> Vec<String> {
        own.iter()
            .map(|(name, _)| name.clone())
            .filter(|name| find(other, name).is_some())
            .collect()
    };
    shared(old, new) != shared(new, old)
}

pub fn declaration(old: &Declaration, new: &Declaration) -> Vec<String> {
    let mut lines = Vec::new();
    if old.header() != new.header() {
        lines.push(format!("it was `{}`, and is now `{}`", old.header(), new.header()));
    }
    let fields = |class: &Declaration| -> Members {
        class.fields.iter().map(|it| (it.name.to_owned(), it.type_name.to_string())).collect()
    };
    lines.extend(changes(&fields(old), &fields(new)).map(|(name, change)| match change {
        Change::Added(of) => format!("the field {name} ({of}) was added"),
        Change::Removed => format!("the field {name} was removed"),
        Change::Altered { was, is } => format!("the field {name} changed from {was} to {is}"),
    }));
    let with_bodies = |class: &Declaration| -> Members {
        let constants = class.constants.iter();
        constants.map(|(name, body)| (name.to_string(), body.unwrap_or("").to_owned())).collect()
    };
    lines.extend(constants(&with_bodies(old), &with_bodies(new)));
    if let Some((was, is)) = first_moved(old, new) {
        lines.push(format!(
            "Kryo writes only a constant's position, so it would silently misread: Java's {is} as {was} with this file, and a pending {was} as {is}"
        ));
    }
    lines
}

fn constants(old: &Members, new: &Members) -> Vec<String> {
    let is_last = |name: &str| {
        let mut later = new.iter().skip_while(|(own, _)| own != name);
        later.all(|(own, _)| find(old, own).is_none())
    };
    let mut lines: Vec<_> = changes(old, new)
        .map(|(name, change)| match change {
            Change::Added(_) if is_last(name) => {
                format!("the constant {name} was added at the end")
            }
            Change::Added(_) => format!("the constant {name} was inserted"),
            Change::Removed => format!("the constant {name} was removed"),
            Change::Altered { .. } => format!("the class of the constant {name} changed"),
        })
        .collect();
    if is_reordered(old, new) {
        lines.push("the constants were reordered".to_owned());
    }
    lines
}

/// The old and the new constant at the first position where they differ.
pub fn first_moved<'a>(old: &'a Declaration, new: &'a Declaration) -> Option<(&'a str, &'a str)> {
    let positions = old.constants.iter().zip(&new.constants);
    positions.map(|(was, is)| (was.0, is.0)).find(|(was, is)| was != is)
}

fn serial(old: &ClassStatements, new: &ClassStatements) -> Vec<String> {
    let is_uid = |text: &str| !text.starts_with("refused");
    let line = match (&old.serial, &new.serial) {
        (was, is) if was == is => return Vec::new(),
        (None, _) => "it is now Serializable".to_owned(),
        (_, None) => "it is no longer Serializable".to_owned(),
        (Some(was), Some(is)) if is_uid(was) && is_uid(is) => {
            format!("its serialVersionUID changed from {was} to {is}")
        }
        (Some(was), Some(is)) => format!("its Java serialization changed from `{was}` to `{is}`"),
    };
    vec![line]
}

/// Joins the changes under Jackson 2 and Jackson 3. A line that holds for only one of them says so.
fn of_both_mappers(two: &[String], three: &[String]) -> Vec<String> {
    let shared_or = |line: &String, others: &[String], jackson| {
        if others.contains(line) {
            line.clone()
        } else {
            format!("under Jackson {jackson}, {line}")
        }
    };
    let only_three = three.iter().filter(|line| !two.contains(line));
    (two.iter().map(|line| shared_or(line, three, 2)))
        .chain(only_three.map(|line| shared_or(line, two, 3)))
        .collect()
}

fn json(old: JsonText, new: JsonText, is_enum: bool) -> Vec<String> {
    let whole = |json: &JsonText| match json {
        JsonText::Members(_) => "its members".to_owned(),
        JsonText::Whole(text) => format!("`{text}`"),
    };
    let (was, is) = match (old, new) {
        (was, is) if was == is => return Vec::new(),
        (JsonText::Members(was), JsonText::Members(is)) => (was, is),
        (was, is) => {
            return vec![format!("its JSON changed from {} to {}", whole(&was), whole(&is))];
        }
    };
    let bare = |detail: &str| detail.trim_start_matches("= ").to_owned();
    let mut lines: Vec<_> = changes(&was, &is)
        .filter_map(|(name, change)| match change {
            Change::Altered { was, is } if is_enum => {
                Some(format!("the JSON for {name} changed from {} to {}", bare(was), bare(is)))
            }
            _ if is_enum => None,
            Change::Added(_) => Some(format!("the JSON property {name} was added")),
            Change::Removed => Some(format!("the JSON property {name} was removed")),
            Change::Altered { was, is } => Some(format!(
                "the JSON property {name} changed from `{}` to `{}`",
                bare(was),
                bare(is)
            )),
        })
        .collect();
    if !is_enum && is_reordered(&was, &is) {
        lines.push("the JSON properties were reordered".to_owned());
    }
    lines
}
