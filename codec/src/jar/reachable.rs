//! Finds and describes every class that a schema needs.

use std::collections::BTreeSet;

use super::class::{Class, Classes, Rules};
use super::class_path::ClassPath;
use super::classfile::signature::Type;
use super::hierarchy::Hierarchy;
use super::json::Json;
use super::{jackson, jdk, serial};
use crate::error::Result;
use crate::schema::json::Mapper;
use crate::schema::syntax::Keyword;

/// Why a class is in the schema.
#[derive(PartialEq)]
enum Reached {
    /// A payload or a field has this type, so its subclasses are needed too.
    AsValue,
    AsSupertype,
}

/// The roots, all that they refer to, and the subclasses that a field could hold.
pub fn describe_all(class_path: &mut ClassPath, roots: &[String], rules: Rules) -> Result<Classes> {
    let mut classes = Classes::new();
    let mut held = BTreeSet::new();
    let mut pending: Vec<_> = roots.iter().map(|root| (root.clone(), Reached::AsValue)).collect();
    while let Some((name, reached)) = pending.pop() {
        if !name.starts_with("java.") && !classes.contains_key(&name) {
            let class = describe(class_path, &name, rules)?;
            let supertypes = class.superclass.iter().chain(&class.containers);
            pending.extend(supertypes.map(|parent| (parent.name.clone(), Reached::AsSupertype)));
            pending.extend(class.held_types().into_iter().map(|held| (held, Reached::AsValue)));
            classes.insert(name.clone(), class);
        }
        let is_open = match classes.get(&name).map(|class| class.keyword) {
            Some(keyword) => {
                matches!(keyword, Keyword::Class | Keyword::Abstract | Keyword::Interface)
            }
            None => rules == Rules::Current && jdk::DATES.contains(&&*name),
        };
        if reached == Reached::AsValue && is_open && held.insert(name.clone()) {
            let mut subtypes = class_path.subtypes(&name)?;
            if name == "java.util.Date" {
                subtypes.extend(jdk::DATES.map(str::to_owned));
            }
            pending.extend(subtypes.into_iter().map(|subtype| (subtype, Reached::AsValue)));
        }
    }
    // The types of getters that only Jackson 3 calls were not followed, since they would bring in many
    // classes that no other codec needs. Such a property is refused instead.
    let declared: BTreeSet<_> = classes.keys().cloned().collect();
    for json in classes.values_mut().filter_map(|class| class.json[Mapper::Three as usize].as_mut())
    {
        json.refuse_undeclared(&declared);
    }
    Ok(classes)
}

fn describe(class_path: &mut ClassPath, name: &str, rules: Rules) -> Result<Class> {
    let Some(file) = class_path.class(name)? else { return Ok(Class::missing(name)) };
    let mut class = Class::new(name, &file, rules)?;
    if rules == Rules::FirstRelease || class.keyword == Keyword::Opaque {
        return Ok(class);
    }
    class.containers = containers(class_path, &class)?;
    if class.keyword == Keyword::Interface {
        return Ok(class);
    }
    let hierarchy = Hierarchy::of(file, class_path)?;
    class.missing_interfaces = hierarchy.missing_interfaces().map(str::to_owned).collect();
    class.serial = serial::describe(&hierarchy).filter(|_| class.keyword != Keyword::Enum);
    for mapper in [Mapper::Two, Mapper::Three] {
        class.json[mapper as usize] = jackson::describe(mapper, &class, &hierarchy, class_path)?;
    }
    if let Some(json @ Json::Properties(_)) = &class.json[Mapper::Two as usize] {
        for field in &mut class.fields {
            field.json_name = json.name_of(&field.name);
        }
    }
    Ok(class)
}

/// The interfaces by which `class` is a collection or a map.
fn containers(class_path: &mut ClassPath, class: &Class) -> Result<Vec<Type>> {
    let mut found = Vec::new();
    for interface in &class.interfaces {
        let is_container = match class_path.class(&interface.name)? {
            Some(file) => Hierarchy::of(file, class_path)?.names().any(jdk::is_container),
            None => jdk::is_container(&interface.name),
        };
        if is_container {
            found.push(interface.clone());
        }
    }
    for implied in class.superclass.iter().chain(&class.interfaces).filter_map(jdk::implied) {
        if !found.iter().any(|known| known.name == implied.name) {
            found.push(implied);
        }
    }
    Ok(found)
}
