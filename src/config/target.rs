//! The connection that a file describes.

use std::time::Duration;

use super::files;
use super::view::View;
use crate::connection::{Address, Pem, Settings};
use crate::{ClientBuilder, Result, Tls, TlsVerification};

#[derive(Default, PartialEq)]
pub(super) struct Target {
    pub addresses: Vec<Address>,
    pub master_name: Option<String>,
    pub login: Login,
    pub sentinel_login: Login,
    pub database: u32,
    pub prefix: Option<String>,
    pub tls: Option<Security>,
    pub connect_timeout: Option<Duration>,
    pub response_timeout: Option<Duration>,
}

#[derive(Default, PartialEq)]
pub(super) struct Login {
    pub username: Option<String>,
    pub password: Option<String>,
}

#[derive(Default, PartialEq)]
pub(super) struct Security {
    pub verification: TlsVerification,
    pub ca: Option<Pem>,
    /// A certificate chain and its key.
    pub identity: Option<(Pem, Pem)>,
}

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
    pub fn add(&mut self, view: View, name: &str, urls: Vec<String>) -> Result<()> {
        for url in urls {
            let url = if url.contains("://") { url } else { format!("redis://{url}") };
            let mut parsed = Settings::default();
            parsed
                .apply_url(&url)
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

impl Login {
    /// Takes from the named settings what is still missing. The rest may well be unreadable.
    pub fn or_from(mut self, view: View, username: &str, password: &str) -> Result<Self> {
        if self.username.is_none() {
            self.username = view.text(username)?;
        }
        if self.password.is_none() {
            self.password = view.exact(password)?;
        }
        Ok(self)
    }
}

/// The PEM text that a setting holds, or the file that it names. Anything else is refused with `cure`.
pub(super) fn pem(view: View, name: &str, cure: &str) -> Result<Option<Pem>> {
    const BEGIN: &str = "-----BEGIN";
    let Some(text) = view.text(name)? else { return Ok(None) };
    if text.contains(BEGIN) {
        return Ok(Some(Pem::Text(text.into_bytes())));
    }
    // The text stays out of the error: it may be a private key in Base64.
    let holds_pem = |path| {
        files::bytes(path).is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains(BEGIN))
    };
    match &files::locate(&view.file.path, &text) {
        Some(path) if holds_pem(path) => Ok(Some(Pem::File(path.clone()))),
        _ => Err(view.error(name, format_args!("is a Java keystore or no readable PEM; {cure}"))),
    }
}

pub(super) const GIVE_CA: &str = "export it with `keytool -list -rfc -keystore FILE`, give the \
    PEM with `--tls-ca` (`Tls::ca_file`)";
pub(super) const GIVE_IDENTITY: &str = "export it with `openssl pkcs12 -nodes -in FILE` (a JKS \
    after `keytool -importkeystore`), give the PEM with `--tls-cert` and `--tls-key` \
    (`Tls::identity_file`)";

impl Target {
    pub fn into_builder(self) -> ClientBuilder {
        let addresses = self.addresses.iter().map(Address::to_string);
        let builder = ClientBuilder::default().database(self.database);
        let builder = match (self.master_name, &self.addresses[..]) {
            (Some(name), _) => builder.sentinels(name, addresses),
            (None, [Address::Unix(path)]) => builder.unix_socket(path),
            (None, _) => builder.addresses(addresses),
        };
        let builder = with(builder, self.login.username, ClientBuilder::username);
        let builder = with(builder, self.login.password, ClientBuilder::password);
        let builder = with(builder, self.sentinel_login.username, ClientBuilder::sentinel_username);
        let builder = with(builder, self.sentinel_login.password, ClientBuilder::sentinel_password);
        let builder = with(builder, self.prefix, ClientBuilder::prefix_unless_present);
        let builder = with(builder, self.connect_timeout, ClientBuilder::connect_timeout);
        let builder = with(builder, self.response_timeout, ClientBuilder::response_timeout);
        with(builder, self.tls, |builder, security| {
            let tls = Tls::default().verification(security.verification);
            let tls = with(tls, security.ca, Tls::ca);
            builder.tls(with(tls, security.identity, |tls, (chain, key)| tls.identity(chain, key)))
        })
    }
}

fn with<B, T>(builder: B, value: Option<T>, set: impl FnOnce(B, T) -> B) -> B {
    match value {
        Some(value) => set(builder, value),
        None => builder,
    }
}
