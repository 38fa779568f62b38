//! Keeps the content of a value out of errors, which end up in logs.

/// The word that serde puts before a value that it quotes, and our words for a value of that kind.
const FOUND: [(&str, &str); 8] = [
    ("boolean", "a boolean"),
    ("integer", "an integer"),
    ("floating point", "a decimal number"),
    ("character", "a character"),
    ("string", "a string"),
    ("sequence", "a list"),
    ("map", "a map"),
    ("null", "null"),
];

/// The starts of the messages that can be kept whole, since they name only types, fields and sizes. The
/// last two are from `limits`.
const HARMLESS: [&str; 8] = [
    "missing field `",
    "duplicate field `",
    "invalid length ",
    "data did not match any variant of ",
    "can only flatten structs and maps",
    "cannot serialize tagged newtype variant ",
    "the value is nested deeper than the limit of ",
    "the value expands past its limit of ",
];

/// A message of serde, or of a type's own `Serialize` or `Deserialize`, without the value.
pub fn serde_message(message: &str) -> String {
    if HARMLESS.iter().any(|start| message.starts_with(start)) {
        return brief(message);
    }
    // The value comes first and may hold the separator, so the last one is serde's.
    let expected = |separator| message.rsplit_once(separator).map(|(_, rest)| brief(rest));
    if let Some(found) = message.strip_prefix("invalid type: ") {
        let kind = FOUND.iter().find(|(start, _)| found.starts_with(start));
        let kind = kind.map_or("another kind of value", |(_, kind)| kind);
        return format!("expected {}, found {kind}", expected(", expected ").unwrap_or_default());
    }
    if message.starts_with("invalid value: ") {
        return format!(
            "expected {}, found a value that does not fit",
            expected(", expected ").unwrap_or_default()
        );
    }
    for what in ["variant", "field"] {
        if message.starts_with(&format!("unknown {what} `")) {
            let has_none = message.ends_with(&format!("`, there are no {what}s"));
            let known = expected("`, expected ").filter(|_| !has_none);
            return format!("unknown {what}, expected {}", known.as_deref().unwrap_or("none"));
        }
    }
    "the Rust type refuses the value (its own message is left out, since it may quote the value)"
        .to_owned()
}

/// An error of serde_json, without the value.
pub fn json_message(error: &serde_json::Error) -> String {
    let message = error.to_string();
    if !error.is_data() {
        return message;
    }
    let place = format!(" at line {} column {}", error.line(), error.column());
    match message.strip_suffix(&place) {
        Some(message) => format!("{},{place}", serde_message(message)),
        None => serde_message(&message),
    }
}

/// A class's name from a payload, if it looks like one. A reader that has lost its place may take part
/// of the value for a name.
pub fn class_name(name: &str) -> String {
    let is_name = name.chars().all(|c| c.is_alphanumeric() || "._$[;<,>".contains(c));
    if is_name { brief(name) } else { "(a malformed name)".to_owned() }
}

/// Shortens a name and replaces its control characters, so that it fits one line of a log.
pub fn brief(text: &str) -> String {
    let mut chars =
        text.chars().map(|c| if c.is_control() { char::REPLACEMENT_CHARACTER } else { c });
    let mut start: String = chars.by_ref().take(300).collect();
    if chars.next().is_some() {
        start.push_str("...");
    }
    start
}
