//! Prints the public API in a rustdoc JSON file, an item a line.

use anyhow::{Context, Result};

fn main() -> Result<()> {
    let path = std::env::args().nth(1).context("usage: redisson-queue-api RUSTDOC_JSON")?;
    let api = public_api::Builder::from_rustdoc_json(path).omit_blanket_impls(true).build()?;
    // The other auto traits are unstable, or say nothing that users rely on.
    let noise = ["Freeze for", "UnsafeUnpin for", "StructuralPartialEq for", "UnwindSafe for"];
    for line in api.items().map(ToString::to_string) {
        if !noise.iter().any(|words| line.contains(words)) {
            println!("{line}");
        }
    }
    Ok(())
}
