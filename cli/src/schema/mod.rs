//! `schema`: describes Java classes from their class files.

mod class;
mod class_path;
mod print;
mod rust;
mod signature;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::{Context, Result};
use redisson_queue::codec::Schema;

use self::class::{Class, ClassKind};
use self::class_path::ClassPath;
use crate::terminal;

const EXAMPLES: &str = "Examples:
  redisson-queue schema shop.jar com.shop.Order > order.schema
  redisson-queue schema target/classes Order --rust > src/shop.rs";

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
}

/// Classes by their full names.
type Classes = BTreeMap<String, Class>;

pub fn run(args: Args) -> Result<()> {
    let mut class_path = ClassPath::default();
    for path in [&args.path].into_iter().chain(&args.with) {
        class_path.add(path).with_context(|| format!("cannot read {}", path.display()))?;
    }
    let roots =
        args.classes.iter().map(|name| class_path.resolve(name)).collect::<Result<Vec<_>>>()?;
    let classes = follow(&mut class_path, &roots)?;
    let text = print::schema(&roots, &classes);
    let schema: Schema = text.parse().context("these classes do not make a schema")?;
    for class in classes.values() {
        if let ClassKind::Opaque(reason) = class.kind {
            terminal::note(&format!("warning: {} {reason}, so it can only be null", class.name));
        }
    }
    let text = if args.rust { rust::types(&classes, &schema) } else { text };
    terminal::print_raw(text.as_bytes())
}

/// Why a class is in the schema.
#[derive(PartialEq)]
enum Reached {
    /// A payload or a field has this type, so its subclasses are needed too.
    AsValue,
    AsSuperclass,
}

/// The roots, all that they refer to, and the subclasses that a field could hold.
fn follow(class_path: &mut ClassPath, roots: &[String]) -> Result<Classes> {
    let mut classes = Classes::new();
    let mut held = BTreeSet::new();
    let mut pending: Vec<_> = roots.iter().map(|root| (root.clone(), Reached::AsValue)).collect();
    while let Some((name, reached)) = pending.pop() {
        if name.starts_with("java.") {
            continue;
        }
        if !classes.contains_key(&name) {
            let class = class_path.class(&name)?.unwrap_or_else(|| Class::missing(&name));
            if let Some(superclass) = &class.superclass {
                pending.push((superclass.name.clone(), Reached::AsSuperclass));
            }
            pending.extend(class.held_types().into_iter().map(|held| (held, Reached::AsValue)));
            classes.insert(name.clone(), class);
        }
        if reached == Reached::AsValue
            && matches!(
                classes[&name].kind,
                ClassKind::Open | ClassKind::Abstract | ClassKind::Interface
            )
            && held.insert(name.clone())
        {
            pending.extend(
                class_path.subtypes(&name)?.into_iter().map(|subtype| (subtype, Reached::AsValue)),
            );
        }
    }
    Ok(classes)
}
