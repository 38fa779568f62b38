//! Files of this repository.

use std::path::{Path, PathBuf};

/// `relative` starts at the repository's root.
pub fn path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(relative)
}

/// A page of `docs/`. It is read as the test runs, so that an edit of the page rebuilds nothing.
pub fn manual(page: &str) -> String {
    std::fs::read_to_string(path("docs").join(page)).unwrap()
}

/// The words after the first `ACL SETUSER` of the manual: the user `queues`, and its rules.
pub fn manuals_acl() -> String {
    let manual = manual("deployment.md");
    let (_, rest) = manual.split_once("ACL SETUSER").unwrap();
    rest.split("```").next().unwrap().to_owned()
}
