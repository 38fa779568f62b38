//! Spring Boot's Redis properties, as Redisson's starter applies them.

use super::certificates::{self, GIVE_CA, GIVE_IDENTITY};
use super::servers::{Servers, complete, with_timeouts};
use super::view::{View, ignoring};
use super::{ConfigFile, files, layers, redisson};
use crate::connection::{Address, DEFAULT_PORT, Login, Settings};
use crate::store::Prefix;
use crate::{Error, Result, Tls};

const BOOT_3: &str = "spring.data.redis";
const BOOT_2: &str = "spring.redis";
const INLINE: &str = "spring.redis.redisson.config";
const FILE: &str = "spring.redis.redisson.file";

/// The keys that show a prefix to be in use. Boot 2 has others under Boot 3's prefix.
const CONNECTION_KEYS: [&str; 9] = [
    "url",
    "host",
    "port",
    "database",
    "password",
    "sentinel.master",
    "sentinel.nodes",
    "cluster.nodes",
    "masterreplica.nodes",
];

pub(super) fn read(file: &ConfigFile) -> Result<(Settings, Prefix)> {
    let mut file = file.clone();
    if !file.profiles.is_empty() {
        file.variables.set(layers::ACTIVE.into(), file.profiles.join(","));
    }
    let layers = layers::load(&file)?;
    let view = View::spring(&file, &layers);
    match redisson_config(view)? {
        Some(found) => Ok(found),
        None => Ok((own_properties(view)?, Prefix::default())),
    }
}

fn own_properties(view: View) -> Result<Settings> {
    let in_use = |prefix| CONNECTION_KEYS.iter().any(|key| view.has(&format!("{prefix}.{key}")));
    match (in_use(BOOT_3), in_use(BOOT_2)) {
        (true, false) => connection(view, BOOT_3),
        (false, true) => connection(view, BOOT_2),
        (true, true) => match (connection(view, BOOT_3), connection(view, BOOT_2)) {
            (Ok(new), Ok(old)) if new == old => Ok(new),
            (Err(error), Err(_)) => Err(error),
            _ => Err(view.error(
                BOOT_3,
                format_args!(
                    "and `{BOOT_2}` differ; on Spring Boot 3 or later skip the second with {}, and \
                     on Boot 2 the first",
                    ignoring(BOOT_2)
                ),
            )),
        },
        (false, false) => Err(Error::invalid(format_args!(
            "{} has no Redis settings: no Redisson section such as singleServerConfig, and nothing \
             under {BOOT_3} or {BOOT_2}; if they are in a profile, choose it with `--profile` \
             (`ConfigFile::profile`)",
            view.file.path.display()
        ))),
    }
}

/// With a Redisson config, the starter uses none of Spring's own properties.
fn redisson_config(view: View) -> Result<Option<(Settings, Prefix)>> {
    let from_file = |name, resource: &str| {
        let path = view.locate(name, resource)?;
        let text = files::text(&path)
            .map_err(|cause| view.error(name, format_args!("names a bad file: {cause}")))?;
        redisson::read(view.file, &path.display().to_string(), &text).map(Some)
    };
    match view.raw(INLINE)? {
        // Older starters had the file's name here.
        Some(text) if text.starts_with("classpath:") || text.starts_with("file:") => {
            return from_file(INLINE, view.check(INLINE, text)?.trim());
        }
        Some(text) => {
            // A block that is one placeholder, or encrypted whole, gets the error for that.
            if !redisson::names_mode(&text) {
                view.exact(INLINE)?;
            }
            return redisson::read(view.file, &view.place_and_name(INLINE), &text).map(Some);
        }
        None if view.has(INLINE) && view.is_nested(INLINE) => {
            return Err(view.error(INLINE, "must be a block of text; write `config: |`"));
        }
        None => {}
    }
    if let Some(resource) = view.text(FILE)? {
        return from_file(FILE, &resource);
    }
    let misplaced = ["config", "file"].map(|key| format!("{BOOT_3}.redisson.{key}"));
    misplaced.iter().find(|name| view.has(name)).map_or(Ok(None), |name| {
        let cure = format!("move it under {BOOT_2}.redisson, or skip it with {}", ignoring(name));
        Err(view.error(name, format_args!("is not read by Redisson's starter; {cure}")))
    })
}

