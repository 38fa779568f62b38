//! The statements of a schema, class by class. They come from a file, through the codecs' parser, or
//! from class files. So the two can be compared, and the second can be printed as a new file.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use super::class::{Class, Classes};
use super::json::Json;
use crate::error::Result;
use crate::scalar::utf16;
use crate::schema::json::{Literal, Mapper};
use crate::schema::syntax::print::{JsonText, quoted};
use crate::schema::syntax::{self, Declaration, Keyword, Version};
use crate::schema::table::Serial;

pub struct Statements<'a> {
    pub version: Version,
    pub roots: Vec<String>,
    pub classes: BTreeMap<&'a str, ClassStatements<'a>>,
}

pub struct ClassStatements<'a> {
    pub declaration: Declaration<'a>,
    /// What the `serial` statement has after the name of the class.
    pub serial: Option<String>,
    /// By [`Mapper`]. `None` where the declaration implies the JSON.
    pub json: [Option<JsonText>; 2],
    /// Why the class is opaque, for a comment in a new file.
    opaque_reason: Option<&'static str>,
}

impl<'a> Statements<'a> {
    pub fn parse(text: &'a str) -> Result<Self> {
        let file = syntax::file(text)?;
        let roots = file.roots.iter().map(ToString::to_string).collect();
        let declared = file.declarations.into_iter().map(|it| (it.name, ClassStatements::new(it)));
        let mut all = Self { version: file.version, roots, classes: declared.collect() };
        for statement in file.serial {
            let Some(class) = all.classes.get_mut(statement.class.name) else { continue };
            class.serial = match &statement.serial {
                Serial::Version(_) => Some(statement.spelled.to_owned()),
                refused => serial_text(refused),
            };
        }
        for statement in file.json {
            let Some(class) = all.classes.get_mut(statement.class.name) else { continue };
            for mapper in statement.mappers {
                class.json[mapper as usize] = Some(statement.body.text());
            }
        }
        Ok(all)
    }

    /// What a file of this version says of `classes`. One of version 1 has only the declarations.
    pub fn describing(roots: &[String], classes: &'a Classes, version: Version) -> Self {
        let declared = (classes.iter())
            .map(|(name, class)| (name.as_str(), ClassStatements::new(class.declaration(classes))));
        let mut all = Self { version, roots: roots.to_vec(), classes: declared.collect() };
        for (name, class) in classes.iter().filter(|_| version == Version::Two) {
            let json = [Mapper::Two, Mapper::Three].map(|it| all.json_to_state(name, class, it));
            if let Some(own) = all.classes.get_mut(name.as_str()) {
                own.serial = class.serial.as_ref().and_then(serial_text);
                own.json = json;
                own.opaque_reason = class.opaque_reason;
            }
        }
        all
    }

    /// Puts each class under the name that it declares, as a file has it. A jar may have a class at a
    /// path that is not its name.
    pub fn by_declared_names(self) -> Self {
        let classes = self.classes.into_values().map(|class| (class.declaration.name, class));
        Self { classes: classes.collect(), ..self }
    }

    /// How `mapper` writes a class: as the statement for it says, or else as its declaration implies.
    pub fn json_of(&self, class: &ClassStatements, mapper: Mapper) -> JsonText {
        let implied = || self.implied_json(class.declaration.name, mapper);
        class.json[mapper as usize].clone().unwrap_or_else(implied)
    }

    /// `None` if the declaration implies the JSON, or if no object of the class can be written anyway.
    fn json_to_state(&self, name: &str, class: &Class, mapper: Mapper) -> Option<JsonText> {
        let json = class.json[mapper as usize].as_ref()?.text();
        let is_usable = class.keyword != Keyword::Abstract
            && self.lineage(name).all(|it| it.keyword != Keyword::Opaque);
        (is_usable && json != self.implied_json(name, mapper)).then_some(json)
    }

    /// Without a statement, a constant is written as its name, and an object as its fields in the order
    /// of their JSON names. Only Jackson 3 keeps the order of a record's components.
    fn implied_json(&self, class: &str, mapper: Mapper) -> JsonText {
        let own = self.lineage(class).next();
        if let Some(Declaration { keyword: Keyword::Enum, constants, .. }) = own {
            let named = constants
                .iter()
                .map(|(name, _)| (name.to_string(), Literal::Text(name.to_string())));
            return Json::Constants(named.collect()).text();
        }
        let mut seen = BTreeSet::new();
        let mut fields: Vec<_> = (self.lineage(class).flat_map(|it| &it.fields))
            .filter(|field| seen.insert(field.name))
            .filter_map(|field| Some((field.json_name.as_deref()?, field.name)))
            .collect();
        if mapper == Mapper::Two || own.is_none_or(|own| own.keyword != Keyword::Record) {
            fields.sort_by(|a, b| utf16::compare(a.0, b.0));
        }
        let members = fields.into_iter().map(|(name, field)| (quoted(name), format!("= {field}")));
        JsonText::Members(members.collect())
    }

    /// The declarations of a class and of its superclasses, nearest first.
    fn lineage(&self, class: &str) -> impl Iterator<Item = &Declaration<'a>> {
        let find = |name: &str| self.classes.get(name).map(|class| &class.declaration);
        // A damaged class may extend itself.
        std::iter::successors(find(class), move |it| find(it.superclass.as_ref()?.name))
            .take(self.classes.len())
    }
}

impl<'a> ClassStatements<'a> {
    fn new(declaration: Declaration<'a>) -> Self {
        Self { declaration, serial: None, json: [None, None], opaque_reason: None }
    }
}

fn serial_text(serial: &Serial) -> Option<String> {
    match serial {
        Serial::Version(uid) => Some(uid.to_string()),
        Serial::Refused(reason) => Some(format!("refused {}", quoted(reason))),
        Serial::Unknown | Serial::Absent => None,
    }
}

/// The text of a new file, which is always of version 2.
impl fmt::Display for Statements<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "redisson-queue schema 2")?;
        writeln!(
            f,
            "// Made by `redisson-queue schema`. Make it again when these classes change.\n"
        )?;
        self.roots.iter().try_for_each(|root| writeln!(f, "root {root};"))?;
        self.classes.values().try_for_each(|class| write!(f, "\n{class}"))?;
        writeln!(f, "\nend;")
    }
}

impl fmt::Display for ClassStatements<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.declaration.name;
        if let Some(reason) = self.opaque_reason {
            writeln!(f, "// It {reason}.")?;
        }
        writeln!(f, "{}", self.declaration)?;
        if let Some(serial) = &self.serial {
            writeln!(f, "serial {name} {serial};")?;
        }
        let mut state = |keywords, json: &Option<JsonText>| {
            json.iter().try_for_each(|json| writeln!(f, "{keywords} {name} {json}"))
        };
        match &self.json {
            [two, three] if two == three => state("json json3", two),
            [two, three] => state("json", two).and_then(|()| state("json3", three)),
        }
    }
}
