//! Finds where our payload differs from Java's, and whether Java would still read the same value.

use std::collections::HashMap;
use std::fmt;

use super::SerialVersions;
use super::part::{Content, Entry, Part, TimeSpelling, Weight, is_same_sequence};
use crate::redact::brief;

/// One place where two payloads differ. See [`Comparable::difference`](super::Comparable::difference).
///
/// It displays as the place and what each side has there.
#[derive(Clone, Debug)]
#[doc(hidden)]
pub struct Difference {
    /// The path of the field, such as `lines[0].price`. It is empty for the whole value.
    field: String,
    what: String,
    is_readable: bool,
}

impl Difference {
    /// Whether Java still reads our payload as the same value.
    pub fn is_readable(&self) -> bool {
        self.is_readable
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.field.as_str() {
            "" => f.write_str(&self.what),
            field => write!(f, "in `{field}`, {}", self.what),
        }
    }
}

pub fn find(javas: &Part, ours: &Part) -> Option<Difference> {
    let mut walk = Walk::default();
    walk.parts(javas, ours);
    walk.worst
}

/// Java refuses a class whose `serialVersionUID` is not its own.
pub fn in_versions(javas: &SerialVersions, ours: &SerialVersions) -> Option<Difference> {
    let differs = |(class, version): (&String, &i64)| {
        let other = ours.get(class).filter(|other| *other != version && !class.starts_with('['))?;
        let what = format!(
            "Java has the serialVersionUID {version} for {} and Rust writes {other}; make the schema again",
            brief(class)
        );
        Some(Difference { field: String::new(), what, is_readable: false })
    };
    javas.iter().find_map(differs)
}

#[derive(Clone, Copy, PartialEq)]
enum ForJava {
    SameValue,
    OtherValue,
}

#[derive(Default)]
struct Walk {
    path: Vec<String>,
    worst: Option<Difference>,
}

impl Walk {
    fn found(&mut self, outcome: ForJava, what: impl FnOnce() -> String) {
        let is_readable = outcome == ForJava::SameValue;
        if self.worst.as_ref().is_none_or(|worst| worst.is_readable && !is_readable) {
            let field = brief(self.path.concat().trim_start_matches('.'));
            self.worst = Some(Difference { field, what: what(), is_readable });
        }
    }

    fn within(&mut self, step: String, compare: impl FnOnce(&mut Self)) {
        self.path.push(step);
        compare(self);
        self.path.pop();
    }

    fn parts(&mut self, javas: &Part, ours: &Part) {
        let contrast = || format!("Java has {} and Rust writes {}", shown(javas), shown(ours));
        let has_null = [javas, ours].iter().any(|part| matches!(part.content, Content::Null));
        if javas.spelling.class != ours.spelling.class && !has_null {
            self.found(of_classes(javas, ours, self.path.is_empty()), || {
                format!("Java has {} and Rust writes {}", class_of(javas), class_of(ours))
            });
        }
        match (&javas.content, &ours.content) {
            (Content::Entries(_), _) if javas.spelling.is_paired && !ours.spelling.is_paired => {
                self.found(ForJava::OtherValue, || {
                    "Java names the class in a wrapper array, as the codec jackson-array does"
                        .into()
                })
            }
            (_, Content::Entries(_)) if ours.spelling.is_paired && !javas.spelling.is_paired => {
                self.found(ForJava::OtherValue, || {
                    "Rust names the class in a wrapper array, and Java does not".into()
                })
            }
            (Content::Entries(a), Content::Entries(b)) => self.entries(a, b),
            (Content::List(a) | Content::Set(a), Content::List(b) | Content::Set(b))
                if a.len() == b.len() =>
            {
                if !is_same_sequence(a, b) && javas.is_same(ours) {
                    return self
                        .found(ForJava::SameValue, || "the members are in another order".into());
                }
                for (position, (a, b)) in a.iter().zip(b).enumerate() {
                    self.within(format!("[{position}]"), |walk| walk.parts(a, b));
                }
            }
            _ if !javas.is_same(ours) => self.found(ForJava::OtherValue, contrast),
            _ if javas.spelling.text != ours.spelling.text => {
                self.found(of_spellings(javas, ours), contrast)
            }
            _ => {}
        }
    }

