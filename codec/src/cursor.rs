//! Reads bytes without ever running past their end.

use super::error::{CodecError, Result, bail};

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    rest: &'a [u8],
}

impl<'a> Cursor<'a> {
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes }
    }

    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    #[inline]
    pub fn peek(&self) -> Result<u8> {
        self.rest.first().copied().ok_or_else(truncated)
    }

    #[inline]
    pub fn byte(&mut self) -> Result<u8> {
        self.array().map(|[byte]| byte)
    }

    #[inline]
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (head, rest) = self.rest.split_first_chunk().ok_or_else(truncated)?;
        self.rest = rest;
        Ok(*head)
    }

    #[inline]
    pub fn take(&mut self, count: usize) -> Result<&'a [u8]> {
        let (head, rest) = self.rest.split_at_checked(count).ok_or_else(truncated)?;
        self.rest = rest;
        Ok(head)
    }

    /// Java writes a boolean as 0 or 1, so anything else means that we have lost our place.
    #[inline]
    pub fn boolean(&mut self) -> Result<bool> {
        match self.byte()? {
            0 => Ok(false),
            1 => Ok(true),
            _ => bail!("a byte is not a boolean"),
        }
    }

    #[inline]
    pub fn finish(&self) -> Result<()> {
        match self.rest.len() {
            0 => Ok(()),
            1 => bail!("1 byte is left over after the value"),
            count => bail!("{count} bytes are left over after the value"),
        }
    }
}

#[cold]
pub(super) fn truncated() -> CodecError {
    CodecError::new("the bytes end in the middle of a value")
}
