//! A compact format for queues that only Rust uses. `guard` limits what decoding may cost.

mod guard;

use std::marker::PhantomData;

use bincode::error::{DecodeError, EncodeError};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::cursor::Cursor;
use crate::error::error;
use crate::{Codec, CodecError, Comparable, compare, limits, redact};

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
        bincode::serde::encode_to_vec(value, bincode::config::standard()).map_err(|cause| {
            match cause {
                EncodeError::OtherString(message) => {
                    CodecError::new(redact::serde_message(&message))
                }
                cause => CodecError::new(cause),
            }
        })
    }

    fn decode(&self, bytes: &[u8]) -> Result<T, CodecError> {
        let config = bincode::config::standard().with_limit::<{ limits::MEMORY }>();
        let budget = guard::Budget::new(limits::allowance(bytes)?);
        let (value, used) =
            bincode::serde::seed_decode_from_slice(budget.guard(PhantomData), bytes, config)
                .map_err(|cause| error!("not the expected bincode: {}", describe(&cause)))?;
        Cursor::new(&bytes[used..]).finish()?;
        Ok(value)
    }

    fn comparable_value(&self, value: &T) -> Option<Comparable> {
        compare::of_value(value)
    }
}

/// bincode prints an error with the numbers and bytes that it met, so this keeps only its name.
fn describe(error: &DecodeError) -> String {
    match error {
        DecodeError::OtherString(message) => redact::serde_message(message),
        DecodeError::Serde(unsupported) => format!("{unsupported:?}"),
        _ => format!("{error:?}").chars().take_while(char::is_ascii_alphanumeric).collect(),
    }
}
