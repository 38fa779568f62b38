//! The text that a search looks for, in the ways in which a payload can spell it.

use memchr::memmem::Finder;

pub(super) struct Needle {
    /// In ASCII lower case.
    text: Finder<'static>,
    /// How Kryo writes it at the end of a string, also in lower case.
    kryo_endings: Vec<Finder<'static>>,
    /// How Kryo writes it as an `int` or a `long`.
    kryo_number: Option<Finder<'static>>,
}

impl Needle {
    pub(super) fn new(text: &str) -> Self {
        let finder = |bytes: &[u8]| Finder::new(bytes).into_owned();
        let lower = text.to_ascii_lowercase().into_bytes();
        let mut kryo_endings = Vec::new();
        // Kryo ends an ASCII string by setting the top bit of its last byte.
        if let Some((last, start @ [_, ..])) = lower.split_last().filter(|_| text.is_ascii()) {
            let ending = |last: u8| finder(&[start, &[last | 0x80]].concat());
            kryo_endings.extend([*last, last.to_ascii_uppercase()].map(ending));
        }
        // One byte would be found in any payload.
        let kryo_number = text.parse().ok().map(varint).filter(|bytes| bytes.len() > 1);
        Self { text: finder(&lower), kryo_endings, kryo_number: kryo_number.as_deref().map(finder) }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.text.needle().is_empty()
    }

    pub(super) fn is_in(&self, bytes: &[u8]) -> bool {
        self.text.find(&bytes.to_ascii_lowercase()).is_some()
    }

    /// For a payload that does not decode, as Kryo's objects do not without a schema.
    pub(super) fn may_be_in_kryo(&self, bytes: &[u8]) -> bool {
        let lower = bytes.to_ascii_lowercase();
        self.kryo_endings.iter().any(|ending| ending.find(&lower).is_some())
            || self.kryo_number.as_ref().is_some_and(|number| number.find(bytes).is_some())
    }
}

/// Zigzag, and then seven bits a byte, except that a ninth byte has eight.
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

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn what_kryo_writes_is_found(number in any::<i64>(), shift in 0..50u32, text in "[a-zA-Z0-9订-]{2,20}") {
            let number = number >> shift;
            prop_assume!(number.unsigned_abs() > 64);
            let payload = Kryo5::default().encode(&number).unwrap();
            prop_assert!(Needle::new(&number.to_string()).may_be_in_kryo(&payload));
            let payload = Kryo5::default().encode(&text).unwrap();
            let needle = Needle::new(&text.to_ascii_uppercase());
            prop_assert!(needle.is_in(&payload) || needle.may_be_in_kryo(&payload));
        }
    }
}
