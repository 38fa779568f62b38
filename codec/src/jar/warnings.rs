//! What the user should know of a schema before relying on it.

use std::collections::{BTreeMap, BTreeSet};

use super::class::Classes;
use super::jackson::shared_json;
use super::json::{Json, Source};
use super::statements::Statements;
use crate::Schema;
use crate::schema::class::{ClassId, ValueForm};
use crate::schema::jdk;
use crate::schema::json::Mapper;
use crate::schema::syntax::print::quoted;
use crate::schema::table::{Head, Table, Type};

/// The warnings for a new schema. Few services use Jackson 3, so there are none on that: the file has
/// its `refused` lines, and the codec's errors give their reasons.
pub fn of(classes: &Classes, statements: &Statements, schema: &Schema) -> Vec<String> {
    let unsupported = unsupported_uses(schema.table()).into_iter().map(|it| {
        format!(
            "{it}, which Rust does not support: it cannot write such a value, nor read one in Kryo"
        )
    });
    let mut warnings: Vec<_> = unsupported.collect();
    let mut missing = BTreeMap::new();
    for (name, class) in classes {
        if let Some(reason) = class.opaque_reason {
            warnings.push(format!("{} {reason}, so it can only be null", class.name));
        }
        let two = Mapper::Two as usize;
        let is_stated = statements.classes[name.as_str()].json[two].is_some();
        if let Some(json) = class.json[two].as_ref().filter(|_| is_stated) {
            warnings.extend(of_json(&class.name, json));
        }
        for interface in class.missing_interfaces.iter().filter(|it| !classes.contains_key(*it)) {
            missing.entry(interface).or_insert(&class.name);
        }
    }
    warnings.extend(missing.iter().map(|(interface, class)| {
        format!(
            "{interface} was not found (add its jar with --with), so the schema lacks whatever it adds to {class}"
        )
    }));
    warnings
}

fn of_json(class: &str, json: &Json) -> Vec<String> {
    if let Json::Refused(reason) = json {
        return vec![format!("{class} {reason}, so Rust cannot write it as Jackson's JSON")];
    }
    if let Json::Verbatim(reason) = json {
        return vec![format!(
            "{class} {reason}, so for Jackson Rust must hold it as the string or the number that Java writes, which is passed on unchecked"
        )];
    }
    if let Json::Constants(constants) = json
        && let Some(shared) = shared_json(constants)
    {
        return vec![format!(
            "{class} writes two constants as {shared}, so for Jackson Rust must hold those as that JSON, and not by their names"
        )];
    }
    let mut warnings = Vec::new();
    let mut computed = Vec::new();
    for property in json.properties() {
        let name = quoted(&property.name);
        match (&property.refusal, &property.source) {
            (Some(reason), _) => warnings.push(format!(
                "{name} of {class} {reason}, so Rust can write it as Jackson's JSON only while it is null"
            )),
            (None, Source::Computed(_)) => computed.push(name),
            (None, _) => {}
        }
    }
    if !computed.is_empty() {
        warnings.push(format!(
            "{class} computes {} for Jackson; Rust must set the same if Java is to remove by value",
            computed.join(", ")
        ));
    }
    warnings
}

/// Each use of a JDK class that the codecs do not know, as in `shop.Order.at holds java.util.Locale`.
fn unsupported_uses(table: &Table) -> BTreeSet<String> {
    let mut uses = BTreeSet::new();
    for class in &table.classes {
        for field in &class.fields {
            let place = format!("{}.{}", table.name(field.owner), field.name);
            add_held(table, &place, &field.declared, &mut uses);
        }
        for content in &class.contents {
            add_held(table, &class.name, content, &mut uses);
        }
        let above = std::iter::successors(class.superclass, |it| table.class(*it).superclass);
        if let (ValueForm::Opaque, Some(base)) = (class.form, above.last())
            && is_of_jdk(table, base)
        {
            uses.insert(format!("{} extends {}", class.name, table.name(base)));
        }
    }
    uses
}

fn add_held(table: &Table, place: &str, of: &Type, uses: &mut BTreeSet<String>) {
    let id = match of.head {
        Head::Class(class) => class,
        Head::Variable(variable) => table.variables[variable].bound,
    };
    let class = table.class(id);
    // A `Void` is always null.
    if class.form == ValueForm::Opaque && is_of_jdk(table, id) && class.name != "java.lang.Void" {
        uses.insert(format!("{place} holds {}", class.name));
    } else if id != jdk::CLASS {
        of.args.iter().for_each(|arg| add_held(table, place, arg, uses));
    }
}

fn is_of_jdk(table: &Table, class: ClassId) -> bool {
    table.class(class).name.starts_with("java.")
}
