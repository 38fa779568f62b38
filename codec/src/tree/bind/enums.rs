//! Finds the constant of an enum that a value stands for.

use super::objects::check_not_refused;
use crate::error::{Result, bail, error};
use crate::redact::brief;
use crate::schema::class::ClassId;
use crate::schema::json::JsonForm;
use crate::schema::table::Class;
use crate::tree::slot::Target;
use crate::tree::{ClassRef, Data, Node, Tree};

/// The constant's class and its ordinal or, for a `verbatim` enum, the enum and the JSON as given.
pub(crate) fn constant(
    tree: &mut Tree,
    node: &Node,
    class_id: ClassId,
    target: Target,
) -> Result<(ClassId, Data)> {
    let class = tree.table.class(class_id);
    check_not_refused(class, target)?;
    let Some(text) = tree.scalar_text(node) else { return Err(tree.mismatch(node, class_id)) };
    let near = class.constants.iter().take(8).position(|constant| constant.name == text);
    let named = near.or_else(|| class.members.get(&*text).copied());
    let form =
        if let Target::Json { mapper, .. } = target { Some(class.json(mapper)) } else { None };
    let ordinal = match (form, named) {
        (Some(JsonForm::Verbatim(reason)), _) => {
            // A variant of a Rust enum is a name too, even if it is misspelt.
            if named.is_some() || matches!(node.class, ClassRef::Named(_)) {
                return Err(by_name(class, reason));
            }
            // An integer would be taken for an ordinal.
            let Data::Int(number) = node.data else { return Ok((class_id, node.data)) };
            return Ok((class_id, Data::Number(tree.print(number))));
        }
        (Some(JsonForm::Constants(literals)), Some(ordinal)) => {
            let own = &literals[ordinal];
            if literals.iter().filter(|literal| *literal == own).count() > 1 {
                return Err(by_name(class, "writes two constants as one value"));
            }
            named
        }
        // Of constants that are written alike, any will do.
        (Some(JsonForm::Constants(literals)), None) => {
            literals.iter().position(|literal| literal.text() == text)
        }
        _ => named,
    };
    let Some(ordinal) = ordinal.or_else(|| class.constant_in_json(&text)) else {
        let names: Vec<_> = class.constants.iter().map(|constant| constant.name.as_str()).collect();
        let names = brief(&names.join(", "));
        bail!("{} has no constant of that name; it has: {names}", class.name);
    };
    Ok((class.constants[ordinal].class, Data::Int(ordinal as i64)))
}

#[cold]
fn by_name(class: &Class, reason: &str) -> crate::CodecError {
    error!(
        "{} {reason}, so a constant cannot be written by its name; give the string or the number that \
         Java writes for it",
        class.name
    )
}
