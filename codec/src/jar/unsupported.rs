//! Finds the JDK's classes that a schema uses, and that the codecs do not know.

use std::collections::BTreeSet;

use crate::schema::class::{ClassId, ValueForm};
use crate::schema::jdk;
use crate::schema::table::{Head, Table, Type};

/// Each such use, as a phrase such as `shop.Order.at holds java.util.Locale`.
pub fn uses(table: &Table) -> Vec<String> {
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
    uses.into_iter().collect()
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
