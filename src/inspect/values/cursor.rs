//! Says where a page of values starts or ends, in a form that fits in a URL.

use std::fmt;
use std::str::FromStr;

use crate::store::{Neighbours, Place};
use crate::{Error, Result};

/// Names a page for `Inspector::browse`. Its text form is for a URL, and not for storing.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Cursor(pub(super) Place);

impl Cursor {
    /// The last page.
    pub const LAST: Self = Self(Place::End);

    /// The page that starts after the first `position` values.
    pub fn at(position: usize) -> Self {
        Self(Place::Position(position))
    }
}

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (side, neighbours) = match &self.0 {
            Place::Position(position) => return position.fmt(f),
            Place::End => return f.write_str("last"),
            Place::After(neighbours) => ("after", neighbours),
            Place::Before(neighbours) => ("before", neighbours),
        };
        match neighbours {
            Neighbours::Member { score, id } => write!(f, "{side}_set_{score}_{}", hex::encode(id)),
            Neighbours::Run { position, hashes } => {
                write!(f, "{side}_list_{position}_{}", hex::encode(hashes))
            }
        }
    }
}

impl FromStr for Cursor {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        parse(text).map(Self).ok_or_else(|| Error::invalid("this is not a place in a queue"))
    }
}

fn parse(text: &str) -> Option<Place> {
    let words: Vec<_> = text.splitn(4, '_').collect();
    let (side, neighbours) = match words[..] {
        ["last"] => return Some(Place::End),
        [position] => return position.parse().ok().map(Place::Position),
        [side, "set", score, id] => {
            (side, Neighbours::Member { score: score.to_owned(), id: hex::decode(id).ok()? })
        }
        [side, "list", position, hashes] => (
            side,
            Neighbours::Run { position: position.parse().ok()?, hashes: hex::decode(hashes).ok()? },
        ),
        _ => return None,
    };
    match side {
        "after" if neighbours.is_sound() => Some(Place::After(neighbours)),
        "before" if neighbours.is_sound() => Some(Place::Before(neighbours)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(test_support::seeded())]

        #[test]
        fn a_cursor_survives_its_text_form(
            text in "(after|before)_(set|list)_[1-9][0-9]{0,12}_([0-9a-f]{8}){1,4}|last|[1-9]{1,9}",
            noise in "(after|x)_(set|list)_(NaN|-1|x)_[0-9]{1,3}z?",
        ) {
            prop_assert_eq!(text.parse::<Cursor>().unwrap().to_string(), text);
            let is_valid = noise.starts_with("after_set_-1_") && noise.len() == 15 && !noise.ends_with('z');
            prop_assert_eq!(noise.parse::<Cursor>().is_ok(), is_valid);
        }
    }
}
