//! A temporary folder for a test's files.

use std::path::{Path, PathBuf};

use redisson_queue::config::ConfigFile;

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn root(&self) -> &Path {
        self.0.path()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root().join(name)
    }

    /// Writes a file, and the folders above it. Returns its path.
    pub fn save(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path.display().to_string()
    }

    /// Saves a config file.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> ConfigFile {
        ConfigFile::new(self.save(name, content))
    }

    pub fn yaml(&self, content: impl AsRef<[u8]>) -> ConfigFile {
        self.write("application.yml", content)
    }
}
