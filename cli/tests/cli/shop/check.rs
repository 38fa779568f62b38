//! `check` says what real Redisson then does with what the real generated types write.

use redisson_queue::codec::{Codec, Jackson, JavaValue, Kryo5, Marshalling};
use redisson_queue::inspect::Verdict;
use serde::{Deserialize, Serialize};
use test_support::*;

use super::types::{Basket, Notice};
use super::{Shop, schema};
use crate::run::*;

/// Java offers `sample`. Rust offers it again through `T`, and Java tries to read and to remove that.
async fn verdicts_come_true<T: 'static>(
    shop: &mut Shop,
    java_codec: &str,
    codec: impl Codec<T> + Clone,
    sample: &str,
) -> super::Verdicts {
    let javas = format!("{java_codec}-{sample}");
    let ours = format!("{javas}-ours");
    shop.java.must(&format!("offer {java_codec} {javas} {sample}"));
    let verdicts = shop.verdicts(&javas).await;

    let open = |name: &str| shop.site.open::<T>(name, codec.clone());
    let Ok(Some(entry)) = open(&javas).delayed().peek().await else {
        assert_eq!(verdicts.answers(), ["no", "unknown", "unknown"], "{javas}");
        return verdicts;
    };
    open(&ours).delayed().offer(&entry.value, HOUR).await.unwrap();
    open(&ours).put(&entry.value).await.unwrap();
    let reads = shop.java.ask(&format!("take {java_codec} {ours} {sample}")) == "same";
    let removes = shop.java.ask(&format!("remove {java_codec} {ours} {sample}")) == "true";
    let truth = [true, reads, removes].map(|holds| if holds { "yes" } else { "no" });
    assert_eq!(verdicts.answers(), truth, "{javas}: {verdicts:?}");
    verdicts
}

async fn notices(shop: &mut Shop, java_codec: &str, codec: impl Codec<Notice> + Clone) {
    let mut check =
        async |sample| verdicts_come_true(shop, java_codec, codec.clone(), sample).await;
    for sample in ["plain", "source-first", "shop-first", "labels", "linked"] {
        let verdicts = check(sample).await;
        assert_eq!(verdicts.answers()[..2], ["yes"; 2], "{sample}");
        // A set that Java has made from a list has a capacity of its own, which Marshalling stores.
        if (java_codec, sample) != ("MarshallingCodec", "labels") {
            assert_eq!(verdicts.answers()[2], "yes", "{java_codec}, {sample}: {verdicts:?}");
        }
    }
    let duties = check("linked").await.0["only_if"].to_string();
    assert!(duties.contains("Notice.extra the class java.util.LinkedHashMap"), "{duties}");
    check("list-of")
        .await
        .assert_cause("remove", "in `tags`, Java has a java.util.ImmutableCollections");
    check("stamp").await.assert_cause("remove", "in `created`, Java has a compat.shop.Shop$Stamp");
    check("null-tag").await.assert_cause("consume", "Notice.tags: a member is null");
}

#[tokio::test]
async fn each_verdict_is_what_java_does_in_kryo() {
    let mut shop = Shop::open().await;
    notices(&mut shop, "Kryo5Codec", Kryo5::default().schema(schema())).await;
}

#[tokio::test]
async fn each_verdict_is_what_java_does_in_jackson_and_marshalling() {
    let mut shop = Shop::on(VERSIONS[2]).await;
    notices(&mut shop, "JsonJacksonCodec", Jackson::default().schema(schema())).await;
    notices(&mut shop, "arrays", Jackson::array().schema(schema())).await;
    notices(&mut shop, "MarshallingCodec", Marshalling::default().schema(schema())).await;
}

#[tokio::test]
async fn a_map_class_of_the_applications_own_keeps_its_entries() {
    /// The fields of the map class, in place of its entries.
    #[derive(Debug, Deserialize, Serialize)]
    #[serde(rename = "compat.shop.Shop$Bag")]
    struct PrivateFields {
        inner: Option<JavaValue>,
    }
    #[derive(Debug, Deserialize, Serialize)]
    struct OldBasket {
        items: PrivateFields,
    }

    let mut shop = Shop::open().await;
    let kryo = Kryo5::default().schema(schema());
    let verdicts =
        verdicts_come_true::<Basket>(&mut shop, "Kryo5Codec", kryo.clone(), "basket").await;
    assert_eq!(verdicts.answers(), ["yes"; 3]);
    let jackson = Jackson::default().schema(schema());
    let verdicts =
        verdicts_come_true::<Basket>(&mut shop, "JsonJacksonCodec", jackson, "basket").await;
    assert_eq!(verdicts.answers(), ["yes"; 3]);

    let client = &shop.site.client;
    let typed = client.blocking_queue::<Basket>("Kryo5Codec-basket", kryo.clone()).unwrap();
    let items = typed.delayed().to_vec().await.unwrap().remove(0).items.unwrap();
    assert_eq!(items["pears"], JavaValue::Integer(100));
    let old = client.blocking_queue::<OldBasket>("Kryo5Codec-basket", kryo).unwrap();
    assert!(old.delayed().to_vec().await.unwrap_err().to_string().contains("is a map"));
}

#[tokio::test]
async fn a_date_of_a_class_that_the_schema_lacks_is_read() {
    let mut shop = Shop::open().await;
    shop.java.must("put Kryo5Codec q library-date");
    let queue = shop.site.open::<Notice>("q", Kryo5::default().schema(schema()));
    assert_eq!(queue.take().await.unwrap().created, Some(1_700_000_000_000));
}

#[tokio::test]
async fn own_types_that_lose_a_field_can_consume_but_not_produce() {
    #[derive(Deserialize, Serialize)]
    struct Notice {
        attempt: i32,
        number: String,
    }

    let mut shop = Shop::open().await;
    shop.java.must("offer Kryo5Codec q plain");
    let codec = Kryo5::default().schema(schema());
    let check = shop.site.client.inspector().check::<Notice>("q", codec, 10).await.unwrap();
    assert_eq!(check.rust_can_consume(), Verdict::Yes);
    assert!(matches!(check.java_can_read(), Verdict::No(cause) if cause.contains("in `created`")));

    shop.java.must("offer Kryo5Codec other list-of");
    shop.cli("check other").await.fails(1, "not shown that Java can remove");
    let report = shop.cli("check other --need consume,read").await.ok();
    assert!(report.contains("Java can read what Rust writes: yes"), "{report}");
}

#[tokio::test]
async fn a_wrong_name_fails_and_the_near_one_is_suggested() {
    let mut shop = Shop::open().await;
    shop.java.must("offer Kryo5Codec shop:order_delay plain");
    for name in ["order_delay", "shop:orderDelay", "shop:order_dealy", "order_delay --prefix app:"]
    {
        shop.cli(&format!("check {name}")).await.fails(1, r#""shop:order_delay""#);
        let report = cli(&shop.site, &format!("doctor {name}")).await.ok();
        assert!(
            report.contains(r#""shop:order_delay""#) && !report.contains("healthy"),
            "{report}"
        );
    }
    shop.cli("check reminders").await.fails(1, "nothing was checked; check its name");
    shop.cli("check order_delay --prefix shop:").await.ok();
}
