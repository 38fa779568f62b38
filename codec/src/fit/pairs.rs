//! Puts UUIDs and times in a pair with their class, where the queue's values have them so.
//!
//! `TypedJsonJacksonCodec` of Redisson 4.2 to 4.4 does that to a `UUID`, and an application's mapper may
//! do it to a time. Neither reads a bare one. The text is edited in place, since its writer may have
//! had no schema.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::json;
use super::places::{self, Place};
use super::shape::Shape;
use crate::any::name::WireFormat;
use crate::error::{Result, bail, error};
use crate::formats::jackson::Pairable;
use crate::schema::class::ClassId;
use crate::schema::{Schema, jdk};
use crate::tree::{ClassRef, Data, Node, Tree, declare};

/// Where Java's mapper puts a UUID or a time in a pair with its class, as the queue's values show.
#[derive(Debug)]
pub struct Pairs {
    schema: Schema,
    /// The JSON names no other classes, and its writer needs no schema.
    is_plain: bool,
    /// The classes that the mapper pairs.
    classes: Vec<ClassId>,
    paired: HashMap<Place, ClassId>,
    bare: HashSet<Place>,
}

/// The bytes of a string with its quotes, and the class to put before it.
type Edit = (Range<usize>, ClassId);

impl Pairs {
    /// `shapes` come newest first. `None` if they show no pair that a writer of `format` leaves out.
    pub fn learn(format: WireFormat, schema: &Schema, shapes: &[Shape]) -> Option<Self> {
        use WireFormat::{Jackson, Jackson3, JacksonArray, Json};
        let mut pairs = Self {
            schema: schema.clone(),
            is_plain: format == Json,
            classes: Vec::new(),
            paired: HashMap::new(),
            bare: HashSet::new(),
        };
        for id in 0..jdk::BUILTINS.len() as u16 {
            let class = ClassId { id, dims: 0 };
            match (format, Pairable::of_class(class)) {
                // These codecs have the setting `bare_uuids`, which the guard learns instead.
                (Jackson | Jackson3, Some(Pairable::Uuid)) => {}
                (Json | Jackson | Jackson3 | JacksonArray, Some(_)) => pairs.add(class, shapes),
                _ => {}
            }
        }
        (!pairs.classes.is_empty()).then_some(pairs)
    }

    /// Learns where `class` is paired, from the newest shape back to the first that disagrees, since the
    /// mapper may have changed.
    fn add(&mut self, class: ClassId, shapes: &[Shape]) {
        if shapes.iter().all(|shape| places::paired(shape, class).is_empty()) {
            return;
        }
        // Where JSON names classes, any mapper pairs a value whose field is an `Object`.
        let declared = places::declared(&self.schema, class);
        let (mut paired, mut bare) = (HashSet::new(), HashSet::new());
        for shape in shapes {
            let (mut own_paired, mut own_bare) =
                (places::paired(shape, class), places::bare(shape, class));
            let has_changed = if self.is_plain {
                if shape.format() != Some(WireFormat::Json) {
                    own_paired.retain(|place| *place == Place::of_root());
                }
                own_paired.difference(&own_bare).any(|place| bare.contains(place))
            } else {
                own_paired.retain(|place| declared.contains(place));
                own_bare.retain(|place| declared.contains(place));
                !bare.is_empty()
            };
            if has_changed {
                break;
            }
            paired.extend(own_paired);
            bare.extend(own_bare);
        }
        if !paired.is_empty() {
            self.classes.push(class);
            self.paired.extend(paired.into_iter().map(|place| (place, class)));
            self.bare.extend(bare);
        }
    }

    /// Adds the missing pairs to the JSON `text`. `None` if none is missing.
    pub fn apply(&self, text: &[u8]) -> Result<Option<Vec<u8>>> {
        let Some((mut tree, root)) = json::read(text, &self.schema) else { return Ok(None) };
        let root = declare::root(&mut tree, root, &self.schema);
        let has_types = root.likely_class() != jdk::OBJECT;
        let mut search = Search { pairs: self, tree: &tree, text, has_types, edits: Vec::new() };
        search.visit(&root, Place::of_root())?;
        if search.edits.is_empty() {
            return Ok(None);
        }
        let (mut out, mut done) = (Vec::new(), 0);
        for (string, class) in search.edits {
            out.extend_from_slice(&text[done..string.start]);
            out.extend_from_slice(format!("[\"{}\",", tree.table.name(class)).as_bytes());
            done = string.end;
            out.extend_from_slice(&text[string]);
            out.push(b']');
        }
        out.extend_from_slice(&text[done..]);
        Ok(Some(out))
    }
}

