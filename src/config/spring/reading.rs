//! Chooses which of a Spring Boot service's settings say where Redis is.

use std::path::PathBuf;

use super::layers::{self, ACTIVE, Seen};
use super::own_keys;
use super::starter::{BOOT_2, BOOT_3, GIVE_VERSION, Properties, UrlRules};
use crate::config::input::{FILE, INLINE, Input};
use crate::config::source::document::Document;
use crate::config::source::files::Place;
use crate::config::version::Version;
use crate::config::view::{View, ignoring};
use crate::config::{LoadedConfig, Warning, WarningKind, codec, redisson};
use crate::connection::Settings;
use crate::store::Prefix;
use crate::{Error, Result};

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

/// One reading of the sources that we follow: its result, and the files and profiles that it met.
pub(super) struct Reading {
    pub config: Result<LoadedConfig>,
    pub seen: Seen,
}

impl Reading {
    pub fn of(input: &Input) -> Self {
        let mut input = input.clone();
        if !input.profiles.is_empty() {
            input.variables.set(ACTIVE.into(), input.profiles.join(","));
        }
        let mut seen = Seen::default();
        let config = layers::load(&input, &mut seen).and_then(|layers| {
            let view = View::spring(&input, &layers);
            let named = [INLINE, FILE].map(|name| input.locate(view.raw(name).ok()??.trim()));
            seen.files.extend(named.iter().flatten().map(Place::identity));
            from_layers(&input, &layers)
        });
        Self { config, seen }
    }

    /// A file that was found here, and not in `other`.
    pub fn first_file_beyond(&self, other: &Self) -> Option<&PathBuf> {
        self.seen.files.iter().find(|file| !other.seen.files.contains(*file) && file.is_file())
    }
}

fn from_layers(input: &Input, layers: &[Document]) -> Result<LoadedConfig> {
    let view = View::spring(input, layers);
    let mut config = match redisson_config(view)? {
        Some(config) => config,
        None => {
            let settings = own_properties(view)?;
            let (prefix, codec) = (Prefix::default(), codec::default(view));
            let config = LoadedConfig { settings, prefix, codec, warnings: Vec::new(), jar: None };
            own_keys::refuse_unnamed_file(view, &config)?;
            config
        }
    };
    own_keys::refuse_other_places(view, &config)?;
    own_keys::refuse_prefix(view)?;
    if let Err(doubt) = codec::refuse_own_keys(view) {
        config.codec = Err(doubt);
    }
    if input.jar.is_some_and(|jar| jar.lacks_starter) {
        let message = format!(
            "{} has no redisson-spring-boot-starter, so its own code decides which settings count. \
             They are read here as they are written; if that is wrong, use `--url`",
            input.path.display()
        );
        config.warnings.push(Warning::new(WarningKind::NotRead, message));
    }
    Ok(config)
}

/// The settings under `spring.data.redis` or `spring.redis`, whichever the service uses.
fn own_properties(view: View) -> Result<Settings> {
    let [new, old] = [BOOT_3, BOOT_2].map(|prefix| Properties { view, prefix });
    let in_use = (new.has_any(&CONNECTION_KEYS), old.has_any(&CONNECTION_KEYS));
    let lacks_starter = view.input.jar.is_some_and(|jar| jar.lacks_starter);
    let as_written = |properties: Properties| {
        let settings = properties.settings(UrlRules::AsWritten)?;
        if !lacks_starter {
            properties.refuse_doubt(&settings)?;
        }
        Ok(settings)
    };
    match (in_use, view.input.versions.boot) {
        ((false, false), _) => Err(nothing_found(view)),
        (_, Some(boot @ Version(..3, ..))) if !lacks_starter => as_the_starter(old, boot),
        (_, Some(boot)) if !lacks_starter => as_the_starter(new, boot),
        ((true, false), _) | ((true, true), Some(Version(3.., ..))) => as_written(new),
        ((false, true), _) | ((true, true), Some(_)) => as_written(old),
        ((true, true), None) => match (as_written(new), as_written(old)) {
            (Ok(new), Ok(old)) if new == old => Ok(new),
            (Err(error), Err(_)) => Err(error),
            _ => Err(view.error(
                BOOT_3,
                format_args!(
                    "and `{BOOT_2}` differ; {GIVE_VERSION}. Or, on Spring Boot 3 or later, skip the \
                     second with {}, and on Boot 2 the first",
                    ignoring(BOOT_2)
                ),
            )),
        },
    }
}

/// The settings as the starter takes them on `boot`. Fails if it would overlook the server they name.
fn as_the_starter(properties: Properties, boot: Version) -> Result<Settings> {
    let (view, versions) = (properties.view, properties.view.input.versions);
    let rules = UrlRules::of(boot, versions.starter);
    let settings = properties.settings(rules)?;

    let reads_url = rules != UrlRules::NoUrl && properties.has_any(&["url"]);
    if !reads_url && !properties.has_any(&["host", "sentinel.nodes", "cluster.nodes"]) {
        let keys = ["url", "host", "sentinel.nodes", "cluster.nodes", "masterreplica.nodes"];
        let mut names =
            [BOOT_3, BOOT_2].iter().flat_map(|at| keys.map(|key| format!("{at}.{key}")));
        if let Some(unread) = names.find(|name| view.has(name)) {
            let what = format!(
                "is not read by Redisson's starter in this service, on Spring Boot {boot}, so the \
                 starter goes to localhost; say which server you mean with `--url` in place of the file"
            );
            return Err(view.error(&unread, what));
        }
    }
    // Only Boot 3.1 is as old as the starters that ignore the URL.
    let may_be_old = versions.starter.is_none() && boot.line() == Version(3, 1, 0);
    if may_be_old && properties.url_replaces_host(&settings) {
        let what = "is ignored by Redisson's starter before 3.23.4; give its version with \
                    `--redisson-version` (`ConfigFile::redisson_version`)";
        return Err(view.error(&properties.name("url"), what));
    }
    Ok(settings)
}

fn nothing_found(view: View) -> Error {
    let mut message = format!(
        "{} has no Redis settings that this client knows: no Redisson section such as \
         singleServerConfig, and nothing under {BOOT_3} or {BOOT_2}. ",
        view.input.path.display()
    );
    match view.own_redis_key() {
        Some(key) => {
            let key = view.place_and_name(&key);
            message += &format!("{key} seems to be for the service's own code; give ");
        }
        None if view.input.profiles.is_empty()
            && view.input.variables.relaxed(ACTIVE).is_none() =>
        {
            message += "If they are in a profile, choose it with `--profile` \
                        (`ConfigFile::profile`); otherwise give ";
        }
        None => message += "Give ",
    }
    Error::invalid(message + "the address with `--url` (`ClientBuilder::url`) in place of the file")
}

/// The Redisson config that the properties hold or name. If there is one, the starter uses none of
/// Spring's own Redis properties.
fn redisson_config(view: View) -> Result<Option<LoadedConfig>> {
    let from_file = |name, resource: &str| {
        let place = view.locate(name, resource)?;
        let text = place
            .text()
            .map_err(|cause| view.error(name, format_args!("names a bad file: {cause}")))?;
        redisson::read(view.input, &place.to_string(), &text).map(Some)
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
            return redisson::read(view.input, &view.place_and_name(INLINE), &text).map(Some);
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
