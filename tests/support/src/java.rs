//! Starts the programs in `compat/` on a chosen Redisson.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

pub const VERSIONS: [&str; 4] = ["3.17.7", "3.21.3", "3.52.0", LATEST];
/// The newest Redisson, and one that still writes the old entry layout.
pub const LATEST: &str = "4.8.0";
pub const OLD_LAYOUT: &str = VERSIONS[0];

pub fn compat_dir() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .ancestors()
        .map(|dir| dir.join("compat"))
        .find(|dir| dir.is_dir())
        .expect("compat/ is part of the checkout")
}

/// Builds `compat/` if it is stale. The first element is the folder of its classes.
pub fn classpath(version: &str) -> String {
    static BUILT: Mutex<BTreeMap<String, String>> = Mutex::new(BTreeMap::new());
    let mut built = BUILT.lock().unwrap_or_else(|e| e.into_inner());
    let build = || {
        let out = Command::new(compat_dir().join("classpath")).arg(version).output().unwrap();
        assert!(out.status.success(), "{}", String::from_utf8_lossy(&out.stderr));
        String::from_utf8(out.stdout).unwrap().trim().to_owned()
    };
    built.entry(version.to_owned()).or_insert_with(build).clone()
}

/// A JVM tuned to start quickly.
pub fn command(version: &str, main_class: &str) -> Command {
    let mut java = Command::new("java");
    java.args(["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Dfile.encoding=UTF-8"]).args([
        "-cp",
        &classpath(version),
        main_class,
    ]);
    java
}
