//! A file on disk or in a jar, and how to read it.

use std::fmt;
use std::fs::File;
use std::path::{Path, PathBuf};

use super::jar::{Jar, read_up_to};
use crate::{Error, Result};

const MAX_BYTES: u64 = 1 << 20;

/// A later one overrides an earlier one.
pub(super) const EXTENSIONS: [&str; 3] = ["yaml", "yml", "properties"];

/// Where a file is, or would be.
#[derive(Clone)]
pub(super) struct Place<'a> {
    pub path: PathBuf,
    /// The jar on whose class path `path` is, or none for a file on disk.
    pub jar: Option<&'a Jar>,
}

impl<'a> Place<'a> {
    pub fn on_disk(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), jar: None }
    }

    pub fn in_jar(jar: &'a Jar, path: &str) -> Self {
        Self { path: path.trim_start_matches('/').into(), jar: Some(jar) }
    }

    /// What is below this folder.
    pub fn join(&self, name: &str) -> Self {
        Self { path: self.path.join(name), jar: self.jar }
    }

    /// What a name means inside this file.
    pub fn beside(&self, name: &str) -> Self {
        let path = self.path.parent().unwrap_or(Path::new("")).join(name);
        Self { jar: self.jar.filter(|_| !path.has_root()), path }
    }

    pub fn is_properties(&self) -> bool {
        self.path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("properties"))
    }

    pub fn is_file(&self) -> bool {
        self.jar.map_or_else(|| self.path.is_file(), |jar| jar.has(&self.path))
    }

    /// Whether it is a file or a folder. Spring's hint of a format, as in `.env[.yml]`, is no part
    /// of the name.
    pub fn exists(&self) -> bool {
        let name = self.path.to_string_lossy();
        let path = Path::new(name.split('[').next().unwrap_or_default());
        self.jar.map_or_else(|| path.exists(), |jar| jar.has(path) || jar.has_folder(path))
    }

    /// The same for every path that leads to one file.
    pub fn identity(&self) -> PathBuf {
        match self.jar {
            Some(_) => self.to_string().into(),
            None => self.path.canonicalize().unwrap_or_else(|_| self.path.clone()),
        }
    }

    pub fn bytes(&self) -> Result<Vec<u8>> {
        let read = match self.jar {
            Some(jar) => jar.read(&self.path, MAX_BYTES + 1),
            None => File::open(&self.path).and_then(|file| read_up_to(file, MAX_BYTES + 1)),
        };
        let bytes =
            read.map_err(|cause| Error::invalid(format_args!("cannot read {self}: {cause}")))?;
        if bytes.len() as u64 > MAX_BYTES {
            return Err(Error::invalid(format_args!("{self} is larger than 1 MiB")));
        }
        Ok(bytes)
    }

    /// Lossy, so that a comment in GBK does no harm. A damaged value is refused when it is used.
    pub fn text(&self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes()?).into_owned())
    }
}

impl fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.jar {
            Some(jar) => f.write_str(&jar.describe(&self.path)),
            None => self.path.display().fmt(f),
        }
    }
}
