//! Recognises what fastjson writes with class names, which no codec here reads or writes.

use serde::de::IgnoredAny;

use super::jackson::looks_like_class;

pub const NAME: &str = "fastjson";

/// Whether `bytes` have fastjson's `@type`, or its `L` after the digits of a `Long`.
pub fn is_likely(bytes: &[u8]) -> bool {
    let Ok(text) = str::from_utf8(bytes) else { return false };
    let container = text.strip_prefix("Set").unwrap_or(text);
    if !container.starts_with(['{', '[']) {
        return is_long(text);
    }
    let class = container.trim_start_matches('[').strip_prefix(r#"{"@type":""#);
    class.and_then(|rest| rest.split('"').next()).is_some_and(looks_like_class)
        || (container.split([':', ',', '[', ']', '}']).any(is_long)
            && serde_json::from_str::<IgnoredAny>(text).is_err())
}

fn is_long(word: &str) -> bool {
    let is_plain = |digits: &str| digits.parse::<i64>().is_ok_and(|it| it.to_string() == digits);
    word.strip_suffix('L').is_some_and(is_plain)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_json_and_text_are_not_taken_for_fastjson() {
        for text in ["1003L", "[-1L]", "Set[1L,2L]", r#"{"id":7L}"#, r#"[{"@type":"a.Task"}]"#] {
            assert!(is_likely(text.as_bytes()), "{text}");
        }
        let others = ["XL", "007L", "size:10L", r#"{"a":"b,10L,c"}"#, r#"{"@type":"Person"}"#];
        for text in others {
            assert!(!is_likely(text.as_bytes()), "{text}");
        }
    }
}
