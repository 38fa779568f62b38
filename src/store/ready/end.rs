//! The two ends of the ready list.

/// One end of the ready list. Values are appended at the back, and taken from the front.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum End {
    Front,
    Back,
}

impl End {
    /// Its name in scripts and keys.
    pub(in crate::store) fn word(self) -> &'static str {
        match self {
            Self::Front => "front",
            Self::Back => "back",
        }
    }
}
