//! Doubts about a file that do not stop it from loading.

use std::fmt;

/// A reason why the Java service may use another server than the settings that were read. It prints
/// as one sentence with the file and the cure, and never a password.
///
/// # Examples
/// ```no_run
/// # fn main() -> redisson_queue::Result<()> {
/// use redisson_queue::config::{ConfigFile, WarningKind};
///
/// let config = ConfigFile::new("shop.jar").boot_version("3.4").read()?;
/// for warning in config.warnings() {
///     if warning.kind() != WarningKind::Version {
///         eprintln!("{warning}");
///     }
/// }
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
    /// The jar contradicts a version that the caller gave.
    Version,
    /// The jar has no starter, so its own code decides which settings count.
    NotRead,
}

impl Warning {
    pub(super) fn new(kind: WarningKind, message: String) -> Self {
        Self { kind, message }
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
