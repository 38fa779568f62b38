//! Reads files and jars into flat documents, without knowing what any setting means.

pub(crate) mod document;
pub(crate) mod files;
pub(crate) mod jar;
pub(crate) mod placeholder;
pub(crate) mod properties;
pub(crate) mod yaml;
