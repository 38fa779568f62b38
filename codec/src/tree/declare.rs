//! Marks each node of a tree that was read with the class that Java declares for it.
//!
//! JSON leaves many classes out, and only the declared class says what such a value is.

use super::slot::Slot;
use super::{ClassRef, Data, Node, Tree};
use crate::schema::class::{ClassId, ValueForm};
use crate::schema::{Schema, jdk};

pub fn root<'a>(tree: &mut Tree<'a>, root: Node<'a>, schema: &Schema) -> Node<'a> {
    let slot = match schema.expected() {
        Some(of) => Slot::ANY.resolve(of, tree.table),
        None => Slot { class: root_class(tree, &root).unwrap_or(jdk::OBJECT), ..Slot::ANY },
    };
    visit(tree, root, &slot)
}

/// For an object without a class: the only root of the schema, or the only one with its fields.
fn root_class(tree: &Tree, root: &Node) -> Option<ClassId> {
    let (ClassRef::None, Data::Object(fields)) = (root.class, root.data) else { return None };
    let fits = |class: &&ClassId| {
        let names = &tree.table.class(**class).members;
        tree.table.roots.len() == 1
            || tree.members(fields).iter().all(|field| names.contains_key(tree.key(field)))
    };
    let mut fitting = tree.table.roots.iter().filter(fits);
    fitting.next().copied().filter(|_| fitting.next().is_none())
}

fn visit<'a>(tree: &mut Tree<'a>, node: Node<'a>, slot: &Slot) -> Node<'a> {
    let table = tree.table;
    if slot.class == jdk::OPTIONAL && node.known_class() != Some(jdk::OPTIONAL) {
        return visit(tree, node, &slot.content(table.class(jdk::OPTIONAL), 0, 1, table));
    }
    let class_id = node.known_class().unwrap_or(slot.class);
    let class = table.class(class_id);
    let takes_arguments = jdk::is_builtin(class_id) || class.parameters == slot.args.len();
    let owner = if takes_arguments { slot } else { &Slot::ANY };
    let (Data::List(members) | Data::Map(members) | Data::Object(members)) = node.data else {
        return declared(node, slot);
    };
    for (position, index) in members.range().enumerate() {
        let member = tree.nodes[index];
        let inner = match (table.form(class_id), node.data) {
            (ValueForm::Array, _) => Slot { class: class_id.component(), ..*slot },
            (ValueForm::Object | ValueForm::Record, _) => {
                match class.members.get(tree.key(&member)) {
                    Some(found) => owner.resolve(&class.member(*found).declared, table),
                    None => Slot::ANY,
                }
            }
            (_, Data::List(_)) => owner.content(class, 0, 1, table),
            (_, Data::Map(_)) => owner.content(class, position % 2, 2, table),
            _ => owner.content(class, 1, 2, table),
        };
        tree.nodes[index] = visit(tree, member, &inner);
    }
    declared(node, slot)
}

fn declared<'a>(node: Node<'a>, slot: &Slot) -> Node<'a> {
    // `Node::declared` has no room for an array's dimensions.
    let class = if slot.class.dims == 0 { slot.class } else { jdk::OBJECT };
    Node { declared: class.id, ..node }
}
