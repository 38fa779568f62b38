//! Reads a URL into settings. General URL parsers refuse a list of hosts, so this one is ours.
//!
//! No error quotes the URL, since it may hold a password.

use percent_encoding::percent_decode_str;

use super::settings::{Address, DEFAULT_PORT, SENTINEL_PORT, Settings};
use crate::{Error, Result};

/// Sets what the URL names, and leaves the rest as it is.
pub(crate) fn apply_url(settings: &mut Settings, url: &str) -> Result<()> {
    let (scheme, rest) = url.trim().split_once("://").ok_or_else(unknown_scheme)?;
    let scheme = scheme.to_ascii_lowercase().replace("valkey", "redis");
    let rest = match rest.rsplit_once('@') {
        Some((login, rest)) if !login.starts_with('/') => {
            apply_login(settings, login).map(|()| rest)?
        }
        _ => rest,
    };
    let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
    let (hosts, path) = rest.split_once('/').unwrap_or((rest, ""));
    let addresses = |port| -> Result<Vec<Address>> {
        hosts.split(',').map(|host| Address::parse(host.trim(), port)).collect()
    };

    settings.master_name = None;
    match scheme.as_str() {
        "redis" | "rediss" => {
            settings.addresses = addresses(DEFAULT_PORT)?;
            apply_database(settings, path)?;
        }
        "redis+sentinel" | "rediss+sentinel" => {
            let (name, database) = path.split_once('/').unwrap_or((path, ""));
            if name.is_empty() {
                return Err(Error::invalid("a Sentinel URL must end in /MASTER_NAME"));
            }
            settings.addresses = addresses(SENTINEL_PORT)?;
            settings.master_name = Some(decode(name)?);
            apply_database(settings, database)?;
        }
        "unix" | "redis+unix" | "redis+uds" => {
            settings.addresses = vec![Address::Unix(decode(rest)?.into())];
        }
        _ => return Err(unknown_scheme()),
    }
    if scheme.starts_with("rediss") {
        #[cfg(feature = "tls")]
        settings.tls.get_or_insert_default();
        #[cfg(not(feature = "tls"))]
        return Err(Error::invalid("a rediss:// URL needs the `tls` feature of redisson-queue"));
    }
    let mut options = query.split('&').filter(|pair| !pair.is_empty());
    options.try_for_each(|pair| apply_option(settings, pair))
}

fn apply_login(settings: &mut Settings, login: &str) -> Result<()> {
    if login.contains('?') && login.contains('=') {
        return Err(Error::invalid("in a URL's passwords, write @ as %40 and ? as %3F"));
    }
    // A lone word is the password, as it is for Redisson and redis-cli.
    let (username, password) = login.split_once(':').unwrap_or(("", login));
    settings.login.username = decode_some(username)?;
    settings.login.password = decode_some(password)?;
    Ok(())
}

fn apply_database(settings: &mut Settings, text: &str) -> Result<()> {
    let text = text.trim_end_matches('/');
    if !text.is_empty() {
        settings.database =
            text.parse().map_err(|_| Error::invalid("the URL's database is not a number"))?;
    }
    Ok(())
}

fn apply_option(settings: &mut Settings, pair: &str) -> Result<()> {
    match pair.split_once('=') {
        Some(("db", value)) => apply_database(settings, value)?,
        Some(("sentinel_username", value)) => {
            settings.sentinel_login.username = decode_some(value)?
        }
        Some(("sentinel_password", value)) => {
            settings.sentinel_login.password = decode_some(value)?
        }
        _ => {
            return Err(Error::invalid(
                "the URL has an option other than db, sentinel_username and sentinel_password",
            ));
        }
    }
    Ok(())
}

fn unknown_scheme() -> Error {
    Error::invalid(
        "the URL must start with redis://, rediss://, redis+sentinel:// or redis+unix://",
    )
}

fn decode(text: &str) -> Result<String> {
    let decoded = percent_decode_str(text).decode_utf8();
    decoded.map(Into::into).map_err(|_| Error::invalid("a %-escape in the URL is not UTF-8"))
}

fn decode_some(text: &str) -> Result<Option<String>> {
    Ok(Some(decode(text)?).filter(|text| !text.is_empty()))
}

#[cfg(test)]
mod tests {
    use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
    use proptest::prelude::*;

    use super::*;

    fn parse(url: &str) -> Result<Settings> {
        let mut settings = Settings::default();
        apply_url(&mut settings, url).map(|()| settings)
    }

    #[test]
    fn every_form_of_url_is_read() {
        let plain = parse(" Valkey://app:p@ss/w@[::1]:7000/3\r\n").unwrap();
        assert_eq!(plain.addresses, [Address::Tcp("::1".into(), 7000)]);
        assert_eq!(plain.login.username.as_deref(), Some("app"));
        assert_eq!(plain.login.password.as_deref(), Some("p@ss/w"));
        assert_eq!(plain.database, 3);

        let sentinel = parse("redis+sentinel://007@a,b:1/main/2?sentinel_password=s%40").unwrap();
        assert_eq!(
            sentinel.addresses,
            [Address::Tcp("a".into(), 26379), Address::Tcp("b".into(), 1)]
        );
        assert_eq!(sentinel.master_name.as_deref(), Some("main"));
        assert_eq!(sentinel.login.password.as_deref(), Some("007"));
        assert_eq!(sentinel.sentinel_login.password.as_deref(), Some("s@"));

        let unix = parse("redis+unix:///run/a@b.sock?db=1").unwrap();
        assert_eq!(
            (unix.addresses, unix.database),
            (vec![Address::Unix("/run/a@b.sock".into())], 1)
        );
    }

    proptest! {
        #![proptest_config(test_support::seeded())]

        #[test]
        fn any_escaped_password_is_kept(password in "\\PC{1,20}") {
            let escaped = utf8_percent_encode(&password, NON_ALPHANUMERIC);
            let settings = parse(&format!("redis://:{escaped}@host")).unwrap();
            prop_assert_eq!(settings.login.password, Some(password));
        }

        #[test]
        fn a_mistyped_url_never_shows_its_password(
            scheme in "(redis|redis\\+sentinel|http|)(://|:/)",
            noise in "[:/?=#@%,a]{0,5}",
            tail in "[:/?=#%,a1\\[\\]]{0,8}",
        ) {
            let shown = format!("{:?}", parse(&format!("{scheme}u:{noise}SECRET{noise}@h{tail}")));
            prop_assert!(!shown.contains("SECRET"), "{shown}");
        }
    }
}
