//! How two schemas differ, in plain words.

use super::outline::{Declaration, Json, Members, Outline};

/// One line for each way in which the classes (`new`) differ from the file (`old`).
pub fn between(old: &Outline, new: &Outline) -> Vec<String> {
    let mut lines = Vec::new();
    for root in new.roots.difference(&old.roots) {
        lines.push(format!("{root}: it is not a root in the file"));
    }
    for root in old.roots.difference(&new.roots) {
        lines.push(format!("{root}: it is a root in the file, but this command does not name it"));
    }
    for name in old.classes.keys().filter(|name| !new.classes.contains_key(*name)) {
        lines.push(format!("{name}: the class was removed, or is no longer used"));
    }
    for (name, is) in &new.classes {
        let changes = match old.classes.get(name) {
            None => vec!["the class was added".to_owned()],
            Some(_) if is.is_opaque() && is.header != old.classes[name].header => {
                vec!["the class was not found, or now customises how Kryo writes it".to_owned()]
            }
            Some(was) => {
                [declaration(was, is), serial(name, old, new), json(name, old, new)].concat()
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
    if old.header != new.header {
        lines.push(format!("it was `{}`, and is now `{}`", old.header, new.header));
    }
    lines.extend(changes(&old.fields, &new.fields).map(|(name, change)| match change {
        Change::Added(of) => format!("the field {name} ({of}) was added"),
        Change::Removed => format!("the field {name} was removed"),
        Change::Altered { was, is } => format!("the field {name} changed from {was} to {is}"),
    }));
    lines.extend(constants(&old.constants, &new.constants));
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
    if let Some((was, is)) = first_moved(old, new) {
        lines.push(format!(
            "Kryo writes only a constant's position, so it would silently misread: Java's {is} as {was} with this file, and a pending {was} as {is}"
        ));
    }
    lines
}

/// The old and the new constant at the first position where they differ.
pub fn first_moved<'a>(old: &'a Members, new: &'a Members) -> Option<(&'a str, &'a str)> {
    old.iter().zip(new).map(|(was, is)| (&*was.0, &*is.0)).find(|(was, is)| was != is)
}

fn serial(class: &str, old: &Outline, new: &Outline) -> Vec<String> {
    let is_uid = |text: &str| !text.starts_with("refused");
    let line = match (old.serials.get(class), new.serials.get(class)) {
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

fn json(class: &str, old: &Outline, new: &Outline) -> Vec<String> {
    let two = json_under("json", class, old, new);
    let three = json_under("json3", class, old, new);
    let shared_or = |line: &String, others: &[String], jackson| {
        if others.contains(line) {
            line.clone()
        } else {
            format!("under Jackson {jackson}, {line}")
        }
    };
    let only_three = three.iter().filter(|line| !two.contains(line));
    (two.iter().map(|line| shared_or(line, &three, 2)))
        .chain(only_three.map(|line| shared_or(line, &two, 3)))
        .collect()
}

fn json_under(keyword: &str, class: &str, old: &Outline, new: &Outline) -> Vec<String> {
    let whole = |json: &Json| match json {
        Json::Members(_) => "its members".to_owned(),
        Json::Whole(text) => format!("`{text}`"),
    };
    let (was, is) = match (old.json_of(class, keyword), new.json_of(class, keyword)) {
        (was, is) if was == is => return Vec::new(),
        (Json::Members(was), Json::Members(is)) => (was, is),
        (was, is) => {
            return vec![format!("its JSON changed from {} to {}", whole(&was), whole(&is))];
        }
    };
    let is_enum = new.classes.get(class).is_some_and(|it| it.header.starts_with("enum "));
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
