//! Reads files and jars into flat documents, without knowing what any setting means.
//!
//! `files` reads a file from disk or from a `jar`. `yaml` and `properties` parse it into the dotted
//! names of a `document`, and `placeholder` fills in `${...}`.

pub(crate) mod document;
pub(crate) mod files;
pub(crate) mod jar;
pub(crate) mod placeholder;
pub(crate) mod properties;
pub(crate) mod yaml;
