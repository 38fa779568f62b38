//! Spring's own Redis properties, as Redisson's starter applies them on each version of Spring Boot.

use crate::Result;
use crate::config::certificates;
use crate::config::servers::{Servers, complete, same_place, with_timeouts};
use crate::config::version::Version;
use crate::config::view::View;
use crate::connection::{Address, DEFAULT_PORT, Login, Settings};

pub(super) const BOOT_3: &str = "spring.data.redis";
pub(super) const BOOT_2: &str = "spring.redis";

const SENTINELS: &str = "sentinel.nodes";

pub(super) const GIVE_VERSION: &str = "name the service's jar, or give its version with `--boot-version` (`ConfigFile::boot_version`)";

/// How much of `url` counts. Each of the starter's rules takes more than the one before.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum UrlRules {
    /// Before Boot 3.1 or the starter's 3.23.4.
    NoUrl,
    /// Boot 3.1 to 3.4: its host, port and password.
    UrlAddress,
    /// Boot 3.5: its database too.
    UrlDatabase,
    /// Boot 4: its user name too.
    WholeUrl,
    /// For an unknown version: all that the file says, `masterreplica` too.
    AsWritten,
}

impl UrlRules {
    /// A starter of unknown version is taken for a recent one.
    pub fn of(boot: Version, starter: Option<Version>) -> Self {
        let is_old_starter = starter.is_some_and(|starter| starter < Version(3, 23, 4));
        match boot {
            _ if is_old_starter || boot < Version(3, 1, 0) => Self::NoUrl,
            _ if boot < Version(3, 5, 0) => Self::UrlAddress,
            Version(3, ..) => Self::UrlDatabase,
            _ => Self::WholeUrl,
        }
    }
}

/// The properties under one of the two prefixes.
#[derive(Clone, Copy)]
pub(super) struct Properties<'a> {
    pub view: View<'a>,
    pub prefix: &'static str,
}

