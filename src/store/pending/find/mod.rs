//! Finds pending entries: by ticket or key, by value, or by walking the pending set.

pub(crate) mod scan;
pub(crate) mod value_filter;
