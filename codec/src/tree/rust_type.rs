//! Facts about a Rust type that Java's formats need and serde does not pass on.

use std::any::{TypeId, type_name};

use super::Order;

/// Whether a sequence of `T` is a `byte[]`. An empty `Vec<u8>` has no element to show it.
#[inline]
pub fn is_borrowed_byte<T>() -> bool {
    typeid::of::<T>() == TypeId::of::<&u8>()
}

#[derive(Debug, PartialEq)]
pub struct Container {
    /// serde presents a set as a list.
    pub is_set: bool,
    pub order: Order,
}

/// Goes by the type's name, since a `TypeId` differs for every element type and hasher.
#[inline]
pub fn container<T>() -> Container {
    let name = type_name::<T>();
    let path = name.split_once('<').map_or(name, |(path, _)| path);
    let is_any = |names: &[&str]| names.iter().any(|name| path.ends_with(name));
    let order = if is_any(&["::Vec", "::VecDeque"]) {
        Order::Given
    } else if is_any(&["::IndexSet", "::IndexMap", "::LinkedHashSet", "::LinkedHashMap"]) {
        Order::Kept
    } else {
        Order::Arbitrary
    };
    Container { is_set: path.ends_with("Set"), order }
}

#[cfg(test)]
mod tests {
    use std::collections::{BTreeSet, HashSet};

    use indexmap::{IndexMap, IndexSet};

    use super::*;

    /// The text of `type_name` is not guaranteed, so a new compiler could break this.
    #[test]
    fn containers_are_told_apart() {
        let set = |order| Container { is_set: true, order };
        let other = |order| Container { is_set: false, order };
        assert_eq!(container::<&HashSet<i64>>(), set(Order::Arbitrary));
        assert_eq!(container::<&BTreeSet<Vec<i64>>>(), set(Order::Arbitrary));
        assert_eq!(container::<&IndexSet<i64>>(), set(Order::Kept));
        assert_eq!(container::<&Vec<HashSet<i64>>>(), other(Order::Given));
        assert_eq!(container::<&IndexMap<i64, i64>>(), other(Order::Kept));
    }
}
