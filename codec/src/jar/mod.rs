//! Makes schemas from the class files of a Java service, and checks schemas against those files.
//!
//! 1. `class_path` finds class files in jars and folders, and `classfile` parses them.
//! 2. `reachable` collects each `class` that a schema needs, with its `hierarchy`. The JDK's files are not
//!    at hand, so `jdk` knows what is needed of its classes.
//! 3. `serial` works out how Java serializes a class, and `jackson` which `json` it has. Where that
//!    depends on code, `bytecode` runs the code.
//! 4. `statements` prints the result as a schema file, and `check` compares it with an earlier file.
//!    `warnings` tells the user what Rust cannot do with the classes.

mod bytecode;
mod check;
mod class;
mod class_path;
mod classfile;
mod hierarchy;
mod jackson;
mod jdk;
mod json;
mod reachable;
mod serial;
mod statements;
mod warnings;

pub use self::check::SchemaCheck;
use self::class::Rules;
pub use self::class_path::ClassPath;
use self::statements::Statements;
use crate::Schema;
use crate::error::{CodecError, error};
use crate::schema::syntax::Version;

/// A schema that [`ClassPath::make_schema`] has made.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SchemaFile {
    /// The text of the file, as `redisson-queue schema` prints it.
    pub text: String,
    /// That text, parsed. Give it to a codec, or call [`Schema::rust_types`].
    pub schema: Schema,
    /// The classes that were not found, and what Rust cannot read or write of the others. Each is one
    /// sentence. Read them before you rely on the schema.
    pub warnings: Vec<String>,
}

impl ClassPath {
    /// Makes the schema of `classes`, which are those that are put on the queue. Give each by its full
    /// name, or by its simple name if only one class has that.
    ///
    /// The schema also gets their superclasses, the types of their fields, and the subclasses of
    /// those. A class that only an `Object` or a generic field holds has to be among `classes`.
    ///
    /// # Errors
    ///
    /// If a name fits no class or several, or a class file that is needed is damaged.
    pub fn make_schema(&mut self, classes: &[impl AsRef<str>]) -> Result<SchemaFile, CodecError> {
        let roots = self.full_names(classes)?;
        let classes = reachable::describe_all(self, &roots, Rules::Current)?;
        let statements = Statements::describing(&roots, &classes, Version::Two);
        let text = statements.to_string();
        let schema =
            text.parse().map_err(|cause| error!("these classes do not make a schema: {cause}"))?;
        Ok(SchemaFile { warnings: warnings::of(&classes, &statements, &schema), text, schema })
    }
}
