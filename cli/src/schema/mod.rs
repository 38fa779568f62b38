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
    /// The classes that are put on the queue, and any that their Object or generic fields hold
    #[arg(required = true, value_name = "CLASS")]
    classes: Vec<String>,
    /// Print matching Rust types in place of the schema
    #[arg(long)]
    rust: bool,
    /// Another jar or folder in which to look for classes
    #[arg(long, value_name = "PATH")]
    with: Vec<PathBuf>,
}

/// By name.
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

/// The roots, all that they refer to, and the subclasses that a field could hold.
fn follow(class_path: &mut ClassPath, roots: &[String]) -> Result<Classes> {
    let (mut classes, mut held) = (Classes::new(), BTreeSet::new());
    let mut pending: Vec<_> = roots.iter().map(|root| (root.clone(), true)).collect();
    while let Some((name, is_held)) = pending.pop() {
        if name.starts_with("java.") {
            continue;
        }
        if !classes.contains_key(&name) {
            let class = class_path.class(&name)?.unwrap_or_else(|| Class::missing(&name));
            pending
                .extend(class.superclass.iter().map(|superclass| (superclass.name.clone(), false)));
            pending.extend(class.held_types().into_iter().map(|held| (held, true)));
            classes.insert(name.clone(), class);
        }
        if is_held
            && matches!(
                classes[&name].kind,
                ClassKind::Open | ClassKind::Abstract | ClassKind::Interface
            )
            && held.insert(name.clone())
        {
            pending.extend(class_path.subtypes(&name)?.into_iter().map(|subtype| (subtype, true)));
        }
    }
    Ok(classes)
}
