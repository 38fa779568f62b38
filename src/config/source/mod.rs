//! Reads files and jars into flat documents, without knowing what any setting means.
//!
//! `files` reads a file from disk or from a `jar`. `yaml` and `properties` parse it into the dotted
//! names of a `document`, and `placeholder` fills in `${...}`.

pub(super) mod document;
pub(super) mod files;
pub(super) mod jar;
pub(super) mod placeholder;
pub(super) mod properties;
pub(super) mod yaml;
