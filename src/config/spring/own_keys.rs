//! Settings that only a service's own code can read, and that may lead it to other keys or servers.
//!
//! They are refused and not applied, since the code that gives them their meaning is not seen.

use crate::config::input::{FILE, INLINE};
use crate::config::servers::{Servers, same_place};
use crate::config::source::document;
use crate::config::source::files::Place;
use crate::config::view::{View, ignoring};
use crate::config::{LoadedConfig, redisson};
use crate::connection::Address;
use crate::{Error, Result};

/// The usual names of a Redisson file that a service's own code loads.
const USUAL_FILES: [&str; 3] = ["redisson.yml", "redisson.yaml", "redisson.json"];
const KEY_PREFIX: &str = "redisson.key-prefix";
const TENANTS: &str = "tenant.enable";
const DEFAULT_TENANT: &str = "000000";

/// Refuses a second block of Redisson's settings, unless it leads where `ours` does.
pub(super) fn refuse_other_places(view: View, ours: &LoadedConfig) -> Result<()> {
    let starters = [INLINE, FILE].map(document::key);
    for value in view.written() {
        let (name, key) = (&value.name, document::key(&value.name));
        if starters.contains(&key) || key.starts_with("logging.") {
            continue;
        }
        let is_redissons = key.contains("redisson") || redisson::names_mode(&value.text);
        // A value that cannot be read is not known to agree.
        if is_redissons && !agrees(view, name, ours).unwrap_or(false) {
            let list = name.strip_suffix(']').and_then(|item| item.rsplit_once('['));
            let list = list.filter(|(_, index)| is_index(index)).map(|(list, _)| list);
            return Err(other_place(view.place_and_name(name), list.unwrap_or(name)));
        }
    }
    Ok(())
}

/// Refuses a Redisson file on the class path that no setting names, unless it leads where `ours` does.
pub(super) fn refuse_unnamed_file(view: View, ours: &LoadedConfig) -> Result<()> {
    for name in USUAL_FILES.into_iter().filter(|name| !view.input.ignores(name)) {
        let place = view.locate(name, &format!("classpath:{name}"))?;
        if place.is_file() && !file_agrees(view, &place, ours).unwrap_or(false) {
            return Err(other_place(place.to_string(), name));
        }
    }
    Ok(())
}

fn other_place(source: String, name: &str) -> Error {
    Error::invalid(format_args!(
        "{source} may mean another server, database, prefix or codec, and only the service's own \
         code can read it. If it does, use `--url`, `--prefix` and `--codec` in place of the file; \
         if not, skip it with {}",
        ignoring(name)
    ))
}

fn is_index(part: &str) -> bool {
    part.parse::<usize>().is_ok()
}

/// Whether the setting `name` leads where `ours` does. True also for a setting that names no place.
fn agrees(view: View, name: &str, ours: &LoadedConfig) -> Result<bool> {
    let Some(text) = view.raw(name)? else { return Ok(true) };
    let text = text.trim();
    if redisson::names_mode(text) {
        return block_agrees(view, name, text, ours);
    }
    let (key, settings) = (document::key(name), &ours.settings);
    let has_address = |wanted: &dyn Fn(&str, u16) -> bool| {
        let mut addresses = settings.addresses.iter();
        addresses.any(|it| matches!(it, Address::Tcp(host, port) if wanted(host, *port)))
    };
    // A server without a database means database 0. One that is written is compared in its turn.
    let has_database = |in_address| match in_address {
        0 => settings.database == 0 || has_database_beside(view, &key),
        _ => settings.database == in_address,
    };
    Ok(match key.rsplit('.').find(|part| !is_index(part)).unwrap_or_default() {
        "config" | "file" => file_agrees(view, &view.locate(name, text)?, ours)?,
        "prefix" if key.contains("namemapper") => text == ours.prefix.text,
        "database" | "db" => text.parse() == Ok(settings.database),
        "host" => has_address(&|host, _| host == text) && has_database(0),
        "port" => has_address(&|_, port| text.parse() == Ok(port)),
        "mastername" => settings.master_name.as_deref() == Some(text),
        last if ["address", "addresses", "url", "nodes"].iter().any(|end| last.ends_with(end)) => {
            let mut servers = Servers::default();
            servers.add_addresses(view, name, &view.list(name)?)?;
            servers.addresses.iter().all(|address| settings.addresses.contains(address))
                && has_database(servers.database)
        }
        _ => true,
    })
}

/// Whether the block that holds `key` names a database, on that level or above it.
fn has_database_beside(view: View, key: &str) -> bool {
    let parents = key.match_indices('.').filter_map(|(at, _)| key.get(..at));
    parents.filter(|parent| parent.contains("redisson")).any(|parent| {
        ["database", "db"].iter().any(|it| view.is_written(&format!("{parent}.{it}")))
    })
}

fn file_agrees(view: View, place: &Place, ours: &LoadedConfig) -> Result<bool> {
    block_agrees(view, &place.to_string(), &place.text()?, ours)
}

fn block_agrees(view: View, origin: &str, text: &str, ours: &LoadedConfig) -> Result<bool> {
    let theirs = redisson::read(view.input, origin, text)?;
    let codec = |config: &LoadedConfig| Some(config.codec().ok()?.filter(|it| !it.is_default()));
    // Where our codec is an error, the caller has to choose one anyway.
    Ok(same_place(&theirs.settings, &ours.settings)
        && theirs.prefix.text == ours.prefix.text
        && (ours.codec.is_err() || codec(&theirs) == codec(ours)))
}

/// Refuses the settings from which RuoYi-Vue-Plus makes a prefix for every key.
pub(super) fn refuse_prefix(view: View) -> Result<()> {
    // A setting that cannot be read must not pass for absent.
    let start = match view.text(KEY_PREFIX) {
        Ok(prefix) => prefix.map(|prefix| prefix + ":"),
        Err(_) => Some("KEY_PREFIX:".to_owned()),
    };
    let has_tenants = view.flag(TENANTS).map_or(true, |flag| flag == Some(true));
    let (setting, advice) = if has_tenants {
        let start = start.unwrap_or_default();
        let option = option(&format!("{start}{DEFAULT_TENANT}:"));
        let advice = format!(
            "{start}TENANT: before every queue name, as RuoYi-Vue-Plus does; pass {option} for \
             its default tenant, or the same with another tenant's id"
        );
        (TENANTS, advice)
    } else {
        let Some(start) = start else { return Ok(()) };
        let option = option(&start);
        (
            KEY_PREFIX,
            format!("{start} before every queue name, as RuoYi-Vue-Plus does; pass {option}"),
        )
    };
    let what = format!(
        "suggests that Java puts {advice}. If it does not, or if you call `ClientBuilder::prefix`, \
         skip the setting with {}",
        ignoring(setting)
    );
    Err(view.error(setting, what))
}

/// The `--prefix` option, in a form that can be pasted into a shell.
fn option(prefix: &str) -> String {
    let is_plain = prefix.chars().all(|c| c.is_alphanumeric() || ":._-/".contains(c));
    let word =
        if is_plain { prefix.to_owned() } else { format!("'{}'", prefix.replace('\'', r"'\''")) };
    format!("`--prefix {word}`")
}
