//! The text of a schema file.

use super::class::{Class, ClassKind};
use super::reachable::Classes;
use super::statements::{self, quoted};

/// The interfaces of the JDK that change how a class is written, or that a field may declare.
const SIGNIFICANT: [&str; 6] = [
    "java.util.Collection",
    "java.util.List",
    "java.util.Set",
    "java.util.Queue",
    "java.util.Map",
    "java.lang.CharSequence",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Version {
    /// Only the declarations. This is printed just to be compared with a file.
    One,
    Two,
}

pub fn schema(roots: &[String], classes: &Classes, version: Version) -> String {
    let (number, end) = match version {
        Version::One => (1, ""),
        Version::Two => (2, "\nend;\n"),
    };
    let mut text = format!(
        "redisson-queue schema {number}\n// Made by `redisson-queue schema`. Make it again when these classes change.\n\n"
    );
    text.extend(roots.iter().map(|root| format!("root {root};\n")));
    for class in classes.values() {
        text += &declaration(class, classes);
        if version == Version::Two {
            text += &statements::of(class, classes);
        }
    }
    text + end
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
    let interfaces = interfaces(class, classes);
    if !interfaces.is_empty() {
        text += &format!(" implements {}", interfaces.join(", "));
    }

    let fields = class.fields.iter().map(|field| {
        let json = match &field.json_name {
            None => " json ignore".to_owned(),
            Some(name) if *name != field.name => {
                format!(" json {}", quoted(name))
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

fn interfaces(class: &Class, classes: &Classes) -> Vec<String> {
    let own = class.interfaces.iter().filter_map(|interface| {
        let name = interface.name.as_str();
        if class.containers.contains(interface) {
            Some(interface.to_string())
        } else {
            (classes.contains_key(name) || SIGNIFICANT.contains(&name)).then(|| name.to_owned())
        }
    });
    let implied = class.containers.iter().filter(|container| !class.interfaces.contains(container));
    own.chain(implied.map(ToString::to_string)).collect()
}
