//! Parses the statements that say how one format writes a class: `serial`, `json` and `json3`.

use super::{Parser, TypeName};
use crate::error::Result;
use crate::schema::json::{Inclusion, Literal, Mapper};
use crate::schema::table::Serial;

pub struct SerialStatement<'a> {
    pub class: TypeName<'a>,
    pub serial: Serial,
}

pub struct JsonStatement<'a> {
    pub mappers: Vec<Mapper>,
    pub class: TypeName<'a>,
    pub body: JsonBody<'a>,
}

pub enum JsonBody<'a> {
    Properties(Vec<PropertyDeclaration<'a>>),
    Constants(Vec<(&'a str, Literal)>),
    /// The name of the field that stands for the whole object.
    Value(&'a str),
    Refused(String),
}

pub struct PropertyDeclaration<'a> {
    pub line: usize,
    pub name: String,
    pub source: PropertySource<'a>,
    pub is_text: bool,
    pub pattern: Option<String>,
    pub zone: Option<String>,
    pub inclusion: Inclusion,
    pub refusal: Option<String>,
}

pub enum PropertySource<'a> {
    Field(&'a str),
    /// A getter that has no field, with the type that it returns.
    Computed(TypeName<'a>),
}

impl<'a> Parser<'a> {
    pub(super) fn serial(&mut self) -> Result<SerialStatement<'a>> {
        self.expect("serial")?;
        let class = self.type_name(0)?;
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
        Ok(SerialStatement { class, serial })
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
            None if self.eat("value") => JsonBody::Value(self.name()?),
            None if self.token == ";" => JsonBody::Properties(Vec::new()),
            None => return Err(self.unexpected("`{`, `value` or `refused`")),
        };
        self.expect(";")?;
        Ok(JsonStatement { mappers, class, body })
    }

    fn json_block(&mut self) -> Result<JsonBody<'a>> {
        if self.token == "}" || self.token.starts_with('"') {
            self.members(Self::property).map(JsonBody::Properties)
        } else {
            self.members(Self::constant).map(JsonBody::Constants)
        }
    }

    fn members<T>(&mut self, member: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut members = Vec::new();
        while !self.eat("}") {
            members.push(member(self)?);
            self.expect(";")?;
        }
        Ok(members)
    }

    fn constant(&mut self) -> Result<(&'a str, Literal)> {
        let name = self.name()?;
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

    fn property(&mut self) -> Result<PropertyDeclaration<'a>> {
        let line = self.line;
        let name = self.quoted("the quoted name of a property")?;
        let source = if self.eat("computed") {
            PropertySource::Computed(self.type_name(0)?)
        } else {
            self.expect("=")?;
            PropertySource::Field(self.name()?)
        };
        Ok(PropertyDeclaration {
            line,
            name,
            source,
            is_text: self.eat("text"),
            pattern: self.option("pattern")?,
            zone: self.option("zone")?,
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
