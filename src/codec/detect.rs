//! Guesses which codec wrote a payload.

use std::fmt;

use super::{Codec, Kryo5};

/// What a payload looks like. It displays as a phrase to follow "these bytes look like".
#[derive(Clone, Debug)]
pub struct Detected {
    codec: &'static str,
    label: &'static str,
    class: Option<String>,
}

impl Detected {
    /// The codec's name on the command line, such as `kryo5` or `lz4+kryo5`.
    pub fn codec_name(&self) -> &str {
        self.codec
    }

    /// The Java class of the value, if the bytes name one.
    pub fn class(&self) -> Option<&str> {
        self.class.as_deref()
    }
}

impl fmt::Display for Detected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.label)?;
        self.class.iter().try_for_each(|class| write!(f, " of {class}"))
    }
}

/// Guesses which codec wrote `bytes`.
pub fn detect(bytes: &[u8]) -> Option<Detected> {
    let kryo = Kryo5::default();
    let class = if Codec::<String>::decode(&kryo, bytes).is_ok() {
        "java.lang.String"
    } else if Codec::<i64>::decode(&kryo, bytes).is_ok() {
        "java.lang.Long"
    } else {
        std::str::from_utf8(bytes).ok()?;
        return Some(Detected { codec: "string", label: "plain text (StringCodec)", class: None });
    };
    Some(Detected { codec: "kryo5", label: "Kryo5", class: Some(class.to_owned()) })
}
