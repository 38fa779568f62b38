//! Copies the manual to where `src/manual.rs` includes it, with its links changed to rustdoc's paths.
//!
//! Cargo rebuilds the library whenever this script runs, so the script does not watch `docs/` or the
//! README. To see an edit of those in `cargo doc`, run `touch src/manual.rs` first.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=src/manual.rs");
    let out = env::var("OUT_DIR")?;
    let out = Path::new(&out);

    let mut pages = Vec::new();
    for entry in fs::read_dir("docs")? {
        let name = entry?.file_name();
        pages.extend(name.to_string_lossy().strip_suffix(".md").map(str::to_owned));
    }
    let relink = |text: String, from: &str, to: &str| {
        pages.iter().fold(text, |text, page| {
            let module = page.replace(['-', '.'], "_");
            text.replace(&format!("{from}{page}.md"), &format!("{to}{module}/index.html"))
        })
    };

    let readme = relink(fs::read_to_string("README.md")?, "]: docs/", "]: manual/");
    // Rustdoc copies no images, and has no page for the changelog.
    let readme = readme.replace("[Changelog][changelog]", "`CHANGELOG.md`");
    let without_screenshot = |text: String| {
        text.lines().filter(|line| !line.ends_with("dashboard.png)")).collect::<Vec<_>>().join("\n")
    };
    fs::write(out.join("README.md"), without_screenshot(readme))?;
    let chart = fs::read_to_string("docs/performance.svg")?;
    for page in &pages {
        let text = relink(fs::read_to_string(format!("docs/{page}.md"))?, "](", "](../");
        let text = text
            .replace("![Ratios to Redisson](performance.svg)", &format!("<div>\n{chart}</div>"));
        fs::write(out.join(format!("{page}.md")), without_screenshot(text))?;
    }
    Ok(())
}
