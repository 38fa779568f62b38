//! Applies the statements that say how one format writes a class.

use std::collections::{HashMap, HashSet};

use super::{Linker, View};
use crate::error::{Result, bail, error};
use crate::redact::brief;
use crate::scalar::time::pattern::{DatePattern, Zone};
use crate::schema::class::{ClassId, ValueForm};
use crate::schema::jdk;
use crate::schema::json::{JsonForm, Literal, Property};
use crate::schema::syntax::formats::{JsonBody, PropertyDeclaration, PropertySource};
use crate::schema::syntax::{File, TypeName, Version, at_line};
use crate::schema::table::{Field, Serial};

impl Linker<'_> {
    pub(super) fn apply_formats(&mut self, file: &File) -> Result<()> {
        if file.version == Version::Two {
            for class in self.declared.keys() {
                self.table.classes[usize::from(class.id)].serial = Serial::Absent;
            }
        }
        for statement in &file.serial {
            let class = self.declared_class(&statement.class)?;
            self.class_mut(class).serial = statement.serial.clone();
        }
        for statement in &file.json {
            let class = self.declared_class(&statement.class)?;
            let located = |cause| at_line(statement.class.line, cause);
            let is_object = matches!(self.table.form(class), ValueForm::Object | ValueForm::Record);
            let form = match &statement.body {
                JsonBody::Refused(reason) => JsonForm::Refused(reason.clone()),
                JsonBody::Constants(given) => self.constants(class, given).map_err(located)?,
                JsonBody::Verbatim(_) if self.table.form(class) != ValueForm::Enum => {
                    return Err(located(error!("only an enum can be `verbatim`")));
                }
                JsonBody::Verbatim(reason) => JsonForm::Verbatim(reason.clone()),
                // Such a class has no fields here: it is abstract, a container, or not supported.
                _ if !is_object => continue,
                JsonBody::Value(field) => {
                    JsonForm::Value(self.field_named(class, field).map_err(located)?)
                }
                JsonBody::Properties(given) => {
                    let mut all = self.properties(class, &given.named)?;
                    if let Some(field) = &given.spread {
                        all.push(self.spread(class, field, &all).map_err(located)?);
                    }
                    JsonForm::Properties(all)
                }
            };
            let type_info = match &statement.body {
                JsonBody::Properties(given) => given.type_info.last().map(|(_, info)| *info),
                _ => None,
            };
            for mapper in &statement.mappers {
                self.class_mut(class).type_info[*mapper as usize] = type_info.unwrap_or_default();
                self.class_mut(class).json[*mapper as usize] = form.clone();
            }
        }
        Ok(())
    }

    fn declared_class(&self, name: &TypeName) -> Result<ClassId> {
        let class = self.table.find(name.name).filter(|class| self.declared.contains_key(class));
        class.ok_or_else(|| at_line(name.line, format!("{} is not declared", brief(name.name))))
    }

    fn field_named(&self, class: ClassId, name: &str) -> Result<usize> {
        let class = self.table.class(class);
        let is_field = |at: &usize| class.fields.get(*at).is_some_and(|field| field.name == name);
        let position = class.members.get(name).copied().filter(is_field);
        position.ok_or_else(|| error!("{} has no field `{}`", class.name, brief(name)))
    }

    fn constants(&self, class: ClassId, given: &[(String, Literal)]) -> Result<JsonForm> {
        let class = self.table.class(class);
        if class.form != ValueForm::Enum || given.len() != class.constants.len() {
            bail!("these are not the constants of {}", class.name);
        }
        let given: HashMap<_, _> = given.iter().cloned().collect();
        let literals = class.constants.iter().map(|constant| {
            let literal = given.get(constant.name.as_str()).cloned();
            literal.ok_or_else(|| error!("the constant {} is missing", constant.name))
        });
        literals.collect::<Result<_>>().map(JsonForm::Constants)
    }

    fn properties(
        &mut self,
        class: ClassId,
        given: &[PropertyDeclaration<TypeName>],
    ) -> Result<Vec<Property>> {
        let mut shown = HashSet::new();
        let mut properties = Vec::new();
        for declaration in given {
            let member = match &declaration.source {
                PropertySource::Field(name) => self
                    .field_named(class, name)
                    .map_err(|cause| at_line(declaration.line, cause))?,
                PropertySource::Computed(returns) => {
                    self.computed(class, &declaration.name, returns)?
                }
            };
            self.class_mut(class).members.entry(declaration.name.clone()).or_insert(member);
            let property = property(declaration, member);
            self.table.has_patterns |= property.pattern.is_some();
            properties.push(Property { is_repeat: !shown.insert(member), ..property });
        }
        Ok(properties)
    }

    fn spread(&mut self, class: ClassId, field: &str, named: &[Property]) -> Result<Property> {
        let member = self.field_named(class, field)?;
        if !self.table.is_assignable(self.table.class(class).fields[member].erasure, jdk::MAP) {
            bail!("`{}` is not a map, so it cannot be spread", brief(field));
        }
        self.table.has_spreads = true;
        let is_repeat = named.iter().any(|property| property.member == member);
        Ok(Property { member, is_repeat, is_spread: true, ..Property::default() })
    }

    /// The position of a computed property, which the two mappers share if both have it.
    fn computed(&mut self, owner: ClassId, name: &str, returns: &TypeName) -> Result<usize> {
        let class = self.table.class(owner);
        if let Some(position) = class.members.get(name).filter(|at| **at >= class.fields.len()) {
            return Ok(*position);
        }
        let variables = self.declared[&owner].variables.clone();
        let declared = self.resolve(returns, &variables, View::Java)?;
        let field = Field {
            name: name.to_owned(),
            json_name: Some(name.to_owned()),
            erasure: self.erase(&declared),
            kryo: declared.clone(),
            declared,
            owner,
        };
        let class = self.class_mut(owner);
        class.computed.push(field);
        Ok(class.fields.len() + class.computed.len() - 1)
    }
}

/// A date pattern or a zone that is not supported is no error here. It only makes writing this property
/// fail.
fn property(declaration: &PropertyDeclaration<TypeName>, member: usize) -> Property {
    let pattern = declaration.format.pattern.as_deref().map(DatePattern::new).transpose();
    let zone = declaration.format.zone.as_deref().map(Zone::new).transpose();
    let (pattern, zone, fault) = match (pattern, zone) {
        (Ok(pattern), Ok(zone)) => (pattern, zone, None),
        (Err(cause), _) | (_, Err(cause)) => {
            (None, None, Some(format!("has a format where {cause}")))
        }
    };
    Property {
        name: declaration.name.clone(),
        member,
        is_text: declaration.format.is_text,
        pattern,
        zone,
        inclusion: declaration.inclusion,
        refusal: declaration.refusal.clone().or(fault),
        ..Property::default()
    }
}