fn connection(view: View, prefix: &str) -> Result<Settings> {
    let name = |key: &str| format!("{prefix}.{key}");
    let servers = |key| {
        let mut servers = Servers::default();
        servers.add(view, &name(key), view.list(&name(key))?).map(|()| servers)
    };
    let mut url = Servers::default();
    url.add(view, &name("url"), view.text(&name("url"))?.into_iter().collect())?;
    let mut settings = Settings {
        login: complete(url.login, view, &name("username"), &name("password"))?,
        ..with_timeouts(view, &name("connect-timeout"), &name("timeout"))?
    };

    let mut nodes = servers("sentinel.nodes")?;
    let mut has_databases = true;
    if nodes.addresses.is_empty() {
        if view.text(&name("sentinel.master"))?.is_some() {
            return Err(view.error(&name("sentinel.nodes"), "is missing"));
        }
        nodes = servers("cluster.nodes")?;
        has_databases = nodes.addresses.is_empty();
    } else {
        let master = name("sentinel.master");
        settings.master_name =
            Some(view.text(&master)?.ok_or_else(|| view.error(&master, "is missing"))?);
        settings.sentinel_login = complete(
            Login::default(),
            view,
            &name("sentinel.username"),
            &name("sentinel.password"),
        )?;
    }
    if nodes.addresses.is_empty() {
        nodes = servers("masterreplica.nodes")?;
    }
    settings.addresses = match [nodes.addresses, url.addresses].into_iter().find(|a| !a.is_empty())
    {
        Some(addresses) => addresses,
        None => vec![host_and_port(view, &name("host"), &name("port"))?],
    };
    if has_databases {
        settings.database = database(view, &name("database"), url.database)?;
    }

    // Boot 2 has `ssl: true`, and Boot 3 has settings below `ssl`.
    let switch = if view.raw(&name("ssl"))?.is_some() { name("ssl") } else { name("ssl.enabled") };
    let enabled = view.flag(&switch)?.unwrap_or_else(|| view.has(&name("ssl.bundle")));
    if enabled || url.tls || nodes.tls {
        settings.tls = Some(bundle(view, &name("ssl.bundle"))?);
    }
    Ok(settings)
}

fn host_and_port(view: View, host: &str, port: &str) -> Result<Address> {
    let port = view.number(port)?.unwrap_or(DEFAULT_PORT);
    let text = view.text(host)?.unwrap_or_else(|| "localhost".to_owned());
    let is_ipv6 = text.matches(':').count() > 1;
    Address::parse(&format!("{text}:{port}"), port)
        .ok()
        .filter(|_| is_ipv6 || !text.contains(':'))
        .ok_or_else(|| view.error(host, "must be a host name or an IP address, without a port"))
}

/// Versions of Spring Boot differ on whether the URL's database counts.
fn database(view: View, name: &str, in_url: u32) -> Result<u32> {
    match view.number(name)? {
        Some(database) if in_url != 0 && in_url != database => Err(view.error(
            name,
            format_args!(
                "differs from the database in the URL; make them agree, or skip it with {}",
                ignoring(name)
            ),
        )),
        database => Ok(database.unwrap_or(in_url)),
    }
}

fn bundle(view: View, name: &str) -> Result<Tls> {
    let Some(bundle) = view.text(name)? else { return Ok(Tls::default()) };
    let (pem, jks) = ("spring.ssl.bundle.pem", "spring.ssl.bundle.jks");
    if !view.is_nested(&format!("{pem}.{bundle}")) && !view.is_nested(&format!("{jks}.{bundle}")) {
        let cure = format!("define it under {pem}, with the files in PEM");
        return Err(view.error(name, format_args!("names no bundle of these files; {cure}")));
    }
    let cure = |give, name: &str| format!("{give}, and skip it with {}", ignoring(name));
    for (store, give) in [("truststore", GIVE_CA), ("keystore", GIVE_IDENTITY)] {
        let name = format!("{jks}.{bundle}.{store}");
        if view.has(&name) {
            return Err(
                view.error(&name, format_args!("is a Java keystore; {}", cure(give, &name)))
            );
        }
    }
    let read = |store, key, give| {
        let store = format!("{pem}.{bundle}.{store}");
        certificates::pem(view, &format!("{store}.{key}"), &cure(give, &store))
    };
    let give = "give PEM files with `--tls-cert` and `--tls-key` (`Tls::identity_file`)";
    let chain = read("keystore", "certificate", give)?;
    Ok(Tls {
        identity: chain.zip(read("keystore", "private-key", give)?),
        ca: read("truststore", "certificate", "give a PEM file with `--tls-ca` (`Tls::ca_file`)")?,
        ..Tls::default()
    })
}
