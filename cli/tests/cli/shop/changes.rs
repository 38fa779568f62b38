//! Classes and Redisson versions that change while values are pending.

use redisson_queue::codec::{Kryo5, Schema};
use serde::{Deserialize, Serialize};
use test_support::java::classpath;
use test_support::*;

use super::{Service, Verdicts};
use crate::run::*;
use crate::schema::{classpath_with, javac, make_schema};

/// What `schema --rust` makes of the later version, but for the enum.
#[derive(Debug, Deserialize, PartialEq, Serialize)]
#[serde(rename = "app.Order")]
struct Order {
    #[serde(default)]
    id: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    attempt: Option<i32>,
    note: Option<String>,
    status: Option<String>,
}

fn order(attempt: Option<i32>) -> Order {
    Order { id: 7, attempt, note: Some(s("fragile")), status: Some(s("UNPAID")) }
}

/// One version of an application, which has offered one order on `q`.
struct Release {
    folder: Folder,
    java: Service,
}

impl Release {
    fn deploy(site: &Site, constants: &str, added_field: &str) -> Self {
        let folder = Folder::new();
        let source = format!(
            "package app; public class Order {{ public enum Status {{ {constants} }} {added_field}
             public long id = 7; public String note = \"fragile\"; public Status status = Status.UNPAID; }}"
        );
        output_of(javac(&folder).args(["-d", ".", &folder.save("Order.java", source)]));
        folder.save("schema", make_schema(folder.root(), &["Order"]).out);
        let mut java = Service::start(site, &classpath_with(folder.root(), LATEST), &[]);
        java.must("offer Kryo5Codec q app.Order");
        Self { folder, java }
    }

    fn schema(&self) -> Schema {
        std::fs::read_to_string(self.folder.path("schema")).unwrap().parse().unwrap()
    }

    fn option(&self) -> String {
        format!("--schema {}", self.folder.path("schema").display())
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
    let mut new = Release::deploy(&site, "UNPAID, PAID", "public Integer attempt = 3;");

    for stale in [&old, &new] {
        let verdicts = check(&site, &[stale]).await;
        verdicts.assert_cause("consume", "the class may have changed");
        assert!(!verdicts.0.to_string().contains("pass a schema"), "{verdicts:?}");
    }
    let jar = new.folder.root().display();
    let words = format!("check q --json --jar {jar} {} {}", new.option(), old.option());
    let both = Verdicts::of(cli(&site, &words).await);
    assert_eq!((both.answers(), &both.0["older"]), (["yes"; 3], &1.into()));

    let codec = Kryo5::default().schema(new.schema().with_older(old.schema()));
    let ready = site.open("q", codec);
    assert_eq!(ready.delayed().to_vec().await.unwrap(), [order(None), order(Some(3))]);
    assert!(ready.delayed().remove(&order(None)).await.unwrap());
    ready.put(&order(Some(3))).await.unwrap();
    assert_eq!(new.java.ask("take Kryo5Codec q app.Order"), "same");

    // Jackson names its fields, so the struct would silently skip the new one.
    new.java.must("offer JsonJacksonCodec json app.Order");
    let stale = cli(&site, &format!("check json --json {}", old.option())).await;
    Verdicts::of(stale).assert_cause("consume", "the value has `attempt`");
}

#[tokio::test]
async fn producers_go_on_through_a_class_change_in_the_documented_order() {
    let site = Site::passive().await;
    let producer = async |schema| {
        let client = site.builder().transfer(false).connect().await.unwrap();
        client.blocking_queue("q", Kryo5::default().schema(schema)).unwrap()
    };
    let mut old = Release::deploy(&site, "UNPAID, PAID", "");
    producer(old.schema()).await.put(&order(None)).await.unwrap();
    assert_eq!(old.java.ask("take Kryo5Codec q app.Order"), "same");

    // The new Java service has offered nothing on `q` yet, so all of its values are old.
    let elsewhere = Site::passive().await;
    let new = Release::deploy(&elsewhere, "UNPAID, PAID", "public Integer attempt = 3;");
    let class_path = classpath_with(new.folder.root(), LATEST);
    let mut java = Service::start(&site, &class_path, &[]);
    let both = || new.schema().with_older(old.schema());
    producer(both()).await.put(&order(Some(3))).await.unwrap();
    assert_eq!(java.ask("take Kryo5Codec q app.Order"), "same");

    java.must("offer Kryo5Codec q app.Order");
    for schema in [both(), new.schema()] {
        producer(schema).await.put(&order(Some(3))).await.unwrap();
        assert_eq!(java.ask("take Kryo5Codec q app.Order"), "same");
    }
    assert_fails(producer(old.schema()).await.put(&order(None)).await, "make the schema again");
}

#[tokio::test]
async fn a_value_that_two_schemas_read_differently_fails_the_check() {
    let site = Site::passive().await;
    let old = Release::deploy(&site, "UNPAID, PAID", "");
    let new = Release::deploy(&site, "NEW, UNPAID, PAID", "");
    check(&site, &[&new, &old]).await.assert_cause("consume", "fits two versions of the schema");
}

/// The new number and the id read as an id and the first letter of the note, and the reverse.
#[tokio::test]
async fn bytes_that_fit_the_wrong_version_by_chance_are_not_misread() {
    let site = Site::passive().await;
    let old = Release::deploy(&site, "UNPAID, PAID", "");
    let mut new = Release::deploy(&site, "UNPAID, PAID", "public int attempt = 3;");
    check(&site, &[&old]).await.assert_cause("consume", "the class may have changed");

    let codec = Kryo5::default().schema(new.schema().with_older(old.schema()));
    let delayed = site.open::<Order>("q", codec).delayed();
    assert_fails(delayed.peek().await, "fit two versions");
    assert_fails(delayed.remove_if(|order| order.attempt == Some(3)).await, "fit two versions");
    assert_eq!(delayed.len().await.unwrap(), 1);

    // With only the old schema, the new value decodes to another one.
    site.exec("FLUSHALL");
    new.java.must("offer Kryo5Codec q app.Order");
    let stale = site.open("q", Kryo5::default().schema(old.schema()));
    let order = order(None);
    assert_fails(stale.delayed().remove(&order).await, "the class may have changed");
    assert_fails(stale.put(&order).await, "make the schema again");
}

#[tokio::test]
async fn a_uuid_of_redisson_3_19_0_is_refused_with_its_true_cause() {
    let site = Site::passive().await;
    let options = ["--add-opens", "java.base/java.util=ALL-UNNAMED"];
    Service::start(&site, &classpath("3.19.0"), &options).must("put Kryo5Codec q uuid");
    let queue = site.open::<String>("q", Kryo5::default());
    assert_fails(queue.take().await, "only Redisson 3.19.0");
}
