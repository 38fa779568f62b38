//! The error of every codec.

use std::fmt;

pub(super) type Result<T, E = CodecError> = std::result::Result<T, E>;

/// A value could not be encoded, or bytes could not be decoded.
///
/// The message names the cause and, inside an object, the class and field.
#[derive(Clone, Debug)]
pub struct CodecError(Box<Inner>);

#[derive(Clone, Debug)]
struct Inner {
    message: String,
    /// The innermost field that was being read or written.
    place: Option<String>,
}

impl CodecError {
    /// An error with this message, for a [`Codec`](super::Codec) of your own.
    #[cold]
    pub fn new(message: impl fmt::Display) -> Self {
        Self(Box::new(Inner { message: message.to_string(), place: None }))
    }
}

impl fmt::Display for CodecError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(place) = &self.0.place {
            write!(f, "{place}: ")?;
        }
        f.write_str(&self.0.message)
    }
}

impl std::error::Error for CodecError {}

macro_rules! error {
    ($($message:tt)*) => { $crate::codec::CodecError::new(format_args!($($message)*)) };
}

macro_rules! bail {
    ($($message:tt)*) => { return Err($crate::codec::error::error!($($message)*)) };
}

pub(super) use {bail, error};