/// Finds the edits of one payload, in the order of its text.
struct Search<'s, 'a> {
    pairs: &'s Pairs,
    tree: &'s Tree<'a>,
    text: &'s [u8],
    /// The schema says what the value is.
    has_types: bool,
    edits: Vec<Edit>,
}

impl<'a> Search<'_, 'a> {
    fn visit(&mut self, node: &Node<'a>, place: Place) -> Result<()> {
        let tree = self.tree;
        if node.is_null() || Pairable::of_node(node).is_some() {
            return Ok(());
        }
        if let Some(class) = self.missing_class(node, place)? {
            return self.edit(node, class);
        }
        match node.data {
            Data::Object(fields) => tree.members(fields).iter().try_for_each(|field| {
                self.visit(field, Place::of_field(tree, node, field))
                    .map_err(|cause| tree.locate(cause, node, field))
            }),
            Data::List(items) => {
                tree.members(items).iter().try_for_each(|it| self.visit(it, place))
            }
            Data::Map(entries) => {
                let mut values = tree.members(entries).iter().skip(1).step_by(2);
                values.try_for_each(|it| self.visit(it, place))
            }
            _ => Ok(()),
        }
    }

    /// The class that `node` has to be paired with, if any. The schema tells that or, failing it, what
    /// Java's values have in the same place.
    fn missing_class(&self, node: &Node, place: Place) -> Result<Option<ClassId>> {
        let Pairs { classes, paired, bare, is_plain, .. } = self.pairs;
        let declared = node.declared_class();
        if !matches!(node.class, ClassRef::None) || matches!(node.data, Data::Object(_)) {
            return Ok(None);
        }
        if !is_plain || declared != jdk::OBJECT {
            return Ok(classes.contains(&declared).then_some(declared));
        }
        let looks = Pairable::by_looks(self.tree, node);
        let is_candidate =
            |class: &&ClassId| looks.is_some() && Pairable::of_class(**class) == looks;
        match (paired.get(&place), bare.contains(&place)) {
            (Some(class), false) => {
                let is_scalar = !matches!(node.data, Data::List(_));
                let is_time = is_scalar && Pairable::of_class(*class) == Some(Pairable::Time);
                Ok((is_time || is_candidate(&class)).then_some(*class))
            }
            (None, true) => Ok(None),
            _ => match classes.iter().find(is_candidate).filter(|_| !self.has_types) {
                Some(class) => Err(error!(
                    "Java puts each {} in a pair with its class, and the queue's values do not show \
                     whether a field of this value is one: pass --schema, or use `Jackson::typed()` \
                     with a schema",
                    self.tree.table.name(*class)
                )),
                None => Ok(None),
            },
        }
    }

    fn edit(&mut self, node: &Node, class: ClassId) -> Result<()> {
        match node.data {
            // The tree's text starts with the payload's. A string that had escapes is stored after it.
            Data::Str(string) if string.range().end < self.text.len() => {
                self.edits.push((string.range().start - 1..string.range().end + 1, class));
                Ok(())
            }
            _ => bail!(
                "Java puts each {} in a pair with its class, which we can do only for plain text: \
                 give a time as ISO 8601 text",
                self.tree.table.name(class)
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::{Codec, Jackson, JavaValue};

    const UUID: &str = "\"00000000-0000-0001-0000-000000000002\"";

    fn any_json() -> impl Strategy<Value = String> {
        let escaped = UUID.replace('2', "\\u0032");
        let leaves = [UUID, &escaped, "\"2024-01-02\"", "\"é\\n\"", "[2024,1]", "null", "7"];
        prop::sample::select(leaves.map(str::to_owned).to_vec()).prop_recursive(3, 12, 3, |inner| {
            (inner.clone(), inner, 0..3).prop_map(|(a, b, kind)| match kind {
                0 => format!("[{a}, {b}]"),
                1 => format!(r#"{{"id": {a},"at":{b} }}"#),
                _ => format!(r#"{{"at":{a},"other":{b}}}"#),
            })
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
        })]

        #[test]
        fn pairing_keeps_the_value_and_leaves_nothing_to_pair(text in any_json()) {
            let javas = format!(
                r#"{{"id":["java.util.UUID",{UUID}],"at":["java.time.LocalDate","2024-01-02"]}}"#
            );
            let shapes = [Shape::of(javas.as_bytes(), None)];
            let pairs = Pairs::learn(WireFormat::Json, Schema::builtins(), &shapes).unwrap();
            if let Ok(Some(paired)) = pairs.apply(text.as_bytes()) {
                let read = |it| Codec::<JavaValue>::decode(&Jackson::typed(), it).unwrap().to_string();
                prop_assert_eq!(read(&paired), read(text.as_bytes()));
                prop_assert_eq!(pairs.apply(&paired).unwrap(), None);
            }
        }
    }
}
