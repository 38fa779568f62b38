//! Connection settings from the files that a Java service already has: Redisson's YAML or JSON, and
//! Spring Boot's `application.yml` or `application.properties`. Needs the feature `config`.
//!
//! ```no_run
//! # async fn example() -> redisson_queue::Result<()> {
//! use redisson_queue::config::ConfigFile;
//!
//! let client = ConfigFile::new("application.yml").profile("prod").load()?.connect().await?;
//! # Ok(()) }
//! ```
//!
//! The [manual](../manual/configuration/index.html) lists the settings that are read and those that are refused.

mod certificates;
mod document;
mod files;
mod layers;
mod placeholder;
mod profile;
mod properties;
mod redisson;
mod servers;
mod spring;
#[cfg(test)]
mod tests;
mod view;
mod yaml;

use std::path::PathBuf;

use self::placeholder::Variables;
use crate::connection::Settings;
use crate::store::Prefix;
use crate::{ClientBuilder, Result};

/// A Redisson or Spring Boot config file, and how to read it.
///
/// A file whose name ends in `.properties` is read as Spring's properties. Any other file is YAML
/// or JSON, and its content shows whether it is Redisson's or Spring's. The file's `codec` setting
/// is not read, since Java programs mostly set the codec in code: choose one when you open a queue.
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
}

impl ConfigFile {
    /// Names the file to read. Nothing is read before [`load`](Self::load).
    ///
    /// For Spring, name the base file, such as `application.yml`, and not a profile's file.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self {
            path: path.into(),
            profiles: Vec::new(),
            variables: Variables::default(),
            ignored: Vec::new(),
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

    /// Reads the file as if it lacked `setting`, such as `nameMapper` or `spring.config.import`.
    ///
    /// Use this when [`load`](Self::load) refuses a setting, and then get the setting's effect from
    /// the [`ClientBuilder`]. A part of a dotted name stands for every setting that has that part.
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

    /// Reads the file and the files that it refers to, with blocking I/O. Returns a builder with
    /// their settings, any of which you can still change. This does not connect to Redis.
    ///
    /// # Errors
    /// [`ErrorKind::InvalidInput`] if a file is unreadable, malformed or without Redis settings, or
    /// if a setting that changes keys or connections cannot be honoured. The message names the
    /// setting and the cure, and never a password.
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
        let (settings, prefix) = self.read()?;
        Ok(ClientBuilder::with(settings, prefix))
    }

    fn read(&self) -> Result<(Settings, Prefix)> {
        if files::is_properties(&self.path) {
            return spring::read(self);
        }
        let (origin, text) = (self.path.display().to_string(), files::text(&self.path)?);
        // Redisson fills placeholders in before it parses, so its files need not parse as they are.
        match yaml::parse(&origin, &text, yaml::Repeats::Replace) {
            Ok(documents) if !documents.iter().any(redisson::has_mode) => spring::read(self),
            Err(error) if !redisson::names_mode(&text) => Err(error),
            _ => redisson::read(self, &origin, &text),
        }
    }
}
