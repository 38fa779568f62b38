//! Writes the body of a `Serializable` object, which is alike in both formats: each class's fields
//! and then whatever its `writeObject` adds, from the top superclass down.

use super::layout::Layout;
use crate::error::{Result, bail};
use crate::formats::serialization::form::{self, Body, Object, Value};
use crate::limits;
use crate::tree::Tree;

/// What differs between JDK serialization and Marshalling.
pub trait ObjectSink<'t> {
    const END_BLOCK: u8;

    fn out(&mut self) -> &mut Vec<u8>;

    fn value(&mut self, value: &Value<'t>) -> Result<()>;
}

pub fn write<'t, S: ObjectSink<'t>>(
    sink: &mut S,
    tree: &Tree,
    class: &Layout,
    object: &Object<'t>,
) -> Result<()> {
    // A few bytes of a value can stand for a few hundred here.
    limits::check_length(sink.out().len())?;
    let lineage = std::iter::successors(Some(class), |class| class.superclass.as_deref());
    let levels: smallvec::SmallVec<[_; 4]> = lineage.collect();
    for level in levels.into_iter().rev() {
        for field in &level.fields {
            match (field.primitive(), object.fields.get(field.position)) {
                (Some(letter), Some(Value::Bits(bits))) => {
                    form::put_bits(sink.out(), letter, *bits)
                }
                (Some(letter), Some(Value::Node(node))) => {
                    form::put_bits(sink.out(), letter, form::bits(tree, node));
                }
                (None, Some(value)) => sink.value(value).map_err(|cause| {
                    if level.in_jdk { cause } else { cause.at(level.name, field.name) }
                })?,
                _ => bail!("{} has no value for its field {}", object.class, field.name),
            }
        }
        if level.body != Body::Fields {
            for extra in &object.extras {
                sink.value(extra)?;
            }
            sink.out().push(S::END_BLOCK);
        }
    }
    Ok(())
}
