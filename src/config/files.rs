//! Finds and reads files.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::{Error, Result};

const MAX_BYTES: usize = 1 << 20;

pub(super) fn is_properties(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("properties"))
}

pub(super) fn bytes(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|cause| Error::invalid(format_args!("cannot read {}: {cause}", path.display())))?;
    if bytes.len() > MAX_BYTES {
        return Err(Error::invalid(format_args!("{} is larger than 1 MiB", path.display())));
    }
    Ok(bytes)
}

/// Lossy, so that a comment in GBK does no harm. A damaged value is refused when it is used.
pub(super) fn text(path: &Path) -> Result<String> {
    Ok(String::from_utf8_lossy(&bytes(path)?).into_owned())
}

/// The path of a Java resource that the file `from` names, or none if it is not a local file.
pub(super) fn locate(from: &Path, resource: &str) -> Option<PathBuf> {
    let folder = from.parent()?;
    match resource.split_once(':') {
        Some(("file", path)) => Some(path.strip_prefix("//").unwrap_or(path).into()),
        Some(("classpath", path)) => {
            // Spring looks for its file at the root of the class path, and in config/ below it.
            let path = path.trim_start_matches('/');
            let above = folder.parent().filter(|_| folder.ends_with("config"));
            let rooted = above.map(|root| root.join(path)).filter(|path| path.exists());
            Some(rooted.unwrap_or_else(|| folder.join(path)))
        }
        // One letter is a Windows drive.
        Some((scheme, _)) if scheme.len() > 1 => None,
        _ => Some(folder.join(resource)),
    }
}
