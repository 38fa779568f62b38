//! The table that every schema starts from.

use crate::schema::class::ClassId;
use crate::schema::jdk;
use crate::schema::table::{Class, Constant, Table};

/// A table of the JDK's classes.
pub fn builtins() -> Table {
    let mut table = Table::default();
    for (id, builtin) in jdk::BUILTINS.iter().enumerate() {
        let class_id = ClassId { id: id as u16, dims: 0 };
        let mut class =
            Class { is_final: builtin.is_final, ..Class::new(builtin.name, builtin.form) };
        let mut pending = builtin.parents.to_vec();
        while let Some(parent) = pending.pop() {
            class.ancestors.push(parent);
            pending.extend(jdk::BUILTINS[usize::from(parent.id)].parents);
        }
        for constant in jdk::constants(class_id).split_whitespace() {
            class.members.insert(constant.to_owned(), class.constants.len());
            class.constants.push(Constant { name: constant.to_owned(), class: class_id });
        }
        table.add_name(builtin.name, class_id);
        table.classes.push(class);
    }
    for name in ["java.util.RegularEnumSet", "java.util.JumboEnumSet"] {
        table.add_name(name, jdk::ENUM_SET);
    }
    table
}
