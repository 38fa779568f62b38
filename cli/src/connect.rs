//! The options that say where Redis is.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use redisson_queue::config::ConfigFile;
use redisson_queue::{Client, ClientBuilder, Tls, TlsVerification};

#[derive(clap::Args)]
#[command(next_help_heading = "Connection")]
pub struct Target {
    /// redis://, rediss://, redis+sentinel://HOST,HOST/NAME or redis+unix:///PATH; any one node of a
    /// Cluster will do [default: $REDIS_URL, or redis://127.0.0.1]
    #[arg(long, global = true, conflicts_with = "config")]
    url: Option<String>,
    /// Redisson's YAML, or Spring Boot's application.yml or application.properties
    #[arg(long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The Spring profile to read from --config
    #[arg(long, global = true, value_name = "NAME")]
    profile: Vec<String>,
    /// A setting of --config to pass over, such as nameMapper once --prefix stands in for it
    #[arg(long, global = true, value_name = "NAME")]
    ignore_setting: Vec<String>,
    /// Text to put before every queue name
    #[arg(long, global = true)]
    prefix: Option<String>,
    /// Use TLS, and trust the authorities in this PEM file instead of the system's
    #[arg(long, global = true, value_name = "FILE")]
    tls_ca: Option<PathBuf>,
    /// Use TLS, and present this PEM client certificate
    #[arg(long, global = true, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The PEM key of --tls-cert
    #[arg(long, global = true, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Use TLS, and check this much of the server's certificate [default: strict]
    #[arg(long, global = true, value_name = "MODE", ignore_case = true)]
    tls_verify: Option<Verify>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Verify {
    Strict,
    CaOnly,
    None,
}

impl Target {
    pub fn builder(&self) -> Result<ClientBuilder> {
        ensure!(
            self.config.is_some() || self.profile.is_empty() && self.ignore_setting.is_empty(),
            "--profile and --ignore-setting need --config"
        );
        let from_env = std::env::var("REDIS_URL").ok().filter(|url| !url.is_empty());
        let mut builder = match (&self.config, self.url.clone().or(from_env)) {
            (Some(path), _) => self.load(path)?,
            (None, Some(url)) => Client::builder().url(url),
            (None, None) => Client::builder(),
        };
        if let Some(prefix) = &self.prefix {
            builder = builder.prefix(prefix);
        }
        let mut tls = None;
        if let Some(ca) = &self.tls_ca {
            tls = Some(Tls::default().ca_pem(read(ca)?));
        }
        if let (Some(chain), Some(key)) = (&self.tls_cert, &self.tls_key) {
            tls = Some(tls.unwrap_or_default().identity_pem(read(chain)?, read(key)?));
        }
        if let Some(mode) = self.tls_verify {
            tls = Some(tls.unwrap_or_default().verification(match mode {
                Verify::Strict => TlsVerification::Strict,
                Verify::CaOnly => TlsVerification::CaOnly,
                Verify::None => TlsVerification::None,
            }));
        }
        Ok(tls.into_iter().fold(builder, ClientBuilder::tls))
    }

    fn load(&self, path: &Path) -> Result<ClientBuilder> {
        let file = self.profile.iter().fold(ConfigFile::new(path), |file, name| file.profile(name));
        Ok(self.ignore_setting.iter().fold(file, |file, name| file.ignore(name)).load()?)
    }
}

fn read(path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}
