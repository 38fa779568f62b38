//! Parses the text of a schema file, which looks like the Java that it came from.
//!
//! `formats` parses the `serial` and `json` statements, and `print` turns statements back into text.

pub mod formats;
#[cfg(feature = "jar")]
pub mod print;

use self::formats::{JsonStatement, SerialStatement};
use crate::error::{CodecError, Result, bail, error};
use crate::redact::brief;

const TYPE_DEPTH: usize = 32;
const PUNCTUATION: &str = "{}<>[],;?=";

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Keyword {
    #[default]
    Class,
    Final,
    Abstract,
    Interface,
    Record,
    Enum,
    Opaque,
}

pub struct Declaration<'a> {
    pub line: usize,
    pub keyword: Keyword,
    pub name: &'a str,
    /// Type parameters, each with its bound.
    pub parameters: Vec<(&'a str, Option<TypeName<'a>>)>,
    pub superclass: Option<TypeName<'a>>,
    pub interfaces: Vec<TypeName<'a>>,
    pub fields: Vec<FieldDeclaration<'a>>,
    /// An enum's constants, each with the class of its body if it has one.
    pub constants: Vec<(&'a str, Option<&'a str>)>,
}

pub struct FieldDeclaration<'a> {
    pub name: &'a str,
    pub type_name: TypeName<'a>,
    /// `None` if Jackson leaves the field out.
    pub json_name: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Wildcard {
    /// A bare `?`, which stands for `Object`.
    Any,
    Extends,
    Super,
}

#[derive(Default)]
pub struct TypeName<'a> {
    pub line: usize,
    pub name: &'a str,
    pub wildcard: Option<Wildcard>,
    pub args: Vec<TypeName<'a>>,
    pub dims: u8,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Version {
    #[default]
    One,
    /// Adds the statements `serial`, `json` and `json3`, and a last `end;`.
    Two,
}

#[derive(Default)]
pub struct File<'a> {
    pub version: Version,
    pub roots: Vec<TypeName<'a>>,
    pub declarations: Vec<Declaration<'a>>,
    pub serial: Vec<SerialStatement<'a>>,
    pub json: Vec<JsonStatement<'a>>,
}

pub fn file(text: &str) -> Result<File<'_>> {
    let mut parser = Parser::new(text.trim_start_matches('\u{feff}'));
    let mut file = File { version: parser.header()?, ..File::default() };
    while !parser.token.is_empty() {
        match (parser.token, file.version) {
            ("root", _) => {
                parser.advance();
                file.roots.push(parser.type_name(0)?);
                parser.expect(";")?;
            }
            ("serial", Version::Two) => file.serial.push(parser.serial()?),
            ("json" | "json3", Version::Two) => file.json.push(parser.json()?),
            ("end", Version::Two) => return parser.end().map(|()| file),
            _ => file.declarations.push(parser.declaration()?),
        }
    }
    if file.version == Version::Two {
        bail!("the schema is cut off: its last line, `end;`, is missing");
    }
    if file.roots.is_empty() && file.declarations.is_empty() {
        bail!("the schema is cut off: it ends before its first `root`");
    }
    Ok(file)
}

pub fn type_name(text: &str) -> Result<TypeName<'_>> {
    let mut parser = Parser::new(text);
    let name = parser.type_name(0).ok().filter(|_| parser.token.is_empty());
    name.ok_or_else(|| error!("`{}` is not a Java type", brief(text)))
}

