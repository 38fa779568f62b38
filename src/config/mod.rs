//! Connection settings from the files that a Java service already has: Redisson's YAML or JSON,
//! Spring Boot's `application.yml` or `application.properties`, or the Spring Boot jar itself. Needs
//! the feature `config`.
//!
//! ```no_run
//! # async fn example() -> redisson_queue::Result<()> {
//! use redisson_queue::config::ConfigFile;
//!
//! let client = ConfigFile::new("application.yml").profile("prod").load()?.connect().await?;
//! # Ok(()) }
//! ```
//!
//! The [manual](../manual/configuration/index.html) lists the settings that are read. An error names any that is refused.

// `source/` parses files and jars into documents, and a `view` reads typed settings from those, by the
// caller's choices in `input`. `redisson` and `spring/` know what the settings mean, with the help of
// `servers`, `certificates`, `codec` and `version`. The result is in `loaded`.
mod certificates;
mod codec;
mod input;
mod loaded;
mod redisson;
mod servers;
mod source;
mod spring;
#[cfg(test)]
mod tests;
mod version;
mod view;
mod warning;

use std::path::PathBuf;

pub use self::codec::FileCodec;
use self::input::Input;
pub use self::loaded::LoadedConfig;
use self::source::files::Place;
use self::source::jar::Jar;
use self::source::placeholder::Variables;
use self::source::{document, jar, yaml};
use self::spring::unread_sources;
use self::version::{Version, Versions};
pub use self::warning::{Warning, WarningKind};
use crate::{ClientBuilder, Error, Result};

/// A Redisson or Spring Boot config file, or a Spring Boot jar or war, and how to read it.
///
/// A file whose name ends in `.properties` is read as Spring's properties. A jar is read as Spring
/// reads it, with the files beside it. Any other file is YAML or JSON, and its content shows whether
/// it is Redisson's or Spring's. [`read`](Self::read) also gives the file's codec.
///
/// # Examples
/// ```
/// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// use redisson_queue::config::ConfigFile;
/// # let server = redisson_queue::testing::RedisServer::start()?;
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("redisson.yml");
///
/// std::fs::write(&path, "singleServerConfig:\n  address: ${QUEUE_REDIS}\n  database: 2")?;
/// let builder = ConfigFile::new(&path).variable("QUEUE_REDIS", server.url()).load()?;
/// let client = builder.prefix("shop:").connect().await?;
/// assert!(client.health().await.connected);
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct ConfigFile {
    path: PathBuf,
    profiles: Vec<String>,
    variables: Variables,
    ignored: Vec<String>,
    service_dir: Option<PathBuf>,
    boot_version: Option<String>,
    redisson_version: Option<String>,
}

