//! Connection settings from the files that a Java service already has: Redisson's YAML or JSON, and
//! Spring Boot's `application.yml` or `application.properties`.
//!
//! ```no_run
//! # async fn example() -> redisson_queue::Result<()> {
//! use redisson_queue::config::ConfigFile;
//!
//! let client = ConfigFile::new("application.yml").profile("prod").load()?.connect().await?;
//! # Ok(()) }
//! ```
//!
//! `docs/configuration.md` lists the settings that are read and those that are refused.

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
/// A name that ends in `.properties` means Spring's properties. Any other file is YAML or JSON, and
/// its content says whose. It never settles the codec, which Java programs mostly set in code.
///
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
    /// Names the file. Nothing is read before [`load`](Self::load).
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self {
            path: path.into(),
            profiles: Vec::new(),
            variables: Variables::default(),
            ignored: Vec::new(),
        }
    }

    /// Activates a Spring profile, or several with commas between them. Calls add up, and a later
    /// profile overrides an earlier one. Without any, `SPRING_PROFILES_ACTIVE` decides, and then
    /// `spring.profiles.active` in the file. Redisson's own files have no profiles.
    pub fn profile(mut self, name: impl AsRef<str>) -> Self {
        self.profiles.extend(view::split(name.as_ref()));
        self
    }

    /// Gives `${name}` a value, which wins over the environment's. In a Spring file it also
    /// overrides the property of that name, as `-Dname=value` does in Java.
    pub fn variable(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.variables.set(name.into(), value.into());
        self
    }

    /// Reads the file as if it lacked a setting, such as `nameMapper` or `spring.config.import`.
    /// This is the way past one that [`load`](Self::load) refuses, whose job you then do on the
    /// builder. A part of a dotted name stands for every setting that has that part.
    ///
    /// ```no_run
    /// # fn example() -> redisson_queue::Result<()> {
    /// use redisson_queue::config::ConfigFile;
    ///
    /// let builder = ConfigFile::new("redisson.yml").ignore("nameMapper").load()?.prefix("shop:");
    /// # Ok(()) }
    /// ```
    pub fn ignore(mut self, setting: impl AsRef<str>) -> Self {
        self.ignored.push(document::key(setting.as_ref()));
        self
    }

    /// Reads the file and those that it refers to, with blocking I/O. It does not connect.
    ///
    /// # Errors
    /// [`ErrorKind::InvalidInput`](crate::ErrorKind::InvalidInput) if a file is unreadable,
    /// malformed or without Redis settings, or if a setting that changes keys or connections
    /// cannot be honoured. The message names the setting and the cure, and never a password.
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
