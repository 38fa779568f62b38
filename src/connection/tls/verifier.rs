//! Decides whether a server's certificate is good enough, and says what to do about one that is not.

use tokio_rustls::rustls::client::danger::{
    HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier,
};
use tokio_rustls::rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use tokio_rustls::rustls::crypto::{self, WebPkiSupportedAlgorithms};
use tokio_rustls::rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use tokio_rustls::rustls::server::ParsedCertificate;
use tokio_rustls::rustls::{
    AlertDescription, CertificateError, DigitallySignedStruct, Error, RootCertStore,
    SignatureScheme,
};

use super::TlsVerification;
use super::pem::Loaded;

#[derive(Debug)]
pub(super) struct Verifier {
    verification: TlsVerification,
    roots: RootCertStore,
    /// The certificates that the user gave. A server may present one of them as its own.
    given: Vec<CertificateDer<'static>>,
    /// Names that will do for a server that is reached by IP address.
    configured_names: Vec<ServerName<'static>>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl Verifier {
    /// Without `ca`, it trusts the system's authorities.
    pub(super) fn new(
        verification: TlsVerification,
        ca: Option<&Loaded>,
        configured_names: Vec<ServerName<'static>>,
        algorithms: WebPkiSupportedAlgorithms,
    ) -> crate::Result<Self> {
        let (mut roots, mut given) = (RootCertStore::empty(), Vec::new());
        match ca {
            _ if verification == TlsVerification::None => {}
            Some(ca) => {
                given = ca.certificates()?;
                roots.add_parsable_certificates(given.iter().cloned());
                if roots.is_empty() {
                    return Err(ca.error("none of its certificates can be parsed"));
                }
            }
            None => {
                roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
            }
        }
        Ok(Self { verification, roots, given, configured_names, algorithms })
    }

    fn check_name(&self, certificate: &ParsedCertificate, host: &ServerName) -> Result<(), Error> {
        let has = |name| verify_server_name(certificate, name).is_ok();
        if matches!(host, ServerName::IpAddress(_)) && self.configured_names.iter().any(has) {
            return Ok(());
        }
        verify_server_name(certificate, host)
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        host: &ServerName<'_>,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if self.verification == TlsVerification::None {
            return Ok(ServerCertVerified::assertion());
        }
        let parsed = ParsedCertificate::try_from(certificate)?;
        let is_given = self.given.iter().any(|given| given == certificate);
        let (roots, algorithms) = (&self.roots, self.algorithms.all);
        match verify_server_cert_signed_by_trust_anchor(&parsed, roots, chain, now, algorithms) {
            // The dates are checked first, so an expired certificate does not get this far.
            Err(error) if is_given && lacks_an_authority(&error) => {}
            outcome => outcome?,
        }
        if self.verification == TlsVerification::Strict {
            match self.check_name(&parsed, host) {
                // The user has named this very certificate, and it names no other host.
                Err(error) if is_given && names_no_host(&error) => {}
                outcome => outcome?,
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls12_signature(message, certificate, signed, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls13_signature(message, certificate, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

/// The error's text, and for the common ones what to do.
pub(super) fn with_cure(error: &Error) -> String {
    let cure = if matches!(webpki_cause(error), Some(webpki::Error::UnsupportedCertVersion)) {
        "it is an X.509 version 1 certificate: issue it again with a subjectAltName, which makes it \
         version 3, as with `openssl x509 -req -extfile <(echo subjectAltName=DNS:HOST)`"
    } else if lacks_an_authority(error) {
        "give its authority, or the certificate itself if it is self-signed, with `--tls-ca` \
         (`Tls::ca_file`)"
    } else if names_no_host(error) {
        "a common name does not count: issue it again with a subjectAltName, or use \
         `--tls-verify ca-only` (`TlsVerification::CaOnly`)"
    } else if matches!(error, Error::AlertReceived(AlertDescription::HandshakeFailure)) {
        "the server most likely has a P-521 key or only CBC cipher suites, which this client lacks: \
         give it an RSA, P-256 or P-384 key, and allow TLS 1.3 or a GCM suite. Or it wants a client \
         certificate: give one with `--tls-cert` and `--tls-key` (`Tls::identity_file`)"
    } else {
        return error.to_string();
    };
    format!("{error}; {cure}")
}

/// `openssl req -x509` marks a self-signed certificate as an authority, which a server's may not be.
fn lacks_an_authority(error: &Error) -> bool {
    matches!(error, Error::InvalidCertificate(CertificateError::UnknownIssuer))
        || matches!(webpki_cause(error), Some(webpki::Error::CaUsedAsEndEntity))
}

fn names_no_host(error: &Error) -> bool {
    matches!(
        error,
        Error::InvalidCertificate(CertificateError::NotValidForNameContext { presented, .. })
            if presented.is_empty()
    )
}

/// The causes for which rustls has no variant of its own.
fn webpki_cause(error: &Error) -> Option<&webpki::Error> {
    match error {
        Error::InvalidCertificate(CertificateError::Other(other)) => other.0.downcast_ref(),
        _ => None,
    }
}
