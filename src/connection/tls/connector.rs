//! The handshake, with whatever certificates the files hold at that moment.

use std::io;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;
use tokio_rustls::rustls::crypto::{self, CryptoProvider};
use tokio_rustls::rustls::pki_types::ServerName;
use tokio_rustls::rustls::{self, ClientConfig};

use super::pem::Loaded;
use super::verifier::{self, Verifier};
use super::{Pem, Tls};
use crate::connection::Address;
use crate::{Error, Result};

pub(in crate::connection) struct Connector {
    inputs: Arc<Inputs>,
    reads_files: bool,
    state: Mutex<State>,
}

/// All that a client's TLS configuration is made from.
struct Inputs {
    tls: Tls,
    /// The host names, not IP addresses, that the client was given.
    names: Vec<ServerName<'static>>,
}

struct State {
    last_good: Arc<Built>,
    /// What was wrong with the files at the last reading, so that it is logged only once.
    complaint: Option<String>,
}

struct Built {
    contents: Contents,
    connector: TlsConnector,
}

#[derive(PartialEq)]
struct Contents {
    ca: Option<Loaded>,
    identity: Option<(Loaded, Loaded)>,
}

impl Connector {
    /// `configured` are the addresses that the user gave, as opposed to those that servers announce.
    pub(in crate::connection) fn new(tls: &Tls, configured: &[Address]) -> Result<Self> {
        let mut tls = tls.clone();
        tls.sources().try_for_each(Pem::make_rereadable)?;
        let reads_files = tls.sources().any(|source| matches!(source, Pem::File(_)));
        let inputs = Inputs { tls, names: configured.iter().filter_map(host_name).collect() };
        let last_good = inputs.build(inputs.load()?)?;
        let state = Mutex::new(State { last_good, complaint: None });
        Ok(Self { inputs: Arc::new(inputs), reads_files, state })
    }

    pub(in crate::connection) async fn handshake<S: AsyncRead + AsyncWrite + Unpin>(
        &self,
        host: &str,
        stream: S,
    ) -> io::Result<TlsStream<S>> {
        let name = ServerName::try_from(host.to_owned()).map_err(io::Error::other)?;
        if self.reads_files {
            self.reload().await;
        }
        let built = Arc::clone(&self.state.lock().last_good);
        built.connector.connect(name, stream).await.map_err(|error| self.explain(error))
    }

    async fn reload(&self) {
        let (inputs, known) = (Arc::clone(&self.inputs), Arc::clone(&self.state.lock().last_good));
        let reading = tokio::task::spawn_blocking(move || {
            let contents = inputs.load()?;
            if contents == known.contents { Ok(None) } else { inputs.build(contents).map(Some) }
        });
        let outcome = reading.await.unwrap_or_else(|_| Err(Error::closed()));

        let mut state = self.state.lock();
        let complaint = outcome.as_ref().err().map(Error::to_string);
        match outcome {
            Ok(Some(built)) => {
                tracing::info!("the TLS files have changed; new sockets use them");
                state.last_good = built;
            }
            Err(error) if complaint != state.complaint => {
                tracing::warn!(%error, "cannot use the TLS files; keeping the last good ones");
            }
            Ok(None) | Err(_) => {}
        }
        state.complaint = complaint;
    }

    fn explain(&self, error: io::Error) -> io::Error {
        let cause = error.get_ref().and_then(|cause| cause.downcast_ref::<rustls::Error>());
        let mut text = cause.map_or_else(|| error.to_string(), verifier::with_cure);
        if let Some(complaint) = &self.state.lock().complaint {
            text += &format!("; earlier TLS files are still in use: {complaint}");
        }
        io::Error::new(error.kind(), text)
    }
}

impl Inputs {
    fn load(&self) -> Result<Contents> {
        let ca = self.tls.ca.as_ref().map(|ca| ca.load("CA certificate")).transpose()?;
        let identity = match &self.tls.identity {
            Some((chain, key)) => {
                Some((chain.load("client certificate")?, key.load("client key")?))
            }
            None => None,
        };
        Ok(Contents { ca, identity })
    }

    fn build(&self, contents: Contents) -> Result<Arc<Built>> {
        #[allow(
            deprecated,
            reason = "ring builds without CMake; an installed provider wins over it"
        )]
        let provider = CryptoProvider::get_default()
            .map_or_else(|| Arc::new(crypto::ring::default_provider()), Arc::clone);
        let verifier = Verifier::new(
            self.tls.verification,
            contents.ca.as_ref(),
            self.names.clone(),
            provider.signature_verification_algorithms,
        )?;
        let builder = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .map_err(|cause| Error::invalid(format_args!("bad TLS set-up: {cause}")))?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier));
        let config = match &contents.identity {
            None => builder.with_no_client_auth(),
            // This also finds a key that is not the certificate's, as after half a rotation.
            Some((chain, key)) => builder
                .with_client_auth_cert(chain.certificates()?, key.private_key()?)
                .map_err(|cause| chain.error(verifier::with_cure(&cause)))?,
        };
        Ok(Arc::new(Built { contents, connector: Arc::new(config).into() }))
    }
}

fn host_name(address: &Address) -> Option<ServerName<'static>> {
    let Address::Tcp(host, _) = address else { return None };
    ServerName::try_from(host.clone()).ok().filter(|name| matches!(name, ServerName::DnsName(_)))
}
