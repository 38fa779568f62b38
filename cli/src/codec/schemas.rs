//! Reads the files that `--schema` names, and refuses them if the service's jar shows that they are stale.

use std::path::PathBuf;

use anyhow::{Context, Result};
use redisson_queue::codec::Schema;

use super::Jar;
use crate::connect::Target;

/// The first file is the newest. The others are tried on values that do not fit it.
pub fn read(paths: &[PathBuf], target: &Target) -> Result<Schema> {
    let (mut schemas, mut texts) = (Vec::<Schema>::new(), Vec::new());
    for path in paths {
        let unreadable = || format!("cannot read the schema {}", path.display());
        let bytes = std::fs::read(path).with_context(unreadable)?;
        let text = crate::text::decode(&bytes).with_context(unreadable)?;
        schemas.push(text.parse().with_context(unreadable)?);
        texts.push(text);
    }
    if let Some((path, text)) = paths.first().zip(texts.first())
        && let Some(mut jar) = Jar::open(&target.jars()?)?
    {
        // The jar of --config may be there only for its settings.
        if !target.jar.is_empty() {
            jar.refuse_unrelated(path, text)?;
        }
        jar.refuse_stale(path, &texts)?;
    }
    Ok(schemas.into_iter().reduce(Schema::with_older).unwrap_or_default())
}
