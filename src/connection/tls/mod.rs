//! TLS options.

mod connector;
mod pem;
mod verifier;

use std::fmt;
use std::path::PathBuf;

pub(super) use self::connector::Connector;
pub(crate) use self::pem::Pem;

/// How to secure connections. The default trusts the system's authorities and checks host names.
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

/// How much of the server's certificate to check: Redisson's `sslVerificationMode`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum TlsVerification {
    /// Its authority and its host name. A server that is reached by IP address, as a Cluster or a
    /// Sentinel announces it, may instead have one of the host names that the client was given.
    #[default]
    Strict,
    /// Its authority only, for nodes that are announced by an address which it does not list.
    CaOnly,
    /// Nothing: anyone on the path can pose as the server.
    None,
}

impl Tls {
    /// Trusts these PEM certificates instead of the system's. They may be authorities, or the
    /// server's own self-signed certificate.
    pub fn ca_pem(self, certificates: impl Into<Vec<u8>>) -> Self {
        self.ca(Pem::Text(certificates.into()))
    }

    /// Like [`ca_pem`](Self::ca_pem), from a file that [may change](Self#files-that-change).
    pub fn ca_file(self, path: impl Into<PathBuf>) -> Self {
        self.ca(Pem::File(path.into()))
    }

    /// Presents this PEM certificate chain and unencrypted private key to the server.
    pub fn identity_pem(self, chain: impl Into<Vec<u8>>, key: impl Into<Vec<u8>>) -> Self {
        self.identity(Pem::Text(chain.into()), Pem::Text(key.into()))
    }

    /// Like [`identity_pem`](Self::identity_pem), from files that
    /// [may change](Self#files-that-change). One file may hold both.
    pub fn identity_file(self, chain: impl Into<PathBuf>, key: impl Into<PathBuf>) -> Self {
        self.identity(Pem::File(chain.into()), Pem::File(key.into()))
    }

    /// Checks less than [`TlsVerification::Strict`] does.
    pub fn verification(mut self, verification: TlsVerification) -> Self {
        self.verification = verification;
        self
    }

    fn ca(mut self, certificates: Pem) -> Self {
        self.ca = Some(certificates);
        self
    }

    fn identity(mut self, chain: Pem, key: Pem) -> Self {
        self.identity = Some((chain, key));
        self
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
