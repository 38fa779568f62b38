//! The shape of text, and what JSON shows of the settings of Java's mapper.

use super::shape::Shape;
use crate::format::JavaFormat;
use crate::name::WireFormat;
use crate::schema::class::ValueForm;
use crate::schema::table::{Class, Field, Head, Table};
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

/// Each of these is followed by a digest of a field's name, which may be content if it is a map's key.
const BARE_UUID: &str = "bare-uuid:";
const PAIRED_UUID: &str = "paired-uuid:";
const MOST_MARKS: usize = 16;

pub fn shape(text: &[u8], codec: &AnyCodec) -> Shape {
    let Some((tree, root)) = read(text, &codec.schema) else {
        return Shape::new(WireFormat::String, None);
    };
    let has_class = |node: &Node| !matches!(node.class, ClassRef::None);
    let has_inner_classes = tree.nodes.iter().any(has_class);
    let plain = |class: &str| {
        Shape { class: Some(class.to_owned()), ..Shape::new(WireFormat::Json, None) }
            .marked(INNER_CLASSES, has_inner_classes)
    };
    match root.data {
        _ if has_class(&root) => {}
        Data::Int(_) => return Shape::new(WireFormat::Long, None),
        Data::Str(_) => return plain("java.lang.String"),
        Data::Object(_) => return plain(OBJECT),
        Data::List(_) => return plain(ARRAY),
        _ => return Shape::new(WireFormat::String, None),
    }
    let nodes = || [&root].into_iter().chain(&tree.nodes);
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
        let has_common_fields = fields(&tree, &root).all(is_common);
        return Shape::new(WireFormat::JacksonArray, Some(&class))
            .marked(COMMON_FIELDS, has_common_fields);
    }
    let mut shape = Shape::new(WireFormat::Jackson, Some(&class))
        .marked(CLASS_PROPERTY, object.is_some())
        .marked(INNER_CLASSES, has_inner_classes);
    let marks = fields(&tree, &root).filter_map(|(object, field)| {
        let form = uuid_form(&tree, field)?;
        Some(format!("{form}{}", digest(&tree.class_name(object.class), tree.key(field))))
    });
    shape.marks.extend(marks.take(MOST_MARKS));
    shape
}

/// Whether the mapper that wrote `shape` leaves the class of a `UUID` out, if it shows that. Only the
/// schema tells a bare `UUID` from a `String`.
pub fn has_bare_uuids(shape: &Shape, schema: &Schema) -> Option<bool> {
    let has_any = |form: &str| {
        shape.marks.iter().any(|mark| mark.starts_with(form))
            && schema.table().classes.iter().any(|class| has_uuid_in_form(class, shape, form))
    };
    if has_any(PAIRED_UUID) { Some(false) } else { has_any(BARE_UUID).then_some(true) }
}

fn has_uuid_in_form(class: &Class, shape: &Shape, form: &str) -> bool {
    let holds_uuids = |field: &&Field| {
        let last = field.declared.args.last().filter(|_| jdk::is_builtin(field.erasure));
        field.erasure == jdk::UUID
            || last.is_some_and(|it| it.dims == 0 && matches!(it.head, Head::Class(jdk::UUID)))
    };
    let mut names = class.fields.iter().filter(holds_uuids).filter_map(|it| it.json_name.as_ref());
    names.any(|name| shape.has(&format!("{form}{}", digest(&class.name, name))))
}

/// A field of type `long` or `Long` that holds a number. Java reads it only in its own form.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct LongField {
    /// With its class.
    pub name: String,
    pub is_boxed: bool,
    /// The number is in a pair with its class.
    pub is_paired: bool,
}

/// Each such field once. A root without a class counts as one of `root_class`.
pub fn long_fields(text: &[u8], schema: &Schema, root_class: Option<&str>) -> Vec<LongField> {
    let Some((tree, mut root)) = read(text, schema) else { return Vec::new() };
    if let (ClassRef::None, Some(class)) =
        (root.class, root_class.and_then(|it| tree.table.find(it)))
    {
        root.class = ClassRef::Known(class);
    }
    let long_field = |(object, field): (&Node, &Node)| {
        let class = tree.table.class(object.known_class()?);
        let declared = declared_field(tree.table, object, tree.key(field))?;
        let is_long = matches!(declared.erasure, jdk::LONG | jdk::PRIMITIVE_LONG);
        (is_long && matches!(field.data, Data::Int(_))).then(|| LongField {
            name: format!("{}.{}", class.name, declared.name),
            is_boxed: declared.erasure == jdk::LONG,
            is_paired: field.wrapped,
        })
    };
    let mut found: Vec<_> = fields(&tree, &root).filter_map(long_field).collect();
    found.sort();
    found.dedup();
    found
}

fn declared_field<'t>(table: &'t Table, object: &Node, name: &str) -> Option<&'t Field> {
    let class = table.class(object.known_class()?);
    let has_fields = matches!(class.form, ValueForm::Object | ValueForm::Record);
    class.fields.iter().find(|field| has_fields && field.json_name.as_deref() == Some(name))
}

/// This dialect takes a class in either place.
fn read<'s>(text: &[u8], schema: &'s Schema) -> Option<(Tree<'s>, Node<'s>)> {
    let mut tree = Tree::for_reading(schema, text).ok()?;
    let root = Jackson::array().read(&mut tree, text).ok()?;
    Some((tree, root))
}

/// Each field of each object, with that object.
fn fields<'t, 'a>(
    tree: &'t Tree<'a>,
    root: &'t Node<'a>,
) -> impl Iterator<Item = (&'t Node<'a>, &'t Node<'a>)> {
    [root].into_iter().chain(&tree.nodes).flat_map(|object| {
        let fields = if let Data::Object(span) = object.data { tree.members(span) } else { &[] };
        fields.iter().map(move |field| (object, field))
    })
}

/// For a field that holds what looks like a UUID, by itself or as the last member of a container.
fn uuid_form(tree: &Tree, field: &Node) -> Option<&'static str> {
    let node = match field.data {
        Data::List(members) | Data::Map(members) => tree.members(members).last()?,
        _ => field,
    };
    let Data::Str(text) = node.data else { return None };
    match node.class {
        ClassRef::Known(jdk::UUID) => Some(PAIRED_UUID),
        ClassRef::None if text.len() == uuid::fmt::Hyphenated::LENGTH => {
            uuid::Uuid::try_parse(tree.str(text)).ok().map(|_| BARE_UUID)
        }
        _ => None,
    }
}

fn digest(class: &str, field: &str) -> String {
    let mut digits = sha1_smol::Sha1::from(format!("{class}.{field}")).digest().to_string();
    digits.truncate(8);
    digits
}
