//! A server that wants TLS and a client certificate.

use std::path::PathBuf;

use redisson_queue::testing::RedisServer;

pub struct TlsServer {
    pub port: u16,
    _server: RedisServer,
    dir: tempfile::TempDir,
}

impl TlsServer {
    /// Its certificate is for `localhost`, from a private CA, and serves a client too.
    pub fn start() -> Self {
        let mut params = rcgen::CertificateParams::default();
        params.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
        params.distinguished_name.push(rcgen::DnType::CommonName, "test CA");
        let ca = rcgen::CertifiedIssuer::self_signed(params, rcgen::KeyPair::generate().unwrap())
            .unwrap();
        let key = rcgen::KeyPair::generate().unwrap();
        let certificate = rcgen::CertificateParams::new(["localhost".into()])
            .unwrap()
            .signed_by(&key, &ca)
            .unwrap();
        let dir = tempfile::tempdir().unwrap();
        let mut config = String::new();
        for (name, pem) in
            [("ca-cert", ca.pem()), ("cert", certificate.pem()), ("key", key.serialize_pem())]
        {
            std::fs::write(dir.path().join(name), pem).unwrap();
            config += &format!("tls-{name}-file {}\n", dir.path().join(name).display());
        }
        let start = |_| {
            let port = fastrand::u16(10_000..12_000);
            RedisServer::start_with(&format!("{config}tls-port {port}"))
                .map(|server| (server, port))
        };
        let (_server, port) =
            (0..3).map(start).find(Result::is_ok).unwrap_or_else(|| start(3)).unwrap();
        Self { port, _server, dir }
    }

    /// The PEM file `ca-cert`, `cert` or `key`.
    pub fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }
}
