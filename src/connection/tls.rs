//! TLS options, and the handshake.

use std::fmt;
use std::sync::Arc;

use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;
use tokio_rustls::rustls::client::danger::{
    HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier,
};
use tokio_rustls::rustls::client::verify_server_cert_signed_by_trust_anchor;
use tokio_rustls::rustls::crypto::{self, CryptoProvider, WebPkiSupportedAlgorithms};
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use tokio_rustls::rustls::server::ParsedCertificate;
use tokio_rustls::rustls::{self, DigitallySignedStruct, RootCertStore, SignatureScheme};

use crate::{Error, Result};

/// How to secure connections. The default trusts the system's authorities and checks host names.
///
/// ```no_run
/// # async fn example() -> Result<(), Box<dyn std::error::Error>> {
/// use redisson_queue::{Client, Tls};
///
/// let tls = Tls::default()
///     .ca_pem(std::fs::read("ca.pem")?)
///     .identity_pem(std::fs::read("client.pem")?, std::fs::read("client.key")?);
/// let client = Client::builder().url("rediss://redis.example.com").tls(tls).connect().await?;
/// # Ok(()) }
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct Tls {
    ca: Option<Vec<u8>>,
    identity: Option<(Vec<u8>, Vec<u8>)>,
    verification: TlsVerification,
}

/// How much of the server's certificate to check: Redisson's `sslVerificationMode`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum TlsVerification {
    /// Its authority and its host name.
    #[default]
    Strict,
    /// Its authority only, for nodes that are announced by an address which it does not list.
    CaOnly,
    /// Nothing: anyone on the path can pose as the server.
    None,
}

impl Tls {
    /// Trusts these PEM certificates instead of the system's.
    pub fn ca_pem(mut self, certificates: impl Into<Vec<u8>>) -> Self {
        self.ca = Some(certificates.into());
        self
    }

    /// Presents this PEM certificate chain and unencrypted private key to the server.
    pub fn identity_pem(mut self, chain: impl Into<Vec<u8>>, key: impl Into<Vec<u8>>) -> Self {
        self.identity = Some((chain.into(), key.into()));
        self
    }

    /// Checks less than [`TlsVerification::Strict`] does.
    pub fn verification(mut self, verification: TlsVerification) -> Self {
        self.verification = verification;
        self
    }

    pub(super) fn connector(&self) -> Result<TlsConnector> {
        #[allow(
            deprecated,
            reason = "ring builds without CMake; an installed provider wins over it"
        )]
        let provider = CryptoProvider::get_default()
            .map_or_else(|| Arc::new(crypto::ring::default_provider()), Arc::clone);
        let algorithms = provider.signature_verification_algorithms;
        let builder = rustls::ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .map_err(bad("set-up"))?;
        let lenient = |roots| Arc::new(Lenient { roots, algorithms });
        let builder = match self.verification {
            TlsVerification::Strict => builder.with_root_certificates(self.roots()?),
            TlsVerification::CaOnly => {
                builder.dangerous().with_custom_certificate_verifier(lenient(Some(self.roots()?)))
            }
            TlsVerification::None => {
                builder.dangerous().with_custom_certificate_verifier(lenient(None))
            }
        };
        let config = match &self.identity {
            None => builder.with_no_client_auth(),
            Some((chain, key)) => {
                // The parser's own message can quote a line of the key.
                let key = PrivateKeyDer::from_pem_slice(without_bom(key))
                    .map_err(|_| bad("client key")("it is no unencrypted PEM private key"))?;
                builder
                    .with_client_auth_cert(certificates(chain, "client certificate")?, key)
                    .map_err(bad("client certificate"))?
            }
        };
        Ok(Arc::new(config).into())
    }

    fn roots(&self) -> Result<RootCertStore> {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(match &self.ca {
            Some(pem) => certificates(pem, "CA certificate")?,
            None => rustls_native_certs::load_native_certs().certs,
        });
        Ok(roots)
    }
}

impl fmt::Debug for Tls {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tls").field("verification", &self.verification).finish_non_exhaustive()
    }
}

fn bad<E: fmt::Display>(what: &str) -> impl Fn(E) -> Error {
    move |cause| Error::invalid(format_args!("bad TLS {what}: {cause}"))
}

fn without_bom(pem: &[u8]) -> &[u8] {
    pem.strip_prefix("\u{feff}".as_bytes()).unwrap_or(pem)
}

fn certificates(pem: &[u8], what: &str) -> Result<Vec<CertificateDer<'static>>> {
    let found: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(without_bom(pem)).collect();
    found
        .ok()
        .filter(|found| !found.is_empty())
        .ok_or_else(|| bad(what)("it is no PEM certificate"))
}

pub(super) struct Connector(TlsConnector);

impl Connector {
    pub(super) fn new(tls: &Tls, _configured: &[super::Address]) -> Result<Self> {
        tls.connector().map(Self)
    }

    pub(super) async fn handshake<S: tokio::io::AsyncRead + tokio::io::AsyncWrite + Unpin>(
        &self,
        host: &str,
        stream: S,
    ) -> std::io::Result<TlsStream<S>> {
        let name = ServerName::try_from(host.to_owned()).map_err(std::io::Error::other)?;
        self.0.connect(name, stream).await
    }
}

/// Skips the host name, and without `roots` the authority too.
#[derive(Debug)]
struct Lenient {
    roots: Option<RootCertStore>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Lenient {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if let Some(roots) = &self.roots {
            let parsed = ParsedCertificate::try_from(certificate)?;
            verify_server_cert_signed_by_trust_anchor(
                &parsed,
                roots,
                chain,
                now,
                self.algorithms.all,
            )?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls12_signature(message, certificate, signed, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls13_signature(message, certificate, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
