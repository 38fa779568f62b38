//! Config files.

mod java;
mod limits;
mod profiles;
mod redisson;
mod saved;
mod servers;
mod spring;

use std::path::PathBuf;

use redisson_queue::config::ConfigFile;
use redisson_queue::{Client, ClientBuilder, ErrorKind};

struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn save(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> ConfigFile {
        self.save(name, content);
        ConfigFile::new(self.path(name))
    }

    fn yaml(&self, content: impl AsRef<[u8]>) -> ConfigFile {
        self.write("application.yml", content)
    }
}

fn url(url: &str) -> ClientBuilder {
    Client::builder().url(url)
}

/// Compares all but passwords and certificates, which a builder hides and only a server can check.
#[track_caller]
fn assert_loads(file: &ConfigFile, expected: ClientBuilder) {
    assert_eq!(format!("{:?}", file.load().unwrap()), format!("{expected:?}"), "{file:?}");
}

#[track_caller]
fn assert_refused(file: &ConfigFile, words: &[&str]) {
    let error = file.load().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidInput);
    assert!(words.iter().all(|word| error.to_string().contains(word)), "{words:?} in: {error}");
    assert!(!format!("{error:?} {file:?}").contains("SECRET"), "{error}");
}
