//! Redisson's own settings, as 3.x and 4.x write them.

use super::certificates::{self, GIVE_CA, GIVE_IDENTITY};
use super::input::Input;
use super::servers::{Servers, complete, with_timeouts};
use super::source::document::Document;
use super::source::{placeholder, yaml};
use super::view::{View, ignoring};
use super::{LoadedConfig, codec};
use crate::connection::Settings;
use crate::store::Prefix;
use crate::{Error, Result, Tls, TlsVerification};

const SENTINEL: &str = "sentinelServersConfig";
const PREFIX_MAPPER: &str = "org.redisson.config.PrefixNameMapper";

/// Each section and the settings that hold its addresses, in Redisson's order of precedence.
const MODES: [(&str, &[&str]); 5] = [
    ("masterSlaveServersConfig", &["masterAddress", "slaveAddresses"]),
    ("singleServerConfig", &["address"]),
    (SENTINEL, &["sentinelAddresses"]),
    ("clusterServersConfig", &["nodeAddresses"]),
    ("replicatedServersConfig", &["nodeAddresses"]),
];

/// Settings that name Java code, the class that does nothing, and what stands in for any other.
const HOOKS: [(&str, &str, &str); 4] = [
    (
        "nameMapper",
        "DefaultNameMapper",
        "give the prefix that it adds with `--prefix` (`ClientBuilder::prefix`), or use the names \
         that it maps to",
    ),
    (
        "natMapper",
        "DefaultNatMapper",
        "run where the addresses that the servers announce can be reached",
    ),
    (
        "commandMapper",
        "DefaultCommandMapper",
        "see that Redis has its commands by their usual names",
    ),
    (
        "credentialsResolver",
        "DefaultCredentialsResolver",
        "put `username` and `password` in the file, where they may be ${VARIABLES}",
    ),
];

/// Whether `document` has one of Redisson's sections, such as `singleServerConfig`.
pub(super) fn has_mode(document: &Document) -> bool {
    MODES.iter().any(|(mode, _)| document.get(mode).is_some() || document.below(mode).count() > 0)
}

/// Whether `text` seems to be one of Redisson's files. This also works on text that does not parse.
pub(super) fn names_mode(text: &str) -> bool {
    MODES.iter().any(|(mode, _)| text.contains(mode))
}

pub(super) fn read(input: &Input, origin: &str, text: &str) -> Result<LoadedConfig> {
    let text = placeholder::fill_redisson(text, &input.variables)
        .ok_or_else(|| Error::invalid(format_args!("{origin} {}", placeholder::TOO_LONG)))?;
    let documents = yaml::parse(origin, &text, yaml::Repeats::Replace)?;
    let first = documents.iter().find(|document| has_mode(document));
    let view = View::plain(input, first.map(std::slice::from_ref).unwrap_or_default());
    let (mode, address_keys) =
        MODES.into_iter().find(|(mode, _)| view.has(mode)).ok_or_else(|| {
            let modes = MODES.map(|(mode, _)| mode).join(", ");
            Error::invalid(format_args!("{origin} has no settings under any of {modes}"))
        })?;
    let section = Section { view, mode };
    let prefix = section.prefix_from_hooks()?;

    let mut servers = Servers::default();
    for name in address_keys.iter().map(|key| section.name(key)) {
        let add = if mode == SENTINEL { Servers::add_sentinels } else { Servers::add_addresses };
        add(&mut servers, view, &name, &view.items(&name)?)?;
        if servers.addresses.is_empty() {
            return Err(view.error(&name, "is missing"));
        }
    }
    let mut settings = Settings {
        addresses: servers.addresses,
        // Redisson accepts a database in an address, and does not use it.
        database: view.number(&section.name("database"))?.unwrap_or(0),
        tls: servers.tls.then(|| section.tls()).transpose()?,
        ..with_timeouts(view, &section.name("connectTimeout"), &section.name("timeout"))?
    };
    let mut login = servers.login;
    if mode == SENTINEL {
        settings.master_name = Some(view.required(&section.name("masterName"))?);
        settings.discover_sentinels =
            view.flag(&section.name("sentinelsDiscovery"))?.unwrap_or(true);
        let [username, password] =
            ["sentinelUsername", "sentinelPassword"].map(|it| section.name(it));
        settings.sentinel_login = complete(std::mem::take(&mut login), view, &username, &password)?;
    }
    settings.login =
        complete(login, view, &section.either("username"), &section.either("password"))?;
    let prefix = prefix.map(|text| Prefix { text, unless_present: true }).unwrap_or_default();
    let codec = codec::named(view);
    Ok(LoadedConfig { settings, prefix, codec, warnings: Vec::new(), jar: None })
}

struct Section<'a> {
    view: View<'a>,
    mode: &'static str,
}

impl Section<'_> {
    fn name(&self, key: &str) -> String {
        format!("{}.{key}", self.mode)
    }

    /// The name under which to read `key`. Redisson 4 moved some settings to the top level, which wins.
    fn either(&self, key: &str) -> String {
        if self.view.has(key) { key.to_owned() } else { self.name(key) }
    }

    /// Both names of `key`. Redisson 4 writes defaults at both levels, which must not hide a real
    /// setting.
    fn both(&self, key: &str) -> [String; 2] {
        [key.to_owned(), self.name(key)]
    }

    /// The prefix of queue names, which is all that we can take from a setting that names a class.
    fn prefix_from_hooks(&self) -> Result<Option<String>> {
        let mut prefix = None;
        for (key, default, cure) in HOOKS {
            for name in self.both(key).into_iter().filter(|name| self.view.has(name)) {
                let class = self.view.text(&format!("{name}.class"))?;
                let class = class.as_deref().unwrap_or("a class");
                if class == PREFIX_MAPPER {
                    prefix = prefix.or(self.view.exact(&format!("{name}.prefix"))?);
                } else if !(class.starts_with("org.redisson.") && class.ends_with(default)) {
                    let skip = ignoring(key);
                    let what = format!("is Java code ({class}); {cure}, and skip it with {skip}");
                    return Err(self.view.error(&name, what));
                }
            }
        }
        Ok(prefix)
    }

    fn tls(&self) -> Result<Tls> {
        let store = |key, give| {
            let cure = format!("{give}, and skip it with {}", ignoring(key));
            certificates::pem(self.view, &self.either(key), &cure)
        };
        let ca = store("sslTruststore", GIVE_CA)?;
        Ok(Tls {
            verification: match self.verification()? {
                // Redisson trusts every certificate only where it has no truststore.
                TlsVerification::None if ca.is_some() => TlsVerification::CaOnly,
                verification => verification,
            },
            ca,
            identity: store("sslKeystore", GIVE_IDENTITY)?.map(|pem| (pem.clone(), pem)),
        })
    }

    fn verification(&self) -> Result<TlsVerification> {
        let parse = |text: &str| match text.to_uppercase().as_str() {
            "STRICT" => Some(TlsVerification::Strict),
            "CA_ONLY" => Some(TlsVerification::CaOnly),
            "NONE" => Some(TlsVerification::None),
            _ => None,
        };
        for name in self.both("sslVerificationMode") {
            let mode = self.view.parsed(&name, "STRICT, CA_ONLY or NONE", parse)?;
            if let Some(mode) = mode.filter(|mode| *mode != TlsVerification::Strict) {
                return Ok(mode);
            }
        }
        Ok(match self.view.flag(&self.either("sslEnableEndpointIdentification"))? {
            Some(false) => TlsVerification::None,
            _ => TlsVerification::Strict,
        })
    }
}
