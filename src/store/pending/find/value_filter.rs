//! What a search for a value has Redis look for.

use crate::connection::Request;

#[derive(Clone, PartialEq)]
pub(crate) enum ValueFilter {
    /// Exactly these payloads.
    OneOf(Vec<Vec<u8>>),
    /// Payloads that contain all of these clues, and that the caller still has to compare.
    Containing(Vec<Vec<u8>>),
}

impl ValueFilter {
    /// Adds the arguments that `lua/value_filter.lua` takes.
    pub(super) fn append_to(&self, request: Request) -> Request {
        match self {
            Self::OneOf(payloads) => request.arg("one of").arg(payloads),
            Self::Containing(clues) => request.arg("containing").arg(clues),
        }
    }
}
