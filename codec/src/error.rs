//! The error of every codec.

use std::fmt;

use crate::redact::{self, brief};

pub(super) type Result<T, E = CodecError> = std::result::Result<T, E>;

/// A value could not be encoded, bytes could not be decoded, or a schema could not be read or made.
///
/// The message names the cause and, inside an object, the class and field. The codecs of this crate
/// never quote the value, so their errors are safe to log.
#[derive(Clone, Debug)]
pub struct CodecError(Box<Inner>);

#[derive(Clone, Debug, Default)]
struct Inner {
    message: String,
    /// The innermost field that was being read or written.
    place: Option<String>,
    /// The codec that the payload seems to be of.
    likely_codec: Option<String>,
    /// The payload is known to be of the codec that failed, so there is no other to point out.
    is_right_codec: bool,
    /// The message is the true cause, as for a limit. Other errors may only result from a wrong schema.
    is_certain: bool,
}

impl CodecError {
    /// Makes an error with this message, for use in a [`Codec`](super::Codec) of your own.
    #[cold]
    pub fn new(message: impl fmt::Display) -> Self {
        Self(Box::new(Inner { message: message.to_string(), ..Inner::default() }))
    }

    pub(super) fn certain(mut self) -> Self {
        self.0.is_certain = true;
        self
    }

    pub(super) fn is_certain(&self) -> bool {
        self.0.is_certain
    }

    pub(super) fn in_right_codec(mut self) -> Self {
        self.0.is_right_codec = true;
        self
    }

    /// Names the codec that the payload seems to be of, unless one is already named.
    pub(super) fn with_likely_codec(mut self, codec: impl fmt::Display) -> Self {
        if !self.0.is_right_codec {
            self.0.likely_codec.get_or_insert_with(|| codec.to_string());
        }
        self
    }

    /// Names the field, unless a field inside it is already named.
    #[cold]
    pub(super) fn at(mut self, class: &str, field: &str) -> Self {
        let dot = if class.is_empty() { "" } else { "." };
        self.0
            .place
            .get_or_insert_with(|| format!("{}{dot}{}", redact::class_name(class), brief(field)));
        self
    }
}

impl fmt::Display for CodecError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(place) = &self.0.place {
            write!(f, "{place}: ")?;
        }
        f.write_str(&self.0.message)?;
        if let Some(codec) = &self.0.likely_codec {
            write!(f, "; these bytes look like {codec}")?;
        }
        Ok(())
    }
}

impl std::error::Error for CodecError {}

impl serde::ser::Error for CodecError {
    fn custom<M: fmt::Display>(message: M) -> Self {
        Self::new(redact::serde_message(&message.to_string()))
    }
}

impl serde::de::Error for CodecError {
    fn custom<M: fmt::Display>(message: M) -> Self {
        Self::new(redact::serde_message(&message.to_string()))
    }
}

macro_rules! error {
    ($($message:tt)*) => { $crate::CodecError::new(format_args!($($message)*)) };
}

macro_rules! bail {
    ($($message:tt)*) => { return Err($crate::error::error!($($message)*)) };
}

pub(super) use {bail, error};
