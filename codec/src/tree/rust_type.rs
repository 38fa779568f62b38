//! Facts about a Rust type that Java's formats need and serde does not pass on.

use std::any::{TypeId, type_name};

use uuid::Uuid;

/// Whether a sequence of `T` is a `byte[]`. An empty `Vec<u8>` has no element to show it.
#[inline]
pub fn is_borrowed_byte<T>() -> bool {
    typeid::of::<T>() == TypeId::of::<&u8>()
}

/// Whether `T` is a `UUID`, which serde presents as a string.
#[inline]
pub fn is_uuid<T: ?Sized>() -> bool {
    let id = typeid::of::<T>();
    // The `Uuid` of another major version of the crate can be known only by its name.
    id == TypeId::of::<Uuid>()
        || id == TypeId::of::<&Uuid>()
        || type_name::<T>().ends_with("uuid::Uuid")
}

/// Whether `T` is a set, which serde presents as a list.
///
/// Only the name can tell: a `TypeId` differs for every element type and hasher.
#[inline]
pub fn is_set<T>() -> bool {
    type_name::<T>().split('<').next().is_some_and(|name| name.ends_with("Set"))
}

#[cfg(test)]
mod tests {
    use std::collections::{BTreeSet, HashSet};

    use super::*;

    /// The text of `type_name` is not guaranteed, so a new compiler could break this.
    #[test]
    fn sets_are_told_from_lists() {
        assert!(is_set::<&HashSet<i64>>());
        assert!(is_set::<&BTreeSet<Vec<i64>>>());
        assert!(!is_set::<&Vec<HashSet<i64>>>());
    }

    #[test]
    fn uuids_are_told_from_strings() {
        assert!(is_uuid::<Uuid>());
        assert!(is_uuid::<&&Uuid>());
        assert!(!is_uuid::<String>());
        assert!(!is_uuid::<Vec<Uuid>>());
    }
}
