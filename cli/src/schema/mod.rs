//! `schema`: describes Java classes from their class files.

mod check;
mod class;
mod class_path;
mod evaluate;
mod family;
mod file;
mod follow;
mod jackson;
mod jdk;
mod json;
mod print;
mod serial;
mod statements;
mod warnings;

use std::path::PathBuf;

use anyhow::{Context, Result};
use redisson_queue::codec::Schema;

pub use self::check::Jar;
use self::class::Rules;
use self::class_path::ClassPath;
use self::print::Version;
use crate::output::terminal;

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

pub fn run(args: Args) -> Result<()> {
    let mut class_path = ClassPath::open([&args.path].into_iter().chain(&args.with))?;
    let roots =
        args.classes.iter().map(|name| class_path.resolve(name)).collect::<Result<Vec<_>>>()?;
    if let Some(file) = &args.check {
        return check::run(file, &mut class_path, &roots);
    }
    let classes = follow::follow(&mut class_path, &roots, Rules::Current)?;
    let text = print::schema(&roots, &classes, Version::Two);
    let schema: Schema = text.parse().context("these classes do not make a schema")?;
    for warning in warnings::of(&classes, &schema) {
        terminal::note(&format!("warning: {warning}"));
    }
    let text = if args.rust { schema.rust_types() } else { text };
    terminal::print_raw(text.as_bytes())
}
