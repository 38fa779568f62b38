//! Files of this repository.

use std::path::{Path, PathBuf};

/// `relative` starts at the repository's root.
pub fn path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(relative)
}
