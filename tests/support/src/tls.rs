//! Certificates, and servers that want TLS.

use std::path::PathBuf;

use redisson_queue::testing::RedisServer;

use crate::Raw;

/// A certificate and its key, in PEM.
pub struct Identity {
    pub certificate: String,
    pub key: String,
}

/// A private CA.
pub struct Authority(rcgen::CertifiedIssuer<'static, rcgen::KeyPair>);

impl Authority {
    pub fn new() -> Self {
        let mut params = rcgen::CertificateParams::default();
        params.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
        params.distinguished_name.push(rcgen::DnType::CommonName, "test CA");
        let key = rcgen::KeyPair::generate().unwrap();
        Self(rcgen::CertifiedIssuer::self_signed(params, key).unwrap())
    }

    pub fn pem(&self) -> String {
        self.0.pem()
    }

    /// The certificate serves a server and a client alike.
    pub fn issue(&self, host: &str) -> Identity {
        let key = rcgen::KeyPair::generate().unwrap();
        let params = rcgen::CertificateParams::new([host.into()]).unwrap();
        Identity {
            certificate: params.signed_by(&key, &self.0).unwrap().pem(),
            key: key.serialize_pem(),
        }
    }
}

pub struct TlsServer {
    pub port: u16,
    server: RedisServer,
    dir: tempfile::TempDir,
}

impl TlsServer {
    /// It wants a client certificate. Its own is for `localhost`, from a private CA.
    pub fn start() -> Self {
        let authority = Authority::new();
        Self::with(&authority.pem(), &authority.issue("localhost"), "")
    }

    /// It presents `identity`, and trusts clients of `ca`. `more` are lines of `redis.conf`.
    pub fn with(ca: &str, identity: &Identity, more: &str) -> Self {
        let dir = tempfile::tempdir().unwrap();
        let mut config = format!("{more}\n");
        for (name, pem) in
            [("ca-cert", ca), ("cert", &identity.certificate), ("key", &identity.key)]
        {
            std::fs::write(dir.path().join(name), pem).unwrap();
            config += &format!("tls-{name}-file {}\n", dir.path().join(name).display());
        }
        let start = |_| {
            let port = fastrand::u16(10_000..12_000);
            RedisServer::start_with(&format!("{config}tls-port {port}"))
                .map(|server| (server, port))
        };
        let (server, port) =
            (0..3).map(start).find(Result::is_ok).unwrap_or_else(|| start(3)).unwrap();
        Self { port, server, dir }
    }

    /// The PEM file `ca-cert`, `cert` or `key`.
    pub fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    /// Moves the running server and its files to another authority, and closes its clients' sockets.
    pub fn rotate(&self) {
        let authority = Authority::new();
        let Identity { certificate, key } = authority.issue("localhost");
        for (name, pem) in [("ca-cert", authority.pem()), ("cert", certificate), ("key", key)] {
            std::fs::write(self.path(name), pem).unwrap();
        }
        // Setting any TLS option makes Redis read all of its files again.
        self.exec("CONFIG SET tls-session-caching no");
        self.exec("CLIENT KILL TYPE normal");
    }
}

/// Its plain port.
impl Raw for TlsServer {
    fn server(&self) -> &RedisServer {
        &self.server
    }
}
