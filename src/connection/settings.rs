//! Where Redis is, and how to talk to it.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use super::login::provider::Provider;
use crate::{Error, Result};

pub(crate) const DEFAULT_PORT: u16 = 6379;
pub(crate) const SENTINEL_PORT: u16 = 26379;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Address {
    Tcp(String, u16),
    Unix(PathBuf),
}

impl Address {
    /// Reads `HOST` or `HOST:PORT`. The text stays out of the error: in a mistyped URL it may be a
    /// password.
    pub(crate) fn parse(text: &str, default_port: u16) -> Result<Self> {
        let (host, port) = match text.rsplit_once(':') {
            Some((host, port)) if !text.ends_with(']') => (host, port.parse().ok()),
            _ => (text, Some(default_port)),
        };
        let host = host.trim_start_matches('[').trim_end_matches(']');
        let plain = |c: char| c.is_alphanumeric() || "._-:%".contains(c);
        match port {
            None => Err(Error::invalid("the port of an address is not a number up to 65535")),
            // A resolver would take it for an IP address, and it is more likely a stray port.
            Some(_) if host.chars().all(|c| c.is_ascii_digit()) => {
                Err(Error::invalid("an address must be HOST or HOST:PORT, and a number is no host"))
            }
            Some(port) if host.chars().all(plain) => Ok(Self::Tcp(host.to_owned(), port)),
            Some(_) => Err(Error::invalid("an address must be HOST or HOST:PORT")),
        }
    }

    /// The address of a node that the Cluster node at this address names. A host that is left out
    /// stands for this node's own.
    pub(super) fn announced(&self, host: &str, port: u16) -> Self {
        match (host, self) {
            ("" | "?", Self::Tcp(own_host, _)) => Self::Tcp(own_host.clone(), port),
            ("" | "?", Self::Unix(_)) => self.clone(),
            _ => Self::Tcp(host.to_owned(), port),
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tcp(host, port) if host.contains(':') => write!(f, "[{host}]:{port}"),
            Self::Tcp(host, port) => write!(f, "{host}:{port}"),
            Self::Unix(path) => write!(f, "{}", path.display()),
        }
    }
}

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Login {
    pub username: Option<String>,
    pub password: Option<String>,
}

impl fmt::Debug for Login {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Login").field("username", &self.username).finish_non_exhaustive()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Settings {
    /// Servers, or Sentinels if `master_name` is set.
    pub addresses: Vec<Address>,
    pub master_name: Option<String>,
    /// Ask the Sentinels for other Sentinels.
    pub discover_sentinels: bool,
    /// Never follow a Cluster to other addresses.
    pub single_server: bool,
    pub login: Login,
    /// Wins over the password of `login`.
    pub credentials: Option<Provider>,
    pub sentinel_login: Login,
    pub database: u32,
    #[cfg(feature = "tls")]
    pub tls: Option<super::tls::Tls>,
    pub connect_timeout: Duration,
    pub response_timeout: Duration,
    pub retry_timeout: Duration,
    pub fallback_interval: Duration,
}

impl Settings {
    pub(crate) fn names_one_server(&self) -> bool {
        self.master_name.is_none() && self.addresses.len() == 1
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            addresses: vec![Address::Tcp("127.0.0.1".into(), DEFAULT_PORT)],
            master_name: None,
            discover_sentinels: true,
            single_server: false,
            login: Login::default(),
            credentials: None,
            sentinel_login: Login::default(),
            database: 0,
            #[cfg(feature = "tls")]
            tls: None,
            connect_timeout: Duration::from_secs(5),
            response_timeout: Duration::from_secs(5),
            retry_timeout: Duration::from_secs(30),
            fallback_interval: Duration::from_secs(5),
        }
    }
}
