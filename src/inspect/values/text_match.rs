//! Compares what an operator has typed with a text, a field's value or undecoded bytes.

use memchr::memmem;

/// From here on come the scripts of East Asia, which put no space between words.
const UNSPACED: char = '\u{2e80}';

/// A text in which each `*` stands for any run of characters.
pub(super) struct Pattern {
    typed: String,
    /// In ASCII lower case.
    lower: String,
    /// If the text is a number, the bytes that Kryo writes for that `int` or `long`.
    kryo_number: Option<Vec<u8>>,
}

impl Pattern {
    pub(super) fn new(text: &str) -> Self {
        // One byte would be found in any payload.
        let kryo_number = text.parse().ok().map(varint).filter(|bytes| bytes.len() > 1);
        Self { typed: text.to_owned(), lower: text.to_ascii_lowercase(), kryo_number }
    }

    pub(super) fn as_str(&self) -> &str {
        &self.typed
    }

    /// Whether the pattern occurs in `text` as whole words, with ASCII letters in either case.
    pub(super) fn is_in(&self, text: &str) -> bool {
        let lower = text.to_ascii_lowercase();
        occurs(&self.lower, lower.as_bytes(), |at| may_start(text, at), |at| may_end(text, at))
    }

    /// Whether the pattern is all of `text`, in the same letter case.
    pub(super) fn is_exactly(&self, text: &str) -> bool {
        spans(&self.typed, text)
    }

    /// Whether the pattern is all of `text`, with ASCII letters in either case.
    pub(super) fn is_ignoring_case(&self, text: &str) -> bool {
        spans(&self.lower, &text.to_ascii_lowercase())
    }

    /// Whether the pattern is all of `number`, which may also be true, false or null. Zeros at the
    /// end of a fraction do not count.
    pub(super) fn is_number(&self, number: &str) -> bool {
        self.is_ignoring_case(number) || without_end_zeros(&self.typed) == without_end_zeros(number)
    }

    /// Whether the pattern may be in a payload that does not decode, such as a Kryo object without
    /// a schema. Nothing marks where a field starts or ends there, so a neighbouring byte rules a
    /// match out only if it is surely a part of the same word.
    pub(super) fn may_be_in_bytes(&self, bytes: &[u8]) -> bool {
        if self.kryo_number.as_ref().is_some_and(|number| memmem::find(bytes, number).is_some()) {
            return true;
        }
        let mut text = if self.lower.is_ascii() { with_kryo_endings(bytes) } else { bytes.into() };
        text.make_ascii_lowercase();
        let continues = |at: usize| match (text[..at].last(), text.get(at)) {
            (Some(b'0'..=b'9'), Some(next)) => next.is_ascii_digit(),
            (Some(b'a'..=b'z'), Some(next)) => next.is_ascii_lowercase(),
            _ => false,
        };
        // A lone letter or digit before the match may be the last byte of a binary number, so it
        // takes two printable bytes to rule the match out.
        let starts = |at: usize| !(at >= 2 && continues(at) && text[at - 2].is_ascii_graphic());
        self.lower.len() > 1 && occurs(&self.lower, &text, starts, |at| !continues(at))
    }
}

/// Whether `pattern` matches all of `text`.
fn spans(pattern: &str, text: &str) -> bool {
    occurs(pattern, text.as_bytes(), |at| at == 0, |at| at == text.len())
}

/// Whether `pattern` stands in `text` between two positions that pass `starts` and `ends`.
fn occurs(
    pattern: &str,
    text: &[u8],
    starts: impl Fn(usize) -> bool,
    ends: impl Fn(usize) -> bool,
) -> bool {
    let mut parts = pattern.split('*');
    let first = parts.next().unwrap_or_default();
    let mut firsts = positions(first, text, 0).filter(|at| starts(*at)).map(|at| at + first.len());
    let Some(last) = parts.next_back() else { return firsts.any(ends) };
    // The earliest place for each part leaves the most room for those after it.
    let after_part = |from, part| Some(positions(part, text, from).next()? + part.len());
    let from = firsts.next().and_then(|from| parts.try_fold(from, after_part));
    from.is_some_and(|from| {
        last.is_empty() || positions(last, text, from).any(|at| ends(at + last.len()))
    })
}

/// Where `part` starts in `text`, from `from` on. Occurrences may overlap.
fn positions(part: &str, text: &[u8], from: usize) -> impl Iterator<Item = usize> {
    let next = move |from: usize| Some(from + memmem::find(text.get(from..)?, part.as_bytes())?);
    std::iter::successors(next(from), move |at| next(at + 1))
}

