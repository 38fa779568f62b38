//! `schema`: describes Java classes from their class files.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use redisson_queue::codec::{ClassPath, Schema};

use crate::codec::class_path;
use crate::output::terminal;

const MAX_FILE: u64 = 64 << 20;

const EXAMPLES: &str = "Examples:
  redisson-queue schema shop.jar com.shop.Order > order.schema
  redisson-queue schema target/classes Order --rust > src/shop.rs
  redisson-queue schema shop.jar com.shop.Order --check order.schema";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A jar, a Spring Boot jar, a war, or a folder of class files
    path: PathBuf,
    /// The classes that are put on the queue, by full or simple name. The types of their fields are
    /// found for you, but also name any class that only an Object or a generic field holds
    #[arg(required = true, value_name = "CLASS")]
    classes: Vec<String>,
    /// Print Rust structs and enums that match the classes, instead of the schema
    #[arg(long)]
    rust: bool,
    /// Another jar or folder to search for classes, such as a dependency. May be repeated
    #[arg(long, value_name = "PATH")]
    with: Vec<PathBuf>,
    /// Compare the classes with this schema file, and exit with 1 if they differ
    #[arg(long, value_name = "FILE", conflicts_with = "rust")]
    check: Option<PathBuf>,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let mut class_path = class_path([&self.path].into_iter().chain(&self.with))?;
        let classes = class_path.full_names(&self.classes)?;
        if let Some(file) = &self.check {
            return check(file, &mut class_path, &classes);
        }
        let made = class_path.make_schema(&classes)?;
        for warning in &made.warnings {
            terminal::note(&format!("warning: {warning}"));
        }
        let text = if self.rust { made.schema.rust_types() } else { made.text };
        terminal::print_raw(text.as_bytes())
    }
}

fn check(file: &Path, class_path: &mut ClassPath, classes: &[String]) -> Result<()> {
    let shown = file.display();
    let text = read(file).with_context(|| format!("cannot read {shown}"))?;
    let check = class_path.check_schema(&text, classes)?;
    if check.differences.is_empty() {
        if check.only_declarations {
            terminal::note(&format!(
                "note: {shown} has version 1, so only its declarations were compared. Making it again would add more: what Jackson writes, and serialVersionUIDs."
            ));
        }
        return terminal::print(format!("{shown} matches the classes."));
    }
    for line in &check.differences {
        terminal::print(line)?;
    }
    bail!(
        "{shown} does not match the classes. Make it again, and keep the old file while values of the old classes are pending. In Kryo, Java itself loses those values once it has a changed class: read docs/changing-classes.md before you deploy"
    )
}

/// The text of a file, which has to be a valid schema.
fn read(file: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    let size = File::open(file)?.take(MAX_FILE + 1).read_to_end(&mut bytes)?;
    ensure!(size as u64 <= MAX_FILE, "it is over the limit of {} MiB", MAX_FILE >> 20);
    let text = crate::text::decode(&bytes)?;
    text.parse::<Schema>()?;
    Ok(text)
}
