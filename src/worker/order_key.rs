//! The key of a value, for order per key.

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use crate::codec::CodecError;
use crate::queue::BlockingQueue;
use crate::store::KeyHash;

/// The user's key function.
pub(super) struct OrderKey<T>(Arc<dyn Fn(&T) -> String + Send + Sync>);

impl<T: 'static> OrderKey<T> {
    pub(super) fn new<K: Display>(key_of: impl Fn(&T) -> K + Send + Sync + 'static) -> Self {
        Self(Arc::new(move |value| key_of(value).to_string()))
    }

    /// Fails if the payload does not decode, or the function panics.
    pub(super) fn of(
        &self,
        queue: &BlockingQueue<T>,
        payload: &[u8],
    ) -> Result<KeyHash, CodecError> {
        let value = queue.try_decode(payload)?;
        let key = catch_unwind(AssertUnwindSafe(|| self.0(&value)));
        Ok(KeyHash::of(&key.map_err(|_| CodecError::new("the key function panicked"))?))
    }
}

impl<T> Clone for OrderKey<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}
