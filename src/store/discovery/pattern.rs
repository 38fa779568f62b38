//! A pattern for the names of queues.

use std::fmt;

use crate::store::Prefix;
use crate::store::keys::MAX_NAME_BYTES;
use crate::{Error, Result};

/// A glob pattern: `*` is any text, `?` any one character, and `[a-z]` or `[!a-z]` one of a set. All
/// else stands for itself, braces too.
#[derive(Clone, Debug)]
pub(crate) struct NamePattern(glob::Pattern);

impl NamePattern {
    /// The pattern is for names without the client's `prefix`.
    pub(crate) fn parse(text: &str, prefix: &Prefix) -> Result<Self> {
        let refuse = |why: &dyn fmt::Display| {
            Error::invalid(format_args!("{text:?} is not a valid pattern: {why}"))
        };
        if text.len() > MAX_NAME_BYTES {
            let message = format_args!("a pattern is limited to {MAX_NAME_BYTES} bytes");
            return Err(Error::invalid(message));
        }
        let short = text.strip_prefix(&prefix.text).filter(|_| prefix.unless_present);
        let short = short.unwrap_or(text);
        if short.is_empty() {
            return Err(refuse(&"it is empty"));
        }
        // These would be accepted, and mean something else than in Redis or in a shell.
        if short.contains("**") {
            return Err(refuse(&"write one *, which matches any text"));
        } else if short.contains("[^") {
            return Err(refuse(&"write [!...] for any character that is not in a set"));
        } else if ["\\*", "\\?", "\\["].iter().any(|escape| short.contains(escape)) {
            return Err(refuse(&"write [*], [?] or [[] for the character itself"));
        }
        let pattern = glob::Pattern::new(short);
        pattern.map(Self).map_err(|_| refuse(&"a [ starts no complete set, such as [a-z]"))
    }

    pub(crate) fn matches(&self, name: &str) -> bool {
        self.0.matches(name)
    }

    pub(crate) fn as_str(&self) -> &str {
        self.0.as_str()
    }

    /// A pattern in Redis's own syntax, which matches at least the full names that this one does.
    pub(super) fn for_redis(&self, prefix: &Prefix) -> String {
        let start = self.as_str().split(['*', '?', '[']).next().unwrap_or_default();
        let mut pattern = String::new();
        for letter in prefix.text.chars().chain(start.chars()) {
            if "*?[]\\".contains(letter) {
                pattern.push('\\');
            }
            pattern.push(letter);
        }
        pattern + "*"
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(test_support::seeded())]

        #[test]
        fn a_pattern_is_refused_or_matches_only_names_with_its_start(
            text in r"[a{}*?\[\]!^\\订/-]{0,6}",
            name in r"[a{}*?\[\]!\\订/-]{0,6}",
        ) {
            if let Ok(pattern) = NamePattern::parse(&text, &Prefix::default()) {
                let start = text.split(['*', '?', '[']).next().unwrap();
                prop_assert!(!pattern.matches(&name) || name.starts_with(start));
            }
        }

        #[test]
        fn a_star_matches_any_text(start in "[a{}:订/.]{0,4}", rest in ".{0,6}") {
            let pattern = NamePattern::parse(&format!("{start}*"), &Prefix::default()).unwrap();
            prop_assert!(pattern.matches(&(start + &rest)));
        }
    }
}
