//! Whether a schema file still describes the classes.

mod differences;

use super::class::{Class, Classes, Rules};
use super::class_path::ClassPath;
use super::reachable::describe_all;
use super::statements::Statements;
use crate::Schema;
use crate::error::{CodecError, Result};
use crate::schema::syntax::{Keyword, Version};

/// What [`ClassPath::check_schema`] has found.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[must_use = "the schema matches only if there are no differences"]
pub struct SchemaCheck {
    /// One sentence for each way in which the classes differ from the file. Empty if they match.
    pub differences: Vec<String>,
    /// The file is of version 1, and lacks statements that these classes would get today: what Jackson
    /// writes, and `serialVersionUID`s. So only classes, fields and constants were compared.
    pub only_declarations: bool,
}

impl ClassPath {
    /// Compares the `text` of a schema file with what [`make_schema`](Self::make_schema) would make of
    /// `classes` now, as `redisson-queue schema --check` does. Comments, spacing and the order of
    /// fields make no difference.
    ///
    /// # Errors
    ///
    /// If `text` is not a valid schema, a name fits no class or several, or a class file that is needed
    /// is damaged. A schema that is only stale is no error: see [`SchemaCheck::differences`].
    pub fn check_schema(
        &mut self,
        text: &str,
        classes: &[impl AsRef<str>],
    ) -> Result<SchemaCheck, CodecError> {
        let roots = self.full_names(classes)?;
        text.parse::<Schema>()?;
        let file = Statements::parse(text)?;
        let compare = |classes, version| {
            let in_jar = Statements::describing(&roots, classes, version).by_declared_names();
            differences::between(&file, &in_jar)
        };
        let classes = describe_all(self, &roots, Rules::Current)?;
        let differences = compare(&classes, Version::Two);
        if file.version == Version::Two || differences.is_empty() {
            return Ok(SchemaCheck { differences, only_declarations: false });
        }
        // A file of version 1 does not say by which rules it was made, so the closer match counts.
        let as_first = describe_all(self, &roots, Rules::FirstRelease)?;
        let (current, first) = (compare(&classes, Version::One), compare(&as_first, Version::One));
        let differences = std::cmp::min_by_key(current, first, Vec::len);
        Ok(SchemaCheck { differences, only_declarations: true })
    }
}

// For the commands that are given both schemas and a jar, and do not know the root classes.
#[doc(hidden)]
impl ClassPath {
    /// Takes the texts of schema files, newest first. If they are unsafe to use with these classes,
    /// gives the differences of the newest, and otherwise none.
    ///
    /// While a class changes, the jar may be that of any of the files. But the newest file reads every
    /// value that fits it, so its constants must have their positions in the jar.
    ///
    /// # Errors
    ///
    /// If a text is malformed, or a class file is damaged.
    pub fn stale_declarations(&mut self, texts: &[String]) -> Result<Vec<String>> {
        let compared =
            texts.iter().map(|text| self.compare(&without_interfaces(Statements::parse(text)?)));
        let compared: Vec<_> = compared.collect::<Result<_>>()?;
        let one_matches = compared.iter().any(|it| it.differences.is_empty());
        let newest = compared.into_iter().next().unwrap_or_default();
        let is_safe = one_matches && !newest.has_moved_constants;
        Ok(if is_safe { Vec::new() } else { newest.differences })
    }

    /// Whether any class that the schema file declares is here.
    ///
    /// # Errors
    ///
    /// If the text is malformed.
    pub fn has_any_class_of(&self, text: &str) -> Result<bool> {
        Ok(Statements::parse(text)?.classes.keys().any(|class| self.has(class)))
    }

    fn compare(&mut self, file: &Statements) -> Result<Comparison> {
        let current = self.compare_by(file, Rules::Current)?;
        if file.version == Version::One && !current.differences.is_empty() {
            let first = self.compare_by(file, Rules::FirstRelease)?;
            return Ok(std::cmp::min_by_key(current, first, |it| it.differences.len()));
        }
        Ok(current)
    }

    /// Compares what a Kryo payload leaves unsaid: the fields and the constants of each class that both have.
    fn compare_by(&mut self, file: &Statements, rules: Rules) -> Result<Comparison> {
        let mut classes = Classes::new();
        for (name, class) in &file.classes {
            if class.declaration.keyword != Keyword::Opaque
                && let Some(found) = self.class(name)?
            {
                classes.insert(name.to_string(), Class::new(name, &found, rules)?);
            }
        }
        let in_jar = Statements::describing(&[], &classes, Version::One).by_declared_names();
        let mut comparison = Comparison::default();
        for (name, is) in &without_interfaces(in_jar).classes {
            let Some(was) = file.classes.get(name) else { continue };
            let (was, is) = (&was.declaration, &is.declaration);
            let changes = differences::declaration(was, is);
            comparison.differences.extend(changes.iter().map(|it| format!("{name}: {it}")));
            comparison.has_moved_constants |= differences::first_moved(was, is).is_some();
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
fn without_interfaces(mut statements: Statements) -> Statements {
    statements.classes.values_mut().for_each(|class| class.declaration.interfaces.clear());
    statements
}
