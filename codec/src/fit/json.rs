//! The shape of text, and what JSON shows of the settings of Java's mapper.

use super::places::{self, fields};
use super::shape::{FASTJSON, Shape};
use crate::any::name::WireFormat;
use crate::formats::fastjson;
use crate::formats::jackson::{Pairable, shows_typing};
use crate::java_format::JavaFormat;
use crate::schema::class::ValueForm;
use crate::schema::table::{Field, Table};
use crate::schema::{Schema, jdk};
use crate::tree::{ClassRef, Data, Node, Tree};
use crate::{AnyCodec, Jackson};

/// Stand-ins for the class of JSON that names none.
pub const OBJECT: &str = "{}";
pub const ARRAY: &str = "[]";

/// Something inside the value names its class.
pub const INNER_CLASSES: &str = "inner-classes";
/// An object names its class in a property.
pub const CLASS_PROPERTY: &str = "@class";
/// Every field is of a type that all of Jackson's mappers write alike.
pub const COMMON_FIELDS: &str = "common-fields";

pub fn shape(text: &[u8], codec: &AnyCodec) -> Shape {
    let shape = match read(text, &codec.schema) {
        Some((tree, root)) => {
            let mut shape = style(&tree, &root);
            shape.marks.extend(places::marks(&tree, &root));
            shape
        }
        None => Shape::new(WireFormat::String, None),
    };
    shape.marked(FASTJSON, fastjson::is_likely(text))
}

fn style<'a>(tree: &Tree<'a>, root: &Node<'a>) -> Shape {
    let has_class = |node: &Node| !matches!(node.class, ClassRef::None);
    let plain = |class: &str| {
        Shape { class: Some(class.to_owned()), ..Shape::new(WireFormat::Json, None) }
            .marked(INNER_CLASSES, tree.nodes.iter().any(shows_typing))
    };
    match root.data {
        _ if has_class(root) => {}
        Data::Int(_) => return Shape::new(WireFormat::Long, None),
        Data::Str(_) => return plain("java.lang.String"),
        Data::Object(_) => return plain(OBJECT),
        Data::List(_) => return plain(ARRAY),
        _ => return Shape::new(WireFormat::String, None),
    }
    let nodes = || [root].into_iter().chain(&tree.nodes);
    let object =
        nodes().find(|node| has_class(node) && matches!(node.data, Data::Object(_) | Data::Map(_)));
    let class = tree.class_name(root.class);
    if object.is_some_and(|object| object.wrapped) {
        let is_common = |(object, field): (&Node, &Node)| {
            declared_field(tree.table, object, tree.key(field)).is_some_and(|declared| {
                matches!(declared.erasure, jdk::STRING | jdk::INTEGER | jdk::BOOLEAN | jdk::DOUBLE)
                    || matches!(tree.table.form(declared.erasure), ValueForm::Primitive(..))
            })
        };
        let has_common_fields = fields(tree, root).all(is_common);
        return Shape::new(WireFormat::JacksonArray, Some(&class))
            .marked(COMMON_FIELDS, has_common_fields);
    }
    Shape::new(WireFormat::Jackson, Some(&class))
        .marked(CLASS_PROPERTY, object.is_some())
        .marked(INNER_CLASSES, tree.nodes.iter().any(has_class))
}

/// A field whose class is final and whose value is a scalar. Java reads it only as Java writes it: bare,
/// or in a pair with its class. UUIDs and times do not count, since `pairs` learns their form.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct ScalarField {
    /// The class and the field, such as `com.shop.Order.id`.
    pub name: String,
    pub is_boxed_long: bool,
    /// The value is in a pair with its class.
    pub is_paired: bool,
}

/// Each [`ScalarField`] in `text` once. If the root names no class, it is taken for a `root_class`.
pub fn scalar_fields(text: &[u8], schema: &Schema, root_class: Option<&str>) -> Vec<ScalarField> {
    let Some((tree, mut root)) = read(text, schema) else { return Vec::new() };
    if let (ClassRef::None, Some(class)) =
        (root.class, root_class.and_then(|it| tree.table.find(it)))
    {
        root.class = ClassRef::Known(class);
    }
    let scalar_field = |(object, field): (&Node, &Node)| {
        let class = tree.table.class(object.known_class()?);
        let declared = declared_field(tree.table, object, tree.key(field))?;
        let of = declared.erasure;
        let is_final = of.dims == 0 && of != jdk::OPTIONAL && tree.table.class(of).is_final;
        let is_scalar =
            !matches!(field.data, Data::Null | Data::List(_) | Data::Map(_) | Data::Object(_));
        (is_final && is_scalar && Pairable::of_class(of).is_none()).then(|| ScalarField {
            name: format!("{}.{}", class.name, declared.name),
            is_boxed_long: of == jdk::LONG,
            is_paired: field.wrapped,
        })
    };
    let mut found: Vec<_> = fields(&tree, &root).filter_map(scalar_field).collect();
    found.sort();
    found.dedup();
    found
}

fn declared_field<'t>(table: &'t Table, object: &Node, name: &str) -> Option<&'t Field> {
    let class = table.class(object.known_class()?);
    let has_fields = matches!(class.form, ValueForm::Object | ValueForm::Record);
    class.fields.iter().find(|field| has_fields && field.json_name.as_deref() == Some(name))
}

/// Reads JSON of any style: `Jackson::array` takes a class both as `@class` and in a pair.
pub fn read<'s>(text: &[u8], schema: &'s Schema) -> Option<(Tree<'s>, Node<'s>)> {
    let mut tree = Tree::for_reading(schema, text).ok()?;
    let root = Jackson::array().read(&mut tree, text).ok()?;
    Some((tree, root))
}
