//! `schema`: reads class files.
