//! Classes and Redisson versions that change while values are pending.

use std::process::Command;

use redisson_queue::codec::{Kryo5, Schema};
use serde::{Deserialize, Serialize};

use super::{Java, Verdicts, schema_of};
use crate::run::*;
use crate::support::java::{LATEST, classpath};
use crate::support::*;

/// What `schema --rust` makes of the later version, but for the enum.
#[derive(Debug, Deserialize, PartialEq, Serialize)]
#[serde(rename = "app.Order")]
struct Order {
    #[serde(default)]
    id: i64,
    #[serde(default)]
    attempt: i32,
    note: Option<String>,
    status: Option<String>,
}

/// One version of an application, which has offered one order on `q`.
struct Release {
    folder: tempfile::TempDir,
    java: Java,
}

impl Release {
    fn deploy(site: &Site, constants: &str, added_field: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().to_str().unwrap();
        let source = format!(
            "package app; public class Order {{ public enum Status {{ {constants} }} {added_field}
             public long id = 7; public String note = \"fragile\"; public Status status = Status.UNPAID; }}"
        );
        std::fs::write(folder.path().join("Order.java"), source).unwrap();
        let javac =
            Command::new("javac").current_dir(path).args(["-d", ".", "Order.java"]).status();
        assert!(javac.unwrap().success());
        std::fs::write(folder.path().join("schema"), schema_of(path, &["Order"])).unwrap();
        let mut java = Java::start(site, &format!("{path}:{}", classpath(LATEST)), &[]);
        java.must("offer Kryo5Codec q app.Order");
        Self { folder, java }
    }

    fn schema(&self) -> Schema {
        std::fs::read_to_string(self.folder.path().join("schema")).unwrap().parse().unwrap()
    }

    fn option(&self) -> String {
        format!("--schema {}", self.folder.path().join("schema").display())
    }
}

async fn check(site: &Site, releases: &[&Release]) -> Verdicts {
    let options: Vec<_> = releases.iter().map(|release| release.option()).collect();
    Verdicts::of(cli(site, &format!("check q --json {}", options.join(" "))).await)
}

#[tokio::test]
async fn values_from_before_and_after_a_new_field_are_both_read() {
    let site = Site::passive().await;
    let old = Release::deploy(&site, "UNPAID, PAID", "");
    let mut new = Release::deploy(&site, "UNPAID, PAID", "public int attempt = 3;");

    for stale in [&old, &new] {
        let verdicts = check(&site, &[stale]).await;
        verdicts.assert_cause("consume", "the class may have changed");
        assert!(!verdicts.0.to_string().contains("pass a schema"), "{verdicts:?}");
    }
    let both = check(&site, &[&new, &old]).await;
    assert_eq!((both.answers(), &both.0["older"]), (["yes"; 3], &1.into()));

    let codec = Kryo5::default().schema(new.schema().with_older(old.schema()));
    let ready = site.client.blocking_queue("q", codec).unwrap();
    let order =
        |attempt| Order { id: 7, attempt, note: Some(s("fragile")), status: Some(s("UNPAID")) };
    assert_eq!(ready.delayed().to_vec().await.unwrap(), [order(0), order(3)]);
    assert!(ready.delayed().remove(&order(0)).await.unwrap());
    ready.put(&order(3)).await.unwrap();
    assert_eq!(new.java.ask("take Kryo5Codec q app.Order"), "same");

    // Jackson names its fields, so the struct would silently skip the new one.
    new.java.must("offer JsonJacksonCodec json app.Order");
    let stale = cli(&site, &format!("check json --json {}", old.option())).await;
    Verdicts::of(stale).assert_cause("consume", "the value has `attempt`");
}

#[tokio::test]
async fn a_value_that_two_schemas_read_differently_fails_the_check() {
    let site = Site::passive().await;
    let old = Release::deploy(&site, "UNPAID, PAID", "");
    let new = Release::deploy(&site, "NEW, UNPAID, PAID", "");
    check(&site, &[&new, &old]).await.assert_cause("consume", "fits two versions of the schema");
}

#[tokio::test]
async fn a_uuid_of_redisson_3_19_0_is_refused_with_its_true_cause() {
    let site = Site::passive().await;
    let options = ["--add-opens", "java.base/java.util=ALL-UNNAMED"];
    Java::start(&site, &classpath("3.19.0"), &options).must("put Kryo5Codec q uuid");
    let queue = site.client.blocking_queue::<String>("q", Kryo5::default()).unwrap();
    let error = queue.take().await.unwrap_err().to_string();
    assert!(error.contains("only Redisson 3.19.0"), "{error}");
}
