//! The payloads that a search could not decode. Any of them may hold the wanted value, so the search
//! has to fail, and must not answer "not found".

use std::sync::OnceLock;

use crate::codec::CodecError;
use crate::{Error, Result};

/// Keeps the error of the first payload that did not decode.
#[derive(Default)]
pub(super) struct Undecoded(OnceLock<Error>);

impl Undecoded {
    pub fn add(&self, cause: &CodecError, payload: &[u8]) {
        self.0.get_or_init(|| Error::decode(cause, payload.to_vec()));
    }

    /// Fails if a payload was added. `removed` is how many other values the call has removed.
    pub fn check(&self, removed: usize) -> Result<()> {
        let Some(error) = self.0.get().cloned() else { return Ok(()) };
        let error = error.explained(
            "so the search is not complete, and such values stay; `redisson-queue check` tests a codec \
             and a schema",
        );
        Err(if removed > 0 { error.after("other values were removed") } else { error })
    }
}
