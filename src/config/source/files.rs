//! A file on disk or in a jar, and how to read it.

use std::fmt;
use std::fs::File;
use std::path::{Path, PathBuf};

use encoding_rs::UTF_8;

use super::jar::{Jar, read_up_to};
use crate::{Error, Result};

const MAX_BYTES: u64 = 1 << 20;

/// The formats of Spring's files. Of two files with one name, that with the later extension wins.
pub(crate) const EXTENSIONS: [&str; 3] = ["yaml", "yml", "properties"];

/// Where a file is, or would be.
#[derive(Clone)]
pub(crate) struct Place<'a> {
    pub path: PathBuf,
    /// The jar on whose class path `path` is, or none for a file on disk.
    pub jar: Option<&'a Jar>,
    /// Spring's hint of a format, such as `[.properties]`, or else empty.
    hint: String,
}

impl<'a> Place<'a> {
    pub fn on_disk(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), jar: None, hint: String::new() }
    }

    pub fn in_jar(jar: &'a Jar, path: &str) -> Self {
        Self { path: path.trim_start_matches('/').into(), jar: Some(jar), hint: String::new() }
    }

    /// The place of `name` in this folder.
    pub fn join(&self, name: &str) -> Self {
        Self { path: self.path.join(name), jar: self.jar, hint: String::new() }
    }

    /// The place that `name` means when this file names it: relative to this file's folder.
    pub fn beside(&self, name: &str) -> Self {
        let path = self.path.parent().unwrap_or(Path::new("")).join(name);
        Self { jar: self.jar.filter(|_| !path.has_root()), path, hint: String::new() }
    }

    /// Takes the hint off a name such as `.env[.properties]`.
    pub fn with_hint(self) -> Self {
        let name = self.file_name();
        match name.find('[').filter(|_| name.ends_with(']')).map(|at| name.split_at(at)) {
            Some((name, hint)) => Self { hint: hint.to_owned(), ..self.beside(name) },
            None => self,
        }
    }

    /// The file that holds a profile's part of this one.
    pub fn of_profile(&self, profile: &str) -> Self {
        let name = self.file_name();
        let name = match name.rsplit_once('.').filter(|_| self.hint.is_empty()) {
            Some((stem, extension)) => format!("{stem}-{profile}.{extension}"),
            None => format!("{name}-{profile}"),
        };
        Self { hint: self.hint.clone(), ..self.beside(&name) }
    }

    pub fn file_name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// The file's hint or else its extension, in lower case.
    pub fn format(&self) -> String {
        if self.hint.is_empty() {
            self.path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
        } else {
            self.hint.trim_start_matches("[.").trim_end_matches(']').to_lowercase()
        }
    }

    pub fn is_properties(&self) -> bool {
        self.format() == "properties"
    }

    pub fn is_file(&self) -> bool {
        self.jar.map_or_else(|| self.path.is_file(), |jar| jar.has(&self.path))
    }

    /// Whether it is a file or a folder.
    pub fn exists(&self) -> bool {
        let path = &self.path;
        self.jar.map_or_else(|| path.exists(), |jar| jar.has(path) || jar.has_folder(path))
    }

    /// A path that is the same for all places that lead to one file.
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

    /// UTF-8, or UTF-16 after its byte order mark. Lossy, so that a comment in GBK does no harm. A
    /// damaged value is refused when it is used.
    pub fn text(&self) -> Result<String> {
        Ok(UTF_8.decode(&self.bytes()?).0.into_owned())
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
