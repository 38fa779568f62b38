//! The payloads that a search could not decode, which keep it from saying that a value is not there.

use std::sync::OnceLock;

use crate::codec::CodecError;
use crate::{Error, Result};

/// Keeps the error of the first.
#[derive(Default)]
pub(super) struct Undecoded(OnceLock<Error>);

impl Undecoded {
    pub fn add(&self, cause: &CodecError, payload: &[u8]) {
        self.0.get_or_init(|| Error::decode(cause, payload.to_vec()));
    }

    /// Fails if there was any. `removed` is how many other values the call has removed.
    pub fn check(&self, removed: usize) -> Result<()> {
        let Some(error) = self.0.get().cloned() else { return Ok(()) };
        let error = error.explained(
            "so the search is not complete, and such values stay; `redisson-queue check` tests a codec \
             and a schema",
        );
        Err(if removed > 0 { error.after("other values were removed") } else { error })
    }
}
