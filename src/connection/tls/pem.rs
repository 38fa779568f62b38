//! Reads certificates and keys, from text or from files.

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use encoding_rs::UTF_8;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};

use crate::{Error, Result};

/// Many times the size of a system's whole bundle of authorities.
const MAX_FILE_BYTES: u64 = 16 << 20;

/// Where PEM text comes from. It has no `Debug`, as it may be a private key.
#[derive(Clone, PartialEq)]
pub(crate) enum Pem {
    Text(Vec<u8>),
    File(PathBuf),
}

/// PEM text as it was read at one moment.
#[derive(PartialEq)]
pub(super) struct Loaded {
    text: String,
    /// How errors name it, such as "CA certificate in /etc/ca.pem".
    label: String,
}

impl Pem {
    /// Makes later reads safe: a pipe gives its text only once, and the working directory may change.
    pub(super) fn make_rereadable(&mut self) -> Result<()> {
        if let Self::File(path) = self {
            *self = match std::path::absolute(&path) {
                Ok(absolute) if absolute.is_file() => Self::File(absolute),
                _ => Self::Text(read(path)?),
            };
        }
        Ok(())
    }

    /// `what` says in errors what the text is for.
    pub(super) fn load(&self, what: &str) -> Result<Loaded> {
        let (bytes, label) = match self {
            Self::Text(bytes) => (bytes.clone(), what.to_owned()),
            Self::File(path) => (read(path)?, format!("{what} in {}", shown(path))),
        };
        // Bytes that are not UTF-8 can only be in a comment, or else the parser refuses them.
        Ok(Loaded { text: UTF_8.decode(&bytes).0.into_owned(), label })
    }
}

impl Loaded {
    pub(super) fn certificates(&self) -> Result<Vec<CertificateDer<'static>>> {
        let found: Result<Vec<_>, _> =
            CertificateDer::pem_slice_iter(self.text.as_bytes()).collect();
        let found = found.ok().filter(|found| !found.is_empty());
        found.ok_or_else(|| self.error("it is no PEM certificate"))
    }

    pub(super) fn private_key(&self) -> Result<PrivateKeyDer<'static>> {
        // The parser's own message can quote a line of the key.
        PrivateKeyDer::from_pem_slice(self.text.as_bytes())
            .map_err(|_| self.error("it is no unencrypted PEM private key"))
    }

    pub(super) fn error(&self, cause: impl fmt::Display) -> Error {
        Error::invalid(format_args!("bad TLS {}: {cause}", self.label))
    }
}

fn read(path: &Path) -> Result<Vec<u8>> {
    let unreadable = |cause: &dyn fmt::Display| {
        Error::invalid(format_args!("cannot read {}: {cause}", shown(path)))
    };
    let mut text = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut text))
        .map_err(|cause| unreadable(&cause))?;
    if text.len() as u64 > MAX_FILE_BYTES {
        return Err(unreadable(&"it is larger than 16 MiB"));
    }
    Ok(text)
}

/// The path as errors show it. A key that was given in place of its path must not reach an error.
fn shown(path: &Path) -> String {
    let text = path.display().to_string();
    if text.contains("-----") { "a TLS file whose path is PEM text".to_owned() } else { text }
}
