//! The addresses and logins that settings name.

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

/// Takes from the named settings what `login` still lacks. The rest may well be unreadable.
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
