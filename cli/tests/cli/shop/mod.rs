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

use std::sync::LazyLock;

use redisson_queue::codec::Schema;
use serde_json::Value;
use test_support::java::{JavaProcess, LATEST, classpath, jvm};
use test_support::{Folder, Site};

use crate::run::*;
use crate::schema::{self, make_schema};

const ROOTS: [&str; 4] = ["Shop.Notice", "Shop.Payment", "Shop.Basket", "Shop.Envelope"];

static SCHEMA: LazyLock<String> = LazyLock::new(|| make_schema(&schema::classes(), &ROOTS).out);

fn schema() -> Schema {
    SCHEMA.parse().unwrap()
}

/// The shop's Java side, `compat.shop.Service`.
struct Service(JavaProcess);

impl Service {
    fn start(site: &Site, class_path: &str, options: &[&str]) -> Self {
        let program = ["-cp", class_path, "compat.shop.Service", &site.url()];
        Self(JavaProcess::start(jvm().args(options).args(program)))
    }

    /// An exception is an answer too: some tests expect Java to fail.
    fn ask(&mut self, request: &str) -> String {
        self.0.try_ask(request)
    }

    #[track_caller]
    fn must(&mut self, request: &str) {
        assert_eq!(self.ask(request), "done", "{request}");
    }
}

struct Shop {
    site: Site,
    java: Service,
    folder: Folder,
}

impl Shop {
    async fn open() -> Self {
        Self::on(LATEST).await
    }

    async fn on(version: &str) -> Self {
        let site = Site::passive().await;
        let java = Service::start(&site, &classpath(version), &[]);
        let folder = Folder::new();
        folder.save("shop.schema", &*SCHEMA);
        Self { site, java, folder }
    }

    fn with_schema(&self, words: &str) -> String {
        format!("{words} --schema {}", self.folder.path("shop.schema").display())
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
    assert_eq!(make_schema(&schema::classes(), &words).out, include_str!("types.rs"));
}
