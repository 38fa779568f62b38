//! Parses the statements that say how one format writes a class: `serial`, `json` and `json3`.

use super::{Parser, TypeName};
use crate::error::Result;
use crate::schema::json::{Inclusion, Literal, Mapper, TypeInfo};
use crate::schema::table::Serial;

pub struct SerialStatement<'a> {
    pub class: TypeName<'a>,
    pub serial: Serial,
    /// The `serialVersionUID` as the file spells it, which is what a check compares.
    #[cfg_attr(not(feature = "jar"), expect(dead_code))]
    pub spelled: &'a str,
}

pub struct JsonStatement<'a> {
    pub mappers: Vec<Mapper>,
    pub class: TypeName<'a>,
    pub body: JsonBody<TypeName<'a>>,
}

/// What a `json` statement says of its class. `T` is a Java type, from a schema file or a class file.
pub enum JsonBody<T> {
    Properties(Properties<T>),
    /// Each constant of an enum, with the JSON for it.
    Constants(Vec<(String, Literal)>),
    /// The name of the field that stands for the whole object.
    Value(String),
    /// An enum whose JSON is a scalar that only running its code would tell. The phrase says why.
    Verbatim(String),
    /// Rust cannot write the class. The phrase says why, and follows the name of the class.
    Refused(String),
}

#[derive(Default)]
pub struct Properties<T> {
    /// Each `"@class" omitted;` or `"@class" always;`, with how many of `named` stand before it.
    pub type_info: Vec<(usize, TypeInfo)>,
    pub named: Vec<PropertyDeclaration<T>>,
    /// The field of the `* = FIELD;` that ends the block: a map whose entries stand among the properties.
    pub spread: Option<String>,
}

pub struct PropertyDeclaration<T> {
    pub line: usize,
    pub name: String,
    pub source: PropertySource<T>,
    pub format: PropertyFormat,
    pub inclusion: Inclusion,
    pub refusal: Option<String>,
}

#[derive(PartialEq)]
pub enum PropertySource<T> {
    /// The field of this name, which has `super.` in front for each field of a subclass that hides it.
    Field(String),
    /// A getter that has no field, with the type that it returns.
    Computed(T),
}

/// What `@JsonFormat` or `ToStringSerializer` changes in how a value is written.
#[derive(Default, PartialEq)]
pub struct PropertyFormat {
    /// A number or a boolean is written in quotes.
    pub is_text: bool,
    pub pattern: Option<String>,
    pub zone: Option<String>,
}

impl<'a> Parser<'a> {
    pub(super) fn serial(&mut self) -> Result<SerialStatement<'a>> {
        self.expect("serial")?;
        let class = self.type_name(0)?;
        let spelled = self.token;
        let serial = match self.option("refused")? {
            Some(reason) => Serial::Refused(reason),
            None => {
                let version = self.token.parse();
                let version = version.map_err(|_| self.unexpected("a serialVersionUID"))?;
                self.advance();
                Serial::Version(version)
            }
        };
        self.expect(";")?;
        Ok(SerialStatement { class, serial, spelled })
    }

    pub(super) fn json(&mut self) -> Result<JsonStatement<'a>> {
        let keywords = [("json", Mapper::Two), ("json3", Mapper::Three)];
        let given = keywords.into_iter().filter(|(keyword, _)| self.eat(keyword));
        let mappers = given.map(|(_, mapper)| mapper).collect();
        let class = self.type_name(0)?;
        if self.eat("{") {
            return Ok(JsonStatement { mappers, class, body: self.json_block()? });
        }
        let body = match self.option("refused")? {
            Some(reason) => JsonBody::Refused(reason),
            None if self.eat("value") => JsonBody::Value(self.name()?.to_owned()),
            None if self.eat("verbatim") => JsonBody::Verbatim(self.quoted("quoted text")?),
            None if self.token == ";" => JsonBody::Properties(Properties::default()),
            None => return Err(self.unexpected("`{`, `value`, `verbatim` or `refused`")),
        };
        self.expect(";")?;
        Ok(JsonStatement { mappers, class, body })
    }

    fn json_block(&mut self) -> Result<JsonBody<TypeName<'a>>> {
        if matches!(self.token, "}" | "*") || self.token.starts_with('"') {
            return self.properties().map(JsonBody::Properties);
        }
        let mut constants = Vec::new();
        while !self.eat("}") {
            constants.push(self.constant()?);
            self.expect(";")?;
        }
        Ok(JsonBody::Constants(constants))
    }

    fn properties(&mut self) -> Result<Properties<TypeName<'a>>> {
        let mut all = Properties::default();
        while !matches!(self.token, "}" | "*") {
            let line = self.line;
            let name = self.quoted("the quoted name of a property")?;
            if name == "@class" && self.eat("omitted") {
                all.type_info.push((all.named.len(), TypeInfo::Omitted));
            } else if name == "@class" && self.eat("always") {
                all.type_info.push((all.named.len(), TypeInfo::Always));
            } else {
                all.named.push(self.property(line, name)?);
            }
            self.expect(";")?;
        }
        if self.eat("*") {
            self.expect("=")?;
            all.spread = Some(self.name()?.to_owned());
            self.expect(";")?;
        }
        self.expect("}")?;
        Ok(all)
    }

    fn constant(&mut self) -> Result<(String, Literal)> {
        let name = self.name()?.to_owned();
        self.expect("=")?;
        let literal = match serde_json::from_str(self.token) {
            Ok(serde_json::Value::String(text)) => Literal::Text(text),
            Ok(serde_json::Value::Bool(_) | serde_json::Value::Number(_)) => {
                Literal::Bare(self.token.to_owned())
            }
            _ => return Err(self.unexpected("a JSON string, number or boolean")),
        };
        self.advance();
        Ok((name, literal))
    }

    fn property(&mut self, line: usize, name: String) -> Result<PropertyDeclaration<TypeName<'a>>> {
        let source = if self.eat("computed") {
            PropertySource::Computed(self.type_name(0)?)
        } else {
            self.expect("=")?;
            PropertySource::Field(self.name()?.to_owned())
        };
        Ok(PropertyDeclaration {
            line,
            name,
            source,
            format: PropertyFormat {
                is_text: self.eat("text"),
                pattern: self.option("pattern")?,
                zone: self.option("zone")?,
            },
            inclusion: self.inclusion()?,
            refusal: self.option("refused")?,
        })
    }

    fn inclusion(&mut self) -> Result<Inclusion> {
        if !self.eat("include") {
            return Ok(Inclusion::NonNull);
        }
        let inclusion = match self.token {
            "always" => Inclusion::Always,
            "non-empty" => Inclusion::NonEmpty,
            "non-default" => Inclusion::NonDefault,
            _ => return Err(self.unexpected("`always`, `non-empty` or `non-default`")),
        };
        self.advance();
        Ok(inclusion)
    }

    /// The quoted text after `keyword`, if that comes next.
    fn option(&mut self, keyword: &str) -> Result<Option<String>> {
        self.eat(keyword).then(|| self.quoted("quoted text")).transpose()
    }
}
