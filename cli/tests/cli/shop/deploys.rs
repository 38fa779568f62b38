//! The steps of `docs/changing-classes.md`, on a queue that Java consumes.

use redisson_queue::codec::{AnyCodec, Codec, Jackson, JavaValue, Schema};
use test_support::*;

use super::Service;
use crate::schema::{classpath_with, javac, make_schema};

/// The newest Redisson that has every codec.
const VERSION: &str = VERSIONS[2];
const PENDING: usize = 20;
const ADDED: &str = "public Integer attempt = 3;";

/// A running Java service. Each of its classes has a name, and what it adds to the first `Order`.
struct Release {
    java: Service,
    schema: Schema,
    _folder: Folder,
}

impl Release {
    fn deploy(site: &Site, classes: &[(&str, &str)]) -> Self {
        let folder = Folder::new();
        let mut javac = javac(&folder);
        javac.args(["-d", "."]);
        for (name, added) in classes {
            let source = format!(
                "package app; public class {name} implements java.io.Serializable {{
                 private static final long serialVersionUID = 1;
                 public long id = 7; public String note = \"fragile\"; {added} }}"
            );
            javac.arg(folder.save(&format!("{name}.java"), source));
        }
        output_of(&mut javac);
        let names: Vec<_> = classes.iter().map(|(name, _)| name).collect();
        let schema = make_schema(folder.root(), &names).out.parse().unwrap();
        let class_path = classpath_with(folder.root(), VERSION);
        Self { java: Service::start(site, &class_path, &[]), schema, _folder: folder }
    }

    /// The queue has the name of its codec.
    fn put(&mut self, codec: &str, class: &str, count: usize) {
        (0..count).for_each(|_| self.java.must(&format!("put {codec} {codec} app.{class}")));
    }

    /// What this service's consumer makes of the next values.
    fn take(&mut self, codec: &str, class: &str, count: usize) -> Vec<String> {
        (0..count).map(|_| self.java.ask(&format!("take {codec} {codec} app.{class}"))).collect()
    }

    /// A Rust producer that has this release's schema writes one value, which the guard has to admit.
    async fn put_from_rust(&self, site: &Site, queue: &str, codec: &str, json: &str) {
        let value: JavaValue = Jackson::default().decode(json.as_bytes()).unwrap();
        let codec = AnyCodec::new(codec.parse().unwrap()).schema(self.schema.clone());
        site.open(queue, codec).put(&value).await.unwrap();
    }
}

#[tokio::test]
async fn the_documented_steps_lose_nothing_while_java_consumes() {
    let site = Site::passive().await;
    let mut first = Release::deploy(&site, &[("Order", "")]);
    let mut changed = Release::deploy(&site, &[("Order", ADDED)]);
    a_field_is_added_in_place(&site, &mut first, &mut changed).await;

    // In Kryo that loses or garbles every value, which is why the manual has a second class.
    const KRYO: &str = "Kryo5Codec";
    first.put(KRYO, "Order", PENDING);
    let taken = changed.take(KRYO, "Order", PENDING);
    assert!(!taken.iter().any(|it| it == "same" || it.contains("id=Long 7,")), "{taken:?}");
    assert_eq!(site.query::<usize>("LLEN", KRYO), 0);
    let manual = checkout::manual("changing-classes.md");
    assert!(manual.contains("`OrderV2`"), "the manual has other steps than this test");

    // Steps 1 and 2: the consumers get both classes, while the producers write the old one.
    let old = r#"{"@class":"app.Order","id":7,"note":"fragile"}"#;
    let new = r#"{"@class":"app.OrderV2","id":7,"note":"fragile","attempt":3}"#;
    first.put(KRYO, "Order", PENDING);
    let mut both = Release::deploy(&site, &[("Order", ""), ("OrderV2", ADDED)]);
    both.put(KRYO, "Order", 1);
    both.put_from_rust(&site, KRYO, "kryo5", old).await;
    assert_eq!(first.take(KRYO, "Order", 2), ["same"; 2]);
    drop(first);

    // Step 3: the producers change over, Rust's before Java's, with old values still in the queue.
    both.put_from_rust(&site, KRYO, "kryo5", new).await;
    both.put(KRYO, "OrderV2", 1);
    let codec = AnyCodec::new("kryo5".parse().unwrap()).schema(both.schema.clone());
    let in_rust = site.open(KRYO, codec).to_vec().await.unwrap();
    assert_eq!(in_rust.len(), PENDING + 2);

    // Step 4: the old class goes once `check` counts none of it.
    let classes = async || {
        let check = crate::run::cli(&site, &format!("check {KRYO} --json")).await;
        crate::run::objects(&check.out)[0]["classes"].clone()
    };
    assert_eq!(classes().await["app.Order"], PENDING);
    assert_eq!(both.take(KRYO, "Order", PENDING), ["same"; PENDING]);
    assert_eq!(classes().await, serde_json::json!({ "app.OrderV2": 2 }));
    let mut last = Release::deploy(&site, &[("OrderV2", ADDED)]);
    assert_eq!(last.take(KRYO, "OrderV2", 2), ["same"; 2]);
}

/// In the codecs that name their fields, each release reads what the other writes.
async fn a_field_is_added_in_place(site: &Site, first: &mut Release, changed: &mut Release) {
    let new = r#"{"@class":"app.Order","id":7,"note":"fragile","attempt":3}"#;
    for (java, codec) in [
        ("JsonJacksonCodec", "jackson"),
        ("MarshallingCodec", "marshalling"),
        ("SerializationCodec", "java"),
    ] {
        first.put(java, "Order", 1);
        changed.put_from_rust(site, java, codec, new).await;
        changed.put(java, "Order", 1);
        // Only Jackson runs the initialiser of a field that the value lacks.
        let old = if codec == "jackson" {
            "same"
        } else {
            "Order[attempt=null, id=Long 7, note=String fragile]"
        };
        assert_eq!(changed.take(java, "Order", 1), [old], "{java}");
        assert_eq!(first.take(java, "Order", 2), ["same"; 2], "{java}");
    }
}
