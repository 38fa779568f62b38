//! The addresses and logins that settings name.

use super::version::Version;
use super::view::View;
use crate::Result;
use crate::connection::{Address, Login, Settings, apply_url};

/// What the URLs or `host:port`s of a setting say.
#[derive(Default)]
pub(super) struct Servers {
    pub addresses: Vec<Address>,
    pub login: Login,
    /// Zero if none is named.
    pub database: u32,
    pub tls: bool,
}

impl Servers {
    /// Adds addresses as Redisson reads them.
    pub fn add_addresses(&mut self, view: View, name: &str, addresses: &[String]) -> Result<()> {
        let redisson = view.input.versions.redisson;
        self.add(view, name, addresses.iter().map(|address| as_url(address, redisson)).collect())
    }

    /// Adds the addresses of Sentinels. Java has no default port for them, so each has to name one.
    pub fn add_sentinels(&mut self, view: View, name: &str, addresses: &[String]) -> Result<()> {
        let has_port = |address: &String| {
            let (_, port) = address.rsplit_once(':').unwrap_or_default();
            port.starts_with(|c: char| c.is_ascii_digit())
        };
        if !addresses.iter().all(has_port) {
            return Err(view.error(name, "has an item that is not HOST:PORT"));
        }
        self.add_addresses(view, name, addresses)
    }

    pub fn add(&mut self, view: View, name: &str, urls: Vec<String>) -> Result<()> {
        for url in urls {
            let url = if url.contains("://") { url } else { format!("redis://{url}") };
            let mut parsed = Settings::default();
            apply_url(&mut parsed, &url)
                .map_err(|cause| view.error(name, format_args!("is wrong: {cause}")))?;
            let is_socket = matches!(parsed.addresses[..], [Address::Unix(_)]);
            if parsed.master_name.is_some() {
                return Err(view.error(name, "must start with redis:// or rediss://"));
            }
            if !self.addresses.is_empty() {
                if is_socket || matches!(self.addresses[..], [Address::Unix(_)]) {
                    return Err(view.error(name, "has a Unix socket among other addresses"));
                }
                if self.tls != parsed.tls.is_some() {
                    return Err(view.error(name, "mixes redis:// and rediss://; use one for all"));
                }
            }
            self.tls = parsed.tls.is_some();
            self.database = parsed.database;
            self.addresses.extend(parsed.addresses);
            self.login.username = self.login.username.take().or(parsed.login.username);
            self.login.password = self.login.password.take().or(parsed.login.password);
        }
        Ok(())
    }
}

/// Rewrites `address` so that our URL parser finds in it the login that this version of Redisson
/// does. An unknown version is taken for a recent one.
fn as_url(address: &str, redisson: Option<Version>) -> String {
    let Some((scheme, rest)) = address.split_once("://") else { return address.to_owned() };
    let Some((login, host)) = rest.rsplit_once('@').filter(|_| !rest.starts_with('/')) else {
        return address.to_owned();
    };
    let is_before = |version| redisson.is_some_and(|redisson| redisson < version);
    let first_to_read_it = if login.contains(':') { Version(3, 17, 2) } else { Version(3, 50, 0) };
    let login = if is_before(first_to_read_it) {
        String::new()
    } else if is_before(Version(3, 33, 0)) {
        login.replace('%', "%25")
    } else {
        login.replace('+', "%20")
    };
    format!("{scheme}://{login}@{host}")
}

/// Fills in what `login` lacks from the settings named `username` and `password`. A setting that is
/// not needed is not read, since it may be encrypted or lack its variable.
pub(super) fn complete(
    mut login: Login,
    view: View,
    username: &str,
    password: &str,
) -> Result<Login> {
    if login.username.is_none() {
        login.username = view.text(username)?;
    }
    if login.password.is_none() {
        login.password = view.exact(password)?;
    }
    Ok(login)
}

/// The default settings, with the timeouts that the named ones give.
pub(super) fn with_timeouts(view: View, connect: &str, response: &str) -> Result<Settings> {
    let defaults = Settings::default();
    Ok(Settings {
        connect_timeout: view.timeout(connect)?.unwrap_or(defaults.connect_timeout),
        response_timeout: view.timeout(response)?.unwrap_or(defaults.response_timeout),
        ..defaults
    })
}

/// Whether both lead to the same database of the same servers.
pub(super) fn same_place(one: &Settings, other: &Settings) -> bool {
    (&one.addresses, &one.master_name, one.database)
        == (&other.addresses, &other.master_name, other.database)
}
