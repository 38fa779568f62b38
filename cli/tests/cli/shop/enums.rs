//! Java inserts a constant, which Kryo's bytes cannot show and the service's classes can.

use std::path::{Path, PathBuf};
use std::process::Command;

use redisson_queue::codec::{JavaValue, Kryo5};
use redisson_queue::inspect::Verdict;
use test_support::*;

use super::{Service, Verdicts};
use crate::run::*;
use crate::schema::{classpath_with, jar, javac, make_schema};

/// One build of a service: its classes, its jar and its schema.
struct Build(Folder);

impl Build {
    fn of(site: &Site, constants: &str) -> Self {
        let folder = Folder::new();
        let source = format!(
            "package com.shop; public class Order {{ public enum State {{ {constants} }}
             public long id = 7; public State state = State.UNPAID; }}"
        );
        output_of(javac(&folder).args(["-d", "classes", &folder.save("Order.java", source)]));
        folder.save("order.schema", make_schema(&folder.path("classes"), &["Order"]).out);

        let properties = format!("spring.data.redis.url={}", site.url());
        let class = |name| std::fs::read(folder.path("classes/com/shop").join(name)).unwrap();
        let entries = [
            ("BOOT-INF/classes/application.properties", properties.into_bytes()),
            ("BOOT-INF/classes/com/shop/Order.class", class("Order.class")),
            ("BOOT-INF/classes/com/shop/Order$State.class", class("Order$State.class")),
        ];
        folder.save("shop.jar", jar(&entries));
        Self(folder)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path(name)
    }

    fn option(&self, option: &str, name: &str) -> String {
        format!("--{option} {}", self.path(name).display())
    }

    fn schema(&self) -> String {
        self.option("schema", "order.schema")
    }

    fn run(&self, site: &Site) -> Service {
        Service::start(site, &classpath_with(&self.path("classes"), LATEST), &[])
    }
}

#[tokio::test]
async fn with_the_jar_at_hand_commands_refuse_a_schema_that_lacks_an_inserted_constant() {
    let site = Site::passive().await;
    let (old, new) = (Build::of(&site, "UNPAID, PAID"), Build::of(&site, "NEW, UNPAID, PAID"));
    new.run(&site).must("put Kryo5Codec q com.shop.Order");
    let before = site.dump();

    let (config, stale) = (new.option("config", "shop.jar"), old.schema());
    for jar in [&config, &new.option("jar", "shop.jar"), &new.option("jar", "classes")] {
        for words in ["take q", "list q", "check q", r#"offer q {"id":8} --delay 0s"#] {
            let outcome = cli(&site, &format!("{jar} {words} {stale}")).await;
            assert_eq!(outcome.fails(1, "the constant NEW was inserted"), "");
        }
        cli(&site, &format!("{jar} work q {stale} -- true")).await.fails(1, "does not match");
    }
    // The first schema would read the value.
    let both = format!("{config} take q {stale} {}", new.schema());
    cli(&site, &both).await.fails(1, "give the new file first");
    assert_eq!(site.dump(), before);

    let taken = cli(&site, &format!("{config} take q {}", new.schema())).await.ok();
    assert!(taken.contains(r#""UNPAID""#), "{taken}");
}

#[tokio::test]
async fn consumers_can_have_the_next_schema_before_java_is_deployed() {
    let site = Site::passive().await;
    let (old, new) = (Build::of(&site, "UNPAID, PAID"), Build::of(&site, "UNPAID, PAID, VOID"));
    let words = format!("{} list q {}", old.option("config", "shop.jar"), new.schema());
    cli(&site, &format!("{words} {}", old.schema())).await.ok();
    cli(&site, &words).await.fails(1, "does not match");
}

#[tokio::test]
async fn without_the_jar_check_does_not_say_yes_for_an_enum_in_kryo() {
    let site = Site::passive().await;
    let build = Build::of(&site, "UNPAID, PAID");
    let mut java = build.run(&site);
    java.must("offer Kryo5Codec q com.shop.Order");
    java.must("offer JsonJacksonCodec json com.shop.Order");
    let check = async |words: &str| cli(&site, &format!("check {words} {}", build.schema())).await;

    let blind = Verdicts::of(check("q --json").await);
    assert_eq!(blind.answers(), ["unknown"; 3]);
    blind.assert_cause("consume", "com.shop.Order$State as its position");
    check("q --need consume").await.fails(1, "give --jar");
    check(&format!("q {}", build.option("jar", "classes"))).await.ok();
    check(&format!("q {}", build.option("config", "shop.jar"))).await.ok();
    // Jackson writes the constant's name.
    check("json").await.ok();

    let without = |class: &str| std::fs::remove_file(build.path("classes/com/shop").join(class));
    let words = format!("q {}", build.option("jar", "classes"));
    without("Order$State.class").unwrap();
    check(&words).await.fails(1, "that has com.shop.Order$State");
    without("Order.class").unwrap();
    check(&words).await.fails(1, "no class of the schema");

    let schema = std::fs::read_to_string(build.path("order.schema")).unwrap().parse().unwrap();
    let (inspector, codec) = (site.client.inspector(), Kryo5::default().schema(schema));
    let mut found = inspector.check::<JavaValue>("q", codec, 10).await.unwrap();
    assert!(matches!(found.rust_can_consume(), Verdict::Unknown(_)), "{found:?}");
    found.unconfirmed_enums.clear();
    assert!(found.passed(), "{found:?}");
}

#[tokio::test]
async fn the_test_that_the_manual_gives_a_service_fails_once_java_inserts_a_constant() {
    let site = Site::passive().await;
    let (old, new) = (Build::of(&site, "UNPAID, PAID"), Build::of(&site, "NEW, UNPAID, PAID"));
    let manual = checkout::manual("changing-classes.md");
    let mut blocks = manual.split("```");
    let block = blocks.find(|block| block.contains("#[test]")).unwrap();
    std::fs::write(old.path("test.rs"), block.split_once('\n').unwrap().1).unwrap();
    let mut rustc = Command::new("rustc");
    rustc.args(["--edition", "2024", "--test", "-o"]).arg(old.path("test"));
    assert!(rustc.arg(old.path("test.rs")).status().unwrap().success());

    let programs = Path::new(env!("CARGO_BIN_EXE_redisson-queue")).parent().unwrap();
    let test =
        || Command::new(old.path("test")).current_dir(old.0.root()).env("PATH", programs).output();
    assert!(test().unwrap().status.success());
    std::fs::copy(new.path("shop.jar"), old.path("shop.jar")).unwrap();
    let failed = test().unwrap();
    let report = String::from_utf8_lossy(&failed.stdout);
    assert!(!failed.status.success() && report.contains("NEW was inserted"), "{report}");
}
