//! All that a file says.

use std::path::{Path, PathBuf};

use super::{FileCodec, Warning};
use crate::connection::Settings;
use crate::store::Prefix;
use crate::{ClientBuilder, Result};

/// What [`ConfigFile::read`](super::ConfigFile::read) found: connection settings, a codec, and
/// warnings.
///
/// # Examples
/// ```
/// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// # let server = redisson_queue::testing::RedisServer::start()?;
/// # let folder = tempfile::tempdir()?; let path = folder.path().join("redisson.yml");
/// use redisson_queue::config::ConfigFile;
///
/// let yaml = "
/// singleServerConfig:
///   address: ${QUEUE_REDIS}
/// codec: !<org.redisson.client.codec.StringCodec> {}";
/// std::fs::write(&path, yaml)?;
/// let config = ConfigFile::new(&path).variable("QUEUE_REDIS", server.url()).read()?;
///
/// assert!(config.warnings().is_empty());
/// assert_eq!(config.codec()?.unwrap().name().to_string(), "string");
/// let client = config.builder().connect().await?;
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
pub struct LoadedConfig {
    pub(super) settings: Settings,
    pub(super) prefix: Prefix,
    pub(super) codec: Result<Option<FileCodec>>,
    pub(super) warnings: Vec<Warning>,
    pub(super) jar: Option<PathBuf>,
}

impl LoadedConfig {
    /// A builder with the file's settings, any of which you can still change. See [`LoadedConfig`]
    /// for an example.
    pub fn builder(&self) -> ClientBuilder {
        ClientBuilder::with(self.settings.clone(), self.prefix.clone())
    }

    /// The reasons why Java may not go where [`builder`](Self::builder) does. See [`Warning`] for
    /// an example.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// The codec that the file names. If it names none, this is the default codec of a Redisson that
    /// is known to be older than 3.19, and otherwise `None`. Java code can still set another codec,
    /// which no file shows. See [`FileCodec`] for an example.
    ///
    /// # Errors
    /// [`ErrorKind::InvalidInput`](crate::ErrorKind::InvalidInput) if this crate lacks that codec,
    /// or if the file does not settle its bytes. Do not fall back on a default then: Java would
    /// drop the values that it cannot decode.
    pub fn codec(&self) -> Result<Option<FileCodec>> {
        self.codec.clone()
    }

    /// The path that was read, if it is a jar or a war, and so may also hold the service's classes.
    #[doc(hidden)]
    pub fn jar(&self) -> Option<&Path> {
        self.jar.as_deref()
    }

    /// Whether both lead to the same keys, and the same bytes in them. Timeouts change neither.
    pub(super) fn agrees_with(&self, other: &Result<Self>) -> bool {
        let Ok(other) = other else { return false };
        let Settings { connect_timeout, response_timeout, .. } = self.settings;
        self.settings == Settings { connect_timeout, response_timeout, ..other.settings.clone() }
            && self.prefix.text == other.prefix.text
            && self.codec.as_ref().ok() == other.codec.as_ref().ok()
    }
}