/// A match has no part of a word beside it, so `cust-` does not match `cust-12`.
fn may_start(text: &str, at: usize) -> bool {
    text.split_at_checked(at).is_some_and(|(before, after)| {
        let follows_word = before.ends_with(is_of_word) && after.starts_with(|c| c < UNSPACED);
        !follows_word && !is_in_fraction(before, after)
    })
}

fn may_end(text: &str, at: usize) -> bool {
    text.split_at_checked(at).is_some_and(|(before, after)| {
        let precedes_word = after.starts_with(is_of_word) && before.ends_with(|c| c < UNSPACED);
        !precedes_word && !is_in_fraction(before, after)
    })
}

fn is_of_word(c: char) -> bool {
    c == '_' || (c.is_alphanumeric() && c < UNSPACED)
}

fn is_in_fraction(before: &str, after: &str) -> bool {
    matches!(
        (before.as_bytes(), after.as_bytes()),
        ([.., b'0'..=b'9'], [b'.', b'0'..=b'9', ..]) | ([.., b'0'..=b'9', b'.'], [b'0'..=b'9', ..])
    )
}

fn without_end_zeros(number: &str) -> &str {
    match number.contains('.') && !number.contains(['e', 'E']) {
        true => number.trim_end_matches('0').trim_end_matches('.'),
        false => number,
    }
}

/// Kryo ends an ASCII string by setting the top bit of its last byte. This gives each such byte as
/// its letter and a zero.
fn with_kryo_endings(bytes: &[u8]) -> Vec<u8> {
    let spell = |byte: &u8| [byte & 0x7f, 0].into_iter().take(if byte.is_ascii() { 1 } else { 2 });
    bytes.iter().flat_map(spell).collect()
}

/// A number as Kryo writes it: zigzag, and then seven bits a byte, except that a ninth byte has
/// eight.
fn varint(number: i64) -> Vec<u8> {
    let mut rest = ((number << 1) ^ (number >> 63)).cast_unsigned();
    let mut bytes = Vec::new();
    while rest >= 0x80 && bytes.len() < 8 {
        bytes.push(rest as u8 | 0x80);
        rest >>= 7;
    }
    bytes.push(rest as u8);
    bytes
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::codec::{Codec, Kryo5};

    /// Tries every length for every star.
    fn spans_slowly(pattern: &str, text: &str) -> bool {
        match pattern.split_once('*') {
            None => pattern == text,
            Some((first, rest)) => text.strip_prefix(first).is_some_and(|text| {
                (0..=text.len()).filter_map(|at| text.get(at..)).any(|it| spans_slowly(rest, it))
            }),
        }
    }

    #[test]
    fn a_word_ends_at_punctuation_but_not_at_an_underscore_or_a_fraction() {
        for (pattern, text, expected) in [
            ("123", "order-123, paid", true),
            ("123", "取消订单123超时", true),
            ("status: 1", "exit status: 1.", true),
            ("status: 1", "exit status: 127", false),
            ("paid", "NOT_PAID", false),
            ("12", "12.50 or 0.12", false),
            ("caf", "café", false),
        ] {
            assert_eq!(Pattern::new(pattern).is_in(text), expected, "{pattern} in {text}");
        }
        assert!(Pattern::new("12.5").is_number("12.50") && !Pattern::new("1").is_number("10"));
    }

    proptest! {
        #![proptest_config(test_support::seeded())]

        #[test]
        fn stars_and_words_match_as_a_slow_search_does(pattern in "[a1订 *]{1,5}", text in "[a1订. ]{0,8}") {
            prop_assert_eq!(Pattern::new(&pattern).is_exactly(&text), spans_slowly(&pattern, &text));
            let ends: Vec<_> = (0..=text.len()).filter(|at| may_end(&text, *at)).collect();
            let starts = (0..=text.len()).filter(|at| may_start(&text, *at));
            let text = &text;
            let mut pieces = starts.flat_map(|from| ends.iter().filter_map(move |to| text.get(from..*to)));
            prop_assert_eq!(Pattern::new(&pattern).is_in(text), pieces.any(|it| spans_slowly(&pattern, it)));
        }

        #[test]
        fn what_kryo_writes_is_found(number in any::<i64>(), shift in 0..50u32, text in "[a-zA-Z0-9订-]{2,20}") {
            let number = number >> shift;
            prop_assume!(number.unsigned_abs() > 64);
            let payload = Kryo5::default().encode(&number).unwrap();
            prop_assert!(Pattern::new(&number.to_string()).may_be_in_bytes(&payload));
            let payload = Kryo5::default().encode(&text).unwrap();
            prop_assert!(Pattern::new(&text.to_ascii_uppercase()).may_be_in_bytes(&payload));
        }
    }
}
