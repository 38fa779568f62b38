//! The `serial`, `json` and `json3` statements of a version 2 schema.

use std::collections::BTreeSet;

use super::class::{Class, ClassKind};
use super::jackson::Jackson;
use super::json::{Format, Json, Property, Source};
use super::reachable::Classes;
use super::serial::Serial;

pub fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// The statements that a class needs, which may be none.
pub fn of(class: &Class, classes: &Classes) -> String {
    let name = &class.name;
    let serial = match &class.serial {
        Some(Serial::Uid(uid)) => format!("serial {name} {uid};\n"),
        Some(Serial::Refused(reason)) => format!("serial {name} refused {};\n", quoted(reason)),
        None => String::new(),
    };
    let statement = |keywords, json: Option<&Json>| {
        json.map(|json| format!("{keywords} {name} {}\n", body(json))).unwrap_or_default()
    };
    match (stated(class, classes, Jackson::Two), stated(class, classes, Jackson::Three)) {
        (two, three) if two == three => serial + &statement("json json3", two),
        (two, three) => serial + &statement("json", two) + &statement("json3", three),
    }
}

/// How a Jackson writes the class, if its declaration does not imply that.
pub fn stated<'a>(class: &'a Class, classes: &Classes, jackson: Jackson) -> Option<&'a Json> {
    let json = if jackson == Jackson::Two { &class.json } else { &class.json3 };
    let is_usable = lineage(class, classes).all(|it| !matches!(it.kind, ClassKind::Opaque(_)));
    json.as_ref().filter(|json| {
        is_usable && class.kind != ClassKind::Abstract && **json != implied(class, classes, jackson)
    })
}

fn lineage<'a>(class: &'a Class, classes: &'a Classes) -> impl Iterator<Item = &'a Class> {
    std::iter::successors(Some(class), |class| classes.get(&class.superclass.as_ref()?.name))
        .take(classes.len())
}

fn implied(class: &Class, classes: &Classes, jackson: Jackson) -> Json {
    if class.kind == ClassKind::Enum {
        let named = class.constants.iter().map(|(name, _)| (name.clone(), name.as_str().into()));
        return Json::Constants(named.collect());
    }
    let mut seen = BTreeSet::new();
    let mut properties: Vec<_> = lineage(class, classes)
        .flat_map(|class| &class.fields)
        .filter(|field| seen.insert(&field.name))
        .filter_map(|it| {
            Some(Property::new(it.json_name.as_ref()?, Source::Field(it.name.clone())))
        })
        .collect();
    if jackson == Jackson::Two || class.kind != ClassKind::Record {
        properties.sort_by(|a, b| a.name.encode_utf16().cmp(b.name.encode_utf16()));
    }
    Json::Properties(properties)
}

fn body(json: &Json) -> String {
    let members: Vec<_> = match json {
        Json::Value(field) => return format!("value {field};"),
        Json::Verbatim(reason) => return format!("verbatim {};", quoted(reason)),
        Json::Refused(reason) => return format!("refused {};", quoted(reason)),
        Json::Properties(all) => all.iter().map(property).collect(),
        Json::Constants(all) => all.iter().map(|(name, json)| format!("{name} = {json}")).collect(),
    };
    let lines: String = members.iter().map(|member| format!("\n    {member};")).collect();
    if lines.is_empty() { "{}".to_owned() } else { format!("{{{lines}\n}}") }
}

fn property(property: &Property) -> String {
    let mut words = vec![quoted(&property.name)];
    words.push(match &property.source {
        Source::Field(name) => format!("= {name}"),
        Source::Computed(of) => format!("computed {of}"),
        Source::Class(rule) => (*rule).to_owned(),
        Source::Spread(name) => return format!("* = {name}"),
    });
    match &property.format {
        Some(Format::Text) => words.push("text".to_owned()),
        Some(Format::Date { pattern, zone }) => {
            words.push(format!("pattern {}", quoted(pattern)));
            words.extend(zone.iter().map(|zone| format!("zone {}", quoted(zone))));
        }
        None => {}
    }
    words.extend(property.include.map(|rule| format!("include {rule}")));
    words.extend(property.refused.iter().map(|reason| format!("refused {}", quoted(reason))));
    words.join(" ")
}