    fn entries(&mut self, javas: &[Entry], ours: &[Entry]) {
        let by_key = |entries: &'_ [Entry]| -> HashMap<u64, usize> {
            entries.iter().enumerate().map(|(at, entry)| (entry.key.fingerprint, at)).collect()
        };
        let in_ours = by_key(ours);
        let in_javas = by_key(javas);
        let if_missing = |entry: &Entry| {
            if entry.weight == Weight::Full { ForJava::OtherValue } else { ForJava::SameValue }
        };
        let mut places = Vec::new();
        for entry in javas {
            let place = in_ours.get(&entry.key.fingerprint).copied();
            places.extend(place);
            self.within(step(entry), |walk| match place.map(|at| &ours[at]) {
                Some(other) => {
                    walk.parts(&entry.key, &other.key);
                    walk.parts(&entry.value, &other.value);
                }
                None => walk.found(if_missing(entry), || {
                    format!("Java has {} and Rust writes nothing", shown(&entry.value))
                }),
            });
        }
        for entry in ours.iter().filter(|entry| !in_javas.contains_key(&entry.key.fingerprint)) {
            let what = || format!("Java has nothing and Rust writes {}", shown(&entry.value));
            self.within(step(entry), |walk| walk.found(if_missing(entry), what));
        }
        if !places.is_sorted() {
            self.found(ForJava::SameValue, || "the entries are in another order".into());
        }
    }
}

fn of_classes(javas: &Part, ours: &Part, is_root: bool) -> ForJava {
    let classes = [javas, ours].map(|part| part.spelling.class.as_str());
    let is_array = |class: &str| class.starts_with('[');
    let is_readable = match (&javas.content, &ours.content) {
        // Jackson leaves out the class of a final object or container, and yet needs that class to read
        // a whole payload.
        (Content::Entries(_) | Content::List(_) | Content::Set(_), _) if classes[0].is_empty() => {
            is_root && javas.identity.is_some() && javas.identity == ours.identity
        }
        _ if classes.contains(&"") => false,
        // Java's code may cast to a class of its own, but hardly to one of the JDK's containers.
        _ if javas.spelling.is_open && !classes[0].starts_with("java.util.") => false,
        (Content::List(_), Content::List(_)) => is_array(classes[0]) == is_array(classes[1]),
        (Content::Set(_), Content::Set(_)) => true,
        (Content::List(_) | Content::Set(_), Content::List(_) | Content::Set(_)) => {
            !javas.spelling.is_open
        }
        (Content::Entries(_), Content::Entries(_)) => javas.identity == ours.identity,
        _ => {
            javas.spelling.time.is_some() && ours.spelling.time.is_some() && !javas.spelling.is_open
        }
    };
    if is_readable { ForJava::SameValue } else { ForJava::OtherValue }
}

/// What Java reads where both have the same value in different text. A mapper with a date pattern reads
/// no other text.
fn of_spellings(javas: &Part, ours: &Part) -> ForJava {
    match (javas.spelling.time, ours.spelling.time) {
        (_, Some(TimeSpelling::Pattern))
        | (Some(TimeSpelling::Pattern), Some(TimeSpelling::Iso)) => ForJava::OtherValue,
        _ => ForJava::SameValue,
    }
}

fn step(entry: &Entry) -> String {
    match &entry.key.content {
        Content::Text(name) => format!(".{name}"),
        _ => format!("[{}]", shown(&entry.key)),
    }
}

fn class_of(part: &Part) -> String {
    match part.spelling.class.as_str() {
        "" => "no class".to_owned(),
        class => format!("a {}", brief(class)),
    }
}

fn shown(part: &Part) -> String {
    match &part.content {
        Content::Null => "null".to_owned(),
        Content::Bytes(bytes) => format!("{} bytes", bytes.len()),
        Content::List(items) | Content::Set(items) => format!("{} members", items.len()),
        Content::Entries(_) => "an object".to_owned(),
        _ => format!("`{}`", brief(&part.spelling.text)),
    }
}
