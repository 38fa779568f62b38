//! Compares the schemas of a command with the service's own classes, before any value is touched.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::differences;
use super::outline::{Declaration, Outline};
use crate::schema::class::{Class, Rules};
use crate::schema::class_path::ClassPath;
use crate::schema::follow::Classes;
use crate::schema::print::{self, Version};

/// The classes in the service's jars or folders.
pub struct Jar {
    class_path: ClassPath,
    shown: String,
}

impl Jar {
    /// `None` if there are no paths.
    pub fn open(paths: &[PathBuf]) -> Result<Option<Self>> {
        let shown: Vec<_> = paths.iter().map(|path| path.display().to_string()).collect();
        let jar = Self { class_path: ClassPath::open(paths)?, shown: shown.join(", ") };
        Ok((!paths.is_empty()).then_some(jar))
    }

    pub fn has(&self, class: &str) -> bool {
        self.class_path.has(class)
    }

    /// Takes each file's path and text, newest first.
    ///
    /// While a class changes, the jar may be that of any of the files. But the first file reads every
    /// value that fits it, so its constants must have their positions in the jar.
    pub fn refuse_stale(&mut self, files: &[(&Path, String)]) -> Result<()> {
        let mut compared = Vec::new();
        for (path, text) in files {
            compared.push((path, self.compare(&Outline::new(text))?));
        }
        let Some((path, first)) = compared.first() else { return Ok(()) };
        let one_matches = compared.iter().any(|(_, it)| it.differences.is_empty());
        if one_matches && !first.has_moved_constants {
            return Ok(());
        }
        bail!(
            "the schema {} does not match the classes in {}: {}. Make it again with `redisson-queue schema`, and give the new file first",
            path.display(),
            self.shown,
            first.differences.join("; ")
        )
    }

    /// A jar with none of the classes would confirm any schema.
    pub fn refuse_unrelated(&self, path: &Path, text: &str) -> Result<()> {
        ensure!(
            Outline::new(text).classes.keys().any(|class| self.has(class)),
            "no class of the schema {} is in {}; give --jar the jar or the folder that the schema was made from",
            path.display(),
            self.shown
        );
        Ok(())
    }

    fn compare(&mut self, file: &Outline) -> Result<Comparison> {
        let current = self.compare_by(file, Rules::Current)?;
        if file.is_version_1 && !current.differences.is_empty() {
            let first = self.compare_by(file, Rules::FirstRelease)?;
            return Ok(std::cmp::min_by_key(current, first, |it| it.differences.len()));
        }
        Ok(current)
    }

    /// Compares what a Kryo payload leaves unsaid: the fields and the constants of each class that both have.
    fn compare_by(&mut self, file: &Outline, rules: Rules) -> Result<Comparison> {
        let mut classes = Classes::new();
        for (name, _) in file.classes.iter().filter(|(_, it)| !it.is_opaque()) {
            if let Some(found) = self.class_path.class(name)? {
                let class = Class::new(&found, rules);
                let class = class.with_context(|| format!("cannot read the class {name}"))?;
                classes.insert(name.clone(), class);
            }
        }
        let in_jar = Outline::new(&print::schema(&[], &classes, Version::One));
        let mut comparison = Comparison::default();
        for (name, is) in &in_jar.classes {
            let Some(was) = file.classes.get(name) else { continue };
            let changes =
                differences::declaration(&without_interfaces(was), &without_interfaces(is));
            comparison.differences.extend(changes.iter().map(|it| format!("{name}: {it}")));
            comparison.has_moved_constants |=
                differences::first_moved(&was.constants, &is.constants).is_some();
        }
        Ok(comparison)
    }
}

#[derive(Default)]
struct Comparison {
    differences: Vec<String>,
    has_moved_constants: bool,
}

/// Which interfaces a file lists depends on the libraries that were at hand when it was made.
fn without_interfaces(declaration: &Declaration) -> Declaration {
    let header = declaration.header.split(" implements ").next().unwrap_or_default();
    Declaration { header: header.to_owned(), ..declaration.clone() }
}
