//! Doubts about a file that do not stop it from loading.

use std::fmt;

/// A reason why the Java service may use other keys or another server than the settings that were
/// read. It prints as one sentence with the file, the setting and the cure, and never a password.
///
/// # Examples
/// ```
/// # fn main() -> Result<(), Box<dyn std::error::Error>> {
/// # let folder = tempfile::tempdir()?; let path = folder.path().join("application.yml");
/// use redisson_queue::config::{ConfigFile, WarningKind};
///
/// std::fs::write(&path, "spring.data.redis.host: cache\nredisson.keyPrefix: shop")?;
/// let config = ConfigFile::new(&path).read()?;
///
/// assert_eq!(config.warnings()[0].kind(), WarningKind::KeyPrefix);
/// assert!(config.warnings()[0].to_string().contains("--prefix shop:"));
/// # Ok(()) }
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning {
    kind: WarningKind,
    message: String,
}

/// What a [`Warning`] is about. See there for an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum WarningKind {
    /// The service's own code seems to put a prefix before every queue name. Giving one with
    /// [`ClientBuilder::prefix`](crate::ClientBuilder::prefix) settles it.
    KeyPrefix,
    /// The server or the database depends on a version that is not known, or that the jar
    /// contradicts.
    Version,
    /// Redisson's starter does not read the settings that the file has, or the jar has no starter.
    NotRead,
    /// Files beside the jar changed the result, and count only if the service is started there.
    FilesBesideJar,
}

impl Warning {
    pub(super) fn new(kind: WarningKind, message: impl fmt::Display) -> Self {
        Self { kind, message: message.to_string() }
    }

    /// What the warning is about. See [`Warning`] for an example.
    pub fn kind(&self) -> WarningKind {
        self.kind
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}
