//! A shop with its own classes and mappers moves to Rust. Real Redisson is the judge.

mod changes;
mod check;
mod classes;
mod deploys;
mod enums;
mod fitting;
mod mappers;
mod removal;
#[rustfmt::skip]
#[allow(dead_code, reason = "it is the output of `redisson-queue schema --rust`")]
mod types;
mod unsupported;

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use redisson_queue::codec::Schema;
use serde_json::Value;
use test_support::Site;
use test_support::java::{LATEST, classpath};

use crate::run::*;

const ROOTS: [&str; 4] = ["Shop.Notice", "Shop.Payment", "Shop.Basket", "Shop.Envelope"];

static SCHEMA: LazyLock<String> = LazyLock::new(|| schema_of(&compiled_classes(), &ROOTS));

fn compiled_classes() -> String {
    classpath(LATEST).split(':').next().unwrap().to_owned()
}

fn schema_of(path: &str, words: &[&str]) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_redisson-queue"));
    let output = command.args(["schema", path]).args(words).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn schema() -> Schema {
    SCHEMA.parse().unwrap()
}

/// `compat.shop.Service`.
struct Java(Child);

impl Java {
    fn start(site: &Site, class_path: &str, options: &[&str]) -> Self {
        let mut java = Command::new("java");
        java.args(["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]).args(options);
        java.args(["-cp", class_path, "compat.shop.Service", &site.url()]);
        Self(java.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap())
    }

    fn ask(&mut self, request: &str) -> String {
        writeln!(self.0.stdin.as_mut().unwrap(), "{request}").unwrap();
        let mut answer = String::new();
        BufReader::new(self.0.stdout.as_mut().unwrap()).read_line(&mut answer).unwrap();
        answer.trim_end().to_owned()
    }

    #[track_caller]
    fn must(&mut self, request: &str) {
        assert_eq!(self.ask(request), "done", "{request}");
    }
}

impl Drop for Java {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

struct Shop {
    site: Site,
    java: Java,
    folder: tempfile::TempDir,
}

impl Shop {
    async fn open() -> Self {
        Self::on(LATEST).await
    }

    async fn on(version: &str) -> Self {
        let site = Site::passive().await;
        let java = Java::start(&site, &classpath(version), &[]);
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("shop.schema"), &*SCHEMA).unwrap();
        Self { site, java, folder }
    }

    fn with_schema(&self, words: &str) -> String {
        format!("{words} --schema {}", self.folder.path().join("shop.schema").display())
    }

    async fn cli(&self, words: &str) -> Outcome {
        cli(&self.site, &self.with_schema(words)).await
    }

    async fn piped(&self, words: &str, input: &str) -> Outcome {
        piped(&self.site, &self.with_schema(words), input).await
    }

    async fn verdicts(&self, queue_and_options: &str) -> Verdicts {
        Verdicts::of(self.cli(&format!("check {queue_and_options} --json")).await)
    }
}

#[derive(Debug)]
struct Verdicts(Value);

impl Verdicts {
    fn of(check: Outcome) -> Self {
        let verdicts = Self(objects(&check.out).pop().unwrap_or_else(|| panic!("{check:?}")));
        assert_eq!(check.code, i32::from(verdicts.answers() != ["yes"; 3]), "{check:?}");
        verdicts
    }

    fn answers(&self) -> [&str; 3] {
        ["consume", "read", "remove"].map(|key| self.0["verdicts"][key]["answer"].as_str().unwrap())
    }

    #[track_caller]
    fn assert_cause(&self, key: &str, words: &str) {
        let cause = self.0["verdicts"][key]["cause"].as_str().unwrap_or_default();
        assert!(cause.contains(words), "{words:?} in {self:?}");
    }
}

#[test]
fn the_types_of_these_tests_are_what_the_command_prints() {
    let words = [&ROOTS[..], &["--rust"]].concat();
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/shop/types.rs");
    assert_eq!(schema_of(&compiled_classes(), &words), std::fs::read_to_string(file).unwrap());
}