impl ConfigFile {
    /// Names the file to read. Nothing is read before [`load`](Self::load).
    ///
    /// For Spring, name the jar or the base file, such as `application.yml`, and not a profile's file.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self {
            path: path.into(),
            profiles: Vec::new(),
            variables: Variables::default(),
            ignored: Vec::new(),
            service_dir: None,
            boot_version: None,
            redisson_version: None,
        }
    }

    /// Activates a Spring profile, or several with commas between them. Calls add up, and a later
    /// profile overrides an earlier one.
    ///
    /// Without this call, `SPRING_PROFILES_ACTIVE` names the profiles, or else
    /// `spring.profiles.active` in the file. Redisson's own files have no profiles.
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let temporary = tempfile::tempdir()?; let folder = temporary.path();
    /// use redisson_queue::config::ConfigFile;
    ///
    /// let setting = |url: &str| format!("spring.data.redis.url: {url}");
    /// std::fs::write(folder.join("application.yml"), setting("${PRODUCTION_REDIS}"))?;
    /// std::fs::write(folder.join("application-test.yml"), setting(&server.url()))?;
    ///
    /// let file = ConfigFile::new(folder.join("application.yml")).profile("test");
    /// assert!(file.load()?.connect().await?.health().await.connected);
    /// # Ok(()) }
    /// ```
    pub fn profile(mut self, name: impl AsRef<str>) -> Self {
        self.profiles.extend(view::split(name.as_ref()));
        self
    }

    /// Gives the placeholder `${name}` a value, which wins over an environment variable of that
    /// name. In a Spring file the value also overrides the property `name`, as `-Dname=value` does
    /// in Java. See [`ConfigFile`] for an example.
    pub fn variable(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.variables.set(name.into(), value.into());
        self
    }

    /// Says in which directory the service runs. Spring looks there for `config/`, and for a relative
    /// `file:` such as `.env`.
    ///
    /// The default is a jar's own folder, and for any other file the current directory. If another
    /// likely directory would give other settings, [`load`](Self::load) fails until you choose.
    ///
    /// # Examples
    /// ```
    /// # fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let temporary = tempfile::tempdir()?; let folder = temporary.path();
    /// use redisson_queue::config::ConfigFile;
    ///
    /// let yaml = "
    /// spring.config.import: optional:file:.env[.properties]
    /// spring.data.redis.host: ${SHOP_REDIS:localhost}";
    /// std::fs::write(folder.join("application.yml"), yaml)?;
    /// std::fs::write(folder.join(".env"), "SHOP_REDIS=cache")?;
    ///
    /// let file = ConfigFile::new(folder.join("application.yml"));
    /// assert!(file.load().is_err());
    /// let builder = file.service_dir(folder).load()?;
    /// # Ok(()) }
    /// ```
    pub fn service_dir(mut self, path: impl Into<PathBuf>) -> Self {
        self.service_dir = Some(path.into());
        self
    }

    /// Reads the file as if it lacked `setting`, such as `nameMapper` or `spring.config.import`.
    ///
    /// Use this when [`load`](Self::load) refuses a setting, and then get the setting's effect from
    /// the [`ClientBuilder`]. A part of a dotted name stands for every setting that has that part,
    /// but a name with `redisson` in it, or one of the starter's, must be given from its start.
    ///
    /// # Examples
    /// ```
    /// # fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let folder = tempfile::tempdir()?; let path = folder.path().join("redisson.yml");
    /// use redisson_queue::config::ConfigFile;
    ///
    /// let yaml = "
    /// singleServerConfig:
    ///   address: redis://127.0.0.1:6379
    ///   nameMapper: !<com.example.ShopNames> {}";
    /// std::fs::write(&path, yaml)?;
    ///
    /// assert!(ConfigFile::new(&path).load().is_err());
    /// let builder = ConfigFile::new(&path).ignore("nameMapper").load()?.prefix("shop:");
    /// # Ok(()) }
    /// ```
    pub fn ignore(mut self, setting: impl AsRef<str>) -> Self {
        self.ignored.push(document::key(setting.as_ref()));
        self
    }

    /// Says which Spring Boot the service runs on, such as `3.4` or `2.7.18`. A jar tells this itself.
    ///
    /// Versions differ on which of `url`, `host` and `database` count. With the version, the client
    /// goes where Redisson's starter goes. Without it, settings on which the versions disagree are
    /// refused.
    ///
    /// # Examples
    /// ```
    /// # fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let folder = tempfile::tempdir()?; let path = folder.path().join("application.yml");
    /// use redisson_queue::config::ConfigFile;
    ///
    /// // Boot 3.4 uses database 0, and Boot 3.5 database 2.
    /// std::fs::write(&path, "spring.data.redis.url: redis://cache:6379/2")?;
    /// assert!(ConfigFile::new(&path).load().is_err());
    /// let builder = ConfigFile::new(&path).boot_version("3.4").load()?;
    /// # Ok(()) }
    /// ```
    pub fn boot_version(mut self, version: impl Into<String>) -> Self {
        self.boot_version = Some(version.into());
        self
    }

    /// Says which Redisson, and so which starter, the service has, such as `3.17.7`. A jar tells this
    /// itself. It decides the default codec, what `LZ4Codec` wraps, and whether `url` counts.
    ///
    /// # Examples
    /// ```
    /// # fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let folder = tempfile::tempdir()?; let path = folder.path().join("application.yml");
    /// use redisson_queue::config::ConfigFile;
    ///
    /// std::fs::write(&path, "spring.redis.host: cache")?;
    /// let codec = ConfigFile::new(&path).redisson_version("3.17.7").read()?.codec()?;
    /// assert_eq!(codec.unwrap().name().to_string(), "marshalling");
    /// # Ok(()) }
    /// ```
    pub fn redisson_version(mut self, version: impl Into<String>) -> Self {
        self.redisson_version = Some(version.into());
        self
    }

    /// Reads the file and the files that it refers to, with blocking I/O. Returns a builder with
    /// their settings, any of which you can still change. This does not connect to Redis.
    /// Each [`Warning`] is logged with `tracing`.
    ///
    /// # Errors
    /// [`ErrorKind::InvalidInput`] if a file is unreadable, malformed or without Redis settings, if a
    /// setting that changes keys or connections cannot be honoured, or if there is a sign that Java
    /// goes elsewhere. The message names the setting and the cure, and never a password.
    ///
    /// # Examples
    /// ```
    /// # fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let folder = tempfile::tempdir()?; let path = folder.path().join("redisson.yml");
    /// use redisson_queue::{ErrorKind, config::ConfigFile};
    ///
    /// std::fs::write(&path, "singleServerConfig:\n  address: ${SHOP_REDIS}")?;
    /// let file = ConfigFile::new(&path);
    ///
    /// let error = file.load().unwrap_err();
    /// assert_eq!(error.kind(), ErrorKind::InvalidInput);
    /// assert!(error.to_string().contains("SHOP_REDIS"));
    /// assert!(file.variable("SHOP_REDIS", "redis://127.0.0.1:6379").load().is_ok());
    /// # Ok(()) }
    /// ```
    ///
    /// [`ErrorKind::InvalidInput`]: crate::ErrorKind::InvalidInput
    pub fn load(&self) -> Result<ClientBuilder> {
        let config = self.read()?;
        for warning in config.warnings() {
            tracing::warn!("{warning}");
        }
        Ok(config.builder())
    }

    /// Like [`load`](Self::load), but also returns the file's codec, and returns the warnings
    /// instead of logging them. See [`LoadedConfig`] for an example.
    ///
    /// # Errors
    /// As for [`load`](Self::load). A codec that cannot be used is no error before
    /// [`LoadedConfig::codec`] asks for it.
    pub fn read(&self) -> Result<LoadedConfig> {
        let jar = jar::is_jar(&self.path).then(|| Jar::open(&self.path)).transpose()?;
        let (versions, contradictions) = self.versions(jar.as_ref())?;
        if let Some(path) = self.service_dir.as_ref().filter(|path| !path.is_dir()) {
            let path = path.display();
            return Err(Error::invalid(format_args!(
                "the service's directory {path} is no folder"
            )));
        }
        let input = Input {
            path: &self.path,
            profiles: self.profiles.clone(),
            ignored: &self.ignored,
            variables: self.variables.with_environment(),
            jar: jar.as_ref(),
            versions,
            service_dir: self.service_dir.clone(),
            reads_neighbours: false,
        };
        let mut config = if jar.is_some() { spring::read(&input)? } else { read_file(&input)? };
        config.warnings.extend(contradictions);
        config.jar = jar.is_some().then(|| self.path.clone());
        Ok(config)
    }

    /// The caller's versions, or else the jar's; and a warning for each on which the two disagree.
    fn versions(&self, jar: Option<&Jar>) -> Result<(Versions, Vec<Warning>)> {
        let mut warnings = Vec::new();
        let mut parse = |product, text: &Option<String>, in_jar: Option<Version>| {
            let Some(text) = text else { return Ok(None) };
            let given = Version::parse(text).ok_or_else(|| {
                let what = "must have a major and a minor number, as 3.4 and 3.17.7 have";
                Error::invalid(format_args!("the version of {product} {what}"))
            })?;
            if let Some(in_jar) = in_jar.filter(|in_jar| in_jar.line() != given.line()) {
                let jar = self.path.display();
                let message = format!("{jar} has {product} {in_jar}, but is read as for {given}");
                warnings.push(Warning::new(WarningKind::Version, message));
            }
            Ok::<_, Error>(Some(given))
        };
        let in_jar = jar.map(|jar| jar.versions).unwrap_or_default();
        let boot = parse("Spring Boot", &self.boot_version, in_jar.boot)?;
        let redisson = parse("Redisson", &self.redisson_version, in_jar.redisson)?;
        let versions = Versions {
            boot: boot.or(in_jar.boot),
            redisson: redisson.or(in_jar.redisson),
            starter: redisson.or(in_jar.starter),
        };
        Ok((versions, warnings))
    }
}

fn read_file(input: &Input) -> Result<LoadedConfig> {
    let place = Place::on_disk(input.path);
    if place.is_properties() {
        return spring::read(input);
    }
    let (origin, text) = (place.to_string(), place.text()?);
    // Redisson fills placeholders in before it parses, so its files need not parse as they are.
    match yaml::parse(&origin, &text, yaml::Repeats::Replace) {
        Ok(documents) if !documents.iter().any(redisson::has_mode) => spring::read(input),
        Err(error) if !redisson::names_mode(&text) => Err(error),
        _ => {
            let read = |input: &Input| redisson::read(input, &origin, &text);
            let config = read(input)?;
            unread_sources::with_java_options(input.clone(), &config, read).map(|_| config)
        }
    }
}
