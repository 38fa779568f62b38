//! The options that say where Redis is and how to log in.
//!
//! `session` opens and closes the client, `password` reads a password from a file or a command, and
//! `hide_passwords` keeps passwords out of what `ps` shows.

pub mod hide_passwords;
pub mod password;
pub mod session;

use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use redisson_queue::config::{ConfigFile, FileCodec, LoadedConfig};
use redisson_queue::{Client, ClientBuilder, Tls, TlsVerification};

use self::password::Password;
use crate::time;

#[derive(clap::Args)]
#[command(next_help_heading = "Connection")]
pub struct Target {
    /// Where Redis is: redis://, rediss://, redis+sentinel://HOST,HOST/NAME or redis+unix:///PATH.
    /// For a Cluster, give any one node [default: $REDIS_URL, or redis://127.0.0.1]
    #[arg(long, global = true, conflicts_with = "config")]
    url: Option<String>,
    /// Read the connection settings from Redisson's YAML, from Spring Boot's application.yml or
    /// application.properties, or from the service's jar or war
    #[arg(long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The Spring profile to read from --config
    #[arg(long, global = true, value_name = "NAME")]
    profile: Vec<String>,
    /// The service's Spring Boot version, such as 3.4, which decides the settings of --config that
    /// count. A jar tells it itself
    #[arg(long, global = true, value_name = "VERSION")]
    boot_version: Option<String>,
    /// The service's Redisson version, such as 3.17.7, which decides the codec that --config means.
    /// A jar tells it itself
    #[arg(long, global = true, value_name = "VERSION")]
    redisson_version: Option<String>,
    /// The service's working directory, where Spring looks for files such as .env and config/
    /// [default: the folder of the jar that --config names, or else the current directory]
    #[arg(long, global = true, value_name = "DIR")]
    service_dir: Option<PathBuf>,
    /// Ignore this setting in the --config file, such as a nameMapper that --prefix replaces
    #[arg(long, global = true, value_name = "NAME")]
    ignore_setting: Vec<String>,
    /// The service's jar, war or folder of class files. A command refuses a --schema that does not
    /// match these classes. May be repeated [default: the jar that --config names]
    #[arg(long, global = true, value_name = "PATH")]
    pub jar: Vec<PathBuf>,
    /// Text to put before every queue name
    #[arg(long, global = true)]
    prefix: Option<String>,
    /// Take the password from this file, which is read again when its password expires or is refused.
    /// A user name goes in the URL, as in redis://USER:@HOST
    #[arg(long, global = true, value_name = "FILE", conflicts_with = "password_command")]
    password_file: Option<PathBuf>,
    /// Take the password from the output of this shell command, which is run again when its password
    /// expires or is refused. It has as long as --retry-timeout
    #[arg(long, global = true, value_name = "CMD")]
    password_command: Option<String>,
    /// How long a password from --password-file or --password-command is valid. Each socket is
    /// replaced before its password expires
    #[arg(long, global = true, value_name = "TIME", value_parser = time::duration)]
    password_lifetime: Option<Duration>,
    /// Use only the given address, even if it is a Cluster node. Suits a node behind a tunnel
    #[arg(long, global = true)]
    single_server: bool,
    /// How long Redis may be silent while a reply is awaited, before the socket is given up
    /// [default: 5s]
    #[arg(long, global = true, value_name = "TIME", value_parser = time::duration)]
    response_timeout: Option<Duration>,
    /// How long a call keeps trying while Redis is unavailable [default: 30s]
    #[arg(long, global = true, value_name = "TIME", value_parser = time::duration)]
    retry_timeout: Option<Duration>,
    /// If Redis is away at the start, wait for it: for ever, or for as long as in --wait-for-redis=2m.
    /// A refused login still fails at once
    #[arg(long, global = true, value_name = "TIME", num_args = 0..=1, require_equals = true, default_missing_value = "1000years", value_parser = time::duration)]
    pub wait_for_redis: Option<Duration>,
    /// Use TLS, and trust the certificate authorities in this PEM file instead of the system's
    #[arg(long, global = true, value_name = "FILE")]
    tls_ca: Option<PathBuf>,
    /// Use TLS, and present this PEM client certificate
    #[arg(long, global = true, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The private key of --tls-cert, in PEM
    #[arg(long, global = true, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Use TLS, and check the server's authority and host name (strict), only its authority
    /// (ca-only), or nothing (none) [default: strict]
    #[arg(long, global = true, value_name = "MODE", ignore_case = true)]
    tls_verify: Option<Verify>,
    #[arg(skip)]
    loaded: OnceLock<LoadedConfig>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Verify {
    Strict,
    CaOnly,
    None,
}

impl Target {
    pub fn builder(&self) -> Result<ClientBuilder> {
        let from_env = std::env::var("REDIS_URL").ok().filter(|url| !url.is_empty());
        let mut builder = match (self.config()?, self.url.clone().or(from_env)) {
            (Some(config), _) => config.builder(),
            (None, Some(url)) => Client::builder().url(url),
            (None, None) => Client::builder(),
        };
        if let Some(prefix) = &self.prefix {
            builder = builder.prefix(prefix);
        }
        if self.single_server {
            builder = builder.single_server(true);
        }
        builder = self.with_timeouts(builder);
        let file = self.password_file.clone().map(Password::File);
        if let Some(password) = file.or(self.password_command.clone().map(Password::Command)) {
            builder = password.give_to(builder, self.password_lifetime);
        } else if self.password_lifetime.is_some() {
            bail!("--password-lifetime needs --password-file or --password-command");
        }
        let mut tls = None;
        if let Some(ca) = &self.tls_ca {
            tls = Some(Tls::default().ca_file(ca));
        }
        if let (Some(chain), Some(key)) = (&self.tls_cert, &self.tls_key) {
            tls = Some(tls.unwrap_or_default().identity_file(chain, key));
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

    pub fn with_timeouts(&self, builder: ClientBuilder) -> ClientBuilder {
        let builder =
            self.response_timeout.into_iter().fold(builder, ClientBuilder::response_timeout);
        self.retry_timeout.into_iter().fold(builder, ClientBuilder::retry_timeout)
    }

    /// The codec that --config implies. Fails if that is one that cannot be used, so ask only when
    /// the user has chosen none.
    pub fn file_codec(&self) -> Result<Option<FileCodec>> {
        Ok(self.config()?.map(LoadedConfig::codec).transpose()?.flatten())
    }

    /// Where the service's classes are, if that is known.
    pub fn jars(&self) -> Result<Vec<PathBuf>> {
        if !self.jar.is_empty() {
            return Ok(self.jar.clone());
        }
        Ok(self.config()?.and_then(LoadedConfig::jar).map(PathBuf::from).into_iter().collect())
    }

    /// Reads --config and logs its warnings, the first time that it is called.
    fn config(&self) -> Result<Option<&LoadedConfig>> {
        let Some(path) = &self.config else {
            ensure!(
                self.profile.is_empty() && self.ignore_setting.is_empty(),
                "--profile and --ignore-setting need --config"
            );
            ensure!(
                self.boot_version.is_none()
                    && self.redisson_version.is_none()
                    && self.service_dir.is_none(),
                "--boot-version, --redisson-version and --service-dir need --config"
            );
            return Ok(None);
        };
        if let Some(config) = self.loaded.get() {
            return Ok(Some(config));
        }
        let mut file = ConfigFile::new(path);
        file = self.profile.iter().fold(file, ConfigFile::profile);
        file = self.ignore_setting.iter().fold(file, ConfigFile::ignore);
        file = self.boot_version.iter().fold(file, ConfigFile::boot_version);
        file = self.redisson_version.iter().fold(file, ConfigFile::redisson_version);
        file = self.service_dir.iter().fold(file, ConfigFile::service_dir);
        if self.prefix.is_some() {
            file = file.ignore("redisson.keyPrefix").ignore("tenant.enable");
        }
        let config = file.read()?;
        for warning in config.warnings() {
            tracing::warn!("{warning}");
        }
        Ok(Some(self.loaded.get_or_init(|| config)))
    }
}
