//! Plain JSON, by itself or as the text of another codec's string.

use std::fmt;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::error;
use crate::{
    AnyCodec, Codec, CodecError, Comparable, Jackson, WireFormat, compare, java_format, redact,
};

/// Plain JSON, as `serde_json` reads and writes it.
///
/// ```
/// use redisson_queue_codec::{Codec, Json};
///
/// assert_eq!(Json::default().encode(&vec![1, 2])?, b"[1,2]");
/// # Ok::<(), redisson_queue_codec::CodecError>(())
/// ```
#[derive(Clone, Default)]
pub struct Json {
    carrier: Option<Arc<dyn Codec<String>>>,
}

impl Json {
    /// Makes JSON text, and has `codec` encode that text as a string. Use it if the Java service
    /// makes the JSON itself and offers a `String`.
    ///
    /// ```
    /// use redisson_queue_codec::{Codec, Json, Kryo5};
    ///
    /// let bytes = Json::inside(Kryo5::default()).encode(&vec![1, 2])?;
    /// let text: String = Kryo5::default().decode(&bytes)?;
    /// assert_eq!(text, "[1,2]");
    /// # Ok::<(), redisson_queue_codec::CodecError>(())
    /// ```
    pub fn inside(codec: impl Codec<String>) -> Self {
        Self { carrier: Some(Arc::new(codec)) }
    }
}

impl<T: Serialize + DeserializeOwned> Codec<T> for Json {
    fn encode(&self, value: &T) -> Result<Vec<u8>, CodecError> {
        let text = serde_json::to_string(value)
            .map_err(|cause| error!("{}", redact::json_message(&cause)))?;
        match &self.carrier {
            Some(codec) => codec.encode(&text),
            None => Ok(text.into_bytes()),
        }
    }

    fn decode(&self, bytes: &[u8]) -> Result<T, CodecError> {
        match &self.carrier {
            Some(codec) => serde_json::from_str(&codec.decode(bytes)?),
            None => serde_json::from_slice(bytes).or_else(|cause| with_pairs(bytes).ok_or(cause)),
        }
        .map_err(|cause| error!("not the expected JSON: {}", redact::json_message(&cause)))
    }

    fn comparable(&self, payload: &[u8]) -> Option<Comparable> {
        let Some(codec) = &self.carrier else {
            return java_format::comparable(&Jackson::typed(), payload);
        };
        let json =
            java_format::comparable(&Jackson::typed(), codec.decode(payload).ok()?.as_bytes())?;
        Some(json.carried(payload, codec.comparable(payload).as_ref()))
    }

    fn comparable_value(&self, value: &T) -> Option<Comparable> {
        compare::of_value(value)
    }

    fn to_any_codec(&self) -> Option<AnyCodec> {
        match &self.carrier {
            Some(codec) => codec.to_any_codec(),
            None => Some(AnyCodec::new(WireFormat::Json.into())),
        }
    }
}

/// Some mappers put a `UUID` or a time in a pair with its class, and a queue then does so for this codec.
fn with_pairs<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    let openings = [&br#"["java.util.UUID","#[..], br#"["java.time."#];
    let has_pair = openings.iter().any(|opening| compare::position(bytes, opening).is_some());
    has_pair.then(|| java_format::decode(&Jackson::typed(), bytes).ok()).flatten()
}

impl fmt::Debug for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Json").field("inside_a_string", &self.carrier.is_some()).finish()
    }
}
