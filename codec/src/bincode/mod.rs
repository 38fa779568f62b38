//! A compact format for queues that only Rust uses.

mod guard;

use std::marker::PhantomData;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::cursor::Cursor;
use super::error::error;
use super::{Codec, CodecError, limits};

/// bincode 2 in its standard configuration. Java cannot read it. Needs the feature `bincode`.
///
/// ```
/// use redisson_queue_codec::{Bincode, Codec};
///
/// let bytes = Bincode::default().encode(&(7u32, "seven".to_owned()))?;
/// let (number, _): (u32, String) = Bincode::default().decode(&bytes)?;
/// assert_eq!(number, 7);
/// # Ok::<(), redisson_queue_codec::CodecError>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Bincode {}

impl<T: Serialize + DeserializeOwned> Codec<T> for Bincode {
    fn encode(&self, value: &T) -> Result<Vec<u8>, CodecError> {
        bincode::serde::encode_to_vec(value, bincode::config::standard()).map_err(CodecError::new)
    }

    fn decode(&self, bytes: &[u8]) -> Result<T, CodecError> {
        let config = bincode::config::standard().with_limit::<{ limits::MEMORY }>();
        let budget = guard::Budget::new(limits::allowance(bytes)?);
        let (value, used) =
            bincode::serde::seed_decode_from_slice(budget.guard(PhantomData), bytes, config)
                .map_err(|cause| error!("not the expected bincode: {cause}"))?;
        Cursor::new(&bytes[used..]).finish()?;
        Ok(value)
    }
}
