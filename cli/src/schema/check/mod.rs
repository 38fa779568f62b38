//! `schema --check`: whether a schema file still describes the classes.

mod differences;
mod jar;
mod outline;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail};
use redisson_queue::codec::Schema;

pub use self::jar::Jar;
use self::outline::Outline;
use super::class::Rules;
use super::class_path::{ClassPath, read_limited};
use super::follow::follow;
use super::print::{self, Version};
use crate::output::terminal;

const MAX_FILE: u64 = 64 << 20;

fn read(path: &Path) -> Result<Outline> {
    let bytes = read_limited(fs::File::open(path)?, MAX_FILE)?;
    let text = crate::text::decode(&bytes)?;
    text.parse::<Schema>()?;
    Ok(Outline::new(&text))
}

pub fn run(path: &Path, class_path: &mut ClassPath, roots: &[String]) -> Result<()> {
    let shown = path.display();
    let file = read(path).with_context(|| format!("cannot read {shown}"))?;
    let compare = |classes, version| {
        differences::between(&file, &Outline::new(&print::schema(roots, classes, version)))
    };
    let classes = follow(class_path, roots, Rules::Current)?;
    let mut found = compare(&classes, Version::Two);
    if file.is_version_1 && !found.is_empty() {
        // The file does not say by which rules it was made.
        let as_first = follow(class_path, roots, Rules::FirstRelease)?;
        let (first, current) = (compare(&as_first, Version::One), compare(&classes, Version::One));
        found = if first.len() < current.len() { first } else { current };
        if found.is_empty() {
            terminal::note(&format!(
                "note: {shown} has version 1, so only its declarations were compared. Making it again would add more: what Jackson writes, and serialVersionUIDs."
            ));
        }
    }
    if found.is_empty() {
        return terminal::print(format!("{shown} matches the classes."));
    }
    for line in &found {
        terminal::print(line)?;
    }
    bail!(
        "{shown} does not match the classes. Make it again, and keep the old file while values of the old classes are pending. In Kryo, Java itself loses those values once it has a changed class: read docs/changing-classes.md before you deploy"
    )
}
