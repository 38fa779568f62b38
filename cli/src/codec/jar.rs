//! Compares the schemas of a command with the service's own classes, before any value is touched.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use redisson_queue::codec::ClassPath;

use crate::output::terminal;

/// Opens jars and folders of class files, and warns of each file in them that cannot be read.
pub fn class_path<'p>(paths: impl IntoIterator<Item = &'p PathBuf>) -> Result<ClassPath> {
    let mut class_path = ClassPath::default();
    let outcome = paths.into_iter().try_for_each(|path| class_path.add(path));
    for skipped in class_path.skipped() {
        terminal::note(&format!("warning: {skipped}"));
    }
    outcome?;
    Ok(class_path)
}

/// The classes that `--jar` or `--config` names.
pub struct Jar {
    class_path: ClassPath,
    shown: String,
}

impl Jar {
    /// `None` if there are no paths.
    pub fn open(paths: &[PathBuf]) -> Result<Option<Self>> {
        let shown: Vec<_> = paths.iter().map(|path| path.display().to_string()).collect();
        let jar = Self { class_path: class_path(paths)?, shown: shown.join(", ") };
        Ok((!paths.is_empty()).then_some(jar))
    }

    pub fn has(&self, class: &str) -> bool {
        self.class_path.has(class)
    }

    /// Takes the text of each schema file, newest first, and the path of the newest.
    pub fn refuse_stale(&mut self, newest: &Path, texts: &[String]) -> Result<()> {
        let differences = self.class_path.stale_declarations(texts)?;
        ensure!(
            differences.is_empty(),
            "the schema {} does not match the classes in {}: {}. Make it again with `redisson-queue schema`, and give the new file first",
            newest.display(),
            self.shown,
            differences.join("; ")
        );
        Ok(())
    }

    /// Fails if the jar has no class of the schema, since such a jar would confirm any schema.
    pub fn refuse_unrelated(&self, path: &Path, text: &str) -> Result<()> {
        ensure!(
            self.class_path.has_any_class_of(text)?,
            "no class of the schema {} is in {}; give --jar the jar or the folder that the schema was made from",
            path.display(),
            self.shown
        );
        Ok(())
    }
}