struct Parser<'a> {
    /// Empty at the end of the text.
    token: &'a str,
    line: usize,
    rest: &'a str,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str) -> Self {
        let mut parser = Self { token: "", line: 1, rest: text };
        parser.advance();
        parser
    }

    fn advance(&mut self) -> &'a str {
        loop {
            let trimmed = self.rest.trim_start();
            self.line += self.rest[..self.rest.len() - trimmed.len()].matches('\n').count();
            self.rest = trimmed;
            if !trimmed.starts_with("//") && !trimmed.starts_with('#') {
                break;
            }
            self.rest = &trimmed[trimmed.find(['\n', '\r']).unwrap_or(trimmed.len())..];
        }
        let length = if self.rest.starts_with('"') {
            let mut strings = serde_json::Deserializer::from_str(self.rest).into_iter::<String>();
            if matches!(strings.next(), Some(Ok(_))) { strings.byte_offset() } else { 1 }
        } else {
            let end = self.rest.find(|c: char| c.is_whitespace() || PUNCTUATION.contains(c));
            end.map_or(self.rest.len(), |end| end.max(1))
        };
        let (token, rest) = self.rest.split_at(length);
        self.rest = rest;
        std::mem::replace(&mut self.token, token)
    }

    fn eat(&mut self, token: &str) -> bool {
        let found = self.token == token;
        if found {
            self.advance();
        }
        found
    }

    fn unexpected(&self, wanted: &str) -> CodecError {
        match self.token {
            "" => error!("the schema ends where {wanted} should follow"),
            found => at_line(self.line, format!("expected {wanted}, found `{}`", brief(found))),
        }
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.unexpected(&format!("`{token}`"))) }
    }

    fn name(&mut self) -> Result<&'a str> {
        if self.token.is_empty() || self.token.starts_with(|c| c == '"' || PUNCTUATION.contains(c))
        {
            return Err(self.unexpected("a name"));
        }
        Ok(self.advance())
    }

    fn header(&mut self) -> Result<Version> {
        if !(self.eat("redisson-queue") && self.eat("schema")) {
            bail!("not a schema: it must start with `redisson-queue schema` and a version");
        }
        match self.advance() {
            "1" => Ok(Version::One),
            "2" => Ok(Version::Two),
            other => {
                bail!("the schema has version `{}`, and this release reads 1 and 2", brief(other))
            }
        }
    }

    fn end(&mut self) -> Result<()> {
        self.expect("end")?;
        self.expect(";")?;
        if self.token.is_empty() { Ok(()) } else { Err(self.unexpected("nothing after `end;`")) }
    }

    fn quoted(&mut self, wanted: &str) -> Result<String> {
        let text = serde_json::from_str(self.token).map_err(|_| self.unexpected(wanted))?;
        self.advance();
        Ok(text)
    }

    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn type_name(&mut self, depth: usize) -> Result<TypeName<'a>> {
        let line = self.line;
        if depth > TYPE_DEPTH {
            return Err(at_line(line, format!("a type is nested over {TYPE_DEPTH} levels deep")));
        }
        let mut found = TypeName { line, name: "java.lang.Object", ..TypeName::default() };
        if self.eat("?") {
            found.wildcard = Some(match self.token {
                "extends" => Wildcard::Extends,
                "super" => Wildcard::Super,
                _ => return Ok(TypeName { wildcard: Some(Wildcard::Any), ..found }),
            });
            self.advance();
        }
        found.name = self.name()?;
        if self.eat("<") {
            found.args = self.list(|parser| parser.type_name(depth + 1))?;
            self.expect(">")?;
        }
        while self.eat("[") {
            self.expect("]")?;
            found.dims = found.dims.saturating_add(1);
        }
        Ok(found)
    }

    fn extends(&mut self) -> Result<Option<TypeName<'a>>> {
        self.eat("extends").then(|| self.type_name(0)).transpose()
    }

    fn declaration(&mut self) -> Result<Declaration<'a>> {
        let line = self.line;
        let keyword = match self.token {
            "class" => Keyword::Class,
            "final" => Keyword::Final,
            "abstract" => Keyword::Abstract,
            "interface" => Keyword::Interface,
            "record" => Keyword::Record,
            "enum" => Keyword::Enum,
            "opaque" => Keyword::Opaque,
            _ => return Err(self.unexpected("a class, record, enum, interface or root")),
        };
        if matches!(self.advance(), "final" | "abstract") {
            self.expect("class")?;
        }
        let name = self.name()?;
        let mut parameters = Vec::new();
        if self.eat("<") {
            parameters = self.list(|parser| Ok((parser.name()?, parser.extends()?)))?;
            self.expect(">")?;
        }
        let superclass = self.extends()?;
        let mut interfaces = Vec::new();
        if self.eat("implements") {
            interfaces = self.list(|parser| parser.type_name(0))?;
        }
        let mut fields = Vec::new();
        let mut constants = Vec::new();
        if !self.eat(";") {
            self.expect("{")?;
            while !self.eat("}") {
                if keyword == Keyword::Enum {
                    constants.push((self.name()?, self.eat("=").then(|| self.name()).transpose()?));
                } else {
                    fields.push(self.field()?);
                }
                self.expect(";")?;
            }
        }
        Ok(Declaration {
            line,
            keyword,
            name,
            parameters,
            superclass,
            interfaces,
            fields,
            constants,
        })
    }

    fn field(&mut self) -> Result<FieldDeclaration<'a>> {
        let type_name = self.type_name(0)?;
        let name = self.name()?;
        let json_name = if !self.eat("json") {
            Some(name.to_owned())
        } else if self.eat("ignore") {
            None
        } else {
            Some(self.quoted("`ignore` or a quoted name")?)
        };
        Ok(FieldDeclaration { name, type_name, json_name })
    }
}

pub fn at_line(line: usize, message: impl std::fmt::Display) -> CodecError {
    error!("line {line} of the schema: {message}")
}
