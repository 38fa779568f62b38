//! A short cut for a struct of scalars, enums and lists of scalars, as most messages are. It goes
//! straight between serde and bytes, at about twice the speed of the way through a tree.
//!
//! It converts nothing and explains nothing. At anything unexpected it gives up, and the tree gives
//! the result or the error.

mod read;
mod write;

use std::fmt;

pub use self::read::read;
pub use self::write::write;
use crate::schema::class::{ClassId, ValueForm};
use crate::schema::jdk;
use crate::schema::table::{Field, Head, Table, simple_name};
use crate::{CodecError, Schema};

/// Small enough that no limit on memory can apply.
const MAX_BYTES: usize = 64 << 10;
const MAX_FIELDS: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Scalar {
    Boolean,
    Int,
    Long,
    Double,
    Text,
}

/// How Kryo writes one field.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Encoding {
    /// A primitive, or an element of a list that has no null.
    Bare(Scalar),
    Nullable(Scalar),
    Enum(ClassId),
    Date,
    List(Scalar),
}

impl Encoding {
    fn of(field: &Field, table: &Table) -> Option<Self> {
        let (Head::Class(_), class) = (field.declared.head, field.erasure) else { return None };
        Some(match (class, table.form(class), &field.kryo.args[..]) {
            (jdk::DATE, ..) => Self::Date,
            (jdk::LIST | jdk::ARRAY_LIST, _, [element]) => {
                let Head::Class(class) = element.head else { return None };
                Self::List(scalar(class.array(element.dims))?)
            }
            (_, ValueForm::Enum, _) if table.class(class).is_final => Self::Enum(class),
            (_, ValueForm::Primitive(boxed, _), _) => Self::Bare(scalar(boxed)?),
            _ => Self::Nullable(scalar(class)?),
        })
    }
}

fn scalar(class: ClassId) -> Option<Scalar> {
    Some(match class {
        jdk::BOOLEAN => Scalar::Boolean,
        jdk::INTEGER => Scalar::Int,
        jdk::LONG => Scalar::Long,
        jdk::DOUBLE => Scalar::Double,
        jdk::STRING => Scalar::Text,
        _ => return None,
    })
}

/// A flat class, with the encoding of each field in the order declared.
#[derive(Debug)]
pub struct Plan {
    class: ClassId,
    /// What a Rust type for it can be called.
    names: Vec<String>,
    encodings: Vec<Encoding>,
}

impl Plan {
    /// One for each flat class among those that the schema was made for.
    pub fn all(schema: &Schema) -> impl Iterator<Item = Self> {
        let table = schema.table();
        table.roots.iter().filter(|_| schema.expected().is_none()).filter_map(|&class_id| {
            let class = table.class(class_id);
            let names = [&class.name, simple_name(&class.name)].map(str::to_owned);
            let names = names.into_iter().filter(|name| table.find_loosely(name) == Some(class_id));
            let encodings = class.fields.iter().map(|field| Encoding::of(field, table));
            let plan = Self {
                class: class_id,
                names: names.collect(),
                encodings: encodings.collect::<Option<_>>()?,
            };
            (class.form == ValueForm::Object && class.fields.len() <= MAX_FIELDS).then_some(plan)
        })
    }

    #[inline]
    fn find<'p>(plans: &'p [Self], rust_name: &str) -> Result<&'p Self> {
        plans.iter().find(|plan| plan.names.iter().any(|name| name == rust_name)).ok_or(GiveUp)
    }
}

type Result<T> = std::result::Result<T, GiveUp>;

#[derive(Debug, thiserror::Error)]
#[error("the value is not flat")]
struct GiveUp;

#[inline]
fn require(condition: bool) -> Result<()> {
    if condition { Ok(()) } else { Err(GiveUp) }
}

impl From<CodecError> for GiveUp {
    fn from(_: CodecError) -> Self {
        Self
    }
}

impl serde::ser::Error for GiveUp {
    fn custom<M: fmt::Display>(_: M) -> Self {
        Self
    }
}

impl serde::de::Error for GiveUp {
    fn custom<M: fmt::Display>(_: M) -> Self {
        Self
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde::{Deserialize, Serialize};

    use super::*;
    use crate::{Codec, Kryo5};

    const SCHEMA: &str = "redisson-queue schema 1
        root a.Flat;
        enum a.Size { S; M; }
        class a.Flat {
          boolean z; int i; long j; double d; java.lang.Boolean flag; java.lang.Integer count;
          java.lang.Long id; java.lang.Double price; java.lang.String text; a.Size size;
          java.util.Date to; java.util.Date from;
          java.util.List<java.lang.String> words; java.util.ArrayList<java.lang.Long> ids;
        }";

    #[derive(Clone, Debug, Deserialize, Serialize)]
    enum Size {
        S,
        M,
    }

    #[derive(Debug, Deserialize, Serialize)]
    struct Flat {
        z: bool,
        i: i32,
        j: i64,
        d: f64,
        flag: Option<bool>,
        count: Option<i32>,
        id: Option<i64>,
        price: Option<f64>,
        text: Option<String>,
        size: Option<Size>,
        to: Option<i64>,
        from: Option<i64>,
        words: Option<Vec<String>>,
        ids: Option<Vec<i64>>,
    }

    prop_compose! {
        fn flat()(
            (z, i, j, d) in any::<(bool, i32, i64, f64)>(),
            (flag, count, price) in any::<(Option<bool>, Option<i32>, Option<f64>)>(),
            ([id, to, from], ids) in any::<([Option<i64>; 3], Option<Vec<i64>>)>(),
            text in prop::option::of("[a-z]{0,40}|.{0,9}"),
            words in prop::option::of(prop::collection::vec("[a-z]{0,3}", 0..4)),
            size in prop::sample::select(vec![None, Some(Size::S), Some(Size::M)]),
        ) -> Flat {
            Flat { z, i, j, d, flag, count, id, price, text, size, to, from, words, ids }
        }
    }

    proptest! {
        // The same cases on every run.
        #![proptest_config(ProptestConfig {
            rng_seed: prop::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn the_short_cut_agrees_with_the_tree(value in flat(), edits: Vec<(prop::sample::Index, u8)>) {
            let codec = Kryo5::default().schema(SCHEMA.parse().unwrap());
            let plans = codec.plans();
            let table = codec.schema.table();
            let by_tree = Kryo5 { plans: Default::default(), ..codec.clone() };
            let shown = |value: Option<Flat>| format!("{value:?}");

            let bytes = by_tree.encode(&value).unwrap();
            prop_assert_eq!(write(plans, table, &value), Some(bytes.clone()));
            prop_assert_eq!(shown(read(plans, table, &bytes)), shown(Some(value)));
            for (place, byte) in edits {
                let mut damaged = bytes.clone();
                *place.get_mut(&mut damaged) = byte;
                prop_assert_eq!(shown(codec.decode(&damaged).ok()), shown(by_tree.decode(&damaged).ok()));
            }
        }
    }
}
