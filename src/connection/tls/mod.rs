//! TLS: its options here, the handshake in `connector`, the check of the server's certificate in
//! `verifier`, and the reading of certificates and keys in `pem`.

mod connector;
mod pem;
mod verifier;

use std::fmt;
use std::path::PathBuf;

pub(super) use self::connector::Connector;
pub(crate) use self::pem::Pem;

/// How to secure connections. The default trusts the system's authorities and checks host names.
/// Needs the feature `tls`.
///
/// ```no_run
/// # async fn example() -> Result<(), Box<dyn std::error::Error>> {
/// use redisson_queue::{Client, Tls};
///
/// let tls = Tls::default().ca_file("ca.pem").identity_file("client.pem", "client.key");
/// let client = Client::builder().url("rediss://redis.example.com").tls(tls).connect().await?;
/// # Ok(()) }
/// ```
///
/// # Files that change
///
/// Files are read again for each new socket, so rotated certificates need no restart. A file that is
/// bad when the client connects is an [`InvalidInput`](crate::ErrorKind::InvalidInput) error. If one
/// is missing or bad later, as in the middle of a rotation, a warning is logged and the last good set
/// of files stays in use.
#[derive(Clone, Default, PartialEq)]
#[must_use]
pub struct Tls {
    pub(crate) ca: Option<Pem>,
    /// A certificate chain and its key.
    pub(crate) identity: Option<(Pem, Pem)>,
    pub(crate) verification: TlsVerification,
}

/// How much of the server's certificate to check: Redisson's `sslVerificationMode`. Needs the
/// feature `tls`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum TlsVerification {
    /// Checks the certificate's authority and its host name. A server that is reached by IP
    /// address, as a Cluster or a Sentinel announces it, may instead have a certificate for one of
    /// the host names that the client was given.
    #[default]
    Strict,
    /// Checks only the certificate's authority. This is for nodes that are announced by an address
    /// which their certificate does not list.
    CaOnly,
    /// Checks nothing: anyone on the network path can pose as the server.
    None,
}

impl Tls {
    /// Trusts these PEM certificates instead of the system's. They may be authorities, or the
    /// server's own self-signed certificate.
    pub fn ca_pem(self, certificates: impl Into<Vec<u8>>) -> Self {
        Self { ca: Some(Pem::Text(certificates.into())), ..self }
    }

    /// Trusts the PEM certificates in this file instead of the system's, as
    /// [`ca_pem`](Self::ca_pem) does. The file [may change](Self#files-that-change).
    pub fn ca_file(self, path: impl Into<PathBuf>) -> Self {
        Self { ca: Some(Pem::File(path.into())), ..self }
    }

    /// Presents this PEM certificate chain and unencrypted private key to the server.
    pub fn identity_pem(self, chain: impl Into<Vec<u8>>, key: impl Into<Vec<u8>>) -> Self {
        Self { identity: Some((Pem::Text(chain.into()), Pem::Text(key.into()))), ..self }
    }

    /// Presents the PEM certificate chain and unencrypted private key in these files to the server.
    /// One file may hold both, and the files [may change](Self#files-that-change).
    pub fn identity_file(self, chain: impl Into<PathBuf>, key: impl Into<PathBuf>) -> Self {
        Self { identity: Some((Pem::File(chain.into()), Pem::File(key.into()))), ..self }
    }

    /// Sets how much of the server's certificate to check. Default: [`TlsVerification::Strict`].
    pub fn verification(self, verification: TlsVerification) -> Self {
        Self { verification, ..self }
    }

    fn sources(&mut self) -> impl Iterator<Item = &mut Pem> {
        let identity = self.identity.iter_mut().flat_map(|(chain, key)| [chain, key]);
        self.ca.iter_mut().chain(identity)
    }
}

impl fmt::Debug for Tls {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tls").field("verification", &self.verification).finish_non_exhaustive()
    }
}
