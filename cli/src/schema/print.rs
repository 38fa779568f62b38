//! The text of a schema file.

use super::Classes;
use super::class::{Class, ClassKind};

/// The interfaces of the JDK that change how a class is written, or that a field may declare.
const SIGNIFICANT: [&str; 6] = [
    "java.util.Collection",
    "java.util.List",
    "java.util.Set",
    "java.util.Queue",
    "java.util.Map",
    "java.lang.CharSequence",
];

pub fn schema(roots: &[String], classes: &Classes) -> String {
    let mut text = "redisson-queue schema 1\n// Made by `redisson-queue schema`. Make it again when these classes change.\n\n".to_owned();
    text.extend(roots.iter().map(|root| format!("root {root};\n")));
    text.extend(classes.values().map(|class| declaration(class, classes)));
    text
}

fn declaration(class: &Class, classes: &Classes) -> String {
    let keyword = match class.kind {
        ClassKind::Open => "class",
        ClassKind::Final => "final class",
        ClassKind::Abstract => "abstract class",
        ClassKind::Interface => "interface",
        ClassKind::Record => "record",
        ClassKind::Enum => "enum",
        ClassKind::Opaque(reason) => return format!("\n// It {reason}.\nopaque {};\n", class.name),
    };
    let mut text = format!("\n{keyword} {}", class.name);
    let parameters: Vec<_> = class
        .parameters
        .iter()
        .map(|(name, bound)| {
            if bound.name == "java.lang.Object" {
                name.clone()
            } else {
                format!("{name} extends {bound}")
            }
        })
        .collect();
    if !parameters.is_empty() {
        text += &format!("<{}>", parameters.join(", "));
    }
    if let Some(superclass) = &class.superclass {
        text += &format!(" extends {superclass}");
    }
    let interfaces: Vec<_> = class
        .interfaces
        .iter()
        .map(String::as_str)
        .filter(|name| classes.contains_key(*name) || SIGNIFICANT.contains(name))
        .collect();
    if !interfaces.is_empty() {
        text += &format!(" implements {}", interfaces.join(", "));
    }

    let fields = class.fields.iter().map(|field| {
        let json = match &field.json_name {
            None => " json ignore".to_owned(),
            Some(name) if *name != field.name => {
                format!(" json {}", serde_json::Value::from(name.as_str()))
            }
            Some(_) => String::new(),
        };
        format!("    {} {}{json};\n", field.declared, field.name)
    });
    let constants = class.constants.iter().map(|(name, body)| match body {
        Some(body) => format!("    {name} = {body};\n"),
        None => format!("    {name};\n"),
    });
    let members: String = fields.chain(constants).collect();
    text + &if members.is_empty() { ";\n".to_owned() } else { format!(" {{\n{members}}}\n") }
}
