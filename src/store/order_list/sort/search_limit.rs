//! How far a script may search a Sort queue's order list.

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum SearchLimit {
    /// Near the two ends. The script is short, and may find nothing.
    Near,
    /// Also one pass over the whole list, so that at least one entry is found.
    Far,
    /// For every entry of a transfer, however long that takes, as in Keep mode.
    Whole,
}

impl SearchLimit {
    /// Its name in scripts.
    pub(in crate::store) fn word(self) -> &'static str {
        match self {
            Self::Near => "near",
            Self::Far => "far",
            Self::Whole => "whole",
        }
    }
}