impl Properties<'_> {
    pub fn name(&self, key: &str) -> String {
        format!("{}.{key}", self.prefix)
    }

    pub fn has_any(&self, keys: &[&str]) -> bool {
        keys.iter().any(|key| self.view.has(&self.name(key)))
    }

    pub fn settings(&self, rules: UrlRules) -> Result<Settings> {
        let (view, name) = (self.view, |key| self.name(key));
        let url = if rules == UrlRules::NoUrl { None } else { self.url()? };
        let mut settings = Settings {
            login: self.login(rules, url.as_ref())?,
            ..with_timeouts(view, &name("connect-timeout"), &name("timeout"))?
        };

        let mut nodes = self.servers(SENTINELS)?;
        let mut has_databases = true;
        let master = name("sentinel.master");
        if nodes.addresses.is_empty() {
            if view.text(&master)?.is_some() {
                return Err(view.error(&name(SENTINELS), "is missing"));
            }
            nodes = self.servers("cluster.nodes")?;
            has_databases = nodes.addresses.is_empty();
        } else {
            settings.master_name = Some(view.required(&master)?);
            let (username, password) = (name("sentinel.username"), name("sentinel.password"));
            settings.sentinel_login = complete(Login::default(), view, &username, &password)?;
        }
        if nodes.addresses.is_empty() && rules == UrlRules::AsWritten {
            nodes = self.servers("masterreplica.nodes")?;
        }
        settings.addresses = match &url {
            _ if !nodes.addresses.is_empty() => nodes.addresses,
            Some(url) => url.addresses.clone(),
            None => vec![self.host_and_port()?],
        };
        if has_databases {
            settings.database = self.database(rules, url.as_ref())?;
        }

        // Boot 2 has `ssl: true`, and Boot 3 has settings below `ssl`. The starter overlooks a
        // URL's rediss://, but to follow it there would send the password in the clear.
        let switch = name(if view.raw(&name("ssl"))?.is_some() { "ssl" } else { "ssl.enabled" });
        let enabled = view.flag(&switch)?.unwrap_or_else(|| view.has(&name("ssl.bundle")));
        if enabled || nodes.tls || url.is_some_and(|url| url.tls) {
            settings.tls = Some(certificates::bundle(view, &name("ssl.bundle"))?);
        }
        Ok(settings)
    }

    /// Refuses if some version would use another server or database than `ours`.
    pub fn refuse_doubt(&self, ours: &Settings) -> Result<()> {
        let versions: &[UrlRules] = match self.prefix {
            BOOT_2 => &[UrlRules::NoUrl],
            _ if self.has_any(&["host", "port"]) => {
                &[UrlRules::NoUrl, UrlRules::UrlAddress, UrlRules::UrlDatabase]
            }
            // A lone URL is no sign of Boot 3.0, where it could never have worked.
            _ => &[UrlRules::UrlAddress, UrlRules::UrlDatabase],
        };
        let agrees = |&rules: &UrlRules| self.settings(rules).is_ok_and(|it| same_place(&it, ours));
        if versions.iter().all(agrees) {
            return Ok(());
        }
        let key = if self.has_any(&["url"]) { "url" } else { "masterreplica.nodes" };
        let what = format!(
            "is ignored, in whole or in part, by Redisson's starter on some versions of Spring Boot, \
             so the server or the database is in doubt; {GIVE_VERSION}, or use `--url`"
        );
        Err(self.view.error(&self.name(key), what))
    }

    /// Whether `ours` has the URL's address, and `host` and `port` would give another.
    pub fn url_replaces_host(&self, ours: &Settings) -> bool {
        let url = self.url().ok().flatten();
        url.is_some_and(|url| url.addresses == ours.addresses)
            && !self.host_and_port().is_ok_and(|address| ours.addresses == [address])
    }

    fn servers(&self, key: &str) -> Result<Servers> {
        let (name, mut servers) = (self.name(key), Servers::default());
        let add = if key == SENTINELS { Servers::add_sentinels } else { Servers::add_addresses };
        add(&mut servers, self.view, &name, &self.view.list(&name)?)?;
        Ok(servers)
    }

    fn url(&self) -> Result<Option<Servers>> {
        let (name, mut url) = (self.name("url"), Servers::default());
        let Some(text) = self.view.text(&name)? else { return Ok(None) };
        url.add(self.view, &name, vec![text])?;
        Ok(Some(url))
    }

    /// The login. Where the starter takes a part from the URL, it does so even if the URL lacks
    /// that part.
    fn login(&self, rules: UrlRules, url: Option<&Servers>) -> Result<Login> {
        let (username, password) = (self.name("username"), self.name("password"));
        match (url.map(|url| url.login.clone()), rules) {
            (Some(login), UrlRules::WholeUrl) => Ok(login),
            (Some(login), UrlRules::UrlAddress | UrlRules::UrlDatabase) => {
                Ok(Login { username: self.view.text(&username)?, ..login })
            }
            (login, _) => complete(login.unwrap_or_default(), self.view, &username, &password),
        }
    }

    fn host_and_port(&self) -> Result<Address> {
        let (view, host) = (self.view, self.name("host"));
        let port = view.number(&self.name("port"))?.unwrap_or(DEFAULT_PORT);
        let text = view.text(&host)?.unwrap_or_else(|| "localhost".to_owned());
        let is_ipv6 = text.matches(':').count() > 1;
        let address = Address::parse(&format!("{text}:{port}"), port).ok();
        let wrong = || view.error(&host, "must be a host name or an IP address, without a port");
        address.filter(|_| is_ipv6 || !text.contains(':')).ok_or_else(wrong)
    }

    fn database(&self, rules: UrlRules, url: Option<&Servers>) -> Result<u32> {
        let name = self.name("database");
        match (url.map(|url| url.database), rules) {
            (Some(in_url), UrlRules::UrlDatabase | UrlRules::WholeUrl) => Ok(in_url),
            (Some(in_url @ 1..), UrlRules::AsWritten) => match self.view.number::<u32>(&name)? {
                Some(database) if database != in_url => {
                    let what = format!(
                        "differs from the database in the URL; make them agree, or {GIVE_VERSION}"
                    );
                    Err(self.view.error(&name, what))
                }
                _ => Ok(in_url),
            },
            _ => Ok(self.view.number(&name)?.unwrap_or(0)),
        }
    }
}
